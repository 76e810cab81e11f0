//! Estimates how far the host's clock is ahead of a guest's, from round trips.

use std::collections::VecDeque;

/// About 40 s of round trips, over which two hardware clocks drift apart by a few milliseconds at most.
const WINDOW: usize = 128;
/// A guest pings rapidly until it has this many round trips.
const FIRST_TRIPS: usize = 60;
/// With fewer round trips than this, the offset is too uncertain to use.
const MIN_TRIPS: usize = 6;

#[derive(Default)]
pub struct HostClock {
    /// How long each leg seemed to take, out and back. The clock offset is added to one and subtracted from the other.
    trips: VecDeque<(f64, f64)>,
}

impl HostClock {
    pub fn add_trip(&mut self, sent: f64, received: f64, replied: f64, returned: f64) {
        let (out, back) = (received - sent, returned - replied);
        // A round trip cannot take negative time, so one of the clocks has jumped, as happens when a headset sleeps.
        if self.quickest().is_some_and(|(best_out, best_back)| out.min(best_out) + back.min(best_back) < -0.005) {
            self.trips.clear();
        }
        if self.trips.len() == WINDOW {
            self.trips.pop_front();
        }
        self.trips.push_back((out, back));
    }

    /// The quickest leg in each direction, not necessarily from the same trip. Jitter only adds delay, so these are the
    /// most accurate.
    fn quickest(&self) -> Option<(f64, f64)> {
        self.trips.iter().copied().reduce(|a, b| (a.0.min(b.0), a.1.min(b.1)))
    }

    pub fn offset(&self) -> Option<f64> {
        self.quickest().filter(|_| self.trips.len() >= MIN_TRIPS).map(|(out, back)| 0.5 * (out - back))
    }

    pub fn seconds_between_pings(&self) -> f64 {
        if self.trips.len() < FIRST_TRIPS { 0.025 } else { 0.33 }
    }
}
