//! Carries an avatar's description over to meshes that have been combined.

use std::sync::Arc;

use godot::classes::{self, MeshInstance3D};
use godot::prelude::*;
use odori_motion::avatar::{AvatarDescription, Expression, Material};

use super::builder::{DescriptionBuilder, KnownMaterial};
use super::{Avatar, reference};

/// What the indices in an avatar's description meant before its meshes changed.
pub struct OriginalMeshes {
    avatar: Avatar,
    description: Arc<AvatarDescription>,
    materials: Vec<Option<Gd<classes::Material>>>,
}

impl OriginalMeshes {
    pub fn of(avatar: &Avatar) -> Self {
        let description = avatar.asset.description().clone();
        let shown = |material: &Material| {
            let surface = material.surfaces.first()?;
            let mesh = avatar.skeleton.try_get_node_as::<MeshInstance3D>(&description.meshes[surface.mesh])?;
            mesh.get_active_material(surface.index)
        };
        Self { avatar: avatar.clone(), materials: description.materials.iter().map(shown).collect(), description }
    }

    pub fn description_of(&self, material: &Gd<classes::Material>) -> Option<&Material> {
        self.description.materials.get(self.materials.iter().position(|own| own.as_ref() == Some(material))?)
    }

    /// Whether any expression changes this material.
    pub fn is_animated(&self, material: &Gd<classes::Material>) -> bool {
        self.description.material_values.iter().any(|value| self.materials[value.material].as_ref() == Some(material))
    }

    /// Rebuilds and stores the description for the avatar's current meshes. Blend shapes are matched by name, since
    /// combining merges shapes that have the same name.
    pub fn rebind(mut self) {
        let old = &*self.description;
        let known = self.materials.iter().zip(&old.materials);
        let known: Vec<KnownMaterial> =
            known.filter_map(|(own, material)| Some((own.clone()?, material.clone()))).collect();
        let mut builder =
            DescriptionBuilder::new(&self.avatar.root, &self.avatar.skeleton, old.skeleton.clone(), &known);
        for expression in &old.expressions {
            let mut shapes = Vec::new();
            for (index, shape) in builder.description.blend_shapes.iter().enumerate() {
                let bind = expression.shapes.iter().find(|&&(own, _)| old.blend_shapes[own].name == shape.name);
                shapes.extend(bind.map(|&(_, weight)| (index, weight)));
            }
            let [values, factors] = [&expression.values, &expression.factors].map(|changes| {
                let rebound = changes.iter().filter_map(|&(value, change)| {
                    let value = &old.material_values[value];
                    Some((builder.value_with_base(self.materials[value.material].as_ref()?, value)?, change))
                });
                rebound.collect()
            });
            builder.description.expressions.push(Expression { shapes, values, factors, ..expression.clone() });
        }
        let description = AvatarDescription {
            gaze: old.gaze,
            constraints: old.constraints.clone(),
            spring_joints: old.spring_joints.clone(),
            colliders: old.colliders.clone(),
            meta: old.meta.clone(),
            mmd: old.mmd.clone(),
            ..builder.description
        };
        reference::store(description, &mut self.avatar.skeleton);
    }
}
