//! Rotations that stay finite on degenerate geometry.

use glam::{Quat, Vec2, Vec3, Vec3A, Vec4};

/// A rotation's axis times its angle, the short way round.
pub fn scaled_axis(rotation: Quat) -> Vec3 {
    (rotation * rotation.w.signum()).to_scaled_axis()
}

/// The shortest rotation of one direction onto another, or the identity if either has no length.
///
/// `Quat::from_rotation_arc` rounds small rotations to the identity, which would slide a foot by most of a millimetre.
pub fn arc(from: Vec3A, to: Vec3A) -> Quat {
    let lengths = (from.length_squared() * to.length_squared()).sqrt();
    if lengths < 1e-12 {
        return Quat::IDENTITY;
    }
    let rotation = from.cross(to).extend(lengths + from.dot(to)) / lengths;
    if rotation.length_squared() < 1e-10 {
        return Quat::from_vec4(from.normalize().any_orthonormal_vector().extend(0.0));
    }
    Quat::from_vec4(rotation.normalize())
}

/// Replaces a rotation's axis and keeps its angle, as MMD does for a bone with a fixed axis.
pub fn onto_axis(rotation: Quat, axis: Vec3A) -> Quat {
    let vector = Vec3A::from(rotation.xyz());
    Quat::from_vec4((axis * vector.length().copysign(vector.dot(axis))).extend(rotation.w))
}

/// The angle between two vectors, 0 to π; 0 if either has no length.
pub fn angle(a: Vec3A, b: Vec3A) -> f32 {
    a.cross(b).length().atan2(a.dot(b))
}

/// Sine and cosine of four angles from 0 to π/2, to within 1e-6.
#[inline]
pub fn quarter_sin_cos(x: Vec4) -> (Vec4, Vec4) {
    let square = x * x;
    let series = |terms: [f32; 6]| terms.into_iter().rev().fold(Vec4::ZERO, |sum, term| sum * square + term);
    let sin = series([1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0]);
    let cos = series([1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0]);
    (x * sin, cos)
}

/// The rotation that lays a level sole onto a slope, given as its rise per metre along X and Z.
pub fn tilt_onto(slope: Vec2) -> Quat {
    arc(Vec3A::Y, Vec3A::new(-slope.x, 1.0, -slope.y))
}

/// 0 at `from` and 1 at `to`, easing between them. Either may be the greater.
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
