//! Takes what has been compiled out of a glTF, so that Godot's importer spends no time on it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::compiled::CompiledGltf;
use super::container::Gltf;
use super::{index, items, objects_mut, push};

const FLOAT: u32 = 5126;
/// Three vertices at the origin.
const TRIANGLE: [u8; 36] = [0; 36];

/// Each compiled primitive becomes one empty triangle, from which Godot still makes the mesh's material slots, the
/// names of its blend shapes and its animation tracks. Each compiled image becomes a few bytes.
pub fn put(gltf: &mut Gltf, compiled: &CompiledGltf) {
    // This view is added last, when the binary chunk has become cheap to grow.
    let view = items(&gltf.json["bufferViews"]).len();
    let accessor = json!({ "bufferView": view, "componentType": FLOAT, "type": "VEC3", "count": 3 });
    let stand_in = push(&mut gltf.json, "accessors", accessor.clone());

    let was_used = used_accessors(&gltf.json);
    for mesh in (0..compiled.meshes.len()).filter(|&mesh| compiled.meshes[mesh].is_some()) {
        for primitive in objects_mut(&mut gltf.json["meshes"][mesh], "primitives") {
            empty(primitive, stand_in);
        }
    }
    let was_viewed = used_views(&gltf.json);
    for &unused in was_used.difference(&used_accessors(&gltf.json)) {
        gltf.json["accessors"][unused] = accessor.clone();
    }
    for image in (0..compiled.textures.len()).filter(|&image| compiled.textures[image].is_some()) {
        gltf.json["images"][image]["bufferView"] = view.into();
    }
    let unused = was_viewed.difference(&used_views(&gltf.json)).copied().collect();
    drop_data(gltf, &unused);
    let view = json!({ "buffer": 0, "byteOffset": gltf.append(&TRIANGLE), "byteLength": TRIANGLE.len() });
    push(&mut gltf.json, "bufferViews", view);
}

fn empty(primitive: &mut Value, stand_in: usize) {
    primitive["attributes"] = match primitive["attributes"].get("COLOR_0") {
        Some(_) => json!({ "POSITION": stand_in, "COLOR_0": stand_in }),
        None => json!({ "POSITION": stand_in }),
    };
    for target in objects_mut(primitive, "targets") {
        *target = json!({});
    }
    if let Some(members) = primitive.as_object_mut() {
        members.remove("indices");
    }
}

fn used_accessors(json: &Value) -> BTreeSet<usize> {
    let mut used = Vec::new();
    for primitive in items(&json["meshes"]).iter().flat_map(|mesh| items(&mesh["primitives"])) {
        let sets = items(&primitive["targets"]).iter().chain([&primitive["attributes"]]);
        used.extend(sets.filter_map(Value::as_object).flat_map(|set| set.values()));
        used.push(&primitive["indices"]);
    }
    for sampler in items(&json["animations"]).iter().flat_map(|animation| items(&animation["samplers"])) {
        used.extend([&sampler["input"], &sampler["output"]]);
    }
    used.extend(items(&json["skins"]).iter().map(|skin| &skin["inverseBindMatrices"]));
    used.into_iter().filter_map(index).collect()
}

fn used_views(json: &Value) -> BTreeSet<usize> {
    let mut holders: Vec<_> = items(&json["images"]).iter().collect();
    for accessor in items(&json["accessors"]) {
        holders.extend([accessor, &accessor["sparse"]["indices"], &accessor["sparse"]["values"]]);
    }
    holders.into_iter().filter_map(|holder| index(&holder["bufferView"])).collect()
}

/// Rebuilds the binary chunk without these views' bytes. Every view keeps its index, which an extension may hold.
fn drop_data(gltf: &mut Gltf, unused: &BTreeSet<usize>) {
    let views = 0..items(&gltf.json["bufferViews"]).len();
    let data_of = |view: usize| if unused.contains(&view) { &[0; 4] } else { gltf.view(view).unwrap_or_default() };
    // Views may overlap, and then their copies could be far larger than the whole.
    if views.clone().map(|view| data_of(view).len()).sum::<usize>() >= gltf.binary.len() {
        return;
    }
    let mut rest = Gltf { json: Value::Null, binary: Vec::new() };
    let spans: Vec<_> = views.map(data_of).map(|data| (rest.append(data), data.len())).collect();
    for (view, (offset, length)) in objects_mut(&mut gltf.json, "bufferViews").zip(spans) {
        (view["byteOffset"], view["byteLength"]) = (offset.into(), length.into());
    }
    gltf.binary = rest.binary;
}
