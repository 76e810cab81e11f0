//! Writes a face to an avatar's meshes and materials, skipping the values that have not changed.

use godot::classes::MeshInstance3D;
use godot::prelude::*;
use odori_motion::avatar::{AvatarDescription, BlendShape};
use odori_motion::pose::face::Face;

use super::direct::Shapes;
use super::material_writer::MaterialWriter;
use crate::assets::avatar::Avatar;

pub struct FaceWriter {
    pub materials: MaterialWriter,
    meshes: Vec<Option<Gd<MeshInstance3D>>>,
    shapes: Vec<Shape>,
    generation: u32,
}

#[derive(Clone, Copy)]
struct Shape {
    /// NaN until it is first written.
    written: f32,
    /// The weight that the shape would have without the dance.
    base: f32,
}

impl FaceWriter {
    pub fn new(avatar: &Avatar) -> Self {
        let description = avatar.asset.description();
        let materials = MaterialWriter::new(description.clone(), &avatar.skeleton);
        Self {
            meshes: materials.meshes.clone(),
            materials,
            shapes: vec![Shape { written: f32::NAN, base: 0.0 }; description.blend_shapes.len()],
            generation: 0,
        }
    }

    /// The face's weights must already be multiplied by `influence`.
    pub fn write(&mut self, description: &AvatarDescription, face: &Face, influence: f32) {
        if std::mem::replace(&mut self.generation, face.generation()) != face.generation() {
            self.restore(description);
        }
        let mut reader = ShapeReader::new(&self.meshes);
        for (index, weight) in face.shapes() {
            let Some((mesh, found)) = reader.read(&description.blend_shapes[index]) else { continue };
            let shape = &mut self.shapes[index];
            if found != shape.written {
                shape.base = found;
            }
            let kept = (1.0 - influence) * shape.base;
            shape.written = match kept != 0.0 && !face.is_set_by_script(index) {
                true => (weight + kept).min(weight.max(kept).max(1.0)),
                false => weight,
            };
            if found != shape.written {
                mesh.set_weight(description.blend_shapes[index].index, shape.written);
            }
        }
        self.materials.write(face.values(), face.clock());
    }

    /// Whether something else, such as an AnimationPlayer, has set a shape since the last write.
    pub fn is_overwritten(&self, description: &AvatarDescription) -> bool {
        let mut driven = self.shapes.iter().zip(&description.blend_shapes).filter(|(shape, _)| !shape.written.is_nan());
        let mut reader = ShapeReader::new(&self.meshes);
        driven.any(|(shape, blend_shape)| reader.read(blend_shape).is_some_and(|(_, found)| found != shape.written))
    }

    /// Restores every blend shape and material that this writer has changed.
    pub fn restore(&mut self, description: &AvatarDescription) {
        let mut reader = ShapeReader::new(&self.meshes);
        for (index, blend_shape) in description.blend_shapes.iter().enumerate() {
            let was_written = !std::mem::replace(&mut self.shapes[index].written, f32::NAN).is_nan();
            if was_written && let Some((mesh, _)) = reader.read(blend_shape) {
                mesh.set_weight(blend_shape.index, self.shapes[index].base);
            }
        }
        self.materials.restore();
    }
}

/// Shapes are in the order of their meshes, so this keeps the last mesh that it has checked.
struct ShapeReader<'a> {
    meshes: &'a [Option<Gd<MeshInstance3D>>],
    last: Option<(usize, Shapes<'a>)>,
}

impl<'a> ShapeReader<'a> {
    fn new(meshes: &'a [Option<Gd<MeshInstance3D>>]) -> Self {
        Self { meshes, last: None }
    }

    /// A blend shape's mesh and its current weight, or `None` once that mesh has been freed or replaced.
    fn read(&mut self, shape: &BlendShape) -> Option<(Shapes<'a>, f32)> {
        let mesh = match self.last {
            Some((index, mesh)) if index == shape.mesh => mesh,
            _ => Shapes::of(self.meshes[shape.mesh].as_ref()?)?,
        };
        self.last = Some((shape.mesh, mesh));
        Some((mesh, mesh.weight(shape.index)?))
    }
}
