//! Notices feet landing and lifting.

use glam::Vec3A;

use crate::humanoid::Side;
use crate::playback::Event;
use crate::pose::ground::FootPlace;

// In leg lengths. The gap between them keeps a foot that hovers from landing again and again.
const LANDS_BELOW: f32 = 0.02;
const LIFTS_ABOVE: f32 = 0.04;
/// In leg lengths a second. A foot that passes the standing one faster than this is still swinging.
const SWING_SPEED: f32 = 0.5;

#[derive(Default)]
pub struct Footfalls {
    /// Whether each foot is down, once that is known.
    is_down: [Option<bool>; 2],
    /// From one ankle to the other, across the floor.
    spread: Vec3A,
}

impl Footfalls {
    /// Returns the event of each foot that has landed or lifted in the last `seconds` of the motion.
    pub fn update(&mut self, feet: [FootPlace; 2], leg_length: f32, seconds: f32) -> [Option<Event>; 2] {
        let spread = (feet[0].ankle - feet[1].ankle).with_y(0.0);
        let is_passing =
            std::mem::replace(&mut self.spread, spread).distance(spread) >= SWING_SPEED * leg_length * seconds;
        let was_down = self.is_down;
        Side::BOTH.map(|side| {
            let (foot, state) = (feet[side as usize], &mut self.is_down[side as usize]);
            // In the middle of a swing the toe all but touches the floor, with the heel high above it.
            let skims =
                foot.ankle.y > LIFTS_ABOVE * leg_length && is_passing && was_down[1 - side as usize] == Some(true);
            let is_down = match state {
                Some(false) => foot.sole < LANDS_BELOW * leg_length && !skims,
                _ => foot.sole < LIFTS_ABOVE * leg_length,
            };
            match (state.replace(is_down), is_down) {
                (Some(false), true) => Some(Event::FootLanded(side)),
                (Some(true), false) => Some(Event::FootLifted(side)),
                _ => None,
            }
        })
    }
}
