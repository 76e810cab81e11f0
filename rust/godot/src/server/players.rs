//! What the server keeps for each player, and the calls that players make.

use godot::classes::BoneMap;
use godot::classes::node::ProcessThreadGroup;
use godot::prelude::*;
use odori_motion::playback::Playback;
use odori_motion::problem::Problem;
use odori_motion::runtime::{Dancer, DancerId, DancerSettings, MotionFiles};

use super::motion_files::{self, MotionFile};
use super::watcher::SkeletonWatcher;
use super::{Server, avatars, call, with};
use crate::assets::avatar::model_root;
use crate::backend::{DancerNodes, Gaze};
use crate::convert::{alive, ancestors, is_editor};

#[derive(Default)]
pub struct PlayerState {
    /// The node under which to search for the avatar. If `None`, the player's parent is used.
    pub target: Option<InstanceId>,
    pub bone_map: Option<Gd<BoneMap>>,
    pub frees_when_finished: bool,
    /// The name of the avatar's file, set only on a player that a scene or a session has made. Such a player does not
    /// join a scene on entering the tree.
    pub model_name: Option<String>,
    /// It plays a stage's or a prop's own motion, and so is not one of its scene's dancers.
    pub is_scenery: bool,
    pub body_adjust: MotionFile,
    pub face_map: MotionFile,
    pub source_model: MotionFile,
    /// Why the last search found no avatar, and the seconds since.
    pub(super) fault: Option<Problem>,
    pub(super) since_search: f64,
    /// The player has just entered the tree, perhaps in a duplicate whose parts need new followers.
    pub(super) is_new_in_tree: bool,
    pub(super) watcher: Option<Gd<SkeletonWatcher>>,
}

impl Server {
    pub fn add_player(&mut self, player: Gd<Node>) -> DancerId {
        let id = self.runtime.add_dancer();
        self.dancer_ids.insert(player.instance_id(), id);
        self.backend
            .dancers
            .insert(id, DancerNodes { player, gaze: Gaze::Motion, avatar: None, grips: Default::default() });
        self.players.insert(id, PlayerState::default());
        id
    }

    /// Removes a player, and leaves its avatar in its current pose.
    pub fn remove_player(&mut self, id: DancerId) -> Option<PlayerState> {
        self.runtime.remove_dancer(id, &mut self.backend);
        self.unbound.remove(&id);
        self.unscanned.remove(&id);
        self.unmeasured.remove(&id);
        self.dancer_ids.remove(&self.backend.dancers.remove(id)?.player.instance_id_unchecked());
        self.players.remove(id)
    }

    /// Marks a player as one that a scene or a session has made, whose files are loaded already.
    pub fn manage_player(&mut self, player: InstanceId, model_name: String, files: MotionFiles) -> DancerId {
        let id = self.dancer_of(player).unwrap_or_default();
        if let Some((dancer, state)) = self.runtime.dancer_mut(id).zip(self.players.get_mut(id)) {
            (dancer.files, state.model_name) = (files, Some(model_name));
            (state.body_adjust, state.face_map, state.source_model) = Default::default();
        }
        id
    }

    pub fn set_settings(&mut self, id: DancerId, settings: DancerSettings, gaze: Gaze) {
        let Some(dancer) = self.runtime.dancer_mut(id) else { return };
        if let Some(bound) = self.backend.avatar_mut(id).filter(|_| dancer.settings.ground != settings.ground) {
            bound.forget_ground();
        }
        (dancer.settings, self.backend.dancers[id].gaze) = (settings, gaze);
    }

    /// Activates a player. One that the user has placed under a scene joins that scene.
    pub fn player_entered_tree(&mut self, id: DancerId, player: &Gd<Node>) {
        self.start_driver(player);
        self.runtime.set_active(id, true);
        let scene = ancestors(player).find_map(|node| self.scene_of(node.instance_id()));
        let Some(dancer) = self.runtime.dancer_mut(id) else { return };
        dancer.surroundings.can_process = player.can_process();
        dancer.surroundings.viewport = player.get_viewport().map_or(0, |viewport| viewport.instance_id().to_i64());
        dancer.surroundings.thread_group = thread_group_of(player);
        if dancer.asset().is_none() {
            self.unbound.insert(id);
            self.players[id].is_new_in_tree = true;
        }
        if scene.is_some() && self.players[id].model_name.is_none() {
            self.runtime.set_scene(id, scene);
            self.update_name_in_scene(id);
            if !is_editor() {
                self.runtime.join_scene_clock(id, false);
            }
        }
    }

