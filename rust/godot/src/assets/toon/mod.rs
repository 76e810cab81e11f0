//! MToon materials: those of Odori's own shader, and the names by which godot-vrm's is reached.

mod build;
mod parameters;

use odori_motion::avatar::AlphaMode;
use odori_scene::model::Toon;

pub use build::{correct_godot_vrm, material};
pub use parameters::{OWN, Parameters, UV_TIME, transform_property};

pub const SHADER_FOLDER: &str = "res://addons/odori/shaders";

/// The paths of the shaders that a material needs: its surface's, and then its outline's if it has one.
pub fn shader_paths(toon: &Toon) -> Vec<String> {
    let alpha = match toon.alpha {
        AlphaMode::Opaque => "opaque",
        AlphaMode::Mask => "mask",
        AlphaMode::Blend if toon.writes_depth => "blend_depth",
        AlphaMode::Blend => "blend",
    };
    let surface = if toon.is_double_sided { "_double_sided" } else { "" };
    let sides = std::iter::once(surface).chain(toon.outline.map(|_| "_outline"));
    sides.map(|side| format!("{SHADER_FOLDER}/mtoon_{alpha}{side}.gdshader")).collect()
}
