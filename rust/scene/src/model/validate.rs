//! Finds the faults that would make the engine's importer crash, hang or exhaust memory, and says where they are.

mod animation;

use std::collections::HashMap;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::container::Gltf;
use super::{index, indices, items};
use crate::limits::{Limits, too_large};

/// The importer recurses once for each level, on a worker's stack.
const MAX_DEPTH: usize = 256;

/// The JSON paths that hold an index, each with the array that it indexes. `*` stands for every item or member.
const REFERENCES: [(&str, &str); 22] = [
    ("scene", "scenes"),
    ("scenes.*.nodes.*", "nodes"),
    ("nodes.*.children.*", "nodes"),
    ("nodes.*.mesh", "meshes"),
    ("nodes.*.skin", "skins"),
    ("nodes.*.camera", "cameras"),
    ("skins.*.joints.*", "nodes"),
    ("skins.*.inverseBindMatrices", "accessors"),
    ("meshes.*.primitives.*.attributes.*", "accessors"),
    ("meshes.*.primitives.*.targets.*.*", "accessors"),
    ("meshes.*.primitives.*.indices", "accessors"),
    ("meshes.*.primitives.*.material", "materials"),
    ("accessors.*.bufferView", "bufferViews"),
    ("accessors.*.sparse.indices.bufferView", "bufferViews"),
    ("accessors.*.sparse.values.bufferView", "bufferViews"),
    ("materials.*.*.index", "textures"),
    ("materials.*.pbrMetallicRoughness.*.index", "textures"),
    ("textures.*.source", "images"),
    ("textures.*.sampler", "samplers"),
    ("animations.*.channels.*.target.node", "nodes"),
    ("animations.*.samplers.*.input", "accessors"),
    ("animations.*.samplers.*.output", "accessors"),
];

/// Validates the file's structure, and returns the memory that its meshes will take.
pub fn structure(gltf: &Gltf, limits: &Limits) -> Result<u64, String> {
    let json = &gltf.json;
    for (path, target) in REFERENCES {
        let count = items(&json[target]).len();
        // Old UniVRM writes -1 for "none" outside lists of nodes.
        let may_be_none = !path.ends_with("s.*") && !path.ends_with("children.*") || path.contains("primitives");
        let is_valid = |value: &Value| index(value).is_some_and(|index| index < count) || (may_be_none && value == -1);
        if let Some(place) = find_fault(json, &path.split('.').collect::<Vec<_>>(), &is_valid) {
            return Err(format!(
                "{} names one of the {target} that the file does not have",
                place.trim_start_matches('.')
            ));
        }
    }
    node_tree(items(&json["nodes"]))?;
    if let Some(number) = items(&json["cameras"]).iter().position(|camera| !camera["type"].is_string()) {
        return Err(format!("cameras[{number}] has no type"));
    }
    animation::check_targets(json)?;

    let sizes = items(&json["accessors"]).iter().enumerate().map(|(number, accessor)| {
        accessor_size(gltf, accessor).ok_or_else(|| format!("accessors[{number}] is damaged, or runs past its data"))
    });
    let sizes: Vec<u64> = sizes.collect::<Result<_, _>>()?;
    let fits = |size: u64| match size <= limits.inflated_bytes {
        true => Ok(size),
        false => Err(format!("with its meshes unpacked {}", too_large(limits.inflated_bytes, "inflated_size_mb"))),
    };
    // The size is checked before any data is read, which bounds the time that reading takes.
    let all_accessors = fits(sizes.iter().fold(0, |sum: u64, &size| sum.saturating_add(size)))?;
    if let Some(number) = items(&json["accessors"]).iter().position(|accessor| sparse_part(gltf, accessor).is_none()) {
        return Err(format!("accessors[{number}].sparse is damaged, or runs past its data"));
    }

    if animation::baked_bytes(gltf)? > limits.inflated_bytes {
        return Err(format!("with its animations baked {}", too_large(limits.inflated_bytes, "inflated_size_mb")));
    }

    let (mut total, mut highest) = (0u64, HashMap::new());
    for (number, mesh) in items(&json["meshes"]).iter().enumerate() {
        for primitive in items(&mesh["primitives"]) {
            check_primitive(gltf, primitive, &mut highest).map_err(|cause| format!("meshes[{number}]: {cause}"))?;
            let used = attributes(primitive).chain([&primitive["indices"]]);
            total = used.filter_map(index).fold(total, |total, accessor| total.saturating_add(sizes[accessor]));
        }
    }
    // The total has slack, since surfaces that share a vertex buffer each count all of it but are trimmed to their own
    // part on loading.
    fits(total / 16)?;
    Ok(all_accessors)
}

/// The accessors of a primitive's own attributes and of its morph targets.
fn attributes(primitive: &Value) -> impl Iterator<Item = &Value> {
    let sets = std::iter::once(&primitive["attributes"]).chain(items(&primitive["targets"]));
    sets.filter_map(Value::as_object).flat_map(|set| set.values())
}

/// The JSON path of the first invalid value among those that `path` matches.
fn find_fault(value: &Value, path: &[&str], is_valid: &dyn Fn(&Value) -> bool) -> Option<String> {
    let Some((&step, rest)) = path.split_first() else { return (!is_valid(value)).then(String::new) };
    let within = |(key, value): (&str, &Value)| find_fault(value, rest, is_valid).map(|place| format!(".{key}{place}"));
    match (step, value) {
        ("*", Value::Array(items)) => (items.iter().enumerate())
            .find_map(|(n, item)| find_fault(item, rest, is_valid).map(|place| format!("[{n}]{place}"))),
        ("*", Value::Object(members)) => members.iter().find_map(|(key, value)| within((key, value))),
        _ => within((step, value.get(step)?)),
    }
}

