//! `ModelCache`: loaded assets, shared between scenes and scripts.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use godot::global::Error;
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::format::{CombineMode, CombineOptions};
use odori_scene::limits::MEGABYTE;
use odori_scene::load::{Files, Keyed, Loader};
use odori_scene::loaded::Built;
use odori_scene::source::{FindError, Trust, without_secrets};
use odori_scene::web::Web;

use super::packs::Listing;
use super::scenes::Reading;
use super::{AssetCache, Assets, Item, Task, host};
use crate::assets::motion::DanceMotion;
use crate::convert::{OrNull, alive, to_json};
use crate::{problems, settings};

const DEFAULT_BUDGET_MB: i64 = 512;

/// Loads models and motions off the main thread, once each, and keeps them under a memory budget. A model is a VRM,
/// glTF, PMX, PMD or text `.x` file.
///
/// Give one to several [DanceScene]s to share their assets, or use it alone:
///
/// ```gdscript
/// cache.request("https://example.com/avatar.vrm")
/// await cache.request_finished
/// add_child(cache.instantiate("https://example.com/avatar.vrm"))
/// ```
#[derive(GodotClass)]
#[class(base = Resource, init, tool)]
pub struct ModelCache {
    /// When the cache grows past this size, it drops the least recently used assets. Assets in use are never dropped,
    /// so 0 keeps only those.
    #[export(range = (0.0, 4096.0, or_greater, suffix = "MB"))]
    #[var(set)]
    #[init(val = DEFAULT_BUDGET_MB)]
    memory_budget_mb: i64,
    /// The password for the zips that [method request], [method list_pack] and [method read_scene] open. It is never saved.
    #[var]
    zip_password: GString,

    #[init(val = Self::new_assets())]
    assets: Arc<AssetCache>,
    requests: Vec<Request>,
    listings: Vec<Listing>,
    readings: Vec<Reading>,
    reading_count: i64,
    /// The key in `assets` for each kind and path that was requested.
    keys: HashMap<String, String>,
    /// Assets held for a frame after their request ends, so that they are not evicted before the requester takes them.
    unclaimed: Vec<(String, u64, Arc<Built<Item>>)>,
    /// The problems of the last request for each path.
    problems: BTreeMap<String, Vec<Problem>>,
    base: Base<Resource>,
}

/// A request's assets or its failure, and any warnings.
type Outcome = (Result<Vec<Keyed<Item>>, (FindError, Problem)>, Vec<Problem>);

struct Request {
    path: String,
    options: CombineOptions,
    task: Task<Outcome>,
    /// How many calls of `request` wait for this load. Each gets its own signal.
    request_count: usize,
}

#[godot_api]
impl ModelCache {
    /// Emitted when a [method request] has ended, always on a later frame than the call. `error` is [constant OK] if
    /// the asset is ready, and otherwise as in [signal DanceScene.load_finished].
    #[signal]
    fn request_finished(path: GString, error: i32);

    /// Emitted when a [method list_pack] has ended, always on a later frame than the call.
    ///
    /// In `contents`, each of `scenes`, `avatars`, `stages`, `props`, `dances`, `poses`, `faces`, `cameras`, `lights`
    /// and `music` is an array of `{name, path, length}`, where `path` can be a layer or any path in one, and `length`
    /// is in seconds. `readme` is the text of its readmes, and `needs_avatar` is true if it has motions and nobody to
    /// dance them. `error` is as in [signal request_finished], and `problems` says what could not be read.
    #[signal]
    fn pack_listed(path: GString, contents: VarDictionary);

    /// Emitted when a [method read_scene] has ended, always on a later frame than the call.
    ///
    /// In `result`, `definition` is like [method DanceScene.get_definition], but each file has its full path, so it can
    /// be edited and used as a [member DanceScene.inline_layer]. A path that its layer may not reach is left empty.
    /// `failed` lists the files that could not be found or loaded, and `problems` says why. `error` is [constant OK] if
    /// every layer could be read.
    #[signal]
    fn scene_read(request: i64, result: VarDictionary);

    /// Emitted on each frame while a [method read_scene] is under way. `fraction` rises towards 1.
    #[signal]
    fn scene_read_progressed(request: i64, fraction: f32);

