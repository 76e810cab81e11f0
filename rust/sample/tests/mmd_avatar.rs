//! The sample character as an MMD model.

use std::collections::HashSet;
use std::fs;

use glam::{EulerRot, Quat, Vec3};
use mmd_anim::format::pmd::parse_pmd_model;
use mmd_anim::format::pmx::parse_pmx_model;
use odori_sample::avatar::AvatarSpec;
use odori_sample::mmd::{BodyMode, Model, Offsets, Shape, Skin};

fn model() -> Model {
    AvatarSpec::default().to_mmd().model
}

fn position(model: &Model, bone: &str) -> Vec3 {
    model.bones[model.bone(bone) as usize].position
}

fn rotation(euler: Vec3) -> Quat {
    Quat::from_euler(EulerRot::YXZ, euler.y, euler.x, euler.z)
}

#[test]
fn both_files_hold_the_model_and_name_textures_that_were_written() {
    let parent = tempfile::tempdir().unwrap();
    odori_sample::write_sample(parent.path()).unwrap();
    let read = |path: &str| fs::read(parent.path().join("mmd").join(path.replace('\\', "/"))).unwrap();
    let (pmx, pmd) = (parse_pmx_model(&read("avatar.pmx")).unwrap(), parse_pmd_model(&read("avatar.pmd")).unwrap());
    let model = model();
    let (x, d) = (&pmx.metadata.counts, &pmd.metadata.counts);
    let counts = [model.vertices.len(), model.indices.len() / 3, model.bodies.len(), model.joints.len()];
    assert_eq!([x.vertices, x.faces, x.rigid_bodies, x.joints], counts);
    assert_eq!([d.vertices, d.faces, d.rigid_bodies, d.joints], counts);
    assert_eq!((x.morphs, d.ik), (model.morphs.len(), 5));
    for (at, bone) in model.bones.iter().enumerate() {
        assert_eq!([&pmx.skeleton.bones[at].name, &pmd.skeleton.bones[at].name], [&bone.name; 2]);
    }
    for (new, old) in pmx.materials.iter().zip(&pmd.materials) {
        assert!(read(&new.texture_path).starts_with(b"\x89PNG"));
        assert!(
            old.texture_name.starts_with(&new.texture_path) && old.texture_name.ends_with(&new.sphere_texture_path)
        );
    }
    assert!(read(&pmx.materials[model.material("髪") as usize].sphere_texture_path).starts_with(b"BM"));
}

#[test]
fn she_stands_in_an_a_pose_facing_negative_z() {
    let model = model();
    let arm = position(&model, "左手首") - position(&model, "左腕");
    assert!((arm.y.atan2(arm.x).to_degrees() + 35.0).abs() < 0.01);
    assert!((position(&model, "頭").y * 0.08 - 1.125).abs() < 1e-4);
    assert!(position(&model, "左つま先").z < position(&model, "左足首").z);
    assert_eq!(model.bones.iter().map(|bone| &bone.name).collect::<HashSet<_>>().len(), model.bones.len());
    assert!(model.bones.iter().zip(0..).all(|(bone, index)| bone.parent < index));
}

#[test]
fn faces_are_wound_to_agree_with_their_normals() {
    let model = model();
    let is_reversed = |face: &&[i32]| {
        let [a, b, c] = [0, 1, 2].map(|corner| &model.vertices[face[corner] as usize]);
        (b.position - a.position).cross(c.position - a.position).dot(a.normal + b.normal + c.normal) < -1e-6
    };
    assert!(model.indices.chunks(3).filter(is_reversed).count() < model.indices.len() / 3 / 50);
    assert_eq!(model.materials.iter().map(|material| material.index_count).sum::<i32>(), model.indices.len() as i32);
}

#[test]
fn the_skin_is_on_the_deforming_bones() {
    let model = model();
    let (mut skinned, mut spherical) = (HashSet::new(), HashSet::new());
    for vertex in &model.vertices {
        let influences = vertex.skin.influences();
        assert!((influences.iter().map(|influence| influence.1).sum::<f32>() - 1.0).abs() < 1e-5);
        skinned.extend(influences.iter().filter(|influence| influence.1 > 0.0).map(|influence| influence.0));
        if let Skin::Sdef { bones, .. } = vertex.skin {
            spherical.insert(bones.map(|bone| model.bones[bone as usize].name.as_str()));
        }
    }
    assert_eq!(spherical, HashSet::from([["左腕捩", "左ひじ"], ["右腕捩", "右ひじ"]]));
    for name in ["左足D", "右足先EX", "左腕捩2", "右手捩2", "左目", "アホ毛3", "髪飾り"] {
        assert!(skinned.contains(&model.bone(name)), "{name}");
    }
    assert!(!skinned.contains(&model.bone("左ひざ")) && !skinned.contains(&-1));
}

#[test]
fn vertex_morphs_move_only_the_face() {
    let model = model();
    let neck = position(&model, "首").y;
    for morph in &model.morphs {
        let Offsets::Vertex(offsets) = &morph.offsets else { continue };
        assert!(!offsets.is_empty(), "{}", morph.name);
        for &(vertex, offset) in offsets {
            assert!(model.vertices[vertex as usize].position.y > neck && offset.length() < 1.0, "{}", morph.name);
        }
    }
}

#[test]
fn simulated_bodies_lie_along_their_bones_and_panels_lift_outwards() {
    let model = model();
    for (body, index) in model.bodies.iter().zip(0..).filter(|(body, _)| body.mode != BodyMode::FollowsBone) {
        let joint = model.joints.iter().find(|joint| joint.bodies[1] == index).unwrap();
        let reach = body.position - model.bones[body.bone as usize].position;
        assert!((rotation(body.rotation) * Vec3::NEG_Y).abs_diff_eq(reach.normalize(), 1e-3), "{}", body.name);
        if body.shape == Shape::Box {
            assert!((rotation(joint.rotation) * Vec3::X).cross(reach).y > 0.0, "{}", body.name);
        }
    }
}
