//! Further changes to a VRM's JSON, for the faults of godot-vrm alone.

use std::collections::BTreeSet;

use odori_motion::humanoid::HumanBone;
use serde_json::{Value, json};

use super::Vrm;
use crate::model::{index, indices, items, number, object, objects_mut};

pub fn adapt_for_godot_vrm(json: &mut Value, vrm: &Vrm) {
    free_humanoid_names(json, vrm);
    if let Some(hips) = vrm.humanoid[HumanBone::Hips] {
        spell_out_colliders(json, hips);
        lift_off_the_origin(&mut json["nodes"][hips]);
    }
}

/// godot-vrm renames the humanoid bones after their roles, and fails where another bone has such a name already.
fn free_humanoid_names(json: &mut Value, vrm: &Vrm) {
    let joints: BTreeSet<_> = items(&json["skins"]).iter().flat_map(|skin| indices(&skin["joints"])).collect();
    for number in 0..items(&json["nodes"]).len() {
        let node = &mut json["nodes"][number];
        let Some(role) = HumanBone::ALL.into_iter().find(|role| node["name"] == role.name()) else { continue };
        // Godot also makes bones of the nodes between joints.
        let may_be_bone = joints.contains(&number) || !items(&node["children"]).is_empty();
        if may_be_bone && vrm.humanoid[role] != Some(number) {
            node["name"] = format!("{}_", role.name()).into();
        }
    }
}

/// godot-vrm fails on a collider that leaves a value to its default, or has no node. One without a shape does nothing.
fn spell_out_colliders(json: &mut Value, hips: usize) {
    let node_count = items(&json["nodes"]).len();
    let Some(springs) = json.pointer_mut("/extensions/VRMC_springBone") else { return };
    for collider in objects_mut(springs, "colliders") {
        if index(&collider["node"]).is_none_or(|node| node >= node_count) {
            *collider = json!({ "node": hips });
        }
        let shapes = object(collider, "shape").as_object_mut().into_iter().flatten();
        for shape in shapes.filter_map(|(_, shape)| shape.as_object_mut()) {
            for (key, default) in [("offset", json!([0, 0, 0])), ("tail", json!([0, 0, 0])), ("radius", json!(0))] {
                shape.entry(key).or_insert(default);
            }
        }
    }
}

/// godot-vrm logs an error for hips at a height of exactly zero. Either Y or Z may be up in their parent's space.
fn lift_off_the_origin(hips: &mut Value) {
    const HAIRSBREADTH: f32 = 1e-5;
    let [x, y, z] = [0, 1, 2].map(|axis| number(&hips["translation"][axis], 0.0));
    if hips.is_object() && hips.get("matrix").is_none() && y == 0.0 && z == 0.0 {
        hips["translation"] = json!([x, HAIRSBREADTH, HAIRSBREADTH]);
    }
}
