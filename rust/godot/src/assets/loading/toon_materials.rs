//! Replaces the materials that Godot's glTF importer has made with Odori's toon ones.

use std::sync::Mutex;

use godot::classes::{GltfState, Material, Shader, Texture2D};
use godot::prelude::*;
use odori_scene::model::Toon;

use super::resources::Kept;
use crate::assets::toon;

pub static SHADERS: Mutex<Kept> = Mutex::new(Kept::new());

/// A file's toon materials, in its order, each with its shaders.
#[derive(Default)]
pub struct ToonMaterials<'a> {
    toons: &'a [Option<Toon>],
    shaders: Vec<Vec<Gd<Shader>>>,
}

impl<'a> ToonMaterials<'a> {
    pub fn shader_paths(toons: &[Option<Toon>]) -> Vec<String> {
        let mut paths: Vec<_> = toons.iter().flatten().flat_map(toon::shader_paths).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// Fails with the path of a shader that `shader` does not find.
    pub fn new(toons: &'a [Option<Toon>], shader: impl Fn(&str) -> Option<Gd<Shader>>) -> Result<Self, String> {
        let shaders_of = |toon: &Option<Toon>| {
            let paths = toon.as_ref().map(toon::shader_paths).unwrap_or_default();
            paths.into_iter().map(|path| shader(&path).ok_or(path)).collect::<Result<Vec<_>, _>>()
        };
        Ok(Self { toons, shaders: toons.iter().map(shaders_of).collect::<Result<_, _>>()? })
    }

    /// Call this before the scene is generated, so that the meshes are made with their final materials.
    pub fn apply(&self, state: &mut Gd<GltfState>) {
        if self.toons.iter().all(Option::is_none) {
            return;
        }
        // An image that could not be decoded is null.
        let (images, textures) = (state.get_images().upcast_any_array(), state.get_textures());
        let image = |index: i32| images.get(usize::try_from(index).ok()?)?.try_to().ok();
        let textures: Vec<Option<Gd<Texture2D>>> =
            textures.iter_shared().map(|texture| image(texture.get_src_image())).collect();

        let plain: Vec<Gd<Material>> = state.get_materials().iter_shared().collect();
        let replacement = |(index, material): (usize, &Gd<Material>)| match self.toons.get(index) {
            Some(Some(toon)) => toon::material(&material.get_name(), toon, &self.shaders[index], &textures),
            _ => material.clone(),
        };
        let shown: Array<Gd<Material>> = plain.iter().enumerate().map(replacement).collect();
        for mut mesh in state.get_meshes().iter_shared().filter_map(|mesh| mesh.get_mesh()) {
            for surface in 0..mesh.get_surface_count() {
                let own = mesh.get_surface_material(surface);
                if let Some(index) = plain.iter().position(|material| Some(material) == own.as_ref()) {
                    mesh.set_surface_material(surface, &shown.at(index));
                }
            }
        }
        state.set_materials(&shown);
    }
}
