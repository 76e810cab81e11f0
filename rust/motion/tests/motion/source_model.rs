use std::sync::Arc;

use glam::Vec3;
use odori_motion::avatar::SourceModel;
use odori_motion::clip::Clip;
use odori_motion::formats::mmd_model;
use odori_motion::humanoid::HumanBone::*;
use odori_motion::humanoid::PerBone;
use odori_motion::pose::{Evaluator, Fitting, PoseOptions, Retargeter};
use odori_testing::avatar::{Avatar, Posture};
use odori_testing::world::sample_dance;
use odori_testing::{clip, translation_key};
use proptest::prelude::*;

use crate::support::{corpus, keyed, oracle, seeded, stock};

/// Twice the stock model's size, with shoulders that are wider still.
fn broad_joints() -> PerBone<Vec3> {
    let stock = stock::joints();
    PerBone::from_fn(|bone| {
        let is_arm = bone.is_within(LeftUpperArm) || bone.is_within(RightUpperArm);
        2.0 * stock[bone] + Vec3::X * if is_arm { 0.15 * stock[bone].x.signum() } else { 0.0 }
    })
}

fn pmd(joints: &PerBone<Vec3>) -> Vec<u8> {
    let legs = [(LeftUpperLeg, "足"), (LeftLowerLeg, "ひざ"), (LeftFoot, "足首")];
    let arms = [(LeftUpperArm, "腕"), (LeftLowerArm, "ひじ"), (LeftHand, "手首")];
    let mut bones = vec![(Head, "頭".to_owned()), (Hips, "下半身".into()), (Spine, "上半身".into())];
    for (bone, name) in legs.into_iter().chain(arms) {
        bones.extend([(bone, format!("左{name}")), (bone.mirrored(), format!("右{name}"))]);
    }
    let position = |at: Vec3| (at * Vec3::new(12.5, 12.5, -12.5)).to_array().map(f32::to_le_bytes).concat();
    let mut out = [&b"Pmd"[..], &1f32.to_le_bytes(), &[0; 276], &8u32.to_le_bytes()].concat();
    // The head is a cube of 60 cm, on the first bone.
    for corner in 0..8 {
        let offset = Vec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -0.3 } else { 0.3 }));
        out.extend([position(joints[Head] + offset), vec![0; 20], vec![1, 0, 0, 0, 20, 0]].concat());
    }
    out.extend([&[0; 8][..], &(bones.len() as u16).to_le_bytes()].concat());
    for (bone, name) in bones {
        // MMD leaves filler after a name's end.
        let mut field = [&encoding_rs::SHIFT_JIS.encode(&name).0[..], &[0]].concat();
        field.resize(20, 0xFD);
        out.extend([field, vec![0; 7], position(joints[bone])].concat());
    }
    out
}

fn posed(avatar: &Avatar, source: &Arc<SourceModel>, options: PoseOptions, clip: &Arc<Clip>, seconds: f64) -> Posture {
    let (asset, fitting) = (avatar.asset(), Fitting { adjust: None, source: Some(source.clone()), options });
    let mut evaluator = Evaluator::new(&asset, Arc::new(Retargeter::new(&asset, fitting)));
    evaluator.add_clip(0, clip, None);
    avatar.posture(evaluator.pose_at(seconds))
}

#[test]
fn both_stock_models_are_presets() {
    let arm = |name| {
        let rig = &SourceModel::preset(name).unwrap().rig;
        rig.position(RightUpperArm).distance(rig.position(RightLowerArm)) / 0.08
    };
    assert!((arm("Miku_V2") - 3.109).abs() < 1e-3 && (arm("miku") - 2.707).abs() < 1e-3);
    assert!(SourceModel::preset("miku.pmd").is_none());
}

