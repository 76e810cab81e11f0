//! The GLB container: a JSON chunk and a binary one.

mod tidy;

use std::ops::Range;

use serde_json::{Value, json};

use crate::signature::Signature;

const HEADER: usize = 12;
const CHUNK_HEADER: usize = 8;
/// Each JSON value takes about 100 bytes once parsed, but as few as two in the file. File size alone is no guide, since
/// a `.gltf` may hold its textures as text.
const MAX_VALUES: usize = 4_000_000;

#[derive(Clone)]
pub struct Gltf {
    /// Always an object.
    pub json: Value,
    pub binary: Vec<u8>,
}

impl Gltf {
    /// Reads a GLB, or the JSON of a `.gltf`. The file's own memory becomes the binary chunk, if it is given.
    pub fn read(bytes: impl Into<Vec<u8>>) -> Result<Self, String> {
        let mut bytes: Vec<u8> = bytes.into();
        let (json, binary) = Self::split(&bytes)?;
        bytes.truncate(binary.end);
        bytes.drain(..binary.start);
        Ok(Self { json, binary: bytes })
    }

    /// The JSON, and where the binary chunk's data is.
    fn split(bytes: &[u8]) -> Result<(Value, Range<usize>), String> {
        let (text, binary) = match bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start() {
            text @ [b'{', ..] => (text, 0..0),
            _ if bytes.starts_with(b"glTF") => {
                let text = chunk(bytes, HEADER)?;
                let next = HEADER + CHUNK_HEADER + text.len();
                let start = next + CHUNK_HEADER;
                (text, if start <= bytes.len() { start..start + chunk(bytes, next)?.len() } else { 0..0 })
            }
            _ if Signature::of(bytes) == Signature::Fbx => {
                return Err(
                    "byte 0: an FBX model loads only from res://, where Godot imports it. Convert it to VRM".into()
                );
            }
            _ => return Err("byte 0: this is not a VRM, glTF, PMX, PMD or .x model".into()),
        };
        if text.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).nth(MAX_VALUES).is_some() {
            return Err(format!("its glTF JSON holds more than {MAX_VALUES} values, far more than any real model"));
        }
        let mut json: Value = serde_json::from_str(String::from_utf8_lossy(text).trim_end_matches('\0'))
            .map_err(|error| format!("its glTF JSON is damaged: {error}"))?;
        if !json["asset"]["version"].as_str().is_some_and(|version| version.starts_with('2')) {
            return Err("asset.version: this is not a glTF 2 model".into());
        }
        tidy::apply(&mut json);
        Ok((json, binary))
    }

    /// How many bytes from the start of a GLB hold its JSON. `read` accepts those alone.
    pub fn json_size(start: &[u8]) -> u64 {
        let size = start.get(HEADER..).and_then(<[u8]>::first_chunk).map_or(0, |&word| u32::from_le_bytes(word));
        (HEADER + CHUNK_HEADER) as u64 + u64::from(size)
    }

    /// Adds bytes to the binary chunk, and returns where they start.
    pub fn append(&mut self, bytes: &[u8]) -> usize {
        let start = self.binary.len().next_multiple_of(4);
        self.binary.resize(start, 0);
        self.binary.extend(bytes);
        start
    }

    pub fn to_glb(&self) -> Vec<u8> {
        // The binary chunk is never empty, since Godot would treat that as damage.
        let padded = self.binary.len().max(4).next_multiple_of(4);
        let others = self.json.as_object().into_iter().flatten().filter(|(key, _)| *key != "buffers");
        let others: String = others.map(|(key, value)| format!("{}:{value},", json!(key))).collect();
        let mut text = format!(r#"{{{others}"buffers":[{{"byteLength":{padded}}}]}}"#).into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let size = HEADER + 2 * CHUNK_HEADER + text.len() + padded;
        let [version, size, text_size, binary_size] = [2, size, text.len(), padded].map(|n| (n as u32).to_le_bytes());
        let padding = &[0; 4][..padded - self.binary.len()];
        [b"glTF", &version, &size, &text_size, b"JSON", &text[..], &binary_size, b"BIN\0", &self.binary, padding]
            .concat()
    }
}

fn chunk(bytes: &[u8], at: usize) -> Result<&[u8], String> {
    let size = bytes.get(at..).and_then(<[u8]>::first_chunk).map(|&word| u32::from_le_bytes(word) as usize);
    size.and_then(|size| bytes.get(at + CHUNK_HEADER..)?.get(..size)).ok_or_else(|| {
        format!(
            "byte {at}: the chunk that starts here runs past the end of the file, at byte {}; it is cut short",
            bytes.len()
        )
    })
}
