//! A person's head and hands.

use glam::{Quat, Vec3A};

/// A tracked pose with −Z forward, as for a camera or a controller.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tracker {
    pub position: Vec3A,
    pub rotation: Quat,
}

/// A person's trackers, in a space whose floor is at Y = 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Trackers {
    /// Between the eyes.
    pub head: Tracker,
    /// At the wrists, left first, with the fingers forward and the thumbs up.
    pub hands: [Option<Tracker>; 2],
}

impl Trackers {
    pub fn lerp(&self, other: &Self, share: f32) -> Self {
        let between = |a: Tracker, b: Tracker| Tracker {
            position: a.position.lerp(b.position, share),
            rotation: a.rotation.slerp(b.rotation, share),
        };
        let hands = [0, 1].map(|side| self.hands[side].map(|own| between(own, other.hands[side].unwrap_or(own))));
        Self { head: between(self.head, other.head), hands }
    }

    pub fn scaled(&self, factor: f32) -> Self {
        let scaled = |tracker: Tracker| Tracker { position: tracker.position * factor, ..tracker };
        Self { head: scaled(self.head), hands: self.hands.map(|hand| hand.map(scaled)) }
    }
}
