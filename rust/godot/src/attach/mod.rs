//! Things that ride on an avatar: props on its bones, and separately skinned parts.

mod grip;
mod part;

use godot::prelude::*;

use crate::convert::alive;
pub use grip::Grip;
pub use part::part;

/// On the node that holds something attached.
const META: &str = "odori_attached";

/// A node whose children are being made ready refuses to gain or lose one, so then the move waits for the frame's end.
fn put_under(node: &Gd<Node>, parent: &Gd<Node>) {
    let is_busy = |parent: &Gd<Node>| parent.is_inside_tree() && !parent.is_node_ready();
    let ids = [node, parent].map(Gd::instance_id);
    let put = move |_: &[&Variant]| {
        if let [Some(node), Some(mut parent)] = ids.map(alive::<Node>) {
            node.get_parent().into_iter().for_each(|mut old| old.remove_child(&node));
            parent.add_child(&node);
        }
    };
    if is_busy(parent) || node.get_parent().is_some_and(|old| is_busy(&old)) {
        Callable::from_fn("attach", put).call_deferred(&[])
    } else {
        put(&[])
    }
}

pub fn is_attached(node: &Gd<Node>, avatar: &Gd<Node>) -> bool {
    let chain = std::iter::successors(Some(node.clone()), |node| node.get_parent());
    chain.take_while(|node| node != avatar).any(|node| node.has_meta(META))
}