    /// Starts merging layers without showing them, and returns the number that [signal scene_read] will carry. Each
    /// layer is a path or a dictionary, and `parent_path` is as in [DanceScene]. With `loads_files`, the scene's files are
    /// loaded into the cache too, so that a scene that shares this cache can show them without delay. Nothing is logged.
    ///
    /// With `confined` off, a local scene file may name any file on the machine. Do that only for one that the user trusts.
    #[func]
    fn read_scene(
        &mut self,
        layers: AnyArray,
        #[opt(default = "res://")] parent_path: GString,
        #[opt(default = true)] loads_files: bool,
        #[opt(default = true)] confined: bool,
    ) -> i64 {
        super::poll_soon(self.base().instance_id(), Self::poll);
        self.reading_count += 1;
        let new_finder = super::finder(&parent_path, &self.zip_password);
        let finder = move |cancel| {
            let mut finder = new_finder(cancel);
            finder.local_scene_trust = if confined { Trust::LocalScene } else { Trust::Application };
            finder
        };
        let files = Files::Read { loads: loads_files };
        self.readings.push(Reading::start(self.reading_count, &layers, finder, files, self.assets.clone()));
        self.reading_count
    }

    /// Cancels every [method read_scene] and [method list_pack] that is under way. Each still emits its signal, with the
    /// error [constant ERR_SKIP].
    #[func]
    fn cancel_reads(&mut self) {
        for reading in &mut self.readings {
            reading.cancel();
        }
        for listing in &mut self.listings {
            listing.cancel();
        }
    }

    /// Starts listing what a folder, a zip or one file holds, sorted by content, and then emits [signal pack_listed].
    /// A relative path starts at `res://`. Nothing is logged, and nothing is kept but a download.
    #[func]
    fn list_pack(&mut self, path: GString) {
        super::poll_soon(self.base().instance_id(), Self::poll);
        self.listings.push(Listing::start(path, &self.zip_password));
    }

    /// Starts loading a model or a motion, from any path that a scene could name.
    /// A relative path starts at `res://`. A file that has changed since it was cached is loaded again.
    ///
    /// `options` says how to combine a model's meshes. It has the keys of a scene file's `Model.Options`, such as
    /// `MeshCombineMode`.
    #[func]
    fn request(&mut self, path: GString, #[opt(default = OrNull::default())] options: OrNull) {
        let (path, options) = (path.to_string(), read_options(&options));
        super::poll_soon(self.base().instance_id(), Self::poll);
        if let Some(request) =
            self.requests.iter_mut().find(|request| request.path == path && request.options == options)
        {
            request.request_count += 1;
            return;
        }
        let (finder, assets, wanted) =
            (super::finder(&"res://".into(), &self.zip_password), self.assets.clone(), path.clone());
        let combining = options.clone();
        let task = Task::start(move |cancel| {
            let finder = finder(cancel);
            let (loaded, mut warnings) =
                (Loader { builder: Assets, cache: assets }.model_or_motion(&finder, &wanted), finder.take_warnings());
            for (_, built) in loaded.iter().flatten() {
                if let Item::Model(model) = &built.item {
                    warnings.extend(
                        model
                            .make_combined(&combining, &finder.cancel)
                            .into_iter()
                            .map(|note| Problem::warning(&built.file_name, note)),
                    );
                }
            }
            (loaded, warnings)
        });
        self.requests.push(Request { path, options, task, request_count: 1 });
    }

    /// Returns a new copy of a model, which shares meshes and textures with the other copies. A VRM of either version
    /// faces +Z. Returns `null` unless the model is in the cache, from a [method request] with the same options and the
    /// path spelled the same way.
    #[func(gd_self)]
    fn instantiate(
        mut this: Gd<Self>,
        path: GString,
        #[opt(default = OrNull::default())] options: OrNull,
    ) -> Option<Gd<Node3D>> {
        let built = this.bind_mut().claim(&path, "Model")?;
        let Item::Model(model) = &built.item else { return None };
        let options = read_options(&options);
        let combined = if options.mode == CombineMode::None { None } else { Some(model.combined(&options)?) };
        combined
            .as_deref()
            .unwrap_or(model)
            .instantiate()
            .map_err(|cause| problems::log(&[Problem::error(&built.file_name, cause)]))
            .ok()
    }

    /// Returns the motion that was requested with this path, or `null` if it is not in the cache.
    #[func]
    fn get_motion(&mut self, path: GString) -> Option<Gd<DanceMotion>> {
        if let Item::Motion(motion, _) = &self.claim(&path, "Motion")?.item { Some(motion.get()) } else { None }
    }

    /// Returns the problems of the last [method request] for each path, each as `{severity, path, message}`.
    #[func]
    fn get_problems(&self) -> Array<VarDictionary> {
        problems::to_array(self.problems.values().flatten())
    }

    /// Forgets every asset and problem. Whatever is playing keeps playing.
    #[func]
    fn clear(&mut self) {
        self.keys.clear();
        self.problems.clear();
        self.unclaimed.clear();
        self.assets.clear();
    }

    /// Returns the cache's statistics. `entries` and `bytes` (an estimate) measure what it holds; `loads`, `hits` and
    /// `evictions` are running totals.
    #[func]
    fn get_stats(&self) -> VarDictionary {
        self.assets.trim();
        let stats = self.assets.stats();
        vdict! {
            "entries" => stats.entries as i64,
            "bytes" => stats.bytes as i64,
            "loads" => stats.loads as i64,
            "hits" => stats.hits as i64,
            "evictions" => stats.evictions as i64,
        }
    }

