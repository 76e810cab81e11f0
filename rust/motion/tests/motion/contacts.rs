//! Hands: claps, touches and keeping out, on bodies from a child's to a giant's.

use std::sync::{Arc, LazyLock};

use glam::{Quat, Vec3};
use odori_motion::clip::Clip;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::formats::vmd;
use odori_motion::humanoid::HumanBone::{self, *};
use odori_motion::humanoid::{PerBone, Side};
use odori_motion::playback::mix::{Fade, Mask, Transition};
use odori_motion::pose::PoseOptions;
use odori_sample::vmd::{BoneKey, Vmd};
use odori_testing::avatar::{Avatar, Posture};
use odori_testing::skin::{Physique, SkinnedAvatar};
use odori_testing::world::{World, motion_of, sample_dance};
use odori_testing::{clip, clip_of, degrees_between, rotation_key};
use proptest::prelude::*;

use crate::support::{keyed, physiques, seeded, stock};

/// The sample dance and some moves about the head, with where the stock model's knuckles are on each frame and whether each arm is far from all else.
struct Dance {
    clip: Arc<Clip>,
    frames: Vec<([Vec3; 2], [bool; 2])>,
}

static DANCE: LazyLock<Dance> = LazyLock::new(|| {
    let mut vmd = odori_sample::dance::body();
    let wrists = [
        [0.2, 1.2, 0.2],
        [0.08, 1.33, 0.15],
        [0.16, 1.45, 0.05],
        [0.14, 1.56, 0.0],
        [0.3, 1.4, 0.1],
        [0.1, 1.15, 0.12],
    ];
    for (frame, wrist) in (1160..).step_by(20).zip(wrists) {
        let keys = both_sides(left_arm_keys(wrist.into(), Vec3::Y));
        vmd.bones.extend(keys.into_iter().map(|key| BoneKey { frame, ..key }));
    }
    let vmd = vmd.to_bytes();
    let mut stock = stock::perform(&vmd);
    let frame = |frame: u16| {
        stock.go_to(frame.into(), false);
        let at = |name: &str| stock.bone(name).0;
        let is_free = |[own, other]: [&str; 2]| {
            ["頭", "首", "上半身", "左足", "右足", other].iter().all(|name| at(name).distance(at(own)) > 0.35)
        };
        (["左中指１", "右中指１"].map(at), [["左手首", "右手首"], ["右手首", "左手首"]].map(is_free))
    };
    Dance { frames: (0..1270).map(frame).collect(), clip: clip_of(&vmd) }
});

fn perform(avatar: &Avatar, clip: &Arc<Clip>, options: PoseOptions, frames: usize) -> Vec<Posture> {
    let mut evaluator = avatar.evaluator(clip, &BodyAdjust::default(), &options);
    (0..frames).map(|frame| avatar.posture(evaluator.pose_at(frame as f64 / 30.0))).collect()
}

fn pose(avatar: &Avatar, clip: &Arc<Clip>, options: PoseOptions) -> Posture {
    avatar.posed(clip, &BodyAdjust::default(), &options, 0.0)
}

fn percentile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f32::total_cmp);
    values[((values.len() - 1) as f32 * share) as usize]
}

fn knuckle_line(posture: &Posture) -> Vec3 {
    posture.at[RightMiddleProximal] - posture.at[LeftMiddleProximal]
}

/// How deep the deepest wrist, knuckle or middle of a forearm is in the head or the trunk, in leg lengths.
fn depth(body: &SkinnedAvatar, posture: &Posture) -> f32 {
    let mut deepest = f32::MIN;
    for side in Side::BOTH {
        let [elbow, wrist, knuckle] =
            [LeftLowerArm, LeftHand, LeftMiddleProximal].map(|bone| posture.at[bone.on(side)]);
        for solid in [Head, Chest, Hips] {
            for point in [wrist, knuckle, elbow.midpoint(wrist)] {
                deepest = deepest.max(-body.gap(posture, solid, point) / body.leg);
            }
        }
    }
    deepest
}

