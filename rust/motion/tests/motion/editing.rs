//! Trimmed and retimed clips, and the VMDs that they are saved as.

use std::sync::Arc;

use glam::Quat;
use mmd_anim::format::parse_vmd_animation;
use odori_motion::clip::{Clip, Edit, camera_at};
use odori_motion::formats::vmd;
use odori_motion::humanoid::HumanBone::{self, *};
use odori_motion::humanoid::Side;
use odori_motion::mmd::Limb;
use odori_motion::pose::{Evaluator, Fitting, FootIkMode, PoseOptions, Recorder, Retargeter};
use odori_sample::vmd::{MorphKey, Vmd};
use odori_testing::avatar::Avatar;
use odori_testing::skin::Physique;
use odori_testing::world::sample_dance;
use odori_testing::{clip, clip_of, degrees_between, rotation_key};
use serde_json::Value;

use crate::support::oracle::{Oracle, counterparts};
use crate::support::{corpus, keyed};

fn child() -> Avatar {
    Physique::between_child_and_giant(0.0).build().avatar
}

fn evaluator(avatar: &Avatar, clip: &Arc<Clip>, options: PoseOptions) -> Evaluator {
    let asset = avatar.asset();
    let mut evaluator =
        Evaluator::new(&asset, Arc::new(Retargeter::new(&asset, Fitting { options, ..Fitting::default() })));
    evaluator.add_clip(0, clip, None);
    evaluator
}

/// The furthest that any joint of an edited clip is from the original's, in metres.
fn edit_error(whole: &Arc<Clip>, edited: &Arc<Clip>, start: f64, speed: f64) -> f32 {
    let avatar = child();
    let [mut own, mut original] = [edited, whole].map(|clip| evaluator(&avatar, clip, PoseOptions::default()));
    let error_at = |step: u32| {
        let time = edited.length() * (f64::from(step) / 200.0).powi(2);
        let (own, original) =
            (avatar.posture(own.pose_at(time)), avatar.posture(original.pose_at(start + time * speed)));
        own.at.iter().map(|(bone, at)| at.distance(original.at[bone])).fold(0.0, f32::max)
    };
    (0..=200).map(error_at).fold(0.0, f32::max)
}

fn assert_trims_match(whole: &Arc<Clip>, what: &str) {
    for shares in [[0.0, 0.31], [0.25, 0.5], [0.4137, 0.4231], [0.777, 1.0]] {
        let [from, to] = shares.map(|share| share * whole.length());
        let part = Arc::new(whole.trimmed(from, to));
        assert!((part.length() - (to - from)).abs() < 1e-3, "{what} {shares:?}");
        let error = edit_error(whole, &part, from, 1.0);
        assert!(error < 0.005, "{what} {shares:?}: {error} m");
    }
}

/// Every key as mmd-anim reads it, sorted, with its numbers rounded and its rotation in one hemisphere.
fn keys_of(bytes: &[u8]) -> Vec<String> {
    let mut file = parse_vmd_animation(bytes).unwrap();
    for key in &mut file.bone_frames {
        let rotation = Some(Quat::from_array(key.rotation).normalize()).filter(|it| it.is_finite()).unwrap_or_default();
        let largest = rotation.to_array().into_iter().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap();
        key.rotation = (rotation * largest.signum()).to_array();
        key.interpolation = (0..16).map(|at| key.interpolation[at / 4 * 16 + at % 4 * 4]).collect();
    }
    let (mut keys, Value::Object(sections)) = (Vec::new(), serde_json::to_value(file).unwrap()) else { panic!() };
    for (kind, section) in &sections {
        keys.extend(section.as_array().into_iter().flatten().map(|key| format!("{kind} {}", rounded(key))));
    }
    keys.sort();
    keys.dedup();
    keys
}

fn rounded(value: &Value) -> Value {
    match value {
        Value::Number(number) => ((number.as_f64().unwrap() * 200.0 + 0.123).round() as i64).into(),
        Value::Array(items) => items.iter().map(rounded).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), rounded(value))).collect(),
        other => other.clone(),
    }
}

fn assert_written_whole(bytes: &[u8], what: &str) {
    let (written, warning) = vmd::write(&vmd::read(bytes, what).unwrap().0, what);
    let [before, after] = [bytes, &written].map(keys_of);
    let lost: Vec<_> = before.iter().filter(|key| after.binary_search(key).is_err()).take(2).collect();
    assert_eq!((lost, after.len(), warning), (Vec::new(), before.len(), None), "{what}");
    assert_eq!(written[30..34], bytes[30..34], "{what}: the model's name");
}

