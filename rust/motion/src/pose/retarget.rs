//! The retarget pass: from the virtual rig's rotations to the local poses of the avatar's own bones.

use glam::{Affine3A, Quat, Vec3A, Vec4};

use super::Pose;
use super::body::RigPose;
use crate::avatar::Rig;
use crate::humanoid::HumanBone::{self, Hips, Spine};
use crate::humanoid::PerBone;

pub struct Retarget {
    /// The hips come first, and the fingers last.
    links: Box<[Link]>,
    first_finger: usize,
    /// The offset from the Spine joint.
    to_hips: Vec3A,
    to_hips_parent: Affine3A,
}

/// A bone's rotation in the dancer's space is `posed · stance · rest`. Its parent's is the same with the humanoid
/// parent's values, so its local rotation is `before · parent's posed⁻¹ · posed · after`.
struct Link {
    before: Quat,
    after: Quat,
    /// The bone's index in the skeleton.
    index: usize,
    bone: HumanBone,
    humanoid_parent: Option<HumanBone>,
}

impl Retarget {
    pub fn new(rig: &Rig, stance: &PerBone<Quat>) -> Self {
        let mut links = Vec::new();
        for (bone, joint) in rig.joints.iter() {
            let Some(joint) = joint else { continue };
            let parent_stance = joint.humanoid_parent.map_or(Quat::IDENTITY, |parent| stance[parent]);
            links.push(Link {
                before: (parent_stance * joint.parent_rotation).conjugate(),
                after: stance[bone] * joint.rotation,
                index: joint.index,
                bone,
                humanoid_parent: joint.humanoid_parent,
            });
        }
        links.sort_by_key(|link| link.bone.is_finger());
        Self {
            first_finger: links.partition_point(|link| !link.bone.is_finger()),
            links: links.into(),
            to_hips: stance[Hips] * (rig.position(Hips) - rig.position(Spine)),
            to_hips_parent: rig.to_hips_parent,
        }
    }

    fn links(&self, with_fingers: bool) -> &[Link] {
        if with_fingers { &self.links } else { &self.links[..self.first_finger] }
    }

    pub fn apply(&self, posed: &RigPose, with_fingers: bool, pose: &mut Pose) {
        for link in self.links(with_fingers) {
            let parent = link.humanoid_parent.map_or(Quat::IDENTITY, |parent| posed.rotations[parent]);
            let rotation = Vec4::from((link.before * parent.conjugate()) * (posed.rotations[link.bone] * link.after));
            // One Newton step renormalises what is already within rounding of unit length.
            pose.set_rotation(link.index, Quat::from_vec4(rotation * (1.5 - 0.5 * rotation.dot_into_vec(rotation))));
        }
        pose.set_translation(self.links[0].index, self.to_hips_parent.transform_point3a(self.hips(posed)).into());
    }

    /// The position of the hips, in the dancer's space.
    pub fn hips(&self, posed: &RigPose) -> Vec3A {
        posed.waist + posed.rotations[Hips] * self.to_hips
    }

    /// Copies what `apply` sets.
    pub fn copy(&self, from: &Pose, to: &mut Pose) {
        for link in &self.links {
            if let Some(rotation) = from.rotation(link.index) {
                to.set_rotation(link.index, rotation);
            }
        }
        if let Some(hips) = from.translation(self.links[0].index) {
            to.set_translation(self.links[0].index, hips);
        }
    }
}
