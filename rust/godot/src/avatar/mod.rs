//! Finds an avatar's skeleton and measures it.

mod from_file;
mod from_nodes;
mod rebind;
mod traits;

use std::cell::OnceCell;
use std::sync::{Arc, Mutex, Weak};

use godot::classes::{BoneMap, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::{Bone, Rig};
use odori_motion::humanoid::PerBone;
use odori_motion::threads::lock;

pub use from_file::describe;
pub use from_nodes::godot_vrm_root;
pub use rebind::FaceBinds;
pub use traits::{Traits, to_value};

use crate::convert::{ToPlain, subtree, transform_within};

/// On a skeleton that Odori loaded from a VRM: its bone's name for each humanoid name.
const HUMANOID_META: &str = "odori_humanoid";

static RIGS: Mutex<Vec<Weak<Rig>>> = Mutex::new(Vec::new());
static HUMANOIDS: Mutex<Vec<Weak<PerBone<Option<usize>>>>> = Mutex::new(Vec::new());

/// Copies of one model measure the same, so a crowd keeps one of each.
fn shared<T: PartialEq>(known: &Mutex<Vec<Weak<T>>>, value: T) -> Arc<T> {
    let mut known = lock(known);
    known.retain(|other| other.strong_count() > 0);
    let found = known.iter().filter_map(Weak::upgrade).find(|other| **other == value);
    found.unwrap_or_else(|| {
        let value = Arc::new(value);
        known.push(Arc::downgrade(&value));
        value
    })
}

#[derive(Clone)]
pub struct Avatar {
    pub skeleton: Gd<Skeleton3D>,
    pub humanoid: Arc<PerBone<Option<usize>>>,
    pub rig: Arc<Rig>,
    pub root: Gd<Node>,
    version: u64,
    traits: OnceCell<Arc<Traits>>,
}

impl Avatar {
    /// Takes the nearest humanoid skeleton at or below `root`.
    pub fn find(root: &Gd<Node>, bone_map: Option<&Gd<BoneMap>>) -> Result<Self, String> {
        let mut first_fault = None;
        for skeleton in subtree(root).into_iter().filter_map(|node| node.try_cast::<Skeleton3D>().ok()) {
            match Self::measure(skeleton, root, bone_map) {
                Ok(avatar) => return Ok(avatar),
                Err(fault) => _ = first_fault.get_or_insert(fault),
            }
        }
        Err(match first_fault {
            Some(fault) => format!("{fault}. Use a VRM, Godot's humanoid bone names, or a BoneMap in bone_map"),
            None => {
                "the rig is not humanoid: there is no Skeleton3D here, so it lacks Hips and every other bone".into()
            }
        })
    }

    fn measure(skeleton: Gd<Skeleton3D>, root: &Gd<Node>, bone_map: Option<&Gd<BoneMap>>) -> Result<Self, String> {
        let humanoid = humanoid_of(&skeleton, bone_map);
        let to_avatar = transform_within(&skeleton.clone().upcast(), root).plain();
        let rig = Rig::new(&bones_of(&skeleton), &humanoid, to_avatar)?;
        Ok(Self {
            version: skeleton.get_version(),
            skeleton,
            humanoid: shared(&HUMANOIDS, humanoid),
            rig: shared(&RIGS, rig),
            root: root.clone(),
            traits: OnceCell::new(),
        })
    }

    pub fn traits(&self) -> &Arc<Traits> {
        let is_posed = |bone| self.humanoid.iter().any(|(_, &index)| index == Some(bone));
        let read = || Arc::new(from_nodes::read(&self.root, &self.skeleton, is_posed));
        self.traits.get_or_init(|| Traits::stored_on(&self.skeleton).unwrap_or_else(read))
    }

    /// False once the skeleton is freed or its bones are changed.
    pub fn is_current(&self) -> bool {
        self.skeleton.is_instance_valid()
            && self.root.is_instance_valid()
            && self.skeleton.get_version() == self.version
    }
}

pub fn bones_of(skeleton: &Gd<Skeleton3D>) -> Vec<Bone> {
    let bone = |index| {
        let (scale, rotation, translation) = skeleton.get_bone_rest(index).plain().to_scale_rotation_translation();
        Bone { parent: usize::try_from(skeleton.get_bone_parent(index)).ok(), translation, rotation, scale }
    };
    (0..skeleton.get_bone_count()).map(bone).collect()
}

pub fn humanoid_of(skeleton: &Gd<Skeleton3D>, bone_map: Option<&Gd<BoneMap>>) -> PerBone<Option<usize>> {
    let index = |name: String| usize::try_from(skeleton.find_bone(&name)).ok();
    let from_file =
        skeleton.has_meta(HUMANOID_META).then(|| skeleton.get_meta(HUMANOID_META).try_to::<VarDictionary>().ok());
    if let Some((map, profile)) = bone_map.and_then(|map| Some((map, map.get_profile()?))) {
        PerBone::from_fn(|bone| {
            // The importer renames bones to the profile's names, after which the map's own names are gone.
            let mapped = (profile.find_bone(bone.name()) >= 0).then(|| map.get_skeleton_bone_name(bone.name()));
            mapped.and_then(|name| index(name.to_string())).or_else(|| index(bone.name().into()))
        })
    } else if let Some(names) = from_file.flatten() {
        PerBone::from_fn(|bone| index(names.get(bone.name())?.to_string()))
    } else {
        odori_motion::humanoid::recognise(
            &(0..skeleton.get_bone_count()).map(|bone| skeleton.get_bone_name(bone).to_string()).collect::<Vec<_>>(),
        )
    }
}
