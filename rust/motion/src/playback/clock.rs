//! A clock that runs on frame time and is steered by the music.
//!
//! An audio position moves in steps of one mix buffer and is read with jitter, so it cannot be shown directly. The
//! clock adds frame time, and adjusts its rate until the filtered difference from the music is gone.

/// A difference of more than this many seconds is a hitch or a restart, which steering would take too long to correct.
const OUT_OF_STEP: f64 = 0.1;
const FILTER_SECONDS: f64 = 0.2;
/// The proportional and integral gains: the change of rate per second of difference, and its growth per second. The
/// integral learns the sound card's drift.
const STEERING: f64 = 1.5;
const LEARNING: f64 = 0.5;
const MAX_RATE_CHANGE: f64 = 0.08;

#[derive(Clone, Debug, Default)]
pub struct Clock {
    time: f64,
    lag: f64,
    drift: f64,
    waits_for_music: bool,
}

impl Clock {
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Jumps to a time. If music restarts there, the clock waits until the music is heard.
    pub fn restart_at(&mut self, time: f64) {
        *self = Self { time, lag: 0.0, drift: self.drift, waits_for_music: true };
    }

    /// `heard` is the music's position, if any is playing. Following it never makes the clock run backwards.
    pub fn advance(&mut self, delta: f64, speed: f64, heard: Option<f64>) {
        let step = delta * speed;
        let Some(heard) = heard.filter(|_| step > 0.0) else {
            (self.time, self.lag) = (self.time + step, 0.0);
            self.waits_for_music &= step == 0.0;
            return;
        };
        let lag = (heard - (self.time + step)) / speed;
        if self.waits_for_music || lag.abs() > OUT_OF_STEP {
            self.waits_for_music = heard <= self.time;
            (self.time, self.lag) = (self.time.max(heard), 0.0);
            return;
        }
        self.lag += (lag - self.lag) * (1.0 - (-delta / FILTER_SECONDS).exp());
        let wanted = STEERING * self.lag + self.drift;
        if wanted.abs() < MAX_RATE_CHANGE {
            self.drift += LEARNING * self.lag * delta.min(FILTER_SECONDS);
        }
        self.time += step * (1.0 + wanted.clamp(-MAX_RATE_CHANGE, MAX_RATE_CHANGE));
    }
}
