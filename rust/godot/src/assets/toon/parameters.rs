//! What the two MToon shaders call the parameters that Odori reads and changes.

use godot::classes::{Material, ShaderMaterial};
use godot::prelude::*;
use odori_scene::model::MaterialProperty;

/// Only Odori's own shader follows the dance's clock.
pub const UV_TIME: &str = "shader_parameter/uv_time";

/// The textures of Odori's shader that have a transform of their own, which applies after the base texture's.
const MOVABLE_TEXTURES: [&str; 6] = ["shade", "shading_shift", "normal", "emission", "rim", "outline_width"];

/// The property that transforms a texture's UVs, given the texture's own property in Odori's shader.
pub fn transform_property(texture: &str) -> String {
    texture.replace("_texture", "_uv")
}

/// Each is the name of a material's property.
#[derive(PartialEq)]
pub struct Parameters {
    pub color: &'static str,
    pub texture: &'static str,
    pub shade_color: &'static str,
    pub shade_texture: &'static str,
    pub normal_texture: &'static str,
    pub emission_color: &'static str,
    pub emission_texture: &'static str,
    pub matcap_color: &'static str,
    pub matcap_texture: &'static str,
    pub rim_color: &'static str,
    pub outline_color: &'static str,
    pub outline_width_texture: &'static str,
    pub uv_transform: &'static str,
    /// The speeds of UV animation.
    pub uv_speeds: &'static [&'static str],
}

pub static OWN: Parameters = Parameters {
    color: "shader_parameter/base_color",
    texture: "shader_parameter/base_texture",
    shade_color: "shader_parameter/shade_color",
    shade_texture: "shader_parameter/shade_texture",
    normal_texture: "shader_parameter/normal_texture",
    emission_color: "shader_parameter/emission_color",
    emission_texture: "shader_parameter/emission_texture",
    matcap_color: "shader_parameter/matcap_color",
    matcap_texture: "shader_parameter/matcap_texture",
    rim_color: "shader_parameter/rim_color",
    outline_color: "shader_parameter/outline_color",
    outline_width_texture: "shader_parameter/outline_width_texture",
    uv_transform: "shader_parameter/uv_transform",
    uv_speeds: &["shader_parameter/uv_scroll", "shader_parameter/uv_spin"],
};

pub static GODOT_VRM: Parameters = Parameters {
    color: "shader_parameter/_Color",
    texture: "shader_parameter/_MainTex",
    shade_color: "shader_parameter/_ShadeColor",
    shade_texture: "shader_parameter/_ShadeTexture",
    normal_texture: "shader_parameter/_BumpMap",
    emission_color: "shader_parameter/_EmissionColor",
    emission_texture: "shader_parameter/_EmissionMap",
    matcap_color: "shader_parameter/_MatcapColor",
    matcap_texture: "shader_parameter/_SphereAdd",
    rim_color: "shader_parameter/_RimColor",
    outline_color: "shader_parameter/_OutlineColor",
    outline_width_texture: "shader_parameter/_OutlineWidthTexture",
    uv_transform: "shader_parameter/_MainTex_ST",
    uv_speeds: &[
        "shader_parameter/_UvAnimScrollX",
        "shader_parameter/_UvAnimScrollY",
        "shader_parameter/_UvAnimRotation",
    ],
};

impl Parameters {
    /// `None` for a material that has neither shader's parameters.
    pub fn of(material: &Gd<Material>) -> Option<&'static Self> {
        let material = material.clone().try_cast::<ShaderMaterial>().ok()?;
        let has = |name: &str| !material.get(name).is_nil();
        [&OWN, &GODOT_VRM].into_iter().find(|own| has(own.uv_transform) && (has(own.shade_color) || has(own.color)))
    }

    pub fn bound_to(&self, property: MaterialProperty) -> &'static str {
        match property {
            MaterialProperty::Color => self.color,
            MaterialProperty::Emission => self.emission_color,
            MaterialProperty::Shade => self.shade_color,
            MaterialProperty::Matcap => self.matcap_color,
            MaterialProperty::Rim => self.rim_color,
            MaterialProperty::Outline => self.outline_color,
            MaterialProperty::Uv => self.uv_transform,
        }
    }

    /// Whether any texture is sampled elsewhere than at the mesh's own UVs.
    pub fn transforms_uvs(&self, material: &Gd<Material>) -> bool {
        let is_tiled = material.get(self.uv_transform) != Vector4::new(1.0, 1.0, 0.0, 0.0).to_variant();
        let is_moved = |stem: &&str| {
            let own = |pass: Gd<Material>| pass.get(&format!("shader_parameter/{stem}_uv")).try_to::<Basis>().ok();
            std::iter::once(material.clone())
                .chain(material.get_next_pass())
                .filter_map(own)
                .any(|it| it != Basis::IDENTITY)
        };
        is_tiled
            || self.moves_uvs(material)
            || material.get("shader_parameter/uv_rotation").booleanize()
            || MOVABLE_TEXTURES.iter().any(is_moved)
    }

    pub fn moves_uvs(&self, material: &Gd<Material>) -> bool {
        self.uv_speeds.iter().any(|&speed| material.get(speed).booleanize())
    }
}
