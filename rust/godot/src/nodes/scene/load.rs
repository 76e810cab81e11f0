//! A scene's load: files on the workers, then nodes on the main thread, a few milliseconds each frame.
//!
//! Any signal handler or model's script may start another load, or free the scene. So after each step that may run a
//! script, the scene is looked up again and its load's generation is checked.

use std::sync::Arc;
use std::time::{Duration, Instant};

use godot::global::Error;
use godot::prelude::*;
use odori_motion::playback::SceneClock;
use odori_motion::problem::Problem;
use odori_scene::layers::LayerSource;
use odori_scene::load::{Files, Loader};
use odori_scene::loaded::Known;
use odori_scene::together::LoadedLayers;

use super::DanceScene;
use super::entries::EntryBuilder;
use super::files::Loaded;
use super::prepare::{Prepared, Properties};
use super::progress::LoadProgress;
use crate::assets::loading::{self, AssetCache, Assets, Item, Shared, Task};
use crate::convert::{alive, is_editor};
use crate::server::{self, scenes};

/// No entry is begun after this much of a frame. One takes about a millisecond.
const FRAME_BUDGET: Duration = Duration::from_micros(1500);

#[derive(Default)]
pub struct Loading {
    /// The scene has entered the tree, or been told to load.
    pub has_begun: bool,
    current: Option<Load>,
    /// Goes up each time the scene is cleared, so that a step can tell that its load has been replaced.
    pub generation: u64,
    /// An update is changing the nodes, whose scripts may ask for another.
    pub is_applying: bool,
    /// A load has started, but `load_started` has not been emitted yet.
    pub is_start_pending: bool,
    /// The frame and result of each load that was cancelled or done at once, until its `load_finished` is emitted.
    unreported: Vec<(u64, Error)>,
    /// The scene entered the tree with nothing to play, and starts when a player is first placed under it.
    awaits_player: bool,
}

struct Load {
    task: Task<(Loaded, Prepared)>,
    progress: LoadProgress,
    assets: Arc<AssetCache>,
    /// How many entries have their nodes.
    built: usize,
    /// The layers of an update in place.
    update: Option<Arc<LoadedLayers>>,
}

impl DanceScene {
    pub(super) fn load_at_first_entry(&mut self) {
        if std::mem::replace(&mut self.loading.has_begun, true) {
            return;
        }
        if self.has_something_to_play() {
            // A handler could not remove the scene while it is entering the tree, so `load_started` is emitted later.
            self.start_load(true);
        } else {
            self.loading.awaits_player = !is_editor();
            self.poll_soon();
            self.edit_clock(SceneClock::skip_loading);
        }
    }

    pub(super) fn reload(mut this: Gd<Self>) {
        // Hiding the old scene runs handlers, which may start a load of their own.
        while this.is_instance_valid() && (this.bind().loading.current.is_some() || this.bind().content.root.is_some())
        {
            Self::clear(this.clone());
        }
        if this.is_instance_valid() {
            this.bind_mut().start_load(false);
            Self::emit_load_started(&mut this);
        }
    }

    pub(super) fn emit_load_started(this: &mut Gd<Self>) {
        if std::mem::take(&mut this.bind_mut().loading.is_start_pending) {
            this.signals().load_started().emit();
        }
    }

    /// Cancels a load and takes away what is loaded.
    pub(super) fn clear(mut this: Gd<Self>) {
        Self::emit_load_started(&mut this);
        if !this.is_instance_valid() {
            return;
        }
        let (id, content) = {
            let mut scene = this.bind_mut();
            scene.cancel_load();
            (scene.loading.generation, scene.loading.awaits_player) = (scene.loading.generation + 1, false);
            (scene.id, std::mem::take(&mut scene.content))
        };
        content.remove(id);
        // A scene that has not yet entered the tree still holds the time to start at.
        if this.is_instance_valid() && !this.bind().loading.has_begun {
            scenes::edit(id, |clock| clock.start_loading(true));
        }
    }

    pub(super) fn layer_sources(&mut self) -> Vec<LayerSource> {
        if let Some(layers) = scenes::with_state(self.id, |state| state.files.host_layers.clone()) {
            return layers;
        }
        let mut layers: Vec<_> =
            self.layers.as_slice().iter().map(|path| LayerSource::Path(path.to_string())).collect();
        if !self.inline_layer.is_empty() {
            match loading::inline_layer(&self.inline_layer.to_variant()) {
                Some(layer) => layers.push(layer),
                None => self
                    .content
                    .report(vec![Problem::error("inline_layer", "it nests deeper than odori/limits/json_depth")]),
            }
        }
        layers
    }

    pub(super) fn layers_to_load(&mut self) -> Arc<LoadedLayers> {
        Arc::new(LoadedLayers { layers: self.layer_sources(), parent_path: self.parent_path.to_string() })
    }

