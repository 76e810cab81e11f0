//! Gives every surface of a mesh the same blend shapes, and every shape one name, as Godot's importer assumes.

use serde_json::{Value, json};

use super::{items, object, objects_mut};

/// Bounds the padding that a small file can ask for. No real mesh has nearly this many shapes times surfaces.
const MAX_PADDING: usize = 100_000;

pub fn even_out(json: &mut Value) {
    let mut room = MAX_PADDING;
    for mesh in objects_mut(json, "meshes") {
        let primitives = items(&mesh["primitives"]);
        let count = primitives.iter().map(|primitive| items(&primitive["targets"]).len()).max().unwrap_or(0);
        let missing: usize = primitives.iter().map(|primitive| count - items(&primitive["targets"]).len()).sum();
        let Some(left) = room.checked_sub(missing) else { continue };
        room = left;

        // Older exporters put the names on each primitive, where Godot does not look.
        let mut lists = std::iter::once(&*mesh).chain(primitives).map(|owner| &owner["extras"]["targetNames"]);
        let given = lists.find(|names| !items(names).is_empty()).unwrap_or(&Value::Null);
        let name = |shape: usize| match given[shape].as_str() {
            Some(name) if !name.is_empty() => name.to_owned(),
            _ => format!("morph_{shape}"),
        };
        let names: Value = (0..count).map(name).collect();

        for (number, primitive) in objects_mut(mesh, "primitives").enumerate() {
            if items(&primitive["targets"]).len() < count {
                let mut targets = items(&primitive["targets"]).to_vec();
                targets.resize(count, json!({}));
                primitive["targets"] = targets.into();
            }
            // godot-vrm reads the first primitive's list, and crashes if it is too short.
            if number == 0 && primitive["extras"].get("targetNames").is_some() {
                primitive["extras"]["targetNames"] = names.clone();
            }
        }
        if count > 0 || mesh["extras"].get("targetNames").is_some() {
            object(mesh, "extras")["targetNames"] = names;
        }
    }
}
