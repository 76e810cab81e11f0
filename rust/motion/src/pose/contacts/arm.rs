//! Two-bone IK that moves a wrist, and keeps the elbow's swivel and the hand's orientation.

use glam::{Quat, Vec3A};

use crate::humanoid::HumanBone::*;
use crate::humanoid::Side;
use crate::math::arc;
use crate::pose::body::RigPose;
use crate::pose::profile::RetargetProfile;

/// As a share of the upper arm. An elbow that is nearer than this to a straight line has no swivel to speak of.
const STRAIGHT: f32 = 0.3;
/// An elbow pops as it straightens, so a wrist is never moved beyond this share of the arm's length.
const MAX_STRETCH: f32 = 0.99;
/// An elbow folds to about 30°.
const MIN_STRETCH: f32 = 0.27;

/// An arm as it is keyed. Its vectors may be in any axes.
#[derive(Clone, Copy)]
pub struct Arm {
    /// From the shoulder to the elbow and to the wrist.
    pub elbow: Vec3A,
    pub wrist: Vec3A,
    /// The way that the point of the elbow faces.
    back: Vec3A,
    upper: f32,
    forearm: f32,
}

impl Arm {
    /// `rotation` is the upper arm's, from its rest.
    pub fn new(upper: Vec3A, forearm: Vec3A, rotation: Quat) -> Self {
        let back = rotation * Vec3A::NEG_Z;
        Self { elbow: upper, wrist: upper + forearm, back, upper: upper.length(), forearm: forearm.length() }
    }

    /// The least and the greatest distance from shoulder to wrist. The keyed one is always within them.
    pub fn range(&self) -> (f32, f32) {
        let (keyed, length) = (self.wrist.length(), self.upper + self.forearm);
        let folded = (MIN_STRETCH * length).max(1.05 * (self.upper - self.forearm).abs());
        (folded.min(keyed), (MAX_STRETCH * length).max(keyed))
    }

    /// The elbow when the wrist is `distance` from the shoulder, on the line that it is keyed on.
    fn bent_elbow(&self, distance: f32) -> Vec3A {
        let axis = self.wrist.normalize_or(Vec3A::NEG_Y);
        let along = (self.upper * self.upper - self.forearm * self.forearm + distance * distance) / (2.0 * distance);
        let radius = (self.upper * self.upper - along * along).max(0.0).sqrt();
        let keyed = self.elbow.reject_from_normalized(axis);
        // A straight arm bends the way that elbows do.
        let straightness = (1.0 - keyed.length() / (STRAIGHT * self.upper)).max(0.0);
        let bias = self.back.reject_from_normalized(axis) * (straightness * (radius - keyed.length()).max(0.0));
        axis * along + (keyed + bias).normalize_or_zero() * radius
    }

    /// The elbow when the wrist is at a point within its range.
    pub fn elbow_for(&self, wrist: Vec3A) -> Vec3A {
        arc(self.wrist, wrist) * self.bent_elbow(wrist.length().max(1e-6))
    }
}

/// Moves a wrist by `offset`, in the dancer's axes, or as far as the arm reaches.
pub fn move_wrist(profile: &RetargetProfile, posed: &mut RigPose, side: Side, offset: Vec3A) {
    let [upper_bone, forearm_bone] = [LeftUpperArm, LeftLowerArm].map(|bone| bone.on(side));
    let half = &profile.sides[side as usize];
    let (upper, forearm) = (posed.rotations[upper_bone] * half.upper_arm, posed.rotations[forearm_bone] * half.forearm);
    let arm = Arm::new(upper, forearm, posed.rotations[upper_bone] * profile.stance[upper_bone]);
    let (wrist, (nearest, furthest)) = (arm.wrist + offset, arm.range());
    let distance = wrist.length().max(nearest).min(furthest).max(1e-6);
    let (elbow, swing) = (arm.bent_elbow(distance), arc(arm.wrist, wrist));
    let bent_forearm = arm.wrist.normalize_or_zero() * distance - elbow;
    posed.rotations[upper_bone] = swing * arc(upper, elbow) * posed.rotations[upper_bone];
    posed.rotations[forearm_bone] = swing * arc(forearm, bent_forearm) * posed.rotations[forearm_bone];
}
