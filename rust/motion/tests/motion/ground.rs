use glam::Vec3A;
use odori_motion::humanoid::HumanBone::{Hips, LeftFoot, LeftToes, RightFoot};
use odori_motion::pose::ground::Reach;
use odori_motion::runtime::{DancerId, GroundSettings};
use odori_testing::world::{FRAME, World, motion_of, sample_dance};
use odori_testing::{clip, translation_key};

/// Two dancers, of which the second stands on the floor and the first ignores it.
fn pair_on(height: fn(Vec3A) -> f32, is_dancing: bool) -> (World, [DancerId; 2]) {
    let mut world = World::default();
    world.engine.floor.height = height;
    let standing = || motion_of(1, clip([translation_key("センター", 900, [0.0, -0.5, 0.0])]));
    let dance = if is_dancing { sample_dance() } else { standing() };
    let dancers = [(); 2].map(|()| world.add_playing(&dance));
    let ground = GroundSettings { reach: Reach::default(), collision_mask: 1, has_overlay: false };
    world.edit(dancers[1], |dancer| dancer.settings.ground = Some(ground));
    world.run_for(0.5);
    (world, dancers)
}

/// How much higher than on flat ground the hips, the left ankle and the right are.
fn lifts(world: &World, [flat, grounded]: [DancerId; 2]) -> [f32; 3] {
    [Hips, LeftFoot, RightFoot].map(|bone| world.posture(grounded).at[bone].y - world.posture(flat).at[bone].y)
}

fn assert_near(found: [f32; 3], expected: [f32; 3]) {
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.005), "{found:?} is not {expected:?}");
}

#[test]
fn a_raised_floor_lifts_the_whole_dance_with_few_casts() {
    let (mut world, dancers) = pair_on(|_| 0.3, true);
    world.engine.floor.casts = 0;
    for _ in 0..300 {
        world.frame(FRAME);
        assert_near(lifts(&world, dancers), [0.3; 3]);
    }
    assert!(world.engine.floor.casts < 4 * 300, "{} casts", world.engine.floor.casts);
}

#[test]
fn each_foot_stands_on_its_own_step() {
    let (world, dancers) = pair_on(|at| if at.x > 0.0 { 0.15 } else { 0.0 }, false);
    let [hips, left, right] = lifts(&world, dancers);
    assert_near([0.0, left, right], [0.0, 0.15, 0.0]);
    assert!((-0.005..0.08).contains(&hips), "the lower leg must still reach: {hips}");
}

#[test]
fn a_sole_takes_the_slope() {
    let (world, [flat, grounded]) = pair_on(|at| 0.25 * at.z, false);
    let pitch = |dancer| {
        let foot = world.posture(dancer).at[LeftToes] - world.posture(dancer).at[LeftFoot];
        foot.y.atan2(foot.z)
    };
    assert!((pitch(grounded) - pitch(flat) - 0.25f32.atan()).abs() < 0.02);
}

#[test]
fn a_dancer_rides_a_floor_that_rises() {
    let (mut world, dancers) = pair_on(|_| 0.0, false);
    for _ in 0..60 {
        world.engine.floor.lift += 0.005;
        world.frame(FRAME);
    }
    assert_near(lifts(&world, dancers), [0.3; 3]);
}

#[test]
fn a_teleport_lands_on_the_new_ground_at_once_and_no_ground_changes_nothing() {
    let (mut world, dancers) = pair_on(|at| if at.x > 5.0 { 0.4 } else { -100.0 }, false);
    assert_near(lifts(&world, dancers), [0.0; 3]);
    world.engine.avatar(dancers[1]).transform.translation.x = 10.0;
    world.frame(FRAME);
    assert_near(lifts(&world, dancers), [0.4; 3]);
}

/// How far the left ankle moves in the world while it is down, when a game carries a walk along at this speed.
fn creep(speed: f32, keep_contacts: bool) -> f32 {
    // The foot is down for the first 20 frames of 40, and goes back by 5 units meanwhile, which is 0.505 m/s.
    let steps = [(0, [0.0, 0.0, 2.5]), (20, [0.0, 0.0, -2.5]), (30, [0.0, 2.0, 0.0]), (40, [0.0, 0.0, 2.5])];
    let keys = steps.map(|(frame, offset)| translation_key("左足ＩＫ", frame, offset));
    let mut world = World::default();
    let id = world
        .add_playing(&motion_of(1, clip(keys.into_iter().chain([translation_key("センター", 0, [0.0, -0.5, 0.0])]))));
    world.edit(id, |dancer| {
        dancer.settings.ground =
            Some(GroundSettings { reach: Reach::default(), collision_mask: 1, has_overlay: false });
        dancer.settings.pose.keep_contacts = keep_contacts;
        dancer.playback.set_loop(true);
    });
    let mut places = Vec::new();
    for frame in 0..200 {
        world.engine.avatar(id).transform.translation.z += speed * FRAME as f32;
        world.frame(FRAME);
        if (163..198).contains(&frame) {
            places
                .push(world.posture(id).at[LeftFoot] + glam::Vec3::from(world.engine.avatar(id).transform.translation));
        }
    }
    places.iter().map(|place| place.distance(places[0])).fold(0.0, f32::max)
}

#[test]
fn a_planted_foot_is_held_in_the_world_unless_the_dancer_is_not_walking() {
    for speed in [0.4, 0.62] {
        let (held, free) = (creep(speed, true), creep(speed, false));
        assert!(held < 0.002 && free > 0.05, "at {speed} m/s: {held} against {free}");
    }
    assert!((creep(-0.5, true) - creep(-0.5, false)).abs() < 1e-3, "a moonwalk slides");
}
