//! Finds a saved avatar's face again after its mesh has been renamed or moved.

use std::sync::Arc;

use godot::classes::{ArrayMesh, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::AvatarDescription;

use super::is_attached;
use crate::convert::find_all;

/// Points each mesh path that leads nowhere at the mesh which has the same blend shapes, if there is one. Returns
/// whether any path has changed.
pub fn follow_meshes(description: &mut Arc<AvatarDescription>, skeleton: &Gd<Skeleton3D>, root: &Gd<Node>) -> bool {
    let mut is_changed = false;
    for mesh in 0..description.meshes.len() {
        let shapes = description.blend_shapes.iter().filter(|shape| shape.mesh == mesh);
        let names: Vec<_> = shapes.map(|shape| shape.name.as_str()).collect();
        if names.is_empty() || skeleton.has_node(&description.meshes[mesh]) {
            continue;
        }
        let path = find_all::<MeshInstance3D>(root)
            .into_iter()
            .filter(|instance| shape_names(instance) == names && !is_attached(instance, root))
            .map(|instance| skeleton.get_path_to(&instance).to_string())
            .find(|path| !description.meshes.contains(path));
        if let Some(path) = path {
            Arc::make_mut(description).meshes[mesh] = path;
            is_changed = true;
        }
    }
    is_changed
}

fn shape_names(instance: &Gd<MeshInstance3D>) -> Vec<String> {
    let Some(mesh) = instance.get_mesh().and_then(|mesh| mesh.try_cast::<ArrayMesh>().ok()) else { return Vec::new() };
    (0..mesh.get_blend_shape_count()).map(|index| mesh.get_blend_shape_name(index).to_string()).collect()
}
