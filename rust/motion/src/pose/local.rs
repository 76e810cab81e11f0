//! Local transforms for any bones of a skeleton.

use glam::{Affine3A, Quat, Vec3};

use crate::avatar::Skeleton;

const ROTATED: u8 = 1;
const TRANSLATED: u8 = 2;

/// Bones are addressed by their index in the skeleton, and each value is relative to the bone's parent. A value that no
/// pass has set is left to whatever else poses the skeleton.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    rotations: Box<[Quat]>,
    translations: Box<[Vec3]>,
    is_set: Box<[u8]>,
}

impl Pose {
    pub fn new(bone_count: usize) -> Self {
        Self {
            rotations: vec![Quat::IDENTITY; bone_count].into(),
            translations: vec![Vec3::ZERO; bone_count].into(),
            is_set: vec![0; bone_count].into(),
        }
    }

    pub fn bone_count(&self) -> usize {
        self.is_set.len()
    }

    pub fn clear(&mut self) {
        self.is_set.fill(0);
    }

    #[inline]
    pub fn rotation(&self, bone: usize) -> Option<Quat> {
        (self.is_set[bone] & ROTATED != 0).then(|| self.rotations[bone])
    }

    #[inline]
    pub fn translation(&self, bone: usize) -> Option<Vec3> {
        (self.is_set[bone] & TRANSLATED != 0).then(|| self.translations[bone])
    }

    #[inline]
    pub fn set_rotation(&mut self, bone: usize, rotation: Quat) {
        self.rotations[bone] = rotation;
        self.is_set[bone] |= ROTATED;
    }

    #[inline]
    pub fn set_translation(&mut self, bone: usize, translation: Vec3) {
        self.translations[bone] = translation;
        self.is_set[bone] |= TRANSLATED;
    }

    /// A bone's transform relative to its parent, with its rest for whatever is not set.
    pub fn local(&self, skeleton: &Skeleton, bone: usize) -> Affine3A {
        let rest = &skeleton.bones[bone];
        Affine3A::from_scale_rotation_translation(
            rest.scale,
            self.rotation(bone).unwrap_or(rest.rotation),
            self.translation(bone).unwrap_or(rest.translation),
        )
    }
}

/// Bones that the constraints, springs and rigid bodies read and write. Each value is relative to the bone's parent,
/// and `None` means its rest.
pub trait LocalPose {
    fn rotation(&self, bone: usize) -> Option<Quat>;
    fn translation(&self, bone: usize) -> Option<Vec3>;
    fn set_rotation(&mut self, bone: usize, rotation: Quat);
    fn set_translation(&mut self, bone: usize, translation: Vec3);
}

impl LocalPose for Pose {
    fn rotation(&self, bone: usize) -> Option<Quat> {
        Pose::rotation(self, bone)
    }

    fn translation(&self, bone: usize) -> Option<Vec3> {
        Pose::translation(self, bone)
    }

    fn set_rotation(&mut self, bone: usize, rotation: Quat) {
        Pose::set_rotation(self, bone, rotation);
    }

    fn set_translation(&mut self, bone: usize, translation: Vec3) {
        Pose::set_translation(self, bone, translation);
    }
}
