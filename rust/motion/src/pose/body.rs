//! A humanoid's pose in the dancer's space, before it is retargeted to the avatar's own bones.

use glam::{Quat, Vec3A};

use crate::avatar::Rig;
use crate::humanoid::HumanBone::{self, Hips, Spine, UpperChest};
use crate::humanoid::PerBone;

/// The virtual rig at one time. Its rotations start from the stance of one retarget profile.
#[derive(Default)]
pub struct RigPose {
    /// Bones that the avatar lacks are here too, and so pass their rotation on to their children.
    pub rotations: PerBone<Quat>,
    /// The position of the Spine joint, about which both halves of the body rotate.
    pub waist: Vec3A,
    /// The weights of lookLeft, lookRight, lookUp and lookDown.
    pub looks: [f32; 4],
}

impl RigPose {
    /// Rotates the whole body about the dancer's origin.
    pub fn rotate(&mut self, rotation: Quat) {
        self.rotations = PerBone::from_fn(|bone| rotation * self.rotations[bone]);
        self.waist = rotation * self.waist;
    }

    /// A bone's rotation relative to its parent's.
    pub fn local(&self, bone: HumanBone) -> Quat {
        bone.parent().map_or(self.rotations[bone], |parent| self.rotations[parent].conjugate() * self.rotations[bone])
    }

    /// The rotation of the bone that the arms hang from.
    pub fn chest(&self) -> Quat {
        self.rotations[UpperChest]
    }
}

/// A pose whose rotations start from the avatar's rest. Every source can produce one.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Each bone's rotation from the avatar's rest.
    pub rotations: PerBone<Quat>,
    /// The position of the Spine joint.
    pub waist: Vec3A,
    /// The weights of lookLeft, lookRight, lookUp and lookDown.
    pub looks: [f32; 4],
}

impl Body {
    pub fn from_rig(posed: &RigPose, stance: &PerBone<Quat>) -> Self {
        let rotations = PerBone::from_fn(|bone| posed.rotations[bone] * stance[bone]);
        Self { rotations, waist: posed.waist, looks: posed.looks }
    }

    pub fn to_rig(&self, stance: &PerBone<Quat>) -> RigPose {
        let rotations = PerBone::from_fn(|bone| self.rotations[bone] * stance[bone].conjugate());
        RigPose { rotations, waist: self.waist, looks: self.looks }
    }

    /// The posed position of a bone, which the avatar must have.
    pub fn joint(&self, rig: &Rig, bone: HumanBone) -> Vec3A {
        let step = |from: HumanBone, rotated_by| self.rotations[rotated_by] * (rig.position(bone) - rig.position(from));
        match std::iter::successors(bone.parent(), |bone| bone.parent()).find(|&bone| rig.has(bone)) {
            _ if bone == Spine => self.waist,
            None | Some(Hips) => self.waist + step(Spine, Hips),
            Some(parent) => self.joint(rig, parent) + step(parent, parent),
        }
    }
}