    pub(super) fn properties(&self) -> Properties {
        Properties {
            music: self.music.clone().map(Shared::new),
            has_lip_sync: self.lip_sync,
            has_camera_motion: self.camera_motion.is_some(),
            has_automatic_camera: self.camera_automatic,
            is_in_xr: self.is_in_xr(),
        }
    }

    pub(super) fn is_in_xr(&self) -> bool {
        self.base().get_viewport().is_some_and(|viewport| viewport.is_using_xr())
    }

    /// With `keeps_calls`, an earlier call of `play` or `pause` overrides autoplay.
    fn start_load(&mut self, keeps_calls: bool) {
        let layers = self.layers_to_load();
        server::with(|server| {
            server.runtime.scene_mut(self.id)?.clock.start_loading(keeps_calls);
            server.scenes[self.id].status.layers = Some(layers.clone());
            Some(())
        });
        self.start_workers(layers, None);
    }

    /// An update has what is `known` of the loaded scene's files.
    pub(super) fn start_workers(&mut self, layers: Arc<LoadedLayers>, known: Option<Known<Item>>) {
        let sources = server::with(|server| {
            let state = server.scenes.get_mut(self.id)?;
            Some((state.files.finder(), state.files.assets(), server.runtime.retargeters.clone()))
        });
        let Some((finder, assets, retargeters)) = sources else { return };
        let (progress, properties, earlier) = (LoadProgress::new(), self.properties(), self.content.prepared.clone());
        let (cache, jobs, preparation) = (assets.clone(), progress.jobs.clone(), progress.preparation.clone());
        let update = known.is_some().then(|| layers.clone());
        let task = Task::start_sending(move |cancel, result| {
            let files = Files::Show(known.unwrap_or_default());
            Loader { builder: Assets, cache }.scene(
                finder(cancel.clone()),
                &layers.layers,
                files,
                &jobs,
                move |mut loaded| {
                    let prepared =
                        preparation.run(|| Prepared::new(&mut loaded, &properties, &earlier, &retargeters, &cancel));
                    _ = result.send((loaded, prepared));
                },
            );
        });
        self.loading.current = Some(Load { task, progress, assets, built: 0, update });
        (self.loading.has_begun, self.loading.is_start_pending, self.loading.awaits_player) = (true, true, false);
        self.poll_soon();
    }

    /// Whether a load is under way that is not an update.
    pub(super) fn is_loading_anew(&self) -> bool {
        self.loading.current.as_ref().is_some_and(|load| load.update.is_none())
    }

    pub(super) fn cancel_load(&mut self) {
        if self.loading.current.take().is_some() {
            self.finish_later(Error::ERR_SKIP);
        }
    }

    pub(super) fn finish_later(&mut self, error: Error) {
        self.loading.unreported.push((loading::frame_number(), error));
        self.poll_soon();
    }

    pub(super) fn poll_soon(&self) {
        loading::poll_soon(self.base().instance_id(), Self::poll);
    }

    /// Runs once a frame while a load or a save is pending, or the scene is waiting for a player.
    fn poll(id: InstanceId) {
        for step in [Self::start_for_player, Self::report_starts_and_ends, Self::continue_load, Self::poll_saves] {
            if let Some(scene) = alive(id) {
                step(scene);
            }
        }
        let Some(scene) = alive::<Self>(id) else { return };
        let (scene, is_busy) =
            (scene.bind(), |loading: &Loading| loading.current.is_some() || !loading.unreported.is_empty());
        if is_busy(&scene.loading) || scene.loading.awaits_player || !scene.saves.is_empty() {
            scene.poll_soon();
        }
    }

    fn start_for_player(mut this: Gd<Self>) {
        let (id, awaits_player) = (this.bind().id, this.bind().loading.awaits_player);
        if awaits_player && server::with(|server| server.runtime.dancers_of(id).next().is_some()) {
            this.bind_mut().loading.awaits_player = false;
            if this.bind().autoplay && scenes::read(id, SceneClock::is_untouched) {
                Self::reload(this);
            }
        }
    }

    fn report_starts_and_ends(mut this: Gd<Self>) {
        Self::emit_load_started(&mut this);
        let is_due = |&(frame, _): &(u64, Error)| frame < loading::frame_number();
        while this.is_instance_valid() && this.bind().loading.unreported.first().is_some_and(is_due) {
            let (_, error) = this.bind_mut().loading.unreported.remove(0);
            this.signals().load_finished().emit(error.ord());
        }
    }

