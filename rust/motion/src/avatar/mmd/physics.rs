//! How an MMD model's rigid bodies relate to its bones.

use glam::{Quat, Vec3A};

use super::MmdDescription;
use crate::METRES_PER_UNIT;
use crate::avatar::Skeleton;
use crate::formats::mmd_model::{BodyJoint, BodyMode, RigidBody};
use crate::similarity::Similarity;

#[derive(Debug, Default)]
pub struct PhysicsModel {
    pub(crate) bodies: Vec<BoundBody>,
    pub(crate) joints: Vec<BodyJoint>,
    /// The bones that carry simulated ones, and are not simulated themselves. `None` is the skeleton.
    pub(crate) anchors: Vec<Option<usize>>,
    /// For each bone, the simulated body that moves it.
    pub(crate) drivers: Vec<Option<usize>>,
    /// The hips, with their rest position. A model without them has no floor.
    pub(crate) hips: Option<(usize, Vec3A)>,
}

#[derive(Debug)]
pub(crate) struct BoundBody {
    pub given: RigidBody,
    pub is_simulated: bool,
    /// Its rest transform, in the skeleton's space and in its bone's.
    pub rest: Similarity,
    pub in_bone: Similarity,
    /// An index in `anchors`.
    pub anchor: usize,
}

impl PhysicsModel {
    pub fn new(skeleton: &Skeleton, mmd: &MmdDescription, hips: Option<usize>) -> Self {
        let mut is_joined = vec![false; mmd.bodies.len()];
        for body in mmd.joints.iter().flat_map(|joint| joint.bodies) {
            is_joined[body] = true;
        }
        let mut model =
            Self { joints: mmd.joints.clone(), drivers: vec![None; skeleton.bones.len()], ..Self::default() };
        for (index, given) in mmd.bodies.iter().enumerate() {
            // Bullet never moves a body without mass. One that only turns its bone has nothing to turn it but a joint.
            let is_simulated = given.mass > 0.0
                && (given.mode == BodyMode::MovesBone || (given.mode == BodyMode::TurnsBone && is_joined[index]));
            if let Some(bone) = given.bone.filter(|_| is_simulated) {
                model.drivers[bone] = Some(index);
            }
            let rest = from_mmd(given.position.into(), given.rotation.normalize());
            let origin = given.bone.map_or(Vec3A::ZERO, |bone| skeleton.global_rest(bone).translation);
            let in_bone = Similarity { position: rest.position - origin, ..rest };
            model.bodies.push(BoundBody { given: given.clone(), is_simulated, rest, in_bone, anchor: 0 });
        }
        for body in model.bodies.iter_mut().filter(|body| body.is_simulated) {
            let lineage = body.given.bone.into_iter().flat_map(|bone| skeleton.lineage(bone));
            let topmost = lineage.filter(|&bone| model.drivers[bone].is_some()).last();
            let anchor = topmost.map_or(hips, |bone| skeleton.bones[bone].parent);
            if !model.anchors.contains(&anchor) {
                model.anchors.push(anchor);
            }
            body.anchor = model.anchors.iter().position(|&known| known == anchor).unwrap_or_default();
        }
        model.hips = hips.map(|hips| (hips, skeleton.global_rest(hips).translation));
        model
    }

    /// Whether there is nothing to simulate.
    pub fn is_empty(&self) -> bool {
        self.drivers.iter().all(Option::is_none)
    }

    pub fn simulates(&self, body: usize) -> bool {
        self.bodies[body].is_simulated
    }

    pub fn moves(&self, bone: usize) -> bool {
        self.drivers[bone].is_some()
    }
}

/// From MMD's axes and units to the skeleton's.
pub(crate) fn from_mmd(position: Vec3A, rotation: Quat) -> Similarity {
    Similarity { rotation: mirrored(rotation), position: position.with_z(-position.z) * METRES_PER_UNIT, scale: 1.0 }
}

pub(crate) fn to_mmd(transform: &Similarity) -> (Vec3A, Quat) {
    (transform.position.with_z(-transform.position.z) / METRES_PER_UNIT, mirrored(transform.rotation))
}

fn mirrored(rotation: Quat) -> Quat {
    Quat::from_xyzw(-rotation.x, -rotation.y, rotation.z, rotation.w)
}
