//! Things that ride on an avatar: props on its bones, and separately skinned parts.

mod grip;
mod part;

use godot::prelude::*;

pub use grip::grip;
pub use part::part;

/// On the node that holds something attached.
const META: &str = "odori_attached";

pub fn is_attached(node: &Gd<Node>, avatar: &Gd<Node>) -> bool {
    let chain = std::iter::successors(Some(node.clone()), |node| node.get_parent());
    chain.take_while(|node| node != avatar).any(|node| node.has_meta(META))
}
