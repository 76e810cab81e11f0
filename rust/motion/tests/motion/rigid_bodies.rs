use std::sync::Arc;

use glam::{Quat, Vec3, Vec3A};
use odori_motion::avatar::AvatarAsset;
use odori_motion::pose::springs::Discontinuity;
use odori_motion::pose::stepper::StepRate;
use odori_motion::similarity::Similarity;
use odori_sample::avatar::AvatarSpec;
use odori_sample::mmd::{Body, BodyMode, Bone, Joint, Model, Shape};
use odori_sample::vmd::{BoneKey, Vmd};
use odori_testing::mmd::{MmdDancer, asset};
use odori_testing::world::{FRAME, World, sample_dance};
use odori_testing::{clip, clip_of, rotation_key, translation_key};

use crate::support::corpus;

const UNIT: f32 = 0.08;

fn sample() -> Arc<AvatarAsset> {
    asset(&AvatarSpec::default().to_mmd().model.to_pmx())
}

fn dancing() -> MmdDancer {
    MmdDancer::new(&sample(), &sample_dance().clip).with_physics()
}

fn play(dancer: &mut MmdDancer, frames: usize) -> &mut MmdDancer {
    (0..frames).fold(dancer, |dancer, _| dancer.frame())
}

/// An arm of 4 units that sticks out along +X from a pivot at a height of 10, with a body at its middle.
fn pendulum(mode: BodyMode, linear_limit: f32) -> Model {
    let (mut model, pivot) = (Model::default(), Vec3::Y * 10.0);
    let root = model.add_bone(Bone::new("root", -1, pivot));
    let bone = model.add_bone(Bone::new("arm", root, pivot));
    model.add_bone(Bone::new("tip", bone, pivot + Vec3::X * 4.0));
    let fixed =
        model.add_body(Body { bone: root, position: pivot, size: Vec3::splat(0.1), mask: 0, ..Body::default() });
    let (position, damping) = (pivot + Vec3::X * 2.0, 0.99);
    let body = Body { bone, position, mode, linear_damping: damping, angular_damping: damping, ..Body::default() };
    let bodies = [fixed, model.add_body(body)];
    let (linear_limits, angular_limits) = ([Vec3::Y * -linear_limit, Vec3::ZERO], [Vec3::Z * -3.0, Vec3::Z * 3.0]);
    model.joints.push(Joint { bodies, position: pivot, linear_limits, angular_limits, ..Joint::default() });
    model
}

fn hung(model: &Model, vmd: Vmd) -> MmdDancer {
    let mut dancer = MmdDancer::new(&asset(&model.to_pmx()), &clip_of(&vmd.to_bytes())).with_physics();
    play(dancer.seek(0.0), 200);
    dancer
}

#[test]
fn each_mode_does_its_own_to_the_bone() {
    for (mode, expected) in [
        (BodyMode::FollowsBone, Vec3A::new(4.0, 10.0, 0.0)),
        (BodyMode::Simulated, Vec3A::new(0.0, 5.0, 0.0)),
        (BodyMode::SimulatedRotation, Vec3A::new(0.0, 6.0, 0.0)),
    ] {
        let tip = hung(&pendulum(mode, 1.0), Vmd::default()).at("tip") / UNIT;
        assert!(tip.abs_diff_eq(expected, 0.15), "{mode:?}: {tip}");
    }
}

#[test]
fn a_body_is_turned_in_mmds_order_and_collides_with_what_it_is_joined_to() {
    // Turned about Y after X, this capsule lies along X, under the pendulum's whole arm.
    let mut model = pendulum(BodyMode::Simulated, 0.0);
    let quarter = std::f32::consts::FRAC_PI_2;
    let (rotation, size) = (Vec3::new(quarter, quarter, 1e-3), Vec3::new(0.5, 12.0, 0.0));
    model.bodies[0] =
        Body { bone: 0, shape: Shape::Capsule, position: Vec3::new(-3.0, 8.5, 0.0), rotation, size, ..Body::default() };
    let height = |model: &Model| hung(model, Vmd::default()).at("tip").y / UNIT;
    assert!((height(&model) - 10.0).abs() < 0.3, "{}", height(&model));
    model.bodies[0].mask = 0xFFFE;
    assert!(height(&model) < 6.2, "both bodies must agree to collide");
}

