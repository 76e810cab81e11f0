//! Writes poses to a skeleton, over whatever else poses it, skipping the bones that have not changed.

use godot::prelude::*;
use odori_motion::pose::{EvaluationInput, Pose};

use super::direct::Bones;
use crate::convert::{ToEngine, ToPlain};

/// A still finger's rotation varies by this much as its hand turns, since both are solved in the dancer's space.
const ROUNDING: f32 = 3e-7;

#[derive(Default)]
pub struct BoneWriter {
    rotations: Vec<Channel<Quaternion>>,
    translations: Vec<Channel<Vector3>>,
    /// Whether something else has been seen to pose a driven bone. Only then is every bone read before it is written.
    is_animated: bool,
    /// Until then, each write looks at one more bone.
    next_watched: usize,
}

/// One bone's rotation or translation, which something else may also write.
struct Channel<T> {
    bone: i32,
    /// The value that the bone would have without the dance.
    base: T,
    /// What fades and masks show. It is the base, or on a skeleton that nothing else poses, the pose that a stop has left.
    underlying: T,
    written: T,
}

/// A rotation or a translation.
trait BoneValue: Copy + PartialEq {
    fn in_pose(pose: &Pose, bone: usize) -> Option<Self>;
    fn put_in(self, pose: &mut Pose, bone: usize);
    fn read(skeleton: Bones, bone: i32) -> Self;
    fn write(self, skeleton: Bones, bone: i32);
    fn blend(self, other: Self, weight: f32) -> Self;
    fn is_near(self, other: Self) -> bool;
}

impl BoneWriter {
    pub fn write(&mut self, skeleton: Bones, pose: &Pose, input: &EvaluationInput) {
        self.next_watched = if self.next_watched + 1 < self.rotations.len() { self.next_watched + 1 } else { 0 };
        self.is_animated |= self.rotations.get(self.next_watched).is_some_and(|it| it.is_overwritten(skeleton));
        if self.is_animated || input.influence < 1.0 {
            self.update_bases(skeleton);
        }
        write(&mut self.rotations, skeleton, pose, input);
        write(&mut self.translations, skeleton, pose, input);
        if input.is_last && !self.is_animated {
            self.rotations.iter_mut().for_each(|channel| channel.underlying = channel.written);
            self.translations.iter_mut().for_each(|channel| channel.underlying = channel.written);
        }
    }

    pub fn is_animated(&self) -> bool {
        self.is_animated
    }

    /// Replaces each value that the pose has with the underlying one, and returns whether any has changed.
    pub fn read_underlying(&mut self, skeleton: Bones, pose: &mut Pose) -> bool {
        self.update_bases(skeleton);
        let has_rotated = read_underlying(&self.rotations, skeleton, pose);
        read_underlying(&self.translations, skeleton, pose) || has_rotated
    }

    fn update_bases(&mut self, skeleton: Bones) {
        for channel in &mut self.rotations {
            self.is_animated |= channel.update_base(skeleton);
        }
        for channel in &mut self.translations {
            self.is_animated |= channel.update_base(skeleton);
        }
    }

    /// Whether something else has posed a driven bone since the last write. Reading is far cheaper than writing, which
    /// makes the skeleton update.
    pub fn is_overwritten(&self, skeleton: Bones) -> bool {
        self.rotations.iter().any(|channel| channel.is_overwritten(skeleton))
            || self.translations.iter().any(|channel| channel.is_overwritten(skeleton))
    }

    /// Gives each driven bone the value that it would have without the dance.
    pub fn restore(&mut self, skeleton: Bones) {
        for channel in self.rotations.drain(..) {
            channel.restore(skeleton);
        }
        for channel in self.translations.drain(..) {
            channel.restore(skeleton);
        }
    }
}

