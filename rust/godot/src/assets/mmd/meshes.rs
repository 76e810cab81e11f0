//! Turns an MMD model's surfaces and sparse morphs into an engine mesh.

use glam::{Vec2, Vec3};
use godot::classes::mesh::{ArrayType, BlendShapeMode, PrimitiveType};
use godot::classes::{ArrayMesh, Material};
use godot::prelude::*;
use odori_scene::model::mmd::{MmdMesh, MmdSurface};

use crate::assets::skin::make_whole;
use crate::convert::ToEngine;

pub fn build(given: &MmdMesh, materials: &[Gd<Material>]) -> Gd<ArrayMesh> {
    let mut mesh = ArrayMesh::new_gd();
    mesh.set_blend_shape_mode(BlendShapeMode::NORMALIZED);
    for shape in &given.shapes {
        mesh.add_blend_shape(&shape.name);
    }
    for (index, surface) in (0..).zip(&given.surfaces) {
        let normals = vectors(&surface.normals);
        let mut shapes = Array::<AnyArray>::new();
        for shape in &given.shapes {
            let mut positions = surface.positions.clone();
            for &(vertex, offset) in &shape.offsets {
                positions[vertex] += offset;
            }
            shapes.push(geometry(&positions, &normals).upcast_any_array());
        }
        mesh.add_surface_from_arrays_ex(PrimitiveType::TRIANGLES, &arrays(surface, &normals))
            .blend_shapes(&shapes)
            .done();
        mesh.surface_set_name(index, &materials[surface.material].get_name());
        mesh.surface_set_material(index, &materials[surface.material]);
    }
    mesh
}

fn vectors(given: &[Vec3]) -> Variant {
    given.iter().map(|vector| vector.engine()).collect::<PackedVector3Array>().to_variant()
}

fn geometry(positions: &[Vec3], normals: &Variant) -> VarArray {
    let mut arrays = VarArray::new();
    arrays.resize(ArrayType::MAX.ord() as usize, &Variant::nil());
    arrays.set(ArrayType::VERTEX.ord() as usize, &vectors(positions));
    arrays.set(ArrayType::NORMAL.ord() as usize, normals);
    arrays
}

fn arrays(surface: &MmdSurface, normals: &Variant) -> VarArray {
    let uvs = |uvs: &[Vec2]| uvs.iter().map(|uv| Vector2::new(uv.x, uv.y)).collect::<PackedVector2Array>().to_variant();
    let mut arrays = geometry(&surface.positions, normals);
    let mut set = |kind: ArrayType, array: Variant| arrays.set(kind.ord() as usize, &array);
    set(ArrayType::TEX_UV, uvs(&surface.uvs));
    set(ArrayType::TEX_UV2, uvs(&surface.second_uvs));
    set(ArrayType::INDEX, PackedInt32Array::from(&surface.indices[..]).to_variant());
    if !surface.bones.is_empty() {
        let mut weights = surface.weights.clone();
        make_whole(&mut weights, surface.positions.len());
        set(ArrayType::BONES, PackedInt32Array::from(&surface.bones[..]).to_variant());
        set(ArrayType::WEIGHTS, PackedFloat32Array::from(weights).to_variant());
    }
    arrays
}