#[test]
fn a_key_switches_a_body_off_and_on_again() {
    let bones = [0, 120, 240].map(|frame| BoneKey::new("arm", frame)).into();
    let vmd = Vmd { bones, physics_off: vec![("arm".into(), 120)], ..Vmd::default() };
    let mut dancer = hung(&pendulum(BodyMode::Simulated, 0.0), vmd);
    let heights = [0, 100, 400].map(|frames| play(&mut dancer, frames).at("tip").y / UNIT);
    assert!(Vec3::from(heights).abs_diff_eq(Vec3::new(6.0, 10.0, 6.0), 0.2), "{heights:?}");
}

#[test]
fn a_bone_after_physics_appends_what_was_simulated() {
    let mut dancer = dancing();
    play(dancer.seek(12.0), 30);
    let skeleton = &dancer.asset.description().skeleton;
    let turn = |name: &str| {
        let bone = skeleton.bones.iter().position(|bone| bone.name == name).unwrap();
        let rotation = dancer.evaluator.pose().rotation(bone).unwrap();
        (rotation * rotation.w.signum()).to_scaled_axis()
    };
    assert!(turn("左髪1").length() > 0.05 && turn("髪飾り").abs_diff_eq(0.5 * turn("左髪1"), 1e-4));
}

#[test]
fn the_step_is_fixed_whatever_the_frame_rate() {
    let swing = clip([translation_key("root", 0, [0.0; 3]), translation_key("root", 30, [20.0, 0.0, 0.0])]);
    let asset = asset(&pendulum(BodyMode::Simulated, 0.0).to_pmx());
    let tips = [30, 60, 90, 144].map(|rate| {
        let mut dancer = MmdDancer::new(&asset, &swing).with_physics();
        dancer.seek(0.0);
        for _ in 0..rate / 2 {
            dancer.advance(1.0 / f64::from(rate), Discontinuity::None);
        }
        dancer.at("tip") - dancer.at("root")
    });
    assert!(tips[1].x < -0.05, "it trails behind: {tips:?}");
    assert!(tips.iter().all(|tip| tip.distance(tips[1]) < 0.003), "{tips:?}");
}

#[test]
fn a_seek_settles_whatever_came_before() {
    let bow = clip([rotation_key("上半身", 0, Quat::from_rotation_x(1.0))]);
    let mut dancer = MmdDancer::new(&sample(), &bow).with_physics();
    let settled = dancer.seek(0.0).at("左髪5");
    let rested = play(&mut dancer, 300).at("左髪5");
    let unsimulated = MmdDancer::new(&sample(), &bow).seek(0.0).at("左髪5");
    assert!(settled.distance(rested) < 0.25 * unsimulated.distance(rested), "{settled} {rested} {unsimulated}");
    assert!(dancer.evaluator.is_at_rest());
    assert!(dancer.seek(0.0).at("左髪5").distance(settled) < 1e-3);
}

#[test]
fn a_seek_to_a_low_pose_lays_long_hair_along_the_floor() {
    let mut model = Model { bodies: Vec::new(), joints: Vec::new(), ..AvatarSpec::default().to_mmd().model };
    let mut bone = model.bones.iter().position(|bone| bone.name == "頭").unwrap() as i32;
    let mut above = model.add_body(Body { bone, position: Vec3::Y * 18.0, mask: 0, ..Body::default() });
    for link in 0..8 {
        let position = Vec3::new(1.0, 18.0 - 2.0 * link as f32, 0.0);
        bone = model.add_bone(Bone::new(&format!("hair{link}"), bone, position));
        let strand =
            Body { bone, position: position - Vec3::Y, size: Vec3::splat(0.5), mask: 0x8000, ..Body::default() };
        let damped = Body { mode: BodyMode::Simulated, linear_damping: 0.99, angular_damping: 0.99, ..strand };
        let bodies = [above, model.add_body(damped)];
        model.joints.push(Joint { bodies, position, angular_limits: [-Vec3::ONE, Vec3::ONE], ..Joint::default() });
        above = bodies[1];
    }
    let sitting = clip([translation_key("センター", 0, [0.0, -11.0, 0.0])]);
    let mut dancer = MmdDancer::new(&asset(&model.to_pmx()), &sitting).with_physics();
    let settled = dancer.seek(0.0).at("hair7") / UNIT;
    let rested = play(&mut dancer, 120).at("hair7") / UNIT;
    assert!(settled.x.abs() > 6.0 && (0.0..1.0).contains(&settled.y), "{settled}");
    assert!(settled.distance(rested) < 1.0, "{settled} {rested}");
}

