//! A clip with left and right swapped.

use std::sync::Arc;

use super::{BoneTrack, Clip};
use crate::mmd::MmdBone;
use crate::mmd::morphs::mirrored_morph;

impl Clip {
    /// The body and the face. Camera and light keys stay as they are.
    pub fn mirrored(&self) -> Self {
        let mut mirrored = self.clone();
        for bone in MmdBone::all() {
            mirrored.bones[bone.mirrored().index()] = self.bone(bone).map(|track| Arc::new(flipped(track)));
            mirrored.switches[bone.mirrored().index()] = self.switch(bone).cloned();
        }
        for morph in &mut mirrored.morphs {
            morph.name = mirrored_morph(&morph.name);
        }
        mirrored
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
    track
}
