//! Motions that are saved in another format, and read again.

use std::sync::Arc;

use odori_motion::clip::Clip;
use odori_motion::humanoid::HumanBone::{self, *};
use odori_motion::pose::{Evaluator, Fitting, PoseOptions, Recorder, Retargeter};
use odori_scene::motion::{SavedFormat, read};
use odori_testing::avatar::Avatar;
use odori_testing::skin::Physique;
use odori_testing::world::sample_dance;
use odori_testing::{clip_of, degrees_between};

const FORMATS: [SavedFormat; 3] = [SavedFormat::Vmd, SavedFormat::Vrma, SavedFormat::Bvh];

fn read_whole(bytes: &[u8]) -> Arc<Clip> {
    let (clip, problems) = read(bytes, "saved", &Vec::new()).unwrap();
    assert_eq!(problems, []);
    Arc::new(clip)
}

fn converted(clip: &Arc<Clip>, format: SavedFormat) -> Arc<Clip> {
    read_whole(&format.write(clip, "saved").unwrap().0)
}

fn evaluator(avatar: &Avatar, clip: &Arc<Clip>, keep_contacts: bool) -> Evaluator {
    let (asset, options) = (avatar.asset(), PoseOptions { keep_contacts, ..PoseOptions::default() });
    let mut evaluator =
        Evaluator::new(&asset, Arc::new(Retargeter::new(&asset, Fitting { options, ..Fitting::default() })));
    evaluator.add_clip(0, clip, None);
    evaluator
}

/// The most degrees that a bone differs by on the whole frames of four seconds, and metres that the hips' travel does.
fn difference(avatar: &Avatar, mut evaluators: [Evaluator; 2], is_compared: impl Fn(HumanBone) -> bool) -> (f32, f32) {
    let (mut degrees, mut metres, mut start) = (0.0f32, 0.0f32, None);
    for frame in 0..=120 {
        let [a, b] = evaluators.each_mut().map(|own| avatar.posture(own.pose_at(f64::from(frame) / 30.0)));
        for bone in HumanBone::ALL.into_iter().filter(|&bone| is_compared(bone) && ![LeftEye, RightEye].contains(&bone))
        {
            degrees = degrees.max(degrees_between(a.rotation[bone], b.rotation[bone]));
        }
        // A BVH is read as starting at the origin.
        let apart = a.at[Hips] - b.at[Hips];
        metres = metres.max(apart.distance(*start.get_or_insert(apart.with_y(0.0))));
    }
    (degrees, metres)
}

fn dance() -> Arc<Clip> {
    Arc::new(sample_dance().clip.trimmed(9.0, 13.0))
}

#[test]
fn a_fitted_dance_gives_the_same_poses_in_each_format() {
    let (avatar, dance) = (Physique::between_child_and_giant(0.0).build().avatar, dance());
    for format in FORMATS {
        let recorder = Recorder::new(&avatar.asset(), evaluator(&avatar, &dance, true)).unwrap();
        let saved = read_whole(&format.write_recorded(recorder, "saved").unwrap().0);
        let pair = [evaluator(&avatar, &dance, true), evaluator(&avatar, &saved, false)];
        let (degrees, metres) = difference(&avatar, pair, |bone| bone != UpperChest);
        assert!(degrees < 0.2 && metres < 0.002, "{format:?}: {degrees}°, {metres} m");
        assert!((saved.length() - 4.0).abs() < 1e-4);
    }
}

#[test]
fn any_format_saves_as_any_other() {
    let (avatar, dance) = (Avatar::sample(), dance());
    for first in FORMATS {
        for second in FORMATS {
            let saved = converted(&converted(&dance, first), second);
            let pair = || [&dance, &saved].map(|clip| evaluator(&avatar, clip, false));
            // Without IK, legs bend as those of the stock model did.
            let is_leg = |bone: HumanBone| bone.is_within(LeftUpperLeg) || bone.is_within(RightUpperLeg);
            let ((degrees, metres), (legs, _)) = (
                difference(&avatar, pair(), |bone| !is_leg(bone) && bone != UpperChest),
                difference(&avatar, pair(), is_leg),
            );
            assert!(
                degrees < 0.5 && metres < 0.02 && legs < 15.0,
                "{first:?}, {second:?}: {degrees}°, {metres} m, {legs}°"
            );
        }
    }
}

#[test]
fn a_face_goes_to_presets_and_back_to_morphs() {
    let face = clip_of(&odori_sample::dance::body().to_bytes());
    let vrma = converted(&face, SavedFormat::Vrma);
    let again = converted(&vrma, SavedFormat::Vmd);
    let weights =
        |clip: &Clip, name: &str| clip.morphs.iter().find(|morph| morph.name == name).unwrap().weights.clone();
    for (morph, preset) in [("あ", "aa"), ("まばたき", "blink")] {
        let tracks = [weights(&face, morph), weights(&vrma, preset), weights(&again, morph)];
        for frame in 0..1000 {
            let [own, as_preset, returned] = tracks.each_ref().map(|track| track.at(frame as f32).unwrap());
            assert!((own - as_preset).abs() < 1e-3 && (own - returned).abs() < 1e-3, "{morph} {frame}");
        }
    }
}

#[test]
fn what_a_format_cannot_hold_is_refused_with_the_cause() {
    let camera = clip_of(&odori_sample::dance::camera().to_bytes());
    let cause = |format: SavedFormat, clip: &Arc<Clip>| format.write(clip, "out").unwrap_err().to_string();
    assert!(cause(SavedFormat::Bvh, &camera).contains("has none"));
    assert!(cause(SavedFormat::Vrma, &camera).contains("has neither"));
    assert!(cause(SavedFormat::Vmd, &Arc::default()).contains("no keys"));
    assert!(cause(SavedFormat::Vmd, &Arc::new(dance().retimed(1e-3))).contains("longer than an hour"));
    assert_eq!(SavedFormat::of_path("A.VRMA"), Ok(SavedFormat::Vrma));
    assert!(SavedFormat::of_path("a.tres").unwrap_err().to_string().contains("ResourceSaver"));
}
