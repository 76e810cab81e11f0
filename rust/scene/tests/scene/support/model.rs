use std::sync::LazyLock;

use odori_sample::avatar::AvatarSpec;
use odori_scene::limits::Limits;
use odori_scene::model::{PreparedModel, prepare};
use serde_json::Value;

static SAMPLE: LazyLock<Vec<u8>> = LazyLock::new(|| AvatarSpec::default().to_vrm());

pub fn split(glb: &[u8]) -> (Value, &[u8]) {
    let end = 20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    (serde_json::from_slice(&glb[20..end]).unwrap(), &glb[end + 8..])
}

/// The sample as a `.gltf` with its buffer beside it, after a change.
pub fn changed(limits: &Limits, change: impl FnOnce(&mut Value)) -> Result<PreparedModel, String> {
    let (mut json, binary) = split(&SAMPLE);
    json["buffers"][0]["uri"] = "my%20data.bin".into();
    change(&mut json);
    prepare(json.to_string().as_bytes(), limits, &|path| {
        if path == "my data.bin" { Ok(binary.into()) } else { Err("absent".into()) }
    })
}