/// The keys that put the stock model's left wrist at a point, with its hand pointing one way and its elbow out.
fn left_arm_keys(wrist: Vec3, pointing: Vec3) -> Vec<BoneKey> {
    let at = stock::joints();
    let [upper, forearm, hand] =
        [(LeftUpperArm, LeftLowerArm), (LeftLowerArm, LeftHand), (LeftHand, LeftMiddleProximal)]
            .map(|(from, to)| at[to] - at[from]);
    let (axis, distance) = (wrist - at[LeftUpperArm]).normalize_and_length();
    let along = (upper.length_squared() - forearm.length_squared() + distance * distance) / (2.0 * distance);
    let out = Vec3::new(1.0, -0.3, 0.0).reject_from(axis).normalize();
    let elbow = axis * along + out * (upper.length_squared() - along * along).sqrt();
    let aim = |from: Vec3, to: Vec3| Quat::from_rotation_arc(from.normalize(), to.normalize());
    let turns = [aim(upper, elbow), aim(forearm, axis * distance - elbow), aim(hand, pointing)];
    vec![
        rotation_key("左腕", 0, turns[0]),
        rotation_key("左ひじ", 0, turns[0].conjugate() * turns[1]),
        rotation_key("左手首", 0, turns[1].conjugate() * turns[2]),
    ]
}

fn both_sides(left: Vec<BoneKey>) -> Vec<BoneKey> {
    let right = left.iter().map(|key| {
        let [x, y, z, w] = key.rotation;
        BoneKey { name: key.name.replace('左', "右"), rotation: [x, -y, -z, w], ..key.clone() }
    });
    right.chain(left.clone()).collect()
}

fn hands_together() -> Arc<Clip> {
    clip(both_sides(left_arm_keys(Vec3::new(0.015, 1.17, 0.24), Vec3::new(0.0, 1.0, 1.0))))
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_dance_keeps_its_claps_and_stays_out_of_any_body(physique in physiques()) {
        let (body, frames) = (physique.build(), DANCE.frames.len());
        let [fitted, plain] = [PoseOptions::default(), keyed()].map(|options| perform(&body.avatar, &DANCE.clip, options, frames));
        let hand = |at: &PerBone<Vec3>| at[LeftHand].distance(at[LeftMiddleProximal]);
        let hand_ratio = hand(&fitted[0].at) / hand(&stock::joints());

        let claps = DANCE.frames.iter().zip(&fitted).filter(|(([left, right], _), _)| left.distance(*right) < 0.1);
        let misses: Vec<_> =
            claps.map(|(([left, right], _), posture)| knuckle_line(posture).distance((right - left) * hand_ratio)).collect();
        prop_assert!(misses.len() > 10 && percentile(misses.iter().copied(), 0.9) < 0.01 * body.leg, "{misses:?}");

        let inside = fitted.iter().filter(|posture| depth(&body, posture) > 0.02).count();
        prop_assert!(inside <= frames / 200, "inside on {inside} frames");

        for side in Side::BOTH {
            let [upper, lower, hand] = [LeftUpperArm, LeftLowerArm, LeftHand].map(|bone| bone.on(side));
            let turned = |frame: usize, bone: HumanBone| degrees_between(fitted[frame].rotation[bone], plain[frame].rotation[bone]);
            prop_assert!((0..frames).all(|frame| turned(frame, hand) < 0.05), "a hand keeps its orientation");
            let free = (0..frames).filter(|&frame| DANCE.frames[frame].1[side as usize]);
            let drift = percentile(free.map(|frame| turned(frame, upper).max(turned(frame, lower))), 0.9);
            prop_assert!(drift < 8.0, "a free arm drifts by {drift}°");

            // Wider shoulders have further to go in the same time, so a quick clap is sharper than it is keyed.
            for (joint, limit) in [(lower, 3.0), (hand, 2.5)] {
                let sharpest = |postures: &[Posture]| {
                    let path: Vec<_> = postures.iter().map(|posture| posture.at[joint] - posture.at[upper]).collect();
                    percentile(path.windows(3).map(|at| (at[0] - 2.0 * at[1] + at[2]).length()), 1.0)
                };
                prop_assert!(sharpest(&fitted) < limit * sharpest(&plain), "{joint:?}: {} against {}", sharpest(&fitted), sharpest(&plain));
            }
        }
    }

    #[test]
    fn a_hand_on_the_head_the_chest_or_the_hip_rests_on_it(physique in physiques()) {
        let body = physique.build();
        for (solid, wrist, pointing) in [
            (Head, Vec3::new(0.125, 1.36, 0.03), Vec3::Y),
            (Chest, Vec3::new(0.1, 1.17, 0.1), Vec3::NEG_X),
            (Hips, Vec3::new(0.11, 0.97, 0.01), Vec3::new(0.1, -1.0, 0.0)),
        ] {
            let posture = pose(&body.avatar, &clip(left_arm_keys(wrist, pointing)), PoseOptions::default());
            let gaps = [LeftHand, LeftMiddleProximal].map(|bone| body.gap(&posture, solid, posture.at[bone]) / body.leg);
            prop_assert!((0.0..0.08).contains(&gaps[0].min(gaps[1])), "{solid:?}: {gaps:?}");
        }
    }

    #[test]
    fn an_elbow_keeps_its_swivel(physique in physiques()) {
        let avatar = physique.build().avatar;
        let [fitted, plain] = [PoseOptions::default(), keyed()].map(|options| pose(&avatar, &hands_together(), options).at);
        let [(axis, elbow), (keyed_axis, keyed_elbow)] = [fitted, plain].map(|at| {
            let axis = (at[LeftHand] - at[LeftUpperArm]).normalize();
            (axis, (at[LeftLowerArm] - at[LeftUpperArm]).reject_from(axis))
        });
        prop_assert!(axis.angle_between(keyed_axis) > 0.02, "the wrist has moved");
        prop_assert!((Quat::from_rotation_arc(keyed_axis, axis) * keyed_elbow).angle_between(elbow) < 0.01);
    }
}

