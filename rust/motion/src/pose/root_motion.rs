//! How far a clip carries the body across the floor.

use glam::{Quat, Vec3A};

use super::Retargeter;
use crate::clip::{Clip, Sampler, frame_at};
use crate::mmd::Trunk;

/// The bones whose translation moves the whole body, from the root outward.
const CARRIERS: [Trunk; 4] = [Trunk::Root, Trunk::Center, Trunk::Groove, Trunk::Waist];

/// What `PoseOptions::in_place` leaves out of a pose, in the dancer's space.
pub struct RootMotion {
    sampler: Sampler,
    scale: Vec3A,
    /// The travel from the clip's start to its end.
    pub per_lap: Vec3A,
}

impl RootMotion {
    pub fn new(clip: &Clip, retargeter: &Retargeter) -> Self {
        Self::with_scale(clip, retargeter.profile(clip.rest).root_motion_scale)
    }

    /// `scale` is in metres per MMD unit.
    pub(super) fn with_scale(clip: &Clip, scale: Vec3A) -> Self {
        let sampler = Sampler::new(&CARRIERS.map(|bone| clip.bone(bone.into())));
        let mut own = Self { sampler, scale, per_lap: Vec3A::ZERO };
        own.per_lap = own.at(clip.length()) - own.at(0.0);
        own
    }

    pub fn at(&mut self, seconds: f64) -> Vec3A {
        self.sampler.seek(frame_at(seconds));
        let (mut rotation, mut travel) = (Quat::IDENTITY, Vec3A::ZERO);
        for slot in 0..CARRIERS.len() {
            travel += rotation * self.sampler.offset(slot);
            rotation *= self.sampler.rotation(slot);
        }
        self.scale * travel
    }
}
