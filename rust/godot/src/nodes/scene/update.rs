//! Changes a loaded scene to new layers in place, while its clock runs on.
//!
//! As in a load, any step may run a script that clears or frees the scene.

use std::collections::HashMap;
use std::sync::Arc;

use godot::global::Error;
use godot::prelude::*;
use odori_scene::format::Dancer;
use odori_scene::layers::{self, LayerSource};
use odori_scene::together::LoadedLayers;

use super::DanceScene;
use super::changes::{Versions, change_model};
use super::entries::{Entry, EntryBuilder};
use super::files::Loaded;
use super::prepare::Prepared;
use crate::assets::loading;
use crate::convert::alive;
use crate::server::{self, scenes};
use crate::settings;

/// One update of one scene.
struct Update<'a> {
    node: InstanceId,
    generation: u64,
    ground_mask: u32,
    versions: Versions<'a>,
}

impl DanceScene {
    pub(super) fn update(mut this: Gd<Self>) {
        Self::emit_load_started(&mut this);
        if !this.is_instance_valid() {
            return;
        }
        if this.bind().content.loaded.is_none() || this.bind().is_loading_anew() {
            return Self::reload(this);
        }
        let ready = this.bind_mut().start_update();
        if let Some((layers, loaded, prepared)) = ready {
            let error = Self::apply_update(this.clone(), layers, loaded, prepared);
            if this.is_instance_valid() {
                this.bind_mut().finish_later(error);
                this.signals().load_started().emit();
            }
        } else {
            Self::emit_load_started(&mut this);
        }
    }

    /// Returns the new scene if it can be made with no IO and no slow work. Otherwise it starts the workers on it.
    fn start_update(&mut self) -> Option<(Arc<LoadedLayers>, Loaded, Prepared)> {
        self.cancel_load();
        let layers = self.layers_to_load();
        let (earlier, is_guest) = scenes::with_state(self.id, |state| {
            (state.status.latest_layers().cloned(), state.files.host_layers.is_some())
        });
        let is_inline = |own: &LoadedLayers| own.layers.iter().all(|layer| matches!(layer, LayerSource::Inline(_)));
        let earlier = earlier.filter(|earlier| earlier.parent_path == layers.parent_path);
        let has_same_folders = is_inline(&layers) && earlier.as_deref().is_some_and(is_inline);
        let cache = scenes::with_state(self.id, |state| Some(state.files.assets()))?;
        let known = self.content.loaded.as_ref()?.known(has_same_folders, &cache);

        if earlier.is_some()
            && !is_guest
            && !self.loading.is_applying
            && let Some(merged) = layers::merge_inline(&layers.layers, &settings::limits())
            && let Some(mut loaded) = Loaded::of_known(merged, &known)
            && let Some(prepared) = Prepared::at_once(&mut loaded, &self.properties(), &self.content.prepared)
        {
            return Some((layers, loaded, prepared));
        }
        self.start_workers(layers, Some(known));
        None
    }

    /// Leaves the scene as it is if a layer could not be read.
    pub(super) fn apply_update(
        mut this: Gd<Self>,
        layers: Arc<LoadedLayers>,
        mut loaded: Loaded,
        prepared: Prepared,
    ) -> Error {
        let problems = std::mem::take(&mut loaded.problems);
        this.bind_mut().content.report(problems.clone());
        if let Some(error) = &loaded.lost_layer {
            return loading::error_of(error);
        }
        let (node, loaded, prepared) = (this.instance_id(), Arc::new(loaded), Arc::new(prepared));
        let (old_loaded, old_prepared, generation, ground_mask) = {
            let scene = &mut *this.bind_mut();
            scene.loading.is_applying = true;
            scene.content.problems = problems;
            scenes::with_state(scene.id, |state| state.status.update = Some(layers));
            let old_prepared = std::mem::replace(&mut scene.content.prepared, prepared.clone());
            (
                scene.content.loaded.replace(loaded.clone()),
                old_prepared,
                scene.loading.generation,
                scene.ground_collision_mask,
            )
        };
        let old_loaded = old_loaded.unwrap_or(loaded.clone());
        let versions = Versions { loaded: [&old_loaded, &loaded], prepared: [&old_prepared, &prepared] };
        let result = Update { node, generation, ground_mask, versions }.run();
        if let Some(mut scene) = alive::<Self>(node) {
            scene.bind_mut().loading.is_applying = false;
        }
        if result.is_some() { Error::OK } else { Error::ERR_SKIP }
    }
}

