#![no_main]

use odori_motion::playback::mix::{AfterMove, Looping, Mix, Move, Source, apply_changes};
use odori_scene::together::{Message, ToGuest, ToHost};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = ToHost::decode(bytes);
    let (Ok(ToGuest::Mix { changes, .. }), mut tracks) = (ToGuest::decode(bytes), Vec::new()) else { return };
    if apply_changes(&mut tracks, &changes).is_err() || tracks.is_empty() {
        return;
    }
    let (mut mix, mut entries) = (Mix::new(Source::Motion { id: 1, length: 2.0 }, Looping::Linear, 0.5), Vec::new());
    mix.adopt(&tracks, |source| source);
    for time in [0.7, 3.0, 0.0, 1e4] {
        mix.advance(Move { to: time, is_forward: time > mix.now(), then: AfterMove::Continues }, &[], &mut Vec::new());
        mix.active_entries(0.0, &mut entries);
        for active in &entries {
            assert!(active.time().is_finite() && active.weights.iter().all(|(_, weight)| weight.is_finite()));
        }
    }
});
