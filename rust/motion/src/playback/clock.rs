//! A clock that runs on frame time and is steered by the music.
//!
//! An audio position moves in steps of one mix buffer and is read with jitter, so it cannot be shown directly. The
//! clock adds frame time, and bends its rate until the filtered difference from the music is gone.

/// Beyond this many seconds the difference is a hitch or a restart, which steering would take too long to mend.
const OUT_OF_STEP: f64 = 0.1;
const FILTER_SECONDS: f64 = 0.2;
/// Change of rate per second of difference, and its growth per second. The latter learns the sound card's drift.
const STEERING: f64 = 1.5;
const LEARNING: f64 = 0.5;
const MOST_RATE_CHANGE: f64 = 0.08;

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

    /// Jumps to a time. If music restarts there, the clock stands until that is heard.
    pub fn restart_at(&mut self, time: f64) {
        *self = Self { time, lag: 0.0, drift: self.drift, waits_for_music: true };
    }

    /// `heard` is the time that the music says it is, if any is playing. With it, the clock never runs backwards.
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
        if wanted.abs() < MOST_RATE_CHANGE {
            self.drift += LEARNING * self.lag * delta.min(FILTER_SECONDS);
        }
        self.time += step * (1.0 + wanted.clamp(-MOST_RATE_CHANGE, MOST_RATE_CHANGE));
    }
}
