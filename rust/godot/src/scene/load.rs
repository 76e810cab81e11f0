//! A scene's load: files on a worker, then nodes on the main thread, a few milliseconds each frame.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use godot::classes::Camera3D;
use godot::global::Error;
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_motion::threads::lock;
use odori_scene::cancel::Cancel;
use odori_scene::load::{Loader, Progress};
use odori_scene::source::{Finder, Kind, LayerSource, Trust};
use odori_scene::web::Meter;

use super::camera::CameraRig;
use super::cast::{self, Entry, Loaded, Merges};
use super::music::Music;
use super::{Content, DanceScene, LoadedLayers};
use crate::convert::{alive, is_editor, to_json};
use crate::loading::{self, AssetCache, Assets, Item, ModelCache, Task};
use crate::player::VmdPlayer;
use crate::{problems, settings};

const FRAME_BUDGET: Duration = Duration::from_millis(4);
/// The share of the progress bar that files take; making nodes is the rest.
const FILES_SHARE: f32 = 0.95;
/// The share that downloading a layer takes, since its zip may hold everything.
const LAYERS_SHARE: f32 = 0.7;

pub struct Load {
    task: Task<Loaded>,
    progress: Arc<Mutex<Progress>>,
    meter: Arc<Meter>,
    reported: (f32, String),
    layers_fraction: f32,
    assets: Arc<AssetCache>,
    /// How many entries have their nodes.
    built: usize,
    merges: Merges,
}

impl DanceScene {
    pub(super) fn layer_sources(&mut self) -> Vec<LayerSource> {
        if let Some(layers) = self.remote.as_ref().and_then(|remote| remote.layers.clone()) {
            return layers;
        }
        let mut layers: Vec<_> =
            self.layers.as_slice().iter().map(|path| LayerSource::Path(path.to_string())).collect();
        if !self.inline_layer.is_empty() {
            match to_json(
                &self.inline_layer.to_variant(),
                settings::get::<i64>("limits/json_depth").clamp(0, 512) as usize,
            ) {
                Some(value) => layers.push(LayerSource::Inline(value)),
                None => {
                    self.report(vec![Problem::error("inline_layer", "it nests deeper than odori/limits/json_depth")])
                }
            }
        }
        layers
    }

    pub fn assets(&mut self) -> Arc<AssetCache> {
        match &self.model_cache {
            Some(cache) => cache.bind().assets(),
            None => self.own_assets.get_or_insert_with(ModelCache::new_assets).clone(),
        }
    }

    /// A host's layers are a stranger's.
    pub fn finder(&self) -> impl FnOnce(Cancel) -> Finder + Send + use<> {
        let (finder, is_guest) = (
            loading::finder(&self.parent_path, &self.zip_password),
            self.remote.as_ref().is_some_and(|remote| remote.layers.is_some()),
        );
        move |cancel| {
            let mut finder = finder(cancel);
            finder.layer_trust = if is_guest { Trust::LocalScene } else { Trust::Application };
            finder
        }
    }

    pub(super) fn start_load(&mut self) {
        let layers = self.layer_sources();
        self.content.layers =
            Some(Arc::new(LoadedLayers { layers: layers.clone(), parent_path: self.parent_path.to_string() }));
        let assets = self.assets();
        let (progress, meter) = (Arc::<Mutex<Progress>>::default(), Arc::<Meter>::default());
        let (finder, shared) = (self.finder(), (assets.clone(), progress.clone(), meter.clone()));
        let task = Task::start_sending(move |cancel, result| {
            let (mut finder, (assets, progress, meter)) = (finder(cancel), shared);
            finder.meter = meter;
            let cancel = finder.cancel.clone();
            Loader { builder: Assets, cache: assets }.scene(finder, &layers, progress, move |mut loaded| {
                cast::prepare(&mut loaded, &cancel);
                _ = result.send(loaded);
            });
        });
        self.load = Some(Load {
            task,
            progress,
            meter,
            reported: (-1.0, String::new()),
            layers_fraction: 0.0,
            assets,
            built: 0,
            merges: Merges::default(),
        });
        self.has_loaded = true;
        loading::poll_soon(self.base().instance_id());
    }

    /// Cancels a load and takes away what is loaded.
    pub(super) fn clear(this: &mut Gd<Self>) {
        let content = {
            let mut scene = this.bind_mut();
            if scene.load.take().is_some() {
                scene.cancelled_on.push(loading::frame_number());
                loading::poll_soon(scene.base().instance_id());
            }
            scene.halt();
            (scene.has_finished, scene.content.time) = (false, 0.0);
            scene.players().for_each(|mut player| player.bind_mut().skip_to(0.0, false));
            scene.clock.restart_at(0.0);
            scene.generation += 1;
            std::mem::take(&mut scene.content)
        };
        let own = alive::<Camera3D>(content.rig.as_ref().and_then(|rig| rig.camera));
        if own.is_some_and(|own| own.is_current()) {
            alive::<Camera3D>(content.viewer).into_iter().for_each(|mut viewer| viewer.make_current());
        }
        // Not removed at once, because this may run inside a signal of one of those nodes.
        if let Some(mut root) = alive::<Node3D>(content.root) {
            root.queue_free();
            root.hide();
        }
    }

