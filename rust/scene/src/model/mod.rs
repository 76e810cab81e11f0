//! Checks a VRM or glTF file and rewrites it so that Godot's importer can be trusted with it.

mod container;
mod embed;
mod validate;
mod vrm;

use odori_motion::problem::mmd_model_advice;
use serde_json::{Value, json};

pub use vrm::{Vrm, VrmVersion};

use crate::limits::Limits;
use container::Gltf;

pub struct PreparedModel {
    /// A GLB that refers to nothing outside itself.
    pub glb: Vec<u8>,
    pub vrm: Option<Vrm>,
    /// An estimate of the memory that it takes once loaded.
    pub loaded_bytes: u64,
    /// What had to be left out.
    pub losses: Vec<String>,
}

/// `read_beside` gives the bytes of a file that the model names.
pub fn prepare(
    bytes: &[u8],
    limits: &Limits,
    read_beside: &dyn Fn(&str) -> Result<Vec<u8>, String>,
) -> Result<PreparedModel, String> {
    if let Some(advice) = mmd_model_advice(bytes) {
        return Err(advice);
    }
    let mut gltf = Gltf::read(bytes)?;
    let mut losses = Vec::new();
    embed::buffers(&mut gltf, limits, read_beside)?;
    let mesh_bytes = validate::structure(&gltf, limits)?;
    let texture_bytes = embed::images(&mut gltf, limits, read_beside, &mut losses)?;

    let vrm = Vrm::read(&gltf.json);
    if let Some(vrm) = &vrm {
        make_bones(&mut gltf.json, vrm.posed_nodes());
        // Godot refuses a file that requires an extension which it does not know.
        if let Some(required) = gltf.json.get_mut("extensionsRequired").and_then(Value::as_array_mut) {
            required.retain(|name| !name.as_str().is_some_and(|name| name.starts_with("VRM")));
        }
    }
    Ok(PreparedModel { glb: gltf.to_glb(), vrm, loaded_bytes: mesh_bytes + texture_bytes, losses })
}

/// Godot makes bones only of a skin's joints, and a VRM need not skin every node that it poses.
fn make_bones(json: &mut Value, mut nodes: Vec<usize>) {
    let is_joint =
        |node: &usize| items(&json["skins"]).iter().any(|skin| indices(&skin["joints"]).any(|joint| joint == *node));
    if !nodes.iter().all(is_joint) {
        nodes.sort_unstable();
        nodes.dedup();
        push(json, "skins", json!({ "name": "Humanoid", "joints": nodes }));
    }
}

/// The items of an array, and none of anything else.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Some exporters write whole numbers as `3.0`.
fn index(value: &Value) -> Option<usize> {
    value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as usize)
}

fn indices(value: &Value) -> impl Iterator<Item = usize> {
    items(value).iter().filter_map(index)
}

/// Adds to one of the top-level arrays, and returns the new index.
fn push(json: &mut Value, key: &str, item: Value) -> usize {
    if let Some(array) = json[key].as_array_mut() {
        array.push(item);
    } else {
        json[key] = json!([item]);
    }
    items(&json[key]).len() - 1
}
