//! The extension of VRM 0.x. Its odd spellings are the specification's own.

use glam::{Vec3, Vec4};
use serde_json::{Value, json};

use super::{AUTHOR, FACE_MESH, GAZE_BONE_DEGREES, GAZE_INPUT_DEGREES};
use crate::avatar::expressions::{Expression, expressions};
use crate::avatar::figure::head;
use crate::avatar::materials::{BLUSH_IN_FULL, Material, OUTLINE_WIDTH};
use crate::avatar::proportions::Region;
use crate::avatar::rig::Rig;
use crate::avatar::springs::{Collider, Spring, colliders, springs};

pub fn extend(gltf: &mut Value, rig: &Rig) {
    let human_bones: Value = (rig.joints.iter().enumerate())
        .filter_map(|(node, joint)| Some((node, bone_name(joint.humanoid.as_ref()?))))
        .map(|(node, bone)| json!({ "bone": bone, "node": node, "useDefaultValues": true }))
        .collect();
    let groups: Value = expressions(rig.spec.gaze_by_expression).iter().map(blend_shape_group).collect();
    gltf["extensionsUsed"] = json!(["KHR_materials_unlit", "VRM"]);
    gltf["extensions"]["VRM"] = json!({
        "exporterVersion": AUTHOR,
        "specVersion": "0.0",
        "meta": {
            "title": rig.spec.character_name(),
            "version": "1",
            "author": AUTHOR,
            "allowedUserName": "Everyone",
            "violentUssageName": "Disallow",
            "sexualUssageName": "Disallow",
            "commercialUssageName": "Allow",
            "licenseName": "CC0",
        },
        "humanoid": { "humanBones": human_bones },
        "firstPerson": first_person(rig),
        "blendShapeMaster": { "blendShapeGroups": groups },
        "secondaryAnimation": {
            "boneGroups": springs(rig).iter().map(bone_group).collect::<Value>(),
            "colliderGroups": colliders(rig).iter().map(collider_group).collect::<Value>(),
        },
        "materialProperties": Material::ALL.map(mtoon),
    });
}

fn bone_name(v1_name: &str) -> String {
    v1_name.replace("ThumbProximal", "ThumbIntermediate").replace("ThumbMetacarpal", "ThumbProximal")
}

fn first_person(rig: &Rig) -> Value {
    let (kind, output) = if rig.spec.gaze_by_expression { ("BlendShape", 1.0) } else { ("Bone", GAZE_BONE_DEGREES) };
    let range = json!({ "curve": [0, 0, 0, 1, 1, 1, 1, 0], "xRange": GAZE_INPUT_DEGREES, "yRange": output });
    let joint = rig.joint("atama");
    json!({
        "firstPersonBone": joint,
        "firstPersonBoneOffset": unity_vector(rig.local_point(joint, head::VIEWPOINT, Region::Plain)),
        "meshAnnotations": [],
        "lookAtTypeName": kind,
        "lookAtHorizontalInner": range,
        "lookAtHorizontalOuter": range,
        "lookAtVerticalDown": range,
        "lookAtVerticalUp": range,
    })
}

fn blend_shape_group(expression: &Expression) -> Value {
    let bind = |&(index, weight): &(usize, f32)| json!({ "mesh": FACE_MESH, "index": index, "weight": weight * 100.0 });
    let blush =
        json!({ "materialName": Material::Blush.name(), "propertyName": "_Color", "targetValue": srgb(BLUSH_IN_FULL) });
    json!({
        "name": expression.name,
        "presetName": expression.v0_preset.unwrap_or("unknown"),
        "binds": expression.morphs.iter().map(bind).collect::<Value>(),
        "materialValues": expression.blushes.then_some(blush).into_iter().collect::<Value>(),
        "isBinary": false,
    })
}

fn bone_group(spring: &Spring) -> Value {
    json!({
        "comment": spring.name,
        "stiffiness": spring.stiffness,
        "gravityPower": spring.gravity,
        "gravityDir": { "x": 0.0, "y": -1.0, "z": 0.0 },
        "dragForce": spring.drag,
        "center": -1,
        "hitRadius": spring.hit_radius,
        "bones": [spring.joints[0]],
        "colliderGroups": spring.colliders,
    })
}

/// There are no capsules, so a row of spheres stands in for one.
fn collider_group(collider: &Collider) -> Value {
    let centers = match collider.tail {
        Some(tail) => (0..5).map(|step| collider.offset.lerp(tail, step as f32 / 4.0)).collect(),
        None => vec![collider.offset],
    };
    let sphere = |center| json!({ "offset": unity_vector(center), "radius": collider.radius });
    json!({ "node": collider.joint, "colliders": centers.into_iter().map(sphere).collect::<Value>() })
}

fn mtoon(material: Material) -> Value {
    let blends = material == Material::Blush;
    let mut textures = json!({ "_MainTex": material.texture(), "_ShadeTexture": material.texture() });
    if let Some(matcap) = material.matcap() {
        textures["_SphereAdd"] = matcap.into();
    }
    json!({
        "name": material.name(),
        "shader": "VRM/MToon",
        "renderQueue": if blends { 3000 } else { 2000 },
        "floatProperties": {
            "_BlendMode": if blends { 2 } else { 0 },
            "_SrcBlend": if blends { 5 } else { 1 },
            "_DstBlend": if blends { 10 } else { 0 },
            "_ZWrite": if blends { 0 } else { 1 },
            "_CullMode": if material.is_double_sided() { 0 } else { 2 },
            "_ShadeShift": -0.01,
            "_ShadeToony": 0.9,
            "_RimLightingMix": 1,
            "_OutlineWidthMode": u8::from(material.is_lit()),
            "_OutlineWidth": 100.0 * OUTLINE_WIDTH,
            "_OutlineColorMode": 1,
            "_OutlineLightingMix": 1,
        },
        "vectorProperties": {
            "_Color": srgb(material.base_color()),
            "_ShadeColor": srgb(material.shade_color().extend(1.0)),
            "_OutlineColor": srgb(material.outline_color().extend(1.0)),
            "_MainTex": [0, 0, 1, 1],
        },
        "textureProperties": textures,
        "keywordMap": if blends { json!({ "_ALPHABLEND_ON": true }) } else { json!({}) },
        "tagMap": { "RenderType": if blends { "Transparent" } else { "Opaque" } },
    })
}

/// Offsets inside the extension stay in Unity's axes, where Z is reversed.
fn unity_vector(vector: Vec3) -> Value {
    json!({ "x": vector.x, "y": vector.y, "z": -vector.z })
}

fn srgb(linear: Vec4) -> [f32; 4] {
    let encode = |value: f32| if value < 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
    linear.truncate().map(encode).extend(linear.w).to_array()
}