// Each step returns `None` once the scene has been cleared or freed.
impl Update<'_> {
    fn run(&self) -> Option<()> {
        self.update_backgrounds()?;
        self.update_dancers()?;
        DanceScene::show_media(self.node, self.generation);
        self.put_in_order()?;
        DanceScene::suit_media_to_entries(&self.scene()?);
        let id = self.scene()?.bind().id;
        scenes::edit(id, |clock| clock.stay_within_length());
        scenes::show_time(id);
        Some(())
    }

    fn scene(&self) -> Option<Gd<DanceScene>> {
        DanceScene::of_generation(self.node, self.generation)
    }

    fn builder(&self) -> EntryBuilder<'_> {
        let (loaded, prepared) = (self.versions.loaded[1], self.versions.prepared[1]);
        EntryBuilder { loaded, ground_mask: self.ground_mask, prepared, problems: Vec::new() }
    }

    fn update_backgrounds(&self) -> Option<()> {
        let [old, new] = self.versions.loaded.map(|loaded| &loaded.definition.backgrounds);
        let kept = kept(old, new, |models| self.versions.keeps_background(models));
        let removed = self.scene()?.bind_mut().content.backgrounds.keep(kept.keys().copied());
        self.remove(&removed)?;
        for (name, model) in new {
            let entry = self.scene()?.bind().content.backgrounds.find(name).cloned();
            if let Some(entry) = entry {
                change_model(&entry, kept[name.as_str()]);
            } else {
                let mut builder = self.builder();
                DanceScene::add_entry(self.node, self.generation, builder.background(name, model), builder.problems);
            }
        }
        Some(())
    }

    fn update_dancers(&self) -> Option<()> {
        let [old, new] = self.versions.loaded.map(|loaded| &loaded.definition.dancers);
        let kept = kept(old, new, |dancers| self.versions.keeps_dancer(dancers));
        let removed = self.scene()?.bind_mut().content.dancers.keep(kept.keys().copied());
        self.remove(&removed)?;
        for (name, dancer) in new {
            let entry = self.scene()?.bind().content.dancers.find(name).cloned();
            if let Some(entry) = entry {
                self.versions.change_dancer(&entry, kept[name.as_str()]);
                self.update_attachments(entry, kept[name.as_str()])?;
            } else {
                let mut builder = self.builder();
                DanceScene::add_entry(self.node, self.generation, builder.dancer(name, dancer), builder.problems);
            }
        }
        Some(())
    }

    fn update_attachments(&self, mut entry: Entry, dancers: [&Dancer; 2]) -> Option<()> {
        if self.versions.keeps_attachments(dancers) {
            for ((name, old), (_, new)) in dancers[0].attachments.iter().zip(&dancers[1].attachments) {
                if let Some(attached) = entry.attachments.iter().find(|attached| attached.name == *name) {
                    change_model(attached, [&old.model, &new.model]);
                }
            }
            return Some(());
        }
        self.remove(&entry.attachments)?;
        let (mut builder, id) = (self.builder(), server::with(|server| server.dancer_of(entry.player?)));
        entry.attachments = id.map_or(Vec::new(), |id| builder.attachments(&entry.name, dancers[1], id));
        for attached in &entry.attachments {
            DanceScene::add_players(self.node, self.generation, attached);
        }
        entry.problems.clone_from(&builder.problems);
        let mut scene = self.scene()?;
        let content = &mut scene.bind_mut().content;
        content.report(builder.problems);
        content.dancers.insert(entry);
        Some(())
    }

    fn remove(&self, entries: &[Entry]) -> Option<()> {
        for entry in entries {
            let id = self.scene()?.bind().id;
            entry.remove(id);
        }
        Some(())
    }

    /// Gives the entries the order and the problems that a load of the same layers would.
    fn put_in_order(&self) -> Option<()> {
        let (mut scene, definition) = (self.scene()?, &self.versions.loaded[1].definition);
        let DanceScene { id, content, .. } = &mut *scene.bind_mut();
        content.backgrounds.keep(definition.backgrounds.iter().map(|own| own.0.as_str()));
        content.dancers.keep(definition.dancers.iter().map(|own| own.0.as_str()));
        for problem in content.backgrounds.iter().chain(content.dancers.iter()).flat_map(|entry| &entry.problems) {
            if !content.problems.contains(problem) {
                content.problems.push(problem.clone());
            }
        }
        content.report_unknown_meshes();
        server::with(|server| {
            let dancers = content.dancers.iter().filter_map(|entry| server.dancer_of(entry.player?));
            let ranks: HashMap<_, _> = dancers.enumerate().map(|(rank, dancer)| (dancer, rank)).collect();
            server.runtime.sort_dancers(*id, |dancer| ranks.get(&dancer).copied().unwrap_or(usize::MAX));
        });
        Some(())
    }
}

/// The entries whose nodes can be kept, by name, each with its earlier and its later version.
fn kept<'a, T>(
    old: &'a [(String, T)],
    new: &'a [(String, T)],
    can_keep: impl Fn([&T; 2]) -> bool,
) -> HashMap<&'a str, [&'a T; 2]> {
    let old: HashMap<_, _> = old.iter().map(|(name, entry)| (name, entry)).collect();
    let pairs = new.iter().filter_map(|(name, entry)| Some((name.as_str(), [*old.get(name)?, entry])));
    pairs.filter(|(_, pair)| can_keep(*pair)).collect()
}
