//! Reads a model's VRM extensions into one form for both VRM versions.

mod constraints;
mod expressions;
mod first_person;
mod for_godot_vrm;
mod mend;
mod meta;
mod references;
mod rests;
mod springs;

use glam::Vec3;
use odori_motion::avatar::GazeModel;
use odori_motion::avatar::Meta;
use odori_motion::humanoid::{HumanBone, PerBone};
use serde_json::Value;

pub use constraints::VrmConstraint;
pub use expressions::{MaterialBind, MaterialProperty, MorphBind, VrmExpression};
pub use first_person::FirstPerson;
pub(super) use for_godot_vrm::adapt_for_godot_vrm;
pub(super) use mend::mend;
pub use springs::VrmSprings;

use super::{index, items};
use rests::RestTransforms;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VrmVersion {
    /// The model faces −Z.
    V0,
    V1,
}

#[derive(Clone, Debug)]
pub struct Vrm {
    pub version: VrmVersion,
    /// Each bone's glTF node index.
    pub humanoid: PerBone<Option<usize>>,
    /// Where the hips rest, in the file's space.
    pub hips_position: Vec3,
    pub expressions: Vec<VrmExpression>,
    pub gaze: Option<GazeModel>,
    pub constraints: Vec<VrmConstraint>,
    pub springs: VrmSprings,
    /// The annotated mesh nodes.
    pub first_person: Vec<(usize, FirstPerson)>,
    pub meta: Meta,
    /// The file's original `extensionsUsed`.
    pub extensions: Vec<String>,
    /// A message for each part that is ignored.
    pub warnings: Vec<String>,
    node_count: usize,
}

impl Vrm {
    pub(super) fn read(json: &Value) -> Option<Self> {
        let (version, root) = match (json["extensions"].get("VRMC_vrm"), json["extensions"].get("VRM")) {
            (Some(root), _) => (VrmVersion::V1, root),
            (None, root) => (VrmVersion::V0, root?),
        };
        let bones = &root["humanoid"]["humanBones"];
        let roles: Vec<_> = match version {
            VrmVersion::V0 => {
                items(bones).iter().map(|b| (b["bone"].as_str().and_then(HumanBone::from_unity_name), b)).collect()
            }
            VrmVersion::V1 => members(bones).map(|(name, b)| (HumanBone::from_name(name), b)).collect(),
        };
        let mut humanoid = PerBone::default();
        for (role, bone) in roles {
            if let Some(role) = role {
                humanoid[role] = index(&bone["node"]).filter(|&node| node < items(&json["nodes"]).len());
            }
        }
        let (rests, mut warnings) = (RestTransforms::new(json), Vec::from_iter(references::check(json)));
        let (expressions, gaze, springs, meta) = match version {
            VrmVersion::V0 => (
                expressions::read_v0(root, json),
                expressions::gaze_v0(root),
                springs::read_v0(root, &rests),
                meta::read_v0(&root["meta"]),
            ),
            VrmVersion::V1 => (
                expressions::read_v1(root),
                expressions::gaze_v1(root),
                springs::read_v1(json, &rests),
                meta::read_v1(&root["meta"]),
            ),
        };
        let extensions = items(&json["extensionsUsed"]).iter().filter_map(Value::as_str).map(str::to_owned).collect();
        Some(Self {
            version,
            hips_position: humanoid[HumanBone::Hips].map_or(Vec3::ZERO, |hips| rests.position(hips)),
            humanoid,
            expressions,
            gaze,
            constraints: constraints::read(&rests, &mut warnings),
            springs,
            first_person: first_person::read(root, json),
            meta,
            extensions,
            warnings,
            node_count: items(&json["nodes"]).len(),
        })
    }

    /// The nodes that must become bones of one skeleton.
    fn posed_nodes(&self) -> Vec<usize> {
        let humanoid = self.humanoid.iter().filter_map(|(_, node)| *node);
        let joints = self.springs.joints.iter().flat_map(|joint| [Some(joint.bone), joint.center]).flatten();
        let colliders = self.springs.colliders.iter().map(|collider| collider.bone);
        let constrained = self.constraints.iter().flat_map(|constraint| constraint.nodes);
        humanoid.chain(joints).chain(colliders).chain(constrained).filter(|&node| node < self.node_count).collect()
    }
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
