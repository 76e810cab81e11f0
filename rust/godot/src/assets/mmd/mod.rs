//! Makes the nodes, meshes and materials of a PMX, PMD or `.x` model.

mod materials;
mod meshes;

use godot::classes::{MeshInstance3D, Shader, Skeleton3D, Skin};
use godot::prelude::*;
use odori_motion::avatar::Skeleton;
use odori_scene::model::mmd::CompiledMmd;

pub use materials::{all_shader_paths, is_mmd_material, shader_paths};

use super::{avatar, textures};
use crate::convert::{ToEngine, subtree};

/// Metadata that marks the root of an MMD model. Saved scenes hold this name.
pub const MMD_META: &str = "odori_mmd";

/// The grey of MMD's default light, as a gamma value.
pub const USUAL_LIGHT: f32 = 154.0 / 255.0;

/// Fails if `shader` does not find one of `shader_paths`.
pub fn build(model: CompiledMmd, shader: impl Fn(&str) -> Option<Gd<Shader>>) -> Result<Gd<Node3D>, String> {
    let textures: Vec<_> = model.textures.into_iter().map(textures::upload).collect();
    let materials = model.materials.iter().map(|material| materials::build(material, &textures, &shader));
    let materials = materials.collect::<Result<Vec<_>, _>>()?;

    let mut root = Node3D::new_alloc();
    for mark in [avatar::MODEL_META, MMD_META] {
        root.set_meta(mark, &true.to_variant());
    }
    let bones = &model.description.skeleton;
    let skinning = (!bones.bones.is_empty()).then(|| (skeleton(bones), skin(bones)));
    let mut parent = root.clone();
    if let Some((skeleton, _)) = &skinning {
        root.add_child(skeleton);
        parent = skeleton.clone().upcast();
    }
    for mesh in &model.meshes {
        let mut instance = MeshInstance3D::new_alloc();
        instance.set_name(&mesh.name);
        instance.set_mesh(&meshes::build(mesh, &materials));
        if let Some((_, skin)) = &skinning {
            instance.set_skin(skin);
            instance.set_skeleton_path("..");
        }
        parent.add_child(&instance);
    }
    for mut node in subtree(&root.clone().upcast()).into_iter().skip(1) {
        node.set_owner(&root);
    }
    if let Some((mut skeleton, _)) = skinning {
        avatar::store_with_roles(model.description, &mut skeleton);
    }
    Ok(root)
}

fn skeleton(bones: &Skeleton) -> Gd<Skeleton3D> {
    let mut skeleton = Skeleton3D::new_alloc();
    skeleton.set_name("Skeleton3D");
    for bone in &bones.bones {
        skeleton.add_bone(&bone.name);
    }
    for (index, bone) in (0..).zip(&bones.bones) {
        skeleton.set_bone_parent(index, bone.parent.map_or(-1, |parent| parent as i32));
        skeleton.set_bone_rest(index, bone.rest().engine());
    }
    skeleton.reset_bone_poses();
    skeleton
}

fn skin(bones: &Skeleton) -> Gd<Skin> {
    let mut skin = Skin::new_gd();
    for bone in 0..bones.bones.len() {
        skin.add_bind(bone as i32, bones.global_rest(bone).inverse().engine());
    }
    skin
}
