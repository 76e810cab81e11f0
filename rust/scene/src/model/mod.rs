//! Checks a VRM or glTF file and rewrites it so that Godot's importer can be trusted with it.

mod container;
mod embed;
mod materials;
mod validate;
mod vrm;
pub(crate) mod vrma;

use odori_motion::avatar::Material;
use odori_motion::problem::mmd_model_advice;
use serde_json::{Value, json};

pub use vrm::{MaterialBind, MaterialProperty, MorphBind, Vrm, VrmExpression, VrmSprings, VrmVersion};

use crate::limits::Limits;
use container::Gltf;

pub struct PreparedModel {
    /// A GLB that refers to nothing outside itself.
    pub glb: Vec<u8>,
    pub vrm: Option<Vrm>,
    /// The materials in the file's order, with their `surfaces` still empty.
    pub materials: Vec<Material>,
    /// An estimate of the memory that the model takes once loaded.
    pub loaded_bytes: u64,
    /// A message for each part that had to be left out.
    pub losses: Vec<String>,
}

/// Validates a model and rewrites it as a self-contained GLB. `read_beside` reads a file that the model refers to.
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
    let materials = materials::read(&gltf.json);
    if let Some(vrm) = &vrm {
        vrm::mend(&mut gltf.json, vrm);
    }
    Ok(PreparedModel { glb: gltf.to_glb(), vrm, materials, loaded_bytes: mesh_bytes + texture_bytes, losses })
}

/// The items of an array, or an empty slice for any other value.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Reads a non-negative whole number, which some exporters write as `3.0`.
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
