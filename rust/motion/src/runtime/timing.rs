//! The time that a frame spends in each stage, summed over all threads. It is measured only while someone reads it.

use std::time::{Duration, Instant};

/// How long the timing stays on after a read. A debugger reads once a second.
const FRAMES_AFTER_A_READ: u32 = 600;

#[derive(Clone, Copy)]
pub enum Stage {
    Solve,
    Write,
    Springs,
    Ground,
}

#[derive(Default)]
pub struct Timing {
    frames_left: u32,
    running: [Duration; 4],
    last: [Duration; 4],
}

impl Timing {
    /// The time that the last frame spent in a stage. Reading it turns the timing on for a while.
    pub fn milliseconds(&mut self, stage: Stage) -> f64 {
        self.frames_left = FRAMES_AFTER_A_READ;
        1e3 * self.last[stage as usize].as_secs_f64()
    }

    pub(super) fn is_on(&self) -> bool {
        self.frames_left > 0
    }

    #[inline]
    pub(super) fn measure<T>(&mut self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let start = self.is_on().then(Instant::now);
        let result = work();
        if let Some(start) = start {
            self.add(stage, start.elapsed());
        }
        result
    }

    pub(super) fn add(&mut self, stage: Stage, time: Duration) {
        self.running[stage as usize] += time;
    }

    pub(super) fn end_frame(&mut self) {
        if self.is_on() {
            (self.last, self.frames_left) = (std::mem::take(&mut self.running), self.frames_left - 1);
        }
    }
}