#[test]
fn without_contacts_the_same_dance_misses_its_claps_and_goes_through_the_head() {
    let child = Physique::between_child_and_giant(0.0).build();
    let postures = perform(&child.avatar, &DANCE.clip, keyed(), DANCE.frames.len());
    let inside = postures.iter().filter(|posture| depth(&child, posture) > 0.02).count();
    assert!(inside > 20, "{inside}");
    let giant = Physique::between_child_and_giant(1.0).build();
    assert!(knuckle_line(&pose(&giant.avatar, &hands_together(), keyed())).length() > 0.1);
}

#[test]
fn an_arm_that_is_far_from_everything_is_exactly_as_keyed() {
    let raised = clip(both_sides(vec![rotation_key("左腕", 0, Quat::from_rotation_z(0.6))]));
    for share in [0.0, 0.5, 1.0] {
        let avatar = Physique::between_child_and_giant(share).build().avatar;
        assert_eq!(pose(&avatar, &raised, PoseOptions::default()).at, pose(&avatar, &raised, keyed()).at);
    }
}

#[test]
fn the_stock_models_own_body_is_unchanged_at_any_size() {
    for scale in [1.0, 0.6] {
        let avatar = Avatar::of_joints(&PerBone::from_fn(|bone| stock::joints()[bone] * scale));
        let [fitted, plain] =
            [PoseOptions::default(), keyed()].map(|options| perform(&avatar, &DANCE.clip, options, 1140));
        assert!(fitted.iter().zip(plain).all(|(fitted, plain)| fitted.at == plain.at));
    }
}

#[test]
fn arms_that_cannot_meet_come_as_near_as_they_can() {
    let mut physique = Physique::between_child_and_giant(0.5);
    (physique.spec.arm_ratio, physique.spec.shoulder_ratio) = (0.6, 4.0);
    let at = pose(&physique.build().avatar, &hands_together(), PoseOptions::default()).at;
    let arm = at[LeftUpperArm].distance(at[LeftLowerArm]) + at[LeftLowerArm].distance(at[LeftHand]);
    let inward = at[LeftUpperArm].x - at[LeftHand].x;
    assert!(at[LeftHand].x > 0.05 && inward > 0.8 * arm, "{inward} of {arm}");
}

#[test]
fn a_mirrored_dance_is_the_mirror_image() {
    let avatar = Physique::between_child_and_giant(0.1).build().avatar;
    let [own, mirrored] = [DANCE.clip.clone(), Arc::new(DANCE.clip.mirrored())]
        .map(|clip| perform(&avatar, &clip, PoseOptions::default(), 1140));
    let error = |(own, mirrored): (&Posture, &Posture)| {
        own.at[LeftHand].distance(mirrored.at[RightHand] * Vec3::new(-1.0, 1.0, 1.0))
    };
    assert!(percentile(own.iter().zip(&mirrored).map(error), 1.0) < 0.002);
}

#[test]
fn a_body_adjust_files_stance_counts_and_the_claps_still_meet() {
    let (avatar, options) = (Physique::between_child_and_giant(0.8).build().avatar, PoseOptions::default());
    let level = avatar.posed(&clip([]), &BodyAdjust::t_pose(), &options, 0.0).at;
    assert!((level[LeftHand].y - level[LeftUpperArm].y).abs() < 1e-4);
    let adjust = BodyAdjust::read(b"LeftUpperArm lrot z+20\nRightUpperArm lrot z-20", "adjust.txt").0;
    assert!(knuckle_line(&avatar.posed(&hands_together(), &adjust, &options, 0.0)).length() < 0.05);
}

