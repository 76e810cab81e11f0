//! Odori's rows in the debugger's Monitors tab.

use godot::classes::Performance;
use godot::prelude::*;
use odori_motion::runtime::Stage;

use super::with;

const GROUND_QUERIES: &str = "Odori/ground_queries";
const TIMES: [(&str, Stage); 4] = [
    ("Odori/solve_ms", Stage::Solve),
    ("Odori/write_ms", Stage::Write),
    ("Odori/springs_ms", Stage::Springs),
    ("Odori/ground_ms", Stage::Ground),
];

pub fn register() {
    let mut performance = Performance::singleton();
    let read = Callable::from_fn(GROUND_QUERIES, |_| with(|server| server.ground_queries));
    performance.add_custom_monitor(GROUND_QUERIES, &read);
    for (name, stage) in TIMES {
        let read = Callable::from_fn(name, move |_| with(|server| server.runtime.timing.milliseconds(stage)));
        performance.add_custom_monitor(name, &read);
    }
}

pub fn unregister() {
    for name in TIMES.map(|(name, _)| name).into_iter().chain([GROUND_QUERIES]) {
        Performance::singleton().remove_custom_monitor(name);
    }
}
