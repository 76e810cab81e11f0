#![no_main]

use odori_motion::playback::mix::{Looping, Mix, Source, apply_changes};
use odori_scene::together::{Message, ToGuest, ToHost};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = ToHost::decode(bytes);
    let (Ok(ToGuest::Mix { changes, .. }), mut tracks) = (ToGuest::decode(bytes), Vec::new()) else { return };
    if apply_changes(&mut tracks, &changes).is_err() || tracks.is_empty() {
        return;
    }
    let (mut mix, mut sounding) = (Mix::new(Source::Motion { id: 1, length: 2.0 }, Looping::Linear, 0.5), Vec::new());
    mix.adopt(&tracks, |source| source);
    for time in [0.7, 3.0, 0.0, 1e4] {
        mix.advance_to::<()>(time, &[], &mut Vec::new());
        mix.sound(0.0, &mut sounding);
        for voice in &sounding {
            assert!(
                voice.cue.place(voice.phase).1.is_finite() && voice.shares.iter().all(|(_, share)| share.is_finite())
            );
        }
    }
});
