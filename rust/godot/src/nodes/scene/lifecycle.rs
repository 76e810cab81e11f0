//! Tells the server what happens to a scene in the tree.

use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use odori_motion::playback::SceneClock;
use odori_motion::problem::{Problem, Severity};

use super::DanceScene;
use crate::convert::{alive, is_editor, subtree};
use crate::nodes::modes::changes_processing;
use crate::server::{self, scenes};

impl Drop for DanceScene {
    fn drop(&mut self) {
        server::call(|server| server.remove_scene(self.id));
    }
}

#[godot_api]
impl INode3D for DanceScene {
    fn enter_tree(&mut self) {
        self.update_processing(true);
        self.watch_viewport(true);
        self.load_at_first_entry();
    }

    fn exit_tree(&mut self) {
        self.update_processing(false);
        self.watch_viewport(false);
    }

    fn on_notification(&mut self, what: Node3DNotification) {
        if changes_processing(what.into()) && self.base().is_inside_tree() {
            self.update_processing(true);
        }
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        let scene = this.bind();
        let advice =
            "There is nothing to play. Add a scene file or zip to Layers, or an avatar with a VmdPlayer as a child.";
        let errors =
            scene.content.problems.iter().filter(|problem| problem.severity == Severity::Error).map(Problem::to_string);
        errors.chain((!scene.has_something_to_play()).then(|| advice.into())).map(|text| GString::from(&text)).collect()
    }
}

impl DanceScene {
    pub(super) fn has_something_to_play(&self) -> bool {
        let has_entries = !self.layers.is_empty()
            || !self.inline_layer.is_empty()
            || self.music.is_some()
            || self.camera_motion.is_some();
        has_entries || subtree(&self.to_gd().upcast()).iter().any(|node| node.is_class("VmdPlayer"))
    }

    /// The automatic camera frames for the viewport's shape, which may change while the scene is paused.
    fn watch_viewport(&self, is_in_tree: bool) {
        let handler = self.base().callable("_on_viewport_resized");
        match self.base().get_viewport() {
            Some(mut viewport) if is_in_tree => _ = viewport.connect("size_changed", &handler),
            Some(mut viewport) => viewport.disconnect("size_changed", &handler),
            None => {}
        }
    }

    fn update_processing(&mut self, is_in_tree: bool) {
        let (id, node) = (self.id, self.base_mut());
        server::call(|server| server.update_scene_processing(id, &node, is_in_tree));
    }

    /// Changes the clock while holding a `base_mut` guard, so that a script may call back into the scene meanwhile.
    pub(super) fn edit_clock(&mut self, change: impl FnOnce(&mut SceneClock)) {
        let (id, _reentrant) = (self.id, self.base_mut());
        scenes::edit(id, change);
    }

    pub(super) fn send_audio_settings(&self) {
        // The editor would save the stream with the user's node.
        let positioned = alive(self.audio_player_id).filter(|_| !is_editor());
        server::with(|server| {
            if let Some(music) = server.backend.music.get_mut(self.id) {
                music.set_output(positioned, &self.audio_bus, self.audio_volume);
            }
        });
    }

    pub(super) fn reload_in_editor(&mut self) {
        if is_editor() && self.loading.has_begun {
            self.base().clone().call_deferred("load_scene", &[]);
        }
    }
}
