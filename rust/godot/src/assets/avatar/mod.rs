//! Ties an avatar's nodes to its `AvatarAsset`. `from_file` and `from_nodes` are the two importers.

mod builder;
mod first_person;
mod from_file;
mod from_nodes;
mod hulls;
mod imported_bones;
mod materials;
mod model_root;
mod rebind;
mod reference;
mod renamed;
mod skeleton;
mod spheres;

use std::sync::Arc;

use godot::classes::{BoneMap, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::{AssetRegistry, AvatarAsset, AvatarDescription, Rig};
use odori_motion::humanoid::HumanBone;

pub use first_person::annotation_of;
pub use from_file::describe;
pub use from_nodes::{CONSTRAINT_APPLIER, godot_vrm_root};
pub use hulls::HullCache;
pub use materials::{describe_material, to_value};
pub use model_root::{MODEL_META, model_root};
pub use rebind::OriginalMeshes;
pub use reference::{store_with_roles, stored_asset, stored_description};
pub use skeleton::humanoid_of;
pub use spheres::SphereCache;

use crate::convert::{ToPlain, ancestors, find_all, transform_within};

/// Metadata that marks the node holding a prop or a part.
pub const ATTACHED_META: &str = "odori_attached";

/// One copy of an avatar.
#[derive(Clone)]
pub struct Avatar {
    pub asset: Arc<AvatarAsset>,
    pub skeleton: Gd<Skeleton3D>,
    pub root: Gd<Node>,
    /// Whether the face and springs were read from the nodes rather than from a file.
    pub is_from_nodes: bool,
    version: u64,
}

impl Avatar {
    /// Finds the nearest humanoid skeleton at or below `root`. This may run the scripts of the nodes around it.
    pub fn find(root: &Gd<Node>, bone_map: Option<&Gd<BoneMap>>, registry: &AssetRegistry) -> Result<Self, String> {
        let mut first_fault = None;
        for skeleton in find_all(root) {
            match Self::of_skeleton(skeleton, root, bone_map, registry) {
                Ok(avatar) => return Ok(avatar),
                Err(fault) => _ = first_fault.get_or_insert(fault),
            }
        }
        Err(match first_fault {
            Some(fault) => format!("{fault}. Use a VRM, Godot's humanoid bone names, or a BoneMap in bone_map"),
            None => {
                "the rig is not humanoid: there is no Skeleton3D here, so it lacks Hips and every other bone".into()
            }
        })
    }

    /// Finds the avatar in a model that no player drives yet, without a bone map or the shared registry.
    pub fn of_model(root: &Gd<Node>) -> Option<Self> {
        Self::find(root, None, &AssetRegistry::default()).ok()
    }

    fn of_skeleton(
        skeleton: Gd<Skeleton3D>,
        root: &Gd<Node>,
        bone_map: Option<&Gd<BoneMap>>,
        registry: &AssetRegistry,
    ) -> Result<Self, String> {
        let (bones, mut stored) = (skeleton::read(&skeleton, root, bone_map), stored_description(&skeleton));
        let is_renamed = stored.as_mut().is_some_and(|stored| renamed::follow_meshes(stored, &skeleton, root));
        let asset = match (stored_asset(&skeleton), &stored) {
            (Some(asset), _) if asset.description().skeleton == bones && !is_renamed => asset,
            // This copy has been scaled, edited or given a bone map.
            (_, Some(stored)) => {
                registry.get_or_measure(AvatarDescription { skeleton: bones, ..(**stored).clone() })?
            }
            (_, None) => {
                // Reading the rest of the nodes is slow, and most skeletons that fail do so here.
                Rig::new(&bones.bones, &bones.humanoid, bones.to_avatar)?;
                registry.get_or_measure(from_nodes::describe(root, &skeleton, bones))?
            }
        };
        Ok(Self {
            asset,
            version: skeleton.get_version(),
            skeleton,
            root: root.clone(),
            is_from_nodes: stored.is_none(),
        })
    }

    pub fn rig(&self) -> &Rig {
        self.asset.rig()
    }

    /// The skeleton's index of a humanoid bone.
    pub fn bone(&self, role: HumanBone) -> Option<i32> {
        self.asset.description().skeleton.humanoid[role].map(|index| index as i32)
    }

    /// Its meshes, without those of props and parts.
    fn own_meshes(&self) -> Vec<Gd<MeshInstance3D>> {
        let mut instances = find_all::<MeshInstance3D>(&self.root);
        instances.retain(|instance| !is_attached(instance, &self.root));
        instances
    }

    /// These are the same for each copy of a model.
    fn mesh_ids(&self) -> Vec<InstanceId> {
        self.own_meshes().iter().filter_map(|instance| Some(instance.get_mesh()?.instance_id())).collect()
    }

    /// False once the skeleton is freed or its bones are changed.
    pub fn is_current(&self) -> bool {
        self.skeleton.is_instance_valid()
            && self.root.is_instance_valid()
            && self.skeleton.get_version() == self.version
    }
}

/// Whether a node below an avatar's root belongs to a prop or a part.
pub fn is_attached(node: &Node, root: &Gd<Node>) -> bool {
    let mut holders = ancestors(node).take_while(|ancestor| ancestor != root);
    node.has_meta(ATTACHED_META) || holders.any(|holder| holder.has_meta(ATTACHED_META))
}

/// Rotates a model about Y so that it faces +Z, whichever way it faces in its file.
pub fn face_forward(model: &mut Gd<Node3D>) {
    let root = model.clone().upcast();
    let Some(avatar) = Avatar::of_model(&root) else { return };
    let to_root = transform_within(&avatar.skeleton.clone().upcast(), &root).plain() * avatar.rig().to_skeleton;
    let facing = to_root.matrix3.z_axis;
    let heading = facing.x.atan2(facing.z);
    if heading.abs() > 1e-3 {
        model.rotate_y(-heading);
    }
}
