use std::path::Path;

use glam::Vec3A;
use odori_motion::playback::mix::{AfterMove, Fade, Looping, Mix, Move, Source, Transition, apply_changes, changes};
use odori_motion::pose::trackers::{Tracker, Trackers};
use odori_scene::layers::LayerSource;
use odori_scene::together::{
    HostClock, Message, PathRewriter, Playout, RateLimiter, Sample, SharedLayer, SpeedEstimator, ToGuest, ToHost,
    Verdict,
};
use proptest::prelude::*;
use serde_json::json;

use crate::support::seeded;

fn at(x: f32) -> Trackers {
    Trackers { head: Tracker { position: Vec3A::X * x, ..Tracker::default() }, hands: [Some(Tracker::default()); 2] }
}

fn busy_mix() -> Mix {
    let mut mix = Mix::new(Source::Motion { id: 1, length: 2.0 }, Looping::Linear, 0.5);
    mix.transition(0, Source::Motion { id: 2, length: 1.0 }, Fade::new(0.3, Transition::Freeze));
    mix.queue(0, Source::Visitor { peer: 5, in_place: true }, Fade::new(0.3, Transition::Blend), Looping::None);
    mix
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_damaged_message_is_refused_or_harmless(edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..6)) {
        let message = ToGuest::Mix { dancers: vec!["a".into()], changes: changes(&[], &busy_mix().tracks), motions: Vec::new() };
        let mut bytes = message.encode();
        for (place, byte) in edits.iter() { *place.get_mut(&mut bytes) = *byte; }
        _ = ToHost::decode(&bytes);
        let (mut tracks, mut mix, mut list) = (Vec::new(), busy_mix(), Vec::new());
        if let Ok(ToGuest::Mix { changes, .. }) = ToGuest::decode(&bytes) && apply_changes(&mut tracks, &changes).is_ok() && !tracks.is_empty() {
            mix.adopt(&tracks, |source| source);
            for time in [0.7, 3.0, 0.0] {
                mix.advance(Move { to: time, is_forward: time > mix.now(), then: AfterMove::Continues }, &[], &mut Vec::new());
                mix.active_entries(0.0, &mut list);
                prop_assert!(list.iter().all(|own| own.time().is_finite() && own.weights.iter().all(|(_, weight)| weight.is_finite())));
            }
        }
    }

    #[test]
    fn a_copy_that_gets_each_change_is_the_same(steps in prop::collection::vec((0..7, 0..3i64, -1.0..2.0), 1..30)) {
        let (mut mix, mut sent, mut copy) = (busy_mix(), Vec::new(), Vec::new());
        for (action, id, amount) in steps {
            let (track, source) = (mix.find_or_add_track(["main", "b", "c"][id as usize]).unwrap(), Source::Motion { id, length: 1.5 });
            match action {
                0 => _ = mix.transition(track, source, Fade::new(amount, Transition::Blend)),
                1 => _ = mix.queue(track, source, Fade::new(amount, Transition::Cut), Looping::Linear),
                2 => mix.set_speed(track, amount),
                3 => mix.replace(track, source, 0.0),
                4 => for _ in 0..100 {
                    mix.queue(track, source, Fade::new(0.0, Transition::Cut), Looping::None);
                },
                5 => _ = mix.prune(1),
                _ => mix.jump(mix.now() + amount),
            }
            for change in changes(&sent, &mix.tracks) {
                prop_assert_eq!(apply_changes(&mut copy, &[change]), Ok(()));
            }
            prop_assert_eq!(&copy, &mix.tracks);
            sent = mix.tracks.clone();
        }
    }

    #[test]
    fn the_hosts_clock_is_found_through_jitter_and_after_a_sleep(jitters in prop::collection::vec((0.0..0.06, 0.0..0.06), 200), offset in -1e5..1e5) {
        let mut clock = HostClock::default();
        for (index, (out, back)) in jitters.into_iter().enumerate() {
            let (sent, offset) = (index as f64, if index < 100 { 0.0 } else { offset });
            clock.add_trip(sent, sent + offset + 0.07 + out, sent + offset + 0.08 + out, sent + 0.15 + out + back);
        }
        prop_assert!((clock.offset().unwrap() - offset).abs() < 0.004);
    }

    #[test]
    fn a_visitor_moves_smoothly_through_jitter_and_loss(jitters in prop::collection::vec(0.0..0.06, 150)) {
        let sent = jitters.iter().enumerate().filter(|(index, _)| index % 17 != 16);
        let mut arrivals: Vec<(f64, f64)> = sent.map(|(index, jitter)| (0.04 * index as f64 + 500.1 + jitter, 0.04 * index as f64)).collect();
        arrivals.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut playout, mut last) = (Playout::default(), 0.0);
        for frame in 0..500 {
            let now = 500.0 + frame as f64 / 100.0;
            while let Some((_, time)) = arrivals.pop_if(|arrival| arrival.0 <= now) {
                playout.add(&Sample::new(time, &at(time as f32)), now);
            }
            let x = playout.at(now).map_or(0.0, |trackers| trackers.head.position.x);
            prop_assert!(frame < 150 || (x - last - 0.01).abs() < 0.0012, "{} on frame {frame}", x - last);
            last = x;
        }
    }
}

