//! A tree of animated nodes, as glTF and FBX have, read as a recording of a humanoid.

use glam::{Affine3A, Quat, Vec3, Vec4};
use odori_motion::formats::capture::{GlobalPose, Joints, MAX_FRAMES, MAX_JOINTS, Recording};
use odori_motion::humanoid::PerBone;
use odori_motion::problem::{Problem, listed};

use super::channel::Channel;

pub struct Node {
    pub scale: Vec3,
    pub rotation: Quat,
    pub translation: Vec3,
    pub rotation_keys: Option<Channel>,
    pub translation_keys: Option<Channel>,
}

pub struct NodeTree {
    /// Each node with its parent. Parents come first.
    nodes: Vec<(Node, Option<usize>)>,
    pub joints: Joints,
    gaze: Option<Channel>,
    times: Vec<f32>,
}

impl NodeTree {
    /// Takes the humanoid's nodes and all their ancestors. `parents`, `targets` and `read` use the file's own indices.
    pub fn new(
        parents: &[Option<usize>],
        targets: &Joints,
        gaze: Option<Channel>,
        mut read: impl FnMut(usize) -> Node,
    ) -> Result<Self, String> {
        let (mut nodes, mut indices) = (Vec::new(), Vec::new());
        let place = |indices: &[usize], wanted| indices.iter().position(|&index| Some(index) == wanted);
        for (bone, target) in targets.iter().filter_map(|(bone, &target)| Some((bone, target?))) {
            if target >= parents.len() {
                return Err(format!("humanBones: {} names node {target}, which is not there", bone.name()));
            }
            let chain: Vec<_> = std::iter::successors(Some(target), |&node| parents[node]).take(MAX_JOINTS).collect();
            for &index in chain.iter().rev() {
                if chain.len() == MAX_JOINTS || nodes.len() == MAX_JOINTS {
                    return Err(format!(
                        "nodes[{target}] is its own ancestor, or the humanoid has over {MAX_JOINTS} nodes"
                    ));
                } else if !indices.contains(&index) {
                    nodes.push((read(index), place(&indices, parents[index])));
                    indices.push(index);
                }
            }
        }

        let channels = nodes.iter().flat_map(|(node, _)| [&node.rotation_keys, &node.translation_keys]);
        let mut times = Vec::new();
        for channel in channels.chain([&gaze]).flatten() {
            times.extend(channel.sample_times());
            times.sort_by(f32::total_cmp);
            times.dedup();
            if times.len() > MAX_FRAMES {
                return Err(format!("its animation has keys at more than {MAX_FRAMES} different times"));
            }
        }
        Ok(Self { nodes, joints: PerBone::from_fn(|bone| place(&indices, targets[bone])), gaze, times })
    }

    /// The pose at a time, or at rest for `None`.
    fn pose_at(&self, seconds: Option<f32>) -> GlobalPose {
        let mut globals = Vec::<(Quat, Affine3A)>::with_capacity(self.nodes.len());
        for (node, parent) in &self.nodes {
            let keyed = |channel: &Option<Channel>| Some(channel.as_ref()?.at(seconds?));
            let rotation = keyed(&node.rotation_keys).map_or(node.rotation, unit);
            let translation = keyed(&node.translation_keys).map_or(node.translation, Vec4::truncate);
            let local = Affine3A::from_scale_rotation_translation(node.scale, rotation, translation);
            let (parent_rotation, parent_transform) = parent.map_or_else(Default::default, |parent| globals[parent]);
            globals.push((parent_rotation * rotation, parent_transform * local));
        }
        globals.into_iter().map(|(rotation, transform)| (rotation, transform.translation)).collect()
    }
}

impl Recording for NodeTree {
    fn first_child(&self, joint: usize) -> Option<usize> {
        self.nodes.iter().position(|(_, parent)| *parent == Some(joint))
    }

    fn rest(&self) -> GlobalPose {
        self.pose_at(None)
    }

    fn frame_count(&self) -> usize {
        self.times.len()
    }

    fn seconds(&self, frame: usize) -> f64 {
        self.times[frame].into()
    }

    fn pose(&self, frame: usize) -> GlobalPose {
        self.pose_at(Some(self.times[frame]))
    }

    fn gaze(&self, frame: usize) -> Option<Quat> {
        Some(unit(self.gaze.as_ref()?.at(self.times[frame])))
    }
}

pub fn unit(rotation: Vec4) -> Quat {
    Quat::from_vec4(rotation.normalize_or(Vec4::W))
}

/// Chooses the longest of a file's animations, given each one's name and length, and warns of the others.
pub fn longest(animations: &[(String, f64)], path: &str) -> Result<(usize, Option<Problem>), String> {
    let chosen = (0..animations.len()).rev().max_by(|&a, &b| animations[a].1.total_cmp(&animations[b].1));
    let chosen = chosen.ok_or("it has no animation, so this is a model and not a motion")?;
    let others = animations.iter().enumerate().filter(|(index, animation)| *index != chosen && animation.1 > 0.0);
    let others: Vec<_> = others.map(|(_, animation)| &animation.0).collect();
    let message = format!(
        "of its animations the longest plays, which is {}. To play {}, export it on its own",
        animations[chosen].0,
        listed(&others)
    );
    Ok((chosen, (!others.is_empty()).then(|| Problem::warning(path, message))))
}
