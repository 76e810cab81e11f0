//! Mends the materials that godot-vrm makes.

use glam::Vec3;
use godot::classes::{BaseMaterial3D, Material};
use godot::prelude::*;
use odori_scene::model::Toon;

use super::build::{main_transform, rgb, scale_and_offset};
use super::parameters::{GODOT_VRM, Parameters};
use crate::convert::srgb_color;

/// godot-vrm takes VRM 1.0's colours as sRGB, keeps Unity's upward V in VRM 0.x's tiling, and shades with grey where
/// 0.x has no shade texture.
pub fn correct(material: &Gd<Material>, toon: &Toon) {
    let tiling = scale_and_offset(main_transform(toon));
    if let Ok(mut standard) = material.clone().try_cast::<BaseMaterial3D>() {
        standard.set_uv1_scale(Vector3::new(tiling.x, tiling.y, 1.0));
        standard.set_uv1_offset(Vector3::new(tiling.z, tiling.w, 0.0));
    }
    let Some(names) = Parameters::of(material).filter(|&names| *names == GODOT_VRM) else { return };
    for mut pass in std::iter::once(material.clone()).chain(material.get_next_pass()) {
        pass.set(names.uv_transform, &tiling.to_variant());
        pass.set(names.color, &srgb_color(toon.base).to_variant());
        pass.set(names.shade_color, &rgb(toon.shade).to_variant());
        pass.set(names.outline_color, &rgb(toon.outline.map_or(Vec3::ZERO, |outline| outline.color)).to_variant());
        if toon.shade_texture == toon.base_texture {
            let texture = pass.get(names.texture);
            pass.set(names.shade_texture, &texture);
        }
    }
    draw_outline_first(material);
}

/// Where its width is zero, godot-vrm's outline lies exactly on the back of a double-sided surface, and whichever is
/// drawn last shows. With equal priorities that is a matter of chance, and hair may take the outline's colour.
pub fn draw_outline_first(material: &Gd<Material>) {
    let priority = material.get_render_priority();
    if let Some(mut outline) = material.get_next_pass()
        && outline.get_render_priority() >= priority
        && Parameters::of(&outline) == Some(&GODOT_VRM)
    {
        outline.set_render_priority((priority - 1).max(Material::RENDER_PRIORITY_MIN));
    }
}
