use glam::{Affine3A, Vec3, vec3};
use odori_sample::avatar::{AvatarSpec, VrmVersion};
use serde_json::Value;

fn world_positions(spec: &AvatarSpec) -> Vec<Vec3> {
    let mut transforms: Vec<Affine3A> = Vec::new();
    for joint in spec.joints() {
        let parent = joint.parent.map_or(Affine3A::IDENTITY, |parent| transforms[parent]);
        transforms.push(parent * Affine3A::from_rotation_translation(joint.rotation, joint.translation));
    }
    transforms.iter().map(|transform| transform.translation.into()).collect()
}

fn position(spec: &AvatarSpec, humanoid: &str) -> Vec3 {
    world_positions(spec)[spec.joints().iter().position(|joint| joint.humanoid.as_deref() == Some(humanoid)).unwrap()]
}

fn json(spec: &AvatarSpec) -> Value {
    let glb = spec.to_vrm();
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&glb[20..20 + length]).unwrap()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().unwrap().iter()
}

fn index(number: &Value) -> usize {
    number.as_u64().unwrap() as usize
}

fn v0() -> AvatarSpec {
    AvatarSpec { version: VrmVersion::V0, ..AvatarSpec::default() }
}

#[test]
fn v0_is_v1_turned_half_round() {
    let v1 = AvatarSpec::default();
    assert!(position(&v1, "leftToes").z > position(&v1, "leftFoot").z && position(&v1, "leftHand").x > 0.0);
    for (old, new) in world_positions(&v0()).into_iter().zip(world_positions(&v1)) {
        assert!(old.abs_diff_eq(new * vec3(-1.0, 1.0, -1.0), 1e-5));
    }
}

#[test]
fn v0_names_the_same_thumb_nodes_in_its_own_way() {
    let (old, new) = (json(&v0()), json(&AvatarSpec::default()));
    for (old_link, new_link) in [("Proximal", "Metacarpal"), ("Intermediate", "Proximal"), ("Distal", "Distal")] {
        let mut bones = items(&old["extensions"]["VRM"]["humanoid"]["humanBones"]);
        let bone = bones.find(|bone| bone["bone"] == format!("leftThumb{old_link}")).unwrap();
        let expected = &new["extensions"]["VRMC_vrm"]["humanoid"]["humanBones"][format!("leftThumb{new_link}")];
        assert_eq!(bone["node"], expected["node"]);
    }
}

#[test]
fn both_versions_bind_blink_to_the_shut_eyes() {
    let target_name = |file: &Value, mesh: &Value, bind: &Value| {
        file["meshes"][index(mesh)]["extras"]["targetNames"][index(&bind["index"])].clone()
    };
    let old = json(&v0());
    let mut groups = items(&old["extensions"]["VRM"]["blendShapeMaster"]["blendShapeGroups"]);
    let bind = &groups.find(|group| group["presetName"] == "blink").unwrap()["binds"][0];
    assert_eq!(target_name(&old, &bind["mesh"], bind), "Fcl_EYE_Close");
    assert_eq!(bind["weight"], 100.0);

    let new = json(&AvatarSpec::default());
    let bind = &new["extensions"]["VRMC_vrm"]["expressions"]["preset"]["blink"]["morphTargetBinds"][0];
    assert_eq!(target_name(&new, &new["nodes"][index(&bind["node"])]["mesh"], bind), "Fcl_EYE_Close");
    assert_eq!(bind["weight"], 1.0);
}

#[test]
fn rest_rotations_move_no_joint() {
    let plain = AvatarSpec { helper_bones: true, arm_drop_degrees: 20.0, ..AvatarSpec::default() };
    let turned = AvatarSpec { rest_rotation_seed: Some(5), ..plain.clone() };
    assert!(turned.joints().iter().all(|joint| !joint.rotation.is_near_identity()));
    for (moved, still) in world_positions(&turned).into_iter().zip(world_positions(&plain)) {
        assert!(moved.abs_diff_eq(still, 1e-5));
    }
}

#[test]
fn each_ratio_scales_its_own_length() {
    let base = AvatarSpec::default();
    for (spec, from, to) in [
        (AvatarSpec { leg_ratio: 1.3, ..base.clone() }, "leftUpperLeg", "leftFoot"),
        (AvatarSpec { arm_ratio: 1.3, ..base.clone() }, "rightUpperArm", "rightHand"),
        (AvatarSpec { shoulder_ratio: 1.3, ..base.clone() }, "leftUpperArm", "rightUpperArm"),
    ] {
        let length = |spec, from, to| position(spec, from).distance(position(spec, to));
        let relative = |spec| length(spec, from, to) / length(spec, "hips", "head");
        assert!((relative(&spec) / relative(&base) - 1.3).abs() < 1e-3, "{from} to {to}");
    }
}

#[test]
fn an_a_pose_lowers_both_arms_by_its_angle() {
    let spec = AvatarSpec { arm_drop_degrees: 30.0, ..v0() };
    for side in ["left", "right"] {
        let arm = position(&spec, &format!("{side}Hand")) - position(&spec, &format!("{side}UpperArm"));
        assert!((arm.normalize().y + 0.5).abs() < 1e-4);
    }
}

#[test]
fn the_face_mesh_ends_just_under_the_stated_height() {
    for (height, leg_ratio) in [(0.4, 0.7), (2.2, 1.3)] {
        let file = json(&AvatarSpec { height, leg_ratio, ..AvatarSpec::default() });
        let skin = &file["accessors"][index(&file["meshes"][1]["primitives"][0]["attributes"]["POSITION"])];
        assert!((0.96..1.0).contains(&(skin["max"][1].as_f64().unwrap() as f32 / height)));
    }
}

#[test]
fn omitting_bones_moves_none_of_the_rest() {
    let whole = AvatarSpec::default();
    let omitted_bones = ["upperChest", "neck", "leftShoulder"].map(String::from).into();
    let spec = AvatarSpec { omitted_bones, ..whole.clone() };
    assert_eq!(spec.joints().len(), whole.joints().len() - 3);
    for bone in ["head", "leftHand", "rightHand"] {
        assert!(position(&spec, bone).abs_diff_eq(position(&whole, bone), 1e-5));
    }
}

#[test]
fn the_sample_is_whole_small_and_reproducible() {
    let spec = AvatarSpec::default();
    assert_eq!(spec.joints().iter().filter(|joint| joint.humanoid.is_some()).count(), 54);
    let file = json(&spec);
    let primitives = items(&file["meshes"]).flat_map(|mesh| items(&mesh["primitives"]));
    let corners: usize = primitives.map(|part| index(&file["accessors"][index(&part["indices"])]["count"])).sum();
    assert!(corners / 3 < 15_000, "{} triangles", corners / 3);
    assert!(spec.to_vrm().len() < 1_500_000);
    assert!(spec.to_vrm() == spec.to_vrm());
}
