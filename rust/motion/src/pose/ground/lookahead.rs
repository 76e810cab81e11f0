//! A clip's legs at times other than the one that is showing.

use std::sync::Arc;

use glam::{Quat, Vec3A};

use super::apply::stance;
use crate::clip::{Clip, frame_at};
use crate::mmd::MmdBone;
use crate::pose::Retargeter;
use crate::pose::body::RigPose;
use crate::pose::fitted_clip::FittedClip;

pub struct Lookahead {
    retargeter: Arc<Retargeter>,
    legs: FittedClip,
    posed: RigPose,
}

impl Lookahead {
    pub fn new(clip: &Arc<Clip>, retargeter: &Arc<Retargeter>) -> Self {
        let legs = FittedClip::new(clip, retargeter, MmdBone::moves_legs);
        Self { retargeter: retargeter.clone(), legs, posed: RigPose::default() }
    }

    /// The stance on flat ground: the point between the hip joints, and each ankle with its foot's rotation.
    pub fn stance_at(&mut self, seconds: f64) -> (Vec3A, [(Vec3A, Quat); 2]) {
        let profile = self.retargeter.profile(self.legs.clip.rest);
        self.legs.sample_legs(frame_at(seconds), &mut self.posed);
        stance(profile, &self.posed)
    }
}
