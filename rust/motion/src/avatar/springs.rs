//! An avatar's springs, arranged for stepping. It is shared by all copies of the avatar.

use glam::{Quat, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use crate::avatar::Bone;
use crate::similarity::Similarity;

/// A bone that sways.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpringJoint {
    pub bone: usize,
    /// The bone's end point, in its own space.
    pub tail: Vec3,
    pub stiffness: f32,
    pub drag: f32,
    /// In the world's axes.
    pub gravity: Vec3,
    pub radius: f32,
    /// A bone whose own movement causes no sway.
    pub center: Option<usize>,
    pub colliders: Vec<usize>,
}

/// A capsule in its bone's space. For a sphere, `tail` equals `offset`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Collider {
    pub bone: usize,
    pub offset: Vec3,
    pub tail: Vec3,
    pub radius: f32,
}

#[derive(Debug, Default)]
pub struct SpringModel {
    /// The bones that the simulation needs, parents first. The *anchors*, which no spring moves, come before the rest.
    pub(crate) nodes: Vec<Node>,
    pub(crate) anchor_count: usize,
    pub(crate) joints: Vec<Joint>,
    pub(crate) colliders: Vec<(usize, Collider)>,
    pub(crate) centers: Vec<usize>,
    /// The anchors that chains hang from.
    pub(crate) roots: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Node {
    pub bone: usize,
    pub parent: Option<usize>,
    pub rest: Similarity,
    pub joint: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Joint {
    pub bone: usize,
    pub rest: Quat,
    pub tail: Vec3A,
    pub direction: Vec3A,
    pub length: f32,
    pub stiffness: f32,
    pub drag: f32,
    pub gravity: Vec3A,
    pub radius: f32,
    pub center: Option<usize>,
    pub colliders: Box<[usize]>,
}

impl SpringModel {
    /// Skips a joint that has no length or no parent, or whose bone `is_posed` or has a joint already.
    pub fn new(
        bones: &[Bone],
        given: &[SpringJoint],
        colliders: &[Collider],
        is_posed: impl Fn(usize) -> bool,
    ) -> Self {
        let lineage = |bone: usize| std::iter::successors(Some(bone), |&bone| bones[bone].parent).take(bones.len());
        let is_valid =
            |bone: usize| bone < bones.len() && lineage(bone).all(|bone| Similarity::from(&bones[bone]).is_valid());
        let are_sane = |numbers: &[f32]| numbers.iter().all(|number| number.abs() < 1e4);
        let mut joint_of = vec![None; bones.len()];
        for joint in given
            .iter()
            .filter(|joint| is_valid(joint.bone) && bones[joint.bone].parent.is_some() && !is_posed(joint.bone))
        {
            if joint.tail.length() > 1e-5
                && are_sane(&[joint.tail.length(), joint.stiffness, joint.drag, joint.gravity.length(), joint.radius])
            {
                joint_of[joint.bone].get_or_insert(joint);
            }
        }
        let is_usable = |collider: &Collider| {
            is_valid(collider.bone) && are_sane(&[collider.offset.length(), collider.tail.length(), collider.radius])
        };
        let mut used: Vec<_> = joint_of.iter().flatten().flat_map(|joint| &joint.colliders).copied().collect();
        used.retain(|&collider| colliders.get(collider).is_some_and(is_usable));
        used.sort_unstable();
        used.dedup();

        let sways = |bone: usize| lineage(bone).any(|bone| joint_of[bone].is_some());
        let center_of = |joint: &SpringJoint| joint.center.filter(|&center| is_valid(center) && !sways(center));
        let ends = joint_of.iter().flatten().flat_map(|joint| [Some(joint.bone), center_of(joint)]).flatten();
        let mut order: Vec<_> =
            ends.chain(used.iter().map(|&collider| colliders[collider].bone)).flat_map(lineage).collect();
        order.sort_unstable();
        order.dedup();
        order.sort_by_cached_key(|&bone| (sways(bone), lineage(bone).count()));
        let mut node_of = vec![0; bones.len()];
        for (node, &bone) in order.iter().enumerate() {
            node_of[bone] = node;
        }

        let mut model = Self { anchor_count: order.partition_point(|&bone| !sways(bone)), ..Self::default() };
        model.colliders =
            used.iter().map(|&collider| (node_of[colliders[collider].bone], colliders[collider])).collect();
        for bone in order {
            let (rest, parent) = (Similarity::from(&bones[bone]), bones[bone].parent.map(|parent| node_of[parent]));
            model.nodes.push(Node { bone, parent, rest, joint: joint_of[bone].map(|_| model.joints.len()) });
            let Some(joint) = joint_of[bone] else { continue };
            if let Some(root) = parent.filter(|&parent| parent < model.anchor_count) {
                index_in(&mut model.roots, root);
            }
            model.joints.push(Joint {
                bone,
                rest: rest.rotation,
                tail: joint.tail.into(),
                direction: joint.tail.normalize().into(),
                length: joint.tail.length(),
                stiffness: joint.stiffness,
                drag: joint.drag.clamp(0.0, 1.0),
                gravity: joint.gravity.into(),
                radius: joint.radius,
                center: center_of(joint).map(|center| index_in(&mut model.centers, node_of[center])),
                colliders: joint.colliders.iter().filter_map(|collider| used.binary_search(collider).ok()).collect(),
            });
        }
        model
    }

    pub fn is_empty(&self) -> bool {
        self.joints.is_empty()
    }

    pub fn moves(&self, bone: usize) -> bool {
        self.joints.iter().any(|joint| joint.bone == bone)
    }
}

/// The item's index in the list, to which it is added if it is new.
fn index_in(list: &mut Vec<usize>, item: usize) -> usize {
    list.iter().position(|&own| own == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

impl From<&Bone> for Similarity {
    fn from(bone: &Bone) -> Self {
        Self::new(bone.scale, bone.rotation, bone.translation)
    }
}
