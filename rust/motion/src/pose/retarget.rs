//! From the virtual rig's rotations to the local poses of the avatar's own bones.

use glam::{Affine3A, Quat, Vec3A};

use super::Posed;
use super::profile::RetargetProfile;
use crate::avatar::Rig;
use crate::humanoid::HumanBone::{self, Hips};

/// What to write to a skeleton. Every value is relative to the bone's parent.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    /// The skeleton's index of each driven bone. The hips come first.
    pub bones: Box<[usize]>,
    pub rotations: Box<[Quat]>,
    pub hips_position: Vec3A,
}

pub struct Retarget {
    links: Box<[Link]>,
    to_hips: Vec3A,
    to_hips_parent: Affine3A,
    pose: Pose,
}

/// A bone's rotation in the dancer's space is `posed · stance · rest`. Its parent's is the same with the carrier's
/// values, so its local rotation is `before · carrier's posed⁻¹ · posed · after`.
struct Link {
    before: Quat,
    after: Quat,
    bone: HumanBone,
    carrier: Option<HumanBone>,
}

impl Retarget {
    pub fn new(rig: &Rig, profile: &RetargetProfile) -> Self {
        let joints = || rig.joints.iter().filter_map(|(bone, joint)| Some((bone, (*joint)?)));
        let links = joints().map(|(bone, joint)| {
            let carrier_stance = joint.carrier.map_or(Quat::IDENTITY, |carrier| profile.stance[carrier]);
            let before = (carrier_stance * joint.parent_rotation).conjugate();
            Link { before, after: profile.stance[bone] * joint.rotation, bone, carrier: joint.carrier }
        });
        let pose = Pose {
            bones: joints().map(|(_, joint)| joint.index).collect(),
            rotations: joints().map(|_| Quat::IDENTITY).collect(),
            hips_position: Vec3A::ZERO,
        };
        Self { links: links.collect(), to_hips: profile.to_hips, to_hips_parent: rig.to_hips_parent, pose }
    }

    pub fn apply(&mut self, posed: &Posed) -> &Pose {
        for (link, local) in self.links.iter().zip(&mut self.pose.rotations) {
            let carrier = link.carrier.map_or(Quat::IDENTITY, |carrier| posed.rotations[carrier]);
            let rotation = (link.before * carrier.conjugate()) * (posed.rotations[link.bone] * link.after);
            // One Newton step renormalises what is already within rounding of unit length.
            *local = rotation * (1.5 - 0.5 * rotation.length_squared());
        }
        self.pose.hips_position =
            self.to_hips_parent.transform_point3a(posed.waist + posed.rotations[Hips] * self.to_hips);
        &self.pose
    }

    pub fn copy_pose(&mut self, other: &Pose) {
        self.pose.rotations.copy_from_slice(&other.rotations);
        self.pose.hips_position = other.hips_position;
    }

    pub fn pose(&self) -> &Pose {
        &self.pose
    }
}
