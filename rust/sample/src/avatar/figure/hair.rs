//! The hair: a cap under separate locks, twin tails with bows, and a cowlick.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Affine3A, EulerRot, FloatExt, Quat, Vec2, Vec3, vec2, vec3};

use super::Part;
use super::head::CENTER;
use super::torso::bow;
use crate::avatar::bones::{Bones, HEIGHT, Side};
use crate::avatar::materials::Material;
use crate::avatar::palette::Swatch;
use crate::model::mesh::Mesh;
use crate::model::ramp;
use crate::model::shapes::{around, spline, star, sweep};

/// The joints of the left tail, which its mesh follows.
pub const TAIL: [Vec3; 6] = [
    vec3(0.125, 1.365, -0.065),
    vec3(0.212, 1.335, -0.105),
    vec3(0.256, 1.225, -0.13),
    vec3(0.25, 1.1, -0.145),
    vec3(0.225, 0.97, -0.15),
    vec3(0.255, 0.85, -0.145),
];
pub const COWLICK: [Vec3; 4] =
    [vec3(0.0, 1.43, 0.04), vec3(-0.004, 1.485, 0.055), vec3(0.03, 1.515, 0.075), vec3(0.07, 1.49, 0.09)];

const RADII: Vec3 = vec3(0.172, 0.183, 0.165);

/// Each lock's bearing at its tip, the angle from the crown at which it ends (both in degrees) and its half width.
const FRINGE: [(f32, f32, f32); 9] = [
    (2.0, 93.0, 0.031),
    (-16.0, 82.0, 0.031),
    (19.0, 81.0, 0.031),
    (-33.0, 82.0, 0.031),
    (36.0, 83.0, 0.031),
    (-49.0, 98.0, 0.028),
    (50.0, 97.0, 0.028),
    (-63.0, 146.0, 0.034),
    (63.0, 146.0, 0.034),
];

pub fn hair(bones: &Bones) -> Vec<Part> {
    let head = bones.index("atama");
    let cap = Mesh::sheet(24, 9, |u, v| {
        let bearing = (u - 0.5) * TAU;
        scalp(bearing, v * 58.0.lerp(128.0, ramp(0.8, 1.3, bearing.abs())).to_radians(), -0.007)
    });
    let back = (0..10).map(|at| (81.0 + 22.0 * at as f32, 138.0 + 5.0 * (at % 2) as f32, 0.036));
    // Sliding the gradient across each lock breaks the highlight into a zigzag.
    let zigzag = |lock: Mesh| lock.edited(|vertex| vertex.uv.y += 0.04 * (vertex.uv.x * TAU).sin().abs());
    let locks = FRINGE.into_iter().chain(back).map(|shape| zigzag(lock(shape).graded(HEIGHT, 1.06)));
    let crown = Mesh::from_iter(locks.chain([cap.graded(HEIGHT, 1.06)])).painted(Swatch::Hair);
    let cowlick =
        sweep([5, 9], |_| Vec3::Z, |t| spline(&COWLICK, t), |t| vec2(0.011, 0.006) * spindle(0.15 + 0.85 * t));
    let cowlick = cowlick.bound_to_strand(head, &bones.strand("ahoge")[..3], 1.0 / 3.0);
    let pin_rotation = Quat::from_euler(EulerRot::YXZ, 0.7, -0.3, 0.3);
    let pin = Affine3A::from_scale_rotation_translation(Vec3::splat(0.026), pin_rotation, pin_center());
    let mut parts = vec![
        Part::plain(Material::Hair, crown.bound_to(head)),
        Part::plain(Material::Hair, cowlick.edited(|vertex| vertex.uv.y *= 0.5).painted(Swatch::Tail)),
        Part::plain(Material::Outfit, star().transformed(pin).painted(Swatch::Gold).bound_to(head)),
    ];
    for side in Side::BOTH {
        let tail = tail().scaled(side.mirror()).bound_to_strand(head, &bones.strand(&side.node("osage"))[..5], 0.2);
        let tilt = Quat::from_euler(EulerRot::YXZ, 0.35, -0.2, -0.75);
        let place = Affine3A::from_scale_rotation_translation(Vec3::splat(1.25), tilt, vec3(0.148, 1.39, -0.022));
        parts.push(Part::plain(Material::Hair, tail.painted(Swatch::Tail)));
        parts.push(Part::plain(Material::Outfit, bow().transformed(place).scaled(side.mirror()).bound_to(head)));
    }
    parts
}

pub fn pin_center() -> Vec3 {
    scalp(0.72, 1.2, 0.016)
}

/// Below the head's widest line hair hangs, and only curls in a little.
fn scalp(bearing: f32, from_crown: f32, lift: f32) -> Vec3 {
    let hang = (from_crown - FRAC_PI_2).max(0.0);
    let (out, up) = if hang > 0.0 { (1.0 - 0.26 * hang * hang, -0.9 * hang) } else { from_crown.sin_cos() };
    CENTER + (around(bearing) * out + Vec3::Y * up) * (RADII + lift)
}

fn lock((bearing, end, half_width): (f32, f32, f32)) -> Mesh {
    let from_crown = |t: f32| 0.06.lerp(end.to_radians(), t.powf(0.75));
    let width = |t: f32| half_width * from_crown(t).min(1.1).sin() / 0.85 * (1.0 - ramp(0.55, 1.45, t) * 2.0).powf(0.6);
    sweep(
        [6, 10],
        |point| point - CENTER,
        |t| scalp(bearing.to_radians(), from_crown(t), 0.002),
        |t| vec2(1.0, 0.4) * if t < 1.0 { width(t) } else { 0.0 },
    )
}

/// A thick lock, and three thinner ones that twist round it and part from it at the end.
fn tail() -> Mesh {
    let fullness = |t: f32| spindle(0.05 + 0.95 * t);
    let core = sweep([10, 22], |_| Vec3::Z, |t| spline(&TAIL, t), |t| Vec2::splat(0.056 * fullness(t)));
    let strands = [(0.6, 0.86), (2.7, 0.93), (4.6, 0.8)].map(|(bearing, length): (f32, f32)| {
        let path =
            |t: f32| spline(&TAIL, t * length) + around(bearing + t * 1.4) * 0.055 * t.sqrt() * ramp(0.0, 0.55, t);
        sweep([6, 16], |_| Vec3::Z, path, |t| Vec2::splat(0.033 * fullness(t))).edited(|vertex| vertex.uv.y *= length)
    });
    [core].into_iter().chain(strands).collect()
}

/// 0 at both ends and 1 in the middle.
fn spindle(t: f32) -> f32 {
    (t * PI).sin().max(0.0).powf(0.8)
}
