//! What keeps a game on a scene's beat: its markers, beats and count-in, and transitions that start in step.

use odori_motion::playback::mix::{Fade, Looping, Start, Transition};
use odori_motion::playback::{Event, Playback, SceneClock};
use odori_motion::runtime::{DancerId, SceneId};
use odori_testing::world::{World, marker, motion};

/// A scene of four seconds at 60 beats a minute, whose first beat is half a second in.
fn stage() -> (World, SceneId, DancerId) {
    let mut world = World::default();
    let dancer = world.add_dancer(&motion(1, 4.0));
    let scene = world.add_scene(&[dancer]);
    world.call_scene(scene, |clock| {
        (clock.cues.tempo, clock.cues.beat_offset) = (60.0, 0.5);
        for (time, name) in [(2.0, "drop"), (0.0, "start"), (-1.0, "ready")] {
            clock.cues.add_marker(marker(time, name));
        }
    });
    (world, scene, dancer)
}

fn heard(world: &mut World) -> String {
    let word = |event| match event {
        Event::Beat(beat) => beat.to_string(),
        Event::SceneMarker { marker, .. } => marker.name.to_string(),
        other => format!("{other:?}"),
    };
    world.scene_events.drain(..).map(word).collect::<Vec<_>>().join(" ")
}

fn starting(start: Start) -> Fade {
    Fade { start, ..Fade::new(0.2, Transition::Blend) }
}

#[test]
fn cues_fire_once_and_in_order_at_any_frame_length_whatever_the_dancer_plays() {
    for frame in [1.0 / 60.0, 0.25, 0.5, 3.0, 9.0] {
        let (mut world, scene, dancer) = stage();
        world.call_scene(scene, |clock| (clock.set_looping(true), clock.play()));
        world.call(dancer, |playback| playback.transition(0, Some(motion(2, 1.0)), starting(Start::Beginning)));
        for _ in 0..(9.0f64 / frame).round() as usize {
            world.frame(frame);
        }
        assert_eq!(heard(&mut world), "start 0 1 drop 2 3 start 0 1 drop 2 3 start 0", "{frame}");
    }
}

#[test]
fn a_seek_skips_cues_a_pause_repeats_none_and_playing_backwards_reverses_them() {
    let (mut world, scene, _) = stage();
    world.call_scene(scene, |clock| (clock.seek(1.5), clock.play()));
    world.frame(0.5);
    world.call_scene(scene, |clock| (clock.pause(), clock.play()));
    world.frame(0.25);
    assert_eq!(heard(&mut world), "1 drop");
    world.call_scene(scene, |clock| clock.transport.set_speed(-1.0));
    world.frame(5.0);
    assert_eq!(heard(&mut world), "drop 1 0 start Finished");
}

#[test]
fn a_count_in_comes_before_each_start_but_not_before_a_lap() {
    let (mut world, scene, dancer) = stage();
    world.call_scene(scene, |clock| (clock.set_count_in(1.5), clock.play()));
    world.run_for(1.25);
    assert!((world.clock(scene).time() + 0.25).abs() < 1e-6 && world.playback(dancer).time() == 0.0);
    world.run_for(5.0);
    assert_eq!(heard(&mut world), "-2 ready -1 start 0 1 drop 2 3 Finished");
    world.call_scene(scene, |clock| (clock.play(), clock.set_looping(true)));
    world.run_for(6.25);
    assert_eq!(heard(&mut world), "-2 ready -1 start 0 1 drop 2 3 start 0");
    world.call_scene(scene, SceneClock::stop);
    assert_eq!(world.clock(scene).time(), -1.5);
}

#[test]
fn a_flourish_returns_to_the_dance_in_step_with_or_without_a_scene() {
    for has_scene in [true, false] {
        let (mut world, scene, dancer) = stage();
        match has_scene {
            true => world.call_scene(scene, SceneClock::play),
            false => world.call(dancer, |playback| (playback.seek(0.0), playback.play()).1),
        }
        world.run_for(0.5);
        world.call(dancer, |playback| {
            playback.transition(0, Some(motion(2, 2.0)), starting(Start::At(1.25)));
            playback.queue(0, Some(motion(1, 4.0)), starting(Start::InStep), Looping::None);
            assert_eq!(playback.time(), 1.25);
        });
        world.run_for(2.0);
        let revision = world.playback(dancer).revision();
        world.call(dancer, |playback| playback.transition(0, Some(motion(1, 4.0)), starting(Start::InStep)));
        let playback = world.playback(dancer);
        assert_eq!((playback.motion(0).unwrap().id, playback.revision()), (1, revision));
        assert!((playback.time() - 2.5).abs() < 1e-6, "{has_scene}: {}", playback.time());
        assert!((world.clock(scene).length() - 4.0).abs() < 1e-6);
    }
}

#[test]
fn a_retry_forgets_reactions_and_a_results_pose() {
    let (mut world, scene, dancer) = stage();
    world.call_scene(scene, SceneClock::play);
    // They are more than a track remembers, so the dance's own entry is gone.
    for id in 0..100 {
        world.call(dancer, |playback| playback.transition(0, Some(motion(2 + id, 9.0)), starting(Start::Beginning)));
        world.run_for(0.25);
    }
    world.call(dancer, |playback| {
        let arm = playback.find_or_add_track("arm").unwrap();
        playback.transition(arm, Some(motion(500, 1.0)), starting(Start::Beginning));
    });
    world.call(dancer, Playback::pause);
    world.call(dancer, |playback| playback.transition(0, Some(motion(501, 1.0)), starting(Start::Beginning)));

    world.runtime.clear_transitions(scene);
    world.call_scene(scene, |clock| (clock.stop(), clock.play()));
    world.run_for(3.0);
    let playback = world.playback(dancer);
    assert_eq!(playback.mix().entries().filter_map(|entry| entry.source.motion()).collect::<Vec<_>>(), [1]);
    assert!((playback.time() - 3.0).abs() < 1e-6 && world.clock(scene).length() == 4.0);
}

#[test]
fn a_hit_stop_changes_neither_where_in_step_is_nor_the_speed_of_a_retry() {
    for speed in [0.0, 0.5] {
        let (mut world, scene, dancer) = stage();
        world.call_scene(scene, SceneClock::play);
        world.run_for(1.0);
        world.call(dancer, |playback| playback.set_track_speed(0, speed));
        world.run_for(0.5);
        world.call(dancer, |playback| playback.transition(0, Some(motion(1, 4.0)), starting(Start::InStep)));
        world.call(dancer, |playback| playback.set_track_speed(0, 1.0));
        world.run_for(1.0);
        assert!((world.playback(dancer).time() - 2.5).abs() < 1e-6, "{speed}");

        world.runtime.clear_transitions(scene);
        world.call_scene(scene, |clock| (clock.stop(), clock.play()));
        world.run_for(3.0);
        assert!((world.playback(dancer).time() - 3.0).abs() < 1e-6, "{speed}");
    }
}
