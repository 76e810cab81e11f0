//! Shows a visitor a little in the past, so that there is always a later sample to move towards.

use std::collections::VecDeque;

use odori_motion::pose::trackers::Trackers;

use super::Sample;

const MAX_SAMPLES: usize = 64;
/// In seconds per second: how fast the delay may change, and how fast the longest recent latency decays.
const SLEW: f64 = 0.1;
const LATENCY_DECAY: f64 = 0.003;
/// If the latency changes by more than this, the stream has stopped and started again.
const RESTART_SECONDS: f64 = 1.0;

#[derive(Default)]
pub struct Playout {
    /// Sorted by their time on the sender's clock.
    samples: VecDeque<(f64, Trackers)>,
    /// `slowest` is the longest recent latency, and `delay` is the playback delay in use. Both run from a sample's time
    /// on the sender's clock to a time on ours.
    slowest: f64,
    delay: f64,
    shown_at: f64,
}

impl Playout {
    pub const SECONDS_BETWEEN_SAMPLES: f64 = 0.04;
    /// Extra delay, enough to cover one lost sample.
    const MARGIN: f64 = 2.2 * Self::SECONDS_BETWEEN_SAMPLES;

    pub fn add(&mut self, sample: &Sample, now: f64) {
        let time = f64::from(sample.milliseconds) / 1000.0;
        if self.samples.is_empty() || (now - time - self.slowest).abs() > RESTART_SECONDS {
            *self = Self { slowest: now - time, delay: now - time + Self::MARGIN, shown_at: now, ..Self::default() };
        }
        self.slowest = self.slowest.max(now - time);
        if self.samples.len() == MAX_SAMPLES {
            self.samples.pop_front();
        }
        self.samples.insert(self.samples.partition_point(|known| known.0 < time), (time, sample.trackers()));
    }

    pub fn at(&mut self, now: f64) -> Option<Trackers> {
        let passed = (now - std::mem::replace(&mut self.shown_at, now)).max(0.0);
        self.slowest -= LATENCY_DECAY * passed;
        self.delay += (self.slowest + Self::MARGIN - self.delay).clamp(-SLEW * passed, SLEW * passed);
        let time = now - self.delay;
        let next = self.samples.partition_point(|known| known.0 <= time);
        let (start, from) = self.samples.get(next.saturating_sub(1))?;
        let later = self.samples.get(next).filter(|_| next > 0);
        Some(later.map_or(*from, |(end, to)| from.lerp(to, ((time - start) / (end - start)) as f32)))
    }
}
