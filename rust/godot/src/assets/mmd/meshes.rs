//! Turns an MMD model's surfaces and sparse morphs into an engine mesh.

use godot::classes::mesh::{BlendShapeMode, PrimitiveType};
use godot::classes::{ArrayMesh, Material};
use godot::prelude::*;
use odori_scene::model::mmd::MmdMesh;

use crate::assets::surfaces;

pub fn build(given: &MmdMesh, materials: &[Gd<Material>]) -> Gd<ArrayMesh> {
    let mut mesh = ArrayMesh::new_gd();
    mesh.set_blend_shape_mode(BlendShapeMode::NORMALIZED);
    for shape in &given.shapes {
        mesh.add_blend_shape(&shape.name);
    }
    for (index, surface) in (0..).zip(&given.surfaces) {
        let (arrays, shapes) = surfaces::arrays(&surface.geometry, given.shapes.iter().map(|shape| &shape.offsets));
        mesh.add_surface_from_arrays_ex(PrimitiveType::TRIANGLES, &arrays).blend_shapes(&shapes).done();
        mesh.surface_set_name(index, &materials[surface.material].get_name());
        mesh.surface_set_material(index, &materials[surface.material]);
    }
    mesh
}
