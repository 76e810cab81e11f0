//! Where a spring's tail may not go: colliders and angle limits.

use glam::{Quat, Vec3A, Vec4};

use crate::avatar::{AngleLimit, Collider, ColliderKind, LimitShape};
use crate::similarity::Similarity;

/// A collider in the world.
#[derive(Clone, Copy, Default)]
pub struct PlacedCollider {
    kind: ColliderKind,
    start: Vec3A,
    /// From a capsule's start to its end, or a plane's unit normal.
    axis: Vec3A,
    radius: f32,
}

impl PlacedCollider {
    pub fn new(collider: &Collider, bone: &Similarity) -> Self {
        let start = bone.point(collider.offset.into());
        let axis = bone.point(collider.tail.into()) - start;
        let axis = if collider.kind == ColliderKind::Plane { axis.normalize_or_zero() } else { axis };
        Self { kind: collider.kind, start, axis, radius: collider.radius * bone.scale }
    }

    /// The nearest place for a sphere that is not in contact, or `None` if it is in one already. A sphere on a
    /// capsule's axis leaves along `way_out`.
    #[inline]
    pub fn push(&self, center: Vec3A, radius: f32, way_out: Vec3A) -> Option<Vec3A> {
        let height = (center - self.start).dot(self.axis);
        if self.kind == ColliderKind::Plane {
            return (height < radius).then(|| center + self.axis * (radius - height));
        }
        let nearest = self.start + self.axis * (height / self.axis.length_squared().max(1e-12)).clamp(0.0, 1.0);
        let outward = center - nearest;
        let (reach, is_in_contact) = if self.kind == ColliderKind::Inside {
            let reach = (self.radius - radius).max(0.0);
            (reach, outward.length_squared() > reach * reach)
        } else {
            let reach = self.radius + radius;
            (reach, outward.length_squared() < reach * reach)
        };
        is_in_contact.then(|| nearest + outward.normalize_or(way_out) * reach)
    }
}

/// Four placed colliders, one in each lane. Most joints touch none on most steps, which this finds out quickly.
#[derive(Clone, Copy, Default)]
pub struct ColliderLanes {
    starts: [Vec4; 3],
    axes: [Vec4; 3],
    per_square_length: Vec4,
    radii: Vec4,
}

impl ColliderLanes {
    pub fn new(colliders: &[PlacedCollider]) -> Self {
        let mut lanes = Self::default();
        for (lane, collider) in colliders.iter().enumerate() {
            for axis in 0..3 {
                (lanes.starts[axis][lane], lanes.axes[axis][lane]) = (collider.start[axis], collider.axis[axis]);
            }
            lanes.radii[lane] = if collider.kind == ColliderKind::Outside { collider.radius } else { f32::INFINITY };
        }
        lanes.per_square_length = dot(lanes.axes, lanes.axes).max(Vec4::splat(1e-12)).recip();
        lanes
    }

    /// A bit for each collider that may push this sphere.
    #[inline]
    pub fn near(&self, center: Vec3A, radius: f32) -> u32 {
        let offsets = [center.x - self.starts[0], center.y - self.starts[1], center.z - self.starts[2]];
        let along = (dot(offsets, self.axes) * self.per_square_length).clamp(Vec4::ZERO, Vec4::ONE);
        let outward = [0, 1, 2].map(|axis| offsets[axis] - self.axes[axis] * along);
        let reach = self.radii + radius;
        dot(outward, outward).cmple(reach * reach).bitmask()
    }
}

#[inline]
fn dot(a: [Vec4; 3], b: [Vec4; 3]) -> Vec4 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Brings a unit direction within a limit. `rest` is the bone's world rotation when it does not sway.
pub fn limited(direction: Vec3A, limit: &AngleLimit, rest: Quat) -> Vec3A {
    let axes = rest * limit.axes;
    let own = axes.conjugate() * direction;
    let clamped = |angle: f32, most: f32| angle.max(-most.abs()).min(most.abs());
    let from_angles = |pitch: f32, yaw: f32| Vec3A::new(yaw.sin(), yaw.cos() * pitch.cos(), yaw.cos() * pitch.sin());
    let within = match limit.shape {
        LimitShape::Cone(most) if own.y.clamp(-1.0, 1.0).acos() <= most => return direction,
        LimitShape::Cone(most) => own.with_y(0.0).normalize_or(Vec3A::Z) * most.sin() + Vec3A::Y * most.cos(),
        LimitShape::Hinge(most) => from_angles(clamped(own.z.atan2(own.y), most), 0.0),
        LimitShape::Spherical { pitch, yaw } => {
            from_angles(clamped(own.z.atan2(own.y), pitch), clamped(own.x.clamp(-1.0, 1.0).asin(), yaw))
        }
    };
    axes * within
}
