use odori_motion::humanoid::HumanBone::Hips;
use odori_motion::playback::mix::{Fade, Looping, Transition};
use odori_motion::playback::{ClockMode, Event, Playback};
use odori_motion::runtime::{DancerId, RootMotionMode, SceneId};
use odori_testing::world::{FRAME, World, marker, motion};
use proptest::prelude::*;

use crate::support::seeded;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Setting {
    Alone,
    /// Blended with a pose on a second track.
    InMix,
    /// The only dancer of a scene, which gets the calls.
    UnderScene,
    /// Skinned by the skeleton of another dancer, which gets the same calls.
    Sharing,
}

#[derive(Clone, Copy, Debug)]
enum Call {
    /// In 240ths of a second.
    Frame(u32),
    Play,
    Pause,
    /// In eighths of a second.
    Seek(u32),
    Speed(f64),
    Loop(bool),
}

fn any_call() -> impl Strategy<Value = Call> {
    prop_oneof![
        6 => (1..40u32).prop_map(Call::Frame),
        4 => (0..30u32).prop_map(|eighths| Call::Frame(30 * eighths)),
        3 => Just(Call::Play),
        1 => Just(Call::Pause),
        2 => (0..=8u32).prop_map(Call::Seek),
        2 => prop::sample::select(vec![0.0, 0.5, 1.0, 3.0, -1.0, -2.0]).prop_map(Call::Speed),
        1 => any::<bool>().prop_map(Call::Loop),
    ]
}

/// The events that each call gives for a motion of one second, with the time after it in milliseconds.
fn events_of(setting: Setting, calls: &[Call], markers: &[u32]) -> Vec<(Vec<String>, i64)> {
    let (mut world, dance) = (World::default(), motion(1, 1.0));
    let count = if setting == Setting::Sharing { 2 } else { 1 };
    let dancers: Vec<_> = (0..count).map(|_| world.add_dancer(&dance)).collect();
    let watched = dancers[count - 1];
    for &dancer in &dancers {
        world.edit(dancer, |dancer| dancer.settings.may_share_skeleton = true);
        for (index, &eighths) in markers.iter().enumerate() {
            world.call(dancer, |playback| playback.add_marker(marker(f64::from(eighths) / 8.0, &format!("m{index}"))));
        }
    }
    if setting == Setting::InMix {
        world.call(watched, |playback| {
            let track = playback.find_or_add_track("other").unwrap();
            playback.transition(track, Some(motion(2, 0.0)), Fade::new(0.0, Transition::Cut));
            playback.set_track_weight(track, 0.5);
            playback.pause();
        });
    }
    let scene = (setting == Setting::UnderScene).then(|| world.add_scene(&dancers));

    let mut results = Vec::new();
    for &call in calls {
        match (call, scene) {
            (Call::Frame(length), _) => world.frame(f64::from(length) / 240.0),
            (_, Some(scene)) => call_scene(&mut world, scene, watched, call),
            (_, None) => {
                for &dancer in &dancers {
                    world.call(dancer, |playback| call_player(playback, call));
                }
            }
        }
        let mut events = world.take_playback_events(watched);
        events.retain(|event| !event.contains('@'));
        results.push((events, (1e3 * world.playback(watched).time() + 0.01).round() as i64));
    }
    results
}

fn call_player(playback: &mut Playback, call: Call) {
    match call {
        Call::Frame(_) => {}
        Call::Play => playback.play(),
        Call::Pause => playback.pause(),
        Call::Seek(eighths) => playback.seek(f64::from(eighths) / 8.0),
        Call::Speed(speed) => playback.transport.set_speed(speed),
        Call::Loop(is_looping) => playback.set_loop(is_looping),
    }
}

fn call_scene(world: &mut World, scene: SceneId, dancer: DancerId, call: Call) {
    if let Call::Loop(is_looping) = call {
        world.call(dancer, |playback| playback.set_loop(is_looping));
    }
    world.call_scene(scene, |clock| match call {
        Call::Frame(_) => {}
        Call::Play => clock.play(),
        Call::Pause => clock.pause(),
        Call::Seek(eighths) => clock.seek(f64::from(eighths) / 8.0),
        Call::Speed(speed) => clock.transport.set_speed(speed),
        Call::Loop(is_looping) => clock.set_looping(is_looping),
    });
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_clip_gives_the_same_events_alone_in_a_mix_and_under_a_scene(
        calls in prop::collection::vec(any_call(), 1..40),
        markers in prop::collection::vec(0..=8u32, 0..5),
    ) {
        let alone = events_of(Setting::Alone, &calls, &markers);
        for setting in [Setting::InMix, Setting::UnderScene, Setting::Sharing] {
            prop_assert_eq!(&events_of(setting, &calls, &markers), &alone, "{:?}", setting);
        }
    }
}

