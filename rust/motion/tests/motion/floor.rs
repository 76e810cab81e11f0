//! Soles, knees, seat and hands on the floor, on bodies from a child's to a giant's.

use std::sync::Arc;

use glam::{Quat, Vec3};
use odori_motion::clip::Clip;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::humanoid::HumanBone::*;
use odori_motion::humanoid::Side;
use odori_motion::pose::PoseOptions;
use odori_sample::vmd::BoneKey;
use odori_testing::avatar::Posture;
use odori_testing::skin::{Physique, SkinnedAvatar};
use odori_testing::{clip, clip_of, rotation_key, translation_key};
use proptest::prelude::*;

use crate::support::{corpus, keyed, physiques, seeded};

fn pose(body: &SkinnedAvatar, clip: &Arc<Clip>, options: PoseOptions) -> Posture {
    body.avatar.posed(clip, &BodyAdjust::default(), &options, 0.0)
}

/// Both feet's targets, given for the left one.
fn feet([x, y, z]: [f32; 3], pitch: f32) -> [BoneKey; 2] {
    [("左足ＩＫ", x), ("右足ＩＫ", -x)].map(|(name, x)| BoneKey {
        offset: translation_key(name, 0, [x, y, z]).offset,
        ..rotation_key(name, 0, Quat::from_rotation_x(pitch))
    })
}

fn lowered(height: f32, others: impl IntoIterator<Item = BoneKey>) -> Arc<Clip> {
    clip(others.into_iter().chain([translation_key("センター", 0, [0.0, height, 0.0])]))
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn thick_soles_stand_on_the_floor_flat_and_on_tiptoe(mut physique in physiques(), platform in 0.03f32..0.14) {
        physique.platform = platform;
        let body = physique.build();
        let standing = body.sole(&pose(&body, &clip([]), PoseOptions::default()), Side::Left);
        prop_assert!(standing.iter().all(|height| height.abs() < 1e-3), "{standing:?}");
        // The stock model's toe stays on the floor when her ankle rises this far and her foot pitches by 0.6.
        let [heel, toe] = body.sole(&pose(&body, &lowered(0.8, feet([0.0, 1.157, 0.0], 0.6)), PoseOptions::default()), Side::Right);
        prop_assert!(toe.abs() < 0.004 * body.leg && heel > 0.1 * body.leg, "{heel}, {toe}");
    }

    #[test]
    fn the_seat_and_the_knees_rest_on_the_floor(physique in physiques()) {
        let body = physique.build();
        let (sitting, kneeling) = (lowered(-9.8, feet([0.5, 0.0, 7.0], 0.0)), lowered(-5.5, feet([0.0, 0.0, -4.5], 2.0)));
        for (name, clip, part) in [("sitting", sitting, Hips), ("kneeling", kneeling, LeftLowerLeg)] {
            let posture = pose(&body, &clip, PoseOptions::default());
            let lowest = [Hips, LeftUpperLeg, LeftLowerLeg].map(|bone| body.lowest(&posture, bone) / body.leg);
            prop_assert!(lowest.iter().all(|&height| height > -0.015), "{name}: {lowest:?}");
            prop_assert!(body.lowest(&posture, part) < 0.04 * body.leg, "{name}: {lowest:?}");
        }
    }

    #[test]
    fn a_hand_on_the_floor_is_on_it(physique in physiques()) {
        let body = physique.build();
        let arm = [("上半身", Quat::from_rotation_x(-0.3)), ("左腕", Quat::from_rotation_z(-0.62)), ("左手首", Quat::from_rotation_z(1.3))];
        let keys = feet([0.5, 0.0, 7.0], 0.0).into_iter().chain(arm.map(|(name, turn)| rotation_key(name, 0, turn)));
        let at = pose(&body, &lowered(-10.0, keys), PoseOptions::default());
        let arm = at.at[LeftUpperArm].distance(at.at[LeftLowerArm]) + at.at[LeftLowerArm].distance(at.at[LeftHand]);
        let (height, is_stretched) = (body.lowest(&at, LeftHand) / body.leg, at.at[LeftUpperArm].distance(at.at[LeftHand]) > 0.98 * arm);
        prop_assert!(height > -0.01 && (height < 0.07 || is_stretched), "{height}");
    }
}

