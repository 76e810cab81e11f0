//! The measures of the virtual MMD rig for one avatar: its stance, its pivots and its scales.

use glam::{Quat, Vec3, Vec3A};

use super::PoseOptions;
use super::leg_ik::Leg;
use super::retarget::Retarget;
use crate::avatar::Rig;
use crate::avatar::mmd::MmdHumanoid;
use crate::clip::RestPose;
use crate::formats::body_adjust::BodyAdjust;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};
use crate::math::{angle, arc};
use crate::{METRES_PER_UNIT, STOCK_LEG_UNITS};

// The proportions of the stock MMD model.
const STOCK_UPPER_ARM_DROP: f32 = 31f32.to_radians();
const STOCK_FOREARM_DROP: f32 = 40f32.to_radians();
const STOCK_CENTER_PER_HIP_HEIGHT: f32 = 0.744;
const STOCK_GROOVE_ABOVE_CENTER_UNITS: f32 = 0.2;
/// Up to this far from level, an arm counts as T-posed, and a body-adjust file turns it from where it is.
const T_POSE_TOLERANCE: f32 = 12f32.to_radians();

pub struct RetargetProfile {
    /// Each bone's rotation from its rest into the stance.
    pub stance: PerBone<Quat>,
    /// The successive offsets from the floor to センター, グルーブ, 腰 and the Spine joint.
    pub pivots: [Vec3A; 4],
    pub retarget: Retarget,
    pub sides: [SideProfile; 2],
    /// Metres per MMD unit.
    pub body_scale: Vec3A,
    pub foot_scale: Vec3A,
    pub move_scale: Vec3A,
    pub root_motion_scale: Vec3A,
    limits: Option<Box<PerBone<Option<RotationLimit>>>>,
}

pub struct SideProfile {
    /// From shoulder to elbow and from elbow to wrist, in the stance.
    pub upper_arm: Vec3A,
    pub forearm: Vec3A,
    pub upper_arm_axis: Vec3A,
    pub forearm_axis: Vec3A,
    /// The offset from the Spine joint.
    pub to_hip_joint: Vec3A,
    pub leg: Leg,
    /// The rest position of the ankle, and of its IK target.
    pub ankle: Vec3A,
    pub to_toe: Vec3A,
}

#[derive(Clone, Copy)]
struct RotationLimit {
    ratio: f32,
    limit: f32,
}

impl RetargetProfile {
    /// Keyed travel is relative to a leg of `leg_units`, and the avatar at rest stands on a floor at the height `floor`.
    pub fn new(
        rig: &Rig,
        adjust: &BodyAdjust,
        options: &PoseOptions,
        rest: RestPose,
        leg_units: f32,
        floor: f32,
    ) -> Self {
        let stance = match rest {
            RestPose::Mmd => stance(rig, adjust),
            RestPose::TPose => stance(rig, &BodyAdjust::t_pose()),
            RestPose::Straight => rig.straight_stance(),
        };
        Self::with_stance(rig, stance, adjust, options, rest, leg_units, floor)
    }

    /// The profile of a VMD on an MMD model, which has the real pivots, and whose rest is the stance.
    /// Without `leg_units`, keyed travel is not scaled.
    pub fn of_mmd_model(
        rig: &Rig,
        own: &MmdHumanoid,
        adjust: &BodyAdjust,
        options: &PoseOptions,
        leg_units: Option<f32>,
        floor: f32,
    ) -> Self {
        let stance = if adjust.stance.is_some() { stance(rig, adjust) } else { PerBone::default() };
        let leg_units = leg_units.unwrap_or(rig.leg_length() * own.to_skeleton.scale / METRES_PER_UNIT);
        let mut profile = Self::with_stance(rig, stance, adjust, options, RestPose::Mmd, leg_units, floor);
        let [center, groove, waist] = own.pivots.map(|pivot| Some(pivot? - Vec3A::Y * floor));
        let center = center.unwrap_or(profile.pivots[0]);
        let groove = groove.unwrap_or(center);
        let waist = waist.unwrap_or(groove);
        profile.pivots = [center, groove - center, waist - groove, rig.position(Spine) - Vec3A::Y * floor - waist];
        profile
    }

    /// The profile of the body that a clip was made on, whose rest is the clip's own.
    pub fn of_source(rig: &Rig, options: &PoseOptions, rest: RestPose) -> Self {
        let scale = if rest == RestPose::Mmd { Vec3::ONE } else { Vec3::ZERO };
        let options = PoseOptions { body_scale: scale, foot_scale: scale, move_scale: scale, ..*options };
        Self::with_stance(rig, PerBone::default(), &BodyAdjust::default(), &options, rest, STOCK_LEG_UNITS, 0.0)
    }

