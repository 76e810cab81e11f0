use std::fmt::Write;
use std::sync::Arc;

use base64::Engine;
use glam::{Quat, Vec3};
use odori_motion::humanoid::HumanBone::{Head, Hips, LeftFoot, LeftHand, LeftUpperArm, RightHand};
use odori_scene::motion::read;
use odori_testing::avatar::Avatar;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::seeded;

const MIXAMO: &str = "mixamorig:Hips mixamorig:Spine mixamorig:Neck mixamorig:Head mixamorig:@Arm mixamorig:@ForeArm \
                      mixamorig:@Hand mixamorig:@UpLeg mixamorig:@Leg mixamorig:@Foot";
/// The joint that turns: the left upper arm, by 60 degrees downwards. The hips step half a metre aside.
const ARM: usize = 4;

/// A T-pose in metres: each joint's name, parent and offset. In `names`, `@` stands for the side.
fn skeleton(names: &str, sides: [&str; 2]) -> Vec<(String, Option<usize>, Vec3)> {
    let names: Vec<_> = names.split_whitespace().collect();
    let trunk = [(None, 1.0), (Some(0), 0.1), (Some(1), 0.4), (Some(2), 0.1)];
    let mut joints: Vec<_> = trunk.iter().zip(&names).map(|(&(up, y), &name)| (name.into(), up, Vec3::Y * y)).collect();
    for (side, sign) in sides.into_iter().zip([1.0, -1.0]) {
        let limbs = [(0.2, 0.3), (0.25, 0.0), (0.25, 0.0), (0.1, 0.0), (0.0, -0.45), (0.0, -0.45)];
        for (index, ((x, y), name)) in limbs.into_iter().zip(&names[4..]).enumerate() {
            let parent = [1, joints.len() - 1, joints.len() - 1, 0, joints.len() - 1, joints.len() - 1][index];
            joints.push((name.replace('@', side), Some(parent), Vec3::new(x * sign, y, 0.0)));
        }
    }
    joints
}

fn gltf() -> Value {
    let joints = skeleton(MIXAMO, ["Left", "Right"]);
    let nodes = joints.iter().enumerate().map(|(index, (name, _, offset))| {
        let children: Vec<_> = (0..joints.len()).filter(|&child| joints[child].1 == Some(index)).collect();
        json!({ "name": name, "translation": offset.to_array(), "children": children })
    });
    let turn = Quat::from_rotation_z(-60f32.to_radians()).to_array();
    let numbers = [&[0.0, 1.0][..], &[0.0, 1.0, 0.0, 0.5, 1.0, 0.0], &[0.0, 0.0, 0.0, 1.0], &turn].concat();
    let bytes: Vec<_> = numbers.iter().flat_map(|number: &f32| number.to_le_bytes()).collect();
    let accessor = |offset, kind| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 2, "type": kind });
    let channel = |sampler, node, path| json!({ "sampler": sampler, "target": { "node": node, "path": path } });
    json!({
        "asset": { "version": "2.0" },
        "nodes": nodes.collect::<Value>(),
        "buffers": [{ "uri": format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes)) }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "accessors": [accessor(0, "SCALAR"), accessor(8, "VEC3"), accessor(32, "VEC4")],
        "animations": [{
            "samplers": [{ "input": 0, "output": 1 }, { "input": 0, "output": 2 }],
            "channels": [channel(0, 0, "translation"), channel(1, ARM, "rotation")],
        }],
    })
}

fn vrma() -> Value {
    let roles = "hips spine neck head @UpperArm @LowerArm @Hand @UpperLeg @LowerLeg @Foot";
    let bones =
        skeleton(roles, ["left", "right"]).into_iter().zip(0..).map(|(it, node)| (it.0, json!({ "node": node })));
    let mut file = gltf();
    file["extensions"]["VRMC_vrm_animation"]["humanoid"]["humanBones"] = bones.collect();
    file
}

