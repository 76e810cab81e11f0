//! Reads a skeleton's bones, and finds the humanoid ones among them.

use godot::classes::{BoneMap, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::{Bone, Skeleton};
use odori_motion::humanoid::{PerBone, recognise};

use crate::convert::{ToPlain, meta_of, transform_within};

/// Metadata on a skeleton that Odori loaded from a file, which maps each humanoid name to a bone's name. It is saved
/// with the scene.
pub const HUMANOID_META: &str = "odori_humanoid";

pub fn read(skeleton: &Gd<Skeleton3D>, root: &Gd<Node>, bone_map: Option<&Gd<BoneMap>>) -> Skeleton {
    let bone = |index| {
        let (scale, rotation, translation) = skeleton.get_bone_rest(index).plain().to_scale_rotation_translation();
        let parent = usize::try_from(skeleton.get_bone_parent(index)).ok();
        Bone { name: skeleton.get_bone_name(index).to_string(), parent, translation, rotation, scale }
    };
    Skeleton {
        bones: (0..skeleton.get_bone_count()).map(bone).collect(),
        humanoid: humanoid_of(skeleton, bone_map),
        to_avatar: transform_within(&skeleton.clone().upcast(), root).plain(),
    }
}

pub fn humanoid_of(skeleton: &Gd<Skeleton3D>, bone_map: Option<&Gd<BoneMap>>) -> PerBone<Option<usize>> {
    let index = |name: String| usize::try_from(skeleton.find_bone(&name)).ok();
    if let Some((map, profile)) = bone_map.and_then(|map| Some((map, map.get_profile()?))) {
        PerBone::from_fn(|bone| {
            // The importer renames bones to the profile's names, after which the map's own names are gone.
            let mapped = (profile.find_bone(bone.name()) >= 0).then(|| map.get_skeleton_bone_name(bone.name()));
            mapped.and_then(|name| index(name.to_string())).or_else(|| index(bone.name().into()))
        })
    } else if let Some(names) = meta_of::<VarDictionary>(skeleton, HUMANOID_META) {
        PerBone::from_fn(|bone| index(names.get(bone.name())?.to_string()))
    } else {
        let names: Vec<_> =
            (0..skeleton.get_bone_count()).map(|bone| skeleton.get_bone_name(bone).to_string()).collect();
        recognise(&names)
    }
}
