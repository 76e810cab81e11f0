//! The skeleton that a spec asks for: fitted, with bones left out or put in, and with its rest rotations.

use glam::{Mat4, Quat, Vec3, Vec4};

use super::bones::Bones;
use super::proportions::Region;
use super::{AvatarSpec, Joint};
use crate::random::Random;

/// A helper goes halfway between each of these and its parent.
const HELPED_BONES: [&str; 5] = ["spine", "head", "LowerArm", "Hand", "LowerLeg"];

pub struct Rig<'a> {
    pub spec: &'a AvatarSpec,
    pub bones: Bones,
    pub joints: Vec<Joint>,
    /// For each design bone, its joint, or the one that stands in for it.
    pub joint_of_bone: Vec<usize>,
    world_rests: Vec<(Quat, Vec3)>,
    random: Option<Random>,
}

impl<'a> Rig<'a> {
    pub fn new(spec: &'a AvatarSpec) -> Self {
        let mut rig = Self {
            spec,
            bones: Bones(Vec::new()),
            joints: Vec::new(),
            joint_of_bone: Vec::new(),
            world_rests: Vec::new(),
            random: spec.rest_rotation_seed.map(Random::new),
        };
        let bones = Bones::new();
        for bone in &bones.0 {
            let position = spec.fit_point(bone.position, bone.region);
            let mut parent = bone.parent.map(|parent| rig.joint_of_bone[parent]);
            if let (Some(humanoid), Some(above)) = (&bone.humanoid, parent) {
                if spec.omitted_bones.contains(humanoid) {
                    rig.joint_of_bone.push(above);
                    continue;
                }
                if spec.helper_bones && HELPED_BONES.iter().any(|name| humanoid.ends_with(name)) {
                    let halfway = position.midpoint(rig.world_rests[above].1);
                    parent = Some(rig.add(format!("{}_hojo", bone.name), None, parent, halfway));
                }
            }
            let joint = rig.add(bone.name.clone(), bone.humanoid.clone(), parent, position);
            rig.joint_of_bone.push(joint);
        }
        Self { bones, ..rig }
    }

    pub fn joint(&self, bone_name: &str) -> usize {
        self.joint_of_bone[self.bones.index(bone_name)]
    }

    /// A point of design space, in a joint's own space.
    pub fn local_point(&self, joint: usize, point: Vec3, region: Region) -> Vec3 {
        let (rotation, position) = self.world_rests[joint];
        rotation.inverse() * (self.spec.fit_point(point, region) - position)
    }

    pub fn inverse_binds(&self) -> Vec<Mat4> {
        let invert = |&(rotation, position): &(Quat, Vec3)| {
            Mat4::from_rotation_translation(rotation.inverse(), rotation.inverse() * -position)
        };
        self.world_rests.iter().map(invert).collect()
    }

    fn add(&mut self, name: String, humanoid: Option<String>, parent: Option<usize>, position: Vec3) -> usize {
        let world_rotation = self.random.as_mut().map_or(Quat::IDENTITY, |random| {
            Quat::from_vec4(Vec4::from_array(std::array::from_fn(|_| random.signed())).normalize_or(Vec4::W))
        });
        let (parent_rotation, parent_position) = parent.map_or((Quat::IDENTITY, Vec3::ZERO), |at| self.world_rests[at]);
        let translation = parent_rotation.inverse() * (position - parent_position);
        let rotation = (parent_rotation.inverse() * world_rotation).normalize();
        self.joints.push(Joint { name, humanoid, parent, translation, rotation });
        self.world_rests.push((world_rotation, position));
        self.joints.len() - 1
    }
}
