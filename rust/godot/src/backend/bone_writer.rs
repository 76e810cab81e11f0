//! Writes poses to a skeleton, over whatever else poses it.

use godot::classes::Skeleton3D;
use godot::prelude::*;
use odori_motion::pose::{EvaluationInput, Pose};

use crate::convert::{ToEngine, ToPlain};

#[derive(Default)]
pub struct BoneWriter {
    rotations: Vec<Channel<Quaternion>>,
    translations: Vec<Channel<Vector3>>,
}

/// One bone's rotation or translation, which something else may also write.
struct Channel<T> {
    bone: i32,
    /// The value that the bone would have without the dance.
    base: T,
    written: T,
}

/// A rotation or a translation.
trait BoneValue: Copy + PartialEq {
    fn in_pose(pose: &Pose, bone: usize) -> Option<Self>;
    fn read(skeleton: &Skeleton3D, bone: i32) -> Self;
    fn write(self, skeleton: &mut Skeleton3D, bone: i32);
    fn blend(self, other: Self, weight: f32) -> Self;
}

impl BoneWriter {
    pub fn write(&mut self, skeleton: &mut Skeleton3D, pose: &Pose, input: &EvaluationInput) {
        write(&mut self.rotations, skeleton, pose, input);
        write(&mut self.translations, skeleton, pose, input);
    }

    /// Whether something else has posed a driven bone since the last write. Reading is far cheaper than writing, which
    /// makes the skeleton update.
    pub fn is_overwritten(&self, skeleton: &Skeleton3D) -> bool {
        self.rotations.iter().any(|channel| channel.is_overwritten(skeleton))
            || self.translations.iter().any(|channel| channel.is_overwritten(skeleton))
    }

    /// Gives each driven bone the value that it would have without the dance.
    pub fn restore(&mut self, skeleton: &mut Skeleton3D) {
        for channel in self.rotations.drain(..) {
            channel.restore(skeleton);
        }
        for channel in self.translations.drain(..) {
            channel.restore(skeleton);
        }
    }
}

/// Writes a pose's rotations or translations. `channels` is sorted by bone, and is updated to hold only the bones that
/// the pose sets.
fn write<T: BoneValue>(
    channels: &mut Vec<Channel<T>>,
    skeleton: &mut Skeleton3D,
    pose: &Pose,
    input: &EvaluationInput,
) {
    let mut next = 0;
    for bone in 0..pose.bone_count() {
        let is_known = channels.get(next).is_some_and(|channel| channel.bone == bone as i32);
        match T::in_pose(pose, bone) {
            Some(value) => {
                if !is_known {
                    add_channel(channels, next, skeleton, pose, bone);
                }
                channels[next].write(skeleton, value, input.influence);
                next += 1;
            }
            // A coarse pose leaves bones out only to save time, so they stay as they are.
            None if is_known && input.is_coarse => next += 1,
            None if is_known => channels.remove(next).restore(skeleton),
            None => {}
        }
    }
}

#[cold]
fn add_channel<T: BoneValue>(
    channels: &mut Vec<Channel<T>>,
    at: usize,
    skeleton: &Skeleton3D,
    pose: &Pose,
    bone: usize,
) {
    let wanted = (0..pose.bone_count()).filter(|&bone| T::in_pose(pose, bone).is_some()).count();
    channels.reserve_exact(wanted.saturating_sub(channels.len()));
    let current = T::read(skeleton, bone as i32);
    channels.insert(at, Channel { bone: bone as i32, base: current, written: current });
}

impl<T: BoneValue> Channel<T> {
    fn write(&mut self, skeleton: &mut Skeleton3D, value: T, influence: f32) {
        self.written = if influence < 1.0 { self.update_base(skeleton).blend(value, influence) } else { value };
        self.written.write(skeleton, self.bone);
    }

    /// Returns the base, which changes only if something else has written the bone. Blending over the last frame's own
    /// result would creep to full weight.
    fn update_base(&mut self, skeleton: &Skeleton3D) -> T {
        let current = T::read(skeleton, self.bone);
        if current != self.written {
            self.base = current;
        }
        self.base
    }

    fn is_overwritten(&self, skeleton: &Skeleton3D) -> bool {
        T::read(skeleton, self.bone) != self.written
    }

    fn restore(mut self, skeleton: &mut Skeleton3D) {
        self.update_base(skeleton).write(skeleton, self.bone);
    }
}

impl BoneValue for Quaternion {
    fn in_pose(pose: &Pose, bone: usize) -> Option<Self> {
        pose.rotation(bone).map(ToEngine::engine)
    }

    fn read(skeleton: &Skeleton3D, bone: i32) -> Self {
        skeleton.get_bone_pose_rotation(bone)
    }

    fn write(self, skeleton: &mut Skeleton3D, bone: i32) {
        skeleton.set_bone_pose_rotation(bone, self);
    }

    fn blend(self, other: Self, weight: f32) -> Self {
        self.plain().slerp(other.plain(), weight).engine()
    }
}

impl BoneValue for Vector3 {
    fn in_pose(pose: &Pose, bone: usize) -> Option<Self> {
        pose.translation(bone).map(ToEngine::engine)
    }

    fn read(skeleton: &Skeleton3D, bone: i32) -> Self {
        skeleton.get_bone_pose_position(bone)
    }

    fn write(self, skeleton: &mut Skeleton3D, bone: i32) {
        skeleton.set_bone_pose_position(bone, self);
    }

    fn blend(self, other: Self, weight: f32) -> Self {
        self.lerp(other, weight)
    }
}
