//! How far a clip carries the body across the floor.

use glam::{Quat, Vec3A};

use super::PoseOptions;
use super::profile::RetargetProfile;
use crate::avatar::Rig;
use crate::clip::frame_at;
use crate::clip::{Clip, Sampler};
use crate::formats::body_adjust::BodyAdjust;
use crate::mmd::Trunk;

const CARRIERS: [Trunk; 4] = [Trunk::Root, Trunk::Center, Trunk::Groove, Trunk::Waist];

/// What `PoseOptions::in_place` leaves out of a pose.
pub struct Travel {
    sampler: Sampler,
    scale: Vec3A,
    /// From the clip's start to its end.
    pub per_lap: Vec3A,
}

impl Travel {
    pub fn new(clip: &Clip, rig: &Rig, options: &PoseOptions) -> Self {
        let profile =
            RetargetProfile::new(rig, &BodyAdjust::default(), &PoseOptions { in_place: false, ..*options }, clip.rest);
        let sampler = Sampler::of_rig(clip, |bone| CARRIERS.iter().any(|&carrier| bone == carrier.into()));
        let mut travel = Self { sampler, scale: profile.move_scale.with_y(0.0), per_lap: Vec3A::ZERO };
        travel.per_lap = travel.at(clip.length()) - travel.at(0.0);
        travel
    }

    pub fn at(&mut self, seconds: f64) -> Vec3A {
        self.sampler.seek(frame_at(seconds));
        let step = |(rotation, travel): (Quat, Vec3A), bone: Trunk| {
            (rotation * self.sampler.rotation(bone), travel + rotation * self.sampler.offset(bone))
        };
        self.scale * CARRIERS.into_iter().fold((Quat::IDENTITY, Vec3A::ZERO), step).1
    }
}
