//! What is attached to a dancer's skeleton: modifiers, attachments, grips and parts.

use std::sync::Arc;

use godot::prelude::*;
use odori_motion::humanoid::HumanBone;
use odori_motion::runtime::DancerId;

use super::avatars::{get, get_posed};
use super::{Server, call, with};
use crate::assets::avatar::ATTACHED_META;
use crate::backend::grip::Grip;
use crate::backend::{modifiers, part};

/// Tells the runtime whether the skeleton has modifiers, attachments or parts, and makes a duplicate's grips and parts
/// follow their new skeleton.
pub(super) fn scan(id: DancerId) {
    let Some(avatar) = with(|server| {
        server.backend.avatar(id).filter(|bound| bound.avatar.is_current()).map(|bound| bound.avatar.clone())
    }) else {
        return;
    };
    let children = avatar.skeleton.get_children();
    // A skeleton simulates the physical bones that are its own children through a hidden modifier.
    let has_modifiers =
        children.iter_shared().any(|it| it.is_class("SkeletonModifier3D") || it.is_class("PhysicalBone3D"));
    // godot-vrm gives every avatar an attachment on the head, which holds only a marker.
    let is_marker = |child: &Gd<Node>| child.get_child_count() == 1 && child.has_node("LookOffset");
    let has_attachments = children.iter_shared().any(|child| child.is_class("BoneAttachment3D") && !is_marker(&child));
    let parts: Vec<_> = children.iter_shared().filter(|child| child.has_meta(ATTACHED_META)).collect();
    let (grips, loose_parts) = (Grip::find_all(&avatar), part::find_loose(&avatar.skeleton));
    let scripted = modifiers::find_scripted(&avatar.skeleton);

    let clock = call(|server| {
        server.add_grips(id, &grips);
        let bound = server.backend.avatar_mut(id)?;
        bound.modifiers.set_scripted(scripted);
        bound.set_parts(&parts);
        bound.share_new_meshes();
        let dancer = server.runtime.dancer_mut(id)?;
        (dancer.surroundings.has_modifiers, dancer.surroundings.has_attachments) = (has_modifiers, has_attachments);
        dancer.surroundings.has_parts = !parts.is_empty();
        (!loose_parts.is_empty()).then(|| dancer.spring_clock())
    });
    for root in loose_parts {
        if let Some(clock) = clock.clone().filter(|_| root.is_instance_valid() && avatar.is_current()) {
            // The part was attached before, so this can fail only if the user has since taken it apart.
            _ = part::add_follower(&avatar, root, clock);
        }
    }
}

impl Server {
    /// Keeps one grip for each bone, and only those on the dancer's present skeleton.
    fn add_grips(&mut self, id: DancerId, new: &[Grip]) {
        let Some(nodes) = self.backend.dancers.get_mut(id) else { return };
        let Some(bound) = &nodes.avatar else { return };
        let mut grips: Vec<Grip> = Vec::new();
        for grip in nodes.grips.iter().chain(new).filter(|grip| grip.is_on(&bound.avatar.skeleton)) {
            if grips.iter().all(|known| known.bone != grip.bone) {
                grips.push(*grip);
            }
        }
        nodes.grips = if grips.is_empty() { Arc::default() } else { grips.into() };
    }
}

/// The node that follows a humanoid bone. It is made when it is first asked for.
pub fn grip(id: DancerId, bone: HumanBone) -> Option<Gd<Node3D>> {
    let avatar = get_posed(id)?;
    let is_wanted = |grip: &&Grip| grip.bone == bone && grip.is_on(&avatar.skeleton);
    if let Some(known) = with(|server| server.backend.dancers.get(id)?.grips.iter().find(is_wanted).copied()) {
        return known.node();
    }
    let grip = Grip::new(&avatar, bone)?;
    get(id);
    with(|server| server.add_grips(id, &[grip]));
    grip.node()
}

pub fn attach_part(id: DancerId, part: Gd<Node3D>) -> Result<(), String> {
    let avatar = get_posed(id).ok_or("there is no humanoid avatar to put it on")?;
    let clock = with(|server| server.runtime.dancer_mut(id).map(|dancer| dancer.spring_clock()));
    part::attach(&avatar, part, clock.unwrap_or_default())
}
