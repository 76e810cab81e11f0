//! Puts props and parts under a skeleton.

use godot::prelude::*;

use crate::convert::{alive, defer};

/// Reparents `node`. A node cannot gain or lose a child while its children are being made ready, so in that case the
/// move is deferred to the end of the frame.
pub fn put_under(node: &Gd<Node>, parent: &Gd<Node>) {
    let is_busy = |parent: &Gd<Node>| parent.is_inside_tree() && !parent.is_node_ready();
    let parent_id = parent.instance_id();
    let put = move |node: Gd<Node>| {
        if let Some(mut old) = node.get_parent() {
            old.remove_child(&node);
        }
        if let Some(mut parent) = alive::<Node>(parent_id).filter(|_| node.is_instance_valid()) {
            parent.add_child(&node);
        }
    };
    if is_busy(parent) || node.get_parent().is_some_and(|old| is_busy(&old)) {
        defer(node.instance_id(), put);
    } else {
        put(node.clone());
    }
}
