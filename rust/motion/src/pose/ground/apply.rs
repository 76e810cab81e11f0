//! The ground pass: adds the terrain to a finished pose.

use glam::{Quat, Vec2, Vec3A, Vec3Swizzles};

use crate::humanoid::HumanBone::*;
use crate::humanoid::Side;
use crate::math::tilt_onto;
use crate::pose::body::RigPose;
use crate::pose::ground::Lift;
use crate::pose::leg_ik::SAFE_STRAIGHTNESS;
use crate::pose::profile::RetargetProfile;
use crate::pose::sample::{leg_of, move_ankle};

/// The point between the hip joints, and each ankle with its foot's rotation.
pub fn stance(profile: &RetargetProfile, posed: &RigPose) -> (Vec3A, [(Vec3A, Quat); 2]) {
    let hips = profile.sides.each_ref().map(|half| posed.waist + posed.rotations[Hips] * half.to_hip_joint);
    let feet = Side::BOTH
        .map(|side| (hips[side as usize] + leg_of(profile, posed, side).0, posed.rotations[LeftFoot.on(side)]));
    (hips[0].midpoint(hips[1]), feet)
}

/// Where a foot is on flat ground, in metres from its rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct FootPlace {
    pub ankle: Vec3A,
    /// The height of the heel or the toe, whichever is lower.
    pub sole: f32,
}

/// `heels` are relative to the ankles, at rest.
pub fn foot_places(profile: &RetargetProfile, heels: [Vec3A; 2], posed: &RigPose) -> [FootPlace; 2] {
    let (_, feet) = stance(profile, posed);
    [0, 1].map(|side| {
        let ((ankle, rotation), half) = (feet[side], &profile.sides[side]);
        let ankle = ankle - half.ankle;
        let [heel, toe] = [heels[side], half.to_toe].map(|end| (rotation * end).y - end.y);
        FootPlace { ankle, sole: ankle.y + heel.min(toe).min(0.0) }
    })
}

/// Raises the body and the feet, and tilts the soles.
pub fn apply(lift: &Lift, profile: &RetargetProfile, posed: &mut RigPose) {
    let body = Side::BOTH.into_iter().map(|side| highest_body(lift, profile, posed, side)).fold(lift.body, f32::min);
    posed.waist.y += body;
    for side in Side::BOTH {
        let (shift, slope) = (lift.shifts[side as usize], lift.slopes[side as usize]);
        move_ankle(profile, posed, side, Vec3A::new(shift.x, lift.feet[side as usize] - body, shift.y));
        if slope != Vec2::ZERO {
            let tilt = tilt_onto(slope);
            for bone in [LeftFoot.on(side), LeftToes.on(side)] {
                posed.rotations[bone] = tilt * posed.rotations[bone];
            }
        }
    }
}

/// The body's lift, less what a foot that is held back needs in order to stay in reach.
fn highest_body(lift: &Lift, profile: &RetargetProfile, posed: &RigPose, side: Side) -> f32 {
    let shift = lift.shifts[side as usize];
    if shift == Vec2::ZERO {
        return f32::MAX;
    }
    let (span, leg) = (leg_of(profile, posed, side).0, &profile.sides[side as usize].leg);
    let length = span.length().max(leg.length(SAFE_STRAIGHTNESS));
    let depth = (length * length - (span.xz() + shift).length_squared()).max(0.0).sqrt();
    lift.body + (depth - span.y.abs()).max(-shift.length())
}
