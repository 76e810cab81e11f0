//! An avatar's springs, arranged for stepping. It is shared by all copies of the avatar.

use std::collections::BTreeMap;

use glam::{Quat, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use crate::avatar::Bone;
use crate::similarity::Similarity;

/// A bone that sways.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpringJoint {
    pub bone: usize,
    /// The bone's end point, in its own space.
    pub tail: Vec3,
    /// A metre in the bone's own units. Stiffness, gravity and radius are in metres, however the file scales the bone.
    pub metre: f32,
    pub stiffness: f32,
    pub drag: f32,
    /// In the world's axes.
    pub gravity: Vec3,
    pub radius: f32,
    /// A bone whose own movement causes no sway.
    pub center: Option<usize>,
    pub colliders: Vec<usize>,
    pub limit: Option<AngleLimit>,
}

impl Default for SpringJoint {
    fn default() -> Self {
        Self {
            bone: 0,
            tail: Vec3::ZERO,
            metre: 1.0,
            stiffness: 0.0,
            drag: 0.0,
            gravity: Vec3::ZERO,
            radius: 0.0,
            center: None,
            colliders: Vec::new(),
            limit: None,
        }
    }
}

/// The directions that a joint's tail may take.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AngleLimit {
    /// The limit's axes in the bone's space at rest. Its shape is centred on +Y.
    pub axes: Quat,
    pub shape: LimitShape,
}

/// Angles are in radians, to either side.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LimitShape {
    Cone(f32),
    /// Turns about X alone.
    Hinge(f32),
    /// `pitch` is about X, and `yaw` towards X.
    Spherical {
        pitch: f32,
        yaw: f32,
    },
}

/// A shape in its bone's space and units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Collider {
    pub bone: usize,
    pub kind: ColliderKind,
    pub offset: Vec3,
    /// A capsule's other end. For a sphere it equals `offset`, and for a plane it lies along the normal from there.
    pub tail: Vec3,
    pub radius: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ColliderKind {
    /// A capsule that keeps joints out.
    #[default]
    Outside,
    /// A capsule that keeps joints in.
    Inside,
    Plane,
}

#[derive(Debug, Default)]
pub struct SpringModel {
    /// The bones that the simulation needs, parents first. The *anchors*, which no spring moves, come before the rest.
    pub(crate) nodes: Vec<Node>,
    pub(crate) anchor_count: usize,
    pub(crate) joints: Vec<Joint>,
    pub(crate) colliders: Vec<(usize, Collider)>,
    pub(crate) centers: Vec<usize>,
    /// The anchors that chains hang from, each with a metre in its own units.
    pub(crate) roots: Vec<(usize, f32)>,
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
    pub metre: f32,
    pub stiffness: f32,
    pub drag: f32,
    pub gravity: Vec3A,
    pub radius: f32,
    pub center: Option<usize>,
    pub colliders: Box<[usize]>,
    /// The same colliders, as groups of four in the model's order, each with a bit for those that count.
    pub collider_groups: Box<[(usize, u32)]>,
    pub limit: Option<AngleLimit>,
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
            let length = joint.tail.length() / joint.metre;
            if length > 1e-5
                && are_sane(&[length, joint.stiffness, joint.drag, joint.gravity.length(), joint.radius])
                && joint.limit.is_none_or(|limit| limit.axes.is_finite())
            {
                joint_of[joint.bone].get_or_insert(joint);
            }
        }
        let is_usable = |collider: &Collider| {
            let sizes = [collider.offset.length(), collider.tail.length(), collider.radius];
            is_valid(collider.bone) && sizes.iter().all(|size| size.abs() < 1e8)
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
            if let Some(root) = parent.filter(|&parent| parent < model.anchor_count)
                && model.roots.iter().all(|known| known.0 != root)
            {
                model.roots.push((root, joint.metre * rest.scale));
            }
            let colliders: Box<[_]> =
                joint.colliders.iter().filter_map(|collider| used.binary_search(collider).ok()).collect();
            model.joints.push(Joint {
                bone,
                rest: rest.rotation,
                tail: joint.tail.into(),
                direction: joint.tail.normalize().into(),
                length: joint.tail.length(),
                metre: joint.metre,
                stiffness: joint.stiffness,
                drag: joint.drag.clamp(0.0, 1.0),
                gravity: joint.gravity.into(),
                radius: joint.radius,
                center: center_of(joint).map(|center| index_in(&mut model.centers, node_of[center])),
                collider_groups: groups_of_four(&colliders),
                colliders,
                limit: joint.limit,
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

fn groups_of_four(indices: &[usize]) -> Box<[(usize, u32)]> {
    let mut groups = BTreeMap::new();
    for index in indices {
        *groups.entry(index / 4).or_default() |= 1 << (index % 4);
    }
    groups.into_iter().collect()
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
