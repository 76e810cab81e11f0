use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::{Quat, Vec3, Vec3A};
use mmd_anim::{format, runtime::RuntimeInstance};
use odori_motion::avatar::{AvatarAsset, SourceModel};
use odori_motion::formats::bvh;
use odori_motion::humanoid::HumanBone::*;
use odori_motion::humanoid::PerBone;
use odori_motion::pose::{Fitting, FootIkMode, PoseOptions};
use odori_sample::avatar::AvatarSpec;
use odori_sample::mmd::{Append, Bone, BoneOffset, Ik, IkLink, Model, Morph, Offsets};
use odori_sample::vmd::{MorphKey, PropertyKey, Vmd};
use odori_testing::mmd::{MmdDancer, asset};
use odori_testing::{clip, clip_of, degrees_between, rotation_key, translation_key};

use crate::support::corpus;

const UNIT: f32 = 0.08;

fn sample() -> Arc<AvatarAsset> {
    asset(&AvatarSpec::default().to_mmd().model.to_pmx())
}

fn dance() -> Vec<u8> {
    odori_sample::dance::body().to_bytes()
}

fn turn(dancer: &MmdDancer, bone: &str) -> Quat {
    dancer.bone(bone).to_scale_rotation_translation().1
}

fn furthest_apart(a: &MmdDancer, b: &MmdDancer) -> f32 {
    a.globals().iter().zip(b.globals()).map(|(a, b)| a.translation.distance(b.translation)).fold(0.0, f32::max)
}

/// The largest distance of any bone from where the mmd-anim crate has it, at the 99th percentile of the frames.
fn against_mmd_anim(pmx: &[u8], vmd: &[u8]) -> f32 {
    let mut dancer = MmdDancer::new(&asset(pmx), &clip_of(vmd));
    let (pmx, motion) = (format::import_pmx_runtime(pmx).unwrap(), format::import_vmd_motion(vmd).unwrap());
    let (bones, morphs, solvers) =
        (&pmx.bone_name_to_index, &pmx.morph_name_to_index, &pmx.ik_solver_bone_name_to_index);
    let count = pmx.model.ik_count();
    let theirs = format::build_mmd_registered_pair_clip(&pmx.model, &motion, bones, morphs, solvers, count).unwrap();
    let (mut runtime, mut errors) = (RuntimeInstance::new(Arc::new(pmx.model)), Vec::new());
    for frame in (0..(30.0 * clip_of(vmd).length()) as u32).step_by(7) {
        runtime.reset_ik_history();
        runtime.evaluate_clip_frame(&theirs, frame as f32);
        let ours = dancer.seek(f64::from(frame) / 30.0).globals();
        let expected =
            runtime.world_matrices().iter().map(|at| Vec3A::new(at.w_axis.x, at.w_axis.y, -at.w_axis.z) * UNIT);
        errors.push(ours.iter().zip(expected).map(|(own, at)| own.translation.distance(at)).fold(0.0, f32::max));
    }
    errors.sort_by(f32::total_cmp);
    errors[errors.len() * 99 / 100]
}