/// The hips sway from side to side and tilt over planted feet, which the stock model's narrow hips allow.
fn sway() -> Arc<Clip> {
    let lean = |(frame, side): (u32, f32)| {
        [
            translation_key("センター", frame, [side, -0.25, 0.0]),
            rotation_key("下半身", frame, Quat::from_rotation_z(0.2 * side)),
        ]
    };
    clip(
        [(0, 0.0), (20, 1.0), (60, -1.0), (80, 0.0)]
            .into_iter()
            .flat_map(lean)
            .map(|key| BoneKey { curves: [[64, 0, 64, 127]; 4], ..key }),
    )
}

#[test]
fn legs_that_cannot_reach_bring_the_hips_down_without_a_knee_popping() {
    let mut body = Physique::between_child_and_giant(0.0).build();
    for side in Side::BOTH {
        let hip = body.avatar.humanoid[LeftUpperLeg.on(side)].unwrap();
        body.avatar.bones[hip].translation.x *= 4.0;
    }
    let (clip, rest) = (sway(), body.avatar.rest());
    let [fitted, plain] = [PoseOptions::default(), keyed()].map(|options| {
        let mut evaluator = body.avatar.evaluator(&clip, &BodyAdjust::default(), &options);
        (0..160).map(|frame| body.avatar.posture(evaluator.pose_at(f64::from(frame) / 60.0))).collect::<Vec<_>>()
    });
    let float = |postures: &[Posture]| {
        postures.iter().map(|now| now.at[LeftFoot].distance(rest.at[LeftFoot])).fold(0.0, f32::max)
    };
    assert!(float(&plain) > 0.01 && float(&fitted) < 0.001, "{} against {}", float(&fitted), float(&plain));

    let bend = |now: &Posture| {
        (now.at[LeftLowerLeg] - now.at[LeftUpperLeg]).angle_between(now.at[LeftFoot] - now.at[LeftLowerLeg])
    };
    let pop = |postures: &[Posture]| {
        postures.windows(3).map(|now| (bend(&now[0]) - 2.0 * bend(&now[1]) + bend(&now[2])).abs()).fold(0.0, f32::max)
    };
    assert!(pop(&fitted) < 0.05 && pop(&fitted) < 0.5 * pop(&plain), "{} against {}", pop(&fitted), pop(&plain));
}

#[test]
fn a_planted_foot_does_not_roll_onto_its_edge() {
    let body = Physique::between_child_and_giant(0.3).build();
    let astride = lowered(-2.0, feet([3.5, 0.0, 0.0], 0.0));
    let [fitted, plain] = [PoseOptions::default(), keyed()].map(|options| {
        (pose(&body, &astride, options).rotation[LeftFoot] * Vec3::Y).angle_between(Vec3::Y).to_degrees()
    });
    assert!(fitted < 0.5 && plain > 10.0, "{fitted}° against {plain}°");
}

#[test]
fn a_jump_and_a_dive_under_the_floor_are_left_alone() {
    let body = Physique::between_child_and_giant(0.2).build();
    for height in [6.0, -30.0] {
        let clip = clip([translation_key("全ての親", 0, [0.0, height, 0.0])]);
        assert_eq!(pose(&body, &clip, PoseOptions::default()).at, pose(&body, &clip, keyed()).at);
    }
}

#[test]
fn a_skin_that_is_bound_at_the_wrong_scale_is_ignored() {
    for scale in [0.01, 100.0] {
        let mut body = Physique::between_child_and_giant(0.5).build();
        for (_, vertex) in &mut body.avatar.skin {
            *vertex *= scale;
        }
        let [fitted, plain] = [PoseOptions::default(), keyed()].map(|options| pose(&body, &clip([]), options).at);
        assert_eq!(fitted, plain, "{scale}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_walk_always_has_a_foot_on_the_floor() {
    let walk = clip_of(&std::fs::read(corpus("vmd/walk_cycle.vmd")).unwrap());
    for share in [0.0, 0.5, 1.0] {
        let body = Physique::between_child_and_giant(share).build();
        let mut evaluator = body.avatar.evaluator(&walk, &BodyAdjust::default(), &PoseOptions::default());
        for frame in 0..(30.0 * walk.length()) as u32 {
            let posture = body.avatar.posture(evaluator.pose_at(f64::from(frame) / 30.0));
            let lowest = Side::BOTH.map(|side| body.sole(&posture, side)).concat().into_iter().fold(f32::MAX, f32::min);
            assert!(lowest.abs() < 0.035 * body.leg, "body {share}, frame {frame}: {}", lowest / body.leg);
        }
    }
}
