//! A clip that is bound to an avatar, with the plan of its contacts there.

use std::sync::Arc;

use glam::{Quat, Vec3A};

use super::Retargeter;
use super::body::RigPose;
use super::contacts::{Correction, Plan, move_wrist};
use super::heading::Heading;
use super::sample::ClipInstance;
use crate::clip::Clip;
use crate::humanoid::Side;
use crate::mmd::MmdBone;

pub struct FittedClip {
    pub clip: Arc<Clip>,
    retargeter: Arc<Retargeter>,
    instance: ClipInstance,
    plan: Option<Arc<Plan>>,
    /// The turning to take out of each pose.
    heading: Option<Heading>,
}

impl FittedClip {
    /// Only the bones that `wanted` accepts are sampled.
    pub fn new(clip: &Arc<Clip>, retargeter: &Arc<Retargeter>, wanted: impl Fn(MmdBone) -> bool) -> Self {
        let (instance, plan) = (ClipInstance::new(clip, retargeter, wanted), retargeter.plan(clip));
        let heading = retargeter.options().keeps_heading.then(|| Heading::new(clip));
        Self { clip: clip.clone(), retargeter: retargeter.clone(), instance, plan, heading }
    }

    pub fn has_plan(&self) -> bool {
        self.plan.is_some()
    }

    pub fn sample(&mut self, frame: f32, posed: &mut RigPose) {
        let (correction, profile) = (self.seek(frame), self.retargeter.profile(self.instance.rest));
        self.instance.pose(profile, &correction.legs, posed);
        for (side, offset) in Side::BOTH.into_iter().zip(correction.wrists) {
            if offset != Vec3A::ZERO {
                move_wrist(profile, posed, side, posed.chest() * offset);
            }
        }
        self.remove_heading(frame, posed);
    }

    /// Poses the hips and the legs only.
    pub fn sample_legs(&mut self, frame: f32, posed: &mut RigPose) {
        let correction = self.seek(frame);
        self.instance.pose_legs(self.retargeter.profile(self.instance.rest), &correction.legs, posed);
        self.remove_heading(frame, posed);
    }

    fn remove_heading(&self, frame: f32, posed: &mut RigPose) {
        if let Some(heading) = &self.heading {
            posed.rotate(Quat::from_rotation_y(-heading.at(frame)));
        }
    }

    fn seek(&mut self, frame: f32) -> Correction {
        self.instance.seek(frame);
        self.plan.as_ref().map(|plan| plan.at(frame, &self.clip, &self.retargeter)).unwrap_or_default()
    }
}