#[test]
fn every_bone_is_where_an_independent_runtime_has_it() {
    let error = against_mmd_anim(&AvatarSpec::default().to_mmd().model.to_pmx(), &dance());
    assert!(error < 0.01, "{error} m");
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_model_is_where_an_independent_runtime_has_it() {
    let [pmx, vmd] = ["pmx/gene.pmx", "vmd/dance_galaxias.vmd"].map(|name| std::fs::read(corpus(name)).unwrap());
    let error = against_mmd_anim(&pmx, &vmd);
    assert!(error < 0.02, "{error} m");
}

#[test]
fn a_pmd_dances_as_its_pmx_does() {
    let model = AvatarSpec::default().to_mmd().model;
    let [mut pmx, mut pmd] =
        [model.to_pmx(), model.to_pmd()].map(|bytes| MmdDancer::new(&asset(&bytes), &clip_of(&dance())));
    for time in [3.0, 13.1, 27.0] {
        for bone in ["左手首", "右足首D", "頭"] {
            assert!(pmx.seek(time).at(bone).distance(pmd.seek(time).at(bone)) < 1e-3, "{bone} at {time}");
        }
    }
}

/// Root bones at the origin, named by the letters of `names`.
fn loose_bones(names: &str) -> Model {
    Model {
        bones: names.chars().map(|name| Bone::new(&name.to_string(), -1, Vec3::ZERO)).collect(),
        ..Model::default()
    }
}

fn posed(model: &Model, vmd: Vmd) -> MmdDancer {
    let mut dancer = MmdDancer::new(&asset(&model.to_pmx()), &clip_of(&vmd.to_bytes()));
    dancer.seek(0.0);
    dancer
}

#[test]
fn an_append_takes_a_share_of_its_source_under_its_own_key() {
    let mut model = loose_bones("abcdpg");
    // b comes before its source c, and so would lag a frame behind in MMD.
    model.bones[1].append = Some(Append::rotation(2, -1.0));
    model.bones[2].append = Some(Append::rotation(0, 0.5));
    model.bones[3].append = Some(Append { rotation: false, translation: true, ..Append::rotation(0, 2.0) });
    model.bones[0].parent = 4;
    model.bones[5].append = Some(Append { local: true, ..Append::rotation(0, 1.0) });
    let (yaw, pitch) = (Quat::from_rotation_y, Quat::from_rotation_x);
    let source = odori_sample::vmd::BoneKey { offset: [0.0, 1.0, 0.0], ..rotation_key("a", 0, yaw(1.0)) };
    let bones = vec![source, rotation_key("c", 0, pitch(0.3)), rotation_key("p", 0, yaw(0.2))];
    let dancer = posed(&model, Vmd { bones, ..Vmd::default() });
    assert!(degrees_between(turn(&dancer, "c"), pitch(0.3) * yaw(0.5)) < 0.01);
    assert!(degrees_between(turn(&dancer, "b"), (pitch(0.3) * yaw(0.5)).inverse()) < 0.01);
    assert!(degrees_between(turn(&dancer, "g"), yaw(1.2)) < 0.01);
    assert!(dancer.at("d").abs_diff_eq(Vec3A::Y * 2.0 * UNIT, 1e-6));
}

#[test]
fn a_fixed_axis_keeps_a_keys_whole_angle_and_a_twist_bone_without_one_turns_as_keyed() {
    let mut model = loose_bones("az");
    (model.bones[0].fixed_axis, model.bones[1].fixed_axis) = (Some(Vec3::NEG_X), Some(Vec3::ZERO));
    model.add_bone(Bone::new("左腕捩", -1, Vec3::ZERO));
    let keyed = Quat::from_axis_angle(Vec3::new(0.6, 0.8, 0.0), 1.0);
    let bones = ["a", "z", "左腕捩"].map(|name| rotation_key(name, 0, keyed)).into();
    let dancer = posed(&model, Vmd { bones, ..Vmd::default() });
    for (bone, expected) in [("a", Quat::from_rotation_x(1.0)), ("z", Quat::IDENTITY), ("左腕捩", keyed)] {
        assert!(degrees_between(turn(&dancer, bone), expected) < 0.01, "{bone}");
    }
}

/// A link of length 1 along +Y, whose goal is along +X. `copy` appends the link, and is listed before the goal.
fn one_link(limits: Option<[Vec3; 2]>, copy_layer: i32) -> Model {
    let mut model = Model::default();
    let link = model.add_bone(Bone::new("link", -1, Vec3::ZERO));
    let target = model.add_bone(Bone::new("tip", link, Vec3::Y));
    let append = Some(Append::rotation(link, 1.0));
    model.add_bone(Bone { layer: copy_layer, append, ..Bone::new("copy", -1, Vec3::ZERO) });
    let ik = Some(Ik { target, links: vec![IkLink { bone: link, limits }], ..Ik::default() });
    model.add_bone(Bone { ik, ..Bone::new("goal", -1, Vec3::X) });
    model
}

#[test]
fn ik_keeps_to_its_limits_its_layer_and_its_switch() {
    let angle = |model: &Model, vmd: Vmd, bone: &str| turn(&posed(model, vmd), bone).to_euler(glam::EulerRot::ZYX).0;
    assert!((angle(&one_link(None, 0), Vmd::default(), "link") + FRAC_PI_2).abs() < 1e-3);
    let limited = one_link(Some([Vec3::Z * 0.5, Vec3::Z * -0.4]), 0);
    assert!((angle(&limited, Vmd::default(), "link") + 0.4).abs() < 1e-4);
    assert_eq!(angle(&one_link(None, 0), Vmd::default(), "copy"), 0.0);
    assert!((angle(&one_link(None, 1), Vmd::default(), "copy") + FRAC_PI_2).abs() < 1e-3);
    let properties = vec![PropertyKey { frame: 0, visible: true, ik_switches: vec![("goal".into(), false)] }];
    assert_eq!(angle(&one_link(None, 0), Vmd { properties, ..Vmd::default() }, "link"), 0.0);
}

#[test]
fn bone_morphs_add_to_keys_directly_and_through_a_group() {
    let mut model = loose_bones("a");
    let offset = BoneOffset { bone: 0, translation: Vec3::Z, rotation: Quat::from_rotation_z(0.8) };
    model.morphs = vec![
        Morph::new("own", Offsets::Bone(vec![offset])),
        Morph::new("group", Offsets::Group(vec![(0, 0.5), (2, 1.0)])),
        Morph::new("inner", Offsets::Group(vec![(0, 9.0)])),
    ];
    let morphs = [("own", -0.5), ("group", 2.0)].map(|(name, weight)| MorphKey { name: name.into(), frame: 0, weight });
    let dancer = posed(
        &model,
        Vmd { morphs: morphs.into(), bones: vec![translation_key("a", 0, [1.0, 0.0, 0.0])], ..Vmd::default() },
    );
    assert!(dancer.at("a").abs_diff_eq(Vec3A::new(1.0, 0.0, -0.5) * UNIT, 1e-6));
    assert!(degrees_between(turn(&dancer, "a"), Quat::from_rotation_z(0.4)) < 0.01);
}

#[test]
fn tracks_find_bones_by_their_own_names_however_the_engine_must_spell_them() {
    let names = ["a/b", "", "twin", "twin", "とても長いボーンの名前", "頭", "head", "髪１"];
    let model = Model { bones: names.map(|name| Bone::new(name, -1, Vec3::ZERO)).into(), ..Model::default() };
    let keyed = ["a/b", "twin", "とても長いボーンの名前", "頭", "髪1", "absent"];
    let bones = keyed.map(|name| translation_key(name, 0, [1.0, 0.0, 0.0])).into();
    let dancer = posed(&model, Vmd { bones, ..Vmd::default() });
    let moved: Vec<_> = dancer.globals().iter().map(|bone| bone.translation.x > 0.0).collect();
    assert_eq!(moved, [true, false, true, false, true, true, false, true]);
    let spelt: Vec<_> = dancer.asset.description().skeleton.bones.iter().map(|bone| bone.name.as_str()).collect();
    assert_eq!(spelt[..4], ["a_b", "_", "twin", "twin_3"]);
    assert_eq!(dancer.evaluator.layers[0].unmatched_bones(dancer.evaluator.retargeter()), ["absent"]);
}

#[test]
fn a_motion_is_unscaled_unless_a_source_model_or_a_scale_is_named() {
    let small = asset(&AvatarSpec { height: 1.0, ..AvatarSpec::default() }.to_mmd().model.to_pmx());
    let step = clip(["センター", "左足ＩＫ", "右足ＩＫ"].map(|bone| translation_key(bone, 0, [10.0, 0.0, 0.0])));
    let travel = |fitting| MmdDancer::fitted(&small, &step, fitting).seek(0.0).at("下半身").x;
    let with = |options| Fitting { options, ..Fitting::default() };
    assert!((travel(Fitting::default()) - 0.8).abs() < 1e-4);
    assert!((travel(with(PoseOptions { foot_ik: FootIkMode::On, ..PoseOptions::default() })) - 0.8).abs() < 1e-4);
    assert!((travel(with(PoseOptions { move_scale: Vec3::splat(0.5), ..PoseOptions::default() })) - 0.4).abs() < 1e-4);
    assert!(travel(with(PoseOptions { in_place: true, ..PoseOptions::default() })).abs() < 1e-4);
    let fitted = travel(Fitting { source: Some(SourceModel::stock().clone()), ..Fitting::default() });
    assert!((fitted - 10.0 * small.rig().leg_length() / 9.42).abs() < 1e-3, "{fitted}");
}

#[test]
fn going_through_the_humanoid_pose_changes_nothing() {
    let (asset, dance) = (sample(), clip_of(&dance()));
    let [mut alone, mut blended] = [(); 2].map(|()| MmdDancer::new(&asset, &dance));
    blended.evaluator.add_clip(1, &dance, None);
    for layer in &mut blended.evaluator.layers {
        layer.weights = PerBone::splat(0.5);
    }
    let options = PoseOptions { foot_ik: FootIkMode::On, ..PoseOptions::default() };
    let mut on_virtual_rig = MmdDancer::fitted(&asset, &dance, Fitting { options, ..Fitting::default() });
    for time in (0..36).map(f64::from) {
        let gaps = [&mut blended, &mut on_virtual_rig].map(|other| furthest_apart(alone.seek(time), other.seek(time)));
        assert!(gaps[0] < 1e-3 && gaps[1] < 0.025, "{gaps:?} at {time}");
    }
}

#[test]
fn a_mask_takes_the_bones_that_hang_from_its_own() {
    let yaw = Quat::from_rotation_y(0.5);
    let [body, head] = [["左腕", "スカート0_1", "右髪1"], ["頭", "左髪1", "スカート1_1"]]
        .map(|bones| clip(bones.map(|bone| rotation_key(bone, 0, yaw))));
    let mut dancer = MmdDancer::new(&sample(), &body);
    dancer.evaluator.add_clip(1, &head, None);
    for (layer, is_head) in dancer.evaluator.layers.iter_mut().zip([false, true]) {
        layer.weights = PerBone::from_fn(|bone| f32::from(bone.is_within(Head) == is_head));
    }
    dancer.seek(0.0);
    let turns = ["左腕", "スカート0_1", "スカート1_1", "頭", "左髪1", "右髪1"]
        .map(|bone| turn(&dancer, bone).to_scaled_axis().y);
    assert!(
        turns.iter().zip([0.5, 0.5, 0.0, 0.5, 1.0, 0.5]).all(|(found, own)| (found - own).abs() < 1e-3),
        "{turns:?}"
    );
}

#[test]
fn ground_and_gaze_reach_the_bones_that_carry_the_skin() {
    let crouch = clip([translation_key("センター", 0, [0.0, -1.5, 0.0])]);
    let (mut flat, mut raised) = (MmdDancer::new(&sample(), &crouch), MmdDancer::new(&sample(), &crouch));
    (raised.evaluator.input.lift.feet, raised.evaluator.input.gaze_target) =
        ([0.1, 0.0], Some(Vec3A::new(5.0, 1.0, 5.0)));
    for (bone, rise) in [("左足首", 0.1), ("左足首D", 0.1), ("右足首D", 0.0), ("頭", 0.0)] {
        assert!((raised.seek(0.0).at(bone) - flat.seek(0.0).at(bone)).abs_diff_eq(Vec3A::Y * rise, 1e-3), "{bone}");
    }
    for eye in ["左目", "両目"] {
        assert!((turn(&raised, eye).to_scaled_axis().y.to_degrees() - 15.0).abs() < 1.0, "{eye}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_capture_points_its_limbs_as_on_any_avatar_and_carries_the_centre() {
    let text = std::fs::read_to_string(corpus("bvh/cmu_01_01.bvh")).unwrap();
    let capture = Arc::new(bvh::read(&text, "a.bvh", &Default::default()).unwrap().0);
    let fitting = Fitting { options: crate::support::keyed(), ..Fitting::default() };
    let (mut dancer, vrm) = (MmdDancer::fitted(&sample(), &capture, fitting), odori_testing::avatar::Avatar::sample());
    for time in [2.0, 9.0, 15.0] {
        let expected = vrm.posed(&capture, &Default::default(), &crate::support::keyed(), time).at;
        dancer.seek(time);
        for (from, to, own) in
            [(LeftUpperArm, LeftLowerArm, ["左腕", "左ひじ"]), (RightLowerLeg, RightFoot, ["右ひざD", "右足首D"])]
        {
            let limb = Vec3::from(dancer.at(own[1]) - dancer.at(own[0]));
            assert!(limb.angle_between(expected[to] - expected[from]) < 0.02, "{from:?} at {time}");
        }
        assert!(dancer.at("センター").distance(dancer.at("下半身")) < 0.4);
    }
}
