//! Each instrument renders one note, peaking near 1, that starts and ends in silence.

use std::f32::consts::TAU;

use super::SAMPLE_RATE;
use crate::model::ramp;
use crate::random::Random;

/// The first two formants of a, i, u, e and o in a high voice, in hertz.
const FORMANTS: [[f32; 2]; 5] = [[950.0, 1500.0], [380.0, 2900.0], [420.0, 1400.0], [600.0, 2300.0], [560.0, 950.0]];

/// A soft lead whose overtones hint at the vowel.
pub fn voice(pitch: i32, vowel: usize, length: f32) -> Vec<f32> {
    let hertz = hertz(pitch);
    let strengths = [1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0].map(|harmonic| {
        let resonance = |formant: &f32| (-((hertz * harmonic - formant) / 350.0).powi(2)).exp();
        (0.6 / harmonic + 0.5 * FORMANTS[vowel].iter().map(resonance).sum::<f32>()) / harmonic
    });
    let total: f32 = strengths.iter().sum();
    note(length, 0.02, 0.06, |t| {
        let vibrato = 0.008 * hertz / 5.5 * ramp(0.15, 0.4, t) * (TAU * 5.5 * t).sin();
        harmonics(&strengths, TAU * hertz * t + vibrato) / total * (0.8 + 0.2 * (-6.0 * t).exp())
    })
}

pub fn bell(pitch: i32) -> Vec<f32> {
    let speed = TAU * hertz(pitch);
    note(0.8, 0.002, 0.2, |t| {
        (0.8 * (speed * t).sin() + 0.2 * (4.0 * speed * t).sin() * (-14.0 * t).exp()) * (-5.0 * t).exp()
    })
}

pub fn electric_piano(pitch: i32, length: f32) -> Vec<f32> {
    let speed = TAU * hertz(pitch);
    note(length, 0.004, 0.08, |t| (speed * t + 1.4 * (-5.0 * t).exp() * (speed * t).sin()).sin() * (-1.8 * t).exp())
}

pub fn bass(pitch: i32, length: f32) -> Vec<f32> {
    let speed = TAU * hertz(pitch);
    note(length, 0.005, 0.04, |t| harmonics(&[0.7, 0.3, 0.18 * (-8.0 * t).exp()], speed * t) * (-1.5 * t).exp())
}

pub fn kick() -> Vec<f32> {
    note(0.22, 0.001, 0.05, |t| (TAU * (50.0 * t + 3.0 * (1.0 - (-35.0 * t).exp()))).sin() * (-13.0 * t).exp())
}

pub fn snare() -> Vec<f32> {
    let (mut random, mut dulled) = (Random::new(1), 0.0);
    note(0.18, 0.001, 0.04, |t| {
        dulled += (random.signed() - dulled) * 0.55;
        dulled * (-22.0 * t).exp() + 0.4 * (TAU * 196.0 * t).sin() * (-35.0 * t).exp()
    })
}

/// A hi-hat when short, a crash when long.
pub fn cymbal(length: f32) -> Vec<f32> {
    let (mut random, mut last) = (Random::new(2), 0.0);
    note(length, 0.001, length / 4.0, |t| {
        let before = std::mem::replace(&mut last, random.signed());
        (last - before) / 2.0 * (-4.0 * t / length).exp()
    })
}

fn note(length: f32, attack: f32, release: f32, mut wave: impl FnMut(f32) -> f32) -> Vec<f32> {
    (0..(length * SAMPLE_RATE as f32) as usize)
        .map(|sample| sample as f32 / SAMPLE_RATE as f32)
        .map(|t| wave(t) * ramp(0.0, attack, t) * ramp(length, length - release, t))
        .collect()
}

fn harmonics(strengths: &[f32], phase: f32) -> f32 {
    strengths.iter().enumerate().map(|(at, strength)| strength * (phase * (at + 1) as f32).sin()).sum()
}

fn hertz(pitch: i32) -> f32 {
    440.0 * ((pitch - 69) as f32 / 12.0).exp2()
}
