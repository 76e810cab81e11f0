//! Validates a model's own animations.

use std::collections::HashMap;

use serde_json::Value;

use super::{Gltf, data, index, items};

const KEYS_PER_SECOND: f64 = 30.0;
const BYTES_PER_KEY: f64 = 64.0;

pub fn check_targets(json: &Value) -> Result<(), String> {
    let morphs_nothing = |channel: &Value| {
        let mesh = index(&channel["target"]["node"]).and_then(|node| index(&json["nodes"][node]["mesh"]));
        channel["target"]["path"] == "weights"
            && mesh.is_some_and(|mesh| items(&json["meshes"][mesh]["primitives"]).is_empty())
    };
    match items(&json["animations"])
        .iter()
        .position(|animation| items(&animation["channels"]).iter().any(morphs_nothing))
    {
        Some(number) => Err(format!("animations[{number}] morphs a mesh that has no primitives")),
        None => Ok(()),
    }
}

/// Estimates the memory that the animations take once baked. Godot bakes at a fixed rate, so two keys far apart can
/// cost unbounded time and memory.
pub fn baked_bytes(gltf: &Gltf) -> Result<u64, String> {
    let (mut total, mut ends) = (0.0, HashMap::new());
    for (number, animation) in items(&gltf.json["animations"]).iter().enumerate() {
        let mut length: f32 = 0.0;
        for input in items(&animation["samplers"]).iter().filter_map(|sampler| index(&sampler["input"])) {
            let end = *ends.entry(input).or_insert_with(|| farthest_time(gltf, &gltf.json["accessors"][input]));
            length = length.max(end.ok_or_else(|| format!("animations[{number}]: its times are damaged"))?);
        }
        total += f64::from(length) * KEYS_PER_SECOND * BYTES_PER_KEY * items(&animation["channels"]).len() as f64;
    }
    Ok(total as u64)
}

fn farthest_time(gltf: &Gltf, accessor: &Value) -> Option<f32> {
    let view = &gltf.json["bufferViews"][index(&accessor["bufferView"])?];
    let stride = index(&view["byteStride"]).unwrap_or(0).max(4);
    let size = index(&accessor["count"])?.saturating_sub(1).checked_mul(stride)?.checked_add(4)?;
    let is_plain = index(&accessor["componentType"]) == Some(5126) && accessor["sparse"].is_null();
    let mut times = data(gltf, accessor, size).filter(|_| is_plain)?.chunks(stride);
    times.try_fold(0.0, |farthest: f32, bytes| {
        Some(f32::from_le_bytes(*bytes.first_chunk()?))
            .filter(|time| time.is_finite())
            .map(|time| farthest.max(time.abs()))
    })
}
