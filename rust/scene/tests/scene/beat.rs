//! The beat of generated music.

use odori_motion::pose::automatic_camera::Beat;
use odori_scene::music::BeatAnalysis;

const RATE: f32 = 22_050.0;

fn beat_of(seconds: f32, sound: impl Fn(f64) -> f32) -> Option<Beat> {
    let mut analysis = BeatAnalysis::new(RATE);
    analysis.add((0..(seconds * RATE) as usize).map(|index| [sound(index as f64 / f64::from(RATE)); 2]));
    analysis.finish()
}

/// A drum on each beat, loudest on a bar's first, with a hat between beats and a held chord.
fn band(beat: Beat, time: f64) -> f32 {
    let beats = (time - beat.offset) / beat.seconds();
    let since = |beats: f64| beats.rem_euclid(1.0) * beat.seconds();
    let accent = if beats.rem_euclid(4.0) < 1.0 { 1.0 } else { 0.6 };
    let drum = accent * (-25.0 * since(beats)).exp() * (500.0 * since(beats)).sin();
    let hat = 0.25 * (-80.0 * since(beats + 0.5)).exp() * (31_000.0 * time).sin();
    (drum + hat + 0.1 * (1400.0 * time).sin() + 0.1 * (1760.0 * time).sin()) as f32
}

#[test]
fn the_found_bars_hold_to_the_end_of_a_song() {
    for (tempo, offset) in [(92.0, 0.4), (128.3, 1.1), (165.0, 0.0)] {
        let played = Beat { tempo, offset };
        let found = beat_of(120.0, |time| band(played, time)).unwrap();
        for bar in [0.0, 40.0] {
            let bars = (found.offset + 4.0 * bar * found.seconds() - offset) / (4.0 * played.seconds());
            let error = (bars - bars.round()).abs() * 4.0 * played.seconds();
            assert!(error < 0.03 && (found.tempo - tempo).abs() < 0.1, "{found:?} for {played:?}: {error} s");
        }
    }
}

#[test]
fn silence_a_held_note_and_random_knocks_have_no_beat() {
    assert_eq!(beat_of(0.0, |_| 0.0), None);
    assert_eq!(beat_of(20.0, |_| 0.0), None);
    assert_eq!(beat_of(20.0, |time| (2000.0 * time).sin() as f32), None);
    let knocks = |time: f64| {
        let (slot, within) = ((time / 0.31).floor(), time % 0.31);
        let since = within - 0.28 * ((slot * 12.9898).sin() * 43_758.545).rem_euclid(1.0);
        if since > 0.0 { ((-60.0 * since).exp() * (900.0 * since).sin()) as f32 } else { 0.0 }
    };
    assert_eq!(beat_of(120.0, knocks), None);
}
