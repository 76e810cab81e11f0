//! The body's travel and bounce, the spine, the head and the gaze.

use std::ops::Range;

use glam::{EulerRot, Quat, Vec3, vec3};

use super::timeline::{SMOOTH, Timeline, frame};
use crate::vmd::Curve;

/// The knees never quite lock, which leaves the legs enough reach for a step.
pub const STANDING: f32 = -0.022;

/// The head follows the chest this much later.
const HEAD_LAG_FRAMES: u32 = 2;

/// Degrees. Positive is towards her left, or forwards.
#[derive(Clone, Copy, Default)]
pub struct Posture {
    pub lean: f32,
    pub bow: f32,
    pub twist: f32,
    pub head_tilt: f32,
    pub nod: f32,
}

impl Posture {
    /// Leaning one way with the head tipped further.
    pub fn swayed(lean: f32, twist: f32) -> Self {
        Self { lean, twist, head_tilt: lean * 0.7, ..Self::default() }
    }
}

impl Timeline {
    pub fn travel(&mut self, beat: f32, x: f32, z: f32) {
        self.travel_turning(beat, vec3(x, 0.0, z), 0.0, SMOOTH);
    }

    pub fn travel_turning(&mut self, beat: f32, place: Vec3, yaw: f32, curve: Curve) {
        self.key("センター", frame(beat), place, Quat::from_rotation_y(yaw.to_radians()), [curve; 4]);
    }

    pub fn rise(&mut self, beat: f32, height: f32, curve: Curve) {
        self.key("グルーブ", frame(beat), Vec3::Y * height, Quat::IDENTITY, [curve; 4]);
    }

    /// Sinks on each beat, and comes up between.
    pub fn bounce(&mut self, beats: Range<u32>, depth: f32) {
        for beat in beats {
            self.rise(beat as f32, STANDING - depth, SMOOTH);
            self.rise(beat as f32 + 0.5, STANDING, SMOOTH);
        }
    }

    /// The head and eyes undo most of the twist, to stay on the audience.
    pub fn posture(&mut self, beat: f32, posture: Posture) {
        let Posture { lean, bow, twist, head_tilt, nod } = posture;
        let turn = |yaw: f32, pitch: f32, roll: f32| {
            Quat::from_euler(EulerRot::YXZ, yaw.to_radians(), pitch.to_radians(), -roll.to_radians())
        };
        let (now, later) = (frame(beat), frame(beat) + HEAD_LAG_FRAMES * u32::from(beat > 0.0));
        self.rotate("下半身", now, turn(twist * 0.3, bow * 0.3, lean * -0.5), SMOOTH);
        self.rotate("上半身", now, turn(twist * 0.5, bow * 0.6, lean * 0.5), SMOOTH);
        self.rotate("上半身2", now, turn(twist * 0.5, bow * 0.4, lean * 0.5), SMOOTH);
        self.rotate("首", later, turn(twist * -0.2, nod * 0.4, head_tilt * 0.4), SMOOTH);
        self.rotate("頭", later, turn(twist * -0.3, nod * 0.6, head_tilt * 0.6), SMOOTH);
        self.rotate("両目", now, turn(twist * -0.4, (bow + nod).clamp(-12.0, 12.0) * -0.4, 0.0), SMOOTH);
    }
}
