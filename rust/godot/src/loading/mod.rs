//! Loading on worker threads, and handing the results to the main one.

mod assets;
mod cache;
mod colliders;
mod gltf;
mod godot_vrm;
mod host;
mod workers;

use std::sync::{Arc, LazyLock, Mutex};

use godot::classes::Engine;
use godot::global::Error;
use godot::prelude::*;
use odori_motion::threads::lock;
use odori_scene::cancel::Cancel;
use odori_scene::source::{Finder, Miss};
use odori_scene::web::Web;

pub use assets::{AssetCache, Assets, Item, Model, without_loop};
pub use cache::ModelCache;
pub use godot_vrm::{register as start_up, unregister};
pub use host::read_file;
pub use workers::Task;

use crate::convert::alive;
use crate::scene::DanceScene;
use crate::settings;

static WEB: LazyLock<Arc<Web>> = LazyLock::new(Arc::default);
/// Scenes and caches with a load under way.
static WAITING: Mutex<Vec<InstanceId>> = Mutex::new(Vec::new());

/// Reads the settings now, and leaves all that touches the disk to the worker that calls the result.
pub fn finder(parent_path: &GString, zip_password: &GString) -> impl FnOnce(Cancel) -> Finder + Send + use<> {
    let (host, settings, parent) =
        (Arc::new(host::Project::new()), settings::for_load(zip_password), parent_path.to_string());
    move |cancel| Finder::new(host, WEB.clone(), settings, &parent, cancel)
}

pub fn error_of(miss: &Miss) -> Error {
    match miss {
        Miss::Absent(_) => Error::ERR_FILE_NOT_FOUND,
        Miss::Refused(_) => Error::ERR_FILE_NO_PERMISSION,
        Miss::Failed(_) => Error::ERR_FILE_CANT_READ,
    }
}

pub fn frame_number() -> u64 {
    Engine::singleton().get_process_frames()
}

/// Has a scene or cache polled at the end of this frame or the next, in or out of the tree.
pub fn poll_soon(id: InstanceId) {
    let mut waiting = lock(&WAITING);
    if !waiting.contains(&id) {
        waiting.push(id);
    }
}

pub fn deliver() {
    let waiting = std::mem::take(&mut *lock(&WAITING));
    for id in waiting {
        if let Some(scene) = alive(id) {
            DanceScene::poll(scene);
            alive(id).into_iter().for_each(DanceScene::poll_saves);
        } else if let Some(cache) = alive(id) {
            ModelCache::poll(cache);
        }
    }
}

pub fn shut_down() {
    workers::shut_down();
    host::forget_resources();
}
