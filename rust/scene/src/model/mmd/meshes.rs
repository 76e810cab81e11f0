//! Splits a model into meshes. The engine stores every blend shape of a mesh for all of its vertices, so the triangles
//! that morphs move get meshes of their own, with only the shapes that reach them.

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::{Vec2, Vec3};
use odori_motion::METRES_PER_UNIT;
use odori_motion::avatar::mmd::UniqueNames;
use odori_motion::formats::mmd_model::{MmdModel, Offsets};
use serde::{Deserialize, Serialize};

use super::uv_morphs::UvMorphs;
use crate::limits::{Limits, too_large};
use crate::model::{Geometry, ShapeOffsets};

/// The engine's limit for one mesh.
const MAX_SURFACES: usize = 256;
/// What the engine stores for a vertex, and for a vertex of each blend shape.
const VERTEX_BYTES: u64 = 64;
const SHAPE_VERTEX_BYTES: u64 = 20;
/// Another mesh is another draw call, so a material's moving triangles are split again only to save this much.
const MIN_SAVING: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
pub struct MmdMesh {
    pub name: String,
    /// There is just one if the mesh has shapes.
    pub surfaces: Vec<MmdSurface>,
    pub shapes: Vec<MmdShape>,
}

#[derive(Serialize, Deserialize)]
pub struct MmdSurface {
    pub material: usize,
    /// In metres. A second UV is the vertex's first entry in its material's table of UV morphs, and its edge's scale.
    pub geometry: Geometry,
}

#[derive(Serialize, Deserialize)]
pub struct MmdShape {
    pub morph: usize,
    /// The same in every mesh, and no other morph's.
    pub name: String,
    pub offsets: ShapeOffsets,
}

impl MmdMesh {
    pub fn shape_bytes(&self) -> u64 {
        SHAPE_VERTEX_BYTES * self.shapes.len() as u64 * self.vertex_count()
    }

    pub fn bytes(&self) -> u64 {
        VERTEX_BYTES * self.vertex_count() + self.shape_bytes()
    }

    fn vertex_count(&self) -> u64 {
        self.surfaces.iter().map(|surface| surface.geometry.positions.len() as u64).sum()
    }
}

type Triangle = [u32; 3];

pub fn split(model: &MmdModel, uv_morphs: &[UvMorphs], limits: &Limits) -> Result<Vec<MmdMesh>, String> {
    let (moves, mut names) = (Moves::of(model), UniqueNames::default());
    let names: Vec<_> = model.morphs.iter().map(|morph| names.take(&morph.name)).collect();
    let (mut still, mut morphing, mut bytes) = (Vec::new(), Vec::new(), 0);
    for (index, material) in model.materials.iter().enumerate() {
        let (moving, fixed): (Vec<_>, Vec<_>) =
            material.triangles.iter().partition(|triangle| moves.count(triangle) > 0);
        if !fixed.is_empty() {
            still.push(surface(model, index, &fixed, &uv_morphs[index]).0);
        }
        for part in moves.light_and_heavy(moving).into_iter().filter(|part| !part.is_empty()) {
            let (surface, vertices) = surface(model, index, &part, &uv_morphs[index]);
            let mut offsets = BTreeMap::<usize, Vec<_>>::new();
            for (own, &vertex) in vertices.iter().enumerate() {
                for &(morph, offset) in &moves.0[vertex as usize] {
                    offsets.entry(morph).or_default().push((own, offset * METRES_PER_UNIT));
                }
            }
            let shapes = offsets.into_iter().map(|(morph, positions)| MmdShape {
                morph,
                name: names[morph].clone(),
                offsets: ShapeOffsets { positions, ..ShapeOffsets::default() },
            });
            let name = format!("Morphs{}", morphing.len() + 1);
            let mesh = MmdMesh { name, surfaces: vec![surface], shapes: shapes.collect() };
            bytes += mesh.bytes();
            if bytes > limits.inflated_bytes {
                return Err(format!(
                    "with its morphs unpacked {}",
                    too_large(limits.inflated_bytes, "inflated_size_mb")
                ));
            }
            morphing.push(mesh);
        }
    }

    let mut meshes = Vec::new();
    while !still.is_empty() {
        let name = if meshes.is_empty() { "Mesh".into() } else { format!("Mesh{}", meshes.len() + 1) };
        meshes.push(MmdMesh {
            name,
            surfaces: still.drain(..still.len().min(MAX_SURFACES)).collect(),
            shapes: Vec::new(),
        });
    }
    meshes.append(&mut morphing);
    Ok(meshes)
}

