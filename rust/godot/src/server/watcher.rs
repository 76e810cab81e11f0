//! Listens to a dancer's skeleton, so that no frame has to ask it.

use godot::classes::Skeleton3D;
use godot::prelude::*;
use odori_motion::runtime::DancerId;

use super::{Server, players, with};
use crate::convert::alive;

/// Tells the server when a skeleton enters or leaves the tree, or its children change, until it is dropped.
pub struct SkeletonWatcher {
    skeleton: InstanceId,
    connections: [(&'static str, Callable); 3],
}

impl SkeletonWatcher {
    pub fn new(id: DancerId, skeleton: &Gd<Skeleton3D>) -> Self {
        let set_in_world = move |is_in_world: bool| {
            players::edit(id, |dancer| {
                dancer.surroundings.is_avatar_in_world = is_in_world;
                dancer.invalidate_ground();
            });
        };
        let connections = [
            ("tree_entered", Callable::from_sync_fn("Odori", move |_| set_in_world(true))),
            ("tree_exiting", Callable::from_sync_fn("Odori", move |_| set_in_world(false))),
            (
                "child_order_changed",
                Callable::from_sync_fn("Odori", move |_| with(|server| server.note_new_children(id))),
            ),
        ];
        for (signal, callable) in &connections {
            skeleton.clone().connect(*signal, callable);
        }
        Self { skeleton: skeleton.instance_id(), connections }
    }
}

impl Drop for SkeletonWatcher {
    fn drop(&mut self) {
        let Some(mut skeleton) = alive::<Node>(self.skeleton) else { return };
        for (signal, callable) in &self.connections {
            skeleton.disconnect(*signal, callable);
        }
    }
}

impl Server {
    fn note_new_children(&mut self, id: DancerId) {
        let is_from_nodes = self.backend.avatar(id).is_some_and(|bound| bound.avatar.is_from_nodes);
        // Until it is first posed, an avatar that is described from its nodes may still gain meshes.
        if is_from_nodes && self.runtime.dancer(id).is_some_and(|dancer| !dancer.has_written()) {
            self.unbind(id);
        } else {
            self.unscanned.insert(id);
        }
    }
}
