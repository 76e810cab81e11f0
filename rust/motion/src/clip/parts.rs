//! Tells what a clip is for, and takes one part of it.

use std::sync::Arc;

use glam::Vec3;

use super::{BoneTrack, Clip, Named, RestPose, Track};
use crate::FRAMES_PER_SECOND;
use crate::humanoid::Side;
use crate::mmd::{Limb, MmdBone, Trunk};

impl Clip {
    /// Whether a bone that carries the trunk or a limb is animated. A pose that is only held does not count, since a
    /// face motion may have been saved with one.
    pub fn is_dance(&self) -> bool {
        MmdBone::all().any(|bone| !is_detail(bone) && self.bone(bone).is_some_and(|track| track.changes()))
    }

    /// Whether any bone of the standard rig is away from its rest at any time.
    pub fn poses_body(&self) -> bool {
        MmdBone::all().any(|bone| !bone.is_eye() && self.moves(bone))
    }

    /// Where the body stands on the first key, in MMD units.
    pub fn start_position(&self) -> Vec3 {
        let carriers = [Trunk::Root, Trunk::Center].into_iter().filter_map(|bone| self.bone(bone.into()));
        carriers.map(|track| track.translations[0].offset).sum()
    }

    /// Only the morphs, eyes, head and fingers that move. MMD saves a key for everything else too, which would still an
    /// earlier motion.
    pub fn face(&self) -> Self {
        let bones = self.bones.iter().filter(|bone| bone.track.changes() && bone.role.is_some_and(is_detail));
        let morphs = self.morphs.iter().filter(|morph| morph.moves()).cloned().collect();
        let mut face = Self { morphs, rest: self.rest, eyes_are_gaze: self.eyes_are_gaze, ..Self::default() };
        face.spelling.clone_from(&self.spelling);
        face.set_bones(bones.cloned().collect());
        face
    }

    /// The same clip with other keys for its body, which start from MMD's stance and use no IK.
    pub fn with_keyed_body(&self, body: impl IntoIterator<Item = (MmdBone, BoneTrack)>) -> Self {
        let mut clip = Self { rest: RestPose::Mmd, performer: None, original: None, ..self.clone() };
        let others = self.bones.iter().filter(|bone| bone.role.is_none_or(MmdBone::is_eye)).cloned();
        clip.set_bones(
            body.into_iter().map(|(role, track)| Named::of_role(role, Arc::new(track))).chain(others).collect(),
        );
        clip.switches.retain(|switch| switch.role.is_none());
        for role in Side::BOTH.into_iter().flat_map(|side| [Limb::LegIk.on(side), Limb::ToeIk.on(side)]) {
            clip.switches.push(Named::of_role(role, Track::new(vec![(0.0, false)])));
        }
        clip
    }

    /// Only the light and its shadow.
    pub fn lighting(&self) -> Self {
        Self { light: self.light.clone(), shadow: self.shadow.clone(), ..Self::default() }
    }

    /// The same keys, played `speed` times as fast. `speed` must be positive.
    pub fn retimed(self: &Arc<Self>, speed: f32) -> Self {
        let mut clip = Self::clone(self);
        for bone in &mut clip.bones {
            bone.track = Arc::new(bone.track.retimed(speed));
        }
        for switch in clip.switches.iter_mut().chain(&mut clip.physics_switches) {
            switch.track = switch.track.retimed(speed);
        }
        for morph in &mut clip.morphs {
            morph.weights = morph.weights.retimed(speed);
        }
        (clip.camera, clip.light) = (self.camera.retimed(speed), self.light.retimed(speed));
        (clip.shadow, clip.visibility) = (self.shadow.retimed(speed), self.visibility.retimed(speed));
        clip.camera_frame /= speed;
        clip.original = Some(self.original_of_edit(0.0, speed));
        clip
    }

    pub fn has_hide_keys(&self) -> bool {
        self.visibility.keys().iter().any(|key| !key.1)
    }

    /// Whether a hide key is in force. A clip that never shows its model is taken to be saved so by mistake.
    pub fn hides_at(&self, seconds: f64) -> bool {
        let keys = self.visibility.keys();
        // A time that is given in seconds may fall just short of its key.
        let frame = (seconds * FRAMES_PER_SECOND + 1e-4) as f32;
        self.visibility.step(frame) == Some(&false) && (keys[0].0 > 0.0 || keys.iter().any(|key| key.1))
    }
}

impl<T: Clone> Track<T> {
    fn retimed(&self, speed: f32) -> Self {
        Self::new(self.keys().iter().map(|(frame, value)| (frame / speed, value.clone())).collect())
    }
}

/// The bones that people key in a file of their own, to be laid over a dance.
fn is_detail(bone: MmdBone) -> bool {
    let is_head = [Trunk::Neck, Trunk::Head].map(MmdBone::from).contains(&bone);
    is_head || bone.is_eye() || bone.limb().is_some_and(|(limb, _)| Limb::FINGERS.contains(&limb))
}
