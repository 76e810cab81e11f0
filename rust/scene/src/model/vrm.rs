//! What the VRM extensions say about a model, the same for both versions.

use odori_motion::humanoid::{HumanBone, PerBone};
use serde_json::Value;

use super::{index, items};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VrmVersion {
    /// Faces −Z.
    V0,
    V1,
}

#[derive(Clone, Debug)]
pub struct Vrm {
    pub version: VrmVersion,
    /// glTF node indices.
    pub humanoid: PerBone<Option<usize>>,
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
            VrmVersion::V1 => {
                bones.as_object().into_iter().flatten().map(|(name, b)| (HumanBone::from_name(name), b)).collect()
            }
        };
        let mut humanoid = PerBone::default();
        for (role, bone) in roles {
            if let Some(role) = role {
                humanoid[role] = index(&bone["node"]).filter(|&node| node < items(&json["nodes"]).len());
            }
        }
        Some(Self { version, humanoid })
    }

    /// The nodes that must become bones of one skeleton.
    pub(super) fn posed_nodes(&self) -> Vec<usize> {
        self.humanoid.iter().filter_map(|(_, node)| *node).collect()
    }
}
