//! Removes exporters' quirks that Godot's importer cannot handle.

use std::collections::HashMap;

use serde_json::Value;

use crate::model::{items, object};

/// Beyond this many items of one name, the rest are renamed. Godot tries each suffix in turn to make a name unique,
/// which takes minutes for a few thousand duplicates.
const MAX_DUPLICATE_NAMES: usize = 100;

pub fn apply(json: &mut Value) {
    // Old UniVRM writes -1 for "none", which Godot takes for an index.
    drop_members(json, |value| value == -1);
    for list in ["accessors", "nodes", "skins", "textures"] {
        for item in each(json, list) {
            drop_members(item, |value| value == -1);
        }
    }
    for primitive in each(json, "meshes").flat_map(|mesh| each(mesh, "primitives")) {
        drop_members(primitive, |value| value == -1);
        list_target_names(primitive);
        let is_no_accessor = |value: &Value| value == -1 || value.is_object();
        if let Some(attributes) = primitive.get_mut("attributes") {
            drop_members(attributes, is_no_accessor);
        }
        for set in each(primitive, "targets") {
            drop_members(set, is_no_accessor);
        }
    }
    for list in ["nodes", "meshes"] {
        rename_duplicates(json, list);
    }
}

/// Old UniVRM stores each morph target's name among the target's accessors.
fn list_target_names(primitive: &mut Value) {
    let names: Vec<_> = items(&primitive["targets"]).iter().map(|target| target["extra"]["name"].clone()).collect();
    if names.iter().any(Value::is_string) && primitive["extras"].get("targetNames").is_none() {
        object(primitive, "extras")["targetNames"] = names.into();
    }
}

fn each<'a>(owner: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    owner.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
}

fn drop_members(object: &mut Value, is_dropped: impl Fn(&Value) -> bool) {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !is_dropped(value));
    }
}

fn rename_duplicates(json: &mut Value, list: &str) {
    let mut counts = HashMap::<String, usize>::new();
    for (number, item) in each(json, list).enumerate().filter(|(_, item)| item.is_object()) {
        let name = item["name"].as_str().unwrap_or_default().to_owned();
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        if *count > MAX_DUPLICATE_NAMES {
            item["name"] = format!("{name}_{number}").into();
        }
    }
}
