//! Keeps the hands of a blend out of the body. Each clip's own are clear of it, but a pose between two need not be.

use glam::Vec3A;

use super::keep_out::{ArmProbes, Solids};
use super::{move_wrist, touch};
use crate::humanoid::HumanBone::*;
use crate::humanoid::Side;
use crate::math::ramp;
use crate::pose::Layer;
use crate::pose::body::RigPose;
use crate::pose::figure::{Figure, Part};
use crate::pose::profile::RetargetProfile;

/// `figure` is the avatar's, and need not be posed.
pub fn keep_blend_out(layers: &[Layer], profile: &RetargetProfile, figure: &mut Figure, posed: &mut RigPose) {
    let strengths = Side::BOTH.map(|side| strength(layers, side));
    if strengths == [0.0; 2] {
        return;
    }
    figure.set(posed);
    let (chest, shape) = (posed.chest(), &figure.shape);
    let solids = Solids::new(figure, chest);
    for (side, strength) in Side::BOTH.into_iter().zip(strengths) {
        // With no source to follow, the way out is from the middle of the part. It leans forward so that a hand which
        // crosses that middle goes round the front, and does not jump.
        let way_out = |part| (touch::way_out(figure, part, side) + chest * Vec3A::Z * 0.8).normalize();
        let arm = ArmProbes::new(figure, chest, side, [Part::Head, Part::Trunk].map(way_out), 0.0);
        let offset = arm.ease_hand_out(&solids, shape) * strength;
        if offset != Vec3A::ZERO {
            move_wrist(profile, posed, side, chest * offset);
        }
    }
}

/// It is 0 where one clip has the arm and all that it could hit, and for a hand that no clip moves.
fn strength(layers: &[Layer], side: Side) -> f32 {
    let bones = [Hips, Spine, Chest, Neck, Head, LeftUpperArm.on(side), LeftLowerArm.on(side), LeftHand.on(side)];
    let (mut agreement, mut unkeyed) = (0.0f32, 0.0);
    for layer in layers {
        agreement = agreement.max(bones.iter().map(|&bone| layer.weights[bone]).fold(1.0, f32::min));
        if layer.clip().is_none() {
            unkeyed += layer.weights[LeftHand.on(side)];
        }
    }
    ramp(1.0, 0.9, agreement) * (1.0 - unkeyed).max(0.0)
}
