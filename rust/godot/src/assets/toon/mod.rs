//! MToon materials: those of Odori's own shader, and the names by which godot-vrm's is reached.

mod build;
pub mod godot_vrm;
mod parameters;

use odori_motion::avatar::AlphaMode;
use odori_scene::model::Toon;

pub use build::material;
pub use parameters::{OWN, Parameters, UV_TIME, transform_property};

pub const SHADER_FOLDER: &str = "res://addons/odori/shaders";

const ALPHA_MODES: [&str; 4] = ["opaque", "mask", "blend", "blend_depth"];
const SIDES: [&str; 3] = ["", "_double_sided", "_outline"];

fn shader_path(alpha_mode: &str, side: &str) -> String {
    format!("{SHADER_FOLDER}/mtoon_{alpha_mode}{side}.gdshader")
}

pub fn all_shader_paths() -> impl Iterator<Item = String> {
    ALPHA_MODES.into_iter().flat_map(|alpha_mode| SIDES.map(|side| shader_path(alpha_mode, side)))
}

/// The paths of the shaders that a material needs: its surface's, and then its outline's if it has one.
pub fn shader_paths(toon: &Toon) -> Vec<String> {
    let ([opaque, mask, blend, blend_depth], [front, double_sided, outline]) = (ALPHA_MODES, SIDES);
    let alpha_mode = match toon.alpha {
        AlphaMode::Opaque => opaque,
        AlphaMode::Mask => mask,
        AlphaMode::Blend if toon.writes_depth => blend_depth,
        AlphaMode::Blend => blend,
    };
    let sides = std::iter::once(if toon.is_double_sided { double_sided } else { front });
    sides.chain(toon.outline.map(|_| outline)).map(|side| shader_path(alpha_mode, side)).collect()
}
