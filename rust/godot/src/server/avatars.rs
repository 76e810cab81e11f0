//! Finds each player's avatar, and binds it.

use godot::classes::Skeleton3D;
use godot::init::is_main_thread;
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_motion::runtime::{Dancer, DancerId};

use super::attachments::scan;
use super::watcher::SkeletonWatcher;
use super::{Server, call, motion_files, with};
use crate::assets::avatar::Avatar;
use crate::backend::modifiers::SkeletonPose;
use crate::backend::{BoundAvatar, part, shared_skin};
use crate::convert::{ToPlain, find_all, is_editor};
use crate::problems;

/// An avatar may be put under the target at any time, so a player without one searches again at this interval.
const SEARCH_SECONDS: f64 = 0.25;

/// Returns a player's avatar. If none is bound, this searches for one, unless the last search failed.
pub fn get(id: DancerId) -> Option<Avatar> {
    let (avatar, has_failed) = with(|server| {
        server.unbind_if_stale(id);
        let avatar = server.backend.avatar(id).map(|bound| bound.avatar.clone());
        (avatar, server.players.get(id).is_none_or(|player| player.fault.is_some()))
    });
    if avatar.is_some() || has_failed { avatar } else { search(id) }
}

/// Before a manual step, this does for one dancer what `find_changes` does before a tick.
pub fn prepare(id: DancerId) {
    let (needs_avatar, needs_scan) =
        with(|server| (server.runtime.dancer(id).is_some_and(Dancer::needs_avatar), server.unscanned.remove(&id)));
    if needs_avatar {
        get(id);
    } else if needs_scan {
        scan(id);
    }
}

/// Like `get`, and the skeleton holds the dancer's own pose even if it was sharing another's.
/// It shares again in the next frame, unless something has been attached to it by then.
pub fn get_posed(id: DancerId) -> Option<Avatar> {
    if with(|server| server.runtime.dancer(id).is_some_and(Dancer::has_leader)) {
        // The guard is returned so that it lasts through the call's commit.
        call(|server| server.runtime.dancer_mut(id).map(Dancer::keep_full_detail));
    }
    get(id)
}

/// Like `get`, and the dancer never shares a skeleton again, since a script may go on reading its own.
pub fn get_for_script(id: DancerId) -> Option<Avatar> {
    call(|server| {
        let is_exposed = server.runtime.dancer(id)?.surroundings.is_skeleton_exposed;
        if !is_exposed {
            server.runtime.dancer_mut(id)?.surroundings.is_skeleton_exposed = true;
        }
        Some(())
    });
    get(id)
}

fn search(id: DancerId) -> Option<Avatar> {
    let (root, bone_map, name, assets) = with(|server| {
        let (root, player) = (server.root_of(id)?, &server.players[id]);
        let name = player.model_name.clone().unwrap_or_else(|| root.get_name().to_string());
        Some((root, player.bone_map.clone(), name, server.assets.clone()))
    })?;
    let mut avatar = match Avatar::find(&root, bone_map.as_ref(), &assets) {
        Ok(avatar) => avatar,
        Err(cause) => {
            let fault = Problem::error(name, cause);
            let is_new = with(|server| {
                server.players.get_mut(id).is_some_and(|player| player.fault.replace(fault.clone()).is_none())
            });
            // The editor shows it as a configuration warning.
            if is_new && !is_editor() {
                problems::log(&[fault]);
            }
            return None;
        }
    };
    if !avatar.is_measured() {
        if is_main_thread() {
            avatar.measure(&with(|server| server.hulls.clone()), &assets);
        } else {
            with(|server| server.unmeasured.insert(id));
        }
    }
    motion_files::read_unread(id);
    shared_skin::stop_sharing(&avatar);
    let (bound, watcher) = (BoundAvatar::new(avatar.clone()), SkeletonWatcher::new(id, &avatar.skeleton));
    with(|server| server.bind(id, bound, watcher));
    scan(id);
    avatar.is_current().then_some(avatar)
}

impl Server {
    fn bind(&mut self, id: DancerId, bound: BoundAvatar, watcher: Gd<SkeletonWatcher>) {
        let Some(dancer) = self.runtime.dancer_mut(id) else { return };
        dancer.set_avatar(Some(bound.avatar.asset.clone()));
        dancer.surroundings.is_avatar_in_world = bound.avatar.skeleton.is_inside_tree();
        self.backend.dancers[id].avatar = Some(Box::new(bound));
        (self.players[id].watcher, self.players[id].fault) = (Some(watcher), None);
        self.unbound.remove(&id);
    }

    /// Restores and releases a player's avatar. The player searches again when it next needs one.
    pub fn unbind(&mut self, id: DancerId) {
        let Some(dancer) = self.runtime.dancer_mut(id) else { return };
        dancer.set_avatar(None);
        if let Some(mut bound) = self.backend.dancers[id].avatar.take() {
            bound.restore();
        }
        (self.players[id].watcher, self.players[id].fault) = (None, None);
        if dancer.is_active() {
            self.unbound.insert(id);
        }
    }

    pub(super) fn unbind_if_stale(&mut self, id: DancerId) {
        if self.backend.avatar(id).is_some_and(|bound| !bound.avatar.is_current()) {
            self.unbind(id);
        }
    }

    /// Forgets the last failed search, so that the next `get` searches again and reports any failure again.
    pub fn forget_fault(&mut self, id: DancerId) {
        if let Some(player) = self.players.get_mut(id) {
            player.fault = None;
        }
    }

    /// The players that should look for their avatars now.
    fn take_due_searches(&mut self, delta: f64) -> Vec<(DancerId, Search)> {
        let mut due = Vec::new();
        for &id in &self.unbound {
            let (player, Some(dancer)) = (&mut self.players[id], self.runtime.dancer(id)) else { continue };
            player.since_search += delta;
            let is_new_in_tree = std::mem::take(&mut player.is_new_in_tree);
            if dancer.needs_avatar() && (player.fault.is_none() || player.since_search > SEARCH_SECONDS) {
                player.since_search = 0.0;
                due.push((id, Search::Always));
            } else if is_new_in_tree {
                due.push((id, Search::IfPartsAreLoose));
            }
        }
        due
    }
}

enum Search {
    Always,
    IfPartsAreLoose,
}

/// Runs before a tick, to find the avatars that are needed and rescan the skeletons whose children have changed.
pub(super) fn find_changes(delta: f64) {
    for id in with(|server| std::mem::take(&mut server.unmeasured)) {
        with(|server| server.unbind(id));
        search(id);
    }
    for (id, kind) in with(|server| server.take_due_searches(delta)) {
        let Some(root) = with(|server| server.root_of(id).filter(|_| server.backend.avatar(id).is_none())) else {
            continue;
        };
        let has_loose_parts = || find_all(&root).iter().any(|skeleton| !part::find_loose(skeleton).is_empty());
        if matches!(kind, Search::Always) || has_loose_parts() {
            search(id);
        }
    }
    for id in with(|server| std::mem::take(&mut server.unscanned)) {
        scan(id);
    }
}

pub(super) fn run_late_passes(id: DancerId, skeleton: &mut Skeleton3D) {
    with(|server| {
        if !server.backend.avatar(id).is_some_and(|bound| bound.avatar.is_current()) {
            return;
        }
        let transform = skeleton.get_global_transform_interpolated().plain().into();
        server.runtime.run_late_passes(id, transform, &mut SkeletonPose(skeleton));
    });
}
