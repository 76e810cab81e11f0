//! Carries an avatar's expressions over to meshes that have been combined.

use godot::classes::{Material, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::Expression;

use super::traits::{FaceBuilder, Traits};

/// An avatar's traits, with what their numbers meant before its meshes changed.
pub struct FaceBinds {
    traits: std::sync::Arc<Traits>,
    materials: Vec<Option<Gd<Material>>>,
}

impl FaceBinds {
    pub fn of(traits: &std::sync::Arc<Traits>, skeleton: &Gd<Skeleton3D>) -> Self {
        let material = |surfaces: &Vec<(usize, i32)>| {
            let &(mesh, surface) = surfaces.first()?;
            skeleton.try_get_node_as::<MeshInstance3D>(&traits.meshes[mesh])?.get_active_material(surface)
        };
        Self { traits: traits.clone(), materials: traits.materials.iter().map(material).collect() }
    }

    /// Whether an expression changes it.
    pub fn changes(&self, material: &Gd<Material>) -> bool {
        self.materials.iter().flatten().any(|own| own == material)
    }

    /// Shapes are found by name, since combining merges those of one name.
    pub fn rebind(&self, root: &Gd<Node>, skeleton: &Gd<Skeleton3D>) -> Traits {
        let (mut face, old) = (FaceBuilder::new(root, skeleton), &self.traits);
        for expression in old.face.expressions() {
            let named = |&(shape, weight): &(usize, f32)| {
                face.shapes_named(old.face.shape_name(shape)).map(move |shape| (shape, weight))
            };
            let mut shapes: Vec<_> = expression.shapes.iter().flat_map(named).collect();
            shapes.sort_by_key(|bind| bind.0);
            shapes.dedup_by_key(|bind| bind.0);
            let values = expression.values.iter().filter_map(|&(value, target)| {
                let value = &old.values[value];
                Some((face.value(self.materials[value.material].as_ref()?, &value.property)?, target))
            });
            let values = values.collect();
            face.expressions.push(Expression { shapes, values, ..expression.clone() });
        }
        Traits { springs: old.springs.clone(), ..face.finish(old.gaze, Default::default(), old.meta.clone()) }
    }
}
