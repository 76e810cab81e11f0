//! Dancers on a scene's clock.

use odori_motion::humanoid::HumanBone::Hips;
use odori_motion::playback::mix::{Fade, Looping, Transition};
use odori_motion::playback::{ClockMode, Event, FrameTime, Playback, SceneClock};
use odori_motion::runtime::{DancerId, SceneId};
use odori_testing::world::{FRAME, World, marker, motion};

/// A dancer of two seconds, in a playing scene of a hundred.
fn short_dancer_in_a_long_scene() -> (World, DancerId, SceneId) {
    let mut world = World::default();
    let dancers = [world.add_dancer(&motion(1, 2.0)), world.add_dancer(&motion(2, 100.0))];
    let scene = world.add_scene(&dancers);
    world.call_scene(scene, SceneClock::play);
    (world, dancers[0], scene)
}

#[test]
fn a_looping_dancer_under_a_scene_reports_each_lap_once() {
    for (step, laps) in [(1.2, 0), (2.0, 1), (4.5, 2), (41.0, 20)] {
        let (mut world, dancer, scene) = short_dancer_in_a_long_scene();
        world.call(dancer, |playback| playback.set_loop(true));
        world.step_scene(scene, 0.01);
        world.step_scene(scene, step);
        assert_eq!(world.take_playback_events(dancer), vec!["looped"; laps], "in a step of {step} s");
    }
}

#[test]
fn a_transition_after_a_scenes_end_plays_and_the_next_play_brings_the_dance_back() {
    let (mut world, dance) = (World::default(), motion(1, 2.0));
    let dancer = world.add_dancer(&dance);
    let scene = world.add_scene(&[dancer]);
    world.call_scene(scene, SceneClock::play);
    world.run_for(2.1);
    assert_eq!(world.take_playback_events(dancer), ["track_finished", "Finished"]);
    assert!(matches!(world.scene_events[..], [Event::Finished]));

    let at_the_end = world.posture(dancer).at[Hips];
    world.call(dancer, |playback| playback.transition(0, Some(motion(2, 4.0)), Fade::new(0.3, Transition::Blend)));
    world.run_for(1.0);
    assert_eq!(world.take_playback_events(dancer), ["transition_finished"]);
    assert!(world.posture(dancer).at[Hips].distance(at_the_end) > 0.1);
    assert_eq!(world.call_scene(scene, |clock| clock.length()), 2.0);

    world.call_scene(scene, SceneClock::play);
    world.run_for(0.5);
    assert_eq!(world.playback(dancer).motion(0).unwrap().id, dance.id);
    assert!((world.playback(dancer).time() - 0.5).abs() < 1e-6);
}

#[test]
fn a_scene_lasts_until_the_last_of_its_content_ends() {
    let (mut world, dancer, scene) = short_dancer_in_a_long_scene();
    world.edit(dancer, |dancer| dancer.settings.scene_delay = 99.0);
    assert_eq!(world.call_scene(scene, |clock| clock.length()), 101.0);

    let empty = world.add_scene(&[]);
    world.runtime.scene_mut(empty).unwrap().own_length = Some(2.0);
    world.call_scene(empty, SceneClock::play);
    world.run_for(1.0);
    assert!(world.clock(empty).transport.is_playing() && world.clock(empty).length() == 2.0);
}

#[test]
fn a_dancers_own_call_takes_it_off_the_scenes_clock_until_the_next_seek() {
    let (mut world, dancer, scene) = short_dancer_in_a_long_scene();
    world.run_for(0.5);
    world.call(dancer, Playback::pause);
    world.run_for(0.5);
    assert!((world.playback(dancer).time() - 0.5).abs() < 1e-6);
    world.call_scene(scene, |clock| clock.seek(1.5));
    assert!(world.playback(dancer).time() == 1.5 && world.playback(dancer).transport.is_playing());
}

/// The only dancer of a playing scene, with motion 1 of two seconds.
fn solo() -> (World, DancerId, SceneId) {
    let mut world = World::default();
    let dancer = world.add_dancer(&motion(1, 2.0));
    let scene = world.add_scene(&[dancer]);
    world.call_scene(scene, SceneClock::play);
    (world, dancer, scene)
}

fn bow(playback: &mut Playback) {
    playback.transition(0, Some(motion(2, 4.0)), Fade::new(0.1, Transition::Blend));
}

#[test]
fn a_time_scale_that_drops_to_zero_within_a_frame_only_holds_the_scene() {
    let (mut world, _, scene) = solo();
    world.run_for(0.5);
    let frame = FrameTime { delta: FRAME, time_scale: 0.0, now: world.now };
    world.runtime.advance(ClockMode::Idle, frame, &mut world.engine);
    world.runtime.finish_tick(ClockMode::Idle, None, &mut world.engine);
    world.run_for(0.5);
    assert!((world.clock(scene).time() - 1.0).abs() < 1e-6);
}

