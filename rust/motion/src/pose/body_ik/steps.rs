//! Feet that stay planted until the body has left them behind, and then step, one at a time.

use std::f32::consts::PI;

use glam::Vec3A;

use super::shortest;

const STEP_SECONDS: f32 = 0.22;
/// A foot steps once it is this many leg lengths, or this many radians, from under the body.
const MAX_STRAY: f32 = 0.14;
const MAX_TWIST: f32 = 0.6;
// These are in leg lengths.
const STEP_HEIGHT: f32 = 0.09;
const LONGEST_DRAG: f32 = 0.45;

#[derive(Clone, Copy)]
pub struct Footprint {
    pub ankle: Vec3A,
    pub heading: f32,
}

pub struct Steps {
    planted: [Footprint; 2],
    /// The foot that is in the air, and how far through its step.
    swing: Option<(usize, f32)>,
    leg: f32,
}

impl Steps {
    pub fn new(planted: [Footprint; 2], leg: f32) -> Self {
        Self { planted, swing: None, leg }
    }

    /// Advances the stepping and returns both feet. `homes` is where they would stand if the body stopped moving.
    pub fn advance(&mut self, homes: [Footprint; 2], delta: f32) -> [Footprint; 2] {
        // A body that outruns its steps drags its feet.
        for (foot, home) in self.planted.iter_mut().zip(homes) {
            foot.ankle = home.ankle + (foot.ankle - home.ankle).clamp_length_max(LONGEST_DRAG * self.leg);
        }
        let strays = [0, 1].map(|side| {
            let (foot, home) = (self.planted[side], homes[side]);
            (foot.ankle.distance(home.ankle) / (MAX_STRAY * self.leg))
                .max(shortest(home.heading - foot.heading).abs() / MAX_TWIST)
        });
        let furthest = usize::from(strays[1] > strays[0]);
        let Some((side, progress)) = self.swing.or((strays[furthest] > 1.0).then_some((furthest, 0.0))) else {
            return self.planted;
        };

        let progress = (progress + delta / STEP_SECONDS).min(1.0);
        let (from, home, share) = (self.planted[side], homes[side], 0.5 - 0.5 * (PI * progress).cos());
        // The foot lands a little ahead, in the direction that the body is moving.
        let landing = home.ankle + (home.ankle - from.ankle) * 0.35;
        let mut feet = self.planted;
        feet[side] = Footprint {
            ankle: from.ankle.lerp(landing, share),
            heading: from.heading + shortest(home.heading - from.heading) * share,
        };
        self.swing = (progress < 1.0).then_some((side, progress));
        if self.swing.is_none() {
            self.planted = feet;
        }
        feet[side].ankle.y += STEP_HEIGHT * self.leg * (PI * progress).sin();
        feet
    }
}
