//! Carries springs and constraints from a file's nodes to the imported bones, whose axes and scales may differ.

use glam::{Affine3A, Quat};
use godot::classes::Skeleton3D;
use godot::prelude::*;
use odori_motion::avatar::{AngleLimit, Collider, Constraint, RestAxes, SpringJoint};
use odori_motion::similarity::Similarity;
use odori_scene::model::{Vrm, VrmConstraint, VrmVersion};

use crate::convert::{ToPlain, transform_within};

pub struct ImportedBones<'a> {
    skeleton: &'a Gd<Skeleton3D>,
    bone_of: &'a dyn Fn(usize) -> Option<usize>,
    /// From the skeleton's space to the file's.
    to_file: Affine3A,
}

impl<'a> ImportedBones<'a> {
    /// `root` must face +Z, and `bone_of` gives a glTF node's bone.
    pub fn new(
        vrm: &Vrm,
        skeleton: &'a Gd<Skeleton3D>,
        root: &Gd<Node>,
        bone_of: &'a dyn Fn(usize) -> Option<usize>,
    ) -> Self {
        let turn = Affine3A::from_rotation_y(if vrm.version == VrmVersion::V0 { std::f32::consts::PI } else { 0.0 });
        Self { skeleton, bone_of, to_file: turn * transform_within(&skeleton.clone().upcast(), root).plain() }
    }

    /// A node's bone, with the transform from the file's space to the bone's.
    fn find(&self, node: usize) -> Option<(usize, Affine3A)> {
        let bone = (self.bone_of)(node)?;
        Some((bone, (self.to_file * self.skeleton.get_bone_global_rest(bone as i32).plain()).inverse()))
    }

    pub fn joint(&self, joint: &SpringJoint) -> Option<SpringJoint> {
        let (bone, to_bone) = self.find(joint.bone).filter(|found| found.1.is_finite())?;
        let Similarity { rotation, scale, .. } = to_bone.into();
        Some(SpringJoint {
            bone,
            tail: to_bone.transform_point3(joint.tail),
            metre: scale,
            center: joint.center.and_then(self.bone_of),
            limit: joint.limit.map(|limit| AngleLimit { axes: rotation * limit.axes, ..limit }),
            ..joint.clone()
        })
    }

    /// An unusable collider gets an invalid bone, so that the others keep their indices.
    pub fn collider(&self, collider: &Collider) -> Collider {
        let Some((bone, to_bone)) = self.find(collider.bone).filter(|found| found.1.is_finite()) else {
            return Collider { bone: usize::MAX, ..Collider::default() };
        };
        Collider {
            bone,
            kind: collider.kind,
            offset: to_bone.transform_point3(collider.offset),
            tail: to_bone.transform_point3(collider.tail),
            radius: collider.radius * Similarity::from(to_bone).scale,
        }
    }

    pub fn constraint(&self, given: &VrmConstraint) -> Option<Constraint> {
        let [bone, source] = [0, 1].map(|which| {
            let (bone, to_bone) = self.find(given.nodes[which])?;
            let (in_file, parent_in_file) = given.rotations[which];
            let imported: Quat = Similarity::from(to_bone).rotation.conjugate();
            Some((bone, RestAxes { in_file, parent_in_file, imported }))
        });
        Some(Constraint::from_file(given.kind, given.weight, bone?, source?)).filter(|it| it.from_source.is_finite())
    }
}
