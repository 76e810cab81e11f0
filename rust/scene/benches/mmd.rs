//! An MMD model on one thread: its bones against the mmd-anim crate, its physics against bare Bullet, the memory of its
//! blend shapes, and the error of playing SDEF as BDEF2. `ODORI_MODEL` names another model than the corpus's Gene.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Affine3A, EulerRot, Quat, Vec3};
use mmd_anim::{format, runtime::RuntimeInstance};
use mmd_anim_physics_bullet::{BulletWorld, RigidBodyDesc, RigidBodyShape, SixDofSpringJointDesc, Transform};
use odori_motion::METRES_PER_UNIT;
use odori_motion::avatar::AvatarAsset;
use odori_motion::clip::Clip;
use odori_motion::formats::mmd_model::{self, BodyForm, MmdModel};
use odori_testing::clip_of;
use odori_testing::mmd::{self, MmdDancer};
use odori_testing::timing::race;

const FRAMES: usize = 900;
const START_SECONDS: f64 = 20.0;

fn main() {
    let corpus = PathBuf::from(std::env::var_os("ODORI_CORPUS").expect("ODORI_CORPUS names the corpus"));
    let own = std::env::var_os("ODORI_MODEL").map(PathBuf::from);
    let read = |path: &Path| std::fs::read(path).unwrap();
    let bytes = read(&own.clone().unwrap_or(corpus.join("pmx/gene_light/Gene_light.pmx")));
    let vmd = read(&corpus.join("vmd/dance_galaxias.vmd"));
    let (model, asset, clip) = (mmd_model::read(&bytes).unwrap(), mmd::asset(&bytes), clip_of(&vmd));

    let megabytes = mmd::compiled(&bytes).meshes.iter().map(|mesh| mesh.shape_bytes()).sum::<u64>() as f64 / 1e6;
    println!("Blend shapes: {megabytes:.1} MB");
    let speedup = bones(&bytes, &vmd, MmdDancer::new(&asset, &clip));
    let cost = physics(&model, &asset, &clip);
    whole_dance(&model, &asset, &clip);
    assert!(own.is_some() || (megabytes < 20.0 && speedup >= 5.0 && cost <= 1.2), "Gene is over a budget");
}

fn bones(pmx: &[u8], vmd: &[u8], mut dancer: MmdDancer) -> f64 {
    let Ok(pmx) = format::import_pmx_runtime(pmx) else { return f64::NAN };
    let (bones, morphs, solvers) =
        (&pmx.bone_name_to_index, &pmx.morph_name_to_index, &pmx.ik_solver_bone_name_to_index);
    let (vmd, ik_count) = (format::import_vmd_motion(vmd).unwrap(), pmx.model.ik_count());
    let clip = format::build_mmd_registered_pair_clip(&pmx.model, &vmd, bones, morphs, solvers, ik_count).unwrap();
    let mut runtime = RuntimeInstance::new(Arc::new(pmx.model));
    let times = || (0..FRAMES).map(|frame| START_SECONDS + frame as f64 / 60.0);
    let ours = || times().for_each(|time| _ = black_box(dancer.evaluator.pose_at(time)));
    let theirs = || times().for_each(|time| black_box(&mut runtime).evaluate_clip_frame(&clip, time as f32 * 30.0));
    let [ours, theirs] = race(ours, theirs).map(|seconds| 1e6 * seconds / FRAMES as f64);
    println!("Bones, morphs and IK: {:.0}x faster than mmd-anim ({ours:.1} us against {theirs:.0})", theirs / ours);
    theirs / ours
}

/// Bare Bullet gets the same bodies and joints, with their movement recorded beforehand. Odori's time is that of whole
/// poses, less that of the same poses without physics.
fn physics(model: &MmdModel, asset: &Arc<AvatarAsset>, clip: &Arc<Clip>) -> f64 {
    let mut dancer = MmdDancer::new(asset, clip).with_physics();
    dancer.seek(START_SECONDS);
    let recorded = |_| dancer.frame().evaluator.rigid_bodies().iter().flat_map(|all| all.bodies()).collect::<Vec<_>>();
    let frames: Vec<Vec<_>> = (0..FRAMES).map(recorded).collect();
    let in_mmd = |body: &odori_motion::similarity::Similarity| Transform {
        position: (body.position.with_z(-body.position.z) / METRES_PER_UNIT).into(),
        rotation_xyzw: [-body.rotation.x, -body.rotation.y, body.rotation.z, body.rotation.w],
    };
    let frames: Vec<Vec<_>> = frames.iter().map(|bodies| bodies.iter().map(in_mmd).collect()).collect();
    let is_simulated = |body: usize| asset.mmd().is_some_and(|mmd| mmd.physics().simulates(body));
    let (mut world, handles) = bare_world(model, is_simulated);

    let bare = || {
        for (number, bodies) in frames.iter().enumerate() {
            for (body, &transform) in bodies.iter().enumerate().filter(|(body, _)| number == 0 || !is_simulated(*body))
            {
                world.set_rigidbody_transform(handles[body], transform).unwrap();
            }
            if number == 0 {
                world.settle_to_current().unwrap();
            }
            world.step_with_fixed_substep(1.0 / 60.0, 0, 1.0 / 60.0).unwrap();
        }
    };
    let play = |dancer: &mut MmdDancer| {
        dancer.time = START_SECONDS;
        (0..FRAMES).for_each(|_| _ = black_box(dancer.frame()));
    };
    let [whole, bare] = race(|| play(&mut dancer), bare);
    let mut plain = MmdDancer::new(asset, clip);
    let [posing, settling] = race(|| play(&mut plain), || _ = dancer.seek(START_SECONDS));
    let [ours, bare] = [whole - posing, bare].map(|seconds| 1e6 * seconds / FRAMES as f64);
    println!("Physics: {:.2}x bare Bullet's step ({ours:.0} us against {bare:.0})", ours / bare);
    println!("Settling after a seek: {:.0} steps' time ({:.1} ms)", 1e6 * settling / ours, 1e3 * settling);
    ours / bare
}

