use std::sync::Arc;

use glam::{Quat, Vec3, Vec3A};
use odori_motion::avatar::Bone;
use odori_motion::avatar::{AngleLimit, Collider, ColliderKind, LimitShape, SpringJoint, SpringModel};
use odori_motion::pose::springs::{Discontinuity, Springs};
use odori_motion::pose::stepper::{STEP, StepRate, Stepper};
use odori_motion::similarity::Similarity;

const LINK: Vec3 = Vec3::new(0.0, -0.1, 0.0);

/// Three links that hang from bone 0.
fn chain(joint: SpringJoint, colliders: &[Collider]) -> Springs {
    let bone = |index: usize| Bone {
        name: String::new(),
        parent: index.checked_sub(1),
        translation: LINK * f32::from(index > 1),
        rotation: Quat::IDENTITY,
        scale: Vec3::ONE,
    };
    let joints = [1, 2, 3].map(|bone| SpringJoint {
        bone,
        tail: LINK,
        colliders: (0..colliders.len()).collect(),
        ..joint.clone()
    });
    Springs::new(Arc::new(SpringModel::new(&[0, 1, 2, 3].map(bone), &joints, colliders, |_| false)))
}

fn hair() -> SpringJoint {
    SpringJoint { stiffness: 0.8, drag: 0.3, ..SpringJoint::default() }
}

/// The joints' tails, relative to the chain's root.
fn tails(springs: &Springs) -> Vec<Vec3> {
    let walk = |(turn, at): &mut (Quat, Vec3), (_, rotation)| {
        *turn *= rotation;
        *at += *turn * LINK;
        Some(*at)
    };
    springs.rotations().scan((Quat::IDENTITY, Vec3::ZERO), walk).collect()
}

/// The tip every sixth of a second, with the skeleton where `path` puts it.
fn tips(mut springs: Springs, fps: u32, path: impl Fn(f32) -> (Similarity, Discontinuity)) -> Vec<Vec3> {
    let frames = (0..=3 * fps).filter_map(|frame| {
        let (skeleton, discontinuity) = path(frame as f32 / fps as f32);
        springs.advance(1.0 / fps as f32, skeleton, discontinuity, |_, rest| rest);
        (frame % (fps / 6) == 0).then(|| tails(&springs)[2])
    });
    frames.collect()
}

fn swinging(scale: f32) -> impl Fn(f32) -> (Similarity, Discontinuity) {
    move |time| {
        (
            Similarity {
                position: Vec3A::X * 0.2 * scale * (1.0 - (7.0 * time).cos()),
                scale,
                ..Similarity::default()
            },
            Discontinuity::None,
        )
    }
}

fn furthest(a: &[Vec3], b: &[Vec3]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
}

fn widest(tips: &[Vec3]) -> f32 {
    furthest(tips, &vec![3.0 * LINK; tips.len()])
}

#[test]
fn the_sway_is_alike_at_any_frame_rate_and_scale() {
    let reference = tips(chain(hair(), &[]), 60, swinging(1.0));
    assert!(widest(&reference) > 0.1);
    for (fps, scale) in [(30, 1.0), (72, 1.0), (120, 1.0), (60, 0.1), (60, 20.0)] {
        let difference = furthest(&tips(chain(hair(), &[]), fps, swinging(scale)), &reference);
        assert!(difference < 0.005, "{difference} m at {fps} fps and scale {scale}");
    }
}

#[test]
fn nothing_whips_on_a_teleport_a_loop_or_a_seek() {
    let moved = Similarity { position: Vec3A::X * 0.2, ..Similarity::default() };
    let after = |skeleton: Similarity, discontinuity| {
        widest(&tips(chain(hair(), &[]), 60, |time| {
            if time < 0.95 { (Similarity::default(), Discontinuity::None) } else { (skeleton, discontinuity) }
        }))
    };
    assert!(after(moved, Discontinuity::None) > 0.02, "a quick step does sway");
    let far = Similarity { position: Vec3A::X * 5.0, ..moved };
    let turned = Similarity { rotation: Quat::from_rotation_z(2.0), ..Similarity::default() };
    for (skeleton, discontinuity) in [
        (far, Discontinuity::None),
        (turned, Discontinuity::None),
        (Similarity { scale: 3.0, ..moved }, Discontinuity::None),
        (moved, Discontinuity::Loop),
        (moved, Discontinuity::Seek),
    ] {
        assert!(after(skeleton, discontinuity) < 1e-4, "{skeleton:?} {discontinuity:?}");
    }
}

