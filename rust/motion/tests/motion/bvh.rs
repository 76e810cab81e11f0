use std::sync::Arc;

use glam::{Affine3A, EulerRot, Quat, Vec3};
use odori_motion::clip::Clip;
use odori_motion::formats::bvh;
use odori_motion::humanoid::HumanBone::{self, *};
use odori_motion::humanoid::Side;
use odori_motion::humanoid::straight_limbs;
use odori_motion::pose::PoseOptions;
use odori_sample::avatar::AvatarSpec;
use odori_testing::avatar::{Avatar, Posture};
use odori_testing::degrees_between;
use odori_testing::skin::Physique;
use proptest::prelude::*;

use crate::support::{corpus, keyed, seeded};

fn read(text: &str) -> Arc<Clip> {
    let (clip, problems) = bvh::read(text, "test.bvh", &Vec::new()).unwrap();
    assert_eq!(problems, []);
    Arc::new(clip)
}

fn avatars() -> [Avatar; 4] {
    let sample = AvatarSpec::default;
    let omitted_bones = ["chest", "upperChest", "neck", "leftShoulder", "rightShoulder"].map(String::from).into();
    [
        sample(),
        AvatarSpec { rest_rotation_seed: Some(7), helper_bones: true, ..sample() },
        AvatarSpec { arm_drop_degrees: 40.0, leg_ratio: 1.2, ..sample() },
        AvatarSpec { omitted_bones, ..sample() },
    ]
    .map(|spec| Avatar::new(&spec))
}

fn posed(avatar: &Avatar, clip: &Arc<Clip>, seconds: f64) -> Posture {
    avatar.posed(clip, &Default::default(), &keyed(), seconds)
}

/// Forward kinematics by matrices, straight from the text.
fn own_positions(text: &str, frame: usize) -> (f64, Vec<(String, Vec3)>) {
    let (tree, motion) = text.split_once("Frame Time:").unwrap();
    let mut lines = motion.lines();
    let seconds = frame as f64 * lines.next().unwrap().trim().parse::<f64>().unwrap();
    let mut values = lines.nth(frame).unwrap().split_whitespace().map(|value| value.parse::<f32>().unwrap());
    let (mut stack, mut found, mut name, mut offset) = (vec![Affine3A::IDENTITY], Vec::new(), "", Vec3::ZERO);
    for words in tree.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()) {
        match words[..] {
            ["ROOT" | "JOINT", own] => name = own,
            ["{"] => stack.push(stack[stack.len() - 1]),
            ["}"] => _ = stack.pop(),
            ["OFFSET", x, y, z] => offset = Vec3::from([x, y, z].map(|value| value.parse().unwrap())),
            ["CHANNELS", _, ref channels @ ..] => {
                let mut turn = Affine3A::IDENTITY;
                for (channel, value) in channels.iter().zip(&mut values) {
                    let axis = "XYZ".find(&channel[..1]).unwrap();
                    match &channel[1..] {
                        "position" => offset[axis] = value,
                        _ => turn *= Affine3A::from_axis_angle(Vec3::AXES[axis], value.to_radians()),
                    }
                }
                let top = stack.last_mut().unwrap();
                *top = *top * Affine3A::from_translation(offset) * turn;
                found.push((name.to_owned(), top.translation.into()));
            }
            _ => {}
        }
    }
    (seconds, found)
}

#[test]
#[ignore = "needs the corpus"]
fn real_captures_point_each_limb_as_their_own_skeletons_do() {
    let cmu = ["LeftArm", "LeftForeArm", "LeftHand", "LeftUpLeg", "LeftLeg", "LeftFoot"];
    let mocopi = ["l_up_arm", "l_low_arm", "l_hand", "l_up_leg", "l_low_leg", "l_foot"];
    for (file, frames, names) in [("cmu_01_01", 2752, cmu), ("mocopi_arm_raise_turn", 853, mocopi)] {
        let text = std::fs::read_to_string(corpus(&format!("bvh/{file}.bvh"))).unwrap();
        let (clip, mut worst, mut ankles) = (read(&text), 0f32, Vec::new());
        let bones = [LeftUpperArm, LeftLowerArm, LeftHand, LeftUpperLeg, LeftLowerLeg, LeftFoot];
        let name = |bone: HumanBone| match bones.iter().position(|left| left.on(Side::Right) == bone) {
            Some(index) => names[index].replace("Left", "Right").replace("l_", "r_"),
            None => names[bones.iter().position(|&left| left == bone).unwrap()].to_owned(),
        };
        for (avatar, frame) in
            avatars().iter().flat_map(|avatar| (0..frames).step_by(23).map(move |frame| (avatar, frame)))
        {
            let (seconds, own) = own_positions(&text, frame);
            let (at, posture) =
                (|bone| own.iter().find(|joint| joint.0 == name(bone)).unwrap().1, posed(avatar, &clip, seconds));
            for (bone, end, _) in straight_limbs() {
                worst = worst.max((at(end) - at(bone)).angle_between(posture.at[end] - posture.at[bone]).to_degrees());
            }
            ankles.push(posture.at[LeftFoot].y.min(posture.at[RightFoot].y) - avatar.rest().at[LeftFoot].y);
        }
        ankles.sort_by(f32::total_cmp);
        println!("{file}: worst limb {worst:.3}°, median ankle {:.3} m", ankles[ankles.len() / 2]);
        assert!(worst < 1.0 && ankles[ankles.len() / 2].abs() < 0.03, "{file}");
    }
}

