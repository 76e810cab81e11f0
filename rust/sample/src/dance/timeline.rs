//! Collects bone keys.

use std::collections::BTreeMap;

use glam::{Quat, Vec3, vec3};

use crate::music::BPM;
use crate::vmd::{BoneKey, Curve};

pub const SMOOTH: Curve = [50, 0, 77, 127];
/// Leaves gently and arrives early, so that a pose reads on its beat.
pub const SNAP: Curve = [55, 0, 45, 127];
/// The two halves of a parabola.
pub const ACCELERATE: Curve = [42, 0, 85, 42];
pub const DECELERATE: Curve = [42, 85, 85, 127];

/// The stock model's leg over the sample character's.
const UNITS_PER_METRE: f32 = 9.42 / 0.635;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

/// A later key replaces an earlier one on the same bone and frame.
#[derive(Default)]
pub struct Timeline(BTreeMap<(String, u32), BoneKey>);

pub fn frame(beat: f32) -> u32 {
    (beat * 30.0 * 60.0 / BPM).round() as u32
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// Left on even counts.
    pub fn alternating(count: usize) -> Self {
        Self::BOTH[count % 2]
    }

    pub fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }

    pub fn sign(self) -> f32 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }

    pub fn bone(self, name: &str) -> String {
        format!("{}{name}", if self == Self::Left { "左" } else { "右" })
    }
}

impl Timeline {
    pub fn key(&mut self, bone: &str, frame: u32, offset: Vec3, rotation: Quat, curves: [Curve; 4]) {
        let offset = (offset * vec3(1.0, 1.0, -1.0) * UNITS_PER_METRE).to_array();
        let rotation = [-rotation.x, -rotation.y, rotation.z, rotation.w];
        self.0.insert((bone.into(), frame), BoneKey { name: bone.into(), frame, offset, rotation, curves });
    }

    pub fn rotate(&mut self, bone: &str, frame: u32, rotation: Quat, curve: Curve) {
        self.key(bone, frame, Vec3::ZERO, rotation, [curve; 4]);
    }

    /// Takes a rotation for the left side, and mirrors it for the right.
    pub fn rotate_side(&mut self, side: Side, bone: &str, frame: u32, left: Quat, curve: Curve) {
        let rotation = Quat::from_xyzw(left.x, left.y * side.sign(), left.z * side.sign(), left.w);
        self.rotate(&side.bone(bone), frame, rotation, curve);
    }

    pub fn into_keys(self) -> Vec<BoneKey> {
        self.0.into_values().collect()
    }
}
