//! Loads VRM files through the godot-vrm addon, where the project has it.
//!
//! glTF extensions are registered for the whole process, so registering godot-vrm's would change the user's own loads.
//! One relay is registered instead, which forwards its calls to godot-vrm only for loads that ask for it.

use std::sync::Mutex;

use godot::classes::{
    Engine, GltfDocument, GltfDocumentExtension, GltfNode, GltfState, IGltfDocumentExtension, Material,
    ProjectSettings, ResourceLoader, Script, Skeleton3D,
};
use godot::global::Error;
use godot::prelude::*;
use odori_motion::threads::lock;
use odori_scene::model::{Toon, Vrm, VrmVersion};

use super::resources::Kept;
use super::workers;
use crate::convert::{ToEngine, alive};
use crate::settings;

const FOLDER: &str = "res://addons/vrm";
const SHADER_FOLDER: &str = "res://addons/Godot-MToon-Shader";
const V0_SCRIPTS: &[&str] = &["vrm_extension.gd"];
/// Its constraints are left out. They are wrong, and those of one copy of an avatar pose the skeleton of another.
const V1_SCRIPTS: &[&str] = &[
    "1.0/VRMC_vrm.gd",
    "1.0/VRMC_springBone.gd",
    "1.0/VRMC_materials_hdr_emissiveMultiplier.gd",
    "1.0/VRMC_materials_mtoon.gd",
];
/// This and `EXTENSIONS` are metadata keys on a `GltfState`.
const DELEGATES: &str = "odori_delegates";
const EXTENSIONS: &str = "odori_extensions";
/// godot-vrm skips a state whose additional data has this key.
pub const PROCESSED: &str = "vrm/already_processed";

/// godot-vrm's scripts and shaders. An import holds this lock throughout, since the scripts were not written to run on
/// several threads at once.
pub static ADDON: Mutex<Kept> = Mutex::new(Kept::new());
static REGISTERED: Mutex<Option<InstanceId>> = Mutex::new(None);

pub fn register() {
    let relay = OdoriGltfRelay::new_gd();
    *lock(&REGISTERED) = Some(relay.instance_id());
    // The relay must see the scene before Godot's own extension converts the meshes.
    GltfDocument::register_gltf_document_extension_ex(&relay).first_priority(true).done();
}

/// godot-vrm frees its temporary nodes with `queue_free()`, which does nothing once the tree has shut down. So the
/// workers must end while the root leaves the tree, or those nodes leak.
pub fn stop_workers_with_the_tree() {
    let tree = Engine::singleton().get_main_loop().and_then(|main_loop| main_loop.try_cast::<SceneTree>().ok());
    if let Some(mut root) = tree.and_then(|tree| tree.get_root())
        && let Some(relay) = alive::<OdoriGltfRelay>(*lock(&REGISTERED))
    {
        root.connect("tree_exiting", &relay.callable("_on_root_exiting"));
    }
}

pub fn unregister() {
    if let Some(relay) = alive::<OdoriGltfRelay>(lock(&REGISTERED).take()) {
        GltfDocument::unregister_gltf_document_extension(&relay);
    }
}

/// Whether VRM files are loaded through godot-vrm.
pub fn is_used() -> bool {
    settings::get("loading/use_godot_vrm") && ResourceLoader::singleton().exists(&format!("{FOLDER}/{}", V0_SCRIPTS[0]))
}

/// Whether the editor imports `.vrm` files with godot-vrm.
pub fn is_plugin_enabled() -> bool {
    let enabled = ProjectSettings::singleton().get_setting("editor_plugins/enabled");
    enabled.try_to::<PackedStringArray>().is_ok_and(|plugins| plugins.contains(&format!("{FOLDER}/plugin.cfg")))
}

/// What must be in `ADDON` for a version of VRM.
pub fn resource_paths(version: VrmVersion) -> Vec<String> {
    let mut paths: Vec<_> = script_paths(version).collect();
    // The scripts `load()` the shaders, which on a worker is safe only if they are loaded already.
    for name in ResourceLoader::singleton().list_directory(SHADER_FOLDER).as_slice() {
        if name.ends_with(".gdshader") {
            paths.push(format!("{SHADER_FOLDER}/{name}"));
        }
    }
    paths
}

fn script_paths(version: VrmVersion) -> impl Iterator<Item = String> {
    let names = if version == VrmVersion::V0 { V0_SCRIPTS } else { V1_SCRIPTS };
    names.iter().map(|name| format!("{FOLDER}/{name}"))
}

/// Makes a `GltfState` whose load goes through godot-vrm.
pub fn new_state(vrm: &Vrm, addon: &Kept) -> Result<Gd<GltfState>, String> {
    let delegate = |path: String| {
        let script = addon.get::<Script>(&path);
        let mut script = script.filter(|script| script.can_instantiate()).ok_or(format!("{path} does not load"))?;
        Ok::<_, String>(script.call("new", &[]))
    };
    let mut state = GltfState::new_gd();
    state.set_meta(DELEGATES, &script_paths(vrm.version).map(delegate).collect::<Result<VarArray, _>>()?.to_variant());
    state.set_meta(EXTENSIONS, &vrm.extensions.iter().map(GString::from).collect::<PackedStringArray>().to_variant());
    // godot-vrm logs an error for each of these that is unset. Method 5 leaves first-person meshes to Odori, and the
    // layers are its own defaults.
    for (key, value) in [("vrm/head_hiding_method", 5), ("vrm/first_person_layers", 2), ("vrm/third_person_layers", 4)]
    {
        state.set_additional_data(key, &value.to_variant());
    }
    Ok(state)
}

