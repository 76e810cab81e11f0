//! A place on a bone that is the same on every avatar, whatever its rests.

use glam::{Affine3A, Vec3A};
use godot::classes::{BoneAttachment3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::Rig;
use odori_motion::humanoid::HumanBone::{self, LeftHand, LeftLowerArm, LeftMiddleProximal};
use odori_motion::humanoid::Side;

use crate::avatar::Avatar;
use crate::convert::{ToEngine, ToPlain, alive};

#[derive(Clone, Copy)]
pub struct Grip {
    pub bone: HumanBone,
    index: i32,
    skeleton: InstanceId,
    attachment: InstanceId,
    node: InstanceId,
}

impl Grip {
    pub fn node(&self) -> Option<Gd<Node3D>> {
        alive(self.node)
    }

    pub fn is_on(&self, skeleton: &Gd<Skeleton3D>) -> bool {
        self.skeleton == skeleton.instance_id() && self.node().is_some_and(|node| !node.is_queued_for_deletion())
    }

    /// The engine moves it only at the end of the frame, after the handlers of the player's signals have asked for it.
    pub fn catch_up(&self) {
        if let Some((skeleton, mut attachment)) =
            alive::<Skeleton3D>(self.skeleton).zip(alive::<Node3D>(self.attachment))
        {
            attachment.set_transform(skeleton.get_bone_global_pose(self.index));
        }
    }

    pub fn new(avatar: &Avatar, bone: HumanBone) -> Option<Self> {
        let (skeleton, joint) = (&avatar.skeleton, avatar.rig.joints[bone]?);
        let from_t_pose = avatar.rig.straight_stance()[bone].conjugate();
        let at_rest = Affine3A::from_rotation_translation(
            from_t_pose,
            (joint.position + from_t_pose * palm(&avatar.rig, bone)).into(),
        );
        let mut grip = Node3D::new_alloc();
        grip.set_name("Grip");
        grip.set_meta(super::META, &true.to_variant());
        grip.set_transform(
            (skeleton.get_bone_global_rest(joint.index as i32).plain().inverse() * avatar.rig.to_skeleton * at_rest)
                .engine(),
        );

        let mut attachment = BoneAttachment3D::new_alloc();
        attachment.set_name(&format!("{}Attachment", bone.name()));
        attachment.set_bone_name(&skeleton.get_bone_name(joint.index as i32));
        attachment.add_child(&grip);
        let own = Self {
            bone,
            index: joint.index as i32,
            skeleton: skeleton.instance_id(),
            attachment: attachment.instance_id(),
            node: grip.instance_id(),
        };
        own.catch_up();
        super::put_under(&attachment.upcast(), &skeleton.clone().upcast());
        Some(own)
    }
}

/// From the joint to the grip, in a T-pose.
fn palm(rig: &Rig, bone: HumanBone) -> Vec3A {
    let Some(side) = Side::BOTH.into_iter().find(|&side| bone == LeftHand.on(side)) else { return Vec3A::ZERO };
    let length = match rig.joints[LeftMiddleProximal.on(side)] {
        Some(knuckle) => knuckle.position.distance(rig.position(bone)),
        None => 0.3 * rig.position(LeftLowerArm.on(side)).distance(rig.position(bone)),
    };
    Vec3A::new(0.85 * side.sign(), -0.3, 0.0) * length
}
