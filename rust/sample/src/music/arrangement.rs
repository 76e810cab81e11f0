//! Who plays what in each bar.

use super::instruments::{bass, bell, cymbal, electric_piano, kick, snare, voice};
use super::mixer::Mixer;
use super::score::{BARS, CHORUS_BAR, Chord, VERSE_BAR, melody};
use super::seconds;

const LAST_BAR: usize = BARS.len() - 1;
/// Bars that open with a crash, and that a drum fill leads into.
const ARRIVALS: [usize; 4] = [VERSE_BAR, CHORUS_BAR, LAST_BAR - 1, LAST_BAR];

pub fn perform() -> Mixer {
    let mut mixer = Mixer::new();
    for note in melody() {
        mixer.play_with_echo(note.beat, &voice(note.pitch, note.vowel, seconds(note.beats)), 0.42, 0.0);
        if note.beat >= downbeat(CHORUS_BAR) {
            mixer.play(note.beat, &bell(note.pitch + 12), 0.07, 0.3);
        }
    }
    for (bar, &(chord, _)) in BARS[..LAST_BAR].iter().enumerate() {
        harmony(&mut mixer, bar, chord);
        drums(&mut mixer, bar);
    }
    for bar in ARRIVALS {
        mixer.play(downbeat(bar), &cymbal(1.6), 0.14, -0.3);
    }
    ending(&mut mixer, BARS[LAST_BAR].0);
    mixer
}

fn harmony(mixer: &mut Mixer, bar: usize, chord: Chord) {
    let start = downbeat(bar);
    for (beat, beats) in [(0.0, 1.25), (1.5, 0.9), (2.5, 0.5), (3.5, 0.45)] {
        strum(mixer, start + beat, chord, beats);
    }
    if !(VERSE_BAR..CHORUS_BAR - 4).contains(&bar) {
        let gain = if bar < VERSE_BAR { 0.2 } else { 0.05 };
        for (quaver, step) in [0, 1, 2, 3, 4, 3, 2, 1].into_iter().enumerate() {
            mixer.play_with_echo(start + quaver as f32 / 2.0, &bell(arpeggio(chord, step)), gain, -0.4);
        }
    }
    let line: &[(f32, i32, f32)] = match bar {
        ..VERSE_BAR => &[(0.0, 0, 3.5)],
        VERSE_BAR..CHORUS_BAR => &[(0.0, 0, 1.2), (1.5, 0, 0.4), (2.0, 7, 0.9), (3.0, 0, 0.4), (3.5, 7, 0.4)],
        _ => &[
            (0.0, 0, 0.45),
            (0.5, 12, 0.4),
            (1.0, 0, 0.45),
            (1.5, 12, 0.4),
            (2.0, 0, 0.45),
            (2.5, 12, 0.4),
            (3.0, 7, 0.9),
        ],
    };
    for &(beat, interval, beats) in line {
        mixer.play(start + beat, &bass(chord.bass + interval, seconds(beats)), 0.3, 0.0);
    }
}

fn drums(mixer: &mut Mixer, bar: usize) {
    for count in 0..4 {
        let beat = downbeat(bar) + count as f32;
        if bar >= CHORUS_BAR || count % 2 == 0 {
            mixer.play(beat, &kick(), 0.45, 0.0);
        }
        if bar >= VERSE_BAR && count % 2 == 1 {
            mixer.play(beat, &snare(), 0.26, 0.1);
        }
        mixer.play(beat, &cymbal(0.04), 0.05, 0.4);
        mixer.play(beat + 0.5, &cymbal(if bar >= CHORUS_BAR { 0.16 } else { 0.06 }), 0.09, 0.4);
    }
    if ARRIVALS.contains(&(bar + 1)) {
        for (beat, gain) in [(3.25, 0.12), (3.5, 0.17), (3.75, 0.22)] {
            mixer.play(downbeat(bar) + beat, &snare(), gain, -0.1);
        }
    }
}

fn ending(mixer: &mut Mixer, chord: Chord) {
    let start = downbeat(LAST_BAR);
    strum(mixer, start, chord, 4.0);
    mixer.play(start, &kick(), 0.45, 0.0);
    mixer.play(start, &bass(chord.bass - 12, seconds(4.0)), 0.3, 0.0);
    for step in 0..7 {
        mixer.play_with_echo(start + 0.5 + step as f32 / 4.0, &bell(arpeggio(chord, step)), 0.1, 0.0);
    }
}

fn strum(mixer: &mut Mixer, beat: f32, chord: Chord, beats: f32) {
    for (pitch, pan) in chord.triad.into_iter().zip([-0.5, 0.0, 0.5]) {
        mixer.play(beat, &electric_piano(pitch, seconds(beats)), 0.08, pan);
    }
}

fn arpeggio(chord: Chord, step: usize) -> i32 {
    chord.triad[step % 3] + 12 * (1 + step as i32 / 3)
}

fn downbeat(bar: usize) -> f32 {
    bar as f32 * 4.0
}