/// godot-vrm reports no failure. A script of its own that stops halfway leaves a part of the avatar undone.
pub fn check_result(root: &Gd<Node3D>, state: &Gd<GltfState>, toons: &[Option<Toon>]) -> Result<(), String> {
    // It sets `vrm_meta` last.
    if root.get("vrm_meta").is_nil() {
        return Err("its import did not finish".into());
    }
    for (number, (material, toon)) in state.get_materials().upcast_any_array().iter_shared().zip(toons).enumerate() {
        let is_shaded = toon.as_ref().is_some_and(|toon| !toon.is_unlit);
        if !material.try_to::<Gd<Material>>().is_ok_and(|material| !is_shaded || material.is_class("ShaderMaterial")) {
            return Err(format!("it could not convert materials[{number}]"));
        }
    }
    Ok(())
}

/// Moves the skeleton back to where the file has it. godot-vrm drops the translation of the nodes above it.
pub fn restore_position(root: &Gd<Node3D>, vrm: &Vrm) {
    let Some(mut skeleton) = root.try_get_node_as::<Skeleton3D>("%GeneralSkeleton") else { return };
    let hips = skeleton.find_bone("Hips");
    if hips < 0 {
        return;
    }
    let facing = if vrm.version == VrmVersion::V0 { Vector3::new(-1.0, 1.0, -1.0) } else { Vector3::ONE };
    let offset = facing * vrm.hips_position.engine() - skeleton.get_bone_global_rest(hips).origin;
    if offset.is_finite() && offset.length() > 1e-4 {
        skeleton.set_position(offset);
    }
}

/// Adds a blank item to godot-vrm's empty collider lists, which it refills anyway when the avatar is ready. In an
/// exported game, packing treats all empty arrays as one, whatever their types, and instantiating then logs errors.
pub fn prepare_for_packing(root: &Gd<Node3D>) {
    for node in [Some(root.clone().upcast()), root.get_node_or_null("secondary")].into_iter().flatten() {
        for list in ["collider_groups", "collider_library"].map(|name| node.get(name)) {
            if list.try_to::<AnyArray>().is_ok_and(|list| list.is_empty())
                && let Ok(mut script) = list.call("get_typed_script", &[]).try_to::<Gd<Script>>()
            {
                list.call("append", &[script.call("new", &[])]);
            }
        }
    }
}

#[derive(GodotClass)]
#[class(base = GltfDocumentExtension, init, tool, internal)]
struct OdoriGltfRelay;

#[godot_api]
impl OdoriGltfRelay {
    #[func(gd_self)]
    fn _on_root_exiting(_: Gd<Self>) {
        workers::shut_down();
    }
}

/// Calls a hook on each delegate that has it, and keeps those whose answer is accepted.
fn relay(state: &mut Gd<GltfState>, hook: &str, arguments: &[Variant], keeps: fn(&Variant) -> bool) {
    let delegates = state.get_meta(DELEGATES).try_to::<VarArray>().unwrap_or_default();
    let answers_well = |delegate: &Variant| match delegate.try_to::<Gd<GltfDocumentExtension>>() {
        Ok(mut delegate) => !delegate.has_method(hook) || keeps(&delegate.call(hook, arguments)),
        Err(_) => false,
    };
    let kept: VarArray = delegates.iter_shared().filter(answers_well).collect();
    state.set_meta(DELEGATES, &kept.to_variant());
}

// These methods do not borrow the relay, because loads on other threads call the same object.
#[godot_api]
impl IGltfDocumentExtension for OdoriGltfRelay {
    #[func(gd_self)]
    fn import_preflight(_: Gd<Self>, state: Option<Gd<GltfState>>, _extensions: PackedStringArray) -> Error {
        let Some(mut state) = state.filter(|state| state.has_meta(DELEGATES)) else { return Error::ERR_SKIP };
        state.set_additional_data(PROCESSED, &Variant::nil());
        let arguments = [state.to_variant(), state.get_meta(EXTENSIONS)];
        relay(&mut state, "_import_preflight", &arguments, |answer| {
            answer.try_to::<i64>().is_ok_and(|error| error == 0)
        });
        Error::OK
    }

    #[func(gd_self)]
    fn parse_node_extensions(
        _: Gd<Self>,
        state: Option<Gd<GltfState>>,
        node: Option<Gd<GltfNode>>,
        extensions: VarDictionary,
    ) -> Error {
        pass_on(state, "_parse_node_extensions", vslice![node, extensions])
    }

    #[func(gd_self)]
    fn import_post_parse(_: Gd<Self>, state: Option<Gd<GltfState>>) -> Error {
        pass_on(state, "_import_post_parse", &[])
    }

    #[func(gd_self)]
    fn import_post(_: Gd<Self>, state: Option<Gd<GltfState>>, root: Option<Gd<Node>>) -> Error {
        pass_on(state, "_import_post", vslice![root])
    }
}

/// Forwards a hook to the delegates, and always returns `OK`. A failure shows in the resulting scene, and an error here
/// would only lose that scene's nodes.
fn pass_on(state: Option<Gd<GltfState>>, hook: &str, arguments: &[Variant]) -> Error {
    if let Some(mut state) = state.filter(|state| state.has_meta(DELEGATES)) {
        let arguments = [&[state.to_variant()], arguments].concat();
        relay(&mut state, hook, &arguments, |_| true);
    }
    Error::OK
}
