//! Writes poses to a skeleton, over whatever else poses it.

use glam::{Quat, Vec3};
use godot::classes::Skeleton3D;
use godot::prelude::*;
use odori_motion::pose::Pose;

use crate::avatar::Avatar;
use crate::convert::{ToEngine, ToPlain};

/// A pose value that someone else may also write.
#[derive(Clone, Copy)]
struct Layered<T> {
    /// What lies under the dance.
    base: T,
    written: T,
}

impl<T: Copy + PartialEq> Layered<T> {
    fn new(current: T) -> Self {
        Self { base: current, written: current }
    }

    /// Blending over the last frame's blend would creep to full weight, so only a foreign value is a new base.
    fn observe(&mut self, current: T) -> T {
        if current != self.written {
            self.base = current;
        }
        self.base
    }
}

pub struct Writer {
    skeleton: Gd<Skeleton3D>,
    bones: Vec<(i32, Layered<Quat>)>,
    hips: Layered<Vec3>,
    /// A bit for each of the bones.
    fingers: u64,
}

impl Writer {
    pub fn new(avatar: &Avatar, pose: &Pose) -> Self {
        let skeleton = &avatar.skeleton;
        let is_finger =
            |bone: usize| avatar.humanoid.iter().any(|(role, &index)| index == Some(bone) && role.is_finger());
        let fingers = pose.bones.iter().rev().fold(0, |bits, &bone| bits << 1 | u64::from(is_finger(bone)));
        let bone = |&index: &usize| (index as i32, Layered::new(skeleton.get_bone_pose_rotation(index as i32).plain()));
        let hips = Layered::new(skeleton.get_bone_pose_position(pose.bones[0] as i32).plain());
        Self { skeleton: skeleton.clone(), bones: pose.bones.iter().map(bone).collect(), hips, fingers }
    }

    pub fn write(&mut self, pose: &Pose, influence: f32, skips_fingers: bool) {
        let (skeleton, hips) = (&mut *self.skeleton, self.bones[0].0);
        let skipped = if skips_fingers { self.fingers } else { 0 };
        for (_, ((bone, rotation), &posed)) in
            self.bones.iter_mut().zip(&pose.rotations).enumerate().filter(|(index, _)| skipped >> index & 1 == 0)
        {
            rotation.written = match influence < 1.0 {
                true => rotation.observe(skeleton.get_bone_pose_rotation(*bone).plain()).slerp(posed, influence),
                false => posed,
            };
            skeleton.set_bone_pose_rotation(*bone, rotation.written.engine());
        }
        self.hips.written = match influence < 1.0 {
            true => self
                .hips
                .observe(skeleton.get_bone_pose_position(hips).plain())
                .lerp(pose.hips_position.into(), influence),
            false => pose.hips_position.into(),
        };
        skeleton.set_bone_pose_position(hips, self.hips.written.engine());
    }

    /// Whether someone else has posed a driven bone since the last write. Reading is far cheaper than a write,
    /// which makes the skeleton update.
    pub fn is_overwritten(&self) -> bool {
        self.bones
            .iter()
            .any(|(bone, rotation)| self.skeleton.get_bone_pose_rotation(*bone).plain() != rotation.written)
            || self.skeleton.get_bone_pose_position(self.bones[0].0).plain() != self.hips.written
    }

    /// Puts back what lay under the dance.
    pub fn release(&mut self) {
        let (skeleton, hips) = (&mut *self.skeleton, self.bones[0].0);
        for (bone, rotation) in &mut self.bones {
            rotation.written = rotation.observe(skeleton.get_bone_pose_rotation(*bone).plain());
            skeleton.set_bone_pose_rotation(*bone, rotation.written.engine());
        }
        self.hips.written = self.hips.observe(skeleton.get_bone_pose_position(hips).plain());
        skeleton.set_bone_pose_position(hips, self.hips.written.engine());
    }
}
