//! What can be stood on: the floor, and behind it a terrace with steps at its front and a slope at each side.

use std::f32::consts::TAU;

use glam::{Vec3, vec3};

use super::colors::Swatch;
use crate::model::mesh::Mesh;
use crate::model::shapes::{around, lathe};

pub const FLOOR_RADIUS: f32 = 5.2;
pub const TERRACE_BACK: f32 = -3.6;

const TERRACE_FRONT: f32 = -2.6;
const TERRACE_HALF_WIDTH: f32 = 1.4;
const STEPS: usize = 3;
const STEP_RISE: f32 = 0.15;
const STEP_TREAD: f32 = 0.4;
const SLOPE_RUN: f32 = 2.0;

pub fn floor() -> Mesh {
    const SECTORS: usize = 24;
    let rings = [0.0, 0.8, 0.88, 1.6, 2.4, 3.2, 4.1, FLOOR_RADIUS - 0.2];
    let tile = |ring: usize, sector: usize| {
        let radius = |v: f32| rings[ring + v as usize];
        let swatch = match ring {
            0 => Swatch::PaleTile,
            1 => Swatch::Rim,
            _ => [Swatch::PaleTile, Swatch::DeepTile][(ring + sector) % 2],
        };
        Mesh::sheet(2, 1, |u, v| around((sector as f32 + u) / SECTORS as f32 * TAU) * radius(v))
            .edited(|vertex| vertex.uv.y = vertex.position.length() / FLOOR_RADIUS)
            .painted(swatch)
    };
    let rim = lathe(SECTORS * 2, &[(FLOOR_RADIUS - 0.2, 0.0), (FLOOR_RADIUS, 0.0)]).painted(Swatch::Rim);
    let wall = lathe(SECTORS * 2, &[(FLOOR_RADIUS, 0.0), (FLOOR_RADIUS, -0.4)]).painted(Swatch::Riser);
    let tiles = (0..rings.len() - 1).flat_map(|ring| (0..SECTORS).map(move |sector| tile(ring, sector)));
    tiles.chain([rim, wall]).collect()
}

pub fn steps() -> Mesh {
    let step = |number: usize| {
        let front = TERRACE_FRONT + (STEPS - number) as f32 * STEP_TREAD;
        let back = if number == STEPS { TERRACE_BACK } else { front - STEP_TREAD };
        block([-TERRACE_HALF_WIDTH, TERRACE_HALF_WIDTH], [number as f32 * STEP_RISE; 2], [back, front])
    };
    (1..=STEPS).map(step).collect()
}

pub fn slopes() -> Mesh {
    let span = [TERRACE_HALF_WIDTH, TERRACE_HALF_WIDTH + SLOPE_RUN];
    let slope = block(span, [STEPS as f32 * STEP_RISE, 0.0], [TERRACE_BACK, TERRACE_FRONT]);
    Mesh::from_iter([slope.clone().scaled(vec3(-1.0, 1.0, 1.0)), slope])
}

/// A block on the floor, with its own height at each end of its span in X.
fn block(x: [f32; 2], heights: [f32; 2], z: [f32; 2]) -> Mesh {
    let corner = |end: usize, depth: usize| vec3(x[end], heights[end], z[depth]);
    let outline = [corner(0, 1), corner(1, 1), corner(1, 0), corner(0, 0), corner(0, 1)];
    let walls = Mesh::grid(4, 1, |at, row| outline[at] * if row == 0 { Vec3::ONE } else { vec3(1.0, 0.0, 1.0) });
    Mesh::from_iter([Mesh::grid(1, 1, corner).painted(Swatch::Rim), walls.faceted().painted(Swatch::Riser)])
}
