//! Turns geometry and its sparse blend shapes into the arrays of an engine mesh's surface.

use glam::{Vec2, Vec3, Vec4};
use godot::classes::mesh::ArrayType;
use godot::prelude::*;
use odori_scene::model::{Geometry, ShapeOffsets};

use super::skin::make_whole;
use crate::convert::ToEngine;

/// Returns the surface's arrays, and those of each blend shape.
pub fn arrays<'a>(geometry: &Geometry, shapes: impl Iterator<Item = &'a ShapeOffsets>) -> (VarArray, Array<AnyArray>) {
    let rest = Shape {
        positions: geometry.positions.iter().map(|position| position.engine()).collect(),
        normals: geometry.normals.iter().map(|normal| normal.engine()).collect(),
        tangents: geometry.tangents.iter().flat_map(Vec4::to_array).collect(),
    };
    let uvs = |uvs: &[Vec2]| uvs.iter().map(|uv| Vector2::new(uv.x, uv.y)).collect::<PackedVector2Array>();
    let colors = geometry.colors.iter().map(|color| Color::from_rgba(color.x, color.y, color.z, color.w));
    let mut weights = geometry.weights.clone();
    make_whole(&mut weights, geometry.positions.len());

    let mut arrays = rest.arrays();
    set(&mut arrays, ArrayType::TEX_UV, &uvs(&geometry.uvs));
    set(&mut arrays, ArrayType::TEX_UV2, &uvs(&geometry.second_uvs));
    set(&mut arrays, ArrayType::COLOR, &colors.collect());
    set(&mut arrays, ArrayType::BONES, &geometry.bones.as_slice().into());
    set(&mut arrays, ArrayType::WEIGHTS, &weights.as_slice().into());
    set(&mut arrays, ArrayType::INDEX, &geometry.indices.as_slice().into());
    (arrays, shapes.map(|offsets| rest.moved(offsets).arrays().upcast_any_array()).collect())
}

struct Shape {
    positions: PackedVector3Array,
    normals: PackedVector3Array,
    tangents: PackedFloat32Array,
}

impl Shape {
    fn moved(&self, offsets: &ShapeOffsets) -> Self {
        let mut tangents = self.tangents.clone();
        for &(vertex, offset) in &offsets.tangents {
            for axis in 0..3 {
                tangents[4 * vertex + axis] += offset[axis];
            }
        }
        Self {
            positions: moved(&self.positions, &offsets.positions),
            normals: moved(&self.normals, &offsets.normals),
            tangents,
        }
    }

    fn arrays(&self) -> VarArray {
        let mut arrays = VarArray::new();
        arrays.resize(ArrayType::MAX.ord() as usize, &Variant::nil());
        set(&mut arrays, ArrayType::VERTEX, &self.positions);
        set(&mut arrays, ArrayType::NORMAL, &self.normals);
        set(&mut arrays, ArrayType::TANGENT, &self.tangents);
        arrays
    }
}

/// With no offsets, the result shares its memory with `vectors`.
fn moved(vectors: &PackedVector3Array, offsets: &[(usize, Vec3)]) -> PackedVector3Array {
    let mut moved = vectors.clone();
    if !offsets.is_empty() {
        let moved = moved.as_mut_slice();
        for &(vertex, offset) in offsets {
            moved[vertex] += offset.engine();
        }
    }
    moved
}

/// The engine wants a list that a surface lacks to be null.
fn set<T: godot::meta::PackedElement>(arrays: &mut VarArray, kind: ArrayType, list: &PackedArray<T>) {
    if !list.is_empty() {
        arrays.set(kind.ord() as usize, &list.to_variant());
    }
}
