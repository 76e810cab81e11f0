//! A clip with left and right swapped.

use std::sync::Arc;

use glam::Vec3;

use super::{BoneTrack, Clip, Named};
use crate::humanoid::PerBone;
use crate::mmd::mirrored_name;
use crate::mmd::morphs::mirrored_morph;

impl Clip {
    /// Mirrors the body and the face. Camera and light keys stay as they are.
    pub fn mirrored(&self) -> Self {
        let mut mirrored = self.clone();
        mirrored.set_bones(self.bones.iter().map(|bone| on_other_side(bone, Arc::new(flipped(&bone.track)))).collect());
        for switch in mirrored.switches.iter_mut().chain(&mut mirrored.physics_switches) {
            *switch = on_other_side(switch, switch.track.clone());
        }
        mirrored.performer = self.performer.as_ref().map(|joints| {
            Arc::new(PerBone::from_fn(|bone| Some(joints[bone.mirrored()]? * Vec3::new(-1.0, 1.0, 1.0))))
        });
        for morph in &mut mirrored.morphs {
            morph.name = mirrored_morph(&morph.name);
        }
        if let Some(original) = &mut mirrored.original {
            original.clip = Arc::new(original.clip.mirrored());
        }
        mirrored
    }
}

fn on_other_side<T>(bone: &Named<T>, track: T) -> Named<T> {
    match bone.role {
        Some(role) => Named::of_role(role.mirrored(), track),
        None => Named { name: mirrored_name(&bone.name).unwrap_or_else(|| bone.name.clone()), track, ..*bone },
    }
}

fn flipped(track: &BoneTrack) -> BoneTrack {
    let mut track = track.clone();
    for key in &mut track.rotations {
        let [x, y, z, w] = key.rotation;
        key.rotation = [x, -y, -z, w];
    }
    for key in &mut track.translations {
        key.offset.x = -key.offset.x;
    }
    track.as_keyed = track.as_keyed.map(|as_keyed| Arc::new(flipped(&as_keyed)));
    track
}