#[test]
fn a_huge_step_reports_few_events_and_leaves_the_clock_sound() {
    for is_under_scene in [false, true] {
        let (mut world, dance) = (World::default(), motion(1, 1.0));
        let dancer = world.add_playing(&dance);
        world.call(dancer, |playback| playback.set_loop(true));
        world.call(dancer, |playback| playback.add_marker(marker(0.5, "beat")));
        let scene = is_under_scene.then(|| world.add_scene(&[dancer]));
        let set_speed = |world: &mut World, speed| match scene {
            Some(scene) => world.call_scene(scene, |clock| {
                clock.set_looping(true);
                clock.transport.set_speed(speed);
                clock.play();
            }),
            None => world.call(dancer, |playback| playback.transport.set_speed(speed)),
        };
        for (speed, delta) in [(1.0, 1e7), (1e30, FRAME), (-1e30, FRAME), (f64::MAX, 1e300), (f64::NAN, FRAME)] {
            set_speed(&mut world, speed);
            world.frame(delta);
            assert!(world.take_playback_events(dancer).len() < 8, "{speed} for {delta} s");

            set_speed(&mut world, 1.0);
            let before = world.playback(dancer).time();
            world.frame(0.25);
            let moved = (world.playback(dancer).time() - before).rem_euclid(1.0);
            assert!((moved - 0.25).abs() < 1e-6, "it moved {moved} s after {speed} for {delta} s");
            world.take_events(dancer);
        }
    }
}

#[test]
fn a_queue_plays_in_order_and_finishes_once() {
    let mut world = World::default();
    let dancer = world.add_playing(&motion(1, 1.0));
    for id in [2, 3] {
        world.call(dancer, |playback| {
            playback.queue(0, Some(motion(id, 1.0)), Fade::new(0.2, Transition::Blend), Looping::None)
        });
    }
    world.run_for(2.5);
    assert_eq!(world.playback(dancer).motion(0).unwrap().id, 3);
    world.run_for(1.0);
    let each = ["track_finished", "transition_finished"];
    assert_eq!(world.take_playback_events(dancer), [&each[..], &each, &["track_finished", "Finished"]].concat());
}

#[test]
fn each_clock_mode_lets_time_pass_in_its_own_ticks() {
    for (mode, expected) in [(ClockMode::Idle, 0.5), (ClockMode::Physics, 0.5), (ClockMode::Manual, 0.0)] {
        let mut world = World::default();
        let dancer = world.add_playing(&motion(1, 2.0));
        world.call(dancer, |playback| playback.transport.clock_mode = mode);
        world.run_for(0.5);
        assert!((world.playback(dancer).time() - expected).abs() < 1e-6, "{mode:?}");
        world.runtime.step_dancer(dancer, 0.25, &mut world.engine);
        assert!((world.playback(dancer).time() - expected - 0.25).abs() < 1e-6, "{mode:?}");
    }
}

#[test]
fn root_motion_moves_the_avatar_as_far_as_the_hips_would_go() {
    let mut world = World::default();
    let [plain, carried] = [(); 2].map(|()| world.add_playing(&motion(1, 1.0)));
    world.edit(carried, |dancer| dancer.settings.root_motion = RootMotionMode::Move);
    world.run_for(0.8);
    let travelled = world.engine.avatars[&carried].transform.translation;
    let in_the_world = world.posture(carried).at[Hips] + glam::Vec3::from(travelled);
    assert!(travelled.z > 0.3 && in_the_world.distance(world.posture(plain).at[Hips]) < 1e-4);
}

#[test]
fn a_changed_option_shows_at_once_on_a_paused_dancer() {
    let mut world = World::default();
    let dancer = world.add_dancer(&motion(1, 1.0));
    world.call(dancer, |playback| playback.seek(1.0));
    let before = world.posture(dancer).at[Hips].z - world.avatar.rest().at[Hips].z;
    world.edit(dancer, |dancer| dancer.settings.pose.move_scale = glam::Vec3::splat(2.0));
    let after = world.posture(dancer).at[Hips].z - world.avatar.rest().at[Hips].z;
    assert!((after - 1.6).abs() < 1e-4 && before < 1.0, "{before} and {after}");
}

#[test]
fn a_freed_avatar_is_let_go_and_the_time_goes_on() {
    let mut world = World::default();
    let dancer = world.add_playing(&motion(1, 1.0));
    world.run_for(0.25);
    world.engine.avatar(dancer).is_freed = true;
    let writes = world.engine.avatar(dancer).writes;
    world.run_for(1.0);
    assert_eq!(world.engine.avatar(dancer).writes, writes);
    assert_eq!(world.take_playback_events(dancer), ["track_finished", "Finished"]);
}

#[test]
fn a_handler_that_starts_the_motion_again_cancels_finished() {
    let calls: [fn(&mut Playback); 4] = [
        |playback| playback.seek(0.0),
        Playback::stop,
        Playback::play,
        |playback| playback.set_motion(Some(motion(2, 3.0))),
    ];
    for call in calls {
        let mut world = World::default();
        let dancer = world.add_playing(&motion(1, 1.0));
        let playback = &mut world.runtime.dancer_mut(dancer).unwrap().playback;
        playback.advance(ClockMode::Manual, 2.0);
        assert!(matches!(playback.take_event(), Some(Event::TrackFinished(0))));
        call(playback);
        assert!(playback.take_event().is_none());
    }
}

#[test]
fn a_speed_of_zero_keeps_a_reversed_direction_only_in_a_hit_stop() {
    for (is_playing, start) in [(false, 0.0), (true, 2.0)] {
        let mut world = World::default();
        let dancer = world.add_dancer(&motion(1, 1.0));
        world.call(dancer, |playback| {
            playback.transport.set_speed(-1.0);
            if is_playing {
                playback.play();
            }
            playback.transport.set_speed(0.0);
            playback.set_motion(Some(motion(2, 2.0)));
            playback.play();
        });
        assert_eq!(world.playback(dancer).time(), start);
    }
}
