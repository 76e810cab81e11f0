//! Sums notes into a stereo track.

use glam::Vec2;

use super::{BEATS, SAMPLE_RATE, seconds};
use crate::model::ramp;

/// The loudest sample, as a share of full scale.
const PEAK: f32 = 0.85;

pub struct Mixer(Vec<Vec2>);

impl Mixer {
    pub fn new() -> Self {
        Self(vec![Vec2::ZERO; frame_at(BEATS)])
    }

    /// `pan` runs from −1, left, to 1.
    pub fn play(&mut self, beat: f32, note: &[f32], gain: f32, pan: f32) {
        let gains = Vec2::new(1.0 - pan, 1.0 + pan).map(f32::sqrt) * gain;
        for (frame, &sample) in self.0.iter_mut().skip(frame_at(beat)).zip(note) {
            *frame += gains * sample;
        }
    }

    /// Adds two quiet repeats, one on each side.
    pub fn play_with_echo(&mut self, beat: f32, note: &[f32], gain: f32, pan: f32) {
        self.play(beat, note, gain, pan);
        self.play(beat + 0.5, note, gain * 0.14, -0.8);
        self.play(beat + 1.0, note, gain * 0.06, 0.8);
    }

    /// Interleaved and normalised, with the last beat faded out.
    pub fn into_samples(self) -> Vec<i16> {
        let loudest = self.0.iter().map(|frame| frame.abs().max_element()).fold(0.0, f32::max);
        let fade = |at: usize| ramp(frame_at(BEATS) as f32, frame_at(BEATS - 1.0) as f32, at as f32);
        let scale = PEAK * f32::from(i16::MAX) / loudest;
        self.0.iter().enumerate().flat_map(|(at, frame)| (frame * scale * fade(at)).as_i16vec2().to_array()).collect()
    }
}

fn frame_at(beat: f32) -> usize {
    (seconds(beat) * SAMPLE_RATE as f32) as usize
}
