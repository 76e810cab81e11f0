use glam::Quat;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::humanoid::HumanBone::*;
use odori_sample::avatar::AvatarSpec;
use odori_testing::avatar::{Avatar, Posture};
use odori_testing::{clip, degrees_between, rotation_key};
use proptest::prelude::*;

use crate::support::seeded;

fn read(text: &str) -> BodyAdjust {
    let (adjust, problems) = BodyAdjust::read(text.as_bytes(), "a.txt");
    assert_eq!(problems, []);
    adjust
}

fn assert_turn(posture: &Posture, bone: odori_motion::humanoid::HumanBone, expected: Quat) {
    assert!(degrees_between(posture.rotation[bone], expected) < 0.01, "{bone:?}: {}", posture.rotation[bone]);
}

#[test]
fn turns_are_in_unitys_axes_and_carry_to_children() {
    let adjust = read(
        "leftupperarm\n lrot z+30\nLeftLowerArm local rotation X10*y-20.5\nLeftUpperArm LocalRotation z90\nLeftThumbProximal lrot x5",
    );
    let (arm, elbow) = (
        Quat::from_rotation_z(-30f32.to_radians()),
        Quat::from_rotation_x(10f32.to_radians()) * Quat::from_rotation_y(20.5f32.to_radians()),
    );
    let keyed = Quat::from_rotation_y(0.5);
    let posture = Avatar::sample().posed(&clip([rotation_key("左腕", 0, keyed)]), &adjust, &Default::default(), 0.0);
    assert_turn(&posture, LeftHand, keyed * arm * elbow);
    assert_turn(&posture, LeftThumbMetacarpal, keyed * arm * elbow * Quat::from_rotation_x(5f32.to_radians()));
    assert_turn(&posture, RightUpperArm, Quat::IDENTITY);
}

#[test]
fn an_a_pose_is_raised_before_a_file_applies() {
    let hand = |arm_drop_degrees| {
        let avatar = Avatar::new(&AvatarSpec { arm_drop_degrees, ..AvatarSpec::default() });
        avatar.posed(&clip([]), &read("LeftUpperArm lrot z+10"), &Default::default(), 0.0).at[LeftMiddleDistal]
    };
    assert!(hand(40.0).distance(hand(0.0)) < 1e-4);
}

#[test]
fn ratio_and_limit_damp_a_bone_and_keep_the_stance() {
    let motion = clip(["左肩", "右肩", "首"].map(|name| rotation_key(name, 0, Quat::from_rotation_z(0.8))));
    let [plain, limited] =
        [BodyAdjust::default(), read("LeftShoulder ratio 0.25\nRightShoulder ratio 0.5 limit 10\nNeck limit 0")]
            .map(|adjust| Avatar::sample().posed(&motion, &adjust, &Default::default(), 0.0));
    assert_turn(&limited, LeftShoulder, Quat::from_rotation_z(0.2));
    assert_turn(&limited, RightShoulder, Quat::from_rotation_z(10f32.to_radians()));
    assert_turn(&limited, LeftHand, plain.rotation[LeftHand]);
    assert_turn(&limited, Head, Quat::IDENTITY);
}

#[test]
fn faults_give_their_place_and_keep_the_earlier_records() {
    let (adjust, problems) =
        BodyAdjust::read(b"Tail lrot x1\r\nHead lrot x10\r\nNeck lrot x1 * w3\r\nSpine lrot x1", "a.txt");
    assert_eq!(adjust, read("Head lrot x10"));
    assert!(problems[0].message.starts_with("line 1, column 1: \"Tail\""), "{problems:?}");
    assert!(problems[1].message.starts_with("line 3, column 16:"), "{problems:?}");
    assert_eq!(BodyAdjust::read(b"Head lrot x1,5", "a.txt").0, BodyAdjust::t_pose());
}

#[test]
fn text_is_read_as_people_save_it() {
    let text = "Head\u{3000}lrot x10\r\n";
    let units = |text: &str| text.encode_utf16().collect::<Vec<_>>();
    let marked = format!("\u{FEFF}{text}");
    for bytes in [
        marked.clone().into_bytes(),
        encoding_rs::SHIFT_JIS.encode(text).0.into(),
        units(&marked).into_iter().flat_map(u16::to_le_bytes).collect(),
        units(&marked).into_iter().flat_map(u16::to_be_bytes).collect(),
        units(text).into_iter().flat_map(u16::to_le_bytes).collect(),
        marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
    ] {
        assert_eq!(BodyAdjust::read(&bytes, "a.txt"), (read("Head lrot x10"), Vec::new()), "{bytes:?}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_text_gives_a_finite_pose(text in "((Head|Hips|LeftLowerLeg|あ) (lrot [xyz]|ratio |limit )(-?[0-9]{1,9}(e[0-9]{1,2})?|nan|inf)( \\* x9)?\n){0,5}") {
        let adjust = BodyAdjust::read(text.as_bytes(), "a.txt").0;
        let posture = Avatar::sample().posed(&clip([rotation_key("頭", 0, Quat::from_rotation_x(1.0))]), &adjust, &Default::default(), 0.0);
        prop_assert!(posture.at[LeftToes].is_finite() && posture.rotation[Head].is_normalized());
    }
}

#[test]
fn a_ratio_with_a_unit_is_not_taken_for_its_number() {
    let (adjust, problems) = BodyAdjust::read(b"Neck ratio 0.5\nHead ratio 50%", "a.txt");
    assert_eq!((adjust.ratio[Neck], adjust.ratio[Head]), (Some(0.5), None));
    assert!(problems[0].message.starts_with("line 2, column 14"), "{problems:?}");
}

#[test]
fn any_space_may_part_the_words_of_a_label() {
    let read = |label: &str| BodyAdjust::read(format!("Head {label} x10").as_bytes(), "a.txt");
    assert_eq!(read("local\u{A0} rotation"), read("lrot"));
}

#[test]
fn a_ratio_for_a_misspelt_bone_leaves_the_stance_alone() {
    let (adjust, problems) = BodyAdjust::read(b"LeftSholder ratio 0.5", "a.txt");
    assert_eq!((adjust, problems.len()), (BodyAdjust::default(), 1));
}
