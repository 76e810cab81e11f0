//! Measures an avatar's body from its skin.

use std::sync::{Arc, Mutex};

use glam::Vec3A;
use godot::classes::{GltfState, ImporterMesh, Mesh, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::{AssetId, AssetRegistry, AvatarDescription, BoneHull};
use odori_motion::threads::lock;

use super::Avatar;
use crate::assets::skin::skin_points;

/// Measures a model that is being imported. The importer's own copies of the meshes are read, since reading the
/// renderer's would wait for the main thread.
pub fn measure_imported(
    description: &mut AvatarDescription,
    instances: &[Gd<MeshInstance3D>],
    state: &Gd<GltfState>,
    root: &Gd<Node>,
    skeleton: &Gd<Skeleton3D>,
) {
    let imported: Vec<Gd<ImporterMesh>> = state.get_meshes().iter_shared().filter_map(|mesh| mesh.get_mesh()).collect();
    let mut vertices = Vec::new();
    for instance in instances {
        let shown = instance.get_mesh();
        let is_shown = |mesh: &&Gd<ImporterMesh>| (*mesh).clone().get_mesh().map(Gd::upcast::<Mesh>) == shown;
        if let Some(mesh) = imported.iter().find(is_shown) {
            let surfaces = (0..mesh.get_surface_count()).map(|surface| mesh.get_surface_arrays(surface));
            skin_points(instance, surfaces, root, skeleton, &mut vertices);
        }
    }
    description.measure_skin(&vertices);
}

/// The hulls of avatars that were not measured when they were imported. Copies of a model share one measurement.
#[derive(Default)]
pub struct HullCache(Mutex<Vec<Measured>>);

struct Measured {
    body: AssetId,
    meshes: Vec<InstanceId>,
    hulls: Vec<BoneHull>,
}

impl Avatar {
    pub fn is_measured(&self) -> bool {
        !self.asset.description().hulls.is_empty() || !self.asset.is_humanoid()
    }

    /// Call this only on the main thread, since reading meshes back waits for the renderer.
    pub fn measure(&mut self, cache: &HullCache, registry: &AssetRegistry) {
        let (body, meshes, mut known) = (self.asset.body_id(), self.mesh_ids(), lock(&cache.0));
        known.retain(|known| !known.meshes.is_empty() && known.meshes.iter().all(|mesh| mesh.lookup_validity()));
        let mut description = Arc::unwrap_or_clone(self.asset.description().clone());
        match known.iter().find(|known| known.body == body && known.meshes == meshes) {
            Some(known) => description.hulls.clone_from(&known.hulls),
            None => {
                description.measure_skin(&self.skin_vertices());
                known.push(Measured { body, meshes, hulls: description.hulls.clone() });
            }
        }
        if let Ok(asset) = registry.get_or_measure(description) {
            self.asset = asset;
        }
    }

    /// Each vertex with the bone that moves it most, in that bone's space. It waits for the renderer.
    pub(super) fn skin_vertices(&self) -> Vec<(usize, Vec3A)> {
        let mut vertices = Vec::new();
        for instance in &self.own_meshes() {
            let Some(mesh) = instance.get_mesh() else { continue };
            let surfaces = (0..mesh.get_surface_count()).map(|surface| mesh.surface_get_arrays(surface));
            skin_points(instance, surfaces, &self.root, &self.skeleton, &mut vertices);
        }
        vertices
    }
}