fn bare_world(
    model: &MmdModel,
    is_simulated: impl Fn(usize) -> bool,
) -> (BulletWorld, Vec<mmd_anim_physics_bullet::RigidBodyHandle>) {
    let euler = |rotation: Quat| {
        let (z, y, x) = rotation.to_euler(EulerRot::ZYX);
        [x, y, z]
    };
    let (mut world, mut handles) = (BulletWorld::new().unwrap(), Vec::new());
    for (index, body) in model.bodies.iter().enumerate() {
        let described = RigidBodyDesc {
            shape: match body.shape {
                BodyForm::Sphere => RigidBodyShape::Sphere { radius: body.size.x },
                BodyForm::Box => RigidBodyShape::Box { half_extents: body.size.into() },
                BodyForm::Capsule => RigidBodyShape::Capsule { radius: body.size.x, height: body.size.y },
            },
            position: body.position.into(),
            rotation_euler: euler(body.rotation),
            mass: if is_simulated(index) { body.mass } else { 0.0 },
            linear_damping: body.linear_damping.min(1.0),
            angular_damping: body.angular_damping.min(1.0),
            friction: body.friction,
            restitution: body.restitution,
            collision_group: body.group.into(),
            collision_mask: body.mask,
        };
        handles.push(world.add_rigidbody(described).unwrap());
    }
    for joint in model.joints.iter().filter(|joint| joint.bodies.into_iter().any(&is_simulated)) {
        let described = SixDofSpringJointDesc {
            rigidbody_a: handles[joint.bodies[0]],
            rigidbody_b: handles[joint.bodies[1]],
            position: joint.position.into(),
            rotation_euler: euler(joint.rotation),
            translation_lower_limit: joint.linear_limits[0].into(),
            translation_upper_limit: joint.linear_limits[1].into(),
            rotation_lower_limit: joint.angular_limits[0].into(),
            rotation_upper_limit: joint.angular_limits[1].into(),
            spring_translation_factor: joint.linear_stiffness.into(),
            spring_rotation_factor: joint.angular_stiffness.into(),
        };
        world.add_6dof_spring_joint(described).unwrap();
    }
    (world, handles)
}

fn whole_dance(model: &MmdModel, asset: &Arc<AvatarAsset>, clip: &Arc<Clip>) {
    let (mut dancer, mut widest, mut errors) = (MmdDancer::new(asset, clip).with_physics(), 0f32, Vec::new());
    dancer.seek(0.0);
    for frame in 0..(60.0 * clip.length()) as usize {
        widest = widest.max(dancer.frame().joint_gap());
        if frame % 30 == 0 {
            sdef_errors(model, &dancer.globals(), &mut errors);
        }
    }
    println!("Over a whole dance, the widest gap in a joint: {:.0} mm", 1e3 * widest);
    errors.sort_by(f32::total_cmp);
    if let Some(most) = errors.last() {
        let [median, p99] = [0.5, 0.99].map(|share| 1e3 * errors[(errors.len() as f32 * share) as usize]);
        println!("SDEF as BDEF2: median {median:.1} mm, p99 {p99:.1} mm, at most {:.1} mm", 1e3 * most);
    }
}

/// Adds each SDEF vertex's distance between linear and spherical skinning, in metres.
fn sdef_errors(model: &MmdModel, globals: &[Affine3A], errors: &mut Vec<f32>) {
    for vertex in &model.vertices {
        let Some([center, r0, r1]) = vertex.sdef.as_deref().map(|points| points.map(|point| point * METRES_PER_UNIT))
        else {
            continue;
        };
        let [first, second] = [0, 1].map(|at| {
            let bone = usize::from(vertex.bones[at]);
            globals[bone] * Affine3A::from_translation(-model.bones[bone].position * METRES_PER_UNIT)
        });
        let (position, share) = (vertex.position * METRES_PER_UNIT, vertex.weights[1]);
        let blend = |a: Vec3, b: Vec3| first.transform_point3(a).lerp(second.transform_point3(b), share);
        let [p0, p1] = [r0, r1].map(|r| center + 0.5 * (r - r0.lerp(r1, share)));
        let rotation = Quat::from_mat3a(&first.matrix3).slerp(Quat::from_mat3a(&second.matrix3), share);
        errors.push((rotation * (position - center) + blend(p0, p1)).distance(blend(position, position)));
    }
}
