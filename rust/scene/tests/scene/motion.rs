use std::sync::Arc;

use base64::Engine;
use glam::Quat;
use odori_motion::clip::Clip;
use odori_motion::humanoid::HumanBone::{Head, Hips, LeftEye, LeftUpperArm};
use odori_scene::motion::read;
use odori_testing::avatar::{Avatar, Posture};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::seeded;

/// The head rests turned, and the hips under a node in centimetres.
fn vrma(interpolation: &str) -> Value {
    let rest = Quat::from_rotation_z(1.0);
    let (nod, left) = (Quat::from_rotation_x(0.8) * rest, Quat::from_rotation_y(30f32.to_radians()));
    let mut tracks: Vec<Vec<Vec<f32>>> = vec![
        vec![rest.to_array().into(), nod.to_array().into()],
        vec![vec![0.0, 100.0, 0.0], vec![0.0, 100.0, 90.0]],
        vec![vec![0.0; 3], vec![2.0, 0.0, 0.0]],
        vec![left.to_array().into(); 2],
    ];
    if interpolation == "CUBICSPLINE" {
        let with_tangents = |key: &Vec<f32>| [vec![0.0; key.len()], key.clone(), vec![0.0; key.len()]];
        for keys in tracks.iter_mut() {
            *keys = keys.iter().flat_map(with_tangents).collect();
        }
    }
    let (mut bytes, mut accessors) = (Vec::new(), Vec::new());
    for keys in [vec![vec![0.0], vec![2.0]]].iter().chain(&tracks) {
        let kind = ["SCALAR", "", "VEC3", "VEC4"][keys[0].len() - 1];
        accessors.push(json!({ "bufferView": 0, "byteOffset": bytes.len(), "componentType": 5126, "count": keys.len(), "type": kind }));
        bytes.extend(keys.iter().flatten().flat_map(|number| number.to_le_bytes()));
    }
    let targets = [(2, "rotation"), (1, "translation"), (3, "translation"), (4, "rotation")];
    let channels = targets
        .iter()
        .zip(0..)
        .map(|((node, path), sampler)| json!({ "sampler": sampler, "target": { "node": node, "path": path } }));
    let samplers = (1..5).map(|output| json!({ "input": 0, "output": output, "interpolation": interpolation }));
    json!({
        "asset": { "version": "2.0" },
        "nodes": [
            { "scale": [0.01, 0.01, 0.01], "children": [1] },
            { "translation": [0, 100, 0], "children": [2] },
            { "translation": [0, 50, 0], "rotation": rest.to_array() },
            {},
            {},
        ],
        "buffers": [{ "uri": format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes)) }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "accessors": accessors,
        "animations": [{ "channels": channels.collect::<Value>(), "samplers": samplers.collect::<Value>() }],
        "extensions": { "VRMC_vrm_animation": {
            "humanoid": { "humanBones": { "hips": { "node": 1 }, "head": { "node": 2 } } },
            "expressions": { "preset": { "happy": { "node": 3 } } },
            "lookAt": { "node": 4 },
        } },
    })
}

fn posture_at(clip: &Clip, seconds: f64) -> Posture {
    Avatar::sample().posed(&Arc::new(clip.clone()), &Default::default(), &Default::default(), seconds)
}

#[test]
fn a_vrma_moves_bones_from_its_own_rest_with_expressions_and_gaze() {
    for (interpolation, share) in [("LINEAR", 0.25), ("STEP", 0.0), ("CUBICSPLINE", 0.15625)] {
        let bytes = vrma(interpolation).to_string().into_bytes();
        let (clip, problems) = read(&bytes, "test.vrma", &Vec::new()).unwrap();
        assert!(problems.is_empty() && clip.length() == 2.0);
        let (body, rig) = (posture_at(&clip, 0.5), Avatar::sample().rig());
        assert!(body.rotation[Head].abs_diff_eq(Quat::from_rotation_x(0.8 * share), 2e-3), "{interpolation}");
        assert!((body.at[Hips].z - rig.position(Hips).z - share * rig.leg_length()).abs() < 1e-3);
        let straight = rig.straight_stance()[LeftUpperArm];
        assert!(body.rotation[LeftUpperArm].abs_diff_eq(straight, 1e-5), "it starts from a T-pose");
        assert!(
            (body.rotation[Head].conjugate() * body.rotation[LeftEye])
                .abs_diff_eq(Quat::from_rotation_y(10f32.to_radians()), 1e-4),
            "a third of the gaze"
        );
        assert_eq!((clip.morphs[0].name.as_str(), clip.morphs[0].weights.step(60.0)), ("happy", Some(&1.0)));
    }
}

#[test]
fn a_damaged_channel_costs_only_itself_and_a_model_is_no_motion() {
    let mut file = vrma("LINEAR");
    file["accessors"][2]["count"] = 4_000_000_000u64.into();
    let (clip, problems) = read(file.to_string().as_bytes(), "test.vrma", &Vec::new()).unwrap();
    assert_eq!(problems[0].message, "animations[0].channels[1]: its values cannot be read. That channel is left out");
    assert!(posture_at(&clip, 2.0).rotation[Head].abs_diff_eq(Quat::from_rotation_x(0.8), 1e-4));
    let model = odori_sample::avatar::AvatarSpec::default().to_vrm();
    assert!(read(&model, "a.vrm", &Vec::new()).unwrap_err().message.contains("is a model"));
}

#[test]
fn a_face_motion_of_another_format_leaves_the_body_alone() {
    let read = |bytes: &[u8]| read(bytes, "test", &Vec::new()).unwrap().0;
    let mut clip = read(vrma("LINEAR").to_string().as_bytes());
    let pose = "Vocaloid Pose Data file\nBone0{頭\n0,0,0;\n0,0,0,1;\n}\nMorph0{あ\n1;\n}";
    assert_eq!(clip.overlay(&read(&encoding_rs::SHIFT_JIS.encode(pose).0), "lips"), None);
    assert!(clip.morphs[1].name == "あ" && posture_at(&clip, 2.0).rotation[Head].x > 0.3);
    assert!(
        clip.overlay(&read(pose.replace("0,0,0,1", "1,0,0,1").as_bytes()), "nod")
            .unwrap()
            .message
            .contains("another format")
    );
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_number_in_a_vrma_panics_or_spoils_the_pose(place in any::<prop::sample::Index>(), value in prop::sample::select(vec!["0", "1", "2", "-1", "1e30", "null", "18446744073709551615"])) {
        let mut text = vrma("LINEAR").to_string();
        let numbers: Vec<_> = regex::Regex::new(r"[:,\[](-?[0-9.]+)").unwrap().captures_iter(&text).map(|found| found.get(1).unwrap().range()).collect();
        text.replace_range(place.get(&numbers).clone(), value);
        if let Ok((clip, _)) = read(text.as_bytes(), "test.vrma", &Vec::new()) {
            let body = posture_at(&clip, 1.0);
            prop_assert!(body.at[Hips].is_finite() && body.rotation.iter().all(|(_, rotation)| rotation.is_finite()));
        }
    }
}
