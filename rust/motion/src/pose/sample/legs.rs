//! Legs and feet: keyed, then bent onto their IK targets where IK is on.

use glam::Quat;

use super::forward::FootTarget;
use crate::clip::{Clip, RestPose, Sampler, Track};
use crate::humanoid::HumanBone::*;
use crate::humanoid::Side;
use crate::math::arc;
use crate::mmd::{Limb, Trunk};
use crate::pose::FootIkMode;
use crate::pose::body::RigPose;
use crate::pose::profile::RetargetProfile;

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
    pub fn new(clip: &Clip, mode: FootIkMode, side: Side) -> Self {
        let fixed = |leg, foot| Self::Fixed(Ik { leg, foot });
        match mode {
            _ if clip.rest != RestPose::Mmd => fixed(false, FootIk::Keyed),
            FootIkMode::Off => fixed(false, FootIk::Keyed),
            FootIkMode::LegOnly => fixed(true, FootIk::Keyed),
            FootIkMode::FootOnly => fixed(false, FootIk::Copied),
            FootIkMode::On => fixed(true, FootIk::Aimed),
            FootIkMode::Auto => match [Limb::LegIk, Limb::ToeIk].map(|limb| clip.switch(limb.on(side)).cloned()) {
                [None, None] if clip.has_keyed_legs_only() => fixed(false, FootIk::Keyed),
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
    target: FootTarget,
    side: Side,
    posed: &mut RigPose,
) {
    let key = |limb: Limb| keys.rotation(limb.on(side));
    let [thigh_bone, shin_bone, foot_bone, toes_bone] =
        [LeftUpperLeg, LeftLowerLeg, LeftFoot, LeftToes].map(|bone| bone.on(side));
    let half = &profile.sides[side as usize];

    let hip = posed.waist + posed.rotations[Hips] * half.to_hip_joint;
    let pelvis = posed.rotations[Hips] * (key(Limb::WaistCancel) * keys.rotation(Trunk::Waist).conjugate());
    let mut thigh = pelvis * profile.limited(thigh_bone, key(Limb::Leg));
    let mut knee = profile.limited(shin_bone, key(Limb::Knee));
    if ik.leg {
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

    // The skin follows the D bones, which copy the solved leg and add their own keys.
    let ankle: Quat = shin.conjugate() * foot;
    let rotations = &mut posed.rotations;
    rotations[thigh_bone] = (pelvis * key(Limb::LegD)) * (pelvis.conjugate() * thigh);
    rotations[shin_bone] = rotations[thigh_bone] * (key(Limb::KneeD) * knee);
    rotations[foot_bone] = rotations[shin_bone] * (key(Limb::AnkleD) * ankle);
    rotations[toes_bone] = rotations[foot_bone] * profile.limited(toes_bone, key(Limb::ToeEx));
}
