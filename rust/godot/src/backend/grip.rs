//! A grip is an attachment point on a bone, with the same axes on every avatar whatever its rest pose.

use glam::{Affine3A, Vec3A};
use godot::classes::{BoneAttachment3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::Rig;
use odori_motion::humanoid::HumanBone::{self, LeftHand, LeftLowerArm, LeftMiddleProximal};
use odori_motion::humanoid::Side;

use super::attach::put_under;
use crate::assets::avatar::{ATTACHED_META, Avatar};
use crate::convert::{ToEngine, ToPlain, alive, meta_of};

/// Metadata on a grip's node that names its humanoid bone, so that the grip can be found again in a duplicate.
const BONE_META: &str = "odori_grip";

#[derive(Clone, Copy)]
pub struct Grip {
    pub bone: HumanBone,
    index: i32,
    skeleton: InstanceId,
    attachment: InstanceId,
    node: InstanceId,
}

impl Grip {
    pub fn new(avatar: &Avatar, bone: HumanBone) -> Option<Self> {
        let (skeleton, rig) = (&avatar.skeleton, avatar.rig());
        let joint = rig.joints[bone].filter(|_| avatar.asset.is_humanoid())?;
        let from_t_pose = rig.straight_stance()[bone].conjugate();
        let position = joint.position + from_t_pose * palm(rig, bone);
        let at_rest = rig.to_skeleton * Affine3A::from_rotation_translation(from_t_pose, position.into());
        let mut node = Node3D::new_alloc();
        node.set_name("Grip");
        node.set_meta(ATTACHED_META, &true.to_variant());
        node.set_meta(BONE_META, &bone.name().to_variant());
        node.set_transform((skeleton.get_bone_global_rest(joint.index as i32).plain().inverse() * at_rest).engine());

        let mut attachment = BoneAttachment3D::new_alloc();
        attachment.set_name(&format!("{}Attachment", bone.name()));
        attachment.set_bone_name(&skeleton.get_bone_name(joint.index as i32));
        attachment.add_child(&node);
        let grip = Self::of_node(avatar, &node.upcast())?;
        grip.follow_bone();
        put_under(&attachment.upcast(), &skeleton.clone().upcast());
        Some(grip)
    }

    /// The grips that an avatar has already.
    pub fn find_all(avatar: &Avatar) -> Vec<Self> {
        let mut grips = Vec::new();
        for child in avatar.skeleton.get_children().iter_shared().filter(|child| child.is_class("BoneAttachment3D")) {
            grips.extend(child.get_children().iter_shared().filter_map(|node| Self::of_node(avatar, &node)));
        }
        grips
    }

    fn of_node(avatar: &Avatar, node: &Gd<Node>) -> Option<Self> {
        let bone = HumanBone::from_name(&meta_of::<String>(node, BONE_META)?)?;
        let (skeleton, attachment) = (avatar.skeleton.instance_id(), node.get_parent()?.instance_id());
        Some(Self { bone, index: avatar.bone(bone)?, skeleton, attachment, node: node.instance_id() })
    }

    pub fn node(&self) -> Option<Gd<Node3D>> {
        alive(self.node)
    }

    pub fn is_on(&self, skeleton: &Gd<Skeleton3D>) -> bool {
        self.skeleton == skeleton.instance_id_unchecked()
            && self.node().is_some_and(|node| !node.is_queued_for_deletion())
    }

    /// Moves the attachment to its bone at once. The engine does so only at the end of the frame, which is too late for
    /// the handlers of the player's signals.
    pub fn follow_bone(&self) {
        let skeleton = alive::<Skeleton3D>(self.skeleton).filter(|skeleton| self.index < skeleton.get_bone_count());
        if let Some((skeleton, mut attachment)) = skeleton.zip(alive::<Node3D>(self.attachment)) {
            attachment.set_transform(skeleton.get_bone_global_pose(self.index));
        }
    }
}

/// The offset from the joint to the grip in a T-pose. It is zero for any bone but a hand.
fn palm(rig: &Rig, bone: HumanBone) -> Vec3A {
    let Some(side) = Side::BOTH.into_iter().find(|&side| bone == LeftHand.on(side)) else { return Vec3A::ZERO };
    let length = match rig.joints[LeftMiddleProximal.on(side)] {
        Some(knuckle) => knuckle.position.distance(rig.position(bone)),
        None => 0.3 * rig.position(LeftLowerArm.on(side)).distance(rig.position(bone)),
    };
    Vec3A::new(0.85 * side.sign(), -0.3, 0.0) * length
}
