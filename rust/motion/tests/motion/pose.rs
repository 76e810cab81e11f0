use std::sync::Arc;

use glam::{Quat, Vec3};
use odori_motion::clip::{Clip, Sampler};
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::humanoid::HumanBone::*;
use odori_motion::humanoid::Side;
use odori_motion::mmd::{Limb, Trunk};
use odori_motion::pose::{FootIkMode, PoseOptions};
use odori_sample::avatar::AvatarSpec;
use odori_sample::vmd::{PropertyKey, Vmd};
use odori_testing::avatar::{Avatar, Posture};
use odori_testing::{clip, clip_of, degrees_between, rotation_key, translation_key};
use proptest::prelude::*;

use crate::support::{corpus, keyed, seeded};

fn posed(clip: &Arc<Clip>, options: PoseOptions, seconds: f64) -> Posture {
    Avatar::sample().posed(clip, &BodyAdjust::default(), &options, seconds)
}

fn mode(foot_ik: FootIkMode) -> PoseOptions {
    PoseOptions { foot_ik, ..keyed() }
}

#[test]
fn the_default_stance_is_mmds_from_a_t_or_an_a_pose() {
    for arm_drop_degrees in [0.0, 5.0, 45.0] {
        let avatar = Avatar::new(&AvatarSpec { arm_drop_degrees, ..AvatarSpec::default() });
        let at = avatar.posed(&clip([]), &BodyAdjust::default(), &PoseOptions::default(), 0.0).at;
        let drop = |from, to| -(at[to] - at[from]).normalize().y.asin().to_degrees();
        assert!(
            (drop(LeftUpperArm, LeftLowerArm) - 31.0).abs() < 0.01
                && (drop(RightLowerArm, RightHand) - 40.0).abs() < 0.01
        );
    }
}

#[test]
fn each_foot_ik_mode_does_its_part() {
    let (rest, yaw, thigh) = (Avatar::sample().rest(), Quat::from_rotation_y(0.6), Quat::from_rotation_x(-0.3));
    let target = odori_sample::vmd::BoneKey { offset: [0.0, 2.0, 0.0], ..rotation_key("左足ＩＫ", 0, yaw) };
    let motion = clip([target, rotation_key("左足", 0, thigh)]);
    let goal = rest.at[LeftFoot] + Vec3::Y * 2.0 * Avatar::sample().rig().leg_length() / 9.42;
    for (foot_ik, reaches, aims) in [
        (FootIkMode::Off, false, false),
        (FootIkMode::LegOnly, true, false),
        (FootIkMode::FootOnly, false, true),
        (FootIkMode::On, true, true),
    ] {
        let Posture { at, rotation } = posed(&motion, mode(foot_ik), 0.0);
        assert_eq!(at[LeftFoot].distance(goal) < 1e-4, reaches, "{foot_ik:?}");
        assert_eq!(degrees_between(rotation[LeftUpperLeg], thigh) < 0.01, !reaches, "{foot_ik:?}");
        assert_eq!(
            (at[LeftToes] - at[LeftFoot]).distance(yaw * (rest.at[LeftToes] - rest.at[LeftFoot])) < 1e-4,
            aims,
            "{foot_ik:?}"
        );
        assert_eq!(degrees_between(rotation[LeftFoot], rotation[LeftLowerLeg]) < 0.01, !aims, "{foot_ik:?}");
    }
}

#[test]
fn auto_follows_each_switch_and_on_ignores_them() {
    let switch = |frame, name: &str| PropertyKey { frame, visible: true, ik_switches: vec![(name.into(), false)] };
    let properties = vec![switch(30, "左つま先ＩＫ"), switch(60, "左足ＩＫ")];
    let motion = clip_of(
        &Vmd { bones: vec![translation_key("センター", 0, [0.0, -2.0, 0.0])], properties, ..Vmd::default() }.to_bytes(),
    );
    let same = |a: Posture, b: Posture, toes| a.at[toes].distance(b.at[toes]) < 1e-5;
    for (seconds, like) in [(0.99, FootIkMode::On), (1.0, FootIkMode::LegOnly), (2.0, FootIkMode::Off)] {
        for other in [FootIkMode::On, FootIkMode::LegOnly, FootIkMode::Off] {
            assert_eq!(
                same(posed(&motion, mode(FootIkMode::Auto), seconds), posed(&motion, mode(other), seconds), LeftToes),
                other == like
            );
        }
        assert!(same(
            posed(&motion, mode(FootIkMode::Auto), seconds),
            posed(&motion, mode(FootIkMode::On), 0.0),
            RightToes
        ));
    }
}

#[test]
fn auto_leaves_captured_legs_alone() {
    let kick = Quat::from_rotation_x(-1.0);
    let thigh = |target| {
        posed(
            &clip([rotation_key("右足", 0, kick), translation_key("左足ＩＫ", 0, target)]),
            mode(FootIkMode::Auto),
            0.0,
        )
        .rotation[RightUpperLeg]
    };
    assert!(degrees_between(thigh([0.0; 3]), kick) < 0.01);
    assert!(degrees_between(thigh([0.0, 1.0, 0.0]), kick) > 45.0);
}

