//! The stored form of a motion: each file that it was made from, compressed, with what has been done to it since.

use std::sync::Arc;

use godot::classes::file_access::CompressionMode;
use godot::prelude::*;
use odori_motion::clip::{Clip, Edit};
use odori_motion::formats::capture::JointMap;
use odori_motion::humanoid::HumanBone;
use odori_motion::problem::Problem;

use crate::convert::to_dictionary;

pub fn new_source(bytes: &PackedByteArray, path: &str, joints: &JointMap) -> VarDictionary {
    let data = bytes.compress(CompressionMode::ZSTD).unwrap_or_default();
    // Only the file's name is kept, since the motion can be saved and the rest of the path may be private.
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let mut source = vdict! { "name" => name, "size" => bytes.len() as i64, "zstd" => &data };
    if !joints.is_empty() {
        source.set("joints", &to_dictionary(&joints.iter().map(|(bone, name)| (bone.name(), name.as_str())).collect()));
    }
    source
}

/// A source's clip with its problems and its file's name.
type ReadSource = (Arc<Clip>, Vec<Problem>, String);

/// `None` if the source itself is damaged.
pub fn read(source: &Variant) -> Option<Result<ReadSource, Problem>> {
    let source = source.try_to::<VarDictionary>().ok()?;
    let (bytes, edit, name) = (bytes_of(&source)?, edit_of(&source)?, source.get("name")?.to_string());
    let joints = joints_of(&source.get_or_nil("joints"), &name).ok()?;
    let read = odori_scene::motion::read(bytes.as_slice(), &name, &joints);
    Some(read.map(|(clip, problems)| (edit.apply(Arc::new(clip)), problems, name)))
}

/// The source after one more edit. `None` if the two together are out of range.
pub fn edited(source: &Variant, next: Edit) -> Option<Variant> {
    let mut source = source.try_to::<VarDictionary>().unwrap_or_default().duplicate_shallow();
    let edit = Some(edit_of(&source).unwrap_or(Edit::NONE).then(next)).filter(Edit::is_valid)?;
    if next.is_face {
        source.set("face", true);
    }
    if let Some(range) = edit.range {
        source.set("range", &PackedFloat64Array::from(range));
    }
    if next.speed != 1.0 {
        source.set("speed", edit.speed);
    }
    if next.is_mirrored {
        source.set("mirrored", edit.is_mirrored);
    }
    Some(source.to_variant())
}

/// The file that a motion was read from, if it is only that, with nothing done to it.
pub fn unedited_file(sources: &VarArray) -> Option<PackedByteArray> {
    let source = sources.front().filter(|_| sources.len() == 1)?.try_to::<VarDictionary>().ok()?;
    if edit_of(&source)? == Edit::NONE { bytes_of(&source) } else { None }
}

fn bytes_of(source: &VarDictionary) -> Option<PackedByteArray> {
    let size = source.get("size")?.try_to::<u32>().ok()?;
    source.get("zstd")?.try_to::<PackedByteArray>().ok()?.decompress(size as usize, CompressionMode::ZSTD).ok()
}

fn edit_of(source: &VarDictionary) -> Option<Edit> {
    let mut edit = Edit {
        is_face: source.get_or_nil("face").booleanize(),
        is_mirrored: source.get_or_nil("mirrored").booleanize(),
        ..Edit::NONE
    };
    if let Some(range) = source.get("range") {
        edit.range = Some(range.try_to::<PackedFloat64Array>().ok()?.as_slice().try_into().ok()?);
    }
    if let Some(speed) = source.get("speed") {
        edit.speed = speed.try_to_relaxed().ok()?;
    }
    Some(edit).filter(Edit::is_valid)
}

pub fn joints_of(map: &Variant, path: &str) -> Result<JointMap, Problem> {
    let joint = |(bone, name): (Variant, Variant)| match HumanBone::from_name(&bone.to_string()) {
        Some(bone) => Ok((bone, name.to_string())),
        None => Err(Problem::error(path, format!("the joint map's key {bone} is not a humanoid bone's name"))),
    };
    match map.try_to::<AnyDictionary>() {
        Ok(map) => map.iter_shared().map(joint).collect(),
        Err(_) if map.is_nil() => Ok(Vec::new()),
        Err(_) => Err(Problem::error(path, "the joint map must be a Dictionary")),
    }
}
