//! Odori's rows in the debugger's Monitors tab.

use std::sync::atomic::{AtomicU32, Ordering};

use godot::classes::Performance;
use godot::prelude::*;

const GROUND_QUERIES: &str = "Odori/ground_queries";

static QUERIES: AtomicU32 = AtomicU32::new(0);

pub fn register() {
    let read = Callable::from_fn(GROUND_QUERIES, |_| QUERIES.load(Ordering::Relaxed));
    Performance::singleton().add_custom_monitor(GROUND_QUERIES, &read);
}

pub fn unregister() {
    Performance::singleton().remove_custom_monitor(GROUND_QUERIES);
}

/// Of one physics tick, with the seeks since the one before.
pub fn set_ground_queries(count: u32) {
    QUERIES.store(count, Ordering::Relaxed);
}
