//! Listens to the signals of a dancer's skeleton, so that it need not be polled on each frame.

use godot::classes::Skeleton3D;
use godot::prelude::*;
use odori_motion::runtime::DancerId;

use super::{Server, players, with};

/// Tells the server when a skeleton enters or leaves the tree, or its children change, for as long as it is held.
#[derive(GodotClass)]
#[class(base = RefCounted, no_init, tool, internal, rename = OdoriSkeletonWatcher)]
pub struct SkeletonWatcher {
    dancer: DancerId,
}

#[godot_api]
impl SkeletonWatcher {
    #[func(gd_self)]
    fn _on_tree_entered(this: Gd<Self>) {
        set_in_world(&this, true);
    }

    #[func(gd_self)]
    fn _on_tree_exiting(this: Gd<Self>) {
        set_in_world(&this, false);
    }

    #[func(gd_self)]
    fn _on_child_order_changed(this: Gd<Self>) {
        let dancer = this.bind().dancer;
        with(|server| server.note_new_children(dancer));
    }
}

impl SkeletonWatcher {
    pub fn new(dancer: DancerId, skeleton: &Gd<Skeleton3D>) -> Gd<Self> {
        let watcher = Gd::from_object(Self { dancer });
        for signal in ["tree_entered", "tree_exiting", "child_order_changed"] {
            skeleton.clone().connect(signal, &watcher.callable(&format!("_on_{signal}")));
        }
        watcher
    }
}

fn set_in_world(watcher: &Gd<SkeletonWatcher>, is_in_world: bool) {
    let id = watcher.bind().dancer;
    players::edit(id, |dancer| {
        dancer.surroundings.is_avatar_in_world = is_in_world;
        dancer.invalidate_ground();
    });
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
