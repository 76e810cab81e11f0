//! What runs springs and constraints after a skeleton is posed: godot-vrm's scripts, which are turned off, and Odori's
//! own modifier.

use glam::{Quat, Vec3};
use godot::classes::node::InternalMode;
use godot::classes::{ISkeletonModifier3D, Skeleton3D, SkeletonModifier3D};
use godot::prelude::*;
use odori_motion::pose::LocalPose;
use odori_motion::runtime::{DancerId, Driving};

use crate::assets::avatar::{CONSTRAINT_APPLIER, godot_vrm_root};
use crate::convert::{ToEngine, ToPlain, alive, defer};

pub type RunLatePasses = fn(DancerId, &mut Skeleton3D);

/// Dropping it leaves the skeleton's modifiers as they were found.
#[derive(Default)]
pub struct Modifiers {
    is_driving: bool,
    /// godot-vrm's nodes, each with whether Odori has turned it off.
    scripted: Vec<(InstanceId, bool)>,
    /// Odori's modifier, which runs after the user's own.
    late: Option<InstanceId>,
}

impl Modifiers {
    pub fn set_scripted(&mut self, nodes: Vec<InstanceId>) {
        if !self.scripted.iter().map(|known| &known.0).eq(&nodes) {
            self.set_scripted_off(false);
            self.scripted = nodes.into_iter().map(|node| (node, false)).collect();
        }
        self.set_scripted_off(self.is_driving);
    }

    pub(super) fn set_driving(
        &mut self,
        driving: Driving,
        skeleton: &Gd<Skeleton3D>,
        dancer: DancerId,
        run: RunLatePasses,
    ) {
        self.is_driving = driving != Driving::No;
        self.set_scripted_off(self.is_driving);
        self.remove_late();
        if driving == Driving::WithLatePasses {
            let late = Gd::from_init_fn(|base| OdoriSprings { dancer, run, base }).instance_id();
            let skeleton = skeleton.instance_id();
            // Deferred, because adding a child runs signal handlers.
            defer(late, move |late: Gd<Node>| {
                if let Some(mut skeleton) = alive::<Node>(skeleton) {
                    skeleton.add_child_ex(&late).internal(InternalMode::BACK).done();
                }
            });
            self.late = Some(late);
        }
    }

    fn set_scripted_off(&mut self, is_off: bool) {
        for (id, is_turned_off) in &mut self.scripted {
            let Some(mut node) = alive::<Node>(*id) else { continue };
            let modifier = node.clone().try_cast::<SkeletonModifier3D>().ok();
            let is_on = modifier.as_ref().map_or(node.is_processing(), |modifier| modifier.is_active());
            // A node that the user has turned off stays off.
            if (is_off && is_on) || (!is_off && *is_turned_off) {
                match modifier {
                    Some(mut modifier) => modifier.set_active(!is_off),
                    None => node.set_process(!is_off),
                }
                *is_turned_off = is_off;
            }
        }
    }

    fn remove_late(&mut self) {
        match alive::<SkeletonModifier3D>(self.late.take()) {
            Some(mut late) if late.get_parent().is_some() => {
                late.set_active(false);
                late.queue_free();
            }
            Some(late) => late.free(),
            None => {}
        }
    }
}

impl Drop for Modifiers {
    fn drop(&mut self) {
        self.remove_late();
        self.set_scripted_off(false);
    }
}

/// The nodes that run godot-vrm's own springs and constraints. Finding them may run scripts.
pub fn find_scripted(skeleton: &Gd<Skeleton3D>) -> Vec<InstanceId> {
    let Some(root) = godot_vrm_root(skeleton) else { return Vec::new() };
    let [springs, constraints] = ["secondary", CONSTRAINT_APPLIER].map(|name| root.get_node_or_null(name));
    // The constraints run both in a modifier and in their node's own `_process`.
    let processing = constraints.as_ref().map(Gd::instance_id);
    let modifiers =
        [springs, constraints].into_iter().filter_map(|node| node?.get("internal_modifier_node").object_id());
    modifiers.chain(processing).collect()
}

/// A skeleton's present pose.
pub struct SkeletonPose<'a>(pub &'a mut Skeleton3D);

impl LocalPose for SkeletonPose<'_> {
    fn rotation(&self, bone: usize) -> Option<Quat> {
        Some(self.0.get_bone_pose_rotation(bone as i32).plain())
    }

    fn translation(&self, bone: usize) -> Option<Vec3> {
        Some(self.0.get_bone_pose_position(bone as i32).plain())
    }

    fn set_rotation(&mut self, bone: usize, rotation: Quat) {
        self.0.set_bone_pose_rotation(bone as i32, rotation.engine());
    }

    fn set_translation(&mut self, bone: usize, translation: Vec3) {
        self.0.set_bone_pose_position(bone as i32, translation.engine());
    }
}

#[derive(GodotClass)]
#[class(base = SkeletonModifier3D, no_init, tool, internal)]
struct OdoriSprings {
    dancer: DancerId,
    run: RunLatePasses,
    base: Base<SkeletonModifier3D>,
}

#[godot_api]
impl ISkeletonModifier3D for OdoriSprings {
    fn process_modification_with_delta(&mut self, _delta: f64) {
        if let Some(mut skeleton) = self.base().get_skeleton().filter(|skeleton| skeleton.is_inside_tree()) {
            (self.run)(self.dancer, &mut skeleton);
        }
    }
}