    fn with_stance(
        rig: &Rig,
        stance: PerBone<Quat>,
        adjust: &BodyAdjust,
        options: &PoseOptions,
        rest: RestPose,
        leg_units: f32,
        floor: f32,
    ) -> Self {
        let at = |bone| rig.position(bone) - Vec3A::Y * floor;
        let stanced = |from: HumanBone, to| stance[from] * (at(to) - at(from));
        let stretched = at(LeftUpperLeg).distance(at(LeftLowerLeg)) + at(LeftLowerLeg).distance(at(LeftFoot));
        let automatic = if rest == RestPose::Straight { stretched } else { rig.leg_length() } / leg_units;
        let scale = |option: Vec3| {
            let is_set = |value: f32| value != 0.0 && value.abs() <= 1e6;
            Vec3A::from(option.map(|value| if is_set(value) { value * METRES_PER_UNIT } else { automatic }))
        };
        let body_scale = scale(options.body_scale);

        let center = Vec3A::Y * (STOCK_CENTER_PER_HIP_HEIGHT * at(LeftUpperLeg).y);
        let groove = center + Vec3A::Y * (STOCK_GROOVE_ABOVE_CENTER_UNITS * body_scale.y);
        let waist = at(LeftUpperLeg).lerp(at(Spine), 0.4).with_x(0.0);
        // Captured motion turns the body about its hip joints.
        let hips = at(LeftUpperLeg).midpoint(at(RightUpperLeg));
        let pivots = match rest {
            RestPose::Mmd => [center, groove - center, waist - groove, at(Spine) - waist],
            RestPose::TPose => [hips, Vec3A::ZERO, Vec3A::ZERO, at(Spine) - hips],
            RestPose::Straight => [hips.with_y(at(LeftFoot).y + stretched), Vec3A::ZERO, Vec3A::ZERO, at(Spine) - hips],
        };
        let sides = Side::BOTH.map(|side| {
            let [arm, elbow, hand, hip, knee, ankle] =
                [LeftUpperArm, LeftLowerArm, LeftHand, LeftUpperLeg, LeftLowerLeg, LeftFoot].map(|bone| bone.on(side));
            let likely_toe = at(ankle).with_y(0.0) + Vec3A::Z * (0.15 * at(hip).y);
            let toe = rig.joints[LeftToes.on(side)].map(|_| at(LeftToes.on(side)));
            SideProfile {
                upper_arm: stanced(arm, elbow),
                forearm: stanced(elbow, hand),
                upper_arm_axis: stanced(arm, elbow).normalize_or(Vec3A::X * side.sign()),
                forearm_axis: stanced(elbow, hand).normalize_or(Vec3A::X * side.sign()),
                to_hip_joint: stance[Hips] * (at(hip) - at(Spine)),
                leg: Leg::new(stanced(hip, knee), stanced(knee, ankle)),
                ankle: at(ankle),
                to_toe: toe.filter(|toe| toe.distance(at(ankle)) > 1e-3).unwrap_or(likely_toe) - at(ankle),
            }
        });

        let limits = PerBone::from_fn(|bone| {
            let (ratio, limit) = (adjust.ratio[bone], adjust.limit[bone]);
            ratio
                .or(limit)
                .map(|_| RotationLimit { ratio: ratio.unwrap_or(1.0), limit: limit.unwrap_or(f32::INFINITY) })
        });
        let has_limits = limits.iter().any(|(_, limit)| limit.is_some());
        Self {
            pivots,
            retarget: Retarget::new(rig, &stance),
            sides,
            body_scale,
            foot_scale: scale(options.foot_scale),
            move_scale: if options.in_place { Vec3A::ZERO } else { scale(options.move_scale) },
            root_motion_scale: scale(options.move_scale).with_y(0.0),
            limits: has_limits.then(|| Box::new(limits)),
            stance,
        }
    }

    /// A bone's keyed rotation after the ratio and limit of the body-adjust file.
    #[inline]
    pub fn limited(&self, bone: HumanBone, keyed: Quat) -> Quat {
        match self.limits.as_ref().and_then(|limits| limits[bone]) {
            Some(limit) => limit.apply(keyed),
            None => keyed,
        }
    }
}

impl RotationLimit {
    #[cold]
    fn apply(self, keyed: Quat) -> Quat {
        let shortest = if keyed.w < 0.0 { -keyed } else { keyed };
        Quat::from_scaled_axis((shortest.to_scaled_axis() * self.ratio).clamp_length_max(self.limit))
    }
}

fn stance(rig: &Rig, adjust: &BodyAdjust) -> PerBone<Quat> {
    let mut own_rotations = adjust.stance.clone().unwrap_or_default();
    let mut own_raises = PerBone::<Option<Quat>>::default();
    for side in Side::BOTH {
        let [arm, elbow, hand] = [LeftUpperArm, LeftLowerArm, LeftHand].map(|bone| bone.on(side));
        let limb = |from, to| rig.position(to) - rig.position(from);
        let level = Vec3A::X * side.sign();
        if adjust.stance.is_none() {
            own_rotations[arm] = Some(Quat::from_rotation_z(-side.sign() * STOCK_UPPER_ARM_DROP));
            own_rotations[elbow] =
                Some(Quat::from_rotation_z(-side.sign() * (STOCK_FOREARM_DROP - STOCK_UPPER_ARM_DROP)));
        }
        if adjust.stance.is_none() || angle(limb(arm, elbow), level) > T_POSE_TOLERANCE {
            let raise = arc(limb(arm, elbow), level);
            own_raises[arm] = Some(raise);
            own_raises[elbow] = Some(arc(raise * limb(elbow, hand), level));
        }
    }

    let (mut rotations, mut raises) = (PerBone::<Quat>::default(), PerBone::<Quat>::default());
    for bone in HumanBone::ALL {
        let (rotation, raise) =
            bone.parent().map_or_else(Default::default, |parent| (rotations[parent], raises[parent]));
        rotations[bone] = rotation * own_rotations[bone].filter(|_| rig.has(bone)).unwrap_or_default();
        raises[bone] = own_raises[bone].unwrap_or_default() * raise;
    }
    PerBone::from_fn(|bone| (rotations[bone] * raises[bone]).normalize())
}
