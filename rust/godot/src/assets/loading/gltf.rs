//! Loads a VRM or glTF into a scene that can be instantiated many times.

use std::f32::consts::PI;

use godot::classes::{GltfDocument, GltfState, ImporterMeshInstance3D, MeshInstance3D};
use godot::global::Error;
use godot::prelude::*;
use odori_motion::avatar::Material;
use odori_motion::problem::Problem;
use odori_scene::model::{self, Vrm, VrmVersion};
use odori_scene::source::{Asset, Finder};

use super::{Model, godot_vrm, workers};
use crate::assets::avatar;
use crate::convert::subtree;
use crate::settings;

/// The value of `EditorSceneFormatImporter.IMPORT_GENERATE_TANGENT_ARRAYS`. An export does not have that class.
const GENERATE_TANGENTS: u32 = 8;

pub fn load(bytes: Vec<u8>, finder: &Finder, asset: &Asset, problems: &mut Vec<Problem>) -> Result<Model, String> {
    let prepared = model::prepare(&bytes, &finder.settings.limits, &|path| finder.read_beside(asset, path))?;
    drop(bytes);
    problems.extend(prepared.losses.iter().map(|loss| Problem::error(asset.name(), loss)));
    finder.cancel.check()?;

    let _renderer = workers::lock_renderer(&finder.cancel)?;
    let (glb, mut toon) = (PackedByteArray::from(prepared.glb), None);
    if let Some(vrm) =
        prepared.vrm.as_ref().filter(|_| settings::get("loading/use_godot_vrm") && godot_vrm::is_installed())
    {
        let mut addon = finder.cancel.wait_for(&godot_vrm::ADDON)?;
        addon.load(vrm.version, &finder.cancel)?;
        let fell_back = |cause| {
            problems
                .push(Problem::warning(asset.name(), format!("godot-vrm failed, so it has plain materials: {cause}")))
        };
        toon = through_godot_vrm(&addon, &glb, vrm, &prepared.materials).map_err(fell_back).ok();
    }
    let mut root = toon.map_or_else(|| built_in(&glb, prepared.vrm.as_ref(), &prepared.materials), Ok)?;
    let file_name = asset.address.file_name();
    root.set_name(file_name.rsplit_once('.').map(|name| name.0).filter(|stem| !stem.is_empty()).unwrap_or("Model"));
    root.set_meta(avatar::MODEL_META, &true.to_variant());
    Model::pack(root.upcast(), prepared.vrm.is_none(), prepared.loaded_bytes)
}

fn through_godot_vrm(
    addon: &godot_vrm::Addon,
    glb: &PackedByteArray,
    vrm: &Vrm,
    materials: &[Material],
) -> Result<Gd<Node3D>, String> {
    let mut state = godot_vrm::new_state(vrm, addon)?;
    let root = generate(glb, &mut state)?;
    // godot-vrm sets `vrm_meta` last, so without it the import did not finish.
    if root.get("vrm_meta").is_nil() {
        root.free();
        return Err("its import did not finish".into());
    }
    godot_vrm::prepare_for_packing(&root);
    avatar::describe(vrm, materials, &state, &root.clone().upcast());
    Ok(root)
}

fn built_in(glb: &PackedByteArray, vrm: Option<&Vrm>, materials: &[Material]) -> Result<Gd<Node3D>, String> {
    let mut state = GltfState::new_gd();
    let mut root = generate(glb, &mut state)?;
    if let Some(vrm) = vrm {
        if vrm.version == VrmVersion::V0 {
            root = rotated_180(root);
        }
        avatar::describe(vrm, materials, &state, &root.clone().upcast());
    }
    Ok(root)
}

fn generate(glb: &PackedByteArray, state: &mut Gd<GltfState>) -> Result<Gd<Node3D>, String> {
    // The default would write the textures into the project when run in the editor.
    state.set_handle_binary_image(GltfState::HANDLE_BINARY_EMBED_AS_UNCOMPRESSED);
    // Makes godot-vrm skip this load, in case the user has registered it for their own loads.
    state.set_additional_data(godot_vrm::PROCESSED, &true.to_variant());
    let mut document = GltfDocument::new_gd();
    let error = document.append_from_buffer_ex(glb, "", &*state).flags(GENERATE_TANGENTS).done();
    if error != Error::OK {
        return Err(format!("Godot's glTF importer refused it ({})", error.as_str()));
    }
    let root = document.generate_scene(&*state).ok_or("Godot's glTF importer made no scene of it")?;
    convert_meshes(&root);
    Ok(root.try_cast().unwrap_or_else(|root| wrapped(&root)))
}

/// Replaces each `ImporterMeshInstance3D` with a `MeshInstance3D`. In the editor, Godot leaves this step to its import
/// pipeline.
fn convert_meshes(root: &Gd<Node>) {
    for mut source in
        subtree(root).into_iter().skip(1).filter_map(|node| node.try_cast::<ImporterMeshInstance3D>().ok())
    {
        let (mut instance, name) = (MeshInstance3D::new_alloc(), source.get_name());
        instance.set_transform(source.get_transform());
        instance.set_mesh(source.get_mesh().and_then(|mesh| mesh.get_mesh()).as_ref());
        instance.set_skin(source.get_skin().as_ref());
        instance.set_skeleton_path(&source.get_skeleton_path());
        instance.set_layer_mask(source.get_layer_mask());
        source.replace_by(&instance);
        instance.set_name(&name);
        source.free();
    }
}

/// Rotates a model by 180 degrees inside a new root, so that setting the root's transform does not undo the rotation.
fn rotated_180(mut model: Gd<Node3D>) -> Gd<Node3D> {
    model.set_name("Model");
    model.rotate_y(PI);
    wrapped(&model.upcast())
}

fn wrapped(node: &Gd<Node>) -> Gd<Node3D> {
    let mut root = Node3D::new_alloc();
    root.add_child(node);
    for mut node in subtree(node) {
        node.set_owner(&root);
    }
    root
}
