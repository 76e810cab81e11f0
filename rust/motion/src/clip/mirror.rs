//! A clip with left and right swapped.

use std::sync::Arc;

use super::{BoneTrack, Clip};
use crate::face::mirrored_morph;
use crate::mmd_bone::MmdBone;

impl Clip {
    /// The body and the face. Camera and light keys stay as they are.
    pub fn mirrored(&self) -> Self {
        let mut mirrored = self.clone();
        for bone in MmdBone::all() {
            mirrored.bones[bone.mirrored().index()] = self.bone(bone).map(|track| Arc::new(flipped(track)));
            mirrored.switches[bone.mirrored().index()] = self.switch(bone).cloned();
        }
        mirrored.morphs.iter_mut().for_each(|morph| morph.name = mirrored_morph(&morph.name));
        mirrored
    }
}

fn flipped(track: &BoneTrack) -> BoneTrack {
    let mut track = track.clone();
    for turn in &mut track.turns {
        let [x, y, z, w] = turn.rotation;
        turn.rotation = [x, -y, -z, w];
    }
    track.shifts.iter_mut().for_each(|shift| shift.offset.x = -shift.offset.x);
    track
}