    /// Runs once a frame while there is a load to attend to. Any handler may replace that load, or free the scene.
    pub fn poll(mut this: Gd<Self>) {
        let (started, frame, id) = (Instant::now(), loading::frame_number(), this.instance_id());
        while this.is_instance_valid() && this.bind().cancelled_on.first().is_some_and(|&on| on < frame) {
            this.bind_mut().cancelled_on.remove(0);
            this.signals().load_finished().emit(Error::ERR_SKIP.ord());
        }
        let Some(generation) = alive::<Self>(id).map(|scene| scene.bind().generation) else { return };
        let current =
            || alive::<Self>(id).filter(|scene| scene.bind().generation == generation && scene.bind().load.is_some());

        // The loads before this one are reported first.
        if this.bind().cancelled_on.is_empty() {
            Self::receive(&mut this);
        }
        let mut outcome = None;
        while let Some(mut scene) = current().filter(|scene| scene.bind().content.loaded.is_some()) {
            outcome = Self::build_next(&mut scene, generation);
            if outcome.is_some() || started.elapsed() > FRAME_BUDGET {
                break;
            }
        }
        if let Some(mut scene) = current() {
            let progress = scene.bind_mut().new_progress(outcome.is_some());
            if let Some((fraction, item)) = progress {
                scene.signals().load_progressed().emit(fraction, &GString::from(&item));
            }
        }
        if let Some((scene, error)) = current().zip(outcome) {
            Self::finish_load(scene, error);
        }
        if alive::<Self>(id).is_some_and(|scene| scene.bind().load.is_some() || !scene.bind().cancelled_on.is_empty()) {
            loading::poll_soon(id);
        }
    }

    /// Takes the worker's result, if it is there.
    fn receive(this: &mut Gd<Self>) {
        let mut scene = this.bind_mut();
        let Some(result) = scene.load.as_mut().and_then(|load| load.task.take()) else { return };
        let mut loaded =
            result.unwrap_or_else(|_| Loaded::failed(Problem::error("DanceScene", "its worker thread failed")));
        scene.report(std::mem::take(&mut loaded.problems));

        let mut root = Node3D::new_alloc();
        let audio = &loaded.definition.audio;
        let stream = match audio.path.as_ref().and_then(|path| cast::item(&loaded, Kind::Audio, path)) {
            Some(Item::Audio(stream, _)) => Some(stream.get()),
            _ => scene.music.clone().map(loading::without_loop),
        };
        scene.content.music = stream.map(|stream| Music::new(&stream, audio.volume, audio.delay));
        scene.content.music.as_ref().and_then(Music::node).inspect(|node| root.add_child(node));
        let camera = &loaded.definition.camera;
        let motion = match camera.path.as_ref().and_then(|path| cast::item(&loaded, Kind::Motion, path)) {
            Some(Item::Motion(motion, _)) => Some(motion.get()),
            _ => scene.camera_motion.clone(),
        };
        scene.content.rig = motion.map(|motion| CameraRig::new(motion.bind().clip().clone(), camera.delay, &mut root));
        scene.content.root = Some(root.instance_id());
        scene.content.loaded = Some(Arc::new(loaded));
        scene.route_music();
        drop(scene);
        let viewer = this.get_viewport().and_then(|viewport| viewport.get_camera_3d());
        // Internal, so that a duplicate of the scene loads its own content and gets no copy of this.
        this.bind_mut().content.viewer = viewer.as_ref().map(Gd::instance_id);
        this.add_child_ex(&root).internal(godot::classes::node::InternalMode::BACK).done();
        // A first camera makes itself current.
        let own = alive::<Self>(this.instance_id_unchecked()).and_then(|scene| scene.bind().get_camera());
        if let Some(mut own) = own.filter(|own| own.is_inside_tree() && !is_editor()) {
            let is_xr = own.get_viewport().is_some_and(|viewport| viewport.is_using_xr())
                || viewer.is_some_and(|viewer| viewer.is_instance_valid() && viewer.is_class("XRCamera3D"));
            let is_wanted = this.bind().camera_current;
            own.set_current(is_wanted && !is_xr);
        }
    }

