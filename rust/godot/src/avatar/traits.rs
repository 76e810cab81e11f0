//! What an avatar has besides its body: face, gaze and springs.

use std::sync::Arc;

use glam::Vec4;
use godot::classes::{ArrayMesh, Material, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::GazeModel;
use odori_motion::avatar::SpringModel;
use odori_motion::avatar::{Expression, FaceModel};

use odori_scene::model::Meta;

use crate::convert::subtree;

const META: &str = "odori_traits";

/// It is the same for every copy of a model, so nodes are named by their paths from the skeleton.
#[derive(Default)]
pub struct Traits {
    pub face: Arc<FaceModel>,
    pub meshes: Vec<String>,
    /// For each of the face's shapes, its mesh and its index there.
    pub shapes: Vec<(usize, i32)>,
    /// For each material that changes, the meshes and surfaces that show it.
    pub materials: Vec<Vec<(usize, i32)>>,
    /// For each of the face's values.
    pub values: Vec<MaterialValue>,
    pub gaze: Option<GazeModel>,
    pub springs: Arc<SpringModel>,
    pub meta: Option<Meta>,
}

pub struct MaterialValue {
    pub material: usize,
    pub property: String,
    pub kind: VariantType,
}

/// Carries the traits of a model that Odori loaded to each of its copies. Saving stores nothing of them.
#[derive(GodotClass)]
#[class(base = Resource, init, tool, internal)]
struct OdoriTraits {
    traits: Option<Arc<Traits>>,
}

impl Traits {
    pub fn store_on(self, skeleton: &mut Gd<Skeleton3D>) {
        skeleton.set_meta(META, &Gd::from_object(OdoriTraits { traits: Some(Arc::new(self)) }).to_variant());
    }

    pub fn stored_on(skeleton: &Gd<Skeleton3D>) -> Option<Arc<Self>> {
        let holder = skeleton.has_meta(META).then(|| skeleton.get_meta(META))?.try_to::<Gd<OdoriTraits>>().ok()?;
        holder.bind().traits.clone()
    }
}

/// Colours are blended as linear ones, which is what VRM specifies.
pub fn to_vector(value: &Variant) -> Option<Vec4> {
    Some(match value.get_type() {
        VariantType::COLOR => {
            let Color { r, g, b, a } = value.to::<Color>().srgb_to_linear();
            Vec4::new(r, g, b, a)
        }
        VariantType::VECTOR4 => value.to::<Vector4>().to_array().into(),
        VariantType::VECTOR3 => glam::Vec3::from(value.to::<Vector3>().to_array()).extend(0.0),
        VariantType::FLOAT => Vec4::X * value.to::<f32>(),
        _ => return None,
    })
}

pub fn to_value(vector: Vec4, kind: VariantType) -> Variant {
    let [x, y, z, w] = vector.to_array();
    match kind {
        VariantType::COLOR => Color::from_rgba(x.max(0.0), y.max(0.0), z.max(0.0), w).linear_to_srgb().to_variant(),
        VariantType::VECTOR4 => Vector4::new(x, y, z, w).to_variant(),
        VariantType::VECTOR3 => Vector3::new(x, y, z).to_variant(),
        _ => x.to_variant(),
    }
}

/// Numbers an avatar's blend shapes and material values, as its expressions are read.
pub struct FaceBuilder {
    pub meshes: Vec<Gd<MeshInstance3D>>,
    pub expressions: Vec<Expression>,
    traits: Traits,
    shape_names: Vec<String>,
    materials: Vec<Gd<Material>>,
    bases: Vec<Vec4>,
}

impl FaceBuilder {
    pub fn new(root: &Gd<Node>, skeleton: &Gd<Skeleton3D>) -> Self {
        let meshes: Vec<Gd<MeshInstance3D>> =
            subtree(root).into_iter().filter_map(|node| node.try_cast().ok()).collect();
        let (mut traits, mut shape_names) = (Traits::default(), Vec::new());
        for (index, instance) in meshes.iter().enumerate() {
            traits.meshes.push(skeleton.get_path_to(instance).to_string());
            let Some(mesh) = instance.get_mesh().and_then(|mesh| mesh.try_cast::<ArrayMesh>().ok()) else { continue };
            for shape in 0..mesh.get_blend_shape_count() {
                traits.shapes.push((index, shape));
                shape_names.push(mesh.get_blend_shape_name(shape).to_string());
            }
        }
        Self { meshes, expressions: Vec::new(), traits, shape_names, materials: Vec::new(), bases: Vec::new() }
    }

    pub fn shape(&self, instance: &Gd<MeshInstance3D>, shape: i32) -> Option<usize> {
        let mesh = self.meshes.iter().position(|own| own == instance)?;
        self.traits.shapes.binary_search(&(mesh, shape)).ok()
    }

    pub fn shapes_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = usize> + 'a {
        (0..self.shape_names.len()).filter(move |&shape| self.shape_names[shape] == name)
    }

    /// `None` if the material has no such value.
    pub fn value(&mut self, material: &Gd<Material>, property: &str) -> Option<usize> {
        let current = material.get(property);
        let base = to_vector(&current)?;
        let slot = self.materials.iter().position(|own| own == material).unwrap_or_else(|| {
            let surfaces = self.meshes.iter().enumerate().flat_map(|(mesh, instance)| {
                let is_shown = |&surface: &i32| {
                    instance.get_mesh().and_then(|mesh| mesh.surface_get_material(surface)).as_ref() == Some(material)
                };
                (0..instance.get_surface_override_material_count()).filter(is_shown).map(move |surface| (mesh, surface))
            });
            self.traits.materials.push(surfaces.collect());
            self.materials.push(material.clone());
            self.materials.len() - 1
        });
        let values = &mut self.traits.values;
        values.iter().position(|value| value.material == slot && value.property == property).or_else(|| {
            values.push(MaterialValue { material: slot, property: property.into(), kind: current.get_type() });
            self.bases.push(base);
            Some(values.len() - 1)
        })
    }

    pub fn finish(self, gaze: Option<GazeModel>, springs: SpringModel, meta: Option<Meta>) -> Traits {
        let face = Arc::new(FaceModel::new(self.shape_names, self.bases, self.expressions));
        Traits { face, gaze, springs: Arc::new(springs), meta, ..self.traits }
    }
}