#[test]
fn nothing_bursts_on_a_start_a_teleport_a_turn_or_a_scale() {
    let changes: [fn(&mut Similarity); 5] = [
        |_| {},
        |skeleton| skeleton.position.x += 3000.0,
        |skeleton| skeleton.rotation = Quat::from_rotation_y(3.0),
        |skeleton| skeleton.scale = 0.01,
        |skeleton| skeleton.scale = 50.0,
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let mut dancer = MmdDancer::new(&sample(), &clip([])).with_physics();
        let before = dancer.seek(0.0).globals();
        change(dancer.evaluator.input.skeleton.as_mut().unwrap());
        for _ in 0..60 {
            let moves =
                dancer.frame().globals().into_iter().zip(&before).map(|(a, b)| a.translation.distance(b.translation));
            let furthest = moves.fold(0.0, f32::max);
            assert!(furthest < 0.015, "change {number}: {furthest} m");
        }
    }
}

#[test]
fn hair_keeps_its_shape_over_a_loop_and_trails_behind_a_moving_node() {
    let walk = clip([translation_key("全ての親", 0, [0.0; 3]), translation_key("全ての親", 600, [0.0, 0.0, 2.0])]);
    let mut dancer = MmdDancer::new(&sample(), &walk).with_physics();
    let hair = |dancer: &MmdDancer| dancer.at("左髪5") - dancer.at("頭");
    let before = hair(play(dancer.seek(19.0), 59));
    dancer.time = 0.0;
    dancer.advance(FRAME, Discontinuity::Loop);
    for _ in 0..30 {
        assert!(hair(dancer.frame()).distance(before) < 0.01);
    }
    // This passes the distance at which the simulation's origin moves.
    for frame in 0..2000 {
        dancer.evaluator.input.skeleton.as_mut().unwrap().position.z += 0.06;
        let trail = before.z - hair(dancer.frame()).z;
        assert!(frame < 60 || trail > 0.1, "{trail} m in frame {frame}");
    }
}

fn widest_gap(mut dancer: MmdDancer, seconds: f64) -> f32 {
    dancer.seek(0.0);
    (0..(seconds / FRAME) as usize).map(|_| dancer.frame().joint_gap()).fold(0.0, f32::max)
}

#[test]
fn no_body_leaves_its_joint_by_ten_centimetres_even_when_whipped() {
    let whip = (0..20).map(|beat| translation_key("全ての親", 3 * beat, [16.0 * (beat % 2) as f32, 0.0, 0.0]));
    let gaps = [widest_gap(dancing(), 36.0), widest_gap(MmdDancer::new(&sample(), &clip(whip)).with_physics(), 2.0)];
    assert!(gaps.iter().all(|gap| (0.001..0.1).contains(gap)), "{gaps:?}");
}

#[test]
#[ignore = "needs the corpus"]
fn no_body_of_a_real_model_leaves_its_joint_in_a_whole_dance() {
    let [pmx, vmd] = ["pmx/gene.pmx", "vmd/dance_galaxias.vmd"].map(|name| std::fs::read(corpus(name)).unwrap());
    let dance = clip_of(&vmd);
    let gap = widest_gap(MmdDancer::new(&asset(&pmx), &dance).with_physics(), dance.length());
    assert!((0.001..0.1).contains(&gap), "{gap} m");
    let mut at_half_rate = MmdDancer::new(&asset(&pmx), &dance).with_physics();
    at_half_rate.evaluator.set_step_rate(StepRate::Half { is_offbeat: false });
    let wider = widest_gap(at_half_rate, dance.length());
    assert!(wider != gap && wider < 0.1, "{wider} m");
}

#[test]
fn a_coarse_pose_leaves_the_hair_alone() {
    let mut dancer = dancing();
    let hair = dancer.asset.description().skeleton.bones.iter().position(|bone| bone.name == "左髪2").unwrap();
    assert!(dancer.seek(5.0).evaluator.pose().rotation(hair).is_some());
    (dancer.evaluator.input.is_coarse, dancer.evaluator.input.skeleton) = (true, None);
    assert_eq!(dancer.frame().evaluator.pose().rotation(hair), None);
}

#[test]
fn a_frame_of_mmd_models_allocates_nothing_of_its_own() {
    let mut world = World::default();
    world.asset = sample();
    for _ in 0..2 {
        let id = world.add_playing(&sample_dance());
        world.engine.avatar(id).discards_poses = true;
    }
    world.run_for(1.0);
    assert_eq!(allocation_counter::measure(|| world.run_for(2.0)).count_total, 0);
}
