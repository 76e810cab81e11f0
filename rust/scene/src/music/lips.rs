//! Mouth shapes from a voice: loudness opens the mouth, and the balance of four bands picks the vowel.
//!
//! Voices differ more than vowels do, so both are judged against the rest of the same recording.

use std::f32::consts::PI;
use std::ops::Range;

use glam::{Vec2, Vec3};
use odori_motion::FRAMES_PER_SECOND;
use odori_motion::clip::{Clip, MorphTrack, Track};
use symphonia::core::dsp::complex::Complex;
use symphonia::core::dsp::fft::Fft;

/// The sound is brought down to about this many samples a second, at which a window lasts 46 ms.
const RATE: f32 = 11_025.0;
const WINDOW: usize = 512;
/// In hertz. The first two hold the first formant, and the others the second.
const BANDS: [Range<f32>; 4] = [200.0..550.0, 550.0..950.0, 950.0..1700.0, 1900.0..3600.0];
/// Each vowel's timbre, in standard deviations from the voice's mean.
const VOWELS: [(&str, Vec3); 5] = [
    ("あ", Vec3::new(1.0, -0.5, 1.0)),
    ("い", Vec3::new(-1.1, 1.2, -0.5)),
    ("う", Vec3::new(-0.6, -0.3, 0.1)),
    ("え", Vec3::new(-0.2, 0.7, -0.3)),
    ("お", Vec3::new(0.8, -1.1, -0.4)),
];
/// The mean and the deviation of a usual voice's timbre. They count as this many frames, which steadies a short line.
const USUAL_TIMBRE: (Vec3, Vec3) = (Vec3::new(-5.0, -10.0, -14.0), Vec3::new(13.0, 13.0, 9.0));
const USUAL_FRAMES: f32 = 10.0;
/// The mouth is shut this many decibels below the loud parts, or sooner over an accompaniment.
const SHUT_BELOW: Range<f32> = 8.0..28.0;
/// In decibels from a full-scale tone.
const SILENCE: f32 = -65.0;

pub struct LipAnalysis {
    fft: Fft,
    stride: usize,
    rate: f32,
    /// The sum and the count of the samples towards the next one of `samples`.
    partial: (Vec2, usize),
    /// The middle and the side channel, from the start of the next window on.
    samples: Vec<Vec2>,
    dropped: usize,
    frames: Vec<Frame>,
}

/// In decibels.
struct Frame {
    loudness: f32,
    /// How open the mouth is, how far forward the tongue, and how high the first formants.
    timbre: Vec3,
}

/// The weight of each vowel on each frame.
pub struct Lips(Vec<[f32; 5]>);

impl LipAnalysis {
    pub fn new(samples_per_second: f32) -> Self {
        let stride = (samples_per_second / RATE).round().max(1.0);
        Self {
            fft: Fft::new(WINDOW),
            stride: stride as usize,
            rate: (samples_per_second / stride).max(1000.0),
            partial: (Vec2::ZERO, 0),
            // The first window is centred on the start.
            samples: vec![Vec2::ZERO; WINDOW / 2],
            dropped: 0,
            frames: Vec::new(),
        }
    }

    /// Takes the next samples of the left and the right channel.
    pub fn add(&mut self, samples: impl IntoIterator<Item = [f32; 2]>) {
        for [left, right] in samples {
            self.partial = (self.partial.0 + 0.5 * Vec2::new(left + right, left - right), self.partial.1 + 1);
            if self.partial.1 == self.stride {
                let mean = std::mem::take(&mut self.partial).0 / self.stride as f32;
                self.samples.push(if mean.is_finite() { mean } else { Vec2::ZERO });
            }
        }
        let (rate, dropped) = (f64::from(self.rate), self.dropped);
        let start_of = |frame: usize| (frame as f64 * rate / FRAMES_PER_SECOND) as usize - dropped;
        while start_of(self.frames.len()) + WINDOW <= self.samples.len() {
            let frame = self.measure(start_of(self.frames.len()));
            self.frames.push(frame);
        }
        let used = start_of(self.frames.len()).min(self.samples.len());
        self.samples.drain(..used);
        self.dropped += used;
    }