fn node_tree(nodes: &[Value]) -> Result<(), String> {
    let mut parents = vec![None; nodes.len()];
    for (parent, node) in nodes.iter().enumerate() {
        if let Some(child) = indices(&node["children"]).find(|&child| parents[child].replace(parent).is_some()) {
            return Err(format!("nodes[{child}] has two parents"));
        }
    }
    let is_too_deep = |&node: &usize| std::iter::successors(Some(node), |&node| parents[node]).nth(MAX_DEPTH).is_some();
    match (0..nodes.len()).find(is_too_deep) {
        Some(node) => Err(format!("nodes[{node}] is its own ancestor, or lies more than {MAX_DEPTH} deep")),
        None => Ok(()),
    }
}

fn component_size(accessor: &Value) -> Option<usize> {
    match index(&accessor["componentType"])? {
        5120 | 5121 => Some(1),
        5122 | 5123 => Some(2),
        5124..=5126 => Some(4),
        _ => None,
    }
}

fn components(accessor: &Value) -> Option<usize> {
    let shapes = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT2", 4), ("MAT3", 9), ("MAT4", 16)];
    shapes.into_iter().find(|(name, _)| accessor["type"] == *name).map(|shape| shape.1)
}

/// The accessor's size in bytes once unpacked to floats, or `None` if it is damaged or its data is incomplete.
fn accessor_size(gltf: &Gltf, accessor: &Value) -> Option<u64> {
    let components = components(accessor)?;
    let (count, element) = (index(&accessor["count"])?, components * component_size(accessor)?);
    if let Some(view) = index(&accessor["bufferView"]).filter(|_| count > 0) {
        let stride = index(&gltf.json["bufferViews"][view]["byteStride"]).unwrap_or(0).max(element);
        let start = index(&accessor["byteOffset"]).unwrap_or(0);
        let end = (count - 1).checked_mul(stride)?.checked_add(element)?.checked_add(start)?;
        gltf.view(view)?.get(..end)?;
    }
    (index(&accessor["sparse"]["count"]).unwrap_or(0) <= count)
        .then(|| (count as u64).saturating_mul(4 * components as u64))
}

/// Checks an accessor's sparse data, if it has any. `None` if that data is incomplete, or replaces a value beyond the
/// accessor's end.
fn sparse_part(gltf: &Gltf, accessor: &Value) -> Option<()> {
    let sparse = &accessor["sparse"];
    let Some(count) = index(&sparse["count"]).filter(|&count| count > 0) else { return Some(()) };
    data(gltf, &sparse["values"], count.checked_mul(components(accessor)? * component_size(accessor)?)?)?;
    if highest_index(gltf, &sparse["indices"], count)? >= index(&accessor["count"])? {
        return None;
    }
    Some(())
}

fn data<'a>(gltf: &'a Gltf, list: &Value, size: usize) -> Option<&'a [u8]> {
    gltf.view(index(&list["bufferView"])?)?.get(index(&list["byteOffset"]).unwrap_or(0)..)?.get(..size)
}

fn highest_index(gltf: &Gltf, list: &Value, count: usize) -> Option<usize> {
    let size = component_size(list)?;
    let values = data(gltf, list, count.checked_mul(size)?)?.chunks_exact(size);
    values.map(|value| value.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte))).max()
}

fn components_of_attribute(name: &str) -> RangeInclusive<usize> {
    match name.split('_').next() {
        Some("TEXCOORD") => 2..=2,
        Some("POSITION" | "NORMAL") => 3..=3,
        Some("COLOR") => 3..=4,
        Some("TANGENT" | "JOINTS" | "WEIGHTS") => 4..=4,
        _ => 1..=16,
    }
}

/// `highest` caches the highest index in each index accessor, since any number of primitives may share one.
fn check_primitive(
    gltf: &Gltf,
    primitive: &Value,
    highest: &mut HashMap<usize, Option<usize>>,
) -> Result<(), &'static str> {
    let accessors = &gltf.json["accessors"];
    let count = |number: &Value| index(&accessors[index(number)?]["count"]);
    let vertices = count(&primitive["attributes"]["POSITION"]).unwrap_or(0);
    if attributes(primitive).any(|attribute| count(attribute).is_some_and(|count| count < vertices)) {
        return Err("an attribute has fewer values than there are vertices");
    }
    let has_wrong_type = |(name, number): (&String, &Value)| {
        let found = index(number).and_then(|number| components(&accessors[number]));
        found.is_some_and(|found| !components_of_attribute(name).contains(&found))
    };
    if primitive["attributes"].as_object().into_iter().flatten().any(has_wrong_type) {
        return Err("an attribute's accessor is of the wrong type");
    }
    let highest = index(&primitive["indices"]).and_then(|list| {
        *highest.entry(list).or_insert_with(|| highest_index(gltf, &accessors[list], count(&primitive["indices"])?))
    });
    if highest.is_some_and(|highest| highest >= vertices) {
        Err("a triangle names a vertex that is not there")
    } else {
        Ok(())
    }
}
