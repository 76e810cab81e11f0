//! What a scene asks of mesh combining.

use odori_motion::problem::Problem;
use serde_json::{Value, json};

use super::{Layer, Merger};
use crate::limits::Limits;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum CombineMode {
    #[default]
    None,
    /// One surface with one material, on atlases.
    IntoSingleMesh,
    ByMaterial,
    ByMaterialAndAtlasTextures,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CombineOptions {
    pub mode: CombineMode,
    /// Patterns for the material of the static mesh, the skinned one, and the one with blend shapes.
    pub single_materials: [String; 3],
    pub meshes: Vec<String>,
    pub materials: Vec<String>,
}

impl CombineOptions {
    /// From a model's `Options`, as a scene file would have them.
    pub fn read(options: &Value) -> (Self, Vec<Problem>) {
        let (layer, problems) =
            Layer::from_value(&json!({ "BackGrounds": { "model": { "Options": options } } }), "options", 0);
        let mut merger = Merger::new(&Limits::default());
        merger.apply(&layer);
        (merger.finish().0.backgrounds.pop().map(|entry| entry.1.combine).unwrap_or_default(), problems)
    }
}
