//! A place on a bone that is the same on every avatar, whatever its rests.

use glam::{Affine3A, Vec3A};
use godot::classes::BoneAttachment3D;
use godot::prelude::*;
use odori_motion::humanoid::HumanBone::{self, LeftHand, LeftLowerArm, LeftMiddleProximal};
use odori_motion::humanoid::Side;
use odori_motion::pose::straight_stance;
use odori_motion::rig::Rig;

use crate::avatar::Avatar;
use crate::convert::{ToEngine, ToPlain};

pub fn grip(avatar: &Avatar, bone: HumanBone) -> Option<Gd<Node3D>> {
    let (mut skeleton, joint) = (avatar.skeleton.clone(), avatar.rig.joints[bone]?);
    let name = format!("{}Attachment", bone.name());
    if let Some(known) = skeleton.try_get_node_as(&format!("{name}/Grip")) {
        return Some(known);
    }
    let from_t_pose = straight_stance(&avatar.rig)[bone].conjugate();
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
    attachment.set_name(&name);
    attachment.set_bone_name(&skeleton.get_bone_name(joint.index as i32));
    attachment.set_transform(skeleton.get_bone_global_pose(joint.index as i32));
    attachment.add_child(&grip);
    skeleton.add_child(&attachment);
    grip.is_instance_valid().then_some(grip)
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
