use glam::{Quat, Vec3};
use odori_motion::avatar::{Bone, Constraint, ConstraintKind, ConstraintModel, RestAxes, Skeleton};
use odori_motion::pose::{Pose, constraints};
use odori_testing::degrees_between;
use proptest::prelude::*;

use crate::support::seeded;

const ARM: usize = 1;
const FOREARM: usize = 2;
/// Beside the arm, and beside the forearm.
const SLEEVE: usize = 3;
const CUFF: usize = 4;
const PARENTS: [Option<usize>; 5] = [None, Some(0), Some(ARM), Some(0), Some(ARM)];
const X: [f32; 5] = [0.0, 0.1, 0.4, 0.1, 0.4];
const PLAIN: [Quat; 5] = [Quat::IDENTITY; 5];

/// An arm along +X, whose bones have these rest rotations in the model's space.
fn skeleton(axes: [Quat; 5]) -> Skeleton {
    let bone = |index: usize| {
        let (to_parent, from) = PARENTS[index].map_or((Quat::IDENTITY, 0.0), |it| (axes[it].conjugate(), X[it]));
        Bone {
            name: String::new(),
            parent: PARENTS[index],
            translation: to_parent * Vec3::X * (X[index] - from),
            rotation: to_parent * axes[index],
            scale: Vec3::ONE,
        }
    };
    Skeleton { bones: (0..5).map(bone).collect(), ..Skeleton::default() }
}

type Given = (usize, ConstraintKind, usize, f32);

fn model(given: &[Given], in_file: [Quat; 5], imported: [Quat; 5]) -> ConstraintModel {
    let axes = |bone: usize| {
        let parent_in_file = PARENTS[bone].map_or(Quat::IDENTITY, |parent| in_file[parent]);
        (bone, RestAxes { in_file: in_file[bone], parent_in_file, imported: imported[bone] })
    };
    let convert = |&(bone, kind, source, weight): &Given| Constraint::from_file(kind, weight, axes(bone), axes(source));
    ConstraintModel::new(&skeleton(imported), &given.iter().map(convert).collect::<Vec<_>>())
}

/// Each bone's rotation from its rest, in the model's axes, with the arm and forearm turned like that.
fn solve(given: &[Given], turns: [Quat; 2], in_file: [Quat; 5], imported: [Quat; 5]) -> [Quat; 5] {
    let (skeleton, mut pose) = (skeleton(imported), Pose::new(5));
    for (bone, turn) in [ARM, FOREARM].into_iter().zip(turns) {
        pose.set_rotation(bone, skeleton.bones[bone].rotation * imported[bone].conjugate() * turn * imported[bone]);
    }
    constraints::apply(&model(given, in_file, imported), &mut pose);
    std::array::from_fn(|bone| {
        let rest = skeleton.bones[bone].rotation;
        imported[bone] * rest.conjugate() * pose.rotation(bone).unwrap_or(rest) * imported[bone].conjugate()
    })
}

#[test]
fn each_kind_takes_its_own_part_of_the_sources_turn() {
    let (swing, twist) = (Quat::from_rotation_z(0.8), Quat::from_rotation_x(1.0));
    for (kind, source, weight, expected) in [
        (ConstraintKind::Rotation, ARM, 1.0, swing * twist),
        (ConstraintKind::Roll(Vec3::X), ARM, 1.0, twist),
        (ConstraintKind::Roll(Vec3::X), ARM, 0.5, Quat::from_rotation_x(0.5)),
        (ConstraintKind::Aim(Vec3::X), FOREARM, 1.0, swing),
        (ConstraintKind::Aim(Vec3::X), FOREARM, 0.25, Quat::from_rotation_z(0.2)),
        (ConstraintKind::Aim(Vec3::Y), FOREARM, 1.0, Quat::from_rotation_z(0.8 - std::f32::consts::FRAC_PI_2)),
        // An aim at its own place has no direction.
        (ConstraintKind::Aim(Vec3::X), ARM, 1.0, Quat::IDENTITY),
    ] {
        let found = solve(&[(SLEEVE, kind, source, weight)], [swing * twist, Quat::IDENTITY], PLAIN, PLAIN)[SLEEVE];
        assert!(degrees_between(found, expected) < 0.1, "{kind:?} at {weight}: {found}, not {expected}");
    }
}

#[test]
fn a_constraint_runs_after_its_sources_and_a_loop_is_left_out() {
    let copy = |bone, source| (bone, ConstraintKind::Rotation, source, 0.5);
    let turns = [Quat::from_rotation_y(1.2), Quat::IDENTITY];
    let chained = solve(&[copy(CUFF, SLEEVE), copy(SLEEVE, ARM)], turns, PLAIN, PLAIN);
    assert!(degrees_between(chained[CUFF], Quat::from_rotation_y(0.3)) < 0.1);

    let looped = model(&[copy(CUFF, SLEEVE), copy(SLEEVE, CUFF), copy(FOREARM, ARM), copy(0, 0)], PLAIN, PLAIN);
    assert_eq!(looped.looped_bones(), [CUFF, SLEEVE, 0]);
    assert!(!looped.is_empty());
}

fn rotation() -> impl Strategy<Value = Quat> {
    prop::array::uniform3(-1.5f32..1.5).prop_map(|axis| Quat::from_scaled_axis(axis.into()))
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn an_importers_change_of_axes_changes_nothing(
        in_file in prop::array::uniform5(rotation()),
        imported in prop::array::uniform5(rotation()),
        turns in prop::array::uniform2(rotation()),
    ) {
        for kind in [ConstraintKind::Rotation, ConstraintKind::Roll(Vec3::Y), ConstraintKind::Aim(Vec3::NEG_Z)] {
            let given = [(SLEEVE, kind, FOREARM, 0.7)];
            let [expected, found] = [in_file, imported].map(|axes| solve(&given, turns, in_file, axes)[SLEEVE]);
            prop_assert!(degrees_between(expected, found) < 0.2, "{:?}", kind);
        }
    }
}
