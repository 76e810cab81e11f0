//! Checks a VRM or glTF file and rewrites it so that Godot's importer can be trusted with it. `mmd` has MMD's formats.

mod accessor;
mod compiled;
mod compiler;
mod container;
mod embed;
mod geometry;
mod images;
mod materials;
mod meshes;
pub mod mmd;
mod shapes;
mod stand_ins;
mod validate;
mod vrm;

use glam::Vec4;
use odori_motion::avatar::Material;
use serde_json::{Value, json};

pub use compiled::CompiledGltf;
pub use compiler::{Compiler, clear_compiled};
pub use geometry::{Geometry, ShapeOffsets};
pub use materials::{Outline, OutlineWidth, Sampler, Texture, Toon, UvTransform, Wrap};
pub use meshes::Primitive;
pub use vrm::{
    FirstPerson, MaterialBind, MaterialProperty, MorphBind, Vrm, VrmConstraint, VrmExpression, VrmSprings, VrmVersion,
};

use crate::limits::Limits;
pub(crate) use accessor::Accessor;
pub(crate) use container::Gltf;
pub(crate) use embed::buffers as embed_buffers;

pub struct PreparedModel {
    gltf: Gltf,
    pub vrm: Option<Vrm>,
    /// The materials in the file's order, with their `surfaces` still empty.
    pub materials: Vec<Material>,
    /// For each material, its MToon values if the toon shader can show it.
    pub toons: Vec<Option<Toon>>,
    /// The glTF extensions that the engine must know to load the model.
    pub required_extensions: Vec<String>,
    /// An estimate of the memory that its meshes take once loaded.
    pub mesh_bytes: u64,
    /// A message for each part that had to be left out.
    pub losses: Vec<String>,
}

impl PreparedModel {
    /// A GLB that refers to nothing outside itself.
    pub fn glb(&self) -> Vec<u8> {
        self.gltf.to_glb()
    }

    /// Like `glb`, with the further changes that godot-vrm needs.
    pub fn glb_for_godot_vrm(&self, vrm: &Vrm) -> Vec<u8> {
        let mut gltf = self.gltf.clone();
        vrm::adapt_for_godot_vrm(&mut gltf.json, vrm);
        gltf.to_glb()
    }

    /// Makes the textures and the avatar's meshes. From then on `glb` has only stand-ins for them.
    pub fn compile(&mut self, wants_thumbnail: bool, compiler: Compiler) -> Result<CompiledGltf, String> {
        let compiled = CompiledGltf::new(&self.gltf, wants_thumbnail, compiler)?;
        stand_ins::put(&mut self.gltf, &compiled);
        Ok(compiled)
    }
}

/// Validates a model and makes it self-contained. `read_beside` reads a file that the model refers to.
pub fn prepare(
    bytes: impl Into<Vec<u8>>,
    limits: &Limits,
    read_beside: &dyn Fn(&str) -> Result<Vec<u8>, String>,
) -> Result<PreparedModel, String> {
    let mut gltf = Gltf::read(bytes)?;
    let mut losses = Vec::new();
    let required_extensions = required_extensions(&mut gltf.json)?;
    embed::buffers(&mut gltf, limits, read_beside)?;
    let mesh_bytes = validate::structure(&gltf, limits)?;
    embed::images(&mut gltf, limits, read_beside, &mut losses)?;

    let vrm = Vrm::read(&gltf.json);
    let (materials, toons) = materials::read(&gltf.json).into_iter().unzip();
    materials::use_mipmaps(&mut gltf.json);
    shapes::even_out(&mut gltf.json);
    if let Some(vrm) = &vrm {
        vrm::mend(&mut gltf.json, vrm);
    }
    Ok(PreparedModel { gltf, vrm, materials, toons, required_extensions, mesh_bytes, losses })
}

/// Drops from `extensionsRequired` what needs no extension of the engine, and returns the rest.
fn required_extensions(json: &mut Value) -> Result<Vec<String>, String> {
    let Some(names) = json.get_mut("extensionsRequired").and_then(Value::as_array_mut) else { return Ok(Vec::new()) };
    // Godot reads quantized accessors, but refuses a file that requires them.
    names.retain(|name| name.as_str().is_some_and(|name| name != "KHR_mesh_quantization" && !name.starts_with("VRM")));
    let names: Vec<_> = names.iter().filter_map(Value::as_str).map(str::to_owned).collect();
    // Such a file's buffer views point to no data, so it would otherwise be called damaged.
    match names.iter().find(|name| name.ends_with("_meshopt_compression")) {
        Some(name) => Err(unsupported_extension(name)),
        None => Ok(names),
    }
}

/// The error for a model that requires a glTF extension which the engine lacks.
pub fn unsupported_extension(name: &str) -> String {
    let advice = match name {
        "KHR_draco_mesh_compression" => "export it again without Draco compression",
        _ if name.ends_with("_meshopt_compression") => "export it again without meshopt compression",
        _ => "export it again without that extension",
    };
    format!("extensionsRequired: it needs {name}, which Godot cannot read; {advice}")
}

/// The items of an array, or an empty slice for any other value.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Reads a non-negative whole number, which some exporters write as `3.0`.
pub(crate) fn index(value: &Value) -> Option<usize> {
    value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as usize)
}

fn number(value: &Value, default: f32) -> f32 {
    value.as_f64().filter(|number| number.abs() < 1e9).map_or(default, |number| number as f32)
}

fn vector4(value: &Value, default: Vec4) -> Vec4 {
    Vec4::from_array([0, 1, 2, 3].map(|axis| number(&value[axis], default[axis])))
}

/// The objects in the array `key`, for editing.
fn objects_mut<'a>(json: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    json.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten().filter(|item| item.is_object())
}

/// Returns the member `key`, first replacing it with an empty object if it is not an object.
fn object<'a>(json: &'a mut Value, key: &str) -> &'a mut Value {
    if !json[key].is_object() {
        json[key] = json!({});
    }
    &mut json[key]
}

pub(crate) fn node_names(json: &Value) -> Vec<String> {
    items(&json["nodes"]).iter().map(|node| node["name"].as_str().unwrap_or_default().to_owned()).collect()
}

pub(crate) fn indices(value: &Value) -> impl Iterator<Item = usize> {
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