#[test]
fn a_late_transition_fades_in_from_when_it_is_heard_of_in_time_with_the_host() {
    let (host, mut list) = (busy_mix(), Vec::new());
    let mut guest = Mix::new(Source::Motion { id: 1, length: 2.0 }, Looping::Linear, 0.7);
    guest.adopt(&host.tracks, |source| source);
    guest.active_entries(0.0, &mut list);
    let heard: Vec<_> =
        list.iter().map(|own| ((own.phase * 10.0).round(), own.weights[odori_motion::pose::FACE])).collect();
    assert_eq!(heard, [(2.0, 0.0), (7.0, 1.0)]);
    assert!(guest.undo_delays(&host.tracks, true));
    guest.jump(1.1);
    assert!(!guest.undo_delays(&host.tracks, true) && guest.tracks == host.tracks);
}

#[test]
fn numbers_that_are_not_finite_are_refused() {
    assert!(ToHost::decode(&ToHost::Trackers(Sample::new(1.0, &at(2.0))).encode()).is_ok());
    assert!(ToHost::decode(&ToHost::Trackers(Sample::new(1.0, &at(f32::NAN))).encode()).is_err());
}

#[test]
fn a_flood_is_refused_told_of_once_and_then_dropped() {
    let mut gate = RateLimiter::new(100.0, 0.0);
    let verdicts: Vec<_> =
        (0..801).filter_map(|_| if gate.admits(10, 0.0) { None } else { Some(gate.refuse()) }).collect();
    assert_eq!(
        (verdicts.len(), &verdicts[..2], &verdicts[300]),
        (301, &[Verdict::Tell, Verdict::Ignore][..], &Verdict::Drop)
    );
    assert!(gate.admits(10, 0.1));
}

#[test]
fn paths_travel_relative_to_the_parent_path() {
    let mut sharer = PathRewriter::new("user://dances", Path::new("/data"));
    for (own, shared) in [
        ("/data/dances/a/b.zip/c.vmd", "a/b.zip/c.vmd"),
        ("user://dances/x.json", "x.json"),
        ("https://example.com/a.zip?key=1", "https://example.com/a.zip?key=1"),
        ("res://a.json", "res://a.json"),
    ] {
        assert_eq!(sharer.path(own), shared);
    }
    assert_eq!(sharer.problems, []);
    let layer = sharer.layer(&LayerSource::Inline(json!({ "audio": { "audiofilepath": "/private/song.ogg" } })));
    assert_eq!(
        (layer, sharer.problems.len()),
        (SharedLayer::Json(r#"{"audio":{"audiofilepath":"song.ogg"}}"#.into()), 1)
    );
}

#[test]
fn the_pace_of_a_driven_time_is_steady_through_a_jump_and_ends_with_it() {
    let mut pace = SpeedEstimator::default();
    let speeds: Vec<_> = (0..150)
        .map(|frame| {
            let time = 0.5 * f64::from(frame.min(100)) / 60.0 + if frame < 60 { 0.0 } else { 20.0 };
            pace.observe(f64::from(frame) / 60.0 + 0.002 * f64::from(frame % 3), time)
        })
        .collect();
    assert!(speeds[10..100].iter().all(|&speed| speed == Some(0.5)), "{speeds:?}");
    assert_eq!(speeds[110..], [None; 40]);
}
