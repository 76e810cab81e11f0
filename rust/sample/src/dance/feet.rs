//! Footwork, on the leg IK bones. A foot moves only while it is off the floor.

use glam::{EulerRot, Quat, Vec3, vec3};

use super::timeline::{ACCELERATE, DECELERATE, SMOOTH, Side, Timeline, frame};
use crate::vmd::Curve;

/// How far each ankle rests from the centre line, which its IK offset is measured from.
const ANKLE_X: f32 = 0.056;

/// Where a foot stands.
#[derive(Clone, Copy)]
pub struct Footprint {
    offset: Vec3,
    yaw: f32,
}

/// How a foot is carried at the top of its swing.
#[derive(Clone, Copy)]
pub struct Swing {
    beats: f32,
    reach: Vec3,
    toes_down: f32,
}

pub struct Feet([Footprint; 2]);

impl Footprint {
    /// Just outside the hip of a body that stands at `x`, `z` and faces `yaw`.
    pub fn under(side: Side, x: f32, z: f32, yaw: f32) -> Self {
        let rest = Vec3::X * side.sign() * ANKLE_X;
        let offset = vec3(x, 0.0, z) + Quat::from_rotation_y(yaw.to_radians()) * rest * 1.3 - rest;
        Self { offset, yaw: yaw + side.sign() * 4.0 }
    }
}

impl Swing {
    pub const STEP: Self = Self { beats: 0.8, reach: vec3(0.0, 0.06, 0.0), toes_down: 14.0 };
    pub const QUICK: Self = Self { beats: 0.47, reach: vec3(0.0, 0.045, 0.0), toes_down: 10.0 };
    pub const HEEL_FLICK: Self = Self { beats: 0.93, reach: vec3(0.0, 0.2, -0.17), toes_down: 60.0 };
    pub const KICK: Self = Self { beats: 1.6, reach: vec3(0.0, 0.08, 0.24), toes_down: -12.0 };
    pub const JUMP: Self = Self { beats: 1.0, reach: vec3(0.0, 0.38, -0.12), toes_down: 50.0 };
}

impl Feet {
    pub fn new(timeline: &mut Timeline) -> Self {
        let feet = Self(Side::BOTH.map(|side| Footprint::under(side, 0.0, 0.0, 0.0)));
        for side in Side::BOTH {
            key(timeline, side, 0.0, feet.0[side as usize], 0.0, [SMOOTH; 4]);
        }
        feet
    }

    /// Lands on `beat`.
    pub fn step(&mut self, timeline: &mut Timeline, side: Side, beat: f32, to: Footprint, swing: Swing) {
        let from = std::mem::replace(&mut self.0[side as usize], to);
        let turn = (to.yaw - from.yaw + 180.0).rem_euclid(360.0) - 180.0;
        let top = Footprint { offset: from.offset.midpoint(to.offset) + swing.reach, yaw: from.yaw + turn / 2.0 };
        // The foot rises before it travels, and has all but stopped travelling when it comes down.
        let [depth_out, depth_back] = if swing.reach.z == 0.0 { [ACCELERATE, DECELERATE] } else { [SMOOTH; 2] };
        key(timeline, side, beat - swing.beats, from, 0.0, [SMOOTH; 4]);
        key(
            timeline,
            side,
            beat - swing.beats / 2.0,
            top,
            swing.toes_down,
            [ACCELERATE, DECELERATE, depth_out, SMOOTH],
        );
        key(timeline, side, beat, to, 0.0, [DECELERATE, ACCELERATE, depth_back, SMOOTH]);
    }
}

fn key(timeline: &mut Timeline, side: Side, beat: f32, place: Footprint, toes_down: f32, curves: [Curve; 4]) {
    let rotation = Quat::from_euler(EulerRot::YXZ, place.yaw.to_radians(), toes_down.to_radians(), 0.0);
    timeline.key(&side.bone("足ＩＫ"), frame(beat), place.offset, rotation, curves);
}
