//! How fast a time passes that something else sets, such as an animation.

use std::collections::VecDeque;

const WINDOW_SECONDS: f64 = 0.3;
/// A time that has not moved for this long stands, and one that moves by this much at once has jumped.
const STILL_SECONDS: f64 = 0.1;
const JUMP_SECONDS: f64 = 0.5;
/// Each change is news for the guests, so the speed moves in steps.
const SPEED_STEP: f64 = 0.05;

#[derive(Default)]
pub struct Pace {
    /// When the time changed, and to what.
    moves: VecDeque<(f64, f64)>,
    speed: f64,
}

impl Pace {
    /// Returns the speed, or `None` while the time stands.
    pub fn observe(&mut self, now: f64, time: f64) -> Option<f64> {
        let (moved_at, before) = self.moves.back().copied().unwrap_or((f64::MIN, f64::MIN));
        let is_still = now - moved_at > STILL_SECONDS;
        if time != before {
            if is_still || (time - before).abs() > JUMP_SECONDS {
                self.moves.clear();
            }
            self.moves.retain(|earlier| now - earlier.0 <= WINDOW_SECONDS);
            self.moves.push_back((now, time));
        }
        let (first, last) = (self.moves.front()?, self.moves.back()?);
        if is_still {
            self.speed = 0.0;
        } else if last.0 - first.0 > 0.5 * STILL_SECONDS {
            let speed = (last.1 - first.1) / (last.0 - first.0);
            if (speed - self.speed).abs() > 0.9 * SPEED_STEP {
                self.speed = (speed / SPEED_STEP).round() * SPEED_STEP;
            }
        }
        (self.speed != 0.0).then_some(self.speed)
    }
}
