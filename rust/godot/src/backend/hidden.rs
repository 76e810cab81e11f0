//! Hides an avatar while a motion's hide key is in force.

use godot::classes::MeshInstance3D;
use godot::prelude::*;

use crate::assets::avatar::{Avatar, model_root};
use crate::convert::{alive, find_all};

/// The nodes that a hide key has hidden. The avatar's root is left alone, since its visibility is the game's.
#[derive(Default)]
pub struct HiddenNodes(Vec<InstanceId>);

impl HiddenNodes {
    /// This may run scripts.
    pub fn hide(avatar: &Avatar) -> Self {
        let (skeleton, meshes) = (&avatar.skeleton, find_all::<MeshInstance3D>(&model_root(avatar)));
        let outside = meshes.into_iter().filter(|mesh| !skeleton.is_ancestor_of(mesh)).map(Gd::upcast::<Node3D>);
        let nodes = outside.chain([skeleton.clone().upcast()]).filter(|node| node.is_visible());
        let hidden = Self(nodes.map(|node| node.instance_id()).collect());
        for mut node in hidden.0.iter().filter_map(|&id| alive::<Node3D>(id)) {
            node.hide();
        }
        hidden
    }

    /// This may run scripts.
    pub fn show(mut self) {
        for mut node in self.0.drain(..).filter_map(alive::<Node3D>) {
            node.show();
        }
    }
}

impl Drop for HiddenNodes {
    /// An avatar is unbound while the server is borrowed, when no script may run.
    fn drop(&mut self) {
        for mut node in self.0.drain(..).filter_map(alive::<Node3D>) {
            node.call_deferred("show", &[]);
        }
    }
}