#[test]
fn a_dancer_that_leaves_the_clock_does_not_shorten_the_scene() {
    let calls: [fn(&mut Playback); 3] = [Playback::pause, Playback::stop, |playback| playback.seek(1.0)];
    for call in calls {
        let (mut world, dancer, scene) = solo();
        world.call(dancer, |playback| {
            playback.queue(0, Some(motion(2, 2.0)), Fade::new(0.2, Transition::Blend), Looping::None)
        });
        world.run_for(3.0);
        world.call(dancer, call);
        world.run_for(0.5);
        assert!((world.clock(scene).time() - 3.5).abs() < 1e-6 && world.clock(scene).length() == 4.0);

        world.call(dancer, |playback| playback.set_motion(Some(motion(3, 1.0))));
        assert_eq!(world.call_scene(scene, |clock| clock.length()), 1.0);
    }
}

#[test]
fn a_delayed_dancers_first_marker_fires_on_each_lap_whatever_the_step() {
    for step in [0.25, 0.5, 0.4, 2.5] {
        let (mut world, dancer, scene) = solo();
        world.edit(dancer, |dancer| dancer.settings.scene_delay = 0.5);
        world.call(dancer, |playback| playback.add_marker(marker(0.0, "first")));
        world.call_scene(scene, |clock| clock.set_looping(true));
        for _ in 0..(10.0 / step) as usize {
            world.step_scene(scene, step);
        }
        let events = world.take_playback_events(dancer);
        assert_eq!(events.iter().filter(|&event| event == "first").count(), 4, "in steps of {step} s");
    }
}

#[test]
fn after_a_change_of_loop_mode_playing_gives_what_a_seek_gives() {
    for (is_looping, expected) in [(true, 0.6), (false, 2.0)] {
        let (mut world, dancer, scene) = short_dancer_in_a_long_scene();
        world.call(dancer, |playback| playback.set_loop(!is_looping));
        world.run_for(4.5);
        world.call(dancer, |playback| playback.set_loop(is_looping));
        world.run_for(0.1);
        let played = world.playback(dancer).time();
        world.call_scene(scene, |clock| clock.seek(4.6));
        for time in [played, world.playback(dancer).time()] {
            assert!((time - expected).abs() < 1e-6, "{time} with looping {is_looping}");
        }
    }
}

#[test]
fn a_new_speed_does_not_finish_a_dancer_that_was_sought_past_its_end() {
    let (mut world, dancer, scene) = short_dancer_in_a_long_scene();
    world.call_scene(scene, |clock| clock.seek(5.0));
    world.call(dancer, |playback| playback.set_track_speed(0, 2.0));
    world.run_for(0.1);
    assert_eq!(world.take_playback_events(dancer), [""; 0]);
}

#[test]
fn a_scene_and_its_dancers_finish_though_an_earlier_handler_rewinds_it() {
    let (mut world, dancer, scene) = solo();
    let frame = FrameTime { delta: 3.0, time_scale: 1.0, now: 3.0 };
    world.runtime.advance(ClockMode::Idle, frame, &mut world.engine);
    world.runtime.finish_tick(ClockMode::Idle, None, &mut world.engine);
    world.call_scene(scene, |clock| clock.seek(0.0));
    assert_eq!(world.take_playback_events(dancer), ["track_finished", "Finished"]);
    assert!(matches!(world.scene_events[..], [Event::Finished]));
}

#[test]
fn a_scene_that_a_cut_scene_leaves_at_its_end_has_ended() {
    let (mut world, dancer, scene) = solo();
    world.call_scene(scene, SceneClock::pause);
    for frame in 0..130 {
        world.call_scene(scene, |clock| clock.set_time(f64::from(frame) * FRAME));
        world.frame(FRAME);
    }
    world.run_for(0.5);
    world.call(dancer, bow);
    world.run_for(0.5);
    assert!((world.playback(dancer).time() - 0.5).abs() < 1e-6);
    world.call_scene(scene, SceneClock::play);
    assert_eq!((world.playback(dancer).motion(0).unwrap().id, world.playback(dancer).time()), (1, 0.0));
}

#[test]
fn a_dancer_that_leaves_during_a_bow_gets_its_dance_back_only_from_the_same_scene() {
    for (is_same, expected) in [(true, 1), (false, 2)] {
        let (mut world, dancer, scene) = solo();
        world.run_for(2.1);
        world.call(dancer, bow);
        world.runtime.set_scene(dancer, None);
        let next = if is_same { scene } else { world.add_scene(&[]) };
        world.runtime.set_scene(dancer, Some(next));
        world.call_scene(next, SceneClock::stop);
        assert_eq!(world.playback(dancer).motion(0).unwrap().id, expected);
    }
}
