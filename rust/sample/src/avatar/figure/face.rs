//! The face, drawn for any expression with the same vertices, so that a morph target is the difference of two faces.

use std::f32::consts::{PI, TAU};

use glam::{FloatExt, Vec2, vec2};

use super::Part;
use super::head::{self, EYE, EYE_COLUMNS, Lids};
use crate::avatar::bones::{Bones, Side};
use crate::avatar::materials::Material;
use crate::avatar::palette::Swatch;
use crate::model::mesh::Mesh;
use crate::model::ramp;

/// Heights above the skin. The eye lies deep enough for a lid to pass over it in a straight line.
const INK: f32 = 0.0018;
const IRIS: f32 = -0.005;
const EYE_WHITE: f32 = -0.0085;

#[derive(Clone, Copy)]
pub struct Face {
    /// Left, then right.
    pub lids: [Lids; 2],
    pub gaze: Vec2,
    pub iris_scale: f32,
    pub brows: Brows,
    pub mouth: Mouth,
}

/// How far each end is raised.
#[derive(Clone, Copy)]
pub struct Brows {
    pub inner: f32,
    pub outer: f32,
}

#[derive(Clone, Copy)]
pub struct Mouth {
    pub half_width: f32,
    pub opening: f32,
    /// How far the corners are above the middle of the upper lip.
    pub smile: f32,
}

impl Face {
    pub const NEUTRAL: Self = Self {
        lids: [Lids::OPEN; 2],
        gaze: Vec2::ZERO,
        iris_scale: 1.0,
        brows: Brows { inner: 0.0, outer: 0.0 },
        mouth: Mouth { half_width: 0.019, opening: 0.0, smile: 0.006 },
    };

    pub fn parts(&self, bones: &Bones) -> Vec<Part> {
        let on_head = |material, mesh: Mesh| Part::plain(material, mesh.bound_to(bones.index("atama")));
        let nose = oval(vec2(0.0, -0.071), vec2(0.0022, 0.0016), INK, 1).edited(|vertex| vertex.uv.y = 1.0);
        let mut parts = vec![
            on_head(Material::Features, self.mouth.mesh()),
            on_head(Material::Features, nose.painted(Swatch::Lip)),
        ];
        for (side, lids) in Side::BOTH.into_iter().zip(&self.lids) {
            let white = decal(6, 6, EYE_WHITE, |u, v| EYE + vec2(u * 0.11 - 0.052, 0.05 - v * 0.096));
            let features = Mesh::from_iter([white.painted(Swatch::EyeWhite), lashes(lids), self.brows.mesh()]);
            // These two are placed, not mirrored, so that highlights and strokes lean the same way on both sides.
            let place = |spot: Vec2| spot * side.mirror().truncate();
            let iris = oval(place(EYE - vec2(0.002, 0.0)) + self.gaze, vec2(0.031, 0.038) * self.iris_scale, IRIS, 3);
            parts.extend([
                on_head(Material::Skin, head::half(lids).filled(Swatch::Skin).scaled(side.mirror())),
                on_head(Material::Features, features.scaled(side.mirror())),
                on_head(Material::Blush, oval(place(vec2(0.1, -0.089)), vec2(0.042, 0.018), INK, 3)),
                Part::plain(Material::Iris, iris.bound_to(bones.index(&side.node("me")))),
            ]);
        }
        parts
    }
}

impl Brows {
    fn mesh(&self) -> Mesh {
        let arch = |t: f32| (t * PI).sin().max(0.0);
        let line =
            |t: f32| vec2(0.045.lerp(0.108, t), 0.022 - 0.003 * t + 0.006 * arch(t) + self.inner.lerp(self.outer, t));
        stroke(8, line, |t| 0.001 + 0.0035 * arch(t.powf(0.7))).filled(Swatch::Brow)
    }
}

impl Mouth {
    fn mesh(&self) -> Mesh {
        let shape = |margin: f32, lift: f32| {
            decal(12, 3, lift, |u, v| {
                let (round, across) = ((u * PI).sin().max(0.0), -(u * PI).cos());
                let arch = if self.smile > 0.0 { round * round } else { round };
                let corners = -0.098 + self.smile * 0.5 + self.opening * 0.1;
                let upper = corners - self.smile * arch + self.opening * 0.08 * round;
                let y = upper - self.opening * round * v + margin * round.sqrt() * (1.0 - 2.0 * v);
                // The head narrows towards the chin, which would pinch an open mouth into a V.
                vec2(across * (self.half_width + margin) * (1.0 + 10.0 * (corners - y).max(0.0)), y)
            })
        };
        Mesh::from_iter([shape(0.0014, INK).filled(Swatch::Lip), shape(0.0, INK + 0.0007).painted(Swatch::Mouth)])
    }
}

fn lashes(lids: &Lids) -> Mesh {
    let thickness =
        |t: f32| (0.005 + 0.006 * ramp(0.1, 0.7, t)) * ramp(-0.1, 0.25, t) * 0.75.lerp(1.0, lids.openness());
    let upper = stroke(EYE_COLUMNS, |t| lids.upper_edge(t), |t| thickness(t) * ramp(1.06, 0.85, t));
    let flicks = [(0.72, vec2(0.016, 0.012)), (0.84, vec2(0.018, 0.005))].map(|(at, reach)| {
        let root = lids.upper_edge(at) + vec2(0.0, 0.001);
        let reach = reach * vec2(1.0, (-0.2).lerp(1.0, lids.openness()));
        stroke(2, |t| root + reach * t, |t| 0.006 * (1.0 - t))
    });
    let lower = stroke(
        6,
        |t| lids.lower_edge(11.0.lerp(5.0, t) / EYE_COLUMNS as f32),
        |t| 0.002 * (t * PI).sin() * lids.openness(),
    );
    let dark = Mesh::from_iter([upper].into_iter().chain(flicks));
    Mesh::from_iter([dark.filled(Swatch::Lash), lower.filled(Swatch::Lip)])
}

/// A line of ink that lies mostly to the left of its path, as seen travelling along it.
fn stroke(segments: usize, path: impl Fn(f32) -> Vec2, width: impl Fn(f32) -> f32) -> Mesh {
    decal(segments, 1, INK, |t, v| {
        let along = (path((t + 0.04).min(1.0)) - path((t - 0.04).max(0.0))).normalize();
        path(t) + along.perp() * width(t) * 0.85.lerp(-0.15, v)
    })
}

/// An ellipse that a whole texture is laid over.
fn oval(center: Vec2, radii: Vec2, lift: f32, rings: usize) -> Mesh {
    let offset = |u: f32, v: f32| Vec2::from_angle(u * TAU) * v;
    decal(20, rings, lift, |u, v| center + offset(u, v) * radii)
        .edited(|vertex| vertex.uv = 0.5 + offset(vertex.uv.x, vertex.uv.y) * vec2(0.5, -0.5))
}

fn decal(columns: usize, rows: usize, lift: f32, spot: impl Fn(f32, f32) -> Vec2) -> Mesh {
    // Features are unlit, and a shut mouth has no area to take a normal from.
    Mesh::sheet(columns, rows, |u, v| head::point(spot(u, v), lift)).edited(|vertex| vertex.normal = glam::Vec3::Z)
}
