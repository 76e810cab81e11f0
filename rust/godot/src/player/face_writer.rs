//! Writes a face to an avatar's meshes and materials: only what has changed.

use std::sync::Arc;

use glam::Vec4;
use godot::classes::{Material, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::pose::face::Face;

use crate::avatar::{Traits, to_value};

pub struct FaceWriter {
    traits: Arc<Traits>,
    meshes: Vec<Option<Gd<MeshInstance3D>>>,
    /// Each is copied when it first changes, so that avatars that never change it keep sharing it.
    materials: Vec<Vec<Gd<Material>>>,
    properties: Vec<StringName>,
    shapes: Vec<f32>,
    values: Vec<Vec4>,
    /// What was there before: each shape's weight, and each replaced surface's override.
    old_shapes: Vec<f32>,
    old_overrides: Vec<(Gd<MeshInstance3D>, i32, Option<Gd<Material>>)>,
}

impl FaceWriter {
    pub fn new(traits: &Arc<Traits>, skeleton: &Gd<Skeleton3D>, face: &Face) -> Self {
        Self {
            meshes: traits.meshes.iter().map(|path| skeleton.try_get_node_as(path)).collect(),
            materials: vec![Vec::new(); traits.materials.len()],
            properties: traits.values.iter().map(|value| StringName::from(&value.property)).collect(),
            shapes: vec![f32::NAN; traits.shapes.len()],
            values: face.values().to_vec(),
            old_shapes: vec![0.0; traits.shapes.len()],
            old_overrides: Vec::new(),
            traits: traits.clone(),
        }
    }

    /// Puts back all that it changed.
    pub fn release(&mut self) {
        for shape in 0..self.shapes.len() {
            if !self.shapes[shape].is_nan() && self.read_shape(shape).is_some() {
                self.write_shape(shape, self.old_shapes[shape]);
            }
        }
        for (mut mesh, surface, material) in self.old_overrides.drain(..).filter(|old| old.0.is_instance_valid()) {
            mesh.set_surface_override_material(surface, material.as_ref());
        }
    }

    /// Whether something else, such as an AnimationPlayer, has set a shape since the last write.
    pub fn is_overwritten(&self) -> bool {
        let mut written = self.shapes.iter().enumerate().filter(|(_, weight)| !weight.is_nan());
        written.any(|(shape, &weight)| self.read_shape(shape).is_some_and(|found| found != weight))
    }

    /// `None` once its mesh has been freed or replaced.
    fn read_shape(&self, shape: usize) -> Option<f32> {
        let (mesh, index) = self.traits.shapes[shape];
        let mesh = &**self.meshes[mesh].as_ref().filter(|mesh| mesh.is_instance_valid())?;
        (index < mesh.get_blend_shape_count()).then(|| mesh.get_blend_shape_value(index))
    }

    /// Only after `read_shape` has found it.
    fn write_shape(&mut self, shape: usize, weight: f32) {
        let (mesh, index) = self.traits.shapes[shape];
        self.meshes[mesh].iter_mut().for_each(|mesh| mesh.set_blend_shape_value(index, weight));
    }

    /// The face's weights have `influence` in them already.
    pub fn write(&mut self, face: &Face, influence: f32) {
        for (shape, weight) in face.shapes() {
            let Some(found) = self.read_shape(shape) else { continue };
            if found != self.shapes[shape] {
                self.old_shapes[shape] = found;
            }
            self.shapes[shape] = weight + (1.0 - influence) * self.old_shapes[shape];
            if found != self.shapes[shape] {
                self.write_shape(shape, self.shapes[shape]);
            }
        }
        for (index, &value) in face.values().iter().enumerate() {
            if std::mem::replace(&mut self.values[index], value) != value {
                self.write_value(index, value);
            }
        }
    }

    fn write_value(&mut self, index: usize, value: Vec4) {
        let (slot, kind) = (self.traits.values[index].material, self.traits.values[index].kind);
        if self.materials[slot].is_empty() {
            self.materials[slot] = self.own_passes(slot);
        }
        for pass in &mut self.materials[slot] {
            pass.set(&self.properties[index], &to_value(value, kind));
        }
    }

    /// Gives the avatar its own copy of a material, and returns that with its outline pass.
    fn own_passes(&mut self, slot: usize) -> Vec<Gd<Material>> {
        let is_there = |mesh: &Gd<MeshInstance3D>, surface| {
            mesh.is_instance_valid() && surface < mesh.get_surface_override_material_count()
        };
        let surfaces = self.traits.materials[slot].iter().filter_map(|&(mesh, surface)| {
            Some((self.meshes[mesh].clone().filter(|mesh| is_there(mesh, surface))?, surface))
        });
        let mut own = None;
        for (mut mesh, surface) in surfaces {
            let Some(shown) =
                mesh.get_surface_override_material(surface).or_else(|| mesh.get_mesh()?.surface_get_material(surface))
            else {
                continue;
            };
            let own = own.get_or_insert_with(|| {
                let mut copy = shown.duplicate_resource();
                copy.set_next_pass(shown.get_next_pass().map(|pass| pass.duplicate_resource()).as_ref());
                copy
            });
            self.old_overrides.push((mesh.clone(), surface, mesh.get_surface_override_material(surface)));
            mesh.set_surface_override_material(surface, &*own);
        }
        std::iter::successors(own, |material| material.get_next_pass()).take(2).collect()
    }
}
