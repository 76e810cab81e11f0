//! Notices feet landing and lifting.

use crate::humanoid::Side;
use crate::playback::Event;

// In leg lengths. The gap between them keeps a foot that hovers from landing again and again.
const LANDS_BELOW: f32 = 0.02;
const LIFTS_ABOVE: f32 = 0.04;

#[derive(Default)]
pub struct Footfalls {
    /// Whether each foot is down, once that is known.
    is_down: [Option<bool>; 2],
}

impl Footfalls {
    /// Returns the event of each foot that has landed or lifted.
    /// `heights` are the soles' heights above the ground, in leg lengths.
    pub fn update(&mut self, heights: [f32; 2]) -> [Option<Event>; 2] {
        Side::BOTH.map(|side| {
            let state = &mut self.is_down[side as usize];
            let limit = if *state == Some(false) { LANDS_BELOW } else { LIFTS_ABOVE };
            let is_down = heights[side as usize] < limit;
            match (state.replace(is_down), is_down) {
                (Some(false), true) => Some(Event::FootLanded(side)),
                (Some(true), false) => Some(Event::FootLifted(side)),
                _ => None,
            }
        })
    }
}
