//! The extensions of VRM 1.0.

use serde_json::{Value, json};

use super::{AUTHOR, GAZE_BONE_DEGREES, GAZE_INPUT_DEGREES};
use crate::avatar::expressions::expressions;
use crate::avatar::figure::head;
use crate::avatar::materials::{BLUSH_IN_FULL, Material, OUTLINE_WIDTH};
use crate::avatar::proportions::Region;
use crate::avatar::rig::Rig;
use crate::avatar::springs::{Collider, Spring, colliders, springs};

pub fn extend(gltf: &mut Value, rig: &Rig, face_node: usize) {
    gltf["extensionsUsed"] = json!(["KHR_materials_unlit", "VRMC_materials_mtoon", "VRMC_springBone", "VRMC_vrm"]);
    for material in Material::ALL {
        gltf["materials"][material as usize]["extensions"]["VRMC_materials_mtoon"] = mtoon(material);
    }
    let human_bones: Value = (rig.joints.iter().enumerate())
        .filter_map(|(node, joint)| Some((joint.humanoid.clone()?, json!({ "node": node }))))
        .collect();
    gltf["extensions"]["VRMC_vrm"] = json!({
        "specVersion": "1.0",
        "meta": {
            "name": rig.spec.character_name(),
            "version": "1",
            "authors": [AUTHOR],
            "licenseUrl": "https://vrm.dev/licenses/1.0/",
            "avatarPermission": "everyone",
            "commercialUsage": "corporation",
            "creditNotation": "unnecessary",
            "allowRedistribution": true,
            "modification": "allowModificationRedistribution",
        },
        "humanoid": { "humanBones": human_bones },
        "lookAt": look_at(rig),
        "expressions": expression_groups(rig, face_node),
    });
    gltf["extensions"]["VRMC_springBone"] = spring_bone(rig);
}

fn look_at(rig: &Rig) -> Value {
    let (kind, output) = if rig.spec.gaze_by_expression { ("expression", 1.0) } else { ("bone", GAZE_BONE_DEGREES) };
    let range = json!({ "inputMaxValue": GAZE_INPUT_DEGREES, "outputScale": output });
    json!({
        "type": kind,
        "offsetFromHeadBone": rig.local_point(rig.joint("atama"), head::VIEWPOINT, Region::Plain).to_array(),
        "rangeMapHorizontalInner": range,
        "rangeMapHorizontalOuter": range,
        "rangeMapVerticalDown": range,
        "rangeMapVerticalUp": range,
    })
}

fn expression_groups(rig: &Rig, face_node: usize) -> Value {
    let mut groups = json!({});
    for expression in expressions(rig.spec.gaze_by_expression) {
        let bind = |&(index, weight): &(usize, f32)| json!({ "node": face_node, "index": index, "weight": weight });
        let mut entry = json!({
            "morphTargetBinds": expression.morphs.iter().map(bind).collect::<Value>(),
            "isBinary": false,
            "overrideBlink": if expression.overrides_blink { "blend" } else { "none" },
        });
        if expression.blushes {
            let (material, color) = (Material::Blush as usize, BLUSH_IN_FULL.to_array());
            entry["materialColorBinds"] = json!([{ "material": material, "type": "color", "targetValue": color }]);
        }
        groups[if expression.is_v1_preset { "preset" } else { "custom" }][expression.name] = entry;
    }
    groups
}

fn spring_bone(rig: &Rig) -> Value {
    let colliders = colliders(rig);
    json!({
        "specVersion": "1.0",
        "colliders": colliders.iter().map(collider).collect::<Value>(),
        "colliderGroups": (0..colliders.len()).map(|index| json!({ "colliders": [index] })).collect::<Value>(),
        "springs": springs(rig).iter().map(spring).collect::<Value>(),
    })
}

fn collider(collider: &Collider) -> Value {
    let (offset, radius) = (collider.offset.to_array(), collider.radius);
    let shape = match collider.tail {
        Some(tail) => json!({ "capsule": { "offset": offset, "radius": radius, "tail": tail.to_array() } }),
        None => json!({ "sphere": { "offset": offset, "radius": radius } }),
    };
    json!({ "node": collider.joint, "shape": shape })
}

fn spring(spring: &Spring) -> Value {
    let joint = |node: &usize| {
        json!({
            "node": node,
            "hitRadius": spring.hit_radius,
            "stiffness": spring.stiffness,
            "gravityPower": spring.gravity,
            "gravityDir": [0.0, -1.0, 0.0],
            "dragForce": spring.drag,
        })
    };
    let mut entry = json!({ "name": spring.name, "joints": spring.joints.iter().map(joint).collect::<Value>() });
    if !spring.colliders.is_empty() {
        entry["colliderGroups"] = json!(spring.colliders);
    }
    entry
}

fn mtoon(material: Material) -> Value {
    let mut mtoon = json!({
        "specVersion": "1.0",
        "shadeColorFactor": material.shade_color().to_array(),
        "shadeMultiplyTexture": { "index": material.texture() },
        "shadingShiftFactor": -0.04,
        "shadingToonyFactor": 0.95,
        "outlineWidthMode": if material.is_lit() { "worldCoordinates" } else { "none" },
        "outlineWidthFactor": OUTLINE_WIDTH,
        "outlineColorFactor": material.outline_color().to_array(),
    });
    if let Some(texture) = material.matcap() {
        mtoon["matcapTexture"] = json!({ "index": texture });
        mtoon["matcapFactor"] = json!([1, 1, 1]);
    }
    mtoon
}
