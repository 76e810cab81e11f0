//! The sky, and the rainbow, clouds, balloons and stars before it. Nothing hangs over the ground that dancers use.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, EulerRot, Quat, Vec2, Vec3, vec3};

use super::colors::{SWEETS, Swatch};
use super::ground::{FLOOR_RADIUS, TERRACE_BACK};
use crate::model::mesh::Mesh;
use crate::model::shapes::{around, ellipsoid, lathe, star, sweep};
use crate::random::Random;

const SKY_RADIUS: f32 = 8.0;
/// The sky stops this far round from straight behind, and has no roof, so that light gets in.
const SKY_HALF_ANGLE: f32 = 1.75;
const RAINBOW_CENTER: Vec3 = vec3(0.0, 0.1, TERRACE_BACK - 0.6);
const RAINBOW_RADIUS: f32 = 2.5;

pub fn sky() -> Mesh {
    let wall = Mesh::sheet(32, 1, |u, v| behind((1.0 - 2.0 * u) * SKY_HALF_ANGLE, SKY_RADIUS, 7.0 - 7.4 * v));
    let haze = lathe(48, &[(FLOOR_RADIUS - 0.1, -0.4), (SKY_RADIUS + 0.1, -0.4)]);
    Mesh::from_iter([wall, haze.edited(|vertex| vertex.uv.y = 0.75 + 0.25 * vertex.uv.y)]).painted(Swatch::Sky)
}

pub fn scenery() -> Mesh {
    let mut random = Random::new(7);
    let mut mesh = Mesh::sheet(40, 12, |u, v| {
        let bulge = 0.05 * (v * 6.0 * PI).sin().abs();
        on_rainbow(u, RAINBOW_RADIUS - 0.66 * v) + Vec3::Z * bulge
    })
    .painted(Swatch::Rainbow);
    for side in [-1.0, 1.0] {
        mesh.append(cloud(RAINBOW_CENTER + vec3(side * 2.15, 0.25, 0.0), 0.45, 0.0));
        mesh.append(balloons(vec3(side * 3.85, 0.0, -2.5)));
    }
    for at in -5..=5 {
        let bearing = at as f32 * 0.31;
        let place = behind(bearing, 6.6 + 0.3 * random.signed(), -0.15 + 0.15 * random.signed());
        mesh.append(cloud(place, 0.62 + 0.14 * random.signed(), bearing));
    }
    mesh
}

pub fn lights() -> Mesh {
    let mut random = Random::new(3);
    let mut mesh = facing_star(RAINBOW_CENTER + vec3(0.0, RAINBOW_RADIUS - 0.2, 0.2), 0.42, 0.0, 0.0);
    // A jittered grid spreads the stars evenly without looking regular.
    for (column, row) in (-13..=13).flat_map(|column| (0..6).map(move |row| (column as f32, row as f32))) {
        let bearing = (column + 0.45 * random.signed()) / 14.0 * SKY_HALF_ANGLE;
        let place = behind(bearing, SKY_RADIUS - 0.3, 1.4 + 0.9 * (row + 0.45 * random.signed()));
        mesh.append(facing_star(place, 0.04 + 0.13 * random.signed().powi(4), bearing, random.signed()));
    }
    let footlights = (0..40).map(|at| around(at as f32 / 40.0 * TAU) * (FLOOR_RADIUS - 0.1) + Vec3::Y * 0.05);
    let arch_lights = (2..23).map(|at| on_rainbow(at as f32 / 24.0, RAINBOW_RADIUS + 0.05));
    for place in footlights.chain(arch_lights) {
        mesh.append(ellipsoid(8, place, Vec3::splat(0.055)));
    }
    mesh.painted(Swatch::Starlight)
}

fn behind(bearing: f32, distance: f32, height: f32) -> Vec3 {
    around(PI + bearing) * distance + Vec3::Y * height
}

fn on_rainbow(fraction: f32, radius: f32) -> Vec3 {
    RAINBOW_CENTER + Vec2::from_angle(PI * (1.0 - fraction)).extend(0.0) * radius
}

fn facing_star(place: Vec3, radius: f32, bearing: f32, roll: f32) -> Mesh {
    let rotation = Quat::from_euler(EulerRot::YXZ, bearing, 0.0, roll);
    star().transformed(Affine3A::from_scale_rotation_translation(Vec3::splat(radius), rotation, place))
}

fn cloud(place: Vec3, size: f32, bearing: f32) -> Mesh {
    let puffs = [(0.0, 0.25, 1.0), (-0.95, -0.05, 0.75), (0.9, 0.0, 0.8), (1.6, -0.25, 0.5), (-1.6, -0.3, 0.48)];
    let puffs = puffs.map(|(x, y, radius)| ellipsoid(15, vec3(x, y, 0.0), vec3(1.0, 0.9, 0.75) * radius));
    let place = Affine3A::from_scale_rotation_translation(Vec3::splat(size), Quat::from_rotation_y(bearing), place);
    Mesh::from_iter(puffs).graded(1.0, -0.6).transformed(place).painted(Swatch::Cloud)
}

fn balloons(anchor: Vec3) -> Mesh {
    let offsets = [vec3(0.0, 2.05, -0.1), vec3(-0.3, 1.65, 0.1), vec3(0.28, 1.55, 0.12)];
    let balloon = |(offset, swatch): (Vec3, Swatch)| {
        let string = sweep([4, 1], |_| Vec3::Z, |t| anchor + offset * t, |_| Vec2::splat(0.005)).painted(Swatch::Rim);
        [ellipsoid(15, anchor + offset, vec3(0.23, 0.28, 0.23)).painted(swatch), string]
    };
    offsets.into_iter().zip(SWEETS).flat_map(balloon).collect()
}
