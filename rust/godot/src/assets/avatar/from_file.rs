//! Describes an avatar from its VRM data and the nodes that the glTF importer made of the file.

use std::collections::HashMap;

use glam::{BVec4A, Vec4, Vec4Swizzles};
use godot::classes::{self, GltfState, MeshInstance3D};
use godot::prelude::*;
use odori_motion::avatar::{AvatarDescription, ConstraintModel, Expression, Material};
use odori_motion::humanoid::HumanBone;
use odori_scene::model::{MaterialBind, MaterialProperty, Vrm};

use super::builder::DescriptionBuilder;
use super::imported_bones::ImportedBones;
use super::skeleton::{self, HUMANOID_META};
use super::{first_person, hulls, reference};
use crate::assets::toon::Parameters;

/// Builds the model's `AvatarAsset`, and stores a reference to it on the skeleton. `root` must face +Z.
/// Returns a warning for each part that is ignored.
pub fn describe(vrm: &Vrm, materials: &[Material], state: &Gd<GltfState>, root: &Gd<Node>) -> Vec<String> {
    // Godot's arrays panic on an index beyond `i64`, which an unusable collider has.
    let nodes: Vec<_> = state.get_nodes().iter_shared().collect();
    let Some(hips) = vrm.humanoid[HumanBone::Hips].and_then(|node| nodes.get(node)) else { return Vec::new() };
    let skeleton = usize::try_from(hips.get_skeleton())
        .ok()
        .and_then(|index| state.get_skeletons().get(index)?.get_godot_skeleton());
    let Some(mut skeleton) = skeleton else { return Vec::new() };
    let bone_of = |node: usize| {
        let node = nodes.get(node).filter(|node| node.get_skeleton() == hips.get_skeleton())?;
        usize::try_from(skeleton.find_bone(&node.get_name())).ok()
    };

    let mut names = VarDictionary::new();
    for (role, bone) in vrm.humanoid.iter().filter_map(|(role, &node)| Some((role, bone_of(node?)?))) {
        names.set(role.name(), &skeleton.get_bone_name(bone as i32));
    }
    skeleton.clone().set_meta(HUMANOID_META, &names.to_variant());

    let known: Vec<_> = state.get_materials().iter_shared().zip(materials.iter().cloned()).collect();
    let mut builder = DescriptionBuilder::new(root, &skeleton, skeleton::read(&skeleton, root, None), &known);
    add_expressions(&mut builder, vrm, state);
    for &(node, annotation) in &vrm.first_person {
        if let Some(instance) = instance_of(&builder, state, node) {
            first_person::annotate(instance, annotation);
        }
    }
    let bones = ImportedBones::new(vrm, &skeleton, root, &bone_of);
    let mut description = AvatarDescription {
        gaze: vrm.gaze,
        constraints: vrm.constraints.iter().filter_map(|given| bones.constraint(given)).collect(),
        spring_joints: vrm.springs.joints.iter().filter_map(|joint| bones.joint(joint)).collect(),
        colliders: vrm.springs.colliders.iter().map(|collider| bones.collider(collider)).collect(),
        meta: Some(vrm.meta.clone()),
        ..builder.description
    };
    hulls::measure_imported(&mut description, &builder.meshes, state, root, &skeleton);
    let mut warnings = Vec::new();
    if description.constraints.len() < vrm.constraints.len() {
        warnings.push("the constraints of nodes outside its skeleton are ignored".into());
    }
    let constraints = ConstraintModel::new(&description.skeleton, &description.constraints);
    let looped: Vec<_> =
        constraints.looped_bones().iter().map(|&bone| &*description.skeleton.bones[bone].name).collect();
    if !looped.is_empty() {
        warnings.push(format!("these bones' constraints depend on a loop, and are ignored: {}", looped.join(", ")));
    }
    reference::store(description, &mut skeleton);
    warnings
}

/// The node that shows a glTF node's mesh. The importer has replaced its own nodes by now, but kept their meshes.
fn instance_of(builder: &DescriptionBuilder, state: &Gd<GltfState>, node: usize) -> Option<Gd<MeshInstance3D>> {
    let node = state.get_nodes().iter_shared().nth(node)?;
    let mesh = state.get_meshes().get(usize::try_from(node.get_mesh()).ok()?)?.get_mesh()?.get_mesh()?.upcast();
    let showing = builder.meshes.iter().filter(|instance| instance.get_mesh().as_ref() == Some(&mesh));
    showing.min_by_key(|instance| instance.get_name().to_string() != node.get_name().to_string()).cloned()
}

fn add_expressions(builder: &mut DescriptionBuilder, vrm: &Vrm, state: &Gd<GltfState>) {
    let materials: Vec<_> = state.get_materials().iter_shared().collect();
    let mut instances = HashMap::new();
    for given in &vrm.expressions {
        let shapes = given.morphs.iter().filter_map(|bind| {
            let instance = instances.entry(bind.node).or_insert_with(|| instance_of(builder, state, bind.node));
            Some((builder.shape(instance.as_ref()?, bind.shape.try_into().ok()?)?, bind.weight))
        });
        let mut expression = Expression {
            name: given.name.clone(),
            shapes: shapes.collect(),
            is_binary: given.is_binary,
            overrides: given.overrides,
            ..Expression::default()
        };
        for (bind, material) in given.materials.iter().filter_map(|bind| Some((bind, materials.get(bind.material)?))) {
            for (property, target, is_set) in properties(bind, material) {
                if let Some(value) = builder.value(material, property) {
                    let base = builder.description.material_values[value].base;
                    expression.values.push((value, Vec4::select(is_set, target, base)));
                }
            }
        }
        builder.description.expressions.push(expression);
    }
}

/// The material's properties that a bind changes, each with its target and the parts of that which count.
fn properties(bind: &MaterialBind, material: &Gd<classes::Material>) -> Vec<(&'static str, Vec4, BVec4A)> {
    if let Some(parameters) = Parameters::of(material) {
        return vec![(parameters.bound_to(bind.property), bind.target, bind.is_set)];
    }
    match bind.property {
        MaterialProperty::Color => vec![("albedo_color", bind.target, bind.is_set)],
        MaterialProperty::Emission => vec![("emission", bind.target, bind.is_set)],
        MaterialProperty::Uv => {
            let is_set = BVec4A::new(bind.is_set.test(0), bind.is_set.test(1), false, false);
            vec![("uv1_scale", bind.target, is_set), ("uv1_offset", bind.target.zwxy(), is_set)]
        }
        _ => Vec::new(),
    }
}
