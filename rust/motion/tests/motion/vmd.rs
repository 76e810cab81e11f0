use glam::{Quat, Vec3};
use odori_motion::clip::{Clip, Curve, Sampler};
use odori_motion::formats::vmd::read;
use odori_motion::humanoid::Side;
use odori_motion::mmd::{Limb, MmdBone, Trunk};
use odori_motion::problem::{Problem, Severity};
use odori_sample::vmd::{BoneKey, CameraKey, LINEAR, LightKey, MorphKey, PropertyKey, ShadowKey, Vmd};
use odori_testing::avatar::{Avatar, is_valid};
use odori_testing::{clip, clip_of, degrees_between, rotation_key, translation_key};
use proptest::prelude::*;

use crate::support::{corpus, seeded};

const FIRST_KEY: usize = 54;
const KEY: usize = 111;

fn sampled(clip: &Clip, frame: f32) -> Sampler {
    let mut sampler = Sampler::of_rig(clip, |_| true);
    sampler.seek(frame);
    sampler
}

fn morph(name: &str, frame: u32, weight: f32) -> MorphKey {
    MorphKey { name: name.into(), frame, weight }
}

fn every_section() -> Vmd {
    let mut curves = [LINEAR; 6];
    curves[4] = [100, 0, 120, 30];
    Vmd {
        bones: vec![
            translation_key("センター", 0, [0.0; 3]),
            translation_key("センター", 10, [1.0, 2.0, 3.0]),
            BoneKey::new("頭", 5),
        ],
        morphs: vec![morph("あ", 20, 0.5)],
        cameras: vec![CameraKey {
            frame: 30,
            distance: -40.0,
            target: [1.0, 2.0, 3.0],
            euler: [0.1, 7.0, 0.3],
            curves,
            fov_degrees: 25,
            orthographic: true,
        }],
        lights: vec![LightKey { frame: 40, color: [0.1, 0.2, 0.3], direction: [-0.5, -1.0, 0.5] }],
        shadows: vec![ShadowKey { frame: 50, mode: 2, distance: 0.01125 }],
        properties: vec![PropertyKey { frame: 60, visible: false, ik_switches: vec![("左足ＩＫ".into(), false)] }],
        ..Vmd::default()
    }
}

fn problems_of(bytes: &[u8]) -> (Clip, Vec<Problem>) {
    read(bytes, "x.vmd").unwrap()
}

#[test]
fn every_section_is_read_under_both_headers() {
    for old_header in [false, true] {
        let clip = clip_of(&Vmd { old_header, ..every_section() }.to_bytes());
        assert_eq!(sampled(&clip, 10.0).offset(Trunk::Center).to_array(), [1.0, 2.0, 3.0]);
        assert_eq!((clip.morphs[0].name.as_str(), clip.morphs[0].weights.keys()), ("あ", &[(20.0, 0.5)][..]));
        let camera = clip.camera.keys()[0].1;
        assert_eq!(
            (camera.distance, camera.target, camera.euler),
            (-40.0, Vec3::new(1.0, 2.0, -3.0), Vec3::new(0.1, 7.0, -0.3))
        );
        assert_eq!(
            (camera.fov_degrees, camera.orthographic, camera.curves[4]),
            (25.0, true, Curve::new([100, 0, 120, 30]))
        );
        assert_eq!(clip.light.keys()[0].1.direction, Vec3::new(-0.5, -1.0, -0.5));
        assert_eq!((clip.shadow.keys()[0].1.mode, clip.shadow.keys()[0].1.range.round()), (2, 8875.0));
        assert_eq!(clip.switch(Limb::LegIk.on(Side::Left)).unwrap().keys(), [(60.0, false)]);
        assert_eq!((clip.visibility.keys(), clip.length()), (&[(60.0, false)][..], 2.0));
    }
}

/// By brute force, in double precision.
fn exact_ease(points: [u8; 4], progress: f32) -> f32 {
    let [x1, y1, x2, y2] = points.map(|value| f64::from(value) / 127.0);
    let at = |a: f64, b: f64, t: f64| 3.0 * (1.0 - t) * t * ((1.0 - t) * a + t * b) + t * t * t;
    let t = (1..50).fold(0.0, |t, halving| {
        Some(t + 0.5f64.powi(halving)).filter(|&t| at(x1, x2, t) <= progress.into()).unwrap_or(t)
    });
    at(y1, y2, t) as f32
}

#[test]
fn each_channel_takes_its_curve_from_the_later_key() {
    let curves = [[127, 0, 127, 0], [0, 127, 0, 127], [90, 10, 30, 100], [64, 0, 64, 127]];
    let first = BoneKey { curves: [[0, 100, 10, 127]; 4], ..BoneKey::new("センター", 0) };
    let last =
        BoneKey { offset: [1.0, 1.0, -1.0], curves, ..rotation_key("センター", 10, Quat::from_rotation_y(2.0)) };
    let sampler = sampled(&clip([first, last]), 3.0);
    let [x, y, z, rotation] = curves.map(|points| exact_ease(points, 0.3));
    assert!(sampler.offset(Trunk::Center).distance([x, y, z].into()) < 1e-4);
    assert!(degrees_between(sampler.rotation(Trunk::Center), Quat::from_rotation_y(2.0 * rotation)) < 0.01);
}

