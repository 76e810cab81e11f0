//! Rigid bodies on a skeleton that no evaluator poses.

use std::sync::Arc;

use super::{RigidBodies, STEP};
use crate::avatar::AvatarDescription;
use crate::avatar::mmd::MmdRig;
use crate::pose::mmd::MmdPose;
use crate::pose::springs::Discontinuity;
use crate::pose::{LocalPose, Pose};
use crate::similarity::Similarity;

/// Lets a model's bodies hang, and records where. Long hair takes seconds to fall from its rest, which a seek cannot spare.
pub fn let_hang(description: &mut AvatarDescription) {
    const STEPS: usize = 120;
    let Some(mmd) = &description.mmd else { return };
    let rig = Arc::new(MmdRig::new(description, mmd, description.rig().ok().as_ref()));
    let Some(PartPhysics { mut pose, mut bodies }) = PartPhysics::new(&rig) else { return };
    let rest = Pose::new(rig.bones.len());
    for _ in 0..STEPS {
        pose.read(&rest);
        bodies.apply(STEP, Similarity::default(), 0.0, Discontinuity::None, &mut pose);
    }
    if let Some(mmd) = description.mmd.as_mut().filter(|_| bodies.skeleton.is_some()) {
        mmd.hanging = bodies.bodies().map(|body| (body.position.into(), body.rotation)).collect();
    }
}

/// The rigid bodies of a model that follows another's skeleton, such as a wig.
pub struct PartPhysics {
    pose: MmdPose,
    bodies: RigidBodies,
}

impl PartPhysics {
    /// `None` if the model has nothing to simulate.
    pub fn new(rig: &Arc<MmdRig>) -> Option<Self> {
        let new = || Self { pose: MmdPose::new(rig.clone()), bodies: RigidBodies::new(rig.physics.clone()) };
        (!rig.physics.is_empty()).then(new)
    }

    pub fn apply(&mut self, delta: f32, skeleton: Similarity, discontinuity: Discontinuity, pose: &mut impl LocalPose) {
        self.pose.read(pose);
        self.bodies.apply(delta, skeleton, 0.0, discontinuity, &mut self.pose);
        self.pose.finish(pose, |bone| self.bodies.moves(bone));
    }
}
