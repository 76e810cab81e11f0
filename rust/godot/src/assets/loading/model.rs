//! A loaded model, which can be instantiated many times.

use std::sync::{Arc, Mutex, OnceLock};

use godot::classes::TriangleMesh;
use godot::global::Error;
use godot::prelude::*;
use odori_motion::avatar::AvatarAsset;
use odori_motion::pose::Retargeter;
use odori_motion::threads::lock;
use odori_scene::cancel::Cancel;
use odori_scene::format::{CombineMode, CombineOptions};

use super::colliders::{Colliders, walls_of};
use super::round_trips::RoundTrips;
use super::shared::Shared;
use super::{pipelines, workers};
use crate::assets::avatar;
use crate::assets::combine::combine;
use crate::convert::find_all;

pub struct Model {
    scene: Shared<PackedScene>,
    /// Whether the file is glTF without VRM data, which AnimLite shows rotated by 180 degrees.
    pub is_plain_gltf: bool,
    /// The avatar, if the model is a VRM, PMX or PMD that Odori has loaded.
    pub asset: Option<Arc<AvatarAsset>>,
    /// The one that a scene last planned contacts with.
    retargeter: Mutex<Option<Arc<Retargeter>>>,
    bytes: u64,
    instances: Mutex<Vec<InstanceId>>,
    /// Built when a scene first uses the model as ground.
    pub colliders: OnceLock<Colliders>,
    /// Built when the automatic camera first has to keep in front of the model.
    pub walls: OnceLock<Option<Shared<TriangleMesh>>>,
    /// A combined copy of the model for each set of options that was requested.
    combined: Mutex<Vec<Combined>>,
    combining: Mutex<()>,
}

struct Combined {
    options: CombineOptions,
    model: Arc<Model>,
    /// Warnings about the options that could not be followed.
    notes: Vec<String>,
}

impl Model {
    pub fn new(scene: Gd<PackedScene>, is_plain_gltf: bool, bytes: u64) -> Self {
        Self {
            scene: Shared::new(scene),
            is_plain_gltf,
            asset: None,
            retargeter: Mutex::default(),
            bytes,
            instances: Mutex::default(),
            colliders: OnceLock::new(),
            walls: OnceLock::new(),
            combined: Mutex::default(),
            combining: Mutex::default(),
        }
    }

    /// Packs the nodes that were made of a file, and frees them.
    pub fn of_file(
        mut root: Gd<Node3D>,
        file_name: &str,
        is_plain_gltf: bool,
        bytes: u64,
        cancel: &Cancel,
    ) -> Result<Self, String> {
        root.set_name(file_name.rsplit_once('.').map(|name| name.0).filter(|stem| !stem.is_empty()).unwrap_or("Model"));
        let asset = find_all(&root.clone().upcast()).iter().find_map(avatar::stored_asset);
        Ok(Self { asset, ..Self::pack(root.upcast(), is_plain_gltf, bytes, cancel)? })
    }

    /// Packs a tree of nodes, and frees it. Call this on a worker.
    fn pack(root: Gd<Node>, is_plain_gltf: bool, bytes: u64, cancel: &Cancel) -> Result<Self, String> {
        pipelines::compile(&root, cancel);
        let mut scene = PackedScene::new_gd();
        let error = scene.pack(&root);
        root.free();
        if error != Error::OK {
            return Err(format!("its scene cannot be packed ({})", error.as_str()));
        }
        Ok(Self::new(scene, is_plain_gltf, bytes))
    }

    /// Builds and caches a copy with combined meshes, on a worker. Returns any warnings.
    pub fn make_combined(&self, options: &CombineOptions, cancel: &Cancel) -> Vec<String> {
        let Ok(_combining) = cancel.wait_for(&self.combining) else { return Vec::new() };
        if let Some(known) = lock(&self.combined).iter().find(|known| known.options == *options) {
            return known.notes.clone();
        }
        if options.mode == CombineMode::None {
            return Vec::new();
        }
        let Ok(_renderer) = workers::lock_renderer(cancel) else { return Vec::new() };
        let Some(copy) = self.scene.get().instantiate() else { return Vec::new() };
        let round_trips = RoundTrips::begin();
        let notes = combine(&copy, options);
        drop(round_trips);
        match Self::pack(copy, self.is_plain_gltf, self.bytes, cancel) {
            Ok(model) => {
                let combined = Combined { options: options.clone(), model: Arc::new(model), notes: notes.clone() };
                lock(&self.combined).push(combined);
                notes
            }
            Err(cause) => vec![cause],
        }
    }

    pub fn combined(&self, options: &CombineOptions) -> Option<Arc<Self>> {
        lock(&self.combined).iter().find(|known| known.options == *options).map(|known| known.model.clone())
    }

    pub fn notes_of_combined(&self, options: &CombineOptions) -> Vec<String> {
        lock(&self.combined)
            .iter()
            .find(|known| known.options == *options)
            .map_or(Vec::new(), |known| known.notes.clone())
    }

    /// Keeps a retargeter and its planned contacts, so that loading the scene again need not repeat that work.
    pub fn keep_for_reload(&self, retargeter: &Arc<Retargeter>) {
        *lock(&self.retargeter) = Some(retargeter.clone());
    }

    /// An estimate of the model's memory, including its combined copies.
    pub fn bytes(&self) -> u64 {
        self.bytes * (1 + lock(&self.combined).len() as u64)
    }

    pub fn has_instances(&self) -> bool {
        lock(&self.instances).iter().any(|id| id.lookup_validity())
            || lock(&self.combined).iter().any(|combined| combined.model.has_instances())
    }

    /// Builds `colliders` if they are missing. Call this on a worker, since it waits for frames to pass.
    pub fn make_colliders(&self, cancel: &Cancel) {
        self.measure(&self.colliders, cancel, |copy| Colliders::of(copy, cancel));
    }

    /// Builds `walls` if they are missing. Call this on a worker.
    pub fn make_walls(&self, cancel: &Cancel) {
        self.measure(&self.walls, cancel, |copy| Some(walls_of(copy)));
    }

    /// Fills an empty cell with what `read` finds in a copy of the model.
    fn measure<T>(&self, cell: &OnceLock<T>, cancel: &Cancel, read: impl FnOnce(&Gd<Node>) -> Option<T>) {
        if cell.get().is_none()
            && let Ok(_renderer) = workers::lock_renderer(cancel)
            && let Some(copy) = self.scene.get().instantiate()
        {
            if let Some(found) = read(&copy) {
                _ = cell.set(found);
            }
            copy.free();
        }
    }

    /// Makes a copy of the model that shares its meshes and textures.
    pub fn instantiate(&self) -> Result<Gd<Node3D>, String> {
        let node = self.scene.get().instantiate().ok_or("its scene cannot be instantiated")?;
        let node = node.try_cast::<Node3D>().map_err(|node| {
            node.free();
            "its root is not a Node3D"
        })?;
        let mut instances = lock(&self.instances);
        if instances.len() == instances.capacity() {
            instances.retain(|id| id.lookup_validity());
        }
        instances.push(node.instance_id());
        Ok(node)
    }
}