#[test]
fn the_physics_switch_is_not_taken_for_a_curve() {
    let mut bytes = Vmd {
        bones: vec![BoneKey::new("センター", 0), translation_key("センター", 10, [0.0, 0.0, 10.0])],
        ..Vmd::default()
    }
    .to_bytes();
    bytes[FIRST_KEY + KEY + 47 + 2..][..2].copy_from_slice(&[0x63, 0x0F]);
    assert!((sampled(&clip_of(&bytes), 3.0).offset(Trunk::Center).z - 3.0).abs() < 1e-5);
}

#[test]
fn names_are_found_in_any_spelling_and_encoding() {
    let left = |limb: Limb| limb.on(Side::Left);
    let names = [
        ("ｾﾝﾀｰ", Trunk::Center.into()),
        ("upper body2", Trunk::UpperBody2.into()),
        ("上半身２", Trunk::UpperBody2.into()),
        ("左足IK", left(Limb::LegIk)),
        ("左足ＩＫ親", left(Limb::IkParent)),
        ("左親指0", left(Limb::Thumb0)),
        ("third1_L", left(Limb::Ring1)),
        ("arm twist_L", left(Limb::ArmTwist)),
        ("leg IK_R", Limb::LegIk.on(Side::Right)),
        ("腰キャンセル左", left(Limb::WaistCancel)),
    ];
    for (name, bone) in names {
        assert!(clip([translation_key(name, 0, [1.0; 3])]).moves(bone), "{name}");
    }
    assert!(MmdBone::all().all(|bone| MmdBone::from_name(&bone.name()) == Some(bone)));
    for encoding in [encoding_rs::GBK, encoding_rs::UTF_8] {
        // In UTF-8 the second name is cut by its field.
        let bones = vec![translation_key("センター", 0, [1.0; 3]), translation_key("左つま先ＩＫ", 0, [1.0; 3])];
        let clip =
            clip_of(&Vmd { encoding, bones, morphs: vec![morph("まばたき", 0, 1.0)], ..Vmd::default() }.to_bytes());
        assert!(clip.moves(Trunk::Center.into()) && clip.moves(left(Limb::ToeIk)), "{encoding:?}");
        assert_eq!(clip.morphs[0].name, "まばたき");
    }
}

#[test]
fn a_name_cut_mid_character_loses_only_that_character() {
    let clip = clip_of(&Vmd { morphs: vec![morph("あいうえおかきくけ", 0, 1.0)], ..Vmd::default() }.to_bytes());
    assert_eq!((clip.morphs[0].name.as_str(), clip.morphs[0].name_is_truncated), ("あいうえおかき", true));
}

#[test]
fn keys_are_sorted_and_the_last_duplicate_wins_whatever_its_filler() {
    let keys =
        [(10, 5.0), (0, 0.0), (10, 7.0), (20, 9.0)].map(|(frame, x)| translation_key("センター", frame, [x, 0.0, 0.0]));
    let mut bytes = Vmd { bones: keys.into(), ..Vmd::default() }.to_bytes();
    bytes[FIRST_KEY + 2 * KEY + 10] = b'x';
    let clip = clip_of(&bytes);
    assert_eq!(
        [5.0, 10.0, 15.0, 99.0].map(|frame| sampled(&clip, frame).offset(Trunk::Center).x),
        [3.5, 7.0, 8.0, 9.0]
    );
}

#[test]
fn quaternions_are_mended_and_take_the_short_way() {
    let raw = |frame, rotation| BoneKey { rotation, ..BoneKey::new("頭", frame) };
    let clip = clip([raw(0, [0.0; 4]), raw(10, (Quat::from_rotation_z(1.0) * -1.2).to_array())]);
    assert_eq!(sampled(&clip, 0.0).rotation(Trunk::Head), Quat::IDENTITY);
    assert!(sampled(&clip, 5.0).rotation(Trunk::Head).abs_diff_eq(Quat::from_rotation_z(0.5), 1e-5));
}

#[test]
fn a_file_may_end_after_any_section_or_have_spare_bytes() {
    let bytes = every_section().to_bytes();
    let mut end = 50;
    for (size, frames) in [(3 * KEY, 10.0), (23, 20.0), (61, 30.0), (28, 40.0), (9, 50.0)] {
        end += 4 + size;
        assert_eq!(clip_of(&bytes[..end]).length(), frames / 30.0);
    }
    assert_eq!(clip_of(&[bytes, b"spare".into()].concat()).length(), 2.0);
}

