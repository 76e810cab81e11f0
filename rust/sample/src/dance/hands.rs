//! Hand shapes.

use glam::{Quat, vec3};

use super::timeline::{SNAP, Side, Timeline};

/// How far the stock model's forearm and hand rest below level.
pub const FOREARM_DROP: f32 = 40.0f32.to_radians();

#[derive(Clone, Copy)]
pub struct Hand {
    /// From 0, straight, to 1, clenched: the thumb, then index to little finger.
    curls: [f32; 5],
    /// Degrees between neighbouring fingers.
    spread: f32,
}

impl Hand {
    pub const SOFT: Self = Self { curls: [0.2, 0.1, 0.18, 0.24, 0.28], spread: 2.0 };
    pub const FLAT: Self = Self { curls: [0.1, 0.0, 0.0, 0.0, 0.0], spread: 0.0 };
    pub const OPEN: Self = Self { curls: [0.0; 5], spread: 9.0 };
    pub const FIST: Self = Self { curls: [1.0; 5], spread: 0.0 };
    pub const POINT: Self = Self { curls: [0.9, 0.0, 1.0, 1.0, 1.0], spread: 0.0 };
    pub const PEACE: Self = Self { curls: [1.0, 0.0, 0.0, 1.0, 1.0], spread: 26.0 };
}

impl Timeline {
    pub fn hand(&mut self, side: Side, frame: u32, hand: Hand) {
        let stance = Quat::from_rotation_z(-FOREARM_DROP);
        let mut key =
            |bone: &str, level: Quat| self.rotate_side(side, bone, frame, stance * level * stance.inverse(), SNAP);
        for (bone, degrees) in [("親指０", 35.0f32), ("親指１", 35.0), ("親指２", 40.0)] {
            key(bone, Quat::from_axis_angle(vec3(0.6, 0.65, -0.45).normalize(), degrees.to_radians() * hand.curls[0]));
        }
        for (at, finger) in ["人指", "中指", "薬指", "小指"].into_iter().enumerate() {
            let curl = hand.curls[at + 1];
            let bend = |degrees: f32| Quat::from_rotation_z(-(degrees * curl).to_radians());
            let fan = Quat::from_rotation_y(((at as f32 - 0.7) * hand.spread * (1.0 - curl)).to_radians());
            key(&format!("{finger}１"), fan * bend(75.0));
            key(&format!("{finger}２"), bend(90.0));
            key(&format!("{finger}３"), bend(55.0));
        }
    }
}