    fn continue_load(mut this: Gd<Self>) {
        let (started, id, generation) = (Instant::now(), this.instance_id(), this.bind().loading.generation);
        let current = || alive::<Self>(id).filter(|scene| scene.bind().is_loading(generation));

        let files = this.bind_mut().take_files();
        let update = this.bind().loading.current.as_ref().and_then(|load| load.update.clone());
        match (files, &update) {
            (Some((loaded, prepared)), Some(layers)) => {
                let load = this.bind_mut().loading.current.take();
                let error = Self::apply_update(this, layers.clone(), loaded, prepared);
                if let Some((scene, load)) = alive::<Self>(id).zip(load) {
                    load.assets.trim();
                    scene.signals().load_finished().emit(error.ord());
                }
                return;
            }
            (Some((loaded, prepared)), None) => Self::add_content_root(this, loaded, prepared),
            (None, _) => {}
        }
        let mut outcome = None;
        while let Some(scene) = current().filter(|scene| update.is_none() && scene.bind().content.loaded.is_some()) {
            outcome = Self::build_next(scene, generation);
            // Finishing gets a frame of its own. It poses the dancers and settles their physics, and the dance must not
            // start before their first drawing, which may compile shaders.
            let is_built = current().is_some_and(|scene| scene.bind().has_built_every_entry());
            if outcome.is_some() || is_built || started.elapsed() > FRAME_BUDGET {
                break;
            }
        }
        if let Some(mut scene) = current() {
            let progress = scene.bind_mut().take_progress();
            if let Some((fraction, item)) = progress {
                scene.signals().load_progressed().emit(fraction, &GString::from(&item));
            }
        }
        if let Some((scene, error)) = current().zip(outcome) {
            Self::finish_load(scene, error);
        }
    }

    fn is_loading(&self, generation: u64) -> bool {
        self.loading.generation == generation && self.loading.current.is_some()
    }

    fn has_built_every_entry(&self) -> bool {
        let Some((load, loaded)) = self.loading.current.as_ref().zip(self.content.loaded.as_ref()) else {
            return false;
        };
        load.built == entry_count(loaded)
    }

    /// Takes the workers' result, once it is ready and every load before it has been reported.
    fn take_files(&mut self) -> Option<(Loaded, Prepared)> {
        let load = self.loading.current.as_mut().filter(|_| self.loading.unreported.is_empty())?;
        let failed =
            |_| (Loaded::failed(Problem::error("DanceScene", "its worker thread failed")), Prepared::default());
        Some(load.task.take()?.unwrap_or_else(failed))
    }

    fn take_progress(&mut self) -> Option<(f32, String)> {
        let load = self.loading.current.as_mut()?;
        let step_count = |loaded: &Arc<Loaded>| entry_count(loaded) + 1;
        let loaded = self.content.loaded.as_ref().filter(|_| load.update.is_none());
        load.progress.take_change(loaded.map(|loaded| load.built as f32 / step_count(loaded) as f32))
    }

    /// Makes the next entry's nodes. Once no entry is left, it returns the load's result.
    fn build_next(mut this: Gd<Self>, generation: u64) -> Option<Error> {
        let id = this.instance_id();
        let (ground_mask, loaded, index, prepared) = {
            let scene = &mut *this.bind_mut();
            let load = scene.loading.current.as_mut()?;
            load.built += 1;
            (scene.ground_collision_mask, scene.content.loaded.clone()?, load.built - 1, scene.content.prepared.clone())
        };
        let mut builder = EntryBuilder { loaded: &loaded, ground_mask, prepared: &prepared, problems: Vec::new() };
        let (backgrounds, dancers) = (&loaded.definition.backgrounds, &loaded.definition.dancers);
        let entry = if let Some((name, model)) = backgrounds.get(index) {
            builder.background(name, model)
        } else if let Some((name, dancer)) = dancers.get(index - backgrounds.len()) {
            builder.dancer(name, dancer)
        } else {
            return Some(loaded.failure.as_ref().map_or(Error::OK, loading::error_of));
        };
        Self::add_entry(id, generation, entry, builder.problems);
        None
    }

    fn finish_load(mut this: Gd<Self>, error: Error) {
        let (id, autoplay) = (this.bind().id, this.bind().autoplay && !is_editor());
        let load = this.bind_mut().loading.current.take();
        if is_editor() {
            this.call_deferred("update_configuration_warnings", &[]);
        }
        if let Some(load) = load {
            load.assets.trim();
        }
        this.bind_mut().content.report_unknown_meshes();
        Self::suit_media_to_entries(&this);
        server::call(|server| {
            server.scenes.get_mut(id)?.status.outcome = Some(error.ord());
            let clock = &mut server.runtime.scene_mut(id)?.clock;
            let plays = clock.finish_loading(autoplay, error == Error::OK);
            // In the editor, a scene that has only loaded leaves the user's own avatars at rest.
            if is_editor() && !plays && clock.time() == 0.0 {
                clock.limit_seek_to_followers();
            }
            Some(())
        });
        if this.is_instance_valid() {
            this.signals().load_finished().emit(error.ord());
        }
    }
}

fn entry_count(loaded: &Loaded) -> usize {
    loaded.definition.backgrounds.len() + loaded.definition.dancers.len()
}
