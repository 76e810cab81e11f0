//! Lets one avatar's meshes be skinned by another avatar's skeleton.

use godot::classes::{MeshInstance3D, Skeleton3D};
use godot::prelude::*;

use crate::assets::avatar::Avatar;
use crate::convert::{alive, find_all, meta_of};

/// Metadata on a mesh that is skinned by another avatar's skeleton. It holds the path to the mesh's own skeleton, and a
/// copy of the mesh inherits it.
const OWN_PATH_META: &str = "odori_own_skeleton";

/// Dropping it gives the meshes their own skeleton back.
pub struct SharedSkin {
    meshes: Vec<InstanceId>,
    skeleton: InstanceId,
}

impl SharedSkin {
    pub fn new(avatar: &Avatar, leader: &Gd<Skeleton3D>) -> Option<Self> {
        if !avatar.is_current() || !leader.is_instance_valid() {
            return None;
        }
        let (own, mut meshes) = (avatar.skeleton.clone().upcast::<Node>(), Vec::new());
        for mut mesh in find_all::<MeshInstance3D>(&avatar.root) {
            let own_path = mesh.get_skeleton_path();
            if mesh.get_node_or_null(&own_path).as_ref() != Some(&own) {
                continue;
            }
            mesh.set_meta(OWN_PATH_META, &own_path.to_variant());
            let path = mesh.get_path_to(leader);
            mesh.set_skeleton_path(&path);
            meshes.push(mesh.instance_id());
        }
        // A skeleton updates on every frame, posed or not, so the unused one is switched off.
        avatar.skeleton.clone().set_process_internal(false);
        Some(Self { meshes, skeleton: own.instance_id() })
    }
}

impl Drop for SharedSkin {
    fn drop(&mut self) {
        for mesh in self.meshes.iter().filter_map(|&id| alive(id)) {
            take_own_skeleton(mesh);
        }
        if let Some(mut skeleton) = alive::<Node>(self.skeleton) {
            skeleton.set_process_internal(true);
        }
    }
}

/// Points an avatar's meshes back at its own skeleton, in case it was duplicated while it was sharing one.
pub fn stop_sharing(avatar: &Avatar) {
    for mesh in find_all::<MeshInstance3D>(&avatar.root) {
        let own_path = meta_of::<NodePath>(&mesh, OWN_PATH_META);
        if own_path.and_then(|path| mesh.get_node_or_null(&path)) == Some(avatar.skeleton.clone().upcast()) {
            take_own_skeleton(mesh);
        }
    }
}

/// Points a mesh back at its own skeleton, if it is using another avatar's.
pub fn take_own_skeleton(mut mesh: Gd<MeshInstance3D>) {
    if let Some(own_path) = meta_of::<NodePath>(&mesh, OWN_PATH_META) {
        mesh.remove_meta(OWN_PATH_META);
        mesh.set_skeleton_path(&own_path);
    }
}