#[test]
fn a_centre_takes_its_own_movement_out() {
    assert!(widest(&tips(chain(SpringJoint { center: Some(0), ..hair() }, &[]), 60, swinging(1.0))) < 1e-4);
}

#[test]
fn gravity_pulls_and_colliders_hold_off() {
    let blown = SpringJoint { gravity: Vec3::X * 0.8, radius: 0.01, ..hair() };
    let settled = |colliders: &[Collider]| {
        let mut springs = chain(blown.clone(), colliders);
        for _ in 0..200 {
            springs.advance(1.0 / 60.0, Similarity::default(), Discontinuity::None, |_, rest| rest);
        }
        assert!(springs.is_at_rest());
        tails(&springs)
    };
    assert!(settled(&[])[0].abs_diff_eq(Vec3::new(1.0, -1.0, 0.0).normalize() * 0.1, 1e-3));
    let center = Vec3::new(0.1, -0.06, 0.0);
    for reach in [Vec3::ZERO, Vec3::Z] {
        let distance = settled(&[Collider {
            bone: 0,
            offset: center - reach,
            tail: center + reach,
            radius: 0.05,
            ..Collider::default()
        }])[0]
            .distance(center);
        assert!((distance - 0.06).abs() < 0.003, "{distance}");
    }
}

#[test]
fn a_skeleton_scaled_to_nothing_does_no_lasting_harm() {
    let path = |time: f32| {
        (Similarity { scale: f32::from(!(1.01..1.1).contains(&time)), ..Similarity::default() }, Discontinuity::None)
    };
    assert!(tips(chain(hair(), &[]), 60, path).iter().all(|tip| tip.is_finite()));
}

/// The first link's tail once a strong wind has blown for a while.
fn in_wind(wind: Vec3, limit: Option<LimitShape>, colliders: &[Collider]) -> Vec3 {
    let limit = limit.map(|shape| AngleLimit { axes: Quat::from_rotation_x(std::f32::consts::PI), shape });
    let mut springs = chain(SpringJoint { gravity: wind * 5.0, radius: 0.01, limit, ..hair() }, colliders);
    for _ in 0..200 {
        springs.advance(1.0 / 60.0, Similarity::default(), Discontinuity::None, |_, rest| rest);
    }
    tails(&springs)[0]
}

#[test]
fn a_plane_and_an_inside_collider_hold_a_tail_back() {
    let wind = 0.2 * Vec3::X;
    assert!(in_wind(wind, None, &[]).x > 0.07);
    let offset = Vec3::X * 0.04;
    let wall = Collider { kind: ColliderKind::Plane, offset, tail: offset - 3.0 * Vec3::X, ..Collider::default() };
    let at_wall = in_wind(wind, None, &[wall]).x;
    assert!((at_wall - 0.03).abs() < 0.003, "{at_wall}");
    let cage = Collider { kind: ColliderKind::Inside, offset: LINK, tail: LINK, radius: 0.05, ..Collider::default() };
    let in_cage = in_wind(wind, None, &[cage]).distance(LINK);
    assert!((in_cage - 0.04).abs() < 0.003, "{in_cage}");
}

