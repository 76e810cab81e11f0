//! Reads the shading, alpha mode and sidedness of each of a model's materials.

use odori_motion::avatar::{AlphaMode, Material, Shading};
use serde_json::Value;

use super::items;

/// Returns the materials in the file's order, with their `surfaces` still empty.
pub fn read(json: &Value) -> Vec<Material> {
    let unity_materials = items(&json["extensions"]["VRM"]["materialProperties"]);
    let describe = |(index, material): (usize, &Value)| {
        let unity = unity_materials.get(index).unwrap_or(&Value::Null);
        from_unity(unity).unwrap_or_else(|| from_gltf(material))
    };
    items(&json["materials"]).iter().enumerate().map(describe).collect()
}

fn from_gltf(material: &Value) -> Material {
    let has = |extension| material["extensions"].get(extension).is_some();
    let shading = if has("VRMC_materials_mtoon") {
        Shading::MToon
    } else if has("KHR_materials_unlit") {
        Shading::Unlit
    } else {
        Shading::Pbr
    };
    let alpha = match material["alphaMode"].as_str() {
        Some("MASK") => AlphaMode::Mask,
        Some("BLEND") => AlphaMode::Blend,
        _ => AlphaMode::Opaque,
    };
    Material { shading, alpha, is_double_sided: material["doubleSided"] == true, surfaces: Vec::new() }
}

/// VRM 0.x keeps MToon as the properties of its Unity shader.
fn from_unity(material: &Value) -> Option<Material> {
    if material["shader"] != "VRM/MToon" {
        return None;
    }
    let mode = |name: &str| material["floatProperties"][name].as_f64().map(|mode| mode as i64);
    let alpha = match mode("_BlendMode") {
        Some(1) => AlphaMode::Mask,
        Some(2 | 3) => AlphaMode::Blend,
        _ => AlphaMode::Opaque,
    };
    Some(Material {
        shading: Shading::MToon,
        alpha,
        is_double_sided: mode("_CullMode") == Some(0),
        surfaces: Vec::new(),
    })
}
