//! Reads and writes MMD's motion files. The format has no specification; `docs/motion.md` lists what real files do.

mod names;
mod records;
mod sections;
mod write;

use std::sync::Arc;

use crate::clip::{BoneKey, BoneTrack, Clip, MorphTrack, Named, Spelling, Track};
use crate::formats::mmd_model::Format;
use crate::mmd::{Limb, MmdBone};
use crate::problem::Problem;
use names::ByName;
use sections::Sections;
pub use write::write;

const SIGNATURE: &[u8] = b"Vocaloid Motion Data ";
const SIGNATURE_FIELD: usize = 30;

pub fn is_vmd(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE)
}

/// Returns every intact key of the file, with problems for the rest. Fails only if the file has no complete VMD header.
pub fn read(bytes: &[u8], path: &str) -> Result<(Clip, Vec<Problem>), Problem> {
    let header_size = header_size(bytes).map_err(|message| Problem::error(path, message))?;
    let mut file = Sections::new(bytes, header_size, path);
    let (mut bones, mut morphs, mut switches) = (ByName::default(), ByName::default(), ByName::default());
    let (mut camera, mut light, mut shadow, mut visibility) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());

    file.read("bone", records::bone, |frame, (name, key)| bones.push(name, BoneKey { frame, ..key }));
    file.read("morph", records::morph, |frame, (name, weight)| morphs.push(name, (frame, weight)));
    file.read("camera", records::camera, |frame, key| camera.push((frame, key)));
    file.read("light", records::light, |frame, key| light.push((frame, key)));
    file.read("shadow", records::shadow, |frame, key| shadow.push((frame, key)));
    file.read("IK switch", records::property, |frame, property| {
        visibility.push((frame, property.visible));
        for (name, on) in property.switches() {
            switches.push(name, (frame, on));
        }
    });

    let fields: Vec<_> = bones.names().chain(morphs.names()).chain(switches.names()).collect();
    let (encoding, model) =
        (names::likeliest_encoding(&fields), names::before_nul(&bytes[SIGNATURE_FIELD..header_size]));
    let mut clip = Clip::default();
    clip.spelling =
        Some(Arc::new(Spelling { model: model.into(), encoding, irregular: names::irregular(&fields, encoding) }));
    (clip.camera, clip.light) = (Track::new(camera), Track::new(light));
    (clip.shadow, clip.visibility) = (Track::new(shadow), Track::new(visibility));
    for (name, keys) in bones.decoded(encoding) {
        add_bone(&mut clip, Named { role: name.bone(), name: name.text, name_is_truncated: name.is_cut, track: keys });
    }
    for (name, keys) in morphs.decoded(encoding) {
        clip.morphs.push(MorphTrack {
            name: name.text,
            name_is_truncated: name.is_cut,
            is_expression: false,
            weights: Track::new(keys),
        });
    }
    for (name, keys) in switches.decoded(encoding) {
        let (role, track) = (name.bone(), Track::new(keys));
        clip.switches.push(Named { name: name.text, name_is_truncated: name.is_cut, role, track });
    }
    Ok((clip, file.into_problems()))
}

fn header_size(bytes: &[u8]) -> Result<usize, String> {
    if !is_vmd(bytes) {
        return Err(match Format::of(bytes) {
            Some(_) => "byte 0: a motion was expected, but this is an MMD model".into(),
            None if bytes.is_empty() => "byte 0: the file is empty".into(),
            None => "byte 0: this is not a VMD, VPD, BVH or VRMA motion".into(),
        });
    }
    let model_name_field = if bytes[SIGNATURE.len()..].starts_with(b"file") { 10 } else { 20 };
    let size = SIGNATURE_FIELD + model_name_field;
    if bytes.len() < size + 4 {
        return Err(format!("byte {}: the file ends before its first key; it may be cut short", bytes.len()));
    }
    Ok(size)
}

pub(crate) fn add_bone(clip: &mut Clip, bone: Named<Vec<BoneKey>>) {
    let Named { name, name_is_truncated, role, track: keys } = bone;
    if keys.iter().any(|key| !key.has_physics) {
        let track = Track::new(keys.iter().map(|key| (key.frame, key.has_physics)).collect());
        clip.physics_switches.push(Named { name: name.clone(), name_is_truncated, role, track });
    }
    let track = match role.and_then(MmdBone::limb) {
        Some((Limb::ArmTwist | Limb::WristTwist, side)) => BoneTrack::about(MmdBone::twist_axis(side), keys),
        _ => BoneTrack::new(keys),
    };
    if let Some(track) = track {
        clip.add_bone(Named { name, name_is_truncated, role, track: Arc::new(track) });
    }
}
