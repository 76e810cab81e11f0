//! The keyed pose: MMD's hierarchy from the root outward, before IK.

use glam::{Quat, Vec3A};

use super::figure::Figure;
use super::{FootTarget, Posed};
use crate::clip::Sampler;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::Side;
use crate::mmd_bone::{Limb, MmdBone, Trunk};
use crate::rig::Rig;

/// Whether a bone's keys can show on this avatar.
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

/// The root, the hips and the feet's targets. Returns the turn of 腰.
pub fn pose_lower(keys: &Sampler, figure: &Figure, posed: &mut Posed) -> Quat {
    // Turning about the pivots moves the body by the avatar's own measures, so only keyed offsets are scaled.
    let (mut turn, mut pivoted, mut travel) = (Quat::IDENTITY, Vec3A::ZERO, Vec3A::ZERO);
    for (bone, to_next) in [Trunk::Root, Trunk::Center, Trunk::Groove, Trunk::Waist].into_iter().zip(figure.pivots) {
        travel += turn * keys.offset(bone);
        turn *= keys.rotation(bone);
        pivoted += turn * to_next;
    }
    let across_floor = travel.with_y(0.0);
    let in_place = travel - across_floor + turn * keys.offset(Trunk::LowerBody);
    posed.waist = pivoted + figure.move_scale * across_floor + figure.body_scale * in_place;

    posed.turns[Hips] = turn * figure.damped(Hips, keys.rotation(Trunk::LowerBody));
    posed.feet = Side::BOTH.map(|side| foot_target(keys, figure, side, across_floor));
    turn
}

pub fn pose_upper(keys: &Sampler, figure: &Figure, mut turn: Quat, posed: &mut Posed) {
    for (bone, key) in [
        (Spine, Trunk::UpperBody),
        (Chest, Trunk::UpperBody2),
        (UpperChest, Trunk::UpperBody3),
        (Neck, Trunk::Neck),
        (Head, Trunk::Head),
    ] {
        turn *= figure.damped(bone, keys.rotation(key));
        posed.turns[bone] = turn;
    }

    for side in Side::BOTH {
        let eye = keys.rotation(Limb::Eye.on(side)) * keys.rotation(Trunk::BothEyes);
        posed.turns[LeftEye.on(side)] = turn * figure.damped(LeftEye.on(side), eye);
        pose_arm(keys, figure, side, posed);
    }
}

#[inline]
fn pose_arm(keys: &Sampler, figure: &Figure, side: Side, posed: &mut Posed) {
    let key = |limb: Limb| keys.rotation(limb.on(side));
    let twist = |limb: Limb, axis: Vec3A| {
        let keyed = key(limb);
        Quat::from_vec4((axis * Vec3A::from_vec4(keyed.into()).dot(MmdBone::twist_axis(side))).extend(keyed.w))
    };
    let (half, turns) = (&figure.sides[side as usize], &mut posed.turns);

    // What a shoulder's ratio or limit holds back still reaches the arm, so the hands go where they were keyed.
    let shoulder = key(Limb::ShoulderP) * key(Limb::Shoulder);
    turns[LeftShoulder.on(side)] = turns[UpperChest] * figure.damped(LeftShoulder.on(side), shoulder);
    let mut turn = turns[UpperChest] * (shoulder * (key(Limb::ShoulderC) * key(Limb::ShoulderP).conjugate()));
    for (bone, keyed) in [
        (LeftUpperArm, key(Limb::Arm) * twist(Limb::ArmTwist, half.upper_arm_axis)),
        (LeftLowerArm, key(Limb::Elbow) * twist(Limb::WristTwist, half.forearm_axis)),
        (LeftHand, key(Limb::Wrist)),
    ] {
        turn *= figure.damped(bone.on(side), keyed);
        turns[bone.on(side)] = turn;
    }

    for finger in 0..5 {
        let mut turn = turn;
        for joint in 3 * finger..3 * finger + 3 {
            let bone = finger_bone(joint, side);
            turn *= figure.damped(bone, key(Limb::FINGERS[joint]));
            turns[bone] = turn;
        }
    }
}

/// The IK bones hang from 全ての親, not from センター.
#[inline]
fn foot_target(keys: &Sampler, figure: &Figure, side: Side, body_travel: Vec3A) -> FootTarget {
    let half = &figure.sides[side as usize];
    let [parent, leg, toe] = [Limb::IkParent, Limb::LegIk, Limb::ToeIk].map(|limb| limb.on(side));
    let root_turn = keys.rotation(Trunk::Root);
    let parent_turn = root_turn * keys.rotation(parent);
    let turn = parent_turn * keys.rotation(leg);

    let pivoted = root_turn * half.ankle.with_y(0.0) + parent_turn * (Vec3A::Y * half.ankle.y);
    let travel = keys.offset(Trunk::Root) + root_turn * keys.offset(parent) + parent_turn * keys.offset(leg);
    FootTarget {
        ankle: pivoted + figure.move_scale * body_travel + figure.foot_scale * (travel - body_travel),
        toe: turn * (half.to_toe + figure.foot_scale * keys.offset(toe)),
        turn,
    }
}
