//! Changes to a VRM's JSON that make it load well, in Godot's own importer and in godot-vrm.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Vrm, VrmVersion};
use crate::model::{indices, items, object, objects_mut, push};

pub fn mend(json: &mut Value, vrm: &Vrm) {
    make_bones(json, vrm.posed_nodes());
    clear_first_bone(json);
    add_toon_fallback(json, vrm.version);
    drop_material_binds(json, vrm.version);
    add_secondary(json);
    // Any VRM importer that the user has registered would otherwise claim the file.
    if let Some(names) = json.get_mut("extensionsUsed").and_then(Value::as_array_mut) {
        names.retain(|name| !name.as_str().is_some_and(|name| name.starts_with("VRM")));
    }
}

/// Godot makes bones only of a skin's joints, and a VRM need not skin every node that it poses.
fn make_bones(json: &mut Value, mut nodes: Vec<usize>) {
    let joints: BTreeSet<_> = items(&json["skins"]).iter().flat_map(|skin| indices(&skin["joints"])).collect();
    if !nodes.iter().all(|node| joints.contains(node)) {
        nodes.sort_unstable();
        nodes.dedup();
        push(json, "skins", json!({ "name": "Humanoid", "joints": nodes }));
    }
}

/// godot-vrm finds the skeleton through the bone with the lowest index, and fails if that has anything attached. So
/// that bone's children become bones too, and its mesh moves to a new child.
fn clear_first_bone(json: &mut Value) {
    let mut joints: BTreeSet<_> = items(&json["skins"]).iter().flat_map(|skin| indices(&skin["joints"])).collect();
    let (count, mut cleared) = (joints.len(), None);
    while let Some(&first) = joints.first().filter(|&&first| cleared != Some(first) && json["nodes"][first].is_object())
    {
        cleared = Some(first);
        let node = json["nodes"][first].clone();
        let mut children: Vec<_> = indices(&node["children"]).collect();
        // Expressions name a mesh by its node, so a mesh with blend shapes must stay on its node.
        let has_shapes = crate::model::index(&node["mesh"])
            .is_some_and(|mesh| json["meshes"][mesh]["primitives"][0]["targets"].is_array());
        if node["mesh"].is_number() && node["skin"].is_null() && !has_shapes {
            children.push(push(
                json,
                "nodes",
                json!({ "name": node["name"].as_str().unwrap_or("Mesh"), "mesh": node["mesh"] }),
            ));
            json["nodes"][first] = node
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, _)| *key != "mesh")
                .map(|(k, v)| (k.clone(), v.clone()))
                .collect();
            json["nodes"][first]["children"] = children.clone().into();
        }
        joints.extend(children.into_iter().filter(|&child| json["nodes"][child]["skin"].is_null()));
    }
    if joints.len() > count {
        push(json, "skins", json!({ "name": "Attached", "joints": joints }));
    }
}

/// Gives toon materials a usable PBR fallback. One whose author ignored the PBR values is fully metallic and so renders
/// black; unlit is the closest match.
fn add_toon_fallback(json: &mut Value, version: VrmVersion) {
    let properties = json["extensions"]["VRM"]["materialProperties"].clone();
    let texture_count = items(&json["textures"]).len();
    for (index, material) in objects_mut(json, "materials").enumerate() {
        let properties = if version == VrmVersion::V0 { &properties[index] } else { &Value::Null };
        let is_toon = properties["shader"].as_str().is_some_and(|shader| shader.starts_with("VRM/"));
        if is_toon || material["extensions"].get("VRMC_materials_mtoon").is_some() {
            if material["pbrMetallicRoughness"]["metallicFactor"].as_f64().is_none_or(|metallic| metallic > 0.5) {
                object(material, "extensions")["KHR_materials_unlit"] = json!({});
            }
            let texture = crate::model::index(&properties["textureProperties"]["_MainTex"])
                .filter(|&texture| texture < texture_count);
            if let Some(texture) = texture.filter(|_| material["pbrMetallicRoughness"]["baseColorTexture"].is_null()) {
                object(material, "pbrMetallicRoughness")["baseColorTexture"] = json!({ "index": texture });
            }
        }
    }
}

/// Odori has read the expressions already. godot-vrm fails on material binds and on a missing `isBinary`, so it
/// gets only the blend shapes.
fn drop_material_binds(json: &mut Value, version: VrmVersion) {
    let mend = |expression: &mut Value, key: &str| {
        if expression.is_object() {
            expression["isBinary"] = (expression["isBinary"] == true).into();
            expression[key] = json!([]);
        }
    };
    if version == VrmVersion::V0
        && let Some(master) = json.pointer_mut("/extensions/VRM/blendShapeMaster")
    {
        for group in objects_mut(master, "blendShapeGroups") {
            mend(group, "materialValues");
        }
    }
    for kind in ["preset", "custom"] {
        let expressions =
            json.pointer_mut(&format!("/extensions/VRMC_vrm/expressions/{kind}")).and_then(Value::as_object_mut);
        for expression in expressions.into_iter().flat_map(|all| all.values_mut()) {
            mend(expression, "materialColorBinds");
            mend(expression, "textureTransformBinds");
        }
    }
}

/// Adds a node named `secondary`, without which godot-vrm logs an error. UniVRM always writes it, and others do not.
fn add_secondary(json: &mut Value) {
    if items(&json["nodes"]).iter().all(|node| node["name"] != "secondary") {
        let scene = crate::model::index(&json["scene"]).unwrap_or(0);
        let node = push(json, "nodes", json!({ "name": "secondary" }));
        if let Some(roots) = json.pointer_mut(&format!("/scenes/{scene}/nodes")).and_then(Value::as_array_mut) {
            roots.push(node.into());
        }
    }
}
