//! What an importer says about a model.

use glam::{Affine3A, Vec3A};
use serde::{Deserialize, Serialize};

use super::mmd::{MmdDescription, PhysicsModel};
use super::skin::fit_hulls;
use super::{
    Bone, BoneHull, Collider, Constraint, Expression, GazeModel, Material, MaterialValue, Meta, Rig, SpringJoint,
    SpringModel,
};
use crate::humanoid::PerBone;

/// Plain data, from which all else in an `AvatarAsset` is measured. Its parts refer to each other by index.
///
/// Saved scenes hold it as JSON, so a new field of it or of its parts needs a default, and a renamed one an alias.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AvatarDescription {
    pub skeleton: Skeleton,
    /// Each mesh node's path from the skeleton, which is the same in every copy of the model.
    pub meshes: Vec<String>,
    pub blend_shapes: Vec<BlendShape>,
    pub materials: Vec<Material>,
    pub material_values: Vec<MaterialValue>,
    pub expressions: Vec<Expression>,
    pub gaze: Option<GazeModel>,
    pub constraints: Vec<Constraint>,
    pub spring_joints: Vec<SpringJoint>,
    pub colliders: Vec<Collider>,
    pub meta: Option<Meta>,
    /// The parts of the body, from its skin. It is empty until that has been measured.
    pub hulls: Vec<BoneHull>,
    /// For a PMX or PMD model.
    pub mmd: Option<MmdDescription>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Skeleton {
    pub bones: Vec<Bone>,
    /// The bone that fills each humanoid role.
    pub humanoid: PerBone<Option<usize>>,
    /// From the skeleton's space to that of the avatar's root, which is in metres.
    pub to_avatar: Affine3A,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlendShape {
    pub name: String,
    pub mesh: usize,
    /// The shape's index within that mesh.
    pub index: i32,
}

impl Skeleton {
    /// The bones in an order that has each parent before its children.
    pub fn parents_first(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.bones.len()).collect();
        order.sort_by_cached_key(|&bone| self.lineage(bone).count());
        order
    }

    /// A bone and its ancestors. The iterator ends even if the parents form a cycle.
    pub fn lineage(&self, bone: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(bone), |&bone| self.bones[bone].parent).take(self.bones.len() + 1)
    }

    /// A bone's rest transform in the skeleton's space.
    pub fn global_rest(&self, bone: usize) -> Affine3A {
        self.lineage(bone).fold(Affine3A::IDENTITY, |rest, bone| self.bones[bone].rest() * rest)
    }
}

impl AvatarDescription {
    /// Builds the spring model. This also works for a model that is not humanoid, such as a wig.
    pub fn springs(&self) -> SpringModel {
        let is_humanoid = |bone| self.skeleton.humanoid.iter().any(|(_, &index)| index == Some(bone));
        SpringModel::new(&self.skeleton.bones, &self.spring_joints, &self.colliders, is_humanoid)
    }

    /// Fits `hulls` to the skin. `vertices` has each vertex with the bone that moves it most, in that bone's space.
    pub fn measure_skin(&mut self, vertices: &[(usize, Vec3A)]) {
        let (skeleton, springs) = (&self.skeleton, self.springs());
        let physics = self.mmd.as_ref().map(|mmd| PhysicsModel::new(skeleton, mmd, None));
        let sways = |bone| springs.moves(bone) || physics.as_ref().is_some_and(|physics| physics.moves(bone));
        if let Ok(rig) = self.rig() {
            self.hulls = fit_hulls(skeleton, &rig, sways, vertices);
        }
    }

    /// Fails if the skeleton is not humanoid.
    pub fn rig(&self) -> Result<Rig, String> {
        match self.mmd {
            Some(_) => Rig::of_mmd_model(&self.skeleton),
            None => Rig::new(&self.skeleton.bones, &self.skeleton.humanoid, self.skeleton.to_avatar),
        }
    }

    /// Whether every index is in range and the bones form no cycle. Springs and constraints are not checked, since a bad
    /// one is just skipped.
    pub fn is_consistent(&self) -> bool {
        let bones = &self.skeleton.bones;
        let mut surfaces = self.materials.iter().flat_map(|material| &material.surfaces);
        let mut shape_binds = self.expressions.iter().flat_map(|expression| &expression.shapes);
        let mut value_binds = self.expressions.iter().flat_map(|it| it.values.iter().chain(&it.factors));
        let mut bone_offsets = self.expressions.iter().flat_map(|expression| &expression.bones);
        bones.iter().all(|bone| bone.parent.is_none_or(|parent| parent < bones.len()))
            && (0..bones.len()).all(|bone| self.skeleton.lineage(bone).count() <= bones.len())
            && self.skeleton.humanoid.iter().all(|(_, bone)| bone.is_none_or(|bone| bone < bones.len()))
            && self.blend_shapes.iter().all(|shape| shape.mesh < self.meshes.len())
            && surfaces.all(|surface| surface.mesh < self.meshes.len())
            && self.material_values.iter().all(|value| value.material < self.materials.len())
            && shape_binds.all(|&(shape, _)| shape < self.blend_shapes.len())
            && value_binds.all(|&(value, _)| value < self.material_values.len())
            && bone_offsets.all(|offset| offset.bone < bones.len())
            && self.mmd.as_ref().is_none_or(|mmd| mmd.is_consistent(&self.skeleton))
    }
}