#[test]
fn the_three_scales_act_per_axis() {
    let motion = clip([
        translation_key("センター", 0, [2.0, -3.0, 1.0]),
        translation_key("下半身", 0, [0.5, 0.0, 0.0]),
        translation_key("左足ＩＫ", 0, [3.0, 1.0, 1.0]),
    ]);
    let options = PoseOptions {
        body_scale: Vec3::new(0.2, 0.5, 1.0),
        foot_scale: Vec3::new(0.4, 0.3, 1.0),
        move_scale: Vec3::new(2.0, 9.0, 0.0),
        ..mode(FootIkMode::On)
    };
    let (rest, at) = (Avatar::sample().rest().at, posed(&motion, options, 0.0).at);
    let travel = Vec3::new(0.08 * 2.0 * 2.0, 0.0, Avatar::sample().rig().leg_length() / 9.42);
    assert!((at[Hips] - rest[Hips]).distance(travel + 0.08 * Vec3::new(0.2 * 0.5, 0.5 * -3.0, 0.0)) < 1e-5);
    assert!((at[LeftFoot] - rest[LeftFoot]).distance(travel + 0.08 * Vec3::new(0.4, 0.3, 0.0)) < 1e-5);
}

#[test]
fn a_leg_stays_sane_on_impossible_targets() {
    let mut stump = Avatar::sample();
    stump.bones[stump.humanoid[LeftLowerLeg].unwrap()].translation = Vec3::ZERO;
    for (avatar, target) in
        [Avatar::sample(), stump].iter().flat_map(|avatar| [9.42, 30.0, -1e6].map(|y| (avatar, [0.0, y, 0.0])))
    {
        let posture = avatar.posed(
            &clip([translation_key("左足ＩＫ", 0, target)]),
            &BodyAdjust::default(),
            &PoseOptions::default(),
            0.0,
        );
        assert!(posture.at[LeftToes].is_finite() && posture.rotation[LeftFoot].is_normalized(), "{target:?}");
    }
    let at = posed(&clip([translation_key("左足ＩＫ", 0, [100.0, 9.42, 0.0])]), PoseOptions::default(), 0.0).at;
    assert!((at[LeftFoot] - at[LeftUpperLeg]).x > 0.999 * Avatar::sample().rig().leg_length());
}

/// The furthest that an ankle moves in a frame while its target is still and within reach, and how often it is.
fn slide(avatar: &Avatar, motion: &Arc<Clip>) -> (f32, usize) {
    let (mut evaluator, mut keys) =
        (avatar.evaluator(motion, &BodyAdjust::default(), &PoseOptions::default()), Sampler::of_rig(motion, |_| true));
    let (rest, leg) = (avatar.rest().at, avatar.rig().leg_length());
    let (mut planted, mut worst, mut count) = ([None::<(_, Vec3)>; 2], 0f32, 0);
    for frame in 0..(motion.length() * 30.0) as u32 {
        keys.seek(frame as f32);
        assert_eq!(keys.rotation(Trunk::Root), Quat::IDENTITY);
        let at = avatar.posture(evaluator.pose_at(f64::from(frame) / 30.0)).at;
        for side in Side::BOTH {
            let (offset, ankle) = (keys.offset(Limb::LegIk.on(side)), at[LeftFoot.on(side)]);
            let target = rest[LeftFoot.on(side)] + Vec3::from(offset) * leg / 9.42;
            let planted = &mut planted[side as usize];
            planted.take_if(|(since, _)| *since != offset);
            if target.distance(at[LeftUpperLeg.on(side)]) < 0.99 * leg {
                count += usize::from(planted.is_some());
                // An ankle may rise or fall as its foot turns, to keep the sole on the floor.
                worst = worst.max((ankle - planted.get_or_insert((offset, ankle)).1).with_y(0.0).length());
            }
        }
    }
    (worst, count)
}

#[test]
#[ignore = "needs the corpus"]
fn planted_feet_do_not_slide_in_real_dances() {
    for (name, height) in
        [("dance_galaxias", 0.4), ("dance_galaxias", 2.2), ("dance_magic_of_xyz", 0.4), ("dance_magic_of_xyz", 2.2)]
    {
        let motion = clip_of(&std::fs::read(corpus(&format!("vmd/{name}.vmd"))).unwrap());
        let (worst, count) = slide(&Avatar::new(&AvatarSpec { height, ..AvatarSpec::default() }), &motion);
        assert!(worst < 0.001 && count > 200, "{name} at {height} m: {worst} m over {count} frames");
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn planted_feet_do_not_slide(height in 0.4f32..2.2, leg_ratio in 0.7f32..1.3, rest_rotation_seed: Option<u64>) {
        let avatar = Avatar::new(&AvatarSpec { height, leg_ratio, rest_rotation_seed, ..AvatarSpec::default() });
        let (worst, count) = slide(&avatar, &clip_of(&odori_sample::dance::body().to_bytes()));
        prop_assert!(worst < 0.001 && count > 200, "{worst} m over {count} frames");
    }

    #[test]
    fn seeking_gives_what_playing_gives(steps in prop::collection::vec(prop_oneof![0.0..0.05, -9.0..9.0], 200)) {
        let (avatar, motion) = (Avatar::sample(), clip_of(&odori_sample::dance::body().to_bytes()));
        let evaluator = || avatar.evaluator(&motion, &BodyAdjust::default(), &PoseOptions::default());
        let (mut playing, mut time) = (evaluator(), 10.0);
        for step in steps {
            time += step;
            prop_assert_eq!(playing.pose_at(time).clone(), evaluator().pose_at(time).clone());
        }
    }
}