    /// Registers a resource that scene files can refer to as `NAME as resource`. It may be a [PackedScene],
    /// [DanceMotion], [Animation], [AudioStream] or [JSON], a path, or a file's bytes. `null` removes the name.
    #[func]
    fn register_resource(name: GString, resource: Variant) {
        if let Err(cause) = host::register_resource(&name.to_string(), &resource) {
            problems::log(&[Problem::error(format!("{name} as resource"), cause)]);
        }
    }

    /// Deletes the downloads that are kept on disk, and the compiled models, which may have been made from them.
    #[func]
    fn clear_downloads() {
        let settings = settings::for_load(&GString::new());
        Web::clear_cache(&settings.web);
        odori_scene::model::clear_compiled(&settings);
    }

    #[func]
    fn set_memory_budget_mb(&mut self, megabytes: i64) {
        self.memory_budget_mb = megabytes.max(0);
        self.assets.set_budget((self.memory_budget_mb as u64).saturating_mul(MEGABYTE));
        self.assets.trim();
    }
}

impl ModelCache {
    pub fn new_assets() -> Arc<AssetCache> {
        Arc::new(AssetCache::new(DEFAULT_BUDGET_MB as u64 * MEGABYTE))
    }

    pub fn assets(&self) -> Arc<AssetCache> {
        self.assets.clone()
    }

    fn poll(id: InstanceId) {
        let Some(mut this) = alive::<Self>(id) else { return };
        let ended = this.bind_mut().collect();
        for (path, error) in ended {
            this.signals().request_finished().emit(&GString::from(&path), error.ord());
        }
        let mut listed = Vec::new();
        this.bind_mut().listings.retain_mut(|listing| {
            let Some(contents) = listing.take() else { return true };
            listed.push((listing.path.clone(), contents));
            false
        });
        for (path, contents) in listed {
            this.signals().pack_listed().emit(&path, &contents);
        }
        Self::poll_readings(&mut this);
        let cache = this.bind();
        cache.assets.trim();
        if cache.requests.len() + cache.listings.len() + cache.readings.len() + cache.unclaimed.len() > 0 {
            super::poll_soon(id, Self::poll);
        }
    }

    fn poll_readings(this: &mut Gd<Self>) {
        let (mut ended, mut running) = (Vec::new(), Vec::new());
        this.bind_mut().readings.retain_mut(|reading| {
            let Some(result) = reading.take() else {
                running.push((reading.request, reading.progress()));
                return true;
            };
            ended.push((reading.request, result));
            false
        });
        for (request, fraction) in running {
            this.signals().scene_read_progressed().emit(request, fraction);
        }
        for (request, result) in ended {
            this.signals().scene_read().emit(request, &result);
        }
    }

    fn collect(&mut self) -> Vec<(String, Error)> {
        let (frame, mut ended) = (super::frame_number(), Vec::new());
        self.unclaimed.retain(|(_, since, _)| frame <= since + 1);
        self.requests.retain_mut(|request| {
            let Some(outcome) = request.task.take() else { return true };
            let (loaded, mut found) = outcome.unwrap_or_else(|_| {
                let problem = Problem::error(without_secrets(&request.path), "its worker thread failed");
                (Err((FindError::Failed(String::new()), problem)), Vec::new())
            });
            let error = match loaded {
                Ok(assets) => {
                    for (key, built) in assets {
                        found.extend(built.problems.iter().cloned());
                        let kind = if matches!(built.item, Item::Model(_)) { "Model" } else { "Motion" };
                        self.keys.insert(format!("{kind} {}", request.path), key.clone());
                        self.unclaimed.push((key, frame, built));
                    }
                    Error::OK
                }
                Err((error, problem)) => {
                    found.push(problem);
                    super::error_of(&error)
                }
            };
            problems::log(&found);
            self.problems.insert(request.path.clone(), found);
            ended.extend(std::iter::repeat_n((request.path.clone(), error), request.request_count));
            false
        });
        ended
    }

    fn claim(&mut self, path: &GString, kind: &str) -> Option<Arc<Built<Item>>> {
        let key = self.keys.get(&format!("{kind} {path}"))?;
        let unclaimed = self.unclaimed.extract_if(.., |held| held.0 == *key).last().map(|held| held.2);
        self.assets.get(key).or(unclaimed)
    }
}

fn read_options(options: &OrNull) -> CombineOptions {
    if options.0.is_nil() {
        return CombineOptions::default();
    }
    let (options, found) = CombineOptions::read(&to_json(&options.0, 8).unwrap_or_default());
    problems::log(&found);
    options
}
