//! The neck, and a sailor blouse with its collar and bow.

use std::f32::consts::{PI, TAU};

use glam::{FloatExt, Vec3, vec2, vec3};

use super::Part;
use crate::avatar::bones::{Bones, Side};
use crate::avatar::materials::Material;
use crate::avatar::palette::Swatch;
use crate::avatar::proportions::Region;
use crate::model::mesh::Mesh;
use crate::model::ramp;
use crate::model::shapes::{ellipsoid, lathe, spline, sweep};

/// Half width, height and half depth, from the neckline to below the waistband.
const BLOUSE: [Vec3; 7] = [
    vec3(0.026, 1.082, 0.026),
    vec3(0.075, 1.062, 0.047),
    vec3(0.098, 1.02, 0.066),
    vec3(0.092, 0.965, 0.074),
    vec3(0.083, 0.91, 0.068),
    vec3(0.074, 0.86, 0.06),
    vec3(0.072, 0.81, 0.058),
];

pub fn torso(bones: &Bones) -> Vec<Part> {
    let spine = [("sebone", 0.81, 0.87), ("mune", 0.87, 0.94), ("munamoto", 0.93, 1.0)];
    let neck = [("kubi", 1.065, 1.1), ("atama", 1.11, 1.15)];
    let handovers = |list: &[(&str, f32, f32)]| -> Vec<_> {
        list.iter().map(|&(name, from, to)| (bones.index(name), from, to)).collect()
    };
    let mut outfit = Mesh::from_iter([
        Mesh::sheet(20, 12, |u, v| blouse(u * TAU, v, 0.0)).painted(Swatch::Blouse),
        collar(),
        bow().moved(vec3(0.0, 0.99, 0.084)),
    ]);
    for y in [0.925, 0.885] {
        outfit.append(ellipsoid(6, vec3(0.0, y, 0.07 - (0.925 - y) * 0.16), Vec3::splat(0.007)).painted(Swatch::Gold));
    }
    let throat = lathe(12, &[(0.032, 1.16), (0.027, 1.12), (0.027, 1.095), (0.034, 1.07)]).painted(Swatch::Skin);
    vec![
        Part::new(
            Material::Outfit,
            Region::Trunk,
            outfit.bound_along(Vec3::Y, bones.index("koshi"), &handovers(&spine)),
        ),
        Part::plain(Material::Skin, throat.bound_along(Vec3::Y, bones.index("munamoto"), &handovers(&neck))),
    ]
}

/// A bow about 11 cm wide at the origin, facing +Z.
pub fn bow() -> Mesh {
    let wing = |tip: Vec3, breadth: f32| {
        let ease = |t: f32| (t * PI / 2.0).sin();
        let swell = |t: f32| (0.25 + ease(t)) * (1.0 - ease(t).powi(10)).max(0.0).sqrt();
        sweep([6, 6], |_| Vec3::Z, |t| tip * ease(t), |t| vec2(breadth, breadth * 0.45) * swell(t))
    };
    let half = Mesh::from_iter([wing(vec3(0.056, 0.01, -0.004), 0.023), wing(vec3(0.028, -0.052, -0.002), 0.011)]);
    let knot = ellipsoid(8, Vec3::Z * 0.003, vec3(0.011, 0.012, 0.011));
    let wings = Side::BOTH.map(|side| half.clone().scaled(side.mirror()));
    wings.into_iter().chain([knot]).collect::<Mesh>().painted(Swatch::Ribbon)
}

fn blouse(bearing: f32, down: f32, lift: f32) -> Vec3 {
    spline(&BLOUSE, down) * vec3(bearing.sin(), 1.0, bearing.cos()) + vec3(bearing.sin(), 0.7, bearing.cos()) * lift
}

/// It dips to the bow in front, clears the shoulders, and hangs as a flap behind.
fn collar() -> Mesh {
    Mesh::sheet(32, 6, |u, v| {
        let bearing = (u - 0.5) * TAU;
        let front = 0.47.lerp(0.24, (bearing.abs() / 1.3).min(1.0));
        let hem = front.lerp(0.52, ramp(1.75, 2.45, bearing.abs()));
        blouse(bearing, hem * v, 0.004 + 0.004 * v)
    })
    .painted(Swatch::Trim)
}
