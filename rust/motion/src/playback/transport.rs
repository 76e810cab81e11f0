//! Whether time passes, how fast, and by whose ticks. Scenes and players each have one.

use super::Event;

/// Longer than any motion. A longer step would cost the clocks their precision.
const LONGEST_STEP: f64 = 1e9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ClockMode {
    #[default]
    Idle,
    Physics,
    Manual,
}

#[derive(Clone, Debug)]
pub struct Transport {
    pub(super) is_playing: bool,
    pub clock_mode: ClockMode,
    speed: f64,
    is_reversed: bool,
    pub(super) control: ExternalControl,
}

impl Default for Transport {
    fn default() -> Self {
        let control = ExternalControl::default();
        Self { is_playing: false, clock_mode: ClockMode::Idle, speed: 1.0, is_reversed: false, control }
    }
}

impl Transport {
    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    pub fn speed(&self) -> f64 {
        self.speed
    }

    pub fn set_speed(&mut self, speed: f64) {
        self.speed = speed;
        if speed.abs() > 0.0 || !self.is_playing {
            self.is_reversed = speed < 0.0;
        }
    }

    /// 1 or −1. A hit-stop, which is playing at speed zero, keeps the previous direction.
    pub fn direction(&self) -> f64 {
        if self.is_reversed { -1.0 } else { 1.0 }
    }

    /// Whether something else sets the time, frame after frame.
    pub fn is_controlled(&self) -> bool {
        self.control.is_active
    }

    /// Whether a tick of this kind makes time pass. A manual one always does.
    pub fn is_due(&self, tick: ClockMode) -> bool {
        tick == self.clock_mode || tick == ClockMode::Manual
    }

    /// How far the time moves in a tick that is due.
    pub fn step(&self, delta: f64) -> f64 {
        if !self.is_playing || self.control.is_active || !self.speed.is_finite() {
            return 0.0;
        }
        (delta * self.speed).clamp(-LONGEST_STEP, LONGEST_STEP)
    }

    /// The seconds that springs advance by in a tick. They keep settling during a pause, but freeze in a hit-stop.
    pub fn spring_seconds(&self, tick: ClockMode, delta: f64) -> f64 {
        let is_hit_stop = self.is_playing && self.speed == 0.0;
        if self.is_due(tick) && !is_hit_stop { delta } else { 0.0 }
    }
}

/// Notices that something else, such as an AnimationPlayer, is setting the time frame after frame.
#[derive(Clone, Debug, Default)]
pub(super) struct ExternalControl {
    /// Seconds since the time was last set, while that is recent.
    since_set: Option<f32>,
    was_set_before: bool,
    is_active: bool,
    was_reported_active: bool,
}

impl ExternalControl {
    /// Long enough to bridge the frames between two physics ticks.
    const GRACE_SECONDS: f32 = 0.1;
    const LONGEST_STEP: f64 = 0.25;

    /// Notes that the time is being moved by `distance`.
    /// Returns whether that is a step of external control, rather than a seek.
    pub fn set(&mut self, distance: f64) -> bool {
        self.is_active |= self.was_set_before;
        self.since_set = Some(0.0);
        self.is_active && distance.abs() < Self::LONGEST_STEP
    }

    /// Call this once in each idle frame.
    pub fn advance(&mut self, delta: f64) {
        self.since_set = self.since_set.filter(|&since| since < Self::GRACE_SECONDS).map(|since| since + delta as f32);
        self.was_set_before = self.since_set.is_some();
        self.is_active &= self.was_set_before;
    }

    /// Whether `advance` has nothing to do.
    pub fn is_idle(&self) -> bool {
        self.since_set.is_none() && !self.has_event()
    }

    pub fn has_event(&self) -> bool {
        self.is_active != self.was_reported_active
    }

    pub fn take_event(&mut self) -> Option<Event> {
        if !self.has_event() {
            return None;
        }
        self.was_reported_active = self.is_active;
        Some(if self.is_active { Event::ExternalControlStarted } else { Event::ExternalControlEnded })
    }
}
