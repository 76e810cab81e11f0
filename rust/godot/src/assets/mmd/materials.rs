//! Turns an MMD material's values into engine materials.

use godot::classes::image::Format;
use godot::classes::{Image, ImageTexture, Material, Shader, ShaderMaterial, Texture2D};
use godot::prelude::*;
use odori_motion::avatar::{self, AlphaMode};
use odori_motion::formats::mmd_model::SphereMode;
use odori_scene::model::mmd::{MmdMaterial, UV_MORPH_TABLE_WIDTH};

use crate::assets::toon::SHADER_FOLDER;
use crate::convert::ToEngine;

const ALPHA_MODES: [&str; 2] = ["opaque", "blend"];
const SIDES: [&str; 3] = ["", "_double_sided", "_edge"];

fn shader_path(alpha_mode: &str, side: &str) -> String {
    format!("{SHADER_FOLDER}/mmd_{alpha_mode}{side}.gdshader")
}

pub fn all_shader_paths() -> impl Iterator<Item = String> {
    ALPHA_MODES.into_iter().flat_map(|alpha_mode| SIDES.map(|side| shader_path(alpha_mode, side)))
}

/// The paths of the shaders that a material needs: its surface's, and then its edge's if it has one.
pub fn shader_paths(material: &avatar::Material) -> Vec<String> {
    let [front, double_sided, edge] = SIDES;
    let alpha_mode = ALPHA_MODES[usize::from(material.alpha == AlphaMode::Blend)];
    let sides = std::iter::once(if material.is_double_sided { double_sided } else { front });
    sides.chain(material.has_outline.then_some(edge)).map(|side| shader_path(alpha_mode, side)).collect()
}

pub fn is_mmd_material(material: &Gd<Material>) -> bool {
    material.is_class("ShaderMaterial") && !material.get("shader_parameter/is_accessory").is_nil()
}

pub fn build(
    material: &MmdMaterial,
    textures: &[Option<Gd<Texture2D>>],
    shader: impl Fn(&str) -> Option<Gd<Shader>>,
) -> Result<Gd<Material>, String> {
    let (parameters, mut next_pass) = (parameters(material, textures), None);
    for (index, path) in shader_paths(&material.description).into_iter().enumerate().rev() {
        let mut pass = ShaderMaterial::new_gd();
        pass.set_name(&material.given.name);
        pass.set_shader(&shader(&path).ok_or_else(|| format!("it needs {path}, which does not load"))?);
        pass.set_next_pass(next_pass.as_ref());
        if material.description.alpha == AlphaMode::Blend {
            pass.set_render_priority(material.priority + index as i32);
        }
        for (name, value) in &parameters {
            pass.set_shader_parameter(*name, value);
        }
        next_pass = Some(pass.upcast::<Material>());
    }
    next_pass.ok_or_else(|| "a material has no pass".into())
}

fn parameters(material: &MmdMaterial, textures: &[Option<Gd<Texture2D>>]) -> Vec<(&'static str, Variant)> {
    let (given, vector4) = (&material.given, |vector: glam::Vec4| Vector4::from_array(vector.into()).to_variant());
    let texture = |index: Option<usize>| index.and_then(|index| textures[index].clone()).to_variant();
    let sphere_mode = match given.sphere.as_ref().filter(|_| material.sphere.is_some()) {
        None => 0,
        Some((_, SphereMode::Multiply)) => 1,
        Some((_, SphereMode::Add)) => 2,
    };
    vec![
        ("diffuse", vector4(given.diffuse)),
        ("specular", vector4(given.specular)),
        ("ambient", given.ambient.engine().to_variant()),
        ("is_accessory", material.is_accessory.to_variant()),
        ("base_texture", texture(material.texture)),
        ("sphere_texture", texture(material.sphere)),
        ("sphere_mode", sphere_mode.to_variant()),
        ("toon_texture", texture(material.toon)),
        ("casts_shadow", given.casts_shadow.to_variant()),
        ("receives_shadow", given.receives_shadow.to_variant()),
        ("edge_color", vector4(given.edge_color)),
        ("edge_size", given.edge_size.to_variant()),
        ("uv_morphs", table_texture(&material.uv_morphs.table).to_variant()),
    ]
}

fn table_texture(table: &[[f32; 4]]) -> Option<Gd<ImageTexture>> {
    let height = Some(table.len() / UV_MORPH_TABLE_WIDTH).filter(|&height| height > 0)?;
    let bytes = PackedFloat32Array::from(table.as_flattened()).to_byte_array();
    let image = Image::create_from_data(UV_MORPH_TABLE_WIDTH as i32, height as i32, false, Format::RGBAF, &bytes)?;
    ImageTexture::create_from_image(&image)
}
