//! Loads a VRM or glTF with Godot's own importer, into a scene that can be instantiated many times.

use std::f32::consts::PI;

use godot::classes::{GltfDocument, GltfState, Skeleton3D};
use godot::global::Error;
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::model::{self, Vrm, VrmVersion};
use odori_scene::source::{Asset, Finder};

use super::Model;
use crate::convert::subtree;
use crate::player::HUMANOID_META;

/// `EditorSceneFormatImporter.IMPORT_GENERATE_TANGENT_ARRAYS`, which an export lacks the class of.
const GENERATE_TANGENTS: u32 = 8;

pub fn load(bytes: Vec<u8>, finder: &Finder, asset: &Asset, problems: &mut Vec<Problem>) -> Result<Model, String> {
    let prepared = model::prepare(&bytes, &finder.settings.limits, &|path| finder.read_beside(asset, path))?;
    drop(bytes);
    problems.extend(prepared.losses.iter().map(|loss| Problem::error(asset.name(), loss)));
    finder.cancel.check()?;

    let mut state = GltfState::new_gd();
    let mut root = generate(&prepared.glb.into(), &mut state)?;
    if let Some(vrm) = &prepared.vrm {
        note_humanoid(vrm, &state);
        if vrm.version == VrmVersion::V0 {
            root = turned_round(root);
        }
    }
    let file_name = asset.address.file_name();
    root.set_name(file_name.rsplit_once('.').map(|name| name.0).filter(|stem| !stem.is_empty()).unwrap_or("Model"));
    Ok(Model::new(pack(root)?, prepared.vrm.is_none(), prepared.loaded_bytes))
}

fn generate(glb: &PackedByteArray, state: &mut Gd<GltfState>) -> Result<Gd<Node3D>, String> {
    // The default would write the textures into the project when run in the editor.
    state.set_handle_binary_image(GltfState::HANDLE_BINARY_EMBED_AS_UNCOMPRESSED);
    let mut document = GltfDocument::new_gd();
    let error = document.append_from_buffer_ex(glb, "", &*state).flags(GENERATE_TANGENTS).done();
    if error != Error::OK {
        return Err(format!("Godot's glTF importer refused it ({})", error.as_str()));
    }
    let root = document.generate_scene(&*state).ok_or("Godot's glTF importer made no scene of it")?;
    Ok(root.try_cast().unwrap_or_else(|root| wrapped(&root)))
}

fn note_humanoid(vrm: &Vrm, state: &Gd<GltfState>) {
    let (nodes, mut names) = (state.get_nodes(), VarDictionary::new());
    for (bone, node) in vrm.humanoid.iter().filter_map(|(bone, &node)| Some((bone, nodes.get(node?)?))) {
        names.set(bone.name(), &node.get_name());
    }
    for skeleton in state.get_skeletons().iter_shared().filter_map(|skeleton| skeleton.get_godot_skeleton()) {
        Gd::<Skeleton3D>::upcast::<Node>(skeleton).set_meta(HUMANOID_META, &names.to_variant());
    }
}

/// Inside a new root, so that a transform set on the root does not undo it.
fn turned_round(mut model: Gd<Node3D>) -> Gd<Node3D> {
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

fn pack(root: Gd<Node3D>) -> Result<Gd<PackedScene>, String> {
    let mut scene = PackedScene::new_gd();
    let error = scene.pack(&root);
    root.free();
    if error == Error::OK { Ok(scene) } else { Err(format!("its scene cannot be packed ({})", error.as_str())) }
}
