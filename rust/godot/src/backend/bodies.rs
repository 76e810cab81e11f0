//! The physics bodies that belong to a dancer, and so are neither its ground nor something that it touches.

use godot::classes::CollisionObject3D;
use godot::prelude::*;

use crate::convert::alive;

/// The character or ragdoll that an avatar is part of. A static or animatable ancestor does not count, since that is a
/// floor that the avatar rides.
pub fn carrier_of(root: &Gd<Node>) -> Option<Gd<Node>> {
    let mut chain = std::iter::successors(Some(root.clone()), |node| node.get_parent());
    chain.find(|node| node.is_class("CharacterBody3D") || node.is_class("RigidBody3D"))
}

/// The collision objects inside the avatar or its player, and the avatar's carrier.
pub fn own_bodies(root: &Gd<Node>, player: InstanceId) -> impl Iterator<Item = Gd<CollisionObject3D>> + use<> {
    let inside = |node: Gd<Node>| {
        node.find_children_ex("*").type_("CollisionObject3D").owned(false).done().iter_shared().collect::<Vec<_>>()
    };
    let inner = [root.clone()].into_iter().chain(alive(player)).flat_map(inside);
    inner.chain([root.clone()]).chain(carrier_of(root)).filter_map(|node| node.try_cast().ok())
}
