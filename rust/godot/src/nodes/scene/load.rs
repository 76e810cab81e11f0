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
use odori_motion::runtime::SceneId;
use odori_motion::{METRES_PER_UNIT, STOCK_LEG_UNITS};
use odori_scene::layers::LayerSource;
use odori_scene::load::Loader;
use odori_scene::together::LoadedLayers;

use super::DanceScene;
use super::entries::{self, EntryBuilder, Loaded};
use super::prepare::{LipSync, Prepared};
use super::progress::LoadProgress;
use crate::assets::loading::{self, AssetCache, Assets, Shared, Task};
use crate::assets::mmd::MMD_META;
use crate::convert::{alive, is_editor, subtree, to_json};
use crate::server::{self, avatars, scenes};
use crate::settings;

const FRAME_BUDGET: Duration = Duration::from_millis(4);
/// Finishing a load poses the dancers and settles their physics, so it needs most of a frame for itself.
const BUDGET_BEFORE_FINISH: Duration = Duration::from_millis(1);

#[derive(Default)]
pub struct Loading {
    /// The scene has entered the tree, or been told to load.
    pub has_begun: bool,
    current: Option<Load>,
    /// Goes up each time the scene is cleared, so that a step can tell that its load has been replaced.
    generation: u64,
    /// A load has started, but `load_started` has not been emitted yet.
    is_start_pending: bool,
    /// The frame on which each load was cancelled, until its `load_finished` is emitted.
    cancelled_on: Vec<u64>,
    /// The scene entered the tree with nothing to play, and starts when a player is first placed under it.
    awaits_player: bool,
}

struct Load {
    task: Task<(Loaded, Prepared)>,
    progress: LoadProgress,
    assets: Arc<AssetCache>,
    /// How many entries have their nodes.
    built: usize,
    prepared: Arc<Prepared>,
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

