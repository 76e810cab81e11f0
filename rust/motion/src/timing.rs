//! The time that a frame spends in each stage, summed over all threads. It is taken only while someone is reading it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Instant;

#[derive(Clone, Copy)]
pub enum Stage {
    Solve,
    Write,
    Springs,
    Ground,
}

/// The debugger reads once a second.
const FRAMES_AFTER_A_READ: u32 = 600;

static FRAMES_LEFT: AtomicU32 = AtomicU32::new(0);
static RUNNING: [AtomicU64; 4] = [const { AtomicU64::new(0) }; 4];
static LAST: [AtomicU64; 4] = [const { AtomicU64::new(0) }; 4];

#[inline]
pub fn time<T>(stage: Stage, work: impl FnOnce() -> T) -> T {
    let start = (FRAMES_LEFT.load(Relaxed) > 0).then(Instant::now);
    let result = work();
    if let Some(start) = start {
        RUNNING[stage as usize].fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
    }
    result
}

pub fn end_frame() {
    if FRAMES_LEFT.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok() {
        LAST.iter().zip(&RUNNING).for_each(|(last, running)| last.store(running.swap(0, Relaxed), Relaxed));
    }
}

pub fn last_milliseconds(stage: Stage) -> f64 {
    FRAMES_LEFT.store(FRAMES_AFTER_A_READ, Relaxed);
    LAST[stage as usize].load(Relaxed) as f64 / 1e6
}
