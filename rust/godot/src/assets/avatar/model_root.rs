//! Tells an avatar's own nodes from the level around it.

use godot::classes::MeshInstance3D;
use godot::prelude::*;
use odori_scene::source::has_extension;

use super::{Avatar, godot_vrm_root};
use crate::convert::ancestors;

/// Metadata that marks the root of a model that Odori has loaded from a file.
pub const MODEL_META: &str = "odori_model";

/// Finds the node, at or below `avatar.root`, that holds the whole avatar and nothing else. This may run scripts.
pub fn model_root(avatar: &Avatar) -> Gd<Node> {
    let skeleton = avatar.skeleton.clone().upcast::<Node>();
    let is_in_reach = |node: &Gd<Node>| *node == avatar.root || avatar.root.is_ancestor_of(node);
    let holds_scenery = |node: &Gd<Node>| {
        node.get_children().iter_shared().any(|child| {
            let is_skinned = child.clone().try_cast::<MeshInstance3D>().is_ok_and(|mesh| mesh.get_skin().is_some());
            child.is_class("Node3D") && !is_skinned && child != skeleton && !child.is_ancestor_of(&skeleton)
        })
    };
    let is_level = |owner: &Gd<Node>| {
        has_extension(&owner.get_scene_file_path().to_string(), &["tscn", "scn"]) && holds_scenery(owner)
    };
    let candidates = [
        ancestors(&skeleton).find(|node| node.has_meta(MODEL_META)),
        godot_vrm_root(&avatar.skeleton),
        skeleton.get_owner().filter(|owner| !is_level(owner)),
        skeleton.get_parent().filter(|parent| !holds_scenery(parent)),
    ];
    candidates.into_iter().flatten().find(is_in_reach).unwrap_or(skeleton)
}