/// How a file is written. None of it changes the motion.
#[derive(Clone, Debug)]
struct Style {
    order: usize,
    unit: f32,
    frame_seconds: f64,
    is_z_up: bool,
    arm_drop: f32,
    /// Every offset lies along its bone's own X.
    is_aligned: bool,
    naming: usize,
}

const PLAIN: Style =
    Style { order: 0, unit: 100.0, frame_seconds: 0.5, is_z_up: false, arm_drop: 0.0, is_aligned: false, naming: 0 };
const ORDERS: [(EulerRot, &str); 6] = [
    (EulerRot::ZXY, "ZXY"),
    (EulerRot::ZYX, "ZYX"),
    (EulerRot::XYZ, "XYZ"),
    (EulerRot::XZY, "XZY"),
    (EulerRot::YXZ, "YXZ"),
    (EulerRot::YZX, "YZX"),
];

/// Each joint's turn from a T-pose relative to its parent: at ease on frame 0, and in a stride on frame 1.
fn performed(bone: HumanBone, frame: usize) -> Quat {
    let (x, y, z, late) = (Quat::from_rotation_x, Quat::from_rotation_y, Quat::from_rotation_z, frame as f32);
    match bone {
        Hips => y(0.8 * late),
        Spine => x(0.3 * late),
        Head => y(-0.5 * late),
        LeftUpperArm => z(-1.1) * x(0.4 * late),
        RightUpperArm => z(1.2 - late),
        LeftLowerArm => y(-0.3 - late),
        RightLowerArm => y(0.3),
        LeftHand => x(0.6 * late),
        LeftUpperLeg | RightUpperLeg => x(-0.1 - 0.6 * late),
        LeftLowerLeg | RightLowerLeg => x(0.2 + 1.7 * late),
        LeftFoot | RightFoot => x(-0.1),
        _ => Quat::IDENTITY,
    }
}

