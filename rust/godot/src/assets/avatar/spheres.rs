//! Fits a sphere to each humanoid bone of an avatar, around the vertices that the bone moves.

use std::sync::{Arc, Mutex, Weak};

use godot::prelude::*;
use odori_motion::avatar::AssetId;
use odori_motion::avatar::spheres::{BoneSphere, fit_spheres};
use odori_motion::threads::lock;

use super::Avatar;

/// Reading meshes back takes milliseconds, so copies of a model share one fit.
#[derive(Default)]
pub struct SphereCache(Mutex<Vec<Fit>>);

struct Fit {
    body: AssetId,
    meshes: Vec<InstanceId>,
    spheres: Weak<[BoneSphere]>,
}

impl SphereCache {
    /// Call this only on the main thread, since reading meshes back waits for the renderer.
    pub fn get_or_fit(&self, avatar: &Avatar) -> Arc<[BoneSphere]> {
        let meshes = avatar.mesh_ids();
        let (body, mut fits) = (avatar.asset.body_id(), lock(&self.0));
        fits.retain(|fit| fit.spheres.strong_count() > 0);
        let known = fits.iter().find(|fit| fit.body == body && fit.meshes == meshes);
        if let Some(spheres) = known.and_then(|fit| fit.spheres.upgrade()) {
            return spheres;
        }

        let spheres: Arc<[_]> = fit_spheres(&avatar.asset, &avatar.skin_vertices()).into();
        fits.push(Fit { body, meshes, spheres: Arc::downgrade(&spheres) });
        spheres
    }
}