#[test]
fn a_pmx_and_a_pmd_give_their_joints_and_their_skin() {
    let joints = broad_joints();
    let [from_pmx, from_pmd] =
        [oracle::pmx_of(&joints), pmd(&joints)].map(|bytes| SourceModel::read(&bytes, "a").unwrap());
    for model in [&from_pmx, &from_pmd] {
        for bone in [Head, LeftHand, RightLowerLeg] {
            assert!(Vec3::from(model.rig.position(bone)).distance(joints[bone]) < 1e-5, "{bone:?}");
        }
    }
    assert!((from_pmd.shape.head_heights().0 - 0.6).abs() < 1e-5);
}

#[test]
fn the_source_decides_what_touches_and_how_far_a_step_is() {
    let source = Arc::new(SourceModel::read(&oracle::pmx_of(&broad_joints()), "broad.pmx").unwrap());
    let (own_body, dance) = (Avatar::of_joints(&broad_joints()), sample_dance().clip.clone());
    let gaps = |source| {
        let gap = |frame: u32| {
            let at = posed(&own_body, source, PoseOptions::default(), &dance, f64::from(frame) / 30.0).at;
            at[LeftMiddleProximal].distance(at[RightMiddleProximal])
        };
        (240..360).step_by(3).map(gap).fold(f32::MAX, f32::min)
    };
    assert!(gaps(SourceModel::stock()) < 0.1 && gaps(&source) > 0.2, "only the stock model's hands meet");

    let step = clip([translation_key("全ての親", 0, [0.0, 0.0, 10.0])]);
    let travel = |options| posed(&own_body, &source, options, &step, 0.0).at[Head].z;
    assert!((travel(PoseOptions::default()) - 0.8).abs() < 1e-3);
    assert!((travel(keyed()) - 1.6).abs() < 2e-3, "with contacts off the source is ignored");
}

#[test]
fn a_bad_model_is_told_where_and_why() {
    let message = |bytes: &[u8]| SourceModel::read(bytes, "a.pmd").unwrap_err().to_string();
    let bytes = pmd(&stock::joints());
    assert_eq!(message(b"glTF"), "a.pmd: byte 0: this is not a PMX or PMD model");
    assert!(message(&bytes[..330]).starts_with("a.pmd: byte 283: the file is cut short or damaged in its vertices"));
    let mut few_bones = bytes.clone();
    few_bones[287 + 8 * 38 + 8] = 13;
    assert_eq!(message(&few_bones), "a.pmd: it cannot be a source model: it lacks the bones 左手首, 右手首");
}

#[test]
#[ignore = "needs the corpus"]
fn one_character_measures_the_same_as_pmx_and_as_pmd() {
    let [pmx, pmd] = ["pmx", "pmd"].map(|format| {
        let bytes = std::fs::read(corpus(&format!("pmx/gene_light/Gene_light.{format}"))).unwrap();
        assert!(mmd_model::read(&bytes).unwrap().vertices.len() > 5000);
        SourceModel::read(&bytes, "gene").unwrap()
    });
    assert!(pmx.rig.position(LeftHand).distance(pmd.rig.position(LeftHand)) < 1e-4);
    let heads = [&pmx, &pmd].map(|model| model.shape.head_heights().0);
    assert!((heads[0] - heads[1]).abs() < 0.01 && (0.15..0.4).contains(&heads[0]), "{heads:?}");
    assert_eq!(mmd_model::read(&std::fs::read(corpus("pmx/gene.pmx")).unwrap()).unwrap().bones.len(), 224);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_damage_panics_or_gives_a_pose_that_is_not_finite(is_pmx: bool, at in 0.0..1.0, patch: [u8; 4]) {
        let mut bytes = if is_pmx { oracle::pmx_of(&stock::joints()) } else { pmd(&stock::joints()) };
        let start = (at * (bytes.len() - 4) as f64) as usize;
        bytes[start..start + 4].copy_from_slice(&patch);
        if let Ok(source) = SourceModel::read(&bytes, "a") {
            let crouch = clip([translation_key("センター", 0, [0.0, -8.0, 0.0])]);
            let posture = posed(&Avatar::sample(), &Arc::new(source), PoseOptions::default(), &crouch, 0.0);
            prop_assert!(posture.at.iter().all(|(_, at)| at.is_finite()));
        }
    }
}
