//! Describes an avatar from its VRM data and the nodes that the glTF importer made of the file.

use glam::{Affine3A, Vec4};
use godot::classes::{self, GltfState, MeshInstance3D, ShaderMaterial, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::{AvatarDescription, Collider, Expression, Material, SpringJoint};
use odori_motion::humanoid::HumanBone;
use odori_scene::model::{MaterialBind, MaterialProperty, Vrm, VrmVersion};

use super::builder::DescriptionBuilder;
use super::reference;
use super::skeleton::{self, HUMANOID_META};
use crate::convert::{ToPlain, transform_within};

/// Builds the model's `AvatarAsset`, and stores a reference to it on the skeleton. `root` must face +Z.
pub fn describe(vrm: &Vrm, materials: &[Material], state: &Gd<GltfState>, root: &Gd<Node>) {
    let nodes = state.get_nodes();
    let Some(hips) = vrm.humanoid[HumanBone::Hips].and_then(|node| nodes.get(node)) else { return };
    let skeleton = usize::try_from(hips.get_skeleton())
        .ok()
        .and_then(|index| state.get_skeletons().get(index)?.get_godot_skeleton());
    let Some(mut skeleton) = skeleton else { return };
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
    let (spring_joints, colliders) = springs(vrm, &skeleton, root, &bone_of);
    let (gaze, meta) = (vrm.gaze, Some(vrm.meta.clone()));
    reference::store(AvatarDescription { gaze, spring_joints, colliders, meta, ..builder.description }, &mut skeleton);
}

fn add_expressions(builder: &mut DescriptionBuilder, vrm: &Vrm, state: &Gd<GltfState>) {
    let (nodes, meshes, materials) = (state.get_nodes(), state.get_meshes(), state.get_materials());
    // The importer has replaced its own nodes by now, but their meshes are the same.
    let instance_of = |builder: &DescriptionBuilder, node: usize| -> Option<Gd<MeshInstance3D>> {
        let node = nodes.get(node)?;
        let mesh = meshes.get(usize::try_from(node.get_mesh()).ok()?)?.get_mesh()?.get_mesh()?.upcast();
        let showing = builder.meshes.iter().filter(|instance| instance.get_mesh().as_ref() == Some(&mesh));
        showing.min_by_key(|instance| instance.get_name().to_string() != node.get_name().to_string()).cloned()
    };
    for given in &vrm.expressions {
        let shapes = given.morphs.iter().filter_map(|bind| {
            Some((builder.shape(&instance_of(builder, bind.node)?, bind.shape.try_into().ok()?)?, bind.weight))
        });
        let mut expression = Expression {
            name: given.name.clone(),
            shapes: shapes.collect(),
            values: Vec::new(),
            is_binary: given.is_binary,
            overrides: given.overrides,
        };
        for (bind, material) in given.materials.iter().filter_map(|bind| Some((bind, materials.get(bind.material)?))) {
            let values = properties(bind, &material).into_iter();
            expression
                .values
                .extend(values.filter_map(|(property, target)| Some((builder.value(&material, &property)?, target))));
        }
        builder.description.expressions.push(expression);
    }
}

fn properties(bind: &MaterialBind, material: &Gd<classes::Material>) -> Vec<(String, Vec4)> {
    let [x, y, z, w] = bind.target.to_array();
    match bind.property {
        property if material.clone().try_cast::<ShaderMaterial>().is_ok() => {
            vec![(format!("shader_parameter/{}", property.mtoon_name()), bind.target)]
        }
        MaterialProperty::Color => vec![("albedo_color".into(), bind.target)],
        MaterialProperty::Emission => vec![("emission".into(), bind.target)],
        MaterialProperty::Uv => {
            vec![("uv1_scale".into(), Vec4::new(x, y, 1.0, 0.0)), ("uv1_offset".into(), Vec4::new(z, w, 0.0, 0.0))]
        }
        _ => Vec::new(),
    }
}

fn springs(
    vrm: &Vrm,
    skeleton: &Gd<Skeleton3D>,
    root: &Gd<Node>,
    bone_of: &dyn Fn(usize) -> Option<usize>,
) -> (Vec<SpringJoint>, Vec<Collider>) {
    let to_front = Affine3A::from_rotation_y(if vrm.version == VrmVersion::V0 { std::f32::consts::PI } else { 0.0 });
    let to_skeleton = transform_within(&skeleton.clone().upcast(), root).plain().inverse() * to_front;
    let within = |bone: usize, point| {
        (skeleton.get_bone_global_rest(bone as i32).plain().inverse() * to_skeleton).transform_point3(point)
    };
    let joints = vrm.springs.joints.iter().filter_map(|joint| {
        let bone = bone_of(joint.bone)?;
        Some(SpringJoint {
            bone,
            tail: within(bone, joint.tail),
            center: joint.center.and_then(bone_of),
            ..joint.clone()
        })
    });
    let colliders = vrm.springs.colliders.iter().map(|collider| match bone_of(collider.bone) {
        Some(bone) => {
            Collider { bone, offset: within(bone, collider.offset), tail: within(bone, collider.tail), ..*collider }
        }
        None => Collider { bone: usize::MAX, ..*collider },
    });
    (joints.collect(), colliders.collect())
}
