//! The skeleton modifiers that springs run in: godot-vrm's, which is turned off, and Odori's own.

use godot::classes::node::InternalMode;
use godot::classes::{ISkeletonModifier3D, Skeleton3D, SkeletonModifier3D};
use godot::prelude::*;
use odori_motion::runtime::{DancerId, Driving};
use odori_motion::similarity::Similarity;

use crate::assets::avatar::godot_vrm_root;
use crate::convert::{ToEngine, ToPlain, alive, defer};

pub type RunLateSprings = fn(DancerId, &mut Skeleton3D);

/// Dropping it leaves the skeleton's modifiers as they were found.
#[derive(Default)]
pub struct SpringModifiers {
    is_driving: bool,
    /// godot-vrm's spring modifier, if the avatar has one, and whether Odori has turned it off.
    scripted: Option<InstanceId>,
    is_scripted_off: bool,
    /// Odori's spring modifier, which runs after the user's own modifiers.
    late: Option<InstanceId>,
}

impl SpringModifiers {
    pub fn set_scripted(&mut self, modifier: Option<InstanceId>) {
        if self.scripted != modifier {
            self.set_scripted_off(false);
            self.scripted = modifier;
        }
        self.set_scripted_off(self.is_driving);
    }

    pub(super) fn set_driving(
        &mut self,
        driving: Driving,
        skeleton: &Gd<Skeleton3D>,
        dancer: DancerId,
        run: RunLateSprings,
    ) {
        self.is_driving = driving != Driving::No;
        self.set_scripted_off(self.is_driving);
        self.remove_late();
        if driving == Driving::WithLateSprings {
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
        let Some(mut modifier) = alive::<SkeletonModifier3D>(self.scripted) else {
            self.is_scripted_off = false;
            return;
        };
        // A modifier that the user has turned off stays off.
        if (is_off && modifier.is_active()) || (!is_off && self.is_scripted_off) {
            modifier.set_active(!is_off);
            self.is_scripted_off = is_off;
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

impl Drop for SpringModifiers {
    fn drop(&mut self) {
        self.remove_late();
        self.set_scripted_off(false);
    }
}

/// The modifier that runs godot-vrm's own springs. Finding it may run scripts.
pub fn find_scripted(skeleton: &Gd<Skeleton3D>) -> Option<InstanceId> {
    godot_vrm_root(skeleton)?.get_node_or_null("secondary")?.get("internal_modifier_node").object_id()
}

/// A bone's current rotation and position, with the scale of its rest pose.
pub fn read_bone(skeleton: &Skeleton3D, bone: usize, rest: Similarity) -> Similarity {
    Similarity {
        rotation: skeleton.get_bone_pose_rotation(bone as i32).plain(),
        position: skeleton.get_bone_pose_position(bone as i32).plain().into(),
        ..rest
    }
}

pub fn write_rotations(skeleton: &mut Skeleton3D, rotations: impl Iterator<Item = (usize, glam::Quat)>) {
    for (bone, rotation) in rotations {
        skeleton.set_bone_pose_rotation(bone as i32, rotation.engine());
    }
}

#[derive(GodotClass)]
#[class(base = SkeletonModifier3D, no_init, tool, internal)]
struct OdoriSprings {
    dancer: DancerId,
    run: RunLateSprings,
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