    fn emit_load_started(this: &mut Gd<Self>) {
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
            if scene.loading.current.take().is_some() {
                scene.loading.cancelled_on.push(loading::frame_number());
                scene.poll_soon();
            }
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
            let depth = settings::get::<i64>("limits/json_depth").clamp(0, 512) as usize;
            match to_json(&self.inline_layer.to_variant(), depth) {
                Some(value) => layers.push(LayerSource::Inline(value)),
                None => self
                    .content
                    .report(vec![Problem::error("inline_layer", "it nests deeper than odori/limits/json_depth")]),
            }
        }
        layers
    }

    /// Starts loading on the workers. With `keeps_calls`, an earlier call of `play` or `pause` overrides autoplay.
    fn start_load(&mut self, keeps_calls: bool) {
        let layers = Arc::new(LoadedLayers { layers: self.layer_sources(), parent_path: self.parent_path.to_string() });
        let sources = server::with(|server| {
            server.runtime.scene_mut(self.id)?.clock.start_loading(keeps_calls);
            let state = &mut server.scenes[self.id];
            state.status.layers = Some(layers.clone());
            Some((state.files.finder(), state.files.assets(), server.runtime.retargeters.clone()))
        });
        let Some((finder, assets, retargeters)) = sources else { return };
        let progress = LoadProgress::new();
        let lip_sync = self.lip_sync.then(|| LipSync { music: self.music.clone().map(Shared::new) });
        let (cache, jobs, preparation) = (assets.clone(), progress.jobs.clone(), progress.preparation.clone());
        let task = Task::start_sending(move |cancel, result| {
            Loader { builder: Assets, cache }.scene(
                finder(cancel.clone()),
                &layers.layers,
                &jobs,
                move |mut loaded| {
                    let prepared = preparation.run(|| Prepared::new(&mut loaded, lip_sync, &retargeters, &cancel));
                    _ = result.send((loaded, prepared));
                },
            );
        });
        self.loading.current = Some(Load { task, progress, assets, built: 0, prepared: Arc::default() });
        (self.loading.has_begun, self.loading.is_start_pending, self.loading.awaits_player) = (true, true, false);
        self.poll_soon();
    }

    pub(super) fn poll_soon(&self) {
        loading::poll_soon(self.base().instance_id(), Self::poll);
    }

    /// Runs once a frame while a load or a save is pending, or the scene is waiting for a player.
    fn poll(id: InstanceId) {
        for step in [Self::start_for_player, Self::report_start_and_cancels, Self::continue_load, Self::poll_saves] {
            if let Some(scene) = alive(id) {
                step(scene);
            }
        }
        let Some(scene) = alive::<Self>(id) else { return };
        let (scene, is_busy) =
            (scene.bind(), |loading: &Loading| loading.current.is_some() || !loading.cancelled_on.is_empty());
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

    fn report_start_and_cancels(mut this: Gd<Self>) {
        Self::emit_load_started(&mut this);
        let is_due = |&cancelled_on: &u64| cancelled_on < loading::frame_number();
        while this.is_instance_valid() && this.bind().loading.cancelled_on.first().is_some_and(is_due) {
            this.bind_mut().loading.cancelled_on.remove(0);
            this.signals().load_finished().emit(Error::ERR_SKIP.ord());
        }
    }

    fn continue_load(mut this: Gd<Self>) {
        let (started, id, generation) = (Instant::now(), this.instance_id(), this.bind().loading.generation);
        let current = || alive::<Self>(id).filter(|scene| scene.bind().is_loading(generation));

        let files = this.bind_mut().take_files();
        if let Some(loaded) = files {
            Self::add_content_root(this, loaded);
        }
        let mut outcome = None;
        while let Some(scene) = current().filter(|scene| scene.bind().content.loaded.is_some()) {
            outcome = Self::build_next(scene, generation);
            let is_built = current().is_some_and(|scene| scene.bind().has_built_every_entry());
            let budget = if is_built { BUDGET_BEFORE_FINISH } else { FRAME_BUDGET };
            if outcome.is_some() || started.elapsed() > budget {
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

    /// Takes the workers' result, once it is ready and every cancelled load before it has been reported.
    fn take_files(&mut self) -> Option<Loaded> {
        let load = self.loading.current.as_mut().filter(|_| self.loading.cancelled_on.is_empty())?;
        let Ok((loaded, prepared)) = load.task.take()? else {
            return Some(Loaded::failed(Problem::error("DanceScene", "its worker thread failed")));
        };
        load.prepared = Arc::new(prepared);
        Some(loaded)
    }

    fn take_progress(&mut self) -> Option<(f32, String)> {
        let load = self.loading.current.as_mut()?;
        let step_count = |loaded: &Arc<Loaded>| entry_count(loaded) + 1;
        load.progress
            .take_change(self.content.loaded.as_ref().map(|loaded| load.built as f32 / step_count(loaded) as f32))
    }

    /// Makes the next entry's nodes. Once no entry is left, it returns the load's result.
    fn build_next(mut this: Gd<Self>, generation: u64) -> Option<Error> {
        let (id, ground_mask, loaded, index, prepared) = {
            let scene = &mut *this.bind_mut();
            let load = scene.loading.current.as_mut()?;
            load.built += 1;
            (
                scene.id,
                scene.ground_collision_mask,
                scene.content.loaded.clone()?,
                load.built - 1,
                load.prepared.clone(),
            )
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
        let is_current = || this.is_instance_valid() && this.bind().is_loading(generation);
        if let Some(entry) = &entry {
            for (player, name) in entry.players().filter(|_| is_current()) {
                let animator = entry.animator.filter(|_| entry.player == Some(player));
                // Binding now keeps its cost inside the frame's budget.
                server::call(|server| server.add_scene_dancer(id, player, name, animator));
            }
        }

        let node = entry.as_ref().and_then(|entry| alive::<Node>(entry.node));
        let root = if is_current() { this.bind_mut().add_entry(entry, builder) } else { None };
        match (root, node) {
            (Some(mut root), Some(node)) => root.add_child_ex(&node).force_readable_name(true).done(),
            (None, Some(node)) => node.free(),
            (_, None) => {}
        }
        None
    }

    /// Records a built entry and its problems. Returns the node under which to add the entry's node.
    fn add_entry(&mut self, entry: Option<entries::Entry>, builder: EntryBuilder) -> Option<Gd<Node>> {
        self.content.report(builder.problems);
        let entry = entry?;
        let list = if entry.player.is_some() { &mut self.content.dancers } else { &mut self.content.backgrounds };
        list.push(entry);
        alive(self.content.root)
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
        let dancer_size = first_dancer_size(id);
        let holders = alive::<Node>(this.bind().content.root).into_iter().chain([this.clone().upcast()]);
        let light = scenes::with_state(id, |state| state.visuals.camera.as_ref()?.light);
        let lights_mmd_models =
            light.is_some() && holders.flat_map(|holder| subtree(&holder)).any(|node| is_mmd_dancer_or_stage(&node));
        server::call(|server| {
            let state = server.scenes.get_mut(id)?;
            if let Some(camera) = Arc::make_mut(&mut state.visuals).camera.as_mut().filter(|_| lights_mmd_models) {
                camera.light_mmd_models();
            }
            (Arc::make_mut(&mut state.visuals).dancer_size, state.status.outcome) = (dancer_size, Some(error.ord()));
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

/// The size of the scene's first dancer, where 1 is MMD's own size.
fn first_dancer_size(scene: SceneId) -> Option<f32> {
    let avatar = server::with(|server| server.dancers_of(scene))
        .into_iter()
        .filter_map(avatars::get)
        .find(|it| it.asset.is_humanoid())?;
    let scale = avatar.root.clone().try_cast::<Node3D>().map_or(1.0, |root| root.get_scale().y.abs());
    Some(scale * avatar.rig().leg_length() / (STOCK_LEG_UNITS * METRES_PER_UNIT))
}

/// What a dancer holds or wears does not count, so that a prop cannot change a scene's light.
fn is_mmd_dancer_or_stage(node: &Gd<Node>) -> bool {
    let mut ancestors = std::iter::successors(node.get_parent(), |node| node.get_parent());
    node.has_meta(MMD_META) && !ancestors.any(|ancestor| ancestor.is_class("Skeleton3D"))
}