    fn measure(&mut self, start: usize) -> Frame {
        let [middle, side] = [0, 1].map(|channel| {
            let hann = |at: usize| (PI * at as f32 / WINDOW as f32).sin().powi(2) * 4.0 / WINDOW as f32;
            let mut bins: [_; WINDOW] =
                std::array::from_fn(|at| Complex::new(self.samples[start + at][channel] * hann(at), 0.0));
            self.fft.fft_inplace(&mut bins);
            bins
        });
        // A singer is in the middle, so whatever is as loud at the sides is accompaniment.
        let power = |bin: usize| (middle[bin].norm_sqr() - side[bin].norm_sqr()).max(0.1 * middle[bin].norm_sqr());
        let bin_of = |hertz: f32| ((hertz / self.rate * WINDOW as f32) as usize).min(WINDOW / 2);
        let [low, first, second, high] =
            BANDS.map(|band| (bin_of(band.start)..bin_of(band.end)).map(power).sum::<f32>());
        let decibels = |power: f32| 10.0 * (power + 1e-12).log10();
        let open = decibels(first + second);
        let timbre = Vec3::new(open - decibels(low), decibels(high) - open, decibels(second) - decibels(low + first));
        Frame { loudness: decibels(low + first + second + high), timbre }
    }

    pub fn finish(mut self) -> Lips {
        self.add(std::iter::repeat_n([0.0; 2], self.stride * WINDOW / 2));
        let openings = self.openings();
        let weighted = || self.frames.iter().zip(&openings);
        let total = USUAL_FRAMES + openings.iter().sum::<f32>();
        let sum: Vec3 = weighted().map(|(frame, opening)| frame.timbre * opening).sum();
        let mean = (sum + USUAL_TIMBRE.0 * USUAL_FRAMES) / total;
        let squares: Vec3 = weighted().map(|(frame, opening)| (frame.timbre - mean).powf(2.0) * opening).sum();
        let deviation = ((squares + USUAL_TIMBRE.1.powf(2.0) * USUAL_FRAMES) / total).powf(0.5);
        let weights = weighted()
            .map(|(frame, opening)| shares_of((frame.timbre - mean) / deviation).map(|share| share * opening));
        Lips(smoothed(&weights.collect::<Vec<_>>()))
    }

    /// How far the mouth is open on each frame, from 0 to 1.
    fn openings(&self) -> Vec<f32> {
        let mut levels: Vec<_> = self.frames.iter().map(|frame| frame.loudness).collect();
        levels.sort_by(f32::total_cmp);
        let audible = &levels[levels.partition_point(|&level| level < SILENCE)..];
        let Some(&loud) = audible.get(audible.len() * 19 / 20) else { return vec![0.0; levels.len()] };
        let range = (loud - levels[levels.len() / 6]).clamp(SHUT_BELOW.start, SHUT_BELOW.end);
        self.frames.iter().map(|frame| (1.0 - (loud - frame.loudness) / range).clamp(0.0, 1.0)).collect()
    }
}

/// Each vowel's share of a mouth, which falls off with its distance from the timbre.
fn shares_of(timbre: Vec3) -> [f32; 5] {
    let distances = VOWELS.map(|(_, own)| own.distance_squared(timbre));
    let nearest = distances.into_iter().fold(f32::MAX, f32::min);
    let shares = distances.map(|distance| (2.0 * (nearest - distance)).exp());
    shares.map(|share| share / shares.iter().sum::<f32>())
}

/// Evens out the flicker between frames, and shuts the mouth at the end.
fn smoothed(frames: &[[f32; 5]]) -> Vec<[f32; 5]> {
    let at = |frame: usize| frames.get(frame).copied().unwrap_or_default();
    let mean = |frame: usize| {
        let [before, own, after] = [frame.wrapping_sub(1), frame, frame + 1].map(at);
        std::array::from_fn(|vowel| 0.25 * (before[vowel] + after[vowel]) + 0.5 * own[vowel])
    };
    (0..frames.len().saturating_sub(1)).map(mean).chain([[0.0; 5]]).collect()
}

impl Lips {
    /// A clip of MMD's five vowels, in which the sound begins `delay` seconds in.
    pub fn clip(&self, delay: f64) -> Clip {
        let shift = (delay * FRAMES_PER_SECOND).round() as f32;
        let mut clip = Clip::default();
        for (vowel, (name, _)) in VOWELS.into_iter().enumerate() {
            let weight = |frame: usize| self.0.get(frame).map(|weights| (weights[vowel] * 100.0).round() / 100.0);
            let changes =
                |&frame: &usize| weight(frame.wrapping_sub(1)) != weight(frame) || weight(frame + 1) != weight(frame);
            let keys =
                (0..self.0.len()).filter(changes).filter_map(|frame| Some((frame as f32 + shift, weight(frame)?)));
            let shut = [0.0, shift - 1.0].map(|frame| (frame, 0.0));
            let weights = Track::new(shut.into_iter().chain(keys).filter(|key| key.0 >= 0.0).collect());
            clip.morphs.push(MorphTrack { name: name.into(), name_is_truncated: false, is_expression: false, weights });
        }
        clip
    }
}