#[test]
fn angle_limits_stop_a_tail_at_their_edge() {
    let at = |x: f32, z: f32| 0.1 * Vec3::new(x.sin(), -x.cos() * z.cos(), x.cos() * z.sin());
    let spherical = LimitShape::Spherical { pitch: 0.5, yaw: 0.2 };
    for (shape, wind, expected) in [
        (LimitShape::Cone(0.3), Vec3::X, at(0.3, 0.0)),
        (LimitShape::Cone(0.3), Vec3::NEG_Z, at(0.0, -0.3)),
        (LimitShape::Cone(3.0), Vec3::X, in_wind(Vec3::X, None, &[])),
        (LimitShape::Hinge(0.4), Vec3::X, at(0.0, 0.0)),
        (LimitShape::Hinge(0.4), Vec3::X + Vec3::Z, at(0.0, 0.4)),
        (spherical, Vec3::X + Vec3::Z, at(0.2, 0.5)),
    ] {
        let tail = in_wind(wind, Some(shape), &[]);
        assert!(tail.abs_diff_eq(expected, 1e-3), "{shape:?} in {wind}: {tail}, not {expected}");
    }
}

#[test]
fn a_scale_inside_the_file_changes_nothing() {
    let expected = tips(chain(hair(), &[]), 60, swinging(1.0));
    for scale in [0.0001, 0.01, 100.0] {
        let bone = |index: usize| Bone {
            name: String::new(),
            parent: index.checked_sub(1),
            translation: LINK / scale * f32::from(index > 1),
            rotation: Quat::IDENTITY,
            scale: Vec3::splat(if index == 0 { scale } else { 1.0 }),
        };
        let joints = [1, 2, 3].map(|bone| SpringJoint { bone, tail: LINK / scale, metre: 1.0 / scale, ..hair() });
        let springs = Springs::new(Arc::new(SpringModel::new(&[0, 1, 2, 3].map(bone), &joints, &[], |_| false)));
        let found = tips(springs, 60, swinging(1.0));
        assert!(found.iter().zip(&expected).all(|(a, b)| a.distance(*b) < 1e-3), "at {scale}");
    }
}

#[test]
fn at_half_rate_hair_sways_and_hangs_much_as_at_the_full_one() {
    let tips_at = |rate, path: &dyn Fn(f32) -> (Similarity, Discontinuity)| {
        let mut springs = chain(SpringJoint { gravity: Vec3::Z * 0.5, ..hair() }, &[]);
        springs.set_rate(rate);
        tips(springs, 72, path)
    };
    let half = StepRate::Half { is_offbeat: true };
    let (full_sway, half_sway) = (tips_at(StepRate::Full, &swinging(1.0)), tips_at(half, &swinging(1.0)));
    let sideways = |tips: &[Vec3]| tips.iter().map(|tip| tip.x.abs()).sum::<f32>();
    let ratio = sideways(&half_sway) / sideways(&full_sway);
    assert!(full_sway != half_sway && (0.7..1.4).contains(&ratio), "{ratio}");
    let still = |_| (Similarity::default(), Discontinuity::None);
    assert!(tips_at(half, &still)[18].distance(tips_at(StepRate::Full, &still)[18]) < 1e-4);
}

#[test]
fn the_two_halves_of_a_crowd_step_on_different_frames() {
    let frames_with_steps = |is_offbeat| {
        let mut stepper = Stepper::default();
        stepper.set_rate(StepRate::Half { is_offbeat });
        let steps = |_: &u32| {
            stepper.begin_frame(STEP);
            stepper.next(STEP).is_some()
        };
        (0..6).filter(steps).collect::<Vec<_>>()
    };
    assert_eq!([false, true].map(frames_with_steps), [[1, 3, 5], [0, 2, 4]]);
}

#[test]
fn a_collider_pushes_wherever_it_is_in_a_long_list() {
    let at = |x: f32| {
        let center = Vec3::new(x, -0.3, 0.0);
        Collider { offset: center, tail: center + Vec3::Z * 0.01, radius: 0.1, ..Collider::default() }
    };
    let tip = |colliders: &[Collider]| tips(chain(hair(), colliders), 60, |_| Default::default())[18];
    assert!(tip(&[at(0.02)]).x < -0.05);
    for place in 0..9 {
        let mut colliders = [at(5.0); 9];
        colliders[place] = at(0.02);
        assert_eq!(tip(&colliders), tip(&[at(0.02)]), "{place}");
    }
}
