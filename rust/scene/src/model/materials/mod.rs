//! Reads a model's materials. `v1` reads MToon 1.0, and `v0` converts VRM 0.x's Unity materials to it.

mod toon;
mod v0;
mod v1;

use odori_motion::avatar::{AlphaMode, Material, Shading};
use serde_json::Value;

pub use toon::{Outline, OutlineWidth, Sampler, Texture, Toon, UvTransform, Wrap};
pub(super) use v0::{flip_v, linear};

use super::{items, objects_mut};

const NEAREST: u32 = 9728;
const NEAREST_WITH_MIPMAPS: u32 = 9986;
const LINEAR_WITH_MIPMAPS: u32 = 9987;

/// Returns the materials in the file's order, with their `surfaces` still empty.
pub fn read(json: &Value) -> Vec<(Material, Option<Toon>)> {
    let mut unity_toons = v0::read_all(json).into_iter();
    let describe = |material: &Value| match unity_toons.next().flatten().or_else(|| v1::read(material, json)) {
        Some(toon) => {
            let shading = if toon.is_unlit { Shading::Unlit } else { Shading::MToon };
            let (alpha, is_double_sided) = (toon.alpha, toon.is_double_sided);
            (Material { shading, alpha, is_double_sided, ..Material::default() }, Some(toon))
        }
        None => {
            let is_unlit = material["extensions"].get("KHR_materials_unlit").is_some();
            let shading = if is_unlit { Shading::Unlit } else { Shading::Pbr };
            let (alpha, is_double_sided) = (alpha_mode(material), material["doubleSided"] == true);
            (Material { shading, alpha, is_double_sided, ..Material::default() }, None)
        }
    };
    items(&json["materials"]).iter().map(describe).collect()
}

pub fn alpha_mode(material: &Value) -> AlphaMode {
    match material["alphaMode"].as_str() {
        Some("MASK") => AlphaMode::Mask,
        Some("BLEND") => AlphaMode::Blend,
        _ => AlphaMode::Opaque,
    }
}

/// Makes every sampler use mipmaps. Exporters write a plain filter whatever the author saw, and that shimmers.
/// Godot takes its whole filter from `minFilter`, so that also says whether texels stay sharp when magnified.
pub fn use_mipmaps(json: &mut Value) {
    for sampler in objects_mut(json, "samplers") {
        let filter = if Sampler::read(sampler).is_nearest { NEAREST_WITH_MIPMAPS } else { LINEAR_WITH_MIPMAPS };
        sampler["minFilter"] = filter.into();
    }
}
