//! How far the host's clock is ahead of a guest's, from round trips.

use std::collections::VecDeque;

/// About 40 s of trips, in which two crystals drift apart by a few milliseconds at most.
const WINDOW: usize = 128;
/// Until it has this many, a guest asks quickly.
const FIRST_TRIPS: usize = 60;
/// Fewer than these say too little to start on.
const LEAST_TRIPS: usize = 6;

#[derive(Default)]
pub struct HostClock {
    /// How long each leg seemed to take, out and back. The offset adds to one and takes from the other.
    trips: VecDeque<(f64, f64)>,
}

impl HostClock {
    pub fn add_trip(&mut self, sent: f64, received: f64, replied: f64, returned: f64) {
        let (out, back) = (received - sent, returned - replied);
        // No leg takes less than no time, so one of the clocks has jumped, as it does when a headset sleeps.
        if self.quickest().is_some_and(|(best_out, best_back)| out.min(best_out) + back.min(best_back) < -0.005) {
            self.trips.clear();
        }
        if self.trips.len() == WINDOW {
            self.trips.pop_front();
        }
        self.trips.push_back((out, back));
    }

    /// Jitter only ever delays, so the quickest leg each way is the truest. They need not be of one trip.
    fn quickest(&self) -> Option<(f64, f64)> {
        self.trips.iter().copied().reduce(|a, b| (a.0.min(b.0), a.1.min(b.1)))
    }

    pub fn offset(&self) -> Option<f64> {
        self.quickest().filter(|_| self.trips.len() >= LEAST_TRIPS).map(|(out, back)| 0.5 * (out - back))
    }

    pub fn seconds_between_pings(&self) -> f64 {
        if self.trips.len() < FIRST_TRIPS { 0.025 } else { 0.33 }
    }
}
