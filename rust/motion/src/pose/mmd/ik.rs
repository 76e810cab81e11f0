//! MMD's IK: cyclic coordinate descent, with limits on Euler angles.

use glam::{EulerRot, Quat, Vec3, Vec3A};

use crate::METRES_PER_UNIT;
use crate::avatar::mmd::{Chain, Limits, Link, RigBone};
use crate::similarity::Similarity;

const NEAR_ENOUGH: f32 = 1e-4 * METRES_PER_UNIT;
/// The squared chord between two directions at which MMD takes a chain to be solved.
const ALIGNED: f32 = 1e-7;
/// The middle Euler angle stops short of the pole.
const MAX_MIDDLE_ANGLE: f32 = 88f32.to_radians();

/// Turns the links in `locals`. `base` is the transform of the topmost link's parent, and `globals` is scratch space.
pub fn solve(
    chain: &Chain,
    bones: &[RigBone],
    base: Similarity,
    goal: Vec3A,
    locals: &mut [Similarity],
    globals: &mut [Similarity],
) {
    for number in 0..chain.loops {
        let mut effector = place(chain, base, locals, globals);
        if effector.distance_squared(goal) <= NEAR_ENOUGH * NEAR_ENOUGH {
            return;
        }
        let mut turned = chain.path.len();
        for link in &chain.links {
            // A link leaves those above it where they are, so only one that is listed out of order needs this.
            if std::mem::replace(&mut turned, link.place) <= link.place {
                effector = place(chain, base, locals, globals);
            }
            let own = globals[link.bone];
            let from_parent = link.place.checked_sub(1).map_or(base, |above| globals[chain.path[above]]).rotation;
            let [to_effector, to_goal] = [effector, goal].map(|point| from_parent.conjugate() * (point - own.position));
            let Some((from, to)) = direction(to_effector).zip(direction(to_goal)) else { continue };
            if from.distance_squared(to) < ALIGNED {
                return;
            }
            let before = locals[link.bone].rotation;
            let after = turn(link, bones[link.bone].fixed_axis, before, from, to, number < chain.loops / 2);
            locals[link.bone].rotation = after;
            effector = own.position + (from_parent * after * before.conjugate()) * to_effector;
        }
    }
}

/// Works out the chain's transforms, and returns where its effector is.
fn place(chain: &Chain, base: Similarity, locals: &[Similarity], globals: &mut [Similarity]) -> Vec3A {
    let mut transform = base;
    for &bone in &chain.path {
        transform = transform * locals[bone];
        globals[bone] = transform;
    }
    transform.position
}

fn direction(vector: Vec3A) -> Option<Vec3A> {
    let length = vector.length();
    (length > NEAR_ENOUGH).then(|| vector / length)
}

/// A link's rotation after one step from a direction towards another, both in its parent's space.
fn turn(link: &Link, fixed_axis: Option<Vec3A>, rotation: Quat, from: Vec3A, to: Vec3A, is_early: bool) -> Quat {
    let across = from.cross(to);
    let (mut axis, mut angle) = (across.normalize_or(Vec3A::X), across.length().atan2(from.dot(to)));
    // A hinge takes the whole angle in the early loops, which is what gets a straight knee to bend.
    if let Some(hinge) = link.limits.and_then(|limits| limits.hinge_axis()).filter(|_| is_early) {
        axis = if axis.dot(hinge) < 0.0 { -hinge } else { hinge };
    } else if let Some(fixed) = fixed_axis {
        (axis, angle) = (fixed, angle * fixed.dot(axis));
    }
    let (sin, cos) = (0.5 * angle.clamp(-link.max_angle, link.max_angle)).sin_cos();
    let turned = Quat::from_vec4((axis * sin).extend(cos)) * rotation;
    match &link.limits {
        Some(limits) => limited(turned, limits, is_early),
        None => turned.normalize(),
    }
}

/// With `rebounds`, an angle that overshoots its limit is mirrored back into the range.
fn limited(rotation: Quat, limits: &Limits, rebounds: bool) -> Quat {
    let within = |angle: f32, axis: usize| {
        let (low, high) = (limits.low[axis], limits.high[axis]);
        let nearest = angle.clamp(low, high);
        Some(2.0 * nearest - angle).filter(|mirrored| rebounds && (low..=high).contains(mirrored)).unwrap_or(nearest)
    };
    // A knee is by far the commonest limit, and needs only one of the angles.
    if limits.hinge == Some(0) && limits.order == EulerRot::ZYX {
        let [x, y, z, w] = rotation.to_array();
        return Quat::from_rotation_x(within((2.0 * (y * z + w * x)).atan2(1.0 - 2.0 * (x * x + y * y)), 0));
    }
    let axes = match limits.order {
        EulerRot::YXZ => [1, 0, 2],
        EulerRot::ZYX => [2, 1, 0],
        _ => [0, 2, 1],
    };
    let mut angles = Vec3::from(rotation.normalize().to_euler(limits.order));
    angles.y = angles.y.clamp(-MAX_MIDDLE_ANGLE, MAX_MIDDLE_ANGLE);
    Quat::from_euler(limits.order, within(angles.x, axes[0]), within(angles.y, axes[1]), within(angles.z, axes[2]))
}
