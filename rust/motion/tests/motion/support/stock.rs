//! The stock MMD model, for the oracle to pose.

use glam::Vec3;
use odori_motion::humanoid::HumanBone::{self, *};
use odori_motion::humanoid::{PerBone, Side};

use super::oracle::{Oracle, Performance};

/// Miku Ver2's joints, in metres and Godot's axes. Her fingers are all at the middle one's knuckle.
#[expect(clippy::approx_constant, reason = "0.318 is a measurement")]
pub fn joints() -> PerBone<Vec3> {
    let left = |bone: HumanBone| match bone {
        Hips | Spine => [0.0, 13.301, 0.255],
        Chest | UpperChest => [0.0, 14.39, 0.166],
        Neck => [0.0, 16.418, 0.0],
        Head | Jaw => [0.0, 16.799, 0.0],
        LeftEye => [0.35, 17.858, 0.348],
        LeftShoulder => [0.136, 16.13, -0.265],
        LeftUpperArm => [0.891, 15.689, -0.318],
        LeftLowerArm => [3.591, 14.148, -0.282],
        LeftHand => [5.27, 12.725, -0.272],
        LeftUpperLeg => [0.797, 10.753, 0.073],
        LeftLowerLeg => [0.674, 5.927, 0.053],
        LeftFoot => [0.875, 1.34, 0.0],
        LeftToes => [0.929, 0.0, 2.464],
        _ => [6.147, 11.963, -0.23],
    };
    PerBone::from_fn(|bone| {
        let side = if bone < RightEye { Side::Left } else { Side::Right };
        Vec3::from(left(bone.min(bone.mirrored()))) * Vec3::new(side.sign(), 1.0, 1.0) * 0.08
    })
}

pub fn perform(vmd: &[u8]) -> Performance {
    Oracle::new(&joints()).perform(vmd)
}
