//! Loading on worker threads, and handing the results to the main one.

mod builder;
mod cache;
mod colliders;
mod compiling;
mod gltf;
mod godot_vrm;
mod host;
mod images;
mod mmd;
mod model;
mod music;
mod packs;
mod pipelines;
mod polling;
mod resources;
mod round_trips;
mod scenes;
mod shared;
mod skins;
mod toon_materials;
mod workers;

use std::sync::{Arc, LazyLock};

use godot::global::Error;
use godot::prelude::*;
use odori_motion::threads::lock;
use odori_scene::cancel::Cancel;
use odori_scene::source::{FindError, Finder};
use odori_scene::web::Web;

pub use builder::{AssetCache, Assets, Item};
pub use cache::ModelCache;
pub use gltf::import;
pub use godot_vrm::{
    is_plugin_enabled as is_godot_vrm_enabled, is_used as is_godot_vrm_used, stop_workers_with_the_tree,
};
pub use mmd::import as import_mmd;
pub use model::Model;
pub use music::without_loop;
pub use pipelines::draw_once;
pub use polling::{frame_number, poll_soon};
pub use scenes::inline_layer;
pub use shared::Shared;
pub use workers::{Task, start_detached};

use crate::settings;

static WEB: LazyLock<Arc<Web>> = LazyLock::new(Arc::default);

/// Returns a closure that makes a `Finder`. The settings are read here, and all disk access is left to the worker that
/// calls the closure.
pub fn finder(parent_path: &GString, zip_password: &GString) -> impl FnOnce(Cancel) -> Finder + Send + use<> {
    let (host, settings, parent) =
        (Arc::new(host::Project::new()), settings::for_load(zip_password), parent_path.to_string());
    move |cancel| Finder::new(host, WEB.clone(), settings, &parent, cancel)
}

pub fn error_of(error: &FindError) -> Error {
    match error {
        FindError::Absent(_) => Error::ERR_FILE_NOT_FOUND,
        FindError::Refused(_) => Error::ERR_FILE_NO_PERMISSION,
        FindError::Failed(_) => Error::ERR_FILE_CANT_READ,
    }
}

pub fn register() {
    images::register();
    godot_vrm::register();
}

pub fn unregister() {
    godot_vrm::unregister();
    images::unregister();
}

pub fn end_frame() {
    round_trips::serve();
    resources::hand_over_loaded();
    polling::poll_waiting();
}

pub fn shut_down() {
    workers::shut_down();
    resources::finish_all();
    lock(&godot_vrm::ADDON).clear();
    lock(&toon_materials::SHADERS).clear();
    host::forget_resources();
}