/// The most that mmd-anim's pose of a saved file differs from ours of the clip, in degrees. Legs count without IK.
fn saved_error(saved: &[u8], mut played: Evaluator, avatar: &Avatar, with_legs: bool) -> f32 {
    let stance = evaluator(avatar, &clip([]), PoseOptions { foot_ik: FootIkMode::Off, ..keyed() }).pose_at(0.0).clone();
    let stance = avatar.posture(&stance);
    let (mut mmd, mut pairs) = (Oracle::new(&stance.at).perform(saved), counterparts());
    pairs.retain(|&(bone, _)| avatar.rig().has(bone) && ![LeftEye, RightEye].contains(&bone));
    for (bone, limb) in [(LeftUpperLeg, Limb::LegD), (LeftLowerLeg, Limb::KneeD), (LeftFoot, Limb::AnkleD)] {
        pairs.extend(Side::BOTH.map(|side| (bone.on(side), limb.on(side).name())).into_iter().filter(|_| with_legs));
    }
    let error_at = |frame: u32| {
        mmd.go_to(frame as f32, true);
        let ours = avatar.posture(played.pose_at(f64::from(frame) / 30.0));
        let error = |(bone, name): &(HumanBone, String)| {
            degrees_between(mmd.bone(name).1, ours.rotation[*bone] * stance.rotation[*bone].conjugate())
        };
        pairs.iter().map(error).fold(0.0, f32::max)
    };
    (0..(clip_of(saved).length() * 30.0) as u32).step_by(3).map(error_at).fold(0.0, f32::max)
}

fn assert_saves_match(whole: &Arc<Clip>, what: &str) {
    let avatar = child();
    let edited = Arc::new(Arc::new(whole.trimmed(0.21 * whole.length(), 0.6 * whole.length())).retimed(1.3).mirrored());
    let edited_error = saved_error(&vmd::write(&edited, what).0, evaluator(&avatar, &edited, keyed()), &avatar, false);
    let fitted = || evaluator(&avatar, whole, PoseOptions::default());
    let saved = vmd::write(&Recorder::new(&avatar.asset(), fitted()).unwrap().keyed_clip(), what).0;
    let fitted_error = saved_error(&saved, fitted(), &avatar, true);
    println!("{what}: {edited_error:.3}° edited, {fitted_error:.3}° fitted");
    assert!(edited_error < 0.5 && fitted_error < 0.5, "{what}");
}

#[test]
fn a_trimmed_dance_plays_as_it_did_with_its_contacts() {
    assert_trims_match(&sample_dance().clip, "the sample");
}

#[test]
fn edits_add_up_to_one_that_gives_the_same_motion() {
    let (whole, trim) = (sample_dance().clip.clone(), |from, to| Edit { range: Some([from, to]), ..Edit::NONE });
    let edits = [trim(3.01, 30.0), Edit { speed: 2.0, ..Edit::NONE }, trim(0.013, 9.0), trim(1.0, 99.0)];
    let in_turn = edits.iter().fold(whole.clone(), |clip, edit| edit.apply(clip));
    let at_once = edits.into_iter().fold(Edit::NONE, Edit::then).apply(whole.clone());
    for edited in [in_turn, at_once] {
        let (length, error) = (edited.length(), edit_error(&whole, &edited, 5.036, 2.0));
        assert!((length - 7.987).abs() < 1e-3 && error < 0.005, "{length} s, {error} m");
    }
}

#[test]
fn a_trimmed_or_retimed_camera_keeps_its_path_and_its_cuts() {
    let whole = clip_of(&odori_sample::dance::camera().to_bytes());
    let (part, slow) = (whole.trimmed(1.234, 20.0), clip_of(&vmd::write(&whole.retimed(0.25), "").0));
    for time in (0..1100).map(|step| f64::from(step) * 0.017) {
        let place = |clip: &Clip, time: f64| camera_at(clip, time, 1.0).unwrap().position;
        assert!(place(&part, time).distance(place(&whole, 1.234 + time)) < 0.005, "{time}");
        assert!(place(&slow, 4.0 * time).distance(place(&whole, time)) < 0.005, "{time}");
    }
}

#[test]
fn a_written_vmd_has_every_key_curve_and_name() {
    use odori_sample::dance::{body, camera};
    for file in [body(), camera()] {
        assert_written_whole(&file.to_bytes(), "the sample");
    }
    let cut = Vmd {
        morphs: vec![MorphKey { name: "とてもながいなまえ".into(), frame: 3, weight: 1.0 }],
        ..Vmd::default()
    };
    assert_written_whole(&cut.to_bytes(), "a name that is cut within a character");
}

#[test]
fn a_name_that_a_vmd_cannot_hold_is_a_warning() {
    let mut clip = Clip::clone(&clip_of(&odori_sample::dance::body().to_bytes()));
    clip.add_bone(odori_motion::clip::Named {
        name: "머리카락".into(),
        ..self::clip([rotation_key("x", 0, Quat::IDENTITY)]).bones()[0].clone()
    });
    assert!(vmd::write(&clip, "a.vmd").1.unwrap().to_string().contains("머리카락"));
}

#[test]
fn another_runtime_plays_an_edited_and_a_fitted_vmd_as_we_do() {
    assert_saves_match(&sample_dance().clip, "the sample");
}

#[test]
#[ignore = "needs the corpus"]
fn real_motions_are_trimmed_and_saved_whole() {
    for entry in std::fs::read_dir(corpus("vmd")).unwrap() {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name().into_string().unwrap())).unwrap();
        let bytes = std::fs::read(path).unwrap();
        assert_written_whole(&bytes, &name);
        let clip = Arc::new(vmd::read(&bytes, &name).unwrap().0);
        if clip.is_dance() {
            assert_trims_match(&clip, &name);
            assert_saves_match(&clip, &name);
        }
    }
}