fn write(style: &Style) -> String {
    let names = [
        "mixamorig:Hips Spine Head LeftArm LeftForeArm LeftHand LeftUpLeg LeftLeg LeftFoot LeftToeBase",
        "Hips Spine Head UpperArm_L LowerArm_L Hand_L UpperLeg_L LowerLeg_L Foot_L Toes_L",
        "root torso_2 head l_up_arm l_low_arm l_hand l_up_leg l_low_leg l_foot l_toes",
        "Hips Chest Head LeftShoulder LeftElbow LeftWrist LeftHip LeftKnee LeftAnkle LeftToe",
    ];
    let names: Vec<_> = names[style.naming].split(' ').collect();
    let (x, y) = (Vec3::X, Vec3::Y);
    // Each with its depth, its offset in a T-pose, and where it points.
    let mut joints = vec![(Hips, 0, Vec3::ZERO, y), (Spine, 1, 0.1 * y, y), (Head, 2, 0.5 * y, y)];
    for side in Side::BOTH {
        let out = x * side.sign();
        let arm = [(LeftUpperArm, 2, 0.2 * out + 0.4 * y), (LeftLowerArm, 3, 0.3 * out), (LeftHand, 4, 0.25 * out)];
        joints.extend(arm.map(|(bone, depth, offset)| (bone.on(side), depth, offset, out)));
    }
    for side in Side::BOTH {
        let toes = Vec3::new(0.0, -0.06, 0.12);
        let leg = [
            (LeftUpperLeg, 0.1 * x * side.sign(), -y),
            (LeftLowerLeg, -0.4 * y, -y),
            (LeftFoot, -0.4 * y, toes),
            (LeftToes, toes, Vec3::Z),
        ];
        joints.extend(leg.into_iter().zip(1..).map(|((bone, offset, to), depth)| (bone.on(side), depth, offset, to)));
    }

    let world = Quat::from_rotation_x(if style.is_z_up { 90f32.to_radians() } else { 0.0 });
    // From a joint's own axes in the file to those of the T-pose.
    let axes = |index: usize| match joints[index] {
        (_, _, _, to) if style.is_aligned => {
            Quat::from_rotation_arc(x * if joints[index].0 < RightEye { 1.0 } else { -1.0 }, to.normalize())
        }
        (_, _, _, to) => Quat::from_rotation_z(to.x * style.arm_drop) * world.conjugate(),
    };
    let (order, letters) = ORDERS[style.order];
    let channels: String = letters.chars().map(|axis| format!(" {axis}rotation")).collect();
    let (mut text, mut rows) = (String::from("HIERARCHY\n"), [String::new(), String::new()]);
    for (index, &(bone, depth, offset, to)) in joints.iter().enumerate() {
        let parent = joints[..index].iter().rposition(|joint| joint.1 + 1 == depth).map_or(world.conjugate(), axes);
        let name = names[[0, 1, 2, 3, 4, 5, 3, 4, 5, 6, 7, 8, 9, 6, 7, 8, 9][index]];
        let name = if bone < RightEye {
            name.into()
        } else {
            name.replace("Left", "Right").replace("_L", "_R").replace("l_", "r_")
        };
        let numbers = |v: Vec3| format!("{} {} {}", v.x, v.y, v.z);
        let (kind, moves) = if depth == 0 { ("ROOT", "6 Xposition Yposition Zposition") } else { ("JOINT", "3") };
        text += &format!(
            "{kind} {name}\n{{\nOFFSET {}\nCHANNELS {moves}{channels}\n",
            numbers(parent.conjugate() * offset * style.unit)
        );
        let next_depth = joints.get(index + 1).map_or(0, |joint| joint.1);
        if next_depth <= depth {
            text += &format!("End Site\n{{\nOFFSET {}\n}}\n", numbers(axes(index).conjugate() * to * 0.1 * style.unit));
            text += &"}\n".repeat(depth + 1 - next_depth);
        }
        for (frame, row) in rows.iter_mut().enumerate() {
            if depth == 0 {
                *row += &numbers(world * Vec3::new(3.0, 0.876, 0.4 * frame as f32) * style.unit);
            }
            let (a, b, c) = (parent.conjugate() * performed(bone, frame) * axes(index)).to_euler(order);
            *row += &format!(" {}", numbers(Vec3::new(a, b, c).map(f32::to_degrees)));
        }
    }
    format!("{text}MOTION\nFrames: 2\nFrame Time: {}\n{}\n", style.frame_seconds, rows.join("\n"))
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn channel_order_unit_rate_axes_rest_pose_and_names_make_no_difference(
        (order, unit, frame_seconds) in (0..6usize, 0.01f32..1000.0, 0.004..0.1),
        (is_z_up, arm_drop, is_aligned, naming) in (any::<bool>(), 0.0f32..1.5, any::<bool>(), 0..4usize),
    ) {
        let clip = read(&write(&Style { order, unit, frame_seconds, is_z_up, arm_drop, is_aligned, naming }));
        prop_assert!((clip.length() - frame_seconds).abs() < 1e-6);
        let avatar = Avatar::sample();
        let (rest, posture) = (avatar.rest(), posed(&avatar, &clip, frame_seconds));
        for bone in [Hips, Spine, Head, LeftHand, RightHand, LeftFoot, RightToes] {
            let chain = std::iter::successors(Some(bone), |bone| bone.parent());
            let expected = chain.fold(Quat::IDENTITY, |turn, bone| performed(bone, 1) * turn);
            prop_assert!(degrees_between(posture.rotation[bone], expected) < 4.0, "{bone:?}: {}", degrees_between(posture.rotation[bone], expected));
        }
        let travel = (posture.at[LeftUpperLeg] + posture.at[RightUpperLeg] - rest.at[LeftUpperLeg] - rest.at[RightUpperLeg]) / 2.0;
        prop_assert!(travel.abs_diff_eq(Vec3::Z * 0.5 * avatar.rig().leg_length(), 0.01), "{travel}");
    }

    #[test]
    fn no_damage_panics_or_gives_a_pose_that_is_not_finite(at in 0.0..1.0, cut in 0..40usize, patch in "[{}0-9e.,:XJ \n-]{0,6}") {
        let mut text = write(&PLAIN);
        let start = (at * text.len() as f64) as usize;
        text.replace_range(start..(start + cut).min(text.len()), &patch);
        if let Ok((clip, _)) = bvh::read(&text, "test.bvh", &Vec::new()) {
            let posture = posed(&Avatar::sample(), &Arc::new(clip), 0.3);
            prop_assert!(posture.at.iter().all(|(_, at)| at.is_finite()));
        }
    }
}

