//! Root motion that turns, and root motion under physics interpolation.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use odori_motion::humanoid::HumanBone::{Hips, LeftFoot, RightHand};
use odori_motion::playback::{ClockMode, Motion};
use odori_motion::runtime::{DancerId, RootMotionMode};
use odori_sample::vmd::BoneKey;
use odori_testing::world::{World, motion, motion_of};
use odori_testing::{clip, degrees_between, rotation_key, translation_key};

/// A quarter of a circle in a second. `turners` are the bones that face along it.
fn bend(turners: &[&str]) -> Arc<Motion> {
    let mut keys = Vec::new();
    for frame in 0..=30 {
        let angle = FRAC_PI_2 * frame as f32 / 30.0;
        let place = translation_key("全ての親", frame, [10.0 - 10.0 * angle.cos(), 0.0, 10.0 * angle.sin()]);
        let facing = |bone: &&str| rotation_key(bone, frame, Quat::from_rotation_y(angle));
        match turners {
            ["全ての親"] => keys.push(BoneKey { offset: place.offset, ..facing(&"全ての親") }),
            _ => keys.extend(turners.iter().map(facing).chain([place])),
        }
    }
    motion_of(1, clip(keys))
}

fn walker(world: &mut World, motion: &Arc<Motion>, mode: RootMotionMode) -> DancerId {
    let id = world.add_playing(motion);
    world.edit(id, |dancer| {
        (dancer.settings.root_motion, dancer.settings.root_motion_rotates) = (mode, true);
        dancer.playback.set_loop(true);
    });
    id
}

fn facing(world: &World, id: DancerId) -> Quat {
    world.engine.avatars[&id].transform.to_scale_rotation_translation().1
}

#[test]
fn a_turning_walk_looks_the_same_in_its_first_lap_and_goes_round_in_four() {
    for turners in [&["全ての親"][..], &["センター"], &["下半身", "上半身"]] {
        let (mut world, motion) = (World::default(), bend(turners));
        let [plain, carried] =
            [RootMotionMode::Off, RootMotionMode::Move].map(|mode| walker(&mut world, &motion, mode));
        world.run_for(0.75);
        for bone in [Hips, LeftFoot, RightHand] {
            let place = world.engine.avatars[&carried].transform.transform_point3(world.posture(carried).at[bone]);
            assert!(place.distance(world.posture(plain).at[bone]) < 1e-3, "{turners:?} {bone:?}");
        }
        assert!(degrees_between(facing(&world, carried), Quat::from_rotation_y(0.75 * FRAC_PI_2)) < 0.1, "{turners:?}");
        world.run_for(1.25);
        assert!(world.engine.avatars[&carried].transform.translation.x > 1.0);
        // One long step makes the last two laps.
        world.frame(2.0);
        assert!(world.engine.avatars[&carried].transform.abs_diff_eq(Affine3A::IDENTITY, 2e-3), "{turners:?}");
    }
}

#[test]
fn a_twist_is_no_turn() {
    let mut world = World::default();
    let id = walker(&mut world, &bend(&["上半身"]), RootMotionMode::Move);
    world.run_for(0.9);
    assert!(degrees_between(facing(&world, id), Quat::IDENTITY) < 0.01);
}

#[test]
fn a_report_that_is_taken_late_has_the_whole_curve() {
    let (mut world, motion) = (World::default(), bend(&["センター"]));
    let [moved, reported] =
        [RootMotionMode::Move, RootMotionMode::Report].map(|mode| walker(&mut world, &motion, mode));
    world.run_for(1.5);
    let travelled = &world.runtime.dancer(reported).unwrap().travelled;
    let total = Affine3A::from_rotation_translation(travelled.rotation, travelled.translation);
    assert!(total.abs_diff_eq(world.engine.avatars[&moved].transform, 1e-3) && total.translation.length() > 0.5);
}

#[test]
fn under_interpolation_the_drawn_node_moves_evenly_and_the_pose_keeps_to_it() {
    const TICK: f64 = 1.0 / 20.0;
    for (clock, frame) in
        [(ClockMode::Idle, 1.0 / 50.0), (ClockMode::Idle, 1.0 / 72.0), (ClockMode::Physics, 1.0 / 50.0)]
    {
        let mut world = World::default();
        let id = walker(&mut world, &motion(1, 10.0), RootMotionMode::Move);
        world.edit(id, |dancer| dancer.playback.transport.clock_mode = clock);
        let (mut since_tick, mut before, mut drawn) = (0.0, Vec3::ZERO, Vec::new());
        for _ in 0..200 {
            since_tick += frame;
            world.engine.interpolation_fraction = Some(since_tick % TICK / TICK);
            if since_tick >= TICK {
                (since_tick, before) = (since_tick - TICK, world.engine.avatars[&id].transform.translation.into());
                world.tick(ClockMode::Physics, TICK);
            }
            world.tick(ClockMode::Idle, frame);
            let node = before.lerp(world.engine.avatars[&id].transform.translation.into(), (since_tick / TICK) as f32);
            drawn.push((node.z, world.posture(id).at[Hips].y));
        }
        let step = (drawn[199].0 - drawn[50].0) / 149.0;
        assert!(step > 5e-4);
        for pair in drawn[50..].windows(2) {
            assert!((pair[1].0 - pair[0].0 - step).abs() < 0.02 * step, "{clock:?}: {pair:?}");
            // The body sinks by 0.3 of its travel.
            assert!((pair[0].1 - pair[1].1 - 0.3 * step).abs() < 0.02 * step, "{clock:?}: {pair:?}");
        }
        let rest = world.avatar.rest().at[Hips].y;
        assert!(
            (rest - drawn[199].1 - 0.3 * drawn[199].0).abs() < 0.1 * step,
            "{clock:?}: the pose is as late as the node"
        );
    }
}
