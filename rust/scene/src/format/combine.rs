//! A scene's options for mesh combining.

use odori_motion::problem::Problem;
use serde_json::{Value, json};

use super::{Layer, Merger};
use crate::limits::Limits;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum CombineMode {
    #[default]
    None,
    /// One surface with one material, whose textures are atlases.
    IntoSingleMesh,
    ByMaterial,
    ByMaterialAndAtlasTextures,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CombineOptions {
    pub mode: CombineMode,
    /// Name patterns that choose the materials of the static mesh, the skinned mesh and the mesh with blend shapes.
    pub single_materials: [String; 3],
    pub meshes: Vec<String>,
    pub materials: Vec<String>,
}

impl CombineOptions {
    /// Reads a model's `Options` block, written as in a scene file.
    pub fn read(options: &Value) -> (Self, Vec<Problem>) {
        let (layer, problems) =
            Layer::from_value(&json!({ "BackGrounds": { "model": { "Options": options } } }), "options", 0);
        let mut merger = Merger::new(&Limits::default());
        merger.apply(&layer);
        (merger.finish().0.backgrounds.pop().map(|entry| entry.1.combine).unwrap_or_default(), problems)
    }
}
