//! Converts the numbers that scripts give for modes. An unknown number gives the default mode.

use godot::classes::notify::NodeNotification;
use odori_motion::playback::ClockMode;
use odori_motion::playback::mix::{Fade, Looping, Start, Transition};

pub const START_BEGINNING: i32 = -1;
pub const START_IN_STEP: i32 = -2;

/// `start` is a time in seconds, or one of the `START_*` numbers.
pub fn fade_of(seconds: f64, mode: i32, start: f64) -> Fade {
    let mode =
        [Transition::Freeze, Transition::Cut].into_iter().find(|&known| known as i32 == mode).unwrap_or_default();
    let start = match start {
        0.0.. => Start::At(start),
        _ if start == f64::from(START_IN_STEP) => Start::InStep,
        _ => Start::Beginning,
    };
    Fade { seconds, mode, start }
}

pub fn looping_of(mode: i32) -> Looping {
    [Looping::Linear, Looping::PingPong].into_iter().find(|&known| known as i32 == mode).unwrap_or_default()
}

pub fn clock_mode_of(mode: i32) -> ClockMode {
    [ClockMode::Physics, ClockMode::Manual].into_iter().find(|&known| known as i32 == mode).unwrap_or_default()
}

/// Validates a property that has three modes, numbered from 0. Any other number gives 0, the default.
pub fn one_of_three(mode: i32) -> i32 {
    if (0..3).contains(&mode) { mode } else { 0 }
}

/// Whether a notification may have changed what `Node::can_process` says.
pub fn changes_processing(notification: i32) -> bool {
    use NodeNotification::{DISABLED, ENABLED, PAUSED, UNPAUSED, Unknown};
    // The editor suspends and resumes an embedded game with 9003 and 9004, which have no names in the engine's API.
    matches!(notification.into(), PAUSED | UNPAUSED | DISABLED | ENABLED | Unknown(9003 | 9004))
}
