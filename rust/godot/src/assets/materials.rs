//! Reads any of the engine's materials.

use godot::classes::{Material, Texture2D};
use godot::prelude::*;

/// Far more passes than any material has. A chain of them may be a loop.
const MAX_PASSES: usize = 8;

/// A material, and the passes that follow it.
pub fn passes(material: Option<Gd<Material>>) -> impl Iterator<Item = Gd<Material>> {
    std::iter::successors(material, |pass| pass.get_next_pass()).take(MAX_PASSES)
}

/// Each texture of one pass, with the name of its property.
pub fn textures_of(pass: &Gd<Material>) -> Vec<(String, Gd<Texture2D>)> {
    let properties = pass.get_property_list();
    let names = properties.iter_shared().map(|property| property.get_or_nil("name").to_string());
    names.filter_map(|name| pass.get(&name).try_to().ok().map(|texture| (name, texture))).collect()
}
