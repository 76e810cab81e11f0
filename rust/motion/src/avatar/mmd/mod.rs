//! What an MMD model has beyond any avatar: the rules of its bones, and its rigid bodies.

mod chain;
mod humanoid;
mod leashes;
mod order;
mod physics;

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, Vec3A};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

pub(crate) use chain::{Chain, Limits, Link};
pub(crate) use humanoid::{MmdHumanoid, standard_bone};
pub use humanoid::{role_of, roles_of};
pub(crate) use order::Step;
pub use physics::PhysicsModel;
pub(crate) use physics::{BoundBody, from_mmd, to_mmd};

use super::{AvatarDescription, Bone, Rig, Skeleton};
use crate::METRES_PER_UNIT;
use crate::formats::mmd_model::{BodyJoint, ModelBone, RigidBody};
use crate::humanoid::HumanBone;
use crate::mmd::{MmdBone, fold_name};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MmdDescription {
    /// The skeleton's first bones, in the same order.
    pub bones: Vec<ModelBone>,
    pub bodies: Vec<RigidBody>,
    pub joints: Vec<BodyJoint>,
    /// Where each body comes to hang while the bones are at rest, in the skeleton's space. It may be empty.
    pub hanging: Vec<(Vec3, Quat)>,
}

impl MmdDescription {
    /// The skeleton in metres. The engine refuses a name that is empty, repeated or like a path, so those change.
    pub fn skeleton(&self) -> Skeleton {
        let mut names = UniqueNames::default();
        let bone = |bone: &ModelBone| Bone {
            name: names.take(&bone.name),
            parent: bone.parent,
            translation: (bone.position - bone.parent.map_or(Vec3::ZERO, |at| self.bones[at].position))
                * METRES_PER_UNIT,
            rotation: Quat::IDENTITY,
            scale: Vec3::ONE,
        };
        let bones = self.bones.iter().map(bone).collect();
        Skeleton { bones, humanoid: roles_of(&self.bones), to_avatar: Affine3A::IDENTITY }
    }

    pub(super) fn is_consistent(&self, skeleton: &Skeleton) -> bool {
        let is_bone = |bone: usize| bone < self.bones.len();
        let is_sound = |bone: &ModelBone| {
            bone.append.is_none_or(|append| is_bone(append.source))
                && bone.ik.as_ref().is_none_or(|ik| is_bone(ik.effector))
        };
        self.bones.len() <= skeleton.bones.len()
            && self.bones.iter().all(is_sound)
            && self.bodies.iter().all(|body| body.bone.is_none_or(is_bone))
            && self.joints.iter().flat_map(|joint| joint.bodies).all(|body| body < self.bodies.len())
    }
}

/// Gives out names that the engine accepts for bones and blend shapes.
#[derive(Default)]
pub struct UniqueNames {
    taken: FxHashSet<String>,
}

impl UniqueNames {
    pub fn take(&mut self, wanted: &str) -> String {
        let mut name = if wanted.is_empty() { "_".into() } else { wanted.replace([':', '/'], "_") };
        let number = self.taken.len();
        while !self.taken.insert(name.clone()) {
            name = format!("{name}_{number}");
        }
        name
    }
}

/// An MMD model's skeleton, ready to be posed. Lengths are in the skeleton's space.
#[derive(Debug)]
pub struct MmdRig {
    pub(crate) bones: Vec<RigBone>,
    pub(crate) parents_first: Vec<usize>,
    pub(crate) before_physics: Vec<Step>,
    pub(crate) after_physics: Vec<Step>,
    pub(crate) chains: Vec<Chain>,
    /// `None` for a stage, a prop or an animal.
    pub(crate) humanoid: Option<MmdHumanoid>,
    pub(crate) physics: Arc<PhysicsModel>,
    /// The file's own names. Of bones with the same name, the first one counts.
    pub(crate) by_name: FxHashMap<String, usize>,
    pub(crate) by_folded_name: FxHashMap<String, usize>,
}

