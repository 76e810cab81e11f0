//! The nodes and data that a load has made, all of which an unload removes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use godot::classes::node::InternalMode;
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_motion::runtime::SceneId;
use serde_json::Value;

use super::DanceScene;
use super::entries::Entry;
use super::files::Loaded;
use super::media::{self, Media};
use super::prepare::Prepared;
use crate::assets::loading;
use crate::convert::alive;
use crate::problems;
use crate::server;

#[derive(Default)]
pub struct Content {
    pub loaded: Option<Arc<Loaded>>,
    pub prepared: Arc<Prepared>,
    pub problems: Vec<Problem>,
    pub root: Option<InstanceId>,
    pub backgrounds: Entries,
    pub dancers: Entries,
    pub media: Media,
}

/// A scene's dancers or backgrounds, in the order that its files give them.
#[derive(Default)]
pub struct Entries {
    list: Vec<Entry>,
    by_name: HashMap<String, usize>,
}

impl Entries {
    /// Adds an entry, or replaces the one of the same name.
    pub fn insert(&mut self, entry: Entry) {
        match *self.by_name.entry(entry.name.clone()).or_insert(self.list.len()) {
            index if index < self.list.len() => self.list[index] = entry,
            _ => self.list.push(entry),
        }
    }

    pub fn find(&self, name: &(impl ToString + ?Sized)) -> Option<&Entry> {
        self.by_name.get(&name.to_string()).map(|&index| &self.list[index])
    }

    /// Keeps the entries that are named, in the order of the names, and returns the others.
    pub fn keep<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> Vec<Entry> {
        let Self { list, by_name } = std::mem::take(self);
        let mut list: Vec<_> = list.into_iter().map(Some).collect();
        for entry in names.filter_map(|name| list[*by_name.get(name)?].take()) {
            self.insert(entry);
        }
        list.into_iter().flatten().collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.list.iter()
    }
}

impl Content {
    pub fn definition(&self) -> &Value {
        self.loaded.as_ref().map_or(&Value::Null, |loaded| &loaded.definition.json)
    }

    /// Logs the problems that are new.
    pub fn report(&mut self, mut found: Vec<Problem>) {
        if found.is_empty() {
            return;
        }
        let known: HashSet<_> = self.problems.iter().collect();
        found.retain(|problem| !known.contains(problem));
        problems::log(&found);
        self.problems.extend(found);
    }

    /// Call this once every entry has its nodes.
    pub fn report_unknown_meshes(&mut self) {
        let Some(definition) = self.loaded.as_ref().map(|loaded| &loaded.definition) else { return };
        let mut found = Vec::new();
        for (name, model) in &definition.backgrounds {
            found.extend(self.backgrounds.find(name).into_iter().flat_map(|entry| entry.unknown_meshes(model)));
        }
        for (name, dancer) in &definition.dancers {
            let Some(entry) = self.dancers.find(name) else { continue };
            found.extend(entry.unknown_meshes(&dancer.model));
            for (name, attachment) in &dancer.attachments {
                let attached = entry.attachments.iter().filter(|attached| attached.name == *name);
                found.extend(attached.flat_map(|attached| attached.unknown_meshes(&attachment.model)));
            }
        }
        problems::log_once(&found);
        self.problems.extend(found);
    }

    /// Stops the scene, and frees its nodes. This may run scripts.
    pub fn remove(self, scene: SceneId) {
        let players: Vec<_> =
            self.dancers.iter().chain(self.backgrounds.iter()).flat_map(Entry::players).map(|own| own.0).collect();
        server::call(|server| server.unload_scene(scene, &players));
        self.media.hand_back_view();
        media::remove_look(self.media.look_root());
        // Not removed at once, because this may run inside a signal of one of those nodes.
        if let Some(mut root) = alive::<Node3D>(self.root) {
            root.queue_free();
            root.hide();
        }
    }
}

impl DanceScene {
    /// Adds the root node of the loaded content, with its music, its camera and its look.
    pub(super) fn add_content_root(mut this: Gd<Self>, mut loaded: Loaded, prepared: Prepared) {
        let (root, id) = (Node3D::new_alloc(), this.instance_id());
        let generation = {
            let scene = &mut *this.bind_mut();
            scene.content.report(std::mem::take(&mut loaded.problems));
            (scene.content.loaded, scene.content.prepared) = (Some(Arc::new(loaded)), Arc::new(prepared));
            scene.content.root = Some(root.instance_id());
            scene.loading.generation
        };
        // Internal, so that a duplicate of the scene loads its own content and gets no copy of this.
        this.add_child_ex(&root).internal(InternalMode::BACK).done();
        Self::show_media(id, generation);
    }

    /// Adds a new entry's players to the scene and its node to the tree, unless the scene has been cleared meanwhile.
    pub(super) fn add_entry(id: InstanceId, generation: u64, entry: Option<Entry>, problems: Vec<Problem>) {
        let current = || Self::of_generation(id, generation);
        if let Some(mut scene) = current() {
            scene.bind_mut().content.report(problems);
        }
        let Some(entry) = entry else { return };
        Self::add_players(id, generation, &entry);
        let node = alive::<Node>(entry.node);
        let root = current().and_then(|mut scene| {
            let content = &mut scene.bind_mut().content;
            let list = if entry.player.is_some() { &mut content.dancers } else { &mut content.backgrounds };
            list.insert(entry);
            alive::<Node>(content.root)
        });
        match (root, node) {
            (Some(mut root), Some(node)) => {
                root.add_child_ex(&node).force_readable_name(true).done();
                if node.is_instance_valid() {
                    loading::draw_once(&node);
                }
            }
            (None, Some(node)) => node.free(),
            (_, None) => {}
        }
    }

    pub(super) fn add_players(id: InstanceId, generation: u64, entry: &Entry) {
        for (player, name) in entry.players() {
            let Some(scene) = Self::of_generation(id, generation).map(|scene| scene.bind().id) else { return };
            let animator = entry.animator.filter(|_| entry.player == Some(player));
            // Binding now keeps its cost inside the frame's budget.
            server::call(|server| server.add_scene_dancer(scene, player, name, animator));
        }
    }

    /// The scene, unless a script has freed or cleared it.
    pub(super) fn of_generation(id: InstanceId, generation: u64) -> Option<Gd<Self>> {
        alive::<Self>(id).filter(|scene| scene.bind().loading.generation == generation)
    }
}
