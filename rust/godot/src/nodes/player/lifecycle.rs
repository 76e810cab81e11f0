//! Tells the server what happens to a player in the tree.

use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use odori_motion::problem::Severity;

use super::VmdPlayer;
use crate::convert::is_editor;
use crate::nodes::modes::changes_processing;
use crate::server::{self, players};

impl Drop for VmdPlayer {
    fn drop(&mut self) {
        server::call(|server| server.remove_player(self.id));
    }
}

#[godot_api]
impl INode for VmdPlayer {
    #[func(gd_self)]
    fn enter_tree(this: Gd<Self>) {
        let id = this.bind().id;
        server::call(|server| server.player_entered_tree(id, &this.upcast()));
    }

    #[func(gd_self)]
    fn exit_tree(this: Gd<Self>) {
        let id = this.bind().id;
        server::call(|server| server.player_exited_tree(id));
    }

    #[func(gd_self)]
    fn ready(this: Gd<Self>) {
        let (id, autoplay) = (this.bind().id, this.bind().autoplay);
        let is_idle = players::read(id, |playback| !playback.is_on_scene_clock() && !playback.transport.is_playing());
        if autoplay && is_idle && !is_editor() {
            Self::play(this);
        }
    }

    fn on_notification(&mut self, what: NodeNotification) {
        let id = self.id;
        match what {
            NodeNotification::PARENTED => {
                let _reentrant = self.base_mut();
                server::call(|server| server.player_reparented(id));
            }
            NodeNotification::PATH_RENAMED => server::with(|server| server.update_name_in_scene(id)),
            // Keeps the preview's pose out of the saved scene. The next frame poses the avatar again.
            NodeNotification::EDITOR_PRE_SAVE => self.edit(|dancer| dancer.restore_avatar()),
            _ if changes_processing(what.into()) && self.base().is_inside_tree() => {
                let can_process = self.base().can_process();
                self.edit(|dancer| dancer.surroundings.can_process = can_process);
            }
            _ => {}
        }
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        let id = this.bind().id;
        // The avatar may have changed since it was last looked for.
        server::with(|server| server.forget_fault(id));
        let errors = players::problems(id).into_iter().filter(|problem| problem.severity == Severity::Error);
        let mut warnings: Vec<_> = errors.map(|problem| problem.to_string()).collect();
        if players::read(id, |playback| playback.motion(0).is_none()) {
            warnings.push("There is nothing to play. Drag a motion file onto the Motion property.".into());
        }
        warnings.iter().map(GString::from).collect()
    }
}
