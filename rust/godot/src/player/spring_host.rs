//! Where an avatar's springs run: with the pose if nothing else changes it, or else after the skeleton's modifiers.

use std::sync::{Arc, Mutex};

use godot::classes::node::InternalMode;
use godot::classes::{ISkeletonModifier3D, Skeleton3D, SkeletonModifier3D};
use godot::prelude::*;
use odori_motion::dancer::Dancer;
use odori_motion::pose::springs::{Discontinuity, Springs};
use odori_motion::similarity::Similarity;
use odori_motion::threads::lock;

use odori_motion::timing::{Stage, time};

use crate::avatar::godot_vrm_root;
use crate::convert::{ToEngine, ToPlain, alive};

pub struct SpringHost {
    skeleton: Gd<Skeleton3D>,
    /// Of the skeleton, when its modifiers were last looked at.
    child_count: i32,
    has_modifiers: bool,
    has_attachments: bool,
    /// The modifier that runs godot-vrm's own springs, which is off while a player drives the avatar.
    silenced: Option<InstanceId>,
    late: Option<InstanceId>,
}

impl SpringHost {
    pub fn new(skeleton: &Gd<Skeleton3D>) -> Self {
        Self {
            skeleton: skeleton.clone(),
            child_count: -1,
            has_modifiers: false,
            has_attachments: false,
            silenced: None,
            late: None,
        }
    }

    /// Returns the skeleton's place in the world if the springs are to run with the pose.
    pub fn prepare(
        &mut self,
        dancer: Option<&Arc<Mutex<Dancer>>>,
        is_blended: bool,
        delta: f32,
        cut: Discontinuity,
    ) -> Option<Similarity> {
        if !self.skeleton.is_inside_tree() {
            return None;
        }
        let child_count = self.skeleton.get_child_count_ex().include_internal(true).done();
        if std::mem::replace(&mut self.child_count, child_count) != child_count {
            self.has_modifiers =
                self.skeleton.get_children().iter_shared().any(|child| child.is_class("SkeletonModifier3D"));
            // godot-vrm gives every avatar one on the head, which holds only a marker.
            let is_in_use = |child: Gd<Node>| {
                child.is_class("BoneAttachment3D") && !(child.get_child_count() == 1 && child.has_node("LookOffset"))
            };
            self.has_attachments = self.skeleton.get_children().iter_shared().any(is_in_use);
            self.silence_script();
        }
        let dancer = dancer?;
        if !(self.has_modifiers || is_blended) {
            self.end_late();
            return Some(self.skeleton.get_global_transform().plain().into());
        }
        let mut late = alive::<OdoriSprings>(self.late).unwrap_or_else(|| self.start_late(dancer));
        let mut late = late.bind_mut();
        late.delta += delta;
        late.cut = if cut > late.cut { cut } else { late.cut };
        None
    }

    pub fn has_riders(&self) -> bool {
        self.has_modifiers || self.has_attachments
    }

    fn silence_script(&mut self) {
        let secondary = godot_vrm_root(&self.skeleton).and_then(|root| root.get_node_or_null("secondary"));
        let modifier =
            secondary.and_then(|node| node.get("internal_modifier_node").try_to::<Gd<SkeletonModifier3D>>().ok());
        if let Some(mut modifier) = modifier.filter(|modifier| modifier.is_active()) {
            modifier.set_active(false);
            self.silenced = Some(modifier.instance_id());
        }
    }

    fn start_late(&mut self, dancer: &Arc<Mutex<Dancer>>) -> Gd<OdoriSprings> {
        lock(dancer).springs.iter().for_each(|springs| write_rests(springs, &mut self.skeleton));
        let late = Gd::from_init_fn(|base| OdoriSprings {
            dancer: dancer.clone(),
            delta: 0.0,
            cut: Discontinuity::None,
            base,
        });
        self.late = Some(late.instance_id());
        // Adding a child runs signal handlers, which must not happen while the player is borrowed.
        let (skeleton, id) = (self.skeleton.instance_id(), self.late);
        let add = move |_: &[&Variant]| {
            if let Some((mut skeleton, late)) = alive::<Node>(skeleton).zip(alive::<Node>(id)) {
                skeleton.add_child_ex(&late).internal(InternalMode::BACK).done();
            }
        };
        Callable::from_fn("add springs", add).call_deferred(&[]);
        late
    }

    fn end_late(&mut self) {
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

impl Drop for SpringHost {
    fn drop(&mut self) {
        self.end_late();
        if let Some(mut modifier) = alive::<SkeletonModifier3D>(self.silenced) {
            modifier.set_active(true);
        }
    }
}

pub fn write(springs: &Springs, skeleton: &mut Skeleton3D) {
    springs.rotations().for_each(|(bone, rotation)| skeleton.set_bone_pose_rotation(bone as i32, rotation.engine()));
}

pub fn write_rests(springs: &Springs, skeleton: &mut Skeleton3D) {
    springs
        .model()
        .rests()
        .for_each(|(bone, rotation)| skeleton.set_bone_pose_rotation(bone as i32, rotation.engine()));
}

#[derive(GodotClass)]
#[class(base = SkeletonModifier3D, no_init, tool, internal)]
struct OdoriSprings {
    dancer: Arc<Mutex<Dancer>>,
    /// The player's time since the springs last ran, which a hit-stop holds.
    delta: f32,
    cut: Discontinuity,
    base: Base<SkeletonModifier3D>,
}

#[godot_api]
impl ISkeletonModifier3D for OdoriSprings {
    fn process_modification_with_delta(&mut self, _delta: f64) {
        let (delta, cut) = (std::mem::take(&mut self.delta), std::mem::take(&mut self.cut));
        if let Some((mut skeleton, springs)) = self.base().get_skeleton().zip(lock(&self.dancer).springs.as_mut()) {
            run_on(&mut skeleton, springs, delta, cut);
        }
    }
}

/// Steps springs from the pose that a skeleton has, and writes them to it.
pub fn run_on(skeleton: &mut Gd<Skeleton3D>, springs: &mut Springs, delta: f32, cut: Discontinuity) {
    let local = |_, bone: usize, rest: Similarity| Similarity {
        rotation: skeleton.get_bone_pose_rotation(bone as i32).plain(),
        position: skeleton.get_bone_pose_position(bone as i32).plain().into(),
        ..rest
    };
    time(Stage::Springs, || springs.advance(delta, skeleton.get_global_transform().plain().into(), cut, local));
    write(springs, skeleton);
}
