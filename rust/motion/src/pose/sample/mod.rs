//! The sample pass: a clip at one time, on the virtual rig and on flat ground.

mod forward;
mod legs;

use glam::Quat;

pub use forward::has_effect;
pub use legs::{LegFit, LegGoal, leg_of, move_ankle};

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
    frame: f32,
}

#[derive(Clone, Copy, Default)]
pub struct Legs {
    /// The rotation of 腰.
    waist: Quat,
    /// `None` for a leg whose IK is off.
    pub goals: [Option<LegGoal>; 2],
}

impl ClipInstance {
    /// Only the bones that `wanted` accepts are sampled.
    pub fn new(clip: &Clip, retargeter: &Retargeter, wanted: impl Fn(MmdBone) -> bool) -> Self {
        // This builds the lazy profile at bind time, so that no frame has to.
        retargeter.profile(clip.rest);
        Self {
            rest: clip.rest,
            sampler: Sampler::of_rig(clip, wanted),
            switches: Side::BOTH.map(|side| IkSwitches::new(clip, retargeter, side)),
            frame: 0.0,
        }
    }

    /// Reads the keys that the next poses are made from.
    pub fn seek(&mut self, frame: f32) {
        self.sampler.seek(frame);
        self.frame = frame;
    }

    pub fn pose(&self, profile: &RetargetProfile, fit: &LegFit, posed: &mut RigPose) -> Legs {
        let legs = self.pose_legs(profile, fit, posed);
        forward::pose_upper(&self.sampler, profile, legs.waist, posed);
        legs
    }

    /// Poses the hips and the legs only.
    pub fn pose_legs(&self, profile: &RetargetProfile, fit: &LegFit, posed: &mut RigPose) -> Legs {
        let (waist, targets) = forward::pose_lower(&self.sampler, profile, posed);
        posed.waist.y += fit.body;
        let goals = Side::BOTH.map(|side| {
            let (ik, index) = (self.switches[side as usize].at(self.frame), side as usize);
            legs::pose_leg(&self.sampler, profile, ik, targets[index], fit, side, posed)
        });
        Legs { waist, goals }
    }
}
