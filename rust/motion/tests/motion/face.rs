use glam::Vec4;
use odori_motion::avatar::{Expression, FaceModel, Override};
use odori_motion::formats::face_map::FaceMap;
use odori_motion::pose::face::{Face, MorphBindings};
use odori_sample::vmd::{MorphKey, Vmd};
use odori_testing::clip_of;
use proptest::prelude::*;

use crate::support::seeded;

/// An avatar with these presets, each of which is one shape with no telling name.
fn presets(names: &[&str], change: impl Fn(&mut Expression)) -> Face {
    let mut expressions: Vec<_> = names
        .iter()
        .enumerate()
        .map(|(shape, &name)| Expression { name: name.into(), shapes: vec![(shape, 1.0)], ..Expression::default() })
        .collect();
    expressions.iter_mut().for_each(change);
    Face::new(
        FaceModel::new((0..names.len()).map(|shape| format!("morph_{shape}")).collect(), vec![Vec4::ONE], expressions)
            .into(),
    )
}

fn show<const N: usize>(face: &mut Face, map: Option<&FaceMap>, morphs: &[(&str, f32)]) -> [f32; N] {
    let morphs = morphs.iter().map(|&(name, weight)| MorphKey { name: name.into(), frame: 0, weight }).collect();
    let mut routes = MorphBindings::new(&clip_of(&Vmd { morphs, ..Vmd::default() }.to_bytes()), map, face);
    face.begin([0.0; 4], 0.0);
    routes.add(0.0, 1.0, face);
    face.finish();
    std::array::from_fn(|shape| face.shapes().find(|own| own.0 == shape).map_or(0.0, |own| own.1))
}

#[test]
fn a_shape_of_the_morphs_name_beats_vroids_part_which_beats_the_preset() {
    let names = ["joy", "Face.M_F00_Fcl_EYE_Joy", "笑い"].map(String::from);
    for (count, expected) in [(1, [1.0, 0.0, 0.0]), (2, [0.0, 1.0, 0.0]), (3, [0.0, 0.0, 1.0])] {
        let happy = Expression { name: "happy".into(), shapes: vec![(0, 1.0)], ..Expression::default() };
        assert_eq!(
            show(
                &mut Face::new(FaceModel::new(names[..count].into(), Vec::new(), vec![happy]).into()),
                None,
                &[("笑い", 1.0)]
            ),
            expected
        );
    }
}

fn shapes_only(names: &[&str]) -> Face {
    Face::new(FaceModel::new(names.iter().map(|&name| name.into()).collect(), Vec::new(), Vec::new()).into())
}

#[test]
fn arkit_and_vrchat_shapes_stand_in_for_missing_presets() {
    for (names, mouth) in [
        (["eyeBlinkLeft", "eyeBlinkRight", "jawOpen"], 0.7),
        (["blendShape1.eyeBlink_L", "blendShape1.eyeBlink_R", "JawOpen"], 0.7),
        (["vrc.blink_left", "vrc.blink_right", "vrc.v_aa"], 1.0),
        (["EyeBlinkLeft", "EyeBlinkRight", "viseme_aa"], 1.0),
    ] {
        assert_eq!(show(&mut shapes_only(&names), None, &[("まばたき", 1.0), ("あ", 1.0)]), [1.0, 1.0, mouth]);
        assert_eq!(show(&mut shapes_only(&names), None, &[("ウィンク", 1.0)]), [1.0, 0.0, 0.0]);
    }
    assert_eq!(show(&mut shapes_only(&["jawOpen", "vrc.v_aa"]), None, &[("あ", 1.0)]), [0.0, 1.0]);
}

#[test]
fn an_authors_preset_beats_a_stand_in() {
    let own = Expression { name: "aa".into(), shapes: vec![(1, 1.0)], ..Expression::default() };
    let mut face = Face::new(FaceModel::new(vec!["jawOpen".into(), "own".into()], Vec::new(), vec![own]).into());
    assert_eq!(show(&mut face, None, &[("あ", 1.0)]), [0.0, 1.0]);
    assert_eq!(face.shapes().count(), 1, "the other shapes are left to the user");
}

#[test]
fn cut_and_half_width_names_find_their_targets() {
    let mut face = presets(&["blinkRight", "とても長い名前の表情"], |_| {});
    assert_eq!(show(&mut face, None, &[("ｳｨﾝｸ２右", 1.0), ("とても長い名前の表情", 0.5)]), [1.0, 0.5]);
}

#[test]
fn overrides_block_or_blend_their_own_group_only() {
    for (group, kind, expected) in
        [(1, Override::Block, [1.0, 0.0]), (1, Override::Blend, [1.0, 0.75]), (0, Override::Blend, [0.75, 1.0])]
    {
        let mut face = presets(&["blink", "aa", "angry"], |expression| expression.overrides[group] = kind);
        // Only the last may override; the first two would override themselves or each other.
        let mut only_angry = presets(&["blink", "aa", "angry"], |e| {
            e.overrides[group] = if e.name == "angry" { kind } else { Override::None }
        });
        assert_eq!(show(&mut only_angry, None, &[("まばたき", 1.0), ("あ", 1.0), ("怒り", 0.25)]), expected);
        assert_eq!(show::<2>(&mut face, None, &[(["まばたき", "あ"][group], 1.0)])[group], 1.0);
    }
}

#[test]
fn material_values_add_their_differences_from_the_base() {
    let mut face = presets(&["sad", "angry"], |expression| expression.values = vec![(0, Vec4::splat(0.5))]);
    show::<0>(&mut face, None, &[("困る", 1.0), ("怒り", 0.5)]);
    assert_eq!(face.values(), [Vec4::splat(0.25)]);
}

#[test]
fn a_face_map_is_read_in_shift_jis_with_animlites_names() {
    let (map, problems) =
        FaceMap::read(&encoding_rs::SHIFT_JIS.encode("あ\tWink_L\t0.5\t\rい\tsuprised\nう\tA\t0,5").0, "m.txt");
    assert!(
        problems.len() == 1 && problems[0].message.starts_with("line 3, column 5: expected a weight"),
        "{problems:?}"
    );
    assert_eq!(
        show(
            &mut presets(&["blinkLeft", "surprised", "aa"], |_| {}),
            Some(&map),
            &[("あ", 1.0), ("い", 1.0), ("う", 1.0)]
        ),
        [0.5, 1.0, 0.0]
    );
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_eye_closes_past_shut_and_a_blink_is_never_weakened(weights in prop::array::uniform4(prop_oneof![Just(1f32), -0.5f32..1.5])) {
        let morphs: Vec<_> = ["まばたき", "笑い", "ウィンク", "ウィンク右"].into_iter().zip(weights).collect();
        let [blink, smile, left, right] = show(&mut presets(&["blink", "happy", "blinkLeft", "blinkRight"], |_| {}), None, &morphs);
        prop_assert_eq!(blink, weights[0].clamp(0.0, 1.0));
        prop_assert!(blink + smile + left.max(right) <= 1.000_001);
    }

    #[test]
    fn any_text_is_a_map_with_placed_warnings(text in "[あa1.\t\r\n\" ]{0,30}") {
        prop_assert!(FaceMap::read(text.as_bytes(), "m.txt").1.iter().all(|problem| problem.message.starts_with("line ")));
    }
}
