//! The keyed pose: MMD's hierarchy from the root outward, before IK.

use glam::{Quat, Vec3A};

use crate::avatar::Rig;
use crate::clip::Sampler;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::Side;
use crate::mmd::{Limb, MmdBone, Trunk};
use crate::pose::body::RigPose;
use crate::pose::profile::RetargetProfile;

/// Where a leg's IK aims, in the dancer's space.
#[derive(Clone, Copy)]
pub struct FootTarget {
    pub ankle: Vec3A,
    /// From the ankle's target to the toe's.
    pub toe: Vec3A,
    pub rotation: Quat,
}

/// Whether a bone's keys have any effect on this avatar.
pub fn has_effect(bone: MmdBone, rig: &Rig, looks_by_expression: bool) -> bool {
    let has_eyes = looks_by_expression || rig.has(LeftEye) || rig.has(RightEye);
    match bone.limb() {
        Some((Limb::Eye, _)) => has_eyes,
        Some((Limb::ToeEx, side)) => rig.has(LeftToes.on(side)),
        Some((limb, side)) => match Limb::FINGERS.iter().position(|&finger| finger == limb) {
            Some(joint) => (joint..joint / 3 * 3 + 3).any(|outward| rig.has(finger_bone(outward, side))),
            None => true,
        },
        None => bone != Trunk::BothEyes.into() || has_eyes,
    }
}

#[inline]
fn finger_bone(joint: usize, side: Side) -> HumanBone {
    HumanBone::ALL[LeftThumbMetacarpal.on(side) as usize + joint]
}

/// Poses the root and the hips. Returns the rotation of 腰, and the feet's targets.
pub fn pose_lower(keys: &Sampler, profile: &RetargetProfile, posed: &mut RigPose) -> (Quat, [FootTarget; 2]) {
    // Rotation about the pivots is already in the avatar's own proportions, so only keyed offsets are scaled.
    let (mut rotation, mut pivoted, mut travel) = (Quat::IDENTITY, Vec3A::ZERO, Vec3A::ZERO);
    for (bone, to_next) in [Trunk::Root, Trunk::Center, Trunk::Groove, Trunk::Waist].into_iter().zip(profile.pivots) {
        travel += rotation * keys.offset(bone);
        rotation *= keys.rotation(bone);
        pivoted += rotation * to_next;
    }
    let across_floor = travel.with_y(0.0);
    let in_place = travel - across_floor + rotation * keys.offset(Trunk::LowerBody);
    posed.waist = pivoted + profile.move_scale * across_floor + profile.body_scale * in_place;

    posed.rotations[Hips] = rotation * profile.limited(Hips, keys.rotation(Trunk::LowerBody));
    (rotation, Side::BOTH.map(|side| foot_target(keys, profile, side, across_floor)))
}

pub fn pose_upper(keys: &Sampler, profile: &RetargetProfile, mut rotation: Quat, posed: &mut RigPose) {
    for (bone, key) in [
        (Spine, Trunk::UpperBody),
        (Chest, Trunk::UpperBody2),
        (UpperChest, Trunk::UpperBody3),
        (Neck, Trunk::Neck),
        (Head, Trunk::Head),
    ] {
        rotation *= profile.limited(bone, keys.rotation(key));
        posed.rotations[bone] = rotation;
    }

    for side in Side::BOTH {
        let eye = keys.rotation(Limb::Eye.on(side)) * keys.rotation(Trunk::BothEyes);
        posed.rotations[LeftEye.on(side)] = rotation * profile.limited(LeftEye.on(side), eye);
        pose_arm(keys, profile, side, posed);
    }
}

#[inline]
fn pose_arm(keys: &Sampler, profile: &RetargetProfile, side: Side, posed: &mut RigPose) {
    let key = |limb: Limb| keys.rotation(limb.on(side));
    let twist = |limb: Limb, axis: Vec3A| {
        let keyed = key(limb);
        Quat::from_vec4((axis * Vec3A::from_vec4(keyed.into()).dot(MmdBone::twist_axis(side))).extend(keyed.w))
    };
    let (half, rotations) = (&profile.sides[side as usize], &mut posed.rotations);

    // What a shoulder's ratio or limit holds back still reaches the arm, so the hands go where they were keyed.
    let shoulder = key(Limb::ShoulderP) * key(Limb::Shoulder);
    rotations[LeftShoulder.on(side)] = rotations[UpperChest] * profile.limited(LeftShoulder.on(side), shoulder);
    let mut rotation = rotations[UpperChest] * (shoulder * (key(Limb::ShoulderC) * key(Limb::ShoulderP).conjugate()));
    for (bone, keyed) in [
        (LeftUpperArm, key(Limb::Arm) * twist(Limb::ArmTwist, half.upper_arm_axis)),
        (LeftLowerArm, key(Limb::Elbow) * twist(Limb::WristTwist, half.forearm_axis)),
        (LeftHand, key(Limb::Wrist)),
    ] {
        rotation *= profile.limited(bone.on(side), keyed);
        rotations[bone.on(side)] = rotation;
    }

    for finger in 0..5 {
        let mut rotation = rotation;
        for joint in 3 * finger..3 * finger + 3 {
            let bone = finger_bone(joint, side);
            rotation *= profile.limited(bone, key(Limb::FINGERS[joint]));
            rotations[bone] = rotation;
        }
    }
}

/// The IK bones hang from 全ての親, not from センター.
#[inline]
fn foot_target(keys: &Sampler, profile: &RetargetProfile, side: Side, body_travel: Vec3A) -> FootTarget {
    let half = &profile.sides[side as usize];
    let [parent, leg, toe] = [Limb::IkParent, Limb::LegIk, Limb::ToeIk].map(|limb| limb.on(side));
    let root_rotation = keys.rotation(Trunk::Root);
    let parent_rotation = root_rotation * keys.rotation(parent);
    let rotation = parent_rotation * keys.rotation(leg);

    let pivoted = root_rotation * half.ankle.with_y(0.0) + parent_rotation * (Vec3A::Y * half.ankle.y);
    let travel = keys.offset(Trunk::Root) + root_rotation * keys.offset(parent) + parent_rotation * keys.offset(leg);
    FootTarget {
        ankle: pivoted + profile.move_scale * body_travel + profile.foot_scale * (travel - body_travel),
        toe: rotation * (half.to_toe + profile.foot_scale * keys.offset(toe)),
        rotation,
    }
}
