//! The head's skin, with a slit for each eye whose edges are the lids.
//!
//! A *spot* on the head is (metres round from the nose towards her left, metres above the head's centre).

use std::f32::consts::PI;

use glam::{FloatExt, Vec2, Vec3, vec2, vec3};

use crate::model::mesh::Mesh;

pub const CENTER: Vec3 = vec3(0.0, 1.255, 0.005);
pub const VIEWPOINT: Vec3 = vec3(0.0, CENTER.y + EYE.y, 0.1);
/// The spot at the middle of the left eye.
pub const EYE: Vec2 = vec2(0.076, -0.04);
pub const EYE_HALF_WIDTH: f32 = 0.04;
pub const EYE_COLUMNS: usize = 14;

const RADIUS: f32 = 0.16;
const CROWN: f32 = 0.16;
const CHIN: f32 = -0.15;
/// The rows of skin that stay still. Those between them and the eye stretch with the lids.
const ROWS_ABOVE: [f32; 4] = [CROWN, 0.12, 0.065, 0.02];
const ROWS_BELOW: [f32; 8] = [-0.085, -0.1, -0.113, -0.125, -0.135, -0.143, -0.148, CHIN];
const LID_ROWS: usize = 3;

/// How far each lid arches above the eye's corners.
#[derive(Clone, Copy)]
pub struct Lids {
    upper: f32,
    lower: f32,
    /// Raises the outer half of the upper lid and lowers the inner half.
    slant: f32,
    /// 0.5 for an ellipse, 1 for a parabola.
    pointedness: f32,
}

impl Lids {
    pub const OPEN: Self = Self { upper: 0.039, lower: -0.034, slant: 0.0, pointedness: 0.42 };
    pub const SHUT: Self = Self { upper: -0.016, lower: -0.016, slant: 0.0, pointedness: 0.9 };
    pub const SMILING: Self = Self { upper: 0.018, lower: 0.018, ..Self::SHUT };
    pub const CALM: Self = Self { upper: 0.027, lower: -0.026, ..Self::OPEN };
    pub const WIDE: Self = Self { upper: 0.045, lower: -0.038, ..Self::OPEN };
    pub const GLARING: Self = Self { upper: 0.024, slant: 0.02, ..Self::OPEN };
    pub const DROOPING: Self = Self { upper: 0.028, slant: -0.016, ..Self::OPEN };

    /// The left eye's upper edge, at a fraction of the way from its inner corner to its outer.
    pub fn upper_edge(&self, fraction: f32) -> Vec2 {
        self.edge(self.upper - self.slant * (fraction * PI).cos(), fraction)
    }

    pub fn lower_edge(&self, fraction: f32) -> Vec2 {
        self.edge(self.lower, fraction)
    }

    /// 0 when shut, and 1 when open as usual.
    pub fn openness(&self) -> f32 {
        (self.upper - self.lower) / (Self::OPEN.upper - Self::OPEN.lower)
    }

    fn edge(&self, arch: f32, fraction: f32) -> Vec2 {
        let across = -(fraction * PI).cos();
        EYE + vec2(across * EYE_HALF_WIDTH, arch * (1.0 - across * across).max(0.0).powf(self.pointedness))
    }
}

/// The point `lift` metres out from a spot.
pub fn point(spot: Vec2, lift: f32) -> Vec3 {
    surface(spot) + normal(spot) * lift
}

/// Straight behind the left iris, so that turning the bone slides the iris along under the skin.
pub fn eye_pivot() -> Vec3 {
    point(EYE, -0.075)
}

/// The left half of the head.
pub fn half(lids: &Lids) -> Mesh {
    let closed = |round: f32| [vec2(round, EYE.y); 2];
    let eye = (0..=EYE_COLUMNS).map(|at| at as f32 / EYE_COLUMNS as f32);
    let slit: Vec<[Vec2; 2]> = ([0.0, 0.012, 0.024].map(closed).into_iter())
        .chain(eye.map(|fraction| [lids.upper_edge(fraction), lids.lower_edge(fraction)]))
        .chain([0.135, 0.16, 0.19, 0.225, 0.27, 0.33, 0.41, PI * RADIUS].map(closed))
        .collect();
    let above = skin(slit.len() - 1, ROWS_ABOVE.len() + LID_ROWS - 1, |column, row| {
        let edge = slit[column][0];
        let stretched = || ROWS_ABOVE[3].lerp(edge.y, (row + 1 - ROWS_ABOVE.len()) as f32 / LID_ROWS as f32);
        edge.with_y(ROWS_ABOVE.get(row).copied().unwrap_or_else(stretched))
    });
    let below = skin(slit.len() - 1, ROWS_BELOW.len() + LID_ROWS - 1, |column, row| {
        let edge = slit[column][1];
        let stretched = edge.y.lerp(ROWS_BELOW[0], row as f32 / LID_ROWS as f32);
        edge.with_y(row.checked_sub(LID_ROWS).map_or(stretched, |still| ROWS_BELOW[still]))
    });
    Mesh::from_iter([above, below])
}

/// Normals come from the head's shape, not the triangles, so moving lids leave no mark in the shading.
fn skin(columns: usize, rows: usize, spot: impl Fn(usize, usize) -> Vec2) -> Mesh {
    let mut mesh = Mesh::grid(columns, rows, |column, row| surface(spot(column, row)));
    for (at, vertex) in mesh.vertices.iter_mut().enumerate() {
        // Leaning them forwards lights the face evenly, as a drawing would be.
        vertex.normal = (normal(spot(at % (columns + 1), at / (columns + 1))) + vec3(0.0, 0.25, 0.6)).normalize();
    }
    mesh
}

fn surface(spot: Vec2) -> Vec3 {
    let taper = |fullness: f32, sharpness: f32| {
        let height = spot.y / if spot.y > 0.0 { CROWN } else { CHIN };
        (1.0 - height.powf(fullness)).max(0.0).powf(sharpness)
    };
    let (width, depth) =
        if spot.y > 0.0 { (taper(2.0, 0.5), taper(2.0, 0.5)) } else { (taper(2.9, 0.56), taper(2.9, 0.5)) };
    let chin_forward = 0.06 * (spot.y / CHIN).max(0.0).powi(3);
    let (sin, cos) = (spot.x / RADIUS).sin_cos();
    let flattened = cos * (1.0 + 0.15 * sin * sin);
    CENTER + vec3(0.155 * width * sin, spot.y, 0.145 * depth * flattened + chin_forward)
}

fn normal(spot: Vec2) -> Vec3 {
    let spot = spot.with_y(spot.y.clamp(CHIN + 0.002, CROWN - 0.002));
    let slope = |step: Vec2| surface(spot + step * 0.001) - surface(spot - step * 0.001);
    slope(Vec2::X).cross(slope(Vec2::Y)).normalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shut_lids_meet_along_the_whole_eye() {
        for lids in [Lids::SHUT, Lids::SMILING] {
            for fraction in (0..=EYE_COLUMNS).map(|column| column as f32 / EYE_COLUMNS as f32) {
                assert_eq!(lids.upper_edge(fraction), lids.lower_edge(fraction));
            }
        }
    }
}