#[derive(Debug)]
pub(crate) struct RigBone {
    pub name: String,
    /// The bone of the standard rig that its name stands for.
    pub standard: Option<MmdBone>,
    pub parent: Option<usize>,
    /// Its rest position, relative to its parent and in the skeleton's space.
    pub rest: Vec3A,
    pub global_rest: Vec3A,
    pub fixed_axis: Option<Vec3A>,
    /// The humanoid bone whose weight it takes in a blend.
    pub blended_as: HumanBone,
    /// Whether anything but its keys and its rigid body can turn it, or move it.
    pub is_turned: bool,
    pub is_moved: bool,
}

impl MmdRig {
    /// `rig` is `None` if the model is not humanoid.
    pub fn new(description: &AvatarDescription, mmd: &MmdDescription, rig: Option<&Rig>) -> Self {
        let skeleton = &description.skeleton;
        // A user may have added bones to the skeleton, which then only follow their parents.
        let mut rules = mmd.bones.clone();
        rules.resize_with(skeleton.bones.len(), ModelBone::default);

        let parents_first = skeleton.parents_first();
        let mut bones: Vec<_> =
            skeleton.bones.iter().zip(&rules).map(|(bone, rule)| RigBone::new(bone, rule)).collect();
        let humanoid = rig.map(|rig| MmdHumanoid::new(skeleton, &rules, &bones, rig));
        for &bone in &parents_first {
            let inherited = bones[bone].parent.map(|parent| (bones[parent].global_rest, bones[parent].blended_as));
            let (origin, parents_role) = inherited.unwrap_or((Vec3A::ZERO, HumanBone::Hips));
            bones[bone].global_rest = origin + bones[bone].rest;
            let role = humanoid.as_ref().and_then(|humanoid| humanoid.roles[bone]);
            bones[bone].blended_as = role.unwrap_or(parents_role);
            bones[bone].is_turned |= role.is_some();
        }

        let chains = Chain::all_of(skeleton, &rules);
        for link in chains.iter().flat_map(|chain| &chain.links) {
            bones[link.bone].is_turned = true;
        }
        if let Some((both_eyes, _)) = humanoid.as_ref().and_then(|humanoid| humanoid.both_eyes) {
            bones[both_eyes].is_turned = true;
        }
        let morphed = description.expressions.iter().flat_map(|expression| &expression.bones).map(|offset| offset.bone);
        for bone in morphed.chain(humanoid.iter().flat_map(|humanoid| humanoid.carriers.iter().copied())) {
            (bones[bone].is_turned, bones[bone].is_moved) = (true, true);
        }

        let [before_physics, after_physics] = order::steps(skeleton, &rules, &chains, humanoid.as_ref());
        Self {
            physics: Arc::new(PhysicsModel::new(skeleton, mmd, humanoid.as_ref().map(|humanoid| humanoid.hips))),
            by_name: bones.iter().enumerate().rev().map(|(index, bone)| (bone.name.clone(), index)).collect(),
            by_folded_name: bones.iter().enumerate().rev().map(|(at, bone)| (fold_name(&bone.name), at)).collect(),
            bones,
            parents_first,
            before_physics,
            after_physics,
            chains,
            humanoid,
        }
    }

    pub fn physics(&self) -> &Arc<PhysicsModel> {
        &self.physics
    }
}

impl RigBone {
    fn new(bone: &Bone, rule: &ModelBone) -> Self {
        Self {
            name: rule.name.trim().into(),
            standard: MmdBone::from_name(&rule.name),
            parent: bone.parent,
            rest: bone.translation.into(),
            global_rest: Vec3A::ZERO,
            fixed_axis: rule.fixed_axis.map(Into::into),
            blended_as: HumanBone::Hips,
            is_turned: rule.append.is_some_and(|append| append.rotates),
            is_moved: rule.append.is_some_and(|append| append.translates),
        }
    }
}