/// In centimetres, as Mixamo's are.
fn fbx() -> String {
    const SECOND: u64 = 46_186_158_000;
    let (mut objects, mut links) = (String::new(), String::from("C: \"OO\",2,1\n"));
    for (id, (name, parent, offset)) in (100..).zip(skeleton(MIXAMO, ["Left", "Right"])) {
        let Vec3 { x, y, z } = offset * 100.0;
        let place = format!(r#"P: "Lcl Translation", "Lcl Translation", "", "A",{x},{y},{z}"#);
        _ = writeln!(objects, "Model: {id}, \"Model::{name}\", \"LimbNode\" {{\nProperties70: {{\n{place}\n}}\n}}");
        _ = writeln!(links, "C: \"OO\",{id},{}", parent.map_or(0, |parent| 100 + parent));
    }
    for (id, joint, property, axis, end) in [(10, 100, "Translation", "X", 50), (20, 100 + ARM, "Rotation", "Z", -60)] {
        let (curve, y) = (id + 1, if joint == 100 { 100 } else { 0 });
        let rest = format!("Properties70: {{\nP: \"d|Y\", \"Number\", \"\", \"A\",{y}\n}}");
        _ = writeln!(objects, "AnimationCurveNode: {id}, \"AnimCurveNode::N\", \"\" {{\n{rest}\n}}");
        _ = writeln!(
            objects,
            "AnimationCurve: {curve}, \"AnimCurve::\", \"\" {{\nKeyTime: *2 {{\na: 0,{SECOND}\n}}\n\
             KeyValueFloat: *2 {{\na: 0,{end}\n}}\nKeyAttrFlags: *1 {{\na: 4\n}}\n\
             KeyAttrDataFloat: *4 {{\na: 0,0,0,0\n}}\nKeyAttrRefCount: *1 {{\na: 2\n}}\n}}"
        );
        _ = writeln!(
            links,
            "C: \"OO\",{id},2\nC: \"OP\",{id},{joint}, \"Lcl {property}\"\nC: \"OP\",{curve},{id}, \"d|{axis}\""
        );
    }
    format!(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\nObjects: {{\n{objects}\
         AnimationStack: 1, \"AnimStack::take\", \"\" {{\n}}\nAnimationLayer: 2, \"AnimLayer::a\", \"\" {{\n}}\n}}\n\
         Connections: {{\n{links}}}\n"
    )
}

fn bvh(names: &str, sides: [&str; 2]) -> String {
    fn write(joints: &[(String, Option<usize>, Vec3)], index: usize, text: &mut String, row: &mut Vec<f32>) {
        let (name, parent, offset) = &joints[index];
        let kind = if parent.is_none() { "ROOT" } else { "JOINT" };
        let channel = if parent.is_none() { "Xposition" } else { "Zrotation" };
        _ = writeln!(text, "{kind} {name}\n{{\nOFFSET {} {} {}\nCHANNELS 1 {channel}", offset.x, offset.y, offset.z);
        row.push([(0, 0.5), (ARM, -60.0)].iter().find(|key| key.0 == index).map_or(0.0, |key| key.1));
        for child in (0..joints.len()).filter(|&child| joints[child].1 == Some(index)) {
            write(joints, child, text, row);
        }
        text.push_str("}\n");
    }
    let (mut text, mut row) = (String::from("HIERARCHY\n"), Vec::new());
    write(&skeleton(names, sides), 0, &mut text, &mut row);
    let last: Vec<_> = row.iter().map(f32::to_string).collect();
    format!("{text}MOTION\nFrames: 2\nFrame Time: 1\n{}\n{}\n", "0 ".repeat(row.len()), last.join(" "))
}

#[track_caller]
fn assert_steps_and_lowers_an_arm(file: &str, what: &str) -> Vec<String> {
    let (clip, problems) = read(file.as_bytes(), what, &Vec::new()).unwrap();
    let (avatar, clip) = (Avatar::sample(), Arc::new(clip));
    let [start, end] = [0.0, 1.0].map(|at| avatar.posed(&clip, &Default::default(), &Default::default(), at));
    let (leg, arm) = (avatar.rig().leg_length(), (end.at[LeftHand] - end.at[LeftUpperArm]).normalize());
    assert!(
        (arm.y + 0.866).abs() < 0.05 && (end.at[RightHand].y - start.at[RightHand].y).abs() < 0.01,
        "{what}: {arm}"
    );
    assert!(((end.at[Hips].x - start.at[Hips].x) / leg - 0.5 / 0.9).abs() < 0.06, "{what}");
    for bone in [Head, LeftFoot] {
        assert!((end.at[bone].y - avatar.rest().at[bone].y).abs() < 0.04, "{what}: {bone:?}");
    }
    problems.iter().map(ToString::to_string).collect()
}

#[test]
fn one_motion_plays_alike_in_each_format_and_naming() {
    let daz = "hip abdomen neck head @Shldr @ForeArm @Hand @Thigh @Shin @Foot";
    let smpl = "pelvis spine1 neck head @_shoulder @_elbow @_wrist @_hip @_knee @_ankle";
    let unreal = "pelvis spine_01 neck_01 head upperarm_@ lowerarm_@ hand_@ thigh_@ calf_@ foot_@";
    for (what, file) in [
        ("vrma", vrma().to_string()),
        ("gltf", gltf().to_string()),
        ("fbx", fbx()),
        ("daz", bvh(daz, ["l", "r"])),
        ("smpl", bvh(smpl, ["left", "right"])),
        ("unreal", bvh(unreal, ["l", "r"])),
    ] {
        assert_eq!(assert_steps_and_lowers_an_arm(&file, what), [""; 0]);
    }
}

#[test]
fn a_vrma_whose_hips_rest_on_the_floor_is_repaired() {
    let mut file = vrma();
    file["nodes"][0]["translation"] = json!([0, 0, 0]);
    assert_steps_and_lowers_an_arm(&file.to_string(), "vrma");
}

#[test]
fn unknown_names_a_cut_file_and_a_loop_of_nodes_are_refused() {
    let refusal = |file: String| read(file.as_bytes(), "f", &Vec::new()).unwrap_err().message;
    assert!(refusal(fbx().replace("Hips", "Bone")).contains("known as Hips"));
    assert!(refusal(gltf().to_string().replace("Hips", "Bone")).contains("known as Hips"));
    assert!(refusal(fbx()[..300].into()).contains("cut short"));
    let mut file = gltf();
    file["nodes"][3]["children"] = json!([0]);
    assert!(refusal(file.to_string()).contains("its own ancestor"));
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn no_number_in_an_fbx_panics_or_spoils_the_pose(place in any::<prop::sample::Index>(), value in prop::sample::select(vec!["0", "100", "-1", "1e38", "nan", "9000000000000000000"])) {
        let mut text = fbx();
        let numbers: Vec<_> = regex::Regex::new(r"[ ,*](-?[0-9.]+)").unwrap().captures_iter(&text).map(|found| found.get(1).unwrap().range()).collect();
        text.replace_range(place.get(&numbers).clone(), value);
        if let Ok((clip, _)) = read(text.as_bytes(), "f", &Vec::new()) {
            let body = Avatar::sample().posed(&Arc::new(clip), &Default::default(), &Default::default(), 0.5);
            prop_assert!(body.at[Hips].is_finite() && body.rotation.iter().all(|(_, rotation)| rotation.is_finite()));
        }
    }
}
