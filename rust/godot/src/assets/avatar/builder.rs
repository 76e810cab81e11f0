//! Numbers an avatar's meshes, blend shapes and materials, so that an importer can refer to them.

use godot::classes::{self, ArrayMesh, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::{AvatarDescription, BlendShape, Material, MaterialValue, Skeleton, Surface};

use super::materials::{describe_material, to_vector, with_passes};
use crate::convert::find_all;

/// An engine material and its description.
pub type KnownMaterial = (Gd<classes::Material>, Material);

pub struct DescriptionBuilder {
    pub description: AvatarDescription,
    /// `meshes` and `materials` have the same order as the description's lists.
    pub meshes: Vec<Gd<MeshInstance3D>>,
    pub materials: Vec<Gd<classes::Material>>,
}

impl DescriptionBuilder {
    /// Lists the meshes under `root`, with their blend shapes and materials. A material that is not in `known` is
    /// described from its own properties.
    pub fn new(root: &Gd<Node>, skeleton: &Gd<Skeleton3D>, bones: Skeleton, known: &[KnownMaterial]) -> Self {
        let description = AvatarDescription { skeleton: bones, ..AvatarDescription::default() };
        let mut builder = Self { description, meshes: Vec::new(), materials: Vec::new() };
        for instance in find_all::<MeshInstance3D>(root) {
            builder.add_mesh(&instance, known);
            builder.description.meshes.push(skeleton.get_path_to(&instance).to_string());
            builder.meshes.push(instance);
        }
        builder
    }

    fn add_mesh(&mut self, instance: &Gd<MeshInstance3D>, known: &[KnownMaterial]) {
        let (Some(mesh), mesh_index) = (instance.get_mesh(), self.meshes.len()) else { return };
        for index in 0..instance.get_surface_override_material_count() {
            if let Some(material) = mesh.surface_get_material(index) {
                let material = self.find_or_add_material(material, known);
                self.description.materials[material].surfaces.push(Surface { mesh: mesh_index, index });
            }
        }
        let Ok(mesh) = mesh.try_cast::<ArrayMesh>() else { return };
        for index in 0..mesh.get_blend_shape_count() {
            let name = mesh.get_blend_shape_name(index).to_string();
            self.description.blend_shapes.push(BlendShape { name, mesh: mesh_index, index });
        }
    }

    fn find_or_add_material(&mut self, material: Gd<classes::Material>, known: &[KnownMaterial]) -> usize {
        if let Some(index) = self.materials.iter().position(|own| *own == material) {
            return index;
        }
        self.description.materials.push(match known.iter().find(|(own, _)| *own == material) {
            Some((_, described)) => with_passes(described.clone(), &material),
            None => describe_material(&material),
        });
        self.materials.push(material);
        self.materials.len() - 1
    }

    /// The description's index of one of a mesh's blend shapes.
    pub fn shape(&self, instance: &Gd<MeshInstance3D>, index: i32) -> Option<usize> {
        let mesh = self.meshes.iter().position(|own| own == instance)?;
        self.description.blend_shapes.binary_search_by_key(&(mesh, index), |shape| (shape.mesh, shape.index)).ok()
    }

    /// The description's index of a material's value. `None` if no mesh shows the material, or it has no such value.
    pub fn value(&mut self, material: &Gd<classes::Material>, property: &str) -> Option<usize> {
        let (base, kind) = to_vector(&material.get(property))?;
        self.value_with_base(material, &MaterialValue { material: 0, property: property.into(), kind, base })
    }

    /// Like `value`, for one that has been described before. Its index of the material is ignored.
    pub fn value_with_base(&mut self, material: &Gd<classes::Material>, known: &MaterialValue) -> Option<usize> {
        let material = self.materials.iter().position(|own| own == material)?;
        let values = &mut self.description.material_values;
        if let Some(index) = values.iter().position(|own| own.material == material && own.property == known.property) {
            return Some(index);
        }
        values.push(MaterialValue { material, ..known.clone() });
        Some(values.len() - 1)
    }
}