fn read_underlying<T: BoneValue>(channels: &[Channel<T>], skeleton: Bones, pose: &mut Pose) -> bool {
    let mut has_changed = false;
    for bone in 0..pose.bone_count() {
        let Some(old) = T::in_pose(pose, bone) else { continue };
        let value = match channels.binary_search_by_key(&(bone as i32), |channel| channel.bone) {
            Ok(index) => channels[index].underlying,
            Err(_) => T::read(skeleton, bone as i32),
        };
        value.put_in(pose, bone);
        has_changed |= value != old;
    }
    has_changed
}

/// Writes a pose's rotations or translations. `channels` is sorted by bone, and is updated to hold only the bones that
/// the pose sets.
fn write<T: BoneValue>(channels: &mut Vec<Channel<T>>, skeleton: Bones, pose: &Pose, input: &EvaluationInput) {
    let mut next = 0;
    for bone in 0..pose.bone_count() {
        let is_known = channels.get(next).is_some_and(|channel| channel.bone == bone as i32);
        match T::in_pose(pose, bone) {
            Some(value) => {
                if !is_known {
                    add_channel(channels, next, skeleton, pose, bone);
                }
                channels[next].write(skeleton, value, input);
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
fn add_channel<T: BoneValue>(channels: &mut Vec<Channel<T>>, at: usize, skeleton: Bones, pose: &Pose, bone: usize) {
    let wanted = (0..pose.bone_count()).filter(|&bone| T::in_pose(pose, bone).is_some()).count();
    channels.reserve_exact(wanted.saturating_sub(channels.len()));
    let current = T::read(skeleton, bone as i32);
    channels.insert(at, Channel { bone: bone as i32, base: current, underlying: current, written: current });
}

impl<T: BoneValue> Channel<T> {
    fn write(&mut self, skeleton: Bones, value: T, input: &EvaluationInput) {
        let value = if input.influence < 1.0 { self.base.blend(value, input.influence) } else { value };
        if value.is_near(self.written) && !self.is_overwritten(skeleton) {
            return;
        }
        self.written = value;
        value.write(skeleton, self.bone);
    }

    /// Takes the bone's value as the base if something else has written it, and returns whether it did. Blending over
    /// the last frame's own result would creep to full weight.
    fn update_base(&mut self, skeleton: Bones) -> bool {
        let current = T::read(skeleton, self.bone);
        let is_overwritten = current != self.written;
        if is_overwritten {
            (self.base, self.underlying) = (current, current);
        }
        is_overwritten
    }

    fn is_overwritten(&self, skeleton: Bones) -> bool {
        T::read(skeleton, self.bone) != self.written
    }

    fn restore(mut self, skeleton: Bones) {
        self.update_base(skeleton);
        self.base.write(skeleton, self.bone);
    }
}

impl BoneValue for Quaternion {
    fn in_pose(pose: &Pose, bone: usize) -> Option<Self> {
        pose.rotation(bone).map(ToEngine::engine)
    }

    fn put_in(self, pose: &mut Pose, bone: usize) {
        pose.set_rotation(bone, self.plain());
    }

    fn read(skeleton: Bones, bone: i32) -> Self {
        skeleton.rotation(bone)
    }

    fn write(self, skeleton: Bones, bone: i32) {
        skeleton.set_rotation(bone, self);
    }

    fn blend(self, other: Self, weight: f32) -> Self {
        self.plain().slerp(other.plain(), weight).engine()
    }

    fn is_near(self, other: Self) -> bool {
        self.plain().abs_diff_eq(other.plain(), ROUNDING)
    }
}

impl BoneValue for Vector3 {
    fn in_pose(pose: &Pose, bone: usize) -> Option<Self> {
        pose.translation(bone).map(ToEngine::engine)
    }

    fn put_in(self, pose: &mut Pose, bone: usize) {
        pose.set_translation(bone, self.plain());
    }

    fn read(skeleton: Bones, bone: i32) -> Self {
        skeleton.position(bone)
    }

    fn write(self, skeleton: Bones, bone: i32) {
        skeleton.set_position(bone, self);
    }

    fn blend(self, other: Self, weight: f32) -> Self {
        self.lerp(other, weight)
    }

    fn is_near(self, other: Self) -> bool {
        self == other
    }
}
