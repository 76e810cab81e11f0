//! A humanoid's poses over time, from which BVH and VRMA files are written.

use glam::{Quat, Vec3};

use crate::humanoid::{HumanBone, PerBone};

/// Keys are dropped while the rest give each rotation to within this many radians, which is 0.02°.
const ROTATION_TOLERANCE: f32 = 3.5e-4;
/// Every key this many frames apart is kept, which bounds the time that choosing the others takes.
const LONGEST_GAP: usize = 240;

pub struct Take {
    /// The skeleton in the pose that the rotations start from, in metres. It has no eyes.
    pub joints: PerBone<Option<Vec3>>,
    /// In time order, and never empty.
    pub frames: Vec<TakeFrame>,
}

pub struct TakeFrame {
    pub seconds: f64,
    pub hips: Vec3,
    /// In the dancer's space.
    pub rotations: PerBone<Quat>,
}

impl Take {
    /// The bones that the skeleton has, parents first.
    pub fn bones(&self) -> impl Iterator<Item = HumanBone> {
        HumanBone::ALL.into_iter().filter(|&bone| self.joints[bone].is_some())
    }

    pub fn parent(&self, bone: HumanBone) -> Option<HumanBone> {
        std::iter::successors(bone.parent(), |bone| bone.parent()).find(|&bone| self.joints[bone].is_some())
    }

    pub fn children(&self, bone: HumanBone) -> impl Iterator<Item = HumanBone> {
        self.bones().filter(move |&child| self.parent(child) == Some(bone))
    }

    /// A joint's place at rest, from its parent's.
    pub fn offset(&self, bone: HumanBone) -> Vec3 {
        let parent = self.parent(bone).and_then(|parent| self.joints[parent]);
        self.joints[bone].unwrap_or_default() - parent.unwrap_or_default()
    }

    /// A bone's rotation from its parent's.
    pub fn local(&self, frame: &TakeFrame, bone: HumanBone) -> Quat {
        let parent = self.parent(bone).map_or(Quat::IDENTITY, |parent| frame.rotations[parent]);
        (parent.conjugate() * frame.rotations[bone]).normalize()
    }

    /// The frames from whose rotations interpolation gives all the others.
    pub fn needed_rotations(&self, rotations: &[Quat]) -> Vec<usize> {
        self.needed_keys(rotations, ROTATION_TOLERANCE, rotation_error)
    }

    /// The frames from whose points interpolation gives all the others, to within `tolerance`.
    pub fn needed_points(&self, points: &[Vec3], tolerance: f32) -> Vec<usize> {
        self.needed_keys(points, tolerance, |from, to, share, own| from.lerp(to, share).distance(own))
    }

    /// Douglas and Peucker's method. `error` takes two keys, the share of the way between them, and the value there.
    fn needed_keys<T: Copy>(&self, values: &[T], tolerance: f32, error: impl Fn(T, T, f32, T) -> f32) -> Vec<usize> {
        let last = values.len().saturating_sub(1);
        let mut needed = vec![0];
        let mut ends: Vec<_> = (1..=last).rev().filter(|&index| index == last || index % LONGEST_GAP == 0).collect();
        while let Some(&to) = ends.last() {
            let from = needed[needed.len() - 1];
            let since = |at: usize| self.frames[at].seconds - self.frames[from].seconds;
            let error_at = |at: usize| error(values[from], values[to], (since(at) / since(to)) as f32, values[at]);
            match (from + 1..to).map(|at| (at, error_at(at))).max_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((worst, error)) if error > tolerance => ends.push(worst),
                _ => needed.extend(ends.pop()),
            }
        }
        needed
    }
}

/// About how many radians a rotation is from a share of the way between two others.
pub fn rotation_error(from: Quat, to: Quat, share: f32, own: Quat) -> f32 {
    2.0 * (from.slerp(to, share) * own.conjugate()).xyz().length()
}
