use std::f32::consts::PI;

use glam::{Quat, Vec3, Vec3A};
use odori_motion::humanoid::HumanBone::*;
use odori_motion::pose::trackers::{Tracker, Trackers};
use odori_sample::avatar::AvatarSpec;
use odori_testing::avatar::{Avatar, Posture};
use odori_testing::degrees_between;
use proptest::prelude::*;

use crate::support::seeded;

/// Follows a person of the avatar's own height.
fn follower(spec: AvatarSpec) -> (Avatar, impl FnMut(Trackers) -> Posture) {
    let avatar = Avatar::new(&spec);
    let (eye_height, own) = (avatar.rig().eyes().y, avatar.clone());
    let mut evaluator = avatar.empty_evaluator(&Default::default(), &Default::default());
    evaluator.add_tracked_person(0, false);
    evaluator.delta = 1.0 / 72.0;
    (avatar, move |trackers| {
        evaluator.layers[0].follow(&trackers, eye_height);
        own.posture(evaluator.pose_at(0.0))
    })
}

fn facing(position: Vec3A, heading: f32) -> Tracker {
    Tracker { position, rotation: Quat::from_rotation_y(PI + heading) }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_hand_within_reach_is_on_its_tracker_with_the_elbow_below(
        reach in (0.0f32..0.15, -0.15f32..0.15, 0.08f32..0.2), crouch in 0.0f32..0.4, heading in -3.0f32..3.0, is_odd: bool,
    ) {
        let odd = AvatarSpec { rest_rotation_seed: Some(7), helper_bones: true, arm_drop_degrees: 40.0, ..AvatarSpec::default() };
        let (avatar, mut follow) = follower(if is_odd { odd } else { AvatarSpec::default() });
        let (head, turn) = (facing(avatar.rig().eyes() + Vec3A::new(2.0, -crouch, 1.0), heading), Quat::from_rotation_y(heading));
        let wrist = follow(Trackers { head, hands: [None; 2] }).at[LeftUpperArm] + turn * Vec3::from(reach);
        let posture = follow(Trackers { head, hands: [Some(facing(wrist.into(), heading)), None] });
        prop_assert!(posture.at[LeftHand].distance(wrist) < 1e-3);
        prop_assert!(posture.at[LeftLowerArm].y < posture.at[LeftUpperArm].midpoint(wrist).y + 0.03);
        prop_assert!((posture.at[LeftMiddleProximal] - wrist).angle_between(turn * Vec3::Z) < 0.3, "the fingers point forward");
        prop_assert!(posture.at[LeftEye].midpoint(posture.at[RightEye]).distance(head.position.into()) < 1e-3);
        prop_assert!(degrees_between(posture.rotation[Head], turn) < 0.1);
        prop_assert!((posture.at[LeftFoot].y - avatar.rest().at[LeftFoot].y).abs() < 0.01, "the feet are on the floor");
    }
}

#[test]
fn an_elbow_does_not_flip_anywhere_in_front_of_the_body() {
    let (avatar, mut follow) = follower(AvatarSpec::default());
    let head = facing(avatar.rig().eyes(), 0.0);
    let shoulder = follow(Trackers { head, hands: [None; 2] }).at[LeftUpperArm];
    for around in -15..=18 {
        let elbows = (-30..=30).map(|up| {
            let way = Quat::from_rotation_y(0.1 * around as f32) * Quat::from_rotation_x(-0.05 * up as f32) * Vec3::Z;
            follow(Trackers { head, hands: [Some(facing((shoulder + 0.2 * way).into(), 0.0)), None] }).at[LeftLowerArm]
        });
        let steps = elbows.collect::<Vec<_>>().windows(2).map(|pair| pair[0].distance(pair[1])).fold(0.0, f32::max);
        assert!(steps < 0.03, "{steps} m for 1 cm of the hand, at {around}");
    }
}

#[test]
fn feet_stay_planted_through_a_sway_and_take_turns_in_a_walk() {
    let (avatar, mut follow) = follower(AvatarSpec::default());
    let eyes = avatar.rig().eyes() - Vec3A::Y * 0.03;
    let mut feet_at = |z: f32, heading: f32| {
        let posture = follow(Trackers { head: facing(eyes + Vec3A::Z * z, heading), hands: [None; 2] });
        [posture.at[LeftFoot], posture.at[RightFoot]]
    };
    let mut last = feet_at(0.0, 0.0);
    assert!((0..30).all(|frame| feet_at(0.002 * frame as f32, 0.01 * frame as f32)[0].distance(last[0]) < 1e-3));
    let mut moved = [0; 2];
    for frame in 0..200 {
        let now = feet_at(0.06 + 0.5 * frame as f32 / 72.0, 0.3);
        let steps = [0, 1].map(|foot| now[foot].distance(last[foot]));
        assert!(steps[0].min(steps[1]) < 2e-3 && steps[0].max(steps[1]) < 0.04, "{steps:?} on frame {frame}");
        moved[usize::from(steps[1] > steps[0])] += 1;
        last = now;
    }
    assert!(
        moved.iter().all(|&frames| frames > 50) && last.iter().all(|foot| (foot.z - 1.45).abs() < 0.25),
        "{moved:?} {last:?}"
    );
}
