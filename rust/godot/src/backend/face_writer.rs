//! Writes a face to an avatar's meshes and materials, skipping the values that have not changed.

use glam::Vec4;
use godot::classes::{Material, MeshInstance3D};
use godot::prelude::*;
use odori_motion::avatar::{AvatarDescription, BlendShape};
use odori_motion::pose::face::Face;

use crate::assets::avatar::{Avatar, to_value};
use crate::convert::meta_of;

/// Metadata on a material that was copied for one avatar. It holds the id of that avatar's skeleton, and the override
/// that the copy replaced.
const COPY_META: &str = "odori_copy";

pub struct FaceWriter {
    skeleton: InstanceId,
    meshes: Vec<Option<Gd<MeshInstance3D>>>,
    shapes: Vec<Shape>,
    /// Each material value's property, with what it was last set to.
    values: Vec<(StringName, Vec4)>,
    /// A material is copied when it first changes, so that avatars that never change it keep sharing it.
    copies: Vec<MaterialCopy>,
    generation: u32,
}

#[derive(Clone, Copy)]
struct Shape {
    /// NaN until it is first written.
    written: f32,
    /// The weight that the shape would have without the dance.
    base: f32,
}

struct MaterialCopy {
    material: usize,
    /// The material and its outline.
    passes: Vec<Gd<Material>>,
    /// Each surface that uses the copy, with the override that the surface had before.
    surfaces: Vec<(Gd<MeshInstance3D>, i32, Option<Gd<Material>>)>,
}

impl FaceWriter {
    pub fn new(avatar: &Avatar) -> Self {
        let description = avatar.asset.description();
        let writer = Self {
            skeleton: avatar.skeleton.instance_id(),
            meshes: description.meshes.iter().map(|path| avatar.skeleton.try_get_node_as(path)).collect(),
            shapes: vec![Shape { written: f32::NAN, base: 0.0 }; description.blend_shapes.len()],
            values: description.material_values.iter().map(|value| ((&value.property).into(), value.base)).collect(),
            copies: Vec::new(),
            generation: 0,
        };
        writer.drop_borrowed_copies(description);
        writer
    }

    /// Removes material copies that belong to another avatar. A duplicate inherits its original's copies, and would
    /// show the original's expressions.
    fn drop_borrowed_copies(&self, description: &AvatarDescription) {
        for value in &description.material_values {
            for (mut mesh, surface) in self.surfaces(description, value.material) {
                let shown = mesh.get_surface_override_material(surface);
                let Some(mark) = shown.and_then(|shown| meta_of::<VarArray>(&shown, COPY_META)) else { continue };
                if mark.get(0) != Some(self.skeleton.to_i64().to_variant()) {
                    let replaced = mark.get(1).and_then(|replaced| replaced.try_to::<Gd<Material>>().ok());
                    mesh.set_surface_override_material(surface, replaced.as_ref());
                }
            }
        }
    }

    /// The face's weights must already be multiplied by `influence`.
    pub fn write(&mut self, description: &AvatarDescription, face: &Face, influence: f32) {
        if std::mem::replace(&mut self.generation, face.generation()) != face.generation() {
            self.restore(description);
        }
        for (index, weight) in face.shapes() {
            let Some(found) = self.read_shape(&description.blend_shapes[index]) else { continue };
            let shape = &mut self.shapes[index];
            if found != shape.written {
                shape.base = found;
            }
            shape.written = weight + (1.0 - influence) * shape.base;
            if found != shape.written {
                self.write_shape(&description.blend_shapes[index], self.shapes[index].written);
            }
        }
        for (index, &value) in face.values().iter().enumerate() {
            if std::mem::replace(&mut self.values[index].1, value) != value {
                self.write_value(description, index, value);
            }
        }
    }

