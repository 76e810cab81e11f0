//! What a material shows, for the kinds that models come with: Godot's own, MToon and MMD's.

use godot::classes::base_material_3d::{CullMode, Flags, TextureFilter, Transparency};
use godot::classes::{BaseMaterial3D, Material, Texture2D};
use godot::prelude::*;
use odori_motion::avatar::{self, AlphaMode};

use crate::assets::materials::{passes, textures_of};
use crate::assets::mmd::{USUAL_LIGHT, is_mmd_material};
use crate::assets::toon::{self, Parameters};

pub struct Appearance {
    pub material: Gd<Material>,
    pub color: Color,
    pub albedo: Option<Gd<Texture2D>>,
    pub normal: Option<Gd<Texture2D>>,
    pub is_blended: bool,
    pub is_cutout: bool,
    pub is_double_sided: bool,
    pub uses_vertex_colors: bool,
    /// False for a palette texture, since mipmaps would blur its swatches together.
    pub uses_mipmaps: bool,
    /// Whether it looks the same once `albedo` and `normal` are in an atlas and its UVs have moved there.
    pub can_share_maps: bool,
    /// MToon's shade, or else the same as `color` and `albedo`.
    pub shade: (Color, Option<Gd<Texture2D>>),
    pub outline_widths: Option<Gd<Texture2D>>,
}

impl Appearance {
    /// `None` for a material that moves or tiles its UVs, or whose shader is unknown.
    pub fn of(material: &Gd<Material>, description: &avatar::Material) -> Option<Self> {
        let mut appearance = match material.clone().try_cast::<BaseMaterial3D>() {
            Ok(standard) => Self::standard(&standard)?,
            Err(_) if is_mmd_material(material) => return Self::mmd(material, description),
            Err(_) => Self::toon(material, description)?,
        };
        let is_shared = |texture: Gd<Texture2D>| [&appearance.albedo, &appearance.normal].contains(&&Some(texture));
        let with_outline = passes(Some(material.clone())).take(2);
        let has_only_shared_maps = with_outline.flat_map(|pass| textures(&pass)).all(|(_, texture)| is_shared(texture));
        // Odori's shader can move each of its other textures' UVs back.
        appearance.can_share_maps = has_only_shared_maps || Parameters::of(material) == Some(&toon::OWN);
        appearance.uses_mipmaps &=
            appearance.albedo.as_ref().and_then(|albedo| albedo.get_image()).is_some_and(|image| image.has_mipmaps());
        Some(appearance)
    }

    fn standard(material: &Gd<BaseMaterial3D>) -> Option<Self> {
        let is_still =
            material.get_uv1_scale().to_array()[..2] == [1.0; 2] && material.get_uv1_offset() == Vector3::ZERO;
        let (albedo, transparency) = (material.get("albedo_texture").try_to().ok(), material.get_transparency());
        // Toon exporters often put part of the colour into emission.
        let glows =
            material.get("emission_enabled").booleanize() && material.get("emission_texture").try_to().ok() == albedo;
        let glow = Some(material.get_emission())
            .filter(|_| glows)
            .map_or(Color::TRANSPARENT_BLACK, |glow| glow.srgb_to_linear().with_alpha(0.0));
        let color = (material.get_albedo().srgb_to_linear() + glow).linear_to_srgb();
        is_still.then(|| Self {
            material: material.clone().upcast(),
            color,
            shade: (color, albedo.clone()),
            outline_widths: None,
            albedo,
            normal: material.get("normal_texture").try_to().ok(),
            is_blended: ![Transparency::DISABLED, Transparency::ALPHA_SCISSOR].contains(&transparency),
            is_cutout: transparency == Transparency::ALPHA_SCISSOR,
            is_double_sided: material.get_cull_mode() == CullMode::DISABLED,
            uses_vertex_colors: material.get_flag(Flags::ALBEDO_FROM_VERTEX_COLOR),
            uses_mipmaps: ![TextureFilter::NEAREST, TextureFilter::LINEAR].contains(&material.get_texture_filter()),
            can_share_maps: false,
        })
    }

    /// Its colour is what MMD's usual light shows. It keeps its own textures unless everything becomes one material.
    fn mmd(material: &Gd<Material>, description: &avatar::Material) -> Option<Self> {
        let diffuse = material.get("shader_parameter/diffuse").try_to::<Vector4>().ok()?;
        let ambient = material.get("shader_parameter/ambient").try_to::<Vector3>().ok()?;
        let lit = (ambient + Vector3::new(diffuse.x, diffuse.y, diffuse.z) * USUAL_LIGHT).coord_min(Vector3::ONE);
        let (color, albedo) = (Color::from_rgb(lit.x, lit.y, lit.z), material.get("shader_parameter/base_texture"));
        Some(Self {
            material: material.clone(),
            color,
            albedo: albedo.try_to().ok(),
            normal: None,
            shade: (color, albedo.try_to().ok()),
            outline_widths: None,
            is_blended: description.alpha == AlphaMode::Blend,
            is_cutout: false,
            is_double_sided: description.is_double_sided,
            uses_vertex_colors: false,
            uses_mipmaps: true,
            can_share_maps: false,
        })
    }

    fn toon(material: &Gd<Material>, description: &avatar::Material) -> Option<Self> {
        let names = Parameters::of(material)?;
        (!names.transforms_uvs(material)).then(|| Self {
            material: material.clone(),
            color: material.get(names.color).try_to().unwrap_or(Color::WHITE),
            albedo: material.get(names.texture).try_to().ok(),
            normal: material.get(names.normal_texture).try_to().ok(),
            shade: (
                material.get(names.shade_color).try_to().unwrap_or(Color::WHITE),
                material.get(names.shade_texture).try_to().ok(),
            ),
            outline_widths: material
                .get_next_pass()
                .and_then(|pass| pass.get(names.outline_width_texture).try_to().ok()),
            is_blended: description.alpha == AlphaMode::Blend,
            is_cutout: description.alpha == AlphaMode::Mask,
            is_double_sided: description.is_double_sided,
            uses_vertex_colors: false,
            uses_mipmaps: true,
            can_share_maps: false,
        })
    }
}

/// The textures that a pass samples by UV, each with its property's name.
pub fn textures(pass: &Gd<Material>) -> Vec<(String, Gd<Texture2D>)> {
    let (matcap, mut textures) = (Parameters::of(pass).map(|names| names.matcap_texture), textures_of(pass));
    textures.retain(|(name, _)| Some(name.as_str()) != matcap);
    textures
}
