//! The pose that an avatar would have without Odori, as a source for the blend.

use glam::{Quat, Vec3, Vec3A};

use super::Pose;
use super::body::{Body, RigPose};
use super::mmd::MmdPose;
use crate::avatar::{AvatarAsset, Rig};
use crate::humanoid::HumanBone::{self, Hips, Spine};
use crate::humanoid::PerBone;

pub struct Underlying {
    /// Only the values that the passes need are set, which tells the engine what to read.
    pub(super) pose: Pose,
    pub(super) body: Body,
}

impl Underlying {
    /// It starts from the avatar's rest.
    pub fn new(asset: &AvatarAsset) -> Self {
        let (bones, rig) = (&asset.description().skeleton.bones, asset.rig());
        let mut pose = Pose::new(bones.len());
        if asset.mmd().is_some() {
            for (index, bone) in bones.iter().enumerate() {
                pose.set_rotation(index, bone.rotation);
                pose.set_translation(index, bone.translation);
            }
        } else {
            for joint in HumanBone::ALL.into_iter().filter_map(|role| rig.joints[role]) {
                pose.set_rotation(joint.index, bones[joint.index].rotation);
            }
            if let Some(hips) = rig.joints[Hips] {
                pose.set_translation(hips.index, bones[hips.index].translation);
            }
        }
        Self { pose, body: Body::default() }
    }

    /// Works out the body from the bones that were last read.
    pub(super) fn update_body(&mut self, rig: &Rig, mmd: Option<&mut MmdPose>) {
        let Some(mmd) = mmd else { return self.read_humanoid(rig) };
        let mut posed = RigPose::default();
        mmd.blend_keys(std::iter::empty(), Some((&self.pose, &PerBone::splat(1.0))));
        mmd.read(&self.pose);
        mmd.read_humanoid(rig, &mut posed);
        (self.body.rotations, self.body.waist) = (posed.rotations, posed.waist);
    }

    /// The inverse of the retarget pass.
    fn read_humanoid(&mut self, rig: &Rig) {
        let rotations = &mut self.body.rotations;
        for bone in HumanBone::ALL {
            let parent = rig.joints[bone].map_or(bone.parent(), |joint| joint.humanoid_parent);
            let own = rig.joints[bone].and_then(|joint| {
                Some(joint.parent_rotation * self.pose.rotation(joint.index)? * joint.rotation.conjugate())
            });
            // A script may have set a rotation that is not of unit length, or not a number.
            let own = own.map(Quat::normalize).filter(|own| own.is_finite()).unwrap_or_default();
            rotations[bone] = parent.map_or(own, |parent| rotations[parent] * own);
        }
        let hips = rig.joints[Hips].and_then(|joint| self.pose.translation(joint.index)).unwrap_or(Vec3::ZERO);
        let hips =
            Some(rig.to_hips_parent.inverse().transform_point3a(Vec3A::from(hips))).filter(|hips| hips.is_finite());
        self.body.waist =
            hips.unwrap_or(rig.position(Hips)) + rotations[Hips] * (rig.position(Spine) - rig.position(Hips));
    }
}
