use std::sync::Arc;

use odori_motion::humanoid::HumanBone::LeftHand;
use odori_motion::playback::mix::{Fade, Transition};
use odori_motion::playback::{Motion, Playback, SceneClock};
use odori_motion::runtime::{Dancer, DancerId};
use odori_testing::world::{FRAME, World, marker, motion, sample_dance};
use proptest::prelude::*;

use crate::support::seeded;

fn crowd(world: &mut World, dance: &Arc<Motion>, count: usize, may_share: bool) -> Vec<DancerId> {
    let dancers: Vec<_> = (0..count).map(|_| world.add_playing(dance)).collect();
    for &id in &dancers {
        world.edit(id, |dancer| dancer.settings.may_share_skeleton = may_share);
    }
    dancers
}

fn skeleton_count(world: &World) -> usize {
    world.engine.avatars.values().filter(|avatar| avatar.leader.is_none()).count()
}

#[test]
fn dancers_that_move_alike_cost_one_pose_and_each_gets_its_own_events() {
    let mut world = World::default();
    let dancers = crowd(&mut world, &sample_dance(), 4, true);
    world.call(dancers[2], |playback| playback.add_marker(marker(1.0, "beat")));
    world.engine.avatar(dancers[3]).has_foot_listeners = true;
    world.run_for(8.0);
    assert_eq!(skeleton_count(&world), 1);
    assert_eq!(world.engine.avatars.values().map(|avatar| avatar.writes).sum::<u32>(), 480);
    assert!((world.playback(dancers[1]).time() - 8.0).abs() < 1e-6);
    assert_eq!(world.take_events(dancers[2]), ["beat"]);
    let steps = world.take_events(dancers[0]);
    assert!(steps.len() > 3 && world.take_events(dancers[3]) == steps, "{steps:?}");
}

#[test]
fn a_dancer_shares_again_once_what_set_it_apart_is_over() {
    let changes: [fn(&mut Dancer, bool); 7] = [
        |dancer, is_on| dancer.settings.influence = if is_on { 0.5 } else { 1.0 },
        |dancer, is_on| dancer.settings.has_gaze_target = is_on,
        |dancer, is_on| dancer.settings.are_springs_at_half_rate = is_on,
        |dancer, is_on| dancer.settings.pose.body_scale.y = if is_on { 2.0 } else { 0.0 },
        |dancer, is_on| dancer.surroundings.has_attachments = is_on,
        |dancer, is_on| _ = dancer.set_expression("happy", is_on.then_some(1.0)),
        |dancer, is_on| {
            let track = dancer.playback.find_or_add_track("wave").unwrap();
            dancer.playback.transition(track, is_on.then(|| motion(2, 9.0)), Fade::new(0.1, Transition::Blend));
        },
    ];
    for (index, change) in changes.into_iter().enumerate() {
        for changed in [0, 2] {
            let mut world = World::default();
            let dancers = crowd(&mut world, &motion(1, 9.0), 3, true);
            for (is_on, skeletons) in [(true, 2), (false, 1)] {
                world.run_for(0.1);
                world.edit(dancers[changed], |dancer| change(dancer, is_on));
                world.run_for(0.2);
                assert_eq!(skeleton_count(&world), skeletons, "change {index} of dancer {changed}");
            }
        }
    }
}

#[test]
fn followers_get_their_own_pose_as_soon_as_their_leader_is_removed() {
    let mut world = World::default();
    let dancers = crowd(&mut world, &sample_dance(), 3, true);
    world.run_for(3.0);
    let hand = world.posture(dancers[1]).at[LeftHand];
    world.runtime.remove_dancer(dancers[0], &mut world.engine);
    assert!(world.engine.avatars[&dancers[1]].leader.is_none());
    assert!(world.posture(dancers[1]).at[LeftHand].distance(hand) < 1e-5);
}

#[test]
fn restoring_leaves_every_dancer_at_rest_on_its_own_skeleton() {
    for order in [[0, 1, 2], [2, 1, 0]] {
        let mut world = World::default();
        let dancers = crowd(&mut world, &motion(1, 9.0), 3, true);
        world.run_for(0.5);
        for index in order {
            world.edit(dancers[index], Dancer::restore_avatar);
        }
        assert!(world.engine.avatars.values().all(|avatar| avatar.leader.is_none() && avatar.pose.is_none()));
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn sharing_changes_no_pose_and_no_event(
        calls in prop::collection::vec((0..14, 1..16usize, 0..12u32), 1..30),
        is_under_scene: bool,
    ) {
        let motions = [motion(1, 1.0), motion(2, 0.5)];
        let [shared, apart] = [true, false].map(|may_share| {
            let mut world = World::default();
            let dancers = crowd(&mut world, &motions[0], 4, may_share);
            let scene = is_under_scene.then(|| world.add_scene(&dancers));
            let mut seen = Vec::new();
            for &(call, chosen, amount) in &calls {
                let seconds = f64::from(amount) / 10.0;
                for (_, &id) in dancers.iter().enumerate().filter(|(index, _)| chosen >> index & 1 == 1) {
                    match call {
                        0 => world.call(id, Playback::pause),
                        1 => world.call(id, Playback::play),
                        2 => world.call(id, |playback| playback.seek(seconds)),
                        3 => world.call(id, |playback| playback.set_loop(amount > 2)),
                        4 => world.call(id, |playback| playback.transport.set_speed(2.0 * seconds - 0.6)),
                        5 => world.call(id, |playback| playback.add_marker(marker(seconds, "beat"))),
                        6 => world.call(id, |playback| playback.transition(0, Some(motions[amount as usize % 2].clone()), Fade::new(0.1, Transition::Blend))),
                        7 => world.edit(id, |dancer| dancer.surroundings.can_process = amount > 3),
                        8 => world.edit(id, |dancer| dancer.settings.scene_delay = seconds - 0.3),
                        _ => {}
                    }
                }
                match (call, scene) {
                    (9 | 10, Some(scene)) => world.call_scene(scene, SceneClock::play),
                    (11, Some(scene)) => world.call_scene(scene, |clock| clock.set_looping(amount > 2)),
                    (12, Some(scene)) => world.call_scene(scene, |clock| clock.transport.set_speed(2.0 * seconds - 0.6)),
                    _ => {}
                }
                for _ in 0..=amount {
                    world.frame(3.0 * FRAME);
                    for &id in &dancers {
                        let is_posed = world.engine.avatars[&id].leader.is_some() || world.engine.avatars[&id].pose.is_some();
                        let hand = if is_posed { world.posture(id).at[LeftHand] } else { glam::Vec3::ZERO };
                        seen.push((hand, world.take_playback_events(id)));
                    }
                }
            }
            seen
        });
        for (index, (shared, apart)) in shared.iter().zip(&apart).enumerate() {
            prop_assert!(shared.0.distance(apart.0) < 1e-4 && shared.1 == apart.1, "at {index}: {shared:?} and {apart:?}");
        }
    }
}