    /// Names a player that the user has placed under a scene after its path from that scene.
    pub fn update_name_in_scene(&mut self, id: DancerId) {
        let is_placed = self.players.get(id).is_some_and(|player| player.model_name.is_none());
        let scene = self.runtime.dancer(id).and_then(Dancer::scene).filter(|_| is_placed);
        if let Some(scene) = scene.and_then(|scene| alive::<Node>(self.scenes[scene].node))
            && let Some(player) = self.backend.player(id).filter(|player| scene.is_ancestor_of(*player))
            && let Some(dancer) = self.runtime.dancer_mut(id)
        {
            dancer.name_in_scene = format!("./{}", scene.get_path_to(player));
        }
    }

    /// Releases the avatar of a player with no target, whose new parent takes its place. The next frame poses the new
    /// avatar, unless the player is stopped.
    pub fn player_reparented(&mut self, id: DancerId) {
        if self.players.get(id).is_some_and(|player| player.target.is_none()) {
            self.unbind(id);
            if let Some(dancer) = self.runtime.dancer_mut(id) {
                dancer.restore_avatar();
            }
        }
    }

    pub fn player_exited_tree(&mut self, id: DancerId) {
        self.runtime.set_active(id, false);
        self.unbound.remove(&id);
        if self.players.get(id).is_some_and(|player| player.model_name.is_none()) {
            self.runtime.set_scene(id, None);
            if is_editor() {
                self.end_preview(id);
            }
        }
    }

    /// Stops, and puts the avatar back as it was before the editor's preview.
    pub fn end_preview(&mut self, id: DancerId) {
        if let Some(dancer) = self.runtime.dancer_mut(id) {
            dancer.playback.stop();
            dancer.restore_avatar();
        }
    }

    /// The node at or below which to search for a player's avatar.
    pub(super) fn root_of(&self, id: DancerId) -> Option<Gd<Node>> {
        match self.players.get(id)?.target {
            Some(target) => alive(target),
            None => self.backend.player(id)?.get_parent(),
        }
    }
}

/// The id of the node whose sub-thread processes this one, or 0 if the main thread does.
fn thread_group_of(node: &Gd<Node>) -> i64 {
    let mut nodes = std::iter::once(node.clone()).chain(ancestors(node));
    match nodes.find(|node| node.get_process_thread_group() != ProcessThreadGroup::INHERIT) {
        Some(owner) if owner.get_process_thread_group() == ProcessThreadGroup::SUB_THREAD => {
            owner.instance_id().to_i64()
        }
        _ => 0,
    }
}

/// Changes a dancer, and writes its pose before returning.
pub fn edit<T: Default>(id: DancerId, change: impl FnOnce(&mut Dancer) -> T) -> T {
    call(|server| server.runtime.dancer_mut(id).map(change).unwrap_or_default())
}

pub fn read<T: Default>(id: DancerId, read: impl FnOnce(&Playback) -> T) -> T {
    with(|server| server.runtime.dancer(id).map(|dancer| read(&dancer.playback)).unwrap_or_default())
}

/// Changes what the server keeps for a player.
pub fn configure(id: DancerId, change: impl FnOnce(&mut PlayerState)) {
    let has_avatar = with(|server| {
        if let Some(player) = server.players.get_mut(id) {
            change(player);
        }
        server.backend.avatar(id).is_some()
    });
    if has_avatar {
        motion_files::read_unread(id);
        call(|_| {});
    }
}

/// A player's own problems, without those of its motion.
pub fn problems(id: DancerId) -> Vec<Problem> {
    avatars::get(id);
    let of_binding = edit(id, |dancer| dancer.problems().to_vec());
    with(|server| {
        let Some(player) = server.players.get(id) else { return Vec::new() };
        let files = [&player.body_adjust, &player.face_map, &player.source_model];
        let own = player.fault.iter().chain(files.into_iter().flat_map(|file| &file.problems));
        own.cloned().chain(of_binding).collect()
    })
}

/// Carries out `free_when_finished`. It runs after the handlers of `finished`, which may have started something new.
pub(super) fn free_if_finished(id: DancerId) {
    let finished = with(|server| {
        let is_over = server.runtime.dancer(id)?.playback.is_over();
        let state = server.players.get(id).filter(|state| state.frees_when_finished && is_over)?;
        let has_own_root = state.target.is_some() || state.model_name.is_some();
        Some((server.root_of(id)?, server.backend.player(id)?.clone(), has_own_root))
    });
    let Some((mut root, mut player, has_own_root)) = finished else { return };
    if has_own_root {
        return root.queue_free();
    }
    // A parent that was not named as the target may be a whole level.
    player.queue_free();
    if let Some(avatar) = avatars::get(id) {
        model_root(&avatar).queue_free();
    }
}
