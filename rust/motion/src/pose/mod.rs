//! Poses a virtual MMD rig that has the avatar's own joints, then hands each humanoid bone its rotation.

mod figure;
mod forward;
mod leg_ik;
mod legs;
mod options;
mod retarget;

use std::sync::Arc;

use glam::{Quat, Vec3A};

pub use options::{FootIkMode, PoseOptions};
pub use retarget::Pose;

use crate::FRAMES_PER_SECOND;
use crate::body_adjust::BodyAdjust;
use crate::clip::{Clip, Sampler};
use crate::humanoid::{PerBone, Side};
use crate::rig::Rig;
use figure::Figure;
use legs::IkSwitches;
use retarget::Retarget;

/// One clip bound to one avatar. A pose depends on the time alone, and solving allocates nothing.
pub struct Solver {
    sampler: Sampler,
    figure: Figure,
    switches: [IkSwitches; 2],
    posed: Posed,
    retarget: Retarget,
}

/// The virtual rig at one time, in the dancer's space.
struct Posed {
    /// Each bone's turn from the stance. Bones that the avatar lacks are here too, and so pass theirs on.
    turns: PerBone<Quat>,
    /// The Spine joint, about which both halves of the body turn.
    waist: Vec3A,
    feet: [FootTarget; 2],
}

#[derive(Clone, Copy, Default)]
struct FootTarget {
    ankle: Vec3A,
    /// From the ankle's target to the toe's.
    toe: Vec3A,
    turn: Quat,
}

impl Solver {
    pub fn new(clip: &Arc<Clip>, rig: &Rig, adjust: &BodyAdjust, options: &PoseOptions) -> Self {
        let figure = Figure::new(rig, adjust, options);
        Self {
            sampler: Sampler::new(clip, |bone| forward::has_effect(bone, rig)),
            switches: Side::BOTH.map(|side| IkSwitches::new(clip, options.foot_ik, side)),
            posed: Posed { turns: PerBone::default(), waist: Vec3A::ZERO, feet: Default::default() },
            retarget: Retarget::new(rig, &figure),
            figure,
        }
    }

    pub fn solve(&mut self, seconds: f64) -> &Pose {
        let frame = frame_at(seconds);
        self.sampler.seek(frame);
        forward::pose(&self.sampler, &self.figure, &mut self.posed);
        for side in Side::BOTH {
            legs::finish(&self.sampler, &self.figure, self.switches[side as usize].at(frame), side, &mut self.posed);
        }
        self.retarget.apply(&self.posed)
    }

    /// The pose last solved.
    pub fn pose(&self) -> &Pose {
        self.retarget.pose()
    }
}

/// Always finite and never negative, as the tracks require.
pub fn frame_at(seconds: f64) -> f32 {
    if seconds > 0.0 { (seconds * FRAMES_PER_SECOND).min(1e10) as f32 } else { 0.0 }
}
