//! Notices feet landing and lifting.

use glam::Vec3A;

use crate::humanoid::Side;
use crate::playback::Event;
use crate::pose::ground::FootPlace;

/// A foot is in the air if its sole is high, or if it passes the standing foot with a higher ankle, however low its toe.
struct Limits {
    /// In leg lengths.
    sole: f32,
    ankle: f32,
    /// In leg lengths a second.
    speed: f32,
}

// The gap between them keeps a foot that hovers from landing again and again.
const TO_LIFT: Limits = Limits { sole: 0.04, ankle: 0.015, speed: 1.2 };
const TO_LAND: Limits = Limits { sole: 0.02, ankle: 0.02, speed: 0.5 };
/// A shuffle never gets as high as `TO_LAND`'s ankle, so it lands at this share of its own height.
const SHUFFLE_LANDING: f32 = 0.3;
/// A foot that has just landed may still be moving, so for this many seconds neither foot starts a swing.
const SETTLING_SECONDS: f32 = 0.2;

#[derive(Default)]
pub struct Footfalls {
    /// Whether each foot is down, once that is known.
    is_down: [Option<bool>; 2],
    /// The highest that each ankle has been over the other since it was down, in leg lengths.
    peaks: [f32; 2],
    /// What is left of `SETTLING_SECONDS`.
    settling: f32,
    /// From one ankle to the other, across the floor.
    spread: Vec3A,
}

impl Footfalls {
    /// Returns the event of each foot that has landed or lifted in the last `seconds` of the motion. At 0 the
    /// feet have no known speed, and so neither start a swing nor end one.
    pub fn update(&mut self, feet: [FootPlace; 2], leg_length: f32, seconds: f32) -> [Option<Event>; 2] {
        let spread = (feet[0].ankle - feet[1].ankle).with_y(0.0);
        let passed = std::mem::replace(&mut self.spread, spread).distance(spread) / leg_length;
        let was_down = self.is_down;
        self.settling = if was_down == [Some(true); 2] { self.settling - seconds } else { SETTLING_SECONDS };
        Side::BOTH.map(|side| {
            let (own, other, state) = (feet[side as usize], 1 - side as usize, &mut self.is_down[side as usize]);
            let is_up = *state == Some(false);
            let limits = if is_up { TO_LAND } else { TO_LIFT };
            let (rise, peak) =
                ((own.ankle.y - feet[other].ankle.y.max(0.0)) / leg_length, &mut self.peaks[side as usize]);
            *peak = if is_up { peak.max(rise) } else { rise };
            let is_higher = rise > if is_up { limits.ankle.min(SHUFFLE_LANDING * *peak) } else { limits.ankle };
            let is_passing = if seconds > 0.0 { passed > limits.speed * seconds } else { is_up };
            let is_swinging =
                is_higher && is_passing && (is_up || self.settling <= 0.0) && was_down[other] == Some(true);
            let is_down = own.sole < limits.sole * leg_length && !is_swinging;
            match (state.replace(is_down), is_down) {
                (Some(false), true) => Some(Event::FootLanded(side)),
                (Some(true), false) => Some(Event::FootLifted(side)),
                _ => None,
            }
        })
    }
}
