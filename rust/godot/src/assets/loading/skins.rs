//! Gives each skeleton of a glTF one skin, of only the binds that its vertices use. The engine updates every bind of
//! every skin on each frame, and exporters write a skin for each mesh.

use std::collections::BTreeMap;

use godot::classes::mesh::ArrayType;
use godot::classes::{GltfSkin, GltfState, ImporterMesh};
use godot::prelude::*;

use crate::assets::skin::{Binds, array};

/// Call this before the scene is generated. Godot then makes one `Skin` of the skins that have become equal.
pub fn merge(state: &Gd<GltfState>) {
    let (skins, meshes) = (state.get_skins(), state.get_meshes());
    let mut skins_by_mesh = BTreeMap::<usize, Vec<Option<Gd<GltfSkin>>>>::new();
    for node in state.get_nodes().iter_shared() {
        if let Ok(mesh) = usize::try_from(node.get_mesh()) {
            let skin = usize::try_from(node.get_skin()).ok().and_then(|skin| skins.get(skin));
            skins_by_mesh.entry(mesh).or_default().push(skin);
        }
    }

    let mut by_skeleton = BTreeMap::<i32, Vec<(Gd<ImporterMesh>, Gd<GltfSkin>)>>::new();
    for (mesh, mut own) in skins_by_mesh {
        own.dedup();
        match (meshes.get(mesh).and_then(|mesh| mesh.get_mesh()), own.as_slice()) {
            (Some(mesh), [Some(skin)]) => {
                by_skeleton.entry(skin.get_skeleton()).or_default().push((mesh, skin.clone()))
            }
            (_, [None]) => {}
            // A mesh's joints can be renumbered for only one skin.
            _ => return,
        }
    }
    for skinned in by_skeleton.values() {
        merge_for_skeleton(skinned);
    }
}

fn merge_for_skeleton(skinned: &[(Gd<ImporterMesh>, Gd<GltfSkin>)]) {
    // These binds name nodes, since there are no bones yet.
    let mut binds = Binds::default();
    for (mesh, skin) in skinned {
        let (nodes, poses) = (skin.get_joints_original().to_vec(), skin.get_inverse_binds());
        let mut renumbered = vec![None; nodes.len()];
        for surface in 0..mesh.get_surface_count() {
            // These are the mesh's own arrays, and not a copy.
            let mut arrays = mesh.get_surface_arrays(surface);
            let (joints, weights): (Vec<i32>, Vec<f32>) =
                (array(&arrays, ArrayType::BONES), array(&arrays, ArrayType::WEIGHTS));
            let renumber = |(joint, weight): (i32, f32)| {
                let joint = joint as usize;
                let bind = || (nodes[joint], poses.get(joint).unwrap_or_default());
                match renumbered.get_mut(joint) {
                    Some(known) if weight != 0.0 => *known.get_or_insert_with(|| binds.index(bind())),
                    _ => 0,
                }
            };
            let joints: PackedInt32Array = joints.into_iter().zip(weights).map(renumber).collect();
            if !joints.is_empty() {
                arrays.set(ArrayType::BONES.ord() as usize, &joints.to_variant());
            }
        }
    }
    if binds.all().is_empty() {
        return;
    }
    let nodes: PackedInt32Array = binds.all().iter().map(|bind| bind.0).collect();
    let poses: Array<Transform3D> = binds.all().iter().map(|bind| bind.1).collect();
    for (_, skin) in skinned {
        skin.clone().set_joints_original(&nodes);
        skin.clone().set_inverse_binds(&poses);
    }
}