/// Also returns the model's index of each of the surface's vertices.
fn surface(model: &MmdModel, material: usize, triangles: &[Triangle], uv_morphs: &UvMorphs) -> (MmdSurface, Vec<u32>) {
    let (mut surface, mut vertices) = (Geometry::default(), Vec::new());
    let mut own_indices = HashMap::new();
    for &index in triangles.as_flattened() {
        surface.indices.push(*own_indices.entry(index).or_insert_with(|| {
            vertices.push(index);
            vertices.len() as i32 - 1
        }));
    }
    for index in &vertices {
        let (vertex, start) = (&model.vertices[*index as usize], uv_morphs.starts.get(index).copied().unwrap_or(0));
        surface.positions.push(vertex.position * METRES_PER_UNIT);
        surface.normals.push(vertex.normal);
        surface.uvs.push(vertex.uv);
        surface.second_uvs.push(Vec2::new(start as f32, vertex.edge_scale));
        if !model.bones.is_empty() {
            surface.bones.extend(vertex.bones.map(i32::from));
            surface.weights.extend(vertex.weights);
        }
    }
    (MmdSurface { material, geometry: surface }, vertices)
}

/// For each vertex, the morphs that move it, and how far.
struct Moves(Vec<Vec<(usize, Vec3)>>);

impl Moves {
    fn of(model: &MmdModel) -> Self {
        let mut moves = vec![Vec::new(); model.vertices.len()];
        for (number, morph) in model.morphs.iter().enumerate() {
            let Offsets::Vertex(offsets) = &morph.offsets else { continue };
            // Exporters list many vertices that a morph leaves where they are.
            for &(vertex, offset) in offsets.iter().filter(|offset| offset.1.length_squared() > 1e-10) {
                moves[vertex].push((number, offset));
            }
        }
        Self(moves)
    }

    fn count(&self, triangle: &Triangle) -> usize {
        triangle.iter().map(|&vertex| self.0[vertex as usize].len()).max().unwrap_or(0)
    }

    /// Separates the triangles that few morphs move from those that many do, such as a body's from its face's, if that
    /// saves enough. Each part keeps the file's order, in which blended triangles are meant to be drawn.
    fn light_and_heavy(&self, triangles: Vec<Triangle>) -> [Vec<Triangle>; 2] {
        let mut sorted = triangles.clone();
        sorted.sort_by_key(|triangle| self.count(triangle));
        let (light, heavy) = (self.running_bytes(sorted.iter()), self.running_bytes(sorted.iter().rev()));
        let cuts = (1..sorted.len()).filter(|&at| self.count(&sorted[at - 1]) < self.count(&sorted[at]));
        let bytes = |at: usize| light[at] + heavy[sorted.len() - at];
        let best = cuts.min_by_key(|&at| bytes(at)).filter(|&at| bytes(at) + MIN_SAVING < bytes(0));
        let least_heavy = best.map_or(0, |at| self.count(&sorted[at]));
        triangles.into_iter().partition::<Vec<_>, _>(|triangle| self.count(triangle) < least_heavy).into()
    }

    /// What the blend shapes of the first triangles take, for each number of them from 0.
    fn running_bytes<'a>(&self, triangles: impl Iterator<Item = &'a Triangle>) -> Vec<u64> {
        let (mut vertices, mut morphs, mut bytes) = (HashSet::new(), HashSet::new(), vec![0]);
        for triangle in triangles {
            for &vertex in triangle {
                if vertices.insert(vertex) {
                    morphs.extend(self.0[vertex as usize].iter().map(|own| own.0));
                }
            }
            bytes.push(SHAPE_VERTEX_BYTES * vertices.len() as u64 * morphs.len() as u64);
        }
        bytes
    }
}
