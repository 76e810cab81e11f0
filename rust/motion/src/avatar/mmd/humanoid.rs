//! Which of an MMD model's bones are the humanoid ones.

use glam::Vec3A;

use super::RigBone;
use crate::avatar::{Rig, Skeleton};
use crate::formats::capture::keyed_by;
use crate::formats::mmd_model::ModelBone;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};
use crate::mmd::{Limb, MmdBone, Trunk};
use crate::similarity::Similarity;

/// Each leg bone with its D bone, which copies it and carries the skin.
const D_BONES: [(Limb, Limb); 3] = [(Limb::Leg, Limb::LegD), (Limb::Knee, Limb::KneeD), (Limb::Ankle, Limb::AnkleD)];

/// The bone of MMD's standard rig that is this humanoid bone.
pub(crate) fn standard_bone(bone: HumanBone) -> Option<MmdBone> {
    match bone {
        Hips => Some(Trunk::LowerBody.into()),
        LeftEye => Some(Limb::Eye.on(Side::Left)),
        RightEye => Some(Limb::Eye.on(Side::Right)),
        _ => keyed_by(bone),
    }
}

/// The humanoid bone that a name stands for. A D bone has the role of the bone that it copies.
pub fn role_of(name: &str) -> Option<HumanBone> {
    let bone = MmdBone::from_name(name)?;
    let copied = bone.limb().and_then(|(limb, side)| Some(D_BONES.iter().find(|pair| pair.1 == limb)?.0.on(side)));
    HumanBone::ALL.into_iter().find(|&role| standard_bone(role) == Some(copied.unwrap_or(bone)))
}

/// The bone that fills each humanoid role. All are `None` unless the model has every required one.
pub fn roles_of(bones: &[ModelBone]) -> PerBone<Option<usize>> {
    let names: Vec<_> = bones.iter().map(|bone| (bone.name.as_str(), MmdBone::from_name(&bone.name))).collect();
    let mut roles = PerBone::from_fn(|role| find(&names, standard_bone(role)?));
    for side in Side::BOTH {
        let copies = D_BONES.map(|(_, copy)| find(&names, copy.on(side)));
        if copies.iter().all(Option::is_some) {
            for (role, copy) in [LeftUpperLeg, LeftLowerLeg, LeftFoot].into_iter().zip(copies) {
                roles[role.on(side)] = copy;
            }
        }
        let tip = names.iter().position(|name| name.0 == ["左つま先", "右つま先"][side as usize]);
        roles[LeftToes.on(side)] = roles[LeftToes.on(side)].or(tip);
    }
    // Some models have 上半身3 below 上半身2, and others above it.
    let above = |bone: Option<usize>| std::iter::successors(bone, |&bone| bones[bone].parent);
    if !above(roles[UpperChest]).any(|bone| Some(bone) == roles[Chest]) {
        roles[UpperChest] = None;
    }
    if roles.iter().all(|(role, bone)| bone.is_some() || !role.is_required()) { roles } else { PerBone::default() }
}

/// The standard name counts for more than another spelling of it.
fn find(names: &[(&str, Option<MmdBone>)], wanted: MmdBone) -> Option<usize> {
    let standard = wanted.name();
    names.iter().position(|name| name.0 == standard).or_else(|| names.iter().position(|name| name.1 == Some(wanted)))
}

#[derive(Debug)]
pub struct MmdHumanoid {
    pub hips: usize,
    /// The bone that fills each role.
    pub bones: PerBone<Option<usize>>,
    /// Each bone's role. A leg bone and its D bone both have it.
    pub roles: Vec<Option<HumanBone>>,
    /// The twist bone of an upper or a lower arm, whose rotation the humanoid bone includes.
    pub twists: PerBone<Option<usize>>,
    /// The bones that move the whole body: one, unless the two halves of the body have no common ancestor.
    pub carriers: Vec<usize>,
    /// 両目, with the share of its rotation that the eyes append.
    pub both_eyes: Option<(usize, f32)>,
    /// The rest positions of センター, グルーブ and 腰, in the dancer's space.
    pub pivots: [Option<Vec3A>; 3],
    /// From the dancer's space to the skeleton's.
    pub to_skeleton: Similarity,
}

impl MmdHumanoid {
    pub(super) fn new(skeleton: &Skeleton, rules: &[ModelBone], all: &[RigBone], rig: &Rig) -> Self {
        let names: Vec<_> = all.iter().map(|bone| (bone.name.as_str(), bone.standard)).collect();
        let bones = PerBone::from_fn(|role| rig.joints[role].map(|joint| joint.index));
        let is_above = |upper: usize, lower: HumanBone| {
            bones[lower].is_some_and(|lower| skeleton.lineage(lower).skip(1).any(|bone| bone == upper))
        };

        let mut roles = vec![None; all.len()];
        for (role, &bone) in bones.iter() {
            let is_copy = bone.is_some_and(|bone| role_of(&all[bone].name) == Some(role));
            let copied = standard_bone(role).and_then(|standard| find(&names, standard)).filter(|_| is_copy);
            for bone in [bone, copied].into_iter().flatten() {
                roles[bone] = Some(role);
            }
        }
        let mut twists = PerBone::default();
        for side in Side::BOTH {
            for (role, twist, end) in
                [(LeftUpperArm, Limb::ArmTwist, LeftLowerArm), (LeftLowerArm, Limb::WristTwist, LeftHand)]
            {
                twists[role.on(side)] = find(&names, twist.on(side)).filter(|&twist| is_above(twist, end.on(side)));
            }
        }

        let [hips, spine] = [Hips, Spine].map(|role| bones[role].unwrap_or_default());
        let carries_body = |&bone: &usize| is_above(bone, Hips) && is_above(bone, Spine);
        let trunk =
            [Trunk::Center, Trunk::Groove, Trunk::Waist].map(|bone| find(&names, bone.into()).filter(carries_body));
        let common = || skeleton.lineage(hips).find(|&bone| bone == spine || is_above(bone, Spine));
        let carriers = match trunk[0].or_else(common) {
            Some(carrier) => vec![carrier],
            None => [hips, spine].into_iter().filter_map(|bone| skeleton.lineage(bone).last()).collect(),
        };
        let position =
            |bone: usize| rig.to_skeleton.inverse().transform_point3a(skeleton.global_rest(bone).translation);
        let append = bones[LeftEye].and_then(|eye| rules[eye].append).filter(|append| append.ratio.abs() > 0.1);
        let both_eyes = append.map(|append| (append.source, append.ratio));
        let both_eyes = both_eyes.filter(|&(source, _)| Some(source) == find(&names, Trunk::BothEyes.into()));
        Self {
            hips,
            bones,
            roles,
            twists,
            carriers,
            both_eyes,
            pivots: trunk.map(|bone| bone.map(position)),
            to_skeleton: rig.to_skeleton.into(),
        }
    }
}