#[test]
fn a_cycle_ends_as_it_starts() {
    // The hand is on its way to the head as the cycle starts.
    let (near, on_head) = (Vec3::new(0.15, 1.25, 0.2), Vec3::new(0.125, 1.36, 0.03));
    let on_frame = |(frame, wrist)| left_arm_keys(wrist, Vec3::Y).into_iter().map(move |key| BoneKey { frame, ..key });
    let keys = [(0, near), (4, on_head), (15, near), (30, near)].into_iter().flat_map(on_frame);
    let postures =
        perform(&Physique::between_child_and_giant(0.0).build().avatar, &clip(keys), PoseOptions::default(), 31);
    assert!(postures[0].at[LeftHand].distance(postures[30].at[LeftHand]) < 0.002);
}

#[test]
fn a_key_at_a_frame_that_is_years_away_plays_at_once() {
    let mut keys = left_arm_keys(Vec3::new(0.125, 1.36, 0.03), Vec3::Y);
    keys.push(BoneKey::new("首", u32::MAX));
    let bytes = Vmd { bones: keys, ..Vmd::default() }.to_bytes();
    let (avatar, clip) = (Avatar::sample(), Arc::new(vmd::read(&bytes, "far.vmd").unwrap().0));
    let [start, end] =
        [0.0, 1e8].map(|time| avatar.posed(&clip, &BodyAdjust::default(), &PoseOptions::default(), time));
    assert!(start.at[LeftHand].distance(end.at[LeftHand]) < 1e-3);
}

fn world_of(body: &SkinnedAvatar) -> World {
    let mut world = World::default();
    (world.asset, world.avatar) = (body.avatar.asset(), body.avatar.clone());
    world
}

#[test]
fn a_pose_is_the_same_whether_or_not_it_was_prepared_and_however_it_was_reached() {
    let body = Physique::between_child_and_giant(0.0).build();
    let (mut prepared, mut unprepared) = (world_of(&body), world_of(&body));
    unprepared.engine.has_no_workers = true;
    let dance = sample_dance();
    let (playing, seeking) = ([0; 3].map(|_| prepared.add_playing(&dance)), unprepared.add_dancer(&sample_dance()));
    let mut seen = Vec::new();
    for _ in 0..30 {
        prepared.run_for(1.05);
        seen.push((prepared.playback(playing[2]).time(), prepared.posture(playing[2]).at));
    }
    for (time, at) in seen.into_iter().rev() {
        unprepared.call(seeking, |playback| playback.seek(time));
        assert_eq!(unprepared.posture(seeking).at, at);
    }
    assert_eq!(prepared.engine.preparations, 1, "three dancers share one");
}

#[test]
fn a_transition_stays_out_of_the_head_and_a_track_keeps_its_clap() {
    let body = Physique::between_child_and_giant(0.0).build();
    let before_face = motion_of(1, clip(left_arm_keys(Vec3::new(-0.05, 1.4, 0.2), Vec3::Y)));
    let beside_head = motion_of(2, clip(left_arm_keys(Vec3::new(0.15, 1.45, -0.08), Vec3::Y)));
    let mut world = world_of(&body);
    let id = world.add_playing(&before_face);
    world.call(id, |playback| playback.transition(0, Some(beside_head), Fade::new(1.0, Transition::Blend)));
    let mut last = world.posture(id).at[LeftHand];
    for _ in 0..70 {
        world.run_for(1.0 / 60.0);
        let posture = world.posture(id);
        assert!(body.gap(&posture, Head, posture.at[LeftMiddleProximal]) > -0.005);
        assert!(std::mem::replace(&mut last, posture.at[LeftHand]).distance(last) < 0.02);
    }

    let giant = Physique::between_child_and_giant(1.0).build();
    let mut world = world_of(&giant);
    let id = world.add_playing(&sample_dance());
    world.call(id, |playback| {
        let track = playback.find_or_add_track("hands").unwrap();
        playback.set_track_mask(track, Mask::parse(&["LeftShoulder", "RightShoulder"]).unwrap());
        playback.transition(track, Some(motion_of(3, hands_together())), Fade::new(0.0, Transition::Cut));
    });
    world.run_for(5.0);
    assert!(knuckle_line(&world.posture(id)).length() < 0.06);
}
