//! Mouth shapes from synthetic vowels.

use std::f32::consts::TAU;

use odori_motion::clip::Clip;
use odori_scene::music::LipAnalysis;

/// The first three formants of あ, い, う, え and お in a man's voice.
const FORMANTS: [[f32; 3]; 5] = [
    [780.0, 1200.0, 2600.0],
    [290.0, 2250.0, 3000.0],
    [350.0, 1250.0, 2300.0],
    [480.0, 1950.0, 2550.0],
    [520.0, 850.0, 2600.0],
];

/// Each vowel for 0.6 s, after 0.4 s of silence.
fn voice(rate: f32, pitch: f32, size: f32, volume: f32) -> Vec<[f32; 2]> {
    let sample = |index: usize| {
        let time = index as f32 / rate;
        let gain = |hertz: f32| {
            let resonance =
                |formant: f32| 1.0 / (1.0 - (hertz / formant).powi(2)).hypot(hertz * 120.0 / formant.powi(2));
            FORMANTS[time as usize].iter().map(|formant| resonance(formant / size)).product::<f32>() * pitch / hertz
        };
        let harmonics = (1..).map(|number| number as f32 * pitch).take_while(|&hertz| hertz < 3800.0);
        let sound: f32 = harmonics.map(|hertz| gain(hertz) * (TAU * (hertz * time.fract()).fract()).sin()).sum();
        [if time.fract() < 0.4 { 0.0 } else { 0.02 * volume * sound }; 2]
    };
    (0..5 * rate as usize).map(sample).collect()
}

fn lips(samples: &[[f32; 2]], rate: f32, delay: f64) -> Clip {
    let mut analysis = LipAnalysis::new(rate);
    for chunk in samples.chunks(1000) {
        analysis.add(chunk.iter().copied());
    }
    analysis.finish().clip(delay)
}

fn weights(clip: &Clip, seconds: f32) -> Vec<f32> {
    clip.morphs.iter().map(|morph| morph.weights.at(30.0 * seconds).unwrap()).collect()
}

#[test]
fn each_vowel_has_its_shape_and_silence_shuts_the_mouth() {
    for (rate, pitch, size, volume, delay) in
        [(44_100.0, 120.0, 1.0, 1.0, 0.0), (48_000.0, 220.0, 0.87, 0.05, 2.0), (22_050.0, 140.0, 1.0, 1.0, -0.1)]
    {
        let clip = lips(&voice(rate, pitch, size, volume), rate, delay);
        for vowel in 0..5 {
            let start = vowel as f32 + delay as f32;
            let own = weights(&clip, start + 0.7);
            assert!(
                own.iter().all(|&other| other <= own[vowel]) && own[vowel] > 0.25,
                "{pitch} Hz, vowel {vowel}: {own:?}"
            );
            assert_eq!(weights(&clip, start + 0.3), [0.0; 5]);
            assert!(weights(&clip, start + 0.47).iter().sum::<f32>() > 0.25, "it opens within two frames");
        }
        assert_eq!(weights(&clip, 99.0), [0.0; 5]);
    }
}

#[test]
fn nothing_audible_moves_nothing() {
    for samples in [vec![], vec![[0.0; 2]; 50_000], vec![[f32::NAN, 1.0]; 50_000]] {
        assert!(!lips(&samples, 44_100.0, 0.0).has_lip_keys());
    }
}
