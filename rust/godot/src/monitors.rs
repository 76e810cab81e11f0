//! Odori's rows in the debugger's Monitors tab.

use std::sync::atomic::{AtomicU32, Ordering};

use godot::classes::Performance;
use godot::prelude::*;
use odori_motion::timing::{self, Stage};

const GROUND_QUERIES: &str = "Odori/ground_queries";
const TIMES: [(&str, Stage); 4] = [
    ("Odori/solve_ms", Stage::Solve),
    ("Odori/write_ms", Stage::Write),
    ("Odori/springs_ms", Stage::Springs),
    ("Odori/ground_ms", Stage::Ground),
];

static QUERIES: AtomicU32 = AtomicU32::new(0);

pub fn register() {
    let mut performance = Performance::singleton();
    performance
        .add_custom_monitor(GROUND_QUERIES, &Callable::from_fn(GROUND_QUERIES, |_| QUERIES.load(Ordering::Relaxed)));
    for (name, stage) in TIMES {
        performance.add_custom_monitor(name, &Callable::from_fn(name, move |_| timing::last_milliseconds(stage)));
    }
}

pub fn unregister() {
    for name in TIMES.map(|time| time.0).into_iter().chain([GROUND_QUERIES]) {
        Performance::singleton().remove_custom_monitor(name);
    }
}

/// Of one physics tick, with the seeks since the one before.
pub fn set_ground_queries(count: u32) {
    QUERIES.store(count, Ordering::Relaxed);
}
