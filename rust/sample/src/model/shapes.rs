//! Solids. Each one's V coordinate runs along it, from its first point or its top.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec3};

use super::mesh::Mesh;

/// A solid of revolution about Y, from `(radius, y)` pairs listed top down.
pub fn lathe(sides: usize, profile: &[(f32, f32)]) -> Mesh {
    Mesh::grid(sides, profile.len() - 1, |side, row| {
        let (radius, y) = profile[row];
        around(side as f32 / sides as f32 * TAU) * radius + Vec3::Y * y
    })
}

pub fn ellipsoid(sides: usize, center: Vec3, radii: Vec3) -> Mesh {
    Mesh::sheet(sides, sides * 2 / 3, |u, v| {
        center + (around(u * TAU) * (v * PI).sin() + Vec3::Y * (v * PI).cos()) * radii
    })
}

/// An ellipse swept along a path. `section` gives its half width and half thickness, the latter towards `facing`.
pub fn sweep(
    [sides, rings]: [usize; 2],
    facing: impl Fn(Vec3) -> Vec3,
    path: impl Fn(f32) -> Vec3,
    section: impl Fn(f32) -> Vec2,
) -> Mesh {
    Mesh::sheet(sides, rings, |u, t| {
        let along = (path((t + 0.01).min(1.0)) - path((t - 0.01).max(0.0))).normalize();
        let across = facing(path(t)).cross(along).normalize();
        let (sin, cos) = (u * TAU).sin_cos();
        path(t) + across * sin * section(t).x + along.cross(across) * cos * section(t).y
    })
}

/// A plump star of radius 1 that faces ±Z.
pub fn star() -> Mesh {
    Mesh::grid(10, 2, |corner, row| match row {
        0 => Vec3::Z * 0.3,
        1 => {
            let (sin, cos) = (corner as f32 * TAU / 10.0).sin_cos();
            vec3(-sin, cos, 0.0) * if corner % 2 == 0 { 1.0 } else { 0.52 }
        }
        _ => Vec3::Z * -0.3,
    })
    .faceted()
}

/// The level direction at `angle` from +Z towards +X.
pub fn around(angle: f32) -> Vec3 {
    vec3(angle.sin(), 0.0, angle.cos())
}

/// The Catmull-Rom curve through `points`, for `t` from 0 to 1.
pub fn spline(points: &[Vec3], t: f32) -> Vec3 {
    let last = points.len() - 1;
    let at = t.clamp(0.0, 1.0) * last as f32;
    let index = (at as usize).min(last - 1);
    let s = at - index as f32;
    let (from, to) = (points[index], points[index + 1]);
    let leaving = if index == 0 { to - from } else { (to - points[index - 1]) / 2.0 };
    let arriving = points.get(index + 2).map_or(to - from, |&next| (next - from) / 2.0);
    from.lerp(to, s * s * (3.0 - 2.0 * s)) + (leaving * (1.0 - s) - arriving * s) * s * (1.0 - s)
}
