//! Reads MMD's motion files. The format has no specification; `docs/motion.md` lists what real files do.

mod names;
mod records;
mod sections;

use std::sync::Arc;

use glam::{Quat, Vec3A};

use crate::clip::{BoneKey, BoneTrack, Clip, MorphTrack, OtherBone, Track};
use crate::mmd::{Limb, MmdBone};
use crate::problem::{Problem, mmd_model_advice};
use names::ByName;
use sections::Sections;

const SIGNATURE: &[u8] = b"Vocaloid Motion Data ";
const SIGNATURE_FIELD: usize = 30;

pub fn is_vmd(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE)
}

/// Everything that is whole in the file, and what was wrong with the rest. Fails only if it is no VMD at all.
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
        property.switches().for_each(|(name, on)| switches.push(name, (frame, on)));
    });

    let encoding =
        names::likeliest_encoding(&bones.names().chain(morphs.names()).chain(switches.names()).collect::<Vec<_>>());
    let mut clip = Clip {
        camera: Track::new(camera),
        light: Track::new(light),
        shadow: Track::new(shadow),
        visibility: Track::new(visibility),
        ..Clip::default()
    };
    for (name, keys) in bones.decoded(encoding) {
        add_bone(&mut clip, name.bone(), name.text, keys);
    }
    for (name, keys) in morphs.decoded(encoding) {
        clip.morphs.push(MorphTrack {
            name: name.text,
            name_is_cut: name.is_cut,
            is_expression: false,
            weights: Track::new(keys),
        });
    }
    for (name, keys) in switches.decoded(encoding) {
        if let Some(bone) = name.bone() {
            clip.switches[bone.index()] = Some(Track::new(keys));
        }
    }
    Ok((clip, file.into_problems()))
}

fn header_size(bytes: &[u8]) -> Result<usize, String> {
    if !is_vmd(bytes) {
        return Err(match mmd_model_advice(bytes) {
            Some(advice) => format!("a motion was expected, but {advice}"),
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

/// `bone` is the rig's bone of that name, if there is one.
pub(crate) fn add_bone(clip: &mut Clip, bone: Option<MmdBone>, name: String, mut keys: Vec<BoneKey>) {
    let Some(bone) = bone else {
        let last_frame = keys.iter().map(|key| key.frame).fold(0.0, f32::max);
        clip.other_bones.push(OtherBone { name, moves: keys.iter().any(BoneKey::moves), last_frame });
        return;
    };
    if let Some((Limb::ArmTwist | Limb::WristTwist, side)) = bone.limb() {
        for key in &mut keys {
            key.rotation = onto_axis(key.rotation, MmdBone::twist_axis(side));
        }
    }
    let Some(track) = BoneTrack::new(keys) else { return };
    // A file may hold two spellings of a bone, of which the model used one.
    let weight = |track: &BoneTrack| (track.moves(), track.key_count());
    if clip.bone(bone).is_none_or(|rival| weight(&track) > weight(rival)) {
        clip.bones[bone.index()] = Some(Arc::new(track));
    }
}

/// What MMD does to a twist key on loading it: the angle stays and the axis is replaced.
fn onto_axis(rotation: Quat, axis: Vec3A) -> Quat {
    let vector = Vec3A::from(rotation.xyz());
    Quat::from_vec4((axis * vector.length().copysign(vector.dot(axis))).extend(rotation.w))
}