    /// Makes one entry's nodes. Once there is none left, returns how the load ended.
    fn build_next(this: &mut Gd<Self>, generation: u64) -> Option<Error> {
        let (loaded, index, mut merges) = {
            let scene = &mut *this.bind_mut();
            let load = scene.load.as_mut()?;
            load.built += 1;
            (scene.content.loaded.clone()?, load.built - 1, std::mem::take(&mut load.merges))
        };
        let (definition, mut problems) = (&loaded.definition, Vec::new());
        let entry = if let Some((name, model)) = definition.backgrounds.get(index) {
            let ground_mask = this.bind().ground_collision_mask;
            cast::background(&loaded, name, model, ground_mask, &mut problems)
        } else if let Some((name, dancer)) = definition.dancers.get(index - definition.backgrounds.len()) {
            cast::dancer(&loaded, name, dancer, &mut merges, &mut problems)
        } else {
            return Some(loaded.failure.as_ref().map_or(Error::OK, loading::error_of));
        };

        // Instantiating ran the model's scripts.
        let node = entry.as_ref().and_then(|entry| alive::<Node>(entry.node));
        if !this.is_instance_valid() || this.bind().generation != generation {
            node.into_iter().for_each(Gd::free);
            return None;
        }
        let root = this.bind_mut().admit(entry, merges, problems);
        match (root, node) {
            (Some(mut root), Some(node)) => root.add_child_ex(&node).force_readable_name(true).done(),
            (_, node) => node.into_iter().for_each(Gd::free),
        }
        None
    }

    fn admit(&mut self, entry: Option<Entry>, merges: Merges, problems: Vec<Problem>) -> Option<Gd<Node>> {
        self.report(problems);
        self.load.as_mut()?.merges = merges;
        let entry = entry?;
        if let Some(mut player) = alive::<VmdPlayer>(entry.player) {
            player.bind_mut().set_ground_collision_mask(self.ground_collision_mask);
            player.bind_mut().lead_by = Some(self.base().instance_id());
            player.bind_mut().is_scene_stepped = self.is_stepped();
            // Binding now keeps its cost inside the frame budget, and the dancer is never seen in a T-pose.
            player.bind_mut().attach(self.clock.time(), false);
            self.content.dancers.push(entry);
        } else {
            self.content.backgrounds.push(entry);
        }
        alive(self.content.root)
    }

    fn new_progress(&mut self, is_done: bool) -> Option<(f32, String)> {
        let load = self.load.as_mut()?;
        let Progress { total, done, item } = lock(&load.progress).clone();
        let fraction = match &self.content.loaded {
            _ if is_done => 1.0,
            Some(loaded) => {
                let entries = loaded.definition.backgrounds.len() + loaded.definition.dancers.len();
                FILES_SHARE + (1.0 - FILES_SHARE) * load.built as f32 / (entries + 1) as f32
            }
            None if total == 0 => {
                load.layers_fraction = LAYERS_SHARE * load.meter.files_done().min(1.0);
                load.layers_fraction
            }
            None => {
                let files = ((done as f32 + load.meter.files_done()) / total as f32).min(1.0);
                load.layers_fraction + (FILES_SHARE - load.layers_fraction) * files
            }
        };
        let progress = (fraction.max(load.reported.0), item.replace('\0', ""));
        (progress != std::mem::replace(&mut load.reported, progress.clone())).then_some(progress)
    }

    fn finish_load(mut this: Gd<Self>, error: Error) {
        let plays = {
            let mut scene = this.bind_mut();
            if let Some(load) = scene.load.take() {
                load.assets.trim();
            }
            scene.measure();
            let size = scene.players().find_map(|mut player| player.bind_mut().size());
            (scene.content.dancer_size, scene.content.outcome) = (size, Some(error));
            scene.wish_to_play.take().unwrap_or(scene.autoplay && !is_editor())
                && error == Error::OK
                && scene.remote.is_none()
        };
        let (id, time) = (this.instance_id(), this.bind().clock.time());
        if is_editor() {
            this.call_deferred("update_configuration_warnings", &[]);
        }
        // In the editor, a scene that has only loaded leaves the user's own avatars at rest.
        let keeps_rest = is_editor() && !plays && time == 0.0;
        let children = if keeps_rest { std::mem::take(&mut this.bind_mut().children) } else { Vec::new() };
        Self::go_to(this, time, plays);
        alive::<Self>(id).into_iter().for_each(|mut scene| scene.bind_mut().children.extend(&children));
        if let Some(scene) = alive::<Self>(id) {
            scene.signals().load_finished().emit(error.ord());
        }
    }

    fn report(&mut self, problems: Vec<Problem>) {
        problems::log(&problems);
        self.content.problems.extend(problems);
    }
}

impl Content {
    pub fn find<'a>(entries: &'a [Entry], name: &GString) -> Option<&'a Entry> {
        let name = name.to_string();
        entries.iter().find(|entry| entry.name == name)
    }
}
