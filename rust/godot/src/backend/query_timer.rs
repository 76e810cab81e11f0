//! Times the physics queries, for the benchmarks.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Instant;

static NANOSECONDS: AtomicI64 = AtomicI64::new(0);

/// Counts the time until it is dropped.
pub struct QueryTimer(Instant);

impl QueryTimer {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    pub fn total_microseconds() -> i64 {
        NANOSECONDS.load(Ordering::Relaxed) / 1000
    }
}

impl Drop for QueryTimer {
    fn drop(&mut self) {
        NANOSECONDS.fetch_add(self.0.elapsed().as_nanos() as i64, Ordering::Relaxed);
    }
}
