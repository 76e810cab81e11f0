//! How an MMD model's rigid bodies relate to its bones.

use glam::{Quat, Vec3, Vec3A};

use super::MmdDescription;
use super::leashes::{Leash, leashes};
use crate::METRES_PER_UNIT;
use crate::avatar::Skeleton;
use crate::formats::mmd_model::{BodyJoint, BodyMode, RigidBody};
use crate::similarity::Similarity;

#[derive(Debug, Default)]
pub struct PhysicsModel {
    pub(crate) bodies: Vec<BoundBody>,
    pub(crate) joints: Vec<BodyJoint>,
    /// The joints again, starting with those nearest to a body that follows its bone.
    pub(crate) leashes: Vec<Leash>,
    /// The bones that carry simulated ones, and are not simulated themselves. `None` is the skeleton.
    pub(crate) anchors: Vec<Option<usize>>,
    /// For each bone, the simulated body that moves it.
    pub(crate) drivers: Vec<Option<usize>>,
    /// A model without hips has no floor.
    pub(crate) hips: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct BoundBody {
    pub given: RigidBody,
    pub is_simulated: bool,
    /// Its rest transform, in the skeleton's space and in its bone's.
    pub rest: Similarity,
    pub in_bone: Similarity,
    /// Where it comes to hang while the bones are at rest.
    pub hanging: Similarity,
    /// An index in `anchors`, and the topmost bone of the chain that it belongs to.
    pub anchor: usize,
    pub root: Option<usize>,
}

impl PhysicsModel {
    pub fn new(skeleton: &Skeleton, mmd: &MmdDescription, hips: Option<usize>) -> Self {
        let mut is_joined = vec![false; mmd.bodies.len()];
        for body in mmd.joints.iter().flat_map(|joint| joint.bodies) {
            is_joined[body] = true;
        }
        let (bodies, joints) = without_strays(mmd);
        let mut model = Self { joints, drivers: vec![None; skeleton.bones.len()], ..Self::default() };
        for (index, given) in bodies.into_iter().enumerate() {
            // Bullet never moves a body without mass. One that only turns its bone has nothing to turn it but a joint.
            let is_simulated = given.mass > 0.0
                && (given.mode == BodyMode::MovesBone || (given.mode == BodyMode::TurnsBone && is_joined[index]));
            if let Some(bone) = given.bone.filter(|_| is_simulated) {
                model.drivers[bone] = Some(index);
            }
            let rest = from_mmd(given.position.into(), given.rotation.normalize());
            let origin = given.bone.map_or(Vec3A::ZERO, |bone| skeleton.global_rest(bone).translation);
            let in_bone = Similarity { position: rest.position - origin, ..rest };
            let hanging = mmd
                .hanging
                .get(index)
                .map_or(rest, |&(position, rotation)| Similarity::new(Vec3::ONE, rotation, position));
            model.bodies.push(BoundBody { given, is_simulated, rest, hanging, in_bone, anchor: 0, root: None });
        }
        for body in model.bodies.iter_mut().filter(|body| body.is_simulated) {
            let lineage = body.given.bone.into_iter().flat_map(|bone| skeleton.lineage(bone));
            let topmost = lineage.filter(|&bone| model.drivers[bone].is_some()).last();
            body.root = topmost.or(hips);
            let anchor = topmost.map_or(hips, |bone| skeleton.bones[bone].parent);
            if !model.anchors.contains(&anchor) {
                model.anchors.push(anchor);
            }
            body.anchor = model.anchors.iter().position(|&known| known == anchor).unwrap_or_default();
        }
        model.leashes = leashes(&model.bodies, &model.joints);
        model.hips = hips;
        model
    }

    /// Whether there is nothing to simulate.
    pub fn is_empty(&self) -> bool {
        self.drivers.iter().all(Option::is_none)
    }

    /// A body as it is simulated.
    pub fn body(&self, body: usize) -> &RigidBody {
        &self.bodies[body].given
    }

    pub fn joints(&self) -> &[BodyJoint] {
        &self.joints
    }

    pub fn simulates(&self, body: usize) -> bool {
        self.bodies[body].is_simulated
    }

    pub fn moves(&self, bone: usize) -> bool {
        self.drivers[bone].is_some()
    }
}

/// Moves a weight that is welded on from metres away onto its joint. Authors lose such bodies, which cannot be seen, and
/// Bullet cannot hold a weld with so long a lever.
fn without_strays(mmd: &MmdDescription) -> (Vec<RigidBody>, Vec<BodyJoint>) {
    const LONGEST_LEVER_UNITS: f32 = 25.0;
    let (mut bodies, mut joints) = (mmd.bodies.clone(), mmd.joints.clone());
    let is_weld =
        |joint: &&BodyJoint| [joint.linear_limits, joint.angular_limits].iter().all(|[low, high]| low == high);
    for weld in mmd.joints.iter().filter(is_weld) {
        for body in weld.bodies {
            if bodies[body].mask == 0 && bodies[body].position.distance(weld.position) > LONGEST_LEVER_UNITS {
                bodies[body].position = weld.position;
                for joint in joints.iter_mut().filter(|joint| joint.bodies.contains(&body)) {
                    joint.position = weld.position;
                }
            }
        }
    }
    (bodies, joints)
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
