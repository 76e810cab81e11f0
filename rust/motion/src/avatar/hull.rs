//! A convex solid around some points, bounded by 37 pairs of parallel planes.

use std::sync::LazyLock;

use glam::{IVec3, Vec3A, Vec4};

/// The planes' normals are kept four to a SIMD vector.
const GROUPS: usize = 10;

/// The directions to a cube's faces, edges and corners, and those halfway between. Each also stands for its opposite.
static DIRECTIONS: LazyLock<Vec<Vec3A>> = LazyLock::new(|| {
    let mut directions = Vec::new();
    // The cells past the middle of a 5 × 5 × 5 grid have no opposites among them.
    for cell in 63..125 {
        let step = IVec3::new(cell / 25, cell / 5 % 5, cell % 5) - 2;
        if matches!(step.length_squared(), 1 | 2 | 3 | 5 | 6) {
            directions.push(step.as_vec3a().normalize());
        }
    }
    directions
});

static NORMALS: LazyLock<[[Vec4; 3]; GROUPS]> = LazyLock::new(|| {
    let direction = |index: usize| DIRECTIONS[index % DIRECTIONS.len()];
    std::array::from_fn(|group| {
        [0, 1, 2].map(|axis| Vec4::from_array([0, 1, 2, 3].map(|lane| direction(4 * group + lane)[axis])))
    })
});

#[derive(Clone, Debug, PartialEq)]
pub struct Hull {
    points: Vec<Vec3A>,
    /// For each normal, how far along it the solid starts and ends.
    slabs: [[Vec4; 2]; GROUPS],
    /// The corners of the bounding box.
    pub low: Vec3A,
    pub high: Vec3A,
    /// The distance from the box's centre to the furthest point.
    pub radius: f32,
}

/// The points that lie furthest in each of the planes' directions. They give the same hull as all the points do.
pub fn extreme_points(points: &[Vec3A]) -> Vec<Vec3A> {
    let mut extremes = Vec::new();
    for &direction in DIRECTIONS.iter() {
        let Some(&first) = points.first() else { break };
        let mut ends = [(first.dot(direction), first); 2];
        for &point in points {
            let along = point.dot(direction);
            if along < ends[0].0 {
                ends[0] = (along, point);
            } else if along > ends[1].0 {
                ends[1] = (along, point);
            }
        }
        for (_, point) in ends {
            if !extremes.contains(&point) {
                extremes.push(point);
            }
        }
    }
    extremes
}

/// Points on the surface of an ellipsoid, enough for a hull.
pub fn ellipsoid(center: Vec3A, radii: Vec3A) -> impl Iterator<Item = Vec3A> {
    DIRECTIONS.iter().flat_map(move |&direction| [center + radii * direction, center - radii * direction])
}

fn along(normals: &[Vec4; 3], vector: Vec3A) -> Vec4 {
    normals[0] * vector.x + normals[1] * vector.y + normals[2] * vector.z
}

impl Hull {
    /// `None` if there are no points.
    pub fn around(points: &[Vec3A]) -> Option<Self> {
        let points = extreme_points(points);
        let low = points.iter().copied().reduce(Vec3A::min)?;
        let high = points.iter().copied().reduce(Vec3A::max)?;
        let slabs = NORMALS.map(|normals| {
            let distances = points.iter().map(|&point| along(&normals, point));
            [distances.clone().fold(Vec4::MAX, Vec4::min), distances.fold(Vec4::MIN, Vec4::max)]
        });
        let radius = points.iter().map(|point| point.distance(low.midpoint(high))).fold(0.0, f32::max);
        Some(Self { points, slabs, low, high, radius })
    }

    pub fn points(&self) -> &[Vec3A] {
        &self.points
    }

    pub fn center(&self) -> Vec3A {
        self.low.midpoint(self.high)
    }

    /// How far a point is outside the plane that it is furthest outside. It is negative within the solid.
    pub fn distance(&self, point: Vec3A) -> f32 {
        let mut furthest = Vec4::MIN;
        for (normals, [start, end]) in NORMALS.iter().zip(self.slabs) {
            let at = along(normals, point);
            furthest = furthest.max((start - at).max(at - end));
        }
        furthest.max_element()
    }

    /// How far a ray travels until it has left the solid, grown by `margin`. `None` if it never is inside.
    pub fn exit(&self, from: Vec3A, direction: Vec3A, margin: f32) -> Option<f32> {
        let (mut enters, mut leaves) = (Vec4::ZERO, Vec4::MAX);
        for (normals, [start, end]) in NORMALS.iter().zip(self.slabs) {
            let (at, speed) = (along(normals, from), along(normals, direction));
            let per_metre = speed.abs().max(Vec4::splat(1e-9)).copysign(speed).recip();
            let (first, second) = ((start - margin - at) * per_metre, (end + margin - at) * per_metre);
            enters = enters.max(first.min(second));
            leaves = leaves.min(first.max(second));
        }
        Some(leaves.min_element()).filter(|&leaves| leaves > enters.max_element())
    }

    /// The height of the lowest point, when `up` is up.
    pub fn lowest(&self, up: Vec3A) -> f32 {
        self.points.iter().map(|point| point.dot(up)).fold(f32::MAX, f32::min)
    }
}
