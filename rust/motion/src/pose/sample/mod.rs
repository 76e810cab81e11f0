//! The sample pass: a clip at one time, on the virtual rig and on flat ground.

mod forward;
mod legs;

use glam::Quat;

pub use forward::has_effect;

use super::Retargeter;
use super::body::RigPose;
use super::profile::RetargetProfile;
use crate::clip::{Clip, RestPose, Sampler};
use crate::humanoid::Side;
use crate::mmd::MmdBone;
use legs::IkSwitches;

/// A clip that is bound to a rig. Its pose depends on the frame alone, and sampling allocates nothing.
pub struct ClipInstance {
    pub rest: RestPose,
    sampler: Sampler,
    switches: [IkSwitches; 2],
}

impl ClipInstance {
    /// Only the bones that `wanted` accepts are sampled.
    pub fn new(clip: &Clip, retargeter: &Retargeter, wanted: impl Fn(MmdBone) -> bool) -> Self {
        // This builds the lazy profile at bind time, so that no frame has to.
        retargeter.profile(clip.rest);
        Self {
            rest: clip.rest,
            sampler: Sampler::of_rig(clip, wanted),
            switches: Side::BOTH.map(|side| IkSwitches::new(clip, retargeter.options().foot_ik, side)),
        }
    }

    pub fn sample(&mut self, frame: f32, profile: &RetargetProfile, posed: &mut RigPose) {
        let waist = self.sample_legs(frame, profile, posed);
        forward::pose_upper(&self.sampler, profile, waist, posed);
    }

    /// Poses the hips and the legs only. Returns the rotation of 腰.
    pub fn sample_legs(&mut self, frame: f32, profile: &RetargetProfile, posed: &mut RigPose) -> Quat {
        self.sampler.seek(frame);
        let (waist, targets) = forward::pose_lower(&self.sampler, profile, posed);
        for side in Side::BOTH {
            let ik = self.switches[side as usize].at(frame);
            legs::pose_leg(&self.sampler, profile, ik, targets[side as usize], side, posed);
        }
        waist
    }
}