#[test]
fn a_cut_file_keeps_its_whole_keys_and_gives_the_offset() {
    let (clip, problems) = problems_of(&every_section().to_bytes()[..FIRST_KEY + 2 * KEY + 30]);
    assert_eq!(clip.bone(Trunk::Center.into()).unwrap().key_count(), 2);
    assert_eq!((problems.len(), problems[0].severity, problems[0].path.as_str()), (1, Severity::Error, "x.vmd"));
    assert!(problems[0].message.starts_with("byte 276: only 2 of the 3 bone keys"), "{}", problems[0]);
}

#[test]
fn a_false_count_does_not_turn_other_sections_into_keys() {
    let mut bytes = every_section().to_bytes();
    bytes[50..54].fill(0xFF);
    let (clip, problems) = problems_of(&bytes);
    assert_eq!((clip.length(), clip.bones().iter().filter(|bone| bone.role.is_none()).count()), (10.0 / 30.0, 0));
    assert!(problems[0].message.starts_with("byte 387: only 3 of the 4294967295"), "{}", problems[0]);
}

#[test]
fn a_bad_number_costs_its_key_and_a_huge_frame_is_flagged() {
    let bones = vec![
        translation_key("センター", 0, [1.0; 3]),
        translation_key("センター", 5, [f32::NAN; 3]),
        BoneKey::new("頭", u32::MAX),
    ];
    let (clip, problems) = problems_of(&Vmd { bones, ..Vmd::default() }.to_bytes());
    assert_eq!(sampled(&clip, 5.0).offset(Trunk::Center).x, 1.0);
    assert!(
        problems[0].message.starts_with("byte 165:") && problems[1].message.starts_with("byte 276:"),
        "{problems:?}"
    );
}

#[test]
fn other_files_are_named_for_what_they_are() {
    for (bytes, words) in [
        (&b""[..], "empty"),
        (b"<html>", "not a VMD"),
        (b"PMX \0\0", "this is an MMD model"),
        (b"Vocaloid Motion Data 0002", "byte 25"),
    ] {
        assert!(read(bytes, "x").unwrap_err().message.contains(words), "{words}");
    }
}

#[test]
fn a_later_motion_replaces_tracks_whole() {
    let file = |bones, morphs| clip_of(&Vmd { bones, morphs, ..Vmd::default() }.to_bytes());
    let bones = vec![translation_key("センター", 90, [1.0; 3]), translation_key("グルーブ", 3, [2.0; 3])];
    let mut merged = Clip::clone(&file(bones, vec![morph("あ", 9, 1.0), morph("い", 0, 1.0)]));
    assert_eq!(
        merged.overlay(&file(vec![translation_key("center", 6, [5.0; 3])], vec![morph("あ", 1, 0.5)]), "b"),
        None
    );
    let sampler = sampled(&merged, 90.0);
    assert_eq!((sampler.offset(Trunk::Center).x, sampler.offset(Trunk::Groove).x, merged.length()), (5.0, 2.0, 0.2));
    assert_eq!(merged.morphs.iter().map(|morph| morph.weights.keys()[0].1).collect::<Vec<_>>(), [1.0, 0.5]);
    assert!(merged.overlay(&clip([BoneKey::new("グルーブ", 0)]), "c").unwrap().message.contains("グルーブ"));
}

#[test]
#[ignore = "needs the corpus"]
fn real_files_read_without_a_problem() {
    let lengths: Vec<_> = corpus("vmd")
        .read_dir()
        .unwrap()
        .map(|file| clip_of(&std::fs::read(file.unwrap().path()).unwrap()).length())
        .collect();
    assert!(lengths.len() >= 18 && lengths.contains(&(2995.0 / 30.0)), "{lengths:?}");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn curves_match_the_exact_solution(points in prop::array::uniform4(prop_oneof![Just(0u8), Just(127), 0u8..=127]), step in 0..=60) {
        let progress = step as f32 / 60.0;
        prop_assert!((Curve::new(points).ease(progress) - exact_ease(points, progress)).abs() < 3e-4);
    }

    #[test]
    fn damaged_files_still_give_finite_poses(damage in prop::collection::vec((30usize..560, any::<u8>()), 1..12), cut in 40usize..900) {
        let mut bytes = every_section().to_bytes();
        for (at, byte) in damage { *bytes.get_mut(at).unwrap_or(&mut 0) = byte; }
        bytes.truncate(cut);
        if let Ok((clip, _)) = read(&bytes, "x") {
            let mut evaluator = Avatar::sample().evaluator(&clip.into(), &Default::default(), &Default::default());
            for seconds in [0.0, 0.1, 1e9, f64::NAN] {
                let pose = evaluator.pose_at(seconds);
                prop_assert!(is_valid(pose));
            }
        }
    }
}
