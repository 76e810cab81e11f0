//! Poses a virtual MMD rig that has the avatar's own joints, then hands each humanoid bone its rotation.

mod blend;
mod body;
mod body_ik;
pub mod face;
mod forward;
mod gaze;
pub mod ground;
mod leg_ik;
mod legs;
mod options;
mod profile;
mod retarget;
mod root_motion;
pub mod springs;
pub mod trackers;

use std::sync::Arc;

use glam::{Quat, Vec3A};

pub use blend::{Blend, Ingredient};
pub use body::Body;
pub use body_ik::BodyIk;
pub use options::{FootIkMode, PoseOptions};
pub use retarget::Pose;
pub use root_motion::Travel;

use crate::avatar::GazeModel;
use crate::avatar::Rig;
use crate::clip::frame_at;
use crate::clip::{Clip, Sampler};
use crate::formats::body_adjust::BodyAdjust;
use crate::humanoid::{PerBone, Side};
use crate::mmd::MmdBone;
use crate::pose::ground::Lift;
use gaze::Gaze;
use ground::apply as lift;
use legs::IkSwitches;
use profile::RetargetProfile;
use retarget::Retarget;

/// One clip bound to one avatar. A pose depends on the time alone, and solving allocates nothing.
pub struct Solver {
    /// In the dancer's space. Without one, the eyes follow the motion.
    pub gaze_target: Option<Vec3A>,
    pub lift: Lift,
    gaze: Gaze,
    looks: [f32; 4],
    soles: [f32; 2],
    sampler: Sampler,
    profile: RetargetProfile,
    switches: [IkSwitches; 2],
    posed: Posed,
    retarget: Retarget,
}

/// The virtual rig at one time, in the dancer's space.
struct Posed {
    /// Each bone's rotation from the stance. Bones that the avatar lacks are here too, and so pass theirs on.
    rotations: PerBone<Quat>,
    /// The Spine joint, about which both halves of the body turn.
    waist: Vec3A,
    feet: [FootTarget; 2],
}

#[derive(Clone, Copy, Default)]
struct FootTarget {
    ankle: Vec3A,
    /// From the ankle's target to the toe's.
    toe: Vec3A,
    rotation: Quat,
}

impl Solver {
    pub fn new(clip: &Arc<Clip>, rig: &Rig, adjust: &BodyAdjust, options: &PoseOptions) -> Self {
        let profile = RetargetProfile::new(rig, adjust, options, clip.rest);
        Self {
            gaze_target: None,
            lift: Lift::default(),
            gaze: Gaze::new(rig, None, clip.eyes_are_gaze),
            soles: [0.0; 2],
            looks: [0.0; 4],
            sampler: Sampler::of_rig(clip, |bone| forward::has_effect(bone, rig, false)),
            switches: Side::BOTH.map(|side| IkSwitches::new(clip, options.foot_ik, side)),
            posed: Posed { rotations: PerBone::default(), waist: Vec3A::ZERO, feet: Default::default() },
            retarget: Retarget::new(rig, &profile),
            profile,
        }
    }

    /// Keeps the eyes within an avatar's ranges.
    pub fn with_gaze(mut self, clip: &Clip, rig: &Rig, model: Option<GazeModel>) -> Self {
        self.gaze = Gaze::new(rig, model, clip.eyes_are_gaze);
        if model.is_some_and(|model| model.by_expression) {
            self.sampler = Sampler::of_rig(clip, |bone| forward::has_effect(bone, rig, true));
        }
        self
    }

    /// The names of the clip's moving bones that show nowhere on the avatar.
    pub fn unmatched(clip: &Clip, rig: &Rig, looks_by_expression: bool) -> Vec<String> {
        clip.moving_bones(|bone| !forward::has_effect(bone, rig, looks_by_expression))
    }

    /// The gaze last solved, as the weights of lookLeft, lookRight, lookUp and lookDown.
    pub fn looks(&self) -> [f32; 4] {
        self.looks
    }

    /// Drops the tracks that do not move the legs, for a solver that only `stance_at` is asked of.
    pub fn for_legs_only(mut self, clip: &Clip) -> Self {
        self.sampler = Sampler::of_rig(clip, MmdBone::moves_legs);
        self
    }

    pub fn solve(&mut self, seconds: f64) -> &Pose {
        self.pose_on_the_flat(seconds);
        self.stand();
        self.looks = self.gaze.apply(self.gaze_target, &mut self.posed);
        self.retarget.apply(&self.posed)
    }

    /// The clip's part in a blend: on the flat, with its own gaze.
    pub fn body_at(&mut self, seconds: f64) -> Body {
        self.pose_on_the_flat(seconds);
        let looks = self.gaze.apply(None, &mut self.posed);
        Body {
            rotations: PerBone::from_fn(|bone| self.posed.rotations[bone] * self.profile.stance[bone]),
            waist: self.posed.waist,
            looks,
        }
    }

    /// Takes a body in place of the clip's, and adds the ground and the gaze target to it.
    pub fn solve_body(&mut self, body: &Body) -> &Pose {
        self.posed.rotations = PerBone::from_fn(|bone| body.rotations[bone] * self.profile.stance[bone].conjugate());
        self.posed.waist = body.waist;
        self.stand();
        self.looks = self.gaze_target.map_or(body.looks, |target| self.gaze.apply(Some(target), &mut self.posed));
        self.retarget.apply(&self.posed)
    }

    #[inline]
    fn pose_on_the_flat(&mut self, seconds: f64) {
        let waist = self.pose_lower_body(seconds);
        forward::pose_upper(&self.sampler, &self.profile, waist, &mut self.posed);
    }

    #[inline]
    fn stand(&mut self) {
        self.soles = lift::soles(&self.profile, &self.posed);
        lift::apply(&self.lift, &self.profile, &mut self.posed);
    }

    /// How far each foot was off the ground when last solved, in metres.
    pub fn soles(&self) -> [f32; 2] {
        self.soles
    }

    /// On the flat: the point between the hip joints, and each ankle with its foot's rotation.
    pub(crate) fn stance_at(&mut self, seconds: f64) -> (Vec3A, [(Vec3A, Quat); 2]) {
        self.pose_lower_body(seconds);
        lift::stance(&self.profile, &self.posed)
    }

    /// On the flat. Returns the rotation of 腰.
    fn pose_lower_body(&mut self, seconds: f64) -> Quat {
        let frame = frame_at(seconds);
        self.sampler.seek(frame);
        let waist = forward::pose_lower(&self.sampler, &self.profile, &mut self.posed);
        for side in Side::BOTH {
            legs::finish(&self.sampler, &self.profile, self.switches[side as usize].at(frame), side, &mut self.posed);
        }
        waist
    }

    /// Takes what a solver of the same clip, rig and options has solved.
    pub fn copy_pose(&mut self, other: &Self) {
        (self.looks, self.soles) = (other.looks, other.soles);
        self.retarget.copy_pose(other.pose());
    }

    /// The pose last solved.
    pub fn pose(&self) -> &Pose {
        self.retarget.pose()
    }
}
