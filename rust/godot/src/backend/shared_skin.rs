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
    leader: InstanceId,
}

impl SharedSkin {
    pub fn new(avatar: &Avatar, leader: &Gd<Skeleton3D>) -> Option<Self> {
        if !avatar.is_current() || !leader.is_instance_valid() {
            return None;
        }
        let mut shared =
            Self { meshes: Vec::new(), skeleton: avatar.skeleton.instance_id(), leader: leader.instance_id() };
        shared.redirect_meshes(avatar);
        // A skeleton updates on every frame, posed or not, so the unused one is switched off.
        avatar.skeleton.clone().set_process_internal(false);
        Some(shared)
    }

    /// Points the meshes that the avatar now has at the leader's skeleton.
    pub fn redirect_meshes(&mut self, avatar: &Avatar) {
        let Some(leader) = alive::<Node>(self.leader).filter(|_| avatar.is_current()) else { return };
        self.meshes.clear();
        for mut mesh in find_all::<MeshInstance3D>(&avatar.root) {
            let own_path = meta_of(&mesh, OWN_PATH_META).unwrap_or_else(|| mesh.get_skeleton_path());
            if mesh.get_node_or_null(&own_path).is_none_or(|node| node.instance_id() != self.skeleton) {
                continue;
            }
            set_own_path(&mut mesh, Some(&own_path));
            let path = mesh.get_path_to(&leader);
            mesh.set_skeleton_path(&path);
            self.meshes.push(mesh.instance_id());
        }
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
        set_own_path(&mut mesh, None);
        mesh.set_skeleton_path(&own_path);
    }
}

/// Changing metadata emits a signal, whose handlers must not run while the server is borrowed.
fn set_own_path(mesh: &mut MeshInstance3D, path: Option<&NodePath>) {
    let was_blocking = mesh.is_blocking_signals();
    mesh.set_block_signals(true);
    mesh.set_meta(OWN_PATH_META, &path.map(NodePath::to_variant).unwrap_or_default());
    mesh.set_block_signals(was_blocking);
}
