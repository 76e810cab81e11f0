//! A pose in the one form that every source can give, whatever stance it starts from.

use glam::{Quat, Vec3A};

use crate::avatar::Rig;
use crate::humanoid::HumanBone::{self, Hips, Spine};
use crate::humanoid::PerBone;

/// In the dancer's space.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Each bone's rotation from the avatar's rest.
    pub rotations: PerBone<Quat>,
    /// The Spine joint.
    pub waist: Vec3A,
    /// The weights of lookLeft, lookRight, lookUp and lookDown.
    pub looks: [f32; 4],
}

impl Body {
    /// Where a bone that the avatar has starts.
    pub fn joint(&self, rig: &Rig, bone: HumanBone) -> Vec3A {
        let step = |from: HumanBone, rotated_by| self.rotations[rotated_by] * (rig.position(bone) - rig.position(from));
        match std::iter::successors(bone.parent(), |bone| bone.parent()).find(|&bone| rig.has(bone)) {
            _ if bone == Spine => self.waist,
            None | Some(Hips) => self.waist + step(Spine, Hips),
            Some(parent) => self.joint(rig, parent) + step(parent, parent),
        }
    }

    /// A bone's rotation relative to its parent's.
    pub fn local(&self, bone: HumanBone) -> Quat {
        bone.parent().map_or(self.rotations[bone], |parent| self.rotations[parent].conjugate() * self.rotations[bone])
    }
}
