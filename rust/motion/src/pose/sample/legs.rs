//! Legs and feet: keyed, then bent onto their IK targets where IK is on.

use glam::{Quat, Vec3, Vec3A};

use super::forward::FootTarget;
use crate::clip::{Clip, RestPose, Sampler, Track};
use crate::humanoid::HumanBone::*;
use crate::humanoid::Side;
use crate::math::arc;
use crate::mmd::{Limb, Trunk};
use crate::pose::body::RigPose;
use crate::pose::profile::RetargetProfile;
use crate::pose::{FootIkMode, Retargeter};

/// How far to raise the body and the feet from where the keys put them, in metres.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct LegFit {
    pub body: f32,
    /// A foot with IK stays behind when the body is raised. One without goes with the body, and then rises by this too.
    pub feet: [f32; 2],
    /// A rotation to add to each foot, as its axis times its angle.
    pub turns: [Vec3; 2],
}

impl LegFit {
    pub fn lerp(&self, other: &Self, share: f32) -> Self {
        let between = |from: f32, to: f32| from + (to - from) * share;
        Self {
            body: between(self.body, other.body),
            feet: [0, 1].map(|side| between(self.feet[side], other.feet[side])),
            turns: [0, 1].map(|side| self.turns[side].lerp(other.turns[side], share)),
        }
    }

    pub fn is_finite(&self) -> bool {
        (self.body + self.feet[0] + self.feet[1]).is_finite() && (self.turns[0] + self.turns[1]).is_finite()
    }
}

/// What a leg's IK aims for.
#[derive(Clone, Copy)]
pub struct LegGoal {
    pub ankle: Vec3A,
    /// From there to the toe's target, if the foot points at that.
    pub toe: Option<Vec3A>,
}

/// What IK does to one leg on one frame.
#[derive(Clone, Copy)]
pub struct Ik {
    leg: bool,
    foot: FootIk,
}

#[derive(Clone, Copy)]
enum FootIk {
    Keyed,
    /// MMD's toe IK: the keyed foot swings to point at the toe's target.
    Aimed,
    /// The foot takes its target's orientation, since a keyed leg may be nowhere near the target.
    Copied,
}

pub enum IkSwitches {
    Fixed(Ik),
    Keyed { leg: Track<bool>, toe: Track<bool> },
}

impl IkSwitches {
    pub fn new(clip: &Clip, retargeter: &Retargeter, side: Side) -> Self {
        let fixed = |leg, foot| Self::Fixed(Ik { leg, foot });
        match retargeter.options().foot_ik {
            _ if clip.rest != RestPose::Mmd => fixed(false, FootIk::Keyed),
            FootIkMode::Off => fixed(false, FootIk::Keyed),
            FootIkMode::LegOnly => fixed(true, FootIk::Keyed),
            FootIkMode::FootOnly => fixed(false, FootIk::Copied),
            FootIkMode::On => fixed(true, FootIk::Aimed),
            FootIkMode::Auto => match [Limb::LegIk, Limb::ToeIk].map(|limb| clip.switch(limb.on(side)).cloned()) {
                [None, None] if clip.has_keyed_legs_only() && !retargeter.is_mmd_model() => fixed(false, FootIk::Keyed),
                [leg, toe] => Self::Keyed { leg: leg.unwrap_or_default(), toe: toe.unwrap_or_default() },
            },
        }
    }

    #[inline]
    pub fn at(&self, frame: f32) -> Ik {
        let is_on = |switch: &Track<bool>| switch.step(frame).is_none_or(|&on| on);
        match self {
            Self::Fixed(ik) => *ik,
            Self::Keyed { leg, toe } => {
                Ik { leg: is_on(leg), foot: if is_on(toe) { FootIk::Aimed } else { FootIk::Keyed } }
            }
        }
    }
}

pub fn pose_leg(
    keys: &Sampler,
    profile: &RetargetProfile,
    ik: Ik,
    mut target: FootTarget,
    fit: &LegFit,
    side: Side,
    posed: &mut RigPose,
) -> Option<LegGoal> {
    let key = |limb: Limb| keys.rotation(limb.on(side));
    let [thigh_bone, shin_bone, foot_bone, toes_bone] =
        [LeftUpperLeg, LeftLowerLeg, LeftFoot, LeftToes].map(|bone| bone.on(side));
    let (half, rise, turn) = (&profile.sides[side as usize], fit.feet[side as usize], fit.turns[side as usize]);

    let hip = posed.waist + posed.rotations[Hips] * half.to_hip_joint;
    let pelvis = posed.rotations[Hips] * (key(Limb::WaistCancel) * keys.rotation(Trunk::Waist).conjugate());
    let mut thigh = pelvis * profile.limited(thigh_bone, key(Limb::Leg));
    let mut knee = profile.limited(shin_bone, key(Limb::Knee));
    if ik.leg {
        target.ankle.y += rise;
        (thigh, knee) = half.leg.reach(thigh, knee, target.ankle - hip);
    }

    let shin = thigh * knee;
    let keyed_foot = shin * profile.limited(foot_bone, key(Limb::Ankle));
    let foot = match ik.foot {
        FootIk::Keyed => keyed_foot,
        FootIk::Aimed => {
            let ankle = hip + thigh * half.leg.span(knee);
            arc(keyed_foot * half.to_toe, target.ankle - ankle + target.toe) * keyed_foot
        }
        FootIk::Copied => arc(target.rotation * half.to_toe, target.toe) * target.rotation,
    };

    let foot = if turn == Vec3::ZERO { foot } else { Quat::from_scaled_axis(turn) * foot };

    // The skin follows the D bones, which copy the solved leg and add their own keys.
    let ankle: Quat = shin.conjugate() * foot;
    let rotations = &mut posed.rotations;
    rotations[thigh_bone] = (pelvis * key(Limb::LegD)) * (pelvis.conjugate() * thigh);
    rotations[shin_bone] = rotations[thigh_bone] * (key(Limb::KneeD) * knee);
    rotations[foot_bone] = rotations[shin_bone] * (key(Limb::AnkleD) * ankle);
    rotations[toes_bone] = rotations[foot_bone] * profile.limited(toes_bone, key(Limb::ToeEx));

    if !ik.leg {
        move_ankle(profile, posed, side, Vec3A::Y * rise);
        return None;
    }
    Some(LegGoal { ankle: target.ankle, toe: matches!(ik.foot, FootIk::Aimed).then_some(target.toe) })
}

/// The vector from the hip joint to the ankle, the thigh's rotation, and the knee's rotation relative to the thigh.
pub fn leg_of(profile: &RetargetProfile, posed: &RigPose, side: Side) -> (Vec3A, Quat, Quat) {
    let thigh = posed.rotations[LeftUpperLeg.on(side)];
    let knee = thigh.conjugate() * posed.rotations[LeftLowerLeg.on(side)];
    (thigh * profile.sides[side as usize].leg.span(knee), thigh, knee)
}

/// Moves an ankle. It starts from the leg as it is, keyed or solved, and changes it as little as it can.
pub fn move_ankle(profile: &RetargetProfile, posed: &mut RigPose, side: Side, offset: Vec3A) {
    if offset.abs().max_element() > 1e-5 {
        let (span, thigh, knee) = leg_of(profile, posed, side);
        let (thigh, bend) = profile.sides[side as usize].leg.bent(knee).adjust(thigh, span + offset);
        posed.rotations[LeftUpperLeg.on(side)] = thigh;
        posed.rotations[LeftLowerLeg.on(side)] = thigh * bend * knee;
    }
}
