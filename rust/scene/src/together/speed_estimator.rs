//! Estimates the speed of a time that is set from outside, such as by an animation.

use std::collections::VecDeque;

const WINDOW_SECONDS: f64 = 0.3;
/// A time that has not changed for `STILL_SECONDS` has stopped. One that changes by more than `JUMP_SECONDS` at once
/// has jumped.
const STILL_SECONDS: f64 = 0.1;
const JUMP_SECONDS: f64 = 0.5;
/// The speed is rounded to steps of this size, since each change of it is sent to the guests.
const SPEED_STEP: f64 = 0.05;

#[derive(Default)]
pub struct SpeedEstimator {
    /// When the time changed, and to what.
    moves: VecDeque<(f64, f64)>,
    speed: f64,
}

impl SpeedEstimator {
    /// Records the time, and returns its speed, or `None` while it is stopped.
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