#[test]
fn a_capture_keeps_the_contacts_of_its_own_skeleton() {
    // The performer's arms are 55 cm long and start 20 cm from the middle, so this swing leaves 4 cm between the wrists.
    let text = write(&PLAIN);
    let swing = 90.0 + (0.18f32 / 0.55).asin().to_degrees();
    let mut row = vec![0.0; 3 + 3 * 17];
    // Each joint's channels are Z, X and Y.
    (row[1], row[3 + 3 * 3 + 2], row[3 + 3 * 6 + 2]) = (87.6, -swing, swing);
    let row = row.iter().map(f32::to_string).collect::<Vec<_>>().join(" ");
    let clip = read(&format!("{}MOTION\nFrames: 1\nFrame Time: 0.5\n{row}\n", text.split_once("MOTION").unwrap().0));
    let body = Physique::between_child_and_giant(0.0).build();
    for clip in [Arc::new(clip.mirrored()), clip] {
        let [fitted, plain] = [PoseOptions::default(), keyed()].map(|options| {
            let at = body.avatar.posed(&clip, &Default::default(), &options, 0.0).at;
            (at[LeftMiddleProximal].x - at[RightMiddleProximal].x) / at[LeftHand].distance(at[LeftMiddleProximal])
        });
        // The hands are taken to be 0.45 of the forearms, and point as the arms do. The unit is the length of a hand.
        let wanted = 0.04 / (0.45 * 0.25) - 2.0 * 0.18 / 0.55;
        assert!((fitted - wanted).abs() < 0.1 && (plain - wanted).abs() > 0.3, "{fitted} and {plain}, for {wanted}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_captures_keep_their_soles_out_of_the_floor() {
    let mut physique = Physique::between_child_and_giant(0.0);
    physique.platform = 0.08;
    let body = physique.build();
    for file in ["cmu_01_01", "mocopi_arm_raise_turn"] {
        let clip = read(&std::fs::read_to_string(corpus(&format!("bvh/{file}.bvh"))).unwrap());
        let mut evaluator = body.avatar.evaluator(&clip, &Default::default(), &PoseOptions::default());
        let mut heights: Vec<_> = (0..(30.0 * clip.length()) as u32)
            .map(|frame| body.avatar.posture(evaluator.pose_at(f64::from(frame) / 30.0)))
            .map(|posture| {
                Side::BOTH.map(|side| body.sole(&posture, side)).concat().into_iter().fold(f32::MAX, f32::min)
            })
            .collect();
        heights.sort_by(f32::total_cmp);
        let (lowest, median) = (heights[0], heights[heights.len() / 2]);
        assert!(lowest > -0.005 && median < 0.01, "{file}: {lowest}, {median}");
    }
}

#[test]
fn unknown_names_need_a_map() {
    let text = write(&PLAIN).replace("mixamorig:Hips", "the pelvis");
    let error = bvh::read(&text, "test.bvh", &Vec::new()).unwrap_err();
    assert!(error.message.contains("known as Hips") && error.message.contains("joint map"), "{error}");
    let mapped = Arc::new(bvh::read(&text, "test.bvh", &vec![(Hips, "the pelvis".into())]).unwrap().0);
    assert_eq!(posed(&Avatar::sample(), &mapped, 0.5).at, posed(&Avatar::sample(), &read(&write(&PLAIN)), 0.5).at);
}

#[test]
fn a_cut_file_keeps_its_whole_frames_and_says_where() {
    let text = write(&PLAIN);
    let (clip, problems) = bvh::read(text[..text.len() - 60].trim_end_matches('-'), "test.bvh", &Vec::new()).unwrap();
    assert!(
        problems[0].message.starts_with(&format!("line {}, column 1: the frame has", text.lines().count())),
        "{problems:?}"
    );
    assert!(clip.length() == 0.0 && posed(&Avatar::sample(), &Arc::new(clip), 0.0).at[LeftHand].x < 0.4);
    let error = bvh::read(&text.replacen("Zrotation", "Wrotation", 1), "test.bvh", &Vec::new()).unwrap_err();
    assert_eq!(error.message, "line 5, column 42: expected a channel such as Xrotation, but found \"Wrotation\"");
}
