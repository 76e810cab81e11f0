use odori_motion::playback::clock::Clock;
use proptest::prelude::*;

use crate::support::seeded;

const BUFFER: f64 = 1024.0 / 44100.0;

#[test]
fn without_music_it_follows_frame_time() {
    let mut clock = Clock::default();
    clock.restart_at(1.0);
    clock.advance(0.25, 2.0, None);
    clock.advance(0.25, -1.0, None);
    assert_eq!(clock.time(), 1.25);
}

#[test]
fn after_a_restart_it_waits_until_the_music_is_heard() {
    let mut clock = Clock::default();
    clock.restart_at(5.0);
    let times = [4.95, 4.99, 5.01].map(|heard| {
        clock.advance(0.02, 1.0, Some(heard));
        clock.time()
    });
    assert_eq!(times, [5.0, 5.0, 5.01]);
}

#[test]
fn a_hitch_is_mended_at_once_and_never_backwards() {
    let mut clock = Clock::default();
    clock.advance(0.1, 1.0, Some(2.0));
    assert_eq!(clock.time(), 2.0);
    clock.advance(0.1, 1.0, Some(1.5));
    assert_eq!(clock.time(), 2.0);
}

proptest! {
    #![proptest_config(seeded(12))]

    /// The music's position moves only in whole buffers, and its card runs at its own rate.
    #[test]
    fn five_minutes_stay_smooth_and_in_step(fps in 30.0..144.0f64, card_rate in 0.995..1.005, jitters in prop::collection::vec(-0.2..0.2f64, 97)) {
        let (mut clock, mut music, mut since_seek) = (Clock::default(), 0.0, 0.0);
        clock.restart_at(0.0);
        for (frame, jitter) in (1..(330.0 * fps) as u32).zip(jitters.iter().cycle()) {
            if frame == (20.0 * fps) as u32 {
                (music, since_seek) = (7.0, 0.0);
                clock.restart_at(music);
            }
            let (delta, before) = ((1.0 + jitter) / fps, clock.time());
            music += delta * card_rate;
            since_seek += delta;
            clock.advance(delta, 1.0, Some(((music / BUFFER).floor() + 0.5) * BUFFER));
            prop_assert!(clock.time() >= before);
            if since_seek > 2.0 {
                prop_assert!(((clock.time() - before) / delta - 1.0).abs() < 0.03);
                prop_assert!((clock.time() - music).abs() < 0.01, "{} s off at {music} s", clock.time() - music);
            }
        }
    }
}
