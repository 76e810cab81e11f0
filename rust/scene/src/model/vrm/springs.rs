//! A VRM's springs. Here a "bone" is a glTF node, and points are in the file's own space at rest, so that they stay
//! valid however an importer changes the bones' axes.

use glam::{Affine3A, Mat4, Quat, Vec3};
use odori_motion::avatar::{Collider, SpringJoint};
use serde_json::Value;

use super::number;
use crate::model::{index, indices, items};

/// VRM 0.x gives a chain's last bone a tail this long, in metres.
const LEAF_TAIL_LENGTH: f32 = 0.07;

#[derive(Clone, Debug, Default)]
pub struct VrmSprings {
    pub joints: Vec<SpringJoint>,
    pub colliders: Vec<Collider>,
}

/// Computes each node's rest transform in the file's space. The node tree must have been validated.
struct RestTransforms<'a> {
    nodes: &'a [Value],
    parents: Vec<Option<usize>>,
}

impl<'a> RestTransforms<'a> {
    fn new(json: &'a Value) -> Self {
        let nodes = items(&json["nodes"]);
        let mut parents = vec![None; nodes.len()];
        for (parent, node) in nodes.iter().enumerate() {
            for child in indices(&node["children"]) {
                parents[child] = Some(parent);
            }
        }
        Self { nodes, parents }
    }

    fn node(&self, value: &Value) -> Option<usize> {
        index(value).filter(|&node| node < self.nodes.len())
    }

    fn of(&self, node: usize) -> Affine3A {
        let local = |node: &Value| match node.get("matrix") {
            Some(matrix) => {
                Affine3A::from_mat4(Mat4::from_cols_array(&std::array::from_fn(|at| number(&matrix[at], 0.0))))
            }
            None => {
                let rotation = Quat::from_array(
                    [0, 1, 2, 3].map(|axis| number(&node["rotation"][axis], Quat::IDENTITY.to_array()[axis])),
                );
                Affine3A::from_scale_rotation_translation(
                    vector(&node["scale"], Vec3::ONE),
                    rotation,
                    vector(&node["translation"], Vec3::ZERO),
                )
            }
        };
        std::iter::successors(Some(node), |&node| self.parents[node])
            .fold(Affine3A::IDENTITY, |inner, node| local(&self.nodes[node]) * inner)
    }

    fn position(&self, node: usize) -> Vec3 {
        self.of(node).translation.into()
    }
}

fn vector(value: &Value, default: Vec3) -> Vec3 {
    Vec3::from_array(
        [0, 1, 2].map(|axis| number(value.get(["x", "y", "z"][axis]).unwrap_or(&value[axis]), default[axis])),
    )
}

/// Lists each of a spring's colliders once, however many of its groups hold it.
fn colliders_of(spring: &Value, groups: &[Vec<usize>]) -> Vec<usize> {
    // This is far more than any avatar has, and bounds the work of each simulation step.
    const MAX_COLLIDERS: usize = 256;
    let mut colliders: Vec<_> = indices(&spring["colliderGroups"])
        .filter_map(|group| groups.get(group))
        .flatten()
        .copied()
        .take(MAX_COLLIDERS)
        .collect();
    colliders.sort_unstable();
    colliders.dedup();
    colliders
}

pub fn read_v1(json: &Value) -> VrmSprings {
    let (root, rests) = (&json["extensions"]["VRMC_springBone"], RestTransforms::new(json));
    let collider = |collider: &Value| {
        let bone = rests.node(&collider["node"])?;
        let shape = collider["shape"].get("capsule").or(collider["shape"].get("sphere"))?;
        let offset = vector(&shape["offset"], Vec3::ZERO);
        let tail = if collider["shape"].get("capsule").is_some() { vector(&shape["tail"], Vec3::ZERO) } else { offset };
        let [offset, tail] = [offset, tail].map(|point| rests.of(bone).transform_point3(point));
        Some(Collider { bone, offset, tail, radius: number(&shape["radius"], 0.0) })
    };
    // An unusable collider gets an invalid bone and stays in the list, so that the others keep their indices.
    let colliders = items(&root["colliders"])
        .iter()
        .map(|given| collider(given).unwrap_or(Collider { bone: usize::MAX, ..Collider::default() }));
    let groups: Vec<_> =
        items(&root["colliderGroups"]).iter().map(|group| indices(&group["colliders"]).collect()).collect();

    let mut joints = Vec::new();
    for spring in items(&root["springs"]) {
        let colliders = colliders_of(spring, &groups);
        joints.extend(items(&spring["joints"]).windows(2).filter_map(|pair| {
            let joint = &pair[0];
            Some(SpringJoint {
                bone: rests.node(&joint["node"])?,
                tail: rests.position(rests.node(&pair[1]["node"])?),
                stiffness: number(&joint["stiffness"], 1.0),
                drag: number(&joint["dragForce"], 0.5),
                gravity: vector(&joint["gravityDir"], Vec3::NEG_Y) * number(&joint["gravityPower"], 0.0),
                radius: number(&joint["hitRadius"], 0.0),
                center: rests.node(&spring["center"]),
                colliders: colliders.clone(),
            })
        }));
    }
    VrmSprings { joints, colliders: colliders.collect() }
}

pub fn read_v0(root: &Value, json: &Value) -> VrmSprings {
    let (root, rests, mut springs) = (&root["secondaryAnimation"], RestTransforms::new(json), VrmSprings::default());
    let mut groups = Vec::new();
    for group in items(&root["colliderGroups"]) {
        let first = springs.colliders.len();
        for (bone, collider) in rests
            .node(&group["node"])
            .into_iter()
            .flat_map(|bone| items(&group["colliders"]).iter().map(move |c| (bone, c)))
        {
            // VRM 0.x stores these vectors in Unity's axes.
            let offset =
                rests.of(bone).transform_point3(vector(&collider["offset"], Vec3::ZERO) * Vec3::new(1.0, 1.0, -1.0));
            springs.colliders.push(Collider { bone, offset, tail: offset, radius: number(&collider["radius"], 0.0) });
        }
        groups.push((first..springs.colliders.len()).collect());
    }

    let mut is_taken = vec![false; rests.nodes.len()];
    for spring in items(&root["boneGroups"]) {
        let shared = SpringJoint {
            stiffness: number(&spring["stiffiness"], 1.0),
            drag: number(&spring["dragForce"], 0.4),
            gravity: vector(&spring["gravityDir"], Vec3::NEG_Y)
                * Vec3::new(-1.0, 1.0, 1.0)
                * number(&spring["gravityPower"], 0.0),
            radius: number(&spring["hitRadius"], 0.02),
            center: rests.node(&spring["center"]),
            colliders: colliders_of(spring, &groups),
            ..SpringJoint::default()
        };
        // A group names only its roots; everything below them sways.
        let mut waiting: Vec<_> = items(&spring["bones"]).iter().filter_map(|bone| rests.node(bone)).collect();
        while let Some(bone) = waiting.pop() {
            if std::mem::replace(&mut is_taken[bone], true) || rests.nodes[bone].get("mesh").is_some() {
                continue;
            }
            let (children, at) = (&rests.nodes[bone]["children"], rests.position(bone));
            let onward = || {
                at + (at - rests.parents[bone].map_or(Vec3::ZERO, |parent| rests.position(parent))).normalize_or_zero()
                    * LEAF_TAIL_LENGTH
            };
            let tail = indices(children).next().map_or_else(onward, |child| rests.position(child));
            springs.joints.push(SpringJoint { bone, tail, ..shared.clone() });
            waiting.extend(indices(children));
        }
    }
    springs
}
