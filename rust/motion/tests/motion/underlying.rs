//! A dancer over the pose that something else gives its skeleton.

use glam::{Quat, Vec3A};
use odori_motion::humanoid::HumanBone::{self, *};
use odori_motion::playback::Playback;
use odori_motion::playback::mix::{Fade, Looping, Mask, Start, Transition};
use odori_motion::pose::ground::Reach;
use odori_motion::runtime::{DancerId, Driving, GroundSettings};
use odori_sample::avatar::AvatarSpec;
use odori_testing::avatar::{Avatar, Posture};
use odori_testing::world::{World, motion_of, sample_dance};
use odori_testing::{clip, degrees_between, rotation_key};

/// A dancer with no motion, on a skeleton of odd rests that another animation holds in a pose of the sample dance.
fn animated() -> (World, DancerId, Posture) {
    let mut world = World::default();
    world.avatar =
        Avatar::new(&AvatarSpec { rest_rotation_seed: Some(3), helper_bones: true, ..AvatarSpec::default() });
    world.asset = world.avatar.asset();
    let id = world.add_dancer(&sample_dance());
    world.call(id, |playback| playback.set_motion(None));
    let mut evaluator = world.avatar.evaluator(&sample_dance().clip, &Default::default(), &Default::default());
    let pose = evaluator.pose_at(10.0).clone();
    let posture = world.avatar.posture(&pose);
    world.engine.avatar(id).underlying = Some(pose);
    (world, id, posture)
}

fn fade(seconds: f64) -> Fade {
    Fade::new(seconds, Transition::Blend)
}

fn furthest(a: &Posture, b: &Posture, is_compared: impl Fn(HumanBone) -> bool) -> f32 {
    let bones = HumanBone::ALL.into_iter().filter(|&bone| is_compared(bone));
    bones
        .map(|bone| degrees_between(a.rotation[bone], b.rotation[bone]) + 100.0 * a.at[bone].distance(b.at[bone]))
        .fold(0.0, f32::max)
}

#[test]
fn a_motion_fades_in_from_it_and_out_to_it_also_after_a_stop() {
    let (mut world, id, own) = animated();
    for round in 0..2 {
        world.call(id, |playback| playback.transition(0, Some(sample_dance()), fade(1.0)));
        assert!(furthest(&world.posture(id), &own, |_| true) < 0.01, "round {round}");
        world.run_for(1.5);
        assert!(furthest(&world.posture(id), &own, |_| true) > 30.0);
        if round == 0 {
            world.call(id, Playback::stop);
        }
    }
    world.call(id, |playback| playback.transition(0, None, fade(0.3)));
    world.run_for(0.4);
    assert!(furthest(&world.posture(id), &own, |_| true) < 0.01);
}

#[test]
fn it_shows_outside_a_mask_and_takes_the_weight_that_a_track_leaves() {
    let (mut world, id, own) = animated();
    let nod = motion_of(1, clip([rotation_key("頭", 0, Quat::from_rotation_x(1.0))]));
    world.call(id, |playback| {
        let track = playback.find_or_add_track("head").unwrap();
        playback.set_track_mask(track, Mask::parse(&["Head"]).unwrap());
        playback.transition(track, Some(nod), fade(0.0));
    });
    let whole = world.posture(id);
    assert!(furthest(&whole, &own, |bone| !bone.is_within(Head)) < 0.01);
    assert!(degrees_between(whole.rotation[Head], own.rotation[Neck] * Quat::from_rotation_x(1.0)) < 0.01);
    world.call(id, |playback| playback.set_track_weight(1, 0.25));
    let quarter = own.rotation[Head].slerp(whole.rotation[Head], 0.25);
    assert!(degrees_between(world.posture(id).rotation[Head], quarter) < 0.01);
}

#[test]
fn only_an_always_active_dancer_puts_it_on_the_ground_with_no_motion() {
    let (mut world, id, own) = animated();
    world.engine.floor.height = |at: Vec3A| 0.2 + 0.2 * at.x;
    let ground = Some(GroundSettings { reach: Reach::default(), collision_mask: 1, has_overlay: false });
    world.edit(id, |dancer| dancer.settings.ground = ground);
    world.run_for(0.2);
    assert_eq!((world.engine.avatar(id).writes, world.engine.avatar(id).driving), (0, Driving::No));

    world.edit(id, |dancer| dancer.settings.is_always_active = true);
    for lift in [0.0, 0.1] {
        world.engine.floor.lift = lift;
        world.run_for(1.0);
        let standing = [LeftFoot, RightFoot].into_iter().min_by(|&a, &b| own.at[a].y.total_cmp(&own.at[b].y)).unwrap();
        let risen = world.posture(id).at[standing].y - own.at[standing].y;
        assert!((risen - (lift + 0.2 + 0.2 * own.at[standing].x)).abs() < 0.01, "{risen}");
    }
    world.engine.avatar(id).discards_poses = true;
    assert_eq!(allocation_counter::measure(|| world.run_for(1.0)).count_total, 0);

    world.edit(id, |dancer| dancer.settings.is_always_active = false);
    assert!(world.engine.avatar(id).pose.is_none() && world.engine.avatar(id).driving == Driving::No);
}

#[test]
fn an_emote_that_a_stop_cut_short_does_not_return_with_another_tracks() {
    for [first, second] in [[0, 1], [1, 0]] {
        let (mut world, id, own) = animated();
        let emote = |playback: &mut Playback, track| {
            playback.find_or_add_track("other");
            let start = Start::At(sample_dance().clip.length() - 2.0);
            playback.transition(track, Some(sample_dance()), Fade { start, ..fade(0.2) });
            playback.queue(track, None, fade(0.2), Looping::None);
        };
        world.call(id, |playback| emote(playback, first));
        world.run_for(0.5);
        world.call(id, |playback| (playback.stop(), playback.stop()));
        world.call(id, |playback| emote(playback, second));
        world.run_for(4.0);
        assert!(furthest(&world.posture(id), &own, |_| true) < 0.01, "track {first}");
    }
}