    /// Whether something else, such as an AnimationPlayer, has set a shape since the last write.
    pub fn is_overwritten(&self, description: &AvatarDescription) -> bool {
        let mut driven = self.shapes.iter().zip(&description.blend_shapes).filter(|(shape, _)| !shape.written.is_nan());
        driven.any(|(shape, blend_shape)| self.read_shape(blend_shape).is_some_and(|found| found != shape.written))
    }

    /// Restores every blend shape and material that this writer has changed.
    pub fn restore(&mut self, description: &AvatarDescription) {
        for (index, blend_shape) in description.blend_shapes.iter().enumerate() {
            let was_written = !std::mem::replace(&mut self.shapes[index].written, f32::NAN).is_nan();
            if was_written && self.read_shape(blend_shape).is_some() {
                self.write_shape(blend_shape, self.shapes[index].base);
            }
        }
        for (mut mesh, surface, replaced) in self.copies.drain(..).flat_map(|copy| copy.surfaces) {
            if has_surface(&mesh, surface) {
                mesh.set_surface_override_material(surface, replaced.as_ref());
            }
        }
        for ((_, written), value) in self.values.iter_mut().zip(&description.material_values) {
            *written = value.base;
        }
    }

    /// A blend shape's current weight, or `None` once its mesh has been freed or replaced.
    fn read_shape(&self, shape: &BlendShape) -> Option<f32> {
        let mesh = &**self.meshes[shape.mesh].as_ref().filter(|mesh| mesh.is_instance_valid())?;
        (shape.index < mesh.get_blend_shape_count()).then(|| mesh.get_blend_shape_value(shape.index))
    }

    /// Call this only after `read_shape` has confirmed that the shape still exists.
    fn write_shape(&mut self, shape: &BlendShape, weight: f32) {
        if let Some(mesh) = &mut self.meshes[shape.mesh] {
            mesh.set_blend_shape_value(shape.index, weight);
        }
    }

    fn write_value(&mut self, description: &AvatarDescription, index: usize, value: Vec4) {
        let described = &description.material_values[index];
        let copy = self.copies.iter().position(|copy| copy.material == described.material).unwrap_or_else(|| {
            self.copies.push(self.copy_material(description, described.material));
            self.copies.len() - 1
        });
        for pass in &mut self.copies[copy].passes {
            pass.set(&self.values[index].0, &to_value(value, described.kind));
        }
    }

    fn copy_material(&self, description: &AvatarDescription, material: usize) -> MaterialCopy {
        let (mut own, mut surfaces) = (None, Vec::new());
        for (mut mesh, surface) in self.surfaces(description, material) {
            let replaced = mesh.get_surface_override_material(surface);
            let Some(shown) = replaced.clone().or_else(|| mesh.get_mesh()?.surface_get_material(surface)) else {
                continue;
            };
            let own = own.get_or_insert_with(|| {
                let mut copy = shown.duplicate_resource();
                copy.set_next_pass(shown.get_next_pass().map(|pass| pass.duplicate_resource()).as_ref());
                copy.set_meta(COPY_META, &varray![self.skeleton.to_i64(), &replaced.to_variant()].to_variant());
                copy
            });
            mesh.set_surface_override_material(surface, &*own);
            surfaces.push((mesh, surface, replaced));
        }
        let passes = std::iter::successors(own, |pass| pass.get_next_pass()).take(2).collect();
        MaterialCopy { material, passes, surfaces }
    }

    /// The surfaces of a material that still exist.
    fn surfaces(&self, description: &AvatarDescription, material: usize) -> Vec<(Gd<MeshInstance3D>, i32)> {
        let surfaces = description.materials[material].surfaces.iter();
        let surfaces = surfaces.filter_map(|surface| {
            Some((
                self.meshes[surface.mesh].as_ref().filter(|mesh| has_surface(mesh, surface.index))?.clone(),
                surface.index,
            ))
        });
        surfaces.collect()
    }
}

fn has_surface(mesh: &Gd<MeshInstance3D>, surface: i32) -> bool {
    mesh.is_instance_valid() && surface < mesh.get_surface_override_material_count()
}
