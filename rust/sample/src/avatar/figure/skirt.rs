//! A pleated skirt over a frill, hung from a ring of spring chains.

use std::f32::consts::TAU;

use glam::{Vec3, vec3};

use super::Part;
use super::skinning::blend;
use crate::avatar::bones::{Bones, Side};
use crate::avatar::materials::Material;
use crate::avatar::palette::Swatch;
use crate::model::mesh::Mesh;
use crate::model::ramp;
use crate::model::shapes::spline;

pub const PANELS: usize = 8;

const PLEATS: usize = 20;
/// Half width, height and half depth, from the waistband to the hem.
const PROFILE: [Vec3; 5] = [
    vec3(0.076, 0.865, 0.063),
    vec3(0.1, 0.795, 0.086),
    vec3(0.15, 0.72, 0.13),
    vec3(0.188, 0.645, 0.168),
    vec3(0.212, 0.57, 0.193),
];

pub fn panel_name(panel: usize) -> String {
    format!("sukaato{panel}")
}

pub fn panel_joints(panel: usize) -> [Vec3; 3] {
    [0.25, 0.625, 1.0].map(|down| cloth(panel as f32 / PANELS as f32, down, 1.0))
}

pub fn skirt(bones: &Bones) -> Part {
    let fold = |u: f32, count: usize| (u * count as f32 * TAU).cos();
    // Each face of a pleat is a sheet of its own, for a crisp crease.
    let pleat = |face: usize| {
        let turns = |u: f32| (face as f32 + u) / (PLEATS * 2) as f32;
        Mesh::sheet(1, 8, |u, v| cloth(turns(u), v, 1.0 + 0.045 * ramp(0.1, 0.5, v) * fold(turns(u), PLEATS)))
            .edited(|vertex| vertex.uv.x = turns(vertex.uv.x))
    };
    let pleated = (0..PLEATS * 2).map(pleat).collect();
    let frill = Mesh::sheet(PLEATS * 4, 1, |u, v| {
        let wave = v * fold(u, PLEATS);
        cloth(u, 0.96 + 0.04 * v, 0.9 + 0.06 * v + 0.03 * wave) - Vec3::Y * (0.022 * v + 0.005 * wave)
    });
    let frill = frill.edited(|vertex| vertex.uv.y = 0.96 + 0.04 * vertex.uv.y);
    let mesh =
        Mesh::from_iter([skin(pleated, bones).painted(Swatch::Skirt), skin(frill, bones).painted(Swatch::Blouse)]);
    Part::plain(Material::Outfit, mesh)
}

fn cloth(turns: f32, down: f32, flare: f32) -> Vec3 {
    let (sin, cos) = (turns * TAU).sin_cos();
    spline(&PROFILE, down) * vec3(sin * flare, 1.0, cos * flare)
}

/// The thighs take a share, so that the skirt gives way to them even where springs are off.
fn skin(mesh: Mesh, bones: &Bones) -> Mesh {
    let strands: Vec<_> = (0..PANELS).map(|panel| bones.strand(&panel_name(panel))).collect();
    let [hips, spine] = ["koshi", "sebone"].map(|name| bones.index(name));
    let [left, right] = Side::BOTH.map(|side| bones.index(&side.node("momo")));
    mesh.edited(|vertex| {
        let (round, down) = (vertex.uv.x * PANELS as f32, vertex.uv.y);
        let legs = 0.5 * ramp(0.3, 0.8, down);
        let leftward = ramp(-0.05, 0.05, vertex.position.x);
        vertex.influences = vec![(left, legs * leftward), (right, legs * (1.0 - leftward))];
        for (panel, share) in [(round as usize, 1.0 - round.fract()), (round as usize + 1, round.fract())] {
            let strand = &strands[panel % PANELS];
            let chain = blend(spine, &[(hips, 0.0, 0.2), (strand[0], 0.2, 0.4), (strand[1], 0.55, 0.75)], down);
            vertex.influences.extend(chain.iter().map(|&(bone, weight)| (bone, weight * share * (1.0 - legs))));
        }
    })
}
