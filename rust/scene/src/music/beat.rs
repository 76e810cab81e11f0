//! Finds the steady beat of a song.

use odori_motion::pose::automatic_camera::Beat;

const WINDOWS_PER_SECOND: f32 = 100.0;
/// One octave, since any tempo has a multiple in it.
const TEMPOS: std::ops::Range<f64> = 85.0..170.0;
const MAX_ONSETS: usize = 2000;
const PHASES: usize = 32;
/// Tempos are tried so closely that the last beat of the song moves by only this many seconds from one to the next.
const DRIFT_SECONDS: f64 = 0.02;
/// The share of the onsets' strength that must fall on the beat. Random ones give about half of this.
const MIN_SHARE: f32 = 0.17;
const MIN_BEATS: usize = 8;

pub struct BeatAnalysis {
    window: usize,
    window_seconds: f64,
    /// The energy and the samples of the window that is being filled.
    energy: f32,
    count: usize,
    loudness: Vec<f32>,
}

struct Onset {
    time: f64,
    strength: f32,
}

impl BeatAnalysis {
    pub fn new(rate: f32) -> Self {
        let window = (rate / WINDOWS_PER_SECOND).max(1.0) as usize;
        Self { window, window_seconds: window as f64 / f64::from(rate), energy: 0.0, count: 0, loudness: Vec::new() }
    }

    pub fn add(&mut self, samples: impl Iterator<Item = [f32; 2]>) {
        for [left, right] in samples {
            self.energy += left * left + right * right;
            self.count += 1;
            if self.count == self.window {
                self.loudness.push(self.energy.sqrt());
                (self.energy, self.count) = (0.0, 0);
            }
        }
    }

    /// `None` if the sound has no steady beat. Beat 0 is the strongest of a bar of four.
    pub fn finish(self) -> Option<Beat> {
        let onsets = self.onsets();
        if onsets.len() < MIN_BEATS {
            return None;
        }
        let step = 1.0 + DRIFT_SECONDS / (self.loudness.len() as f64 * self.window_seconds);
        let tempos = std::iter::successors(Some(TEMPOS.start), |tempo| Some(tempo * step));
        let fits = tempos.take_while(|tempo| TEMPOS.contains(tempo)).map(|tempo| best_phase(&onsets, tempo));
        let (beat, strength) = fits.max_by(|a, b| a.1.total_cmp(&b.1))?;
        if strength < MIN_SHARE * onsets.iter().map(|onset| onset.strength).sum::<f32>() {
            return None;
        }

        let mut bar = [0.0f32; 4];
        for onset in &onsets {
            let beats = (onset.time - beat.offset) / beat.seconds();
            if (beats - beats.round()).abs() < 0.1 {
                bar[beats.round().rem_euclid(4.0) as usize] += onset.strength;
            }
        }
        let first = (0..bar.len()).max_by(|&a, &b| bar[a].total_cmp(&bar[b]))?;
        Some(Beat { offset: beat.offset + first as f64 * beat.seconds(), ..beat })
    }

    /// The strongest rises in loudness. Each is measured over several windows, since a bass note's wave is that long.
    fn onsets(&self) -> Vec<Onset> {
        let mut onsets = Vec::new();
        for (index, &loudness) in self.loudness.iter().enumerate() {
            let before = self.loudness[index.saturating_sub(4)..index].iter().copied().fold(0.0, f32::max);
            if loudness > 1.05 * before {
                onsets.push(Onset { time: index as f64 * self.window_seconds, strength: loudness - before });
            }
        }
        onsets.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        onsets.truncate(MAX_ONSETS);
        onsets
    }
}

/// The beat of this tempo that the most strength falls on, with that strength.
fn best_phase(onsets: &[Onset], tempo: f64) -> (Beat, f32) {
    let (mut phases, beats_per_second) = ([0.0f32; PHASES], tempo / 60.0);
    for onset in onsets {
        phases[(onset.time * beats_per_second * PHASES as f64) as usize % PHASES] += onset.strength;
    }
    let around =
        |phase: usize| phases[phase] + 0.75 * (phases[(phase + 1) % PHASES] + phases[(phase + PHASES - 1) % PHASES]);
    let best = (0..PHASES).max_by(|&a, &b| around(a).total_cmp(&around(b))).unwrap_or(0);
    (Beat { tempo, offset: (best as f64 + 0.5) / PHASES as f64 / beats_per_second }, around(best))
}
