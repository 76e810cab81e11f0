//! Finds what each of a glTF's images is used for.

use odori_motion::avatar::AlphaMode;
use serde_json::Value;

use super::{Sampler, index, items, materials};
use crate::texture::Usage;

/// Godot reads these textures' pixels, to convert a specular material to a metallic one.
const READ_BY_GODOT: [&str; 2] = ["diffuseTexture", "specularGlossinessTexture"];
const NORMAL_MAPS: [&str; 2] = ["normalTexture", "_BumpMap"];
const BASE_COLORS: [&str; 2] = ["baseColorTexture", "_MainTex"];

/// The usage of each image. It is `None` for a VRM's thumbnail, unless a material shows that.
pub fn usages(json: &Value, wants_thumbnail: bool) -> Vec<Option<Usage>> {
    let mut slots = Vec::new();
    for (number, (described, _)) in materials::read(json).into_iter().enumerate() {
        let (material, mut own) = (&json["materials"][number], Vec::new());
        find_slots(material, &mut own);
        let named = json["extensions"]["VRM"]["materialProperties"][number]["textureProperties"].as_object();
        own.extend(named.into_iter().flatten().filter_map(|(name, texture)| Some((name.as_str(), index(texture)?))));
        // VRM 0.x states the alpha mode twice, and which one counts depends on the shader.
        let has_alpha = described.alpha != AlphaMode::Opaque || materials::alpha_mode(material) != AlphaMode::Opaque;
        slots.extend(own.into_iter().map(|(name, texture)| (name, texture, has_alpha)));
    }

    let mut usages = vec![None; items(&json["images"]).len()];
    for (name, texture, has_alpha) in slots {
        let texture = &json["textures"][texture];
        let sampler = index(&texture["sampler"]).map(|sampler| Sampler::read(&json["samplers"][sampler]));
        let usage = if READ_BY_GODOT.contains(&name) || sampler.is_some_and(|sampler| sampler.is_nearest) {
            Usage::Exact
        } else if NORMAL_MAPS.contains(&name) {
            Usage::Normals
        } else if has_alpha && BASE_COLORS.contains(&name) {
            Usage::Color
        } else {
            Usage::Opaque
        };
        let extensions = texture["extensions"].as_object().into_iter().flat_map(|all| all.values());
        for image in extensions.chain([texture]).filter_map(|holder| index(&holder["source"])) {
            if let Some(known) = usages.get_mut(image) {
                *known = Some(usage).max(*known);
            }
        }
    }

    // An extension may use an image in a way that is not known here.
    let unwanted = thumbnail(json).filter(|_| !wants_thumbnail);
    let or_color = |(image, usage): (usize, Option<Usage>)| {
        if Some(image) == unwanted { usage } else { usage.or(Some(Usage::Color)) }
    };
    usages.into_iter().enumerate().map(or_color).collect()
}

/// Adds the name and the texture of each `textureInfo` at any depth of a material.
fn find_slots<'a>(holder: &'a Value, slots: &mut Vec<(&'a str, usize)>) {
    for (name, member) in holder.as_object().into_iter().flatten() {
        match index(&member["index"]) {
            Some(texture) => slots.push((name, texture)),
            None => find_slots(member, slots),
        }
    }
}

fn thumbnail(json: &Value) -> Option<usize> {
    let extensions = &json["extensions"];
    let of_version_0 = || index(&json["textures"][index(&extensions["VRM"]["meta"]["texture"])?]["source"]);
    index(&extensions["VRMC_vrm"]["meta"]["thumbnailImage"]).or_else(of_version_0)
}
