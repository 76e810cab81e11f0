//! What a material shows, for the two kinds that models come with: Godot's own and godot-vrm's MToon.

use godot::classes::base_material_3d::{CullMode, Flags, TextureFilter, Transparency};
use godot::classes::{BaseMaterial3D, Material, ShaderMaterial, Texture2D};
use godot::prelude::*;
use odori_motion::avatar::{self, AlphaMode, Shading};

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
    /// Whether `albedo` and `normal` are the only textures that are sampled by UV.
    pub has_only_shared_maps: bool,
}

impl Appearance {
    /// `None` for a material that moves or tiles its UVs, or whose shader is unknown.
    pub fn of(material: &Gd<Material>, description: &avatar::Material) -> Option<Self> {
        let mut appearance = match material.clone().try_cast::<BaseMaterial3D>() {
            Ok(standard) => Self::standard(&standard)?,
            Err(other) if description.shading == Shading::MToon => Self::toon(&other.try_cast().ok()?, description)?,
            Err(_) => return None,
        };
        let is_shared = |texture: Gd<Texture2D>| [&appearance.albedo, &appearance.normal].contains(&&Some(texture));
        let has_only_shared_maps =
            passes(material).flat_map(|pass| textures(&pass)).all(|(_, texture)| is_shared(texture));
        appearance.has_only_shared_maps = has_only_shared_maps;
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
        is_still.then(|| Self {
            material: material.clone().upcast(),
            color: (material.get_albedo().srgb_to_linear() + glow).linear_to_srgb(),
            albedo,
            normal: material.get("normal_texture").try_to().ok(),
            is_blended: ![Transparency::DISABLED, Transparency::ALPHA_SCISSOR].contains(&transparency),
            is_cutout: transparency == Transparency::ALPHA_SCISSOR,
            is_double_sided: material.get_cull_mode() == CullMode::DISABLED,
            uses_vertex_colors: material.get_flag(Flags::ALBEDO_FROM_VERTEX_COLOR),
            uses_mipmaps: ![TextureFilter::NEAREST, TextureFilter::LINEAR].contains(&material.get_texture_filter()),
            has_only_shared_maps: false,
        })
    }

    fn toon(material: &Gd<ShaderMaterial>, description: &avatar::Material) -> Option<Self> {
        let value = |name: &str| material.get_shader_parameter(name);
        let is_tiled =
            value("_MainTex_ST").try_to::<Vector4>().is_ok_and(|tiling| tiling != Vector4::new(1.0, 1.0, 0.0, 0.0));
        let scrolls =
            ["_UvAnimScrollX", "_UvAnimScrollY", "_UvAnimRotation"].iter().any(|name| value(name).booleanize());
        (!is_tiled && !scrolls).then(|| Self {
            material: material.clone().upcast(),
            color: value("_Color").try_to().unwrap_or(Color::WHITE),
            albedo: value("_MainTex").try_to().ok(),
            normal: value("_BumpMap").try_to().ok(),
            is_blended: description.alpha == AlphaMode::Blend,
            is_cutout: description.alpha == AlphaMode::Mask,
            is_double_sided: description.is_double_sided,
            uses_vertex_colors: false,
            uses_mipmaps: true,
            has_only_shared_maps: false,
        })
    }
}

/// A material, followed by its outline pass if it has one.
pub fn passes(material: &Gd<Material>) -> impl Iterator<Item = Gd<Material>> + use<> {
    std::iter::successors(Some(material.clone()), |pass| pass.get_next_pass()).take(2)
}

/// The textures that a pass samples by UV, each with its property's name.
pub fn textures(pass: &Gd<Material>) -> Vec<(String, Gd<Texture2D>)> {
    let names = pass
        .get_property_list()
        .iter_shared()
        .map(|property| property.get_or_nil("name").to_string())
        .collect::<Vec<_>>();
    let by_uv = names.into_iter().filter(|name| !name.ends_with("_SphereAdd"));
    by_uv.filter_map(|name| pass.get(&name).try_to().ok().map(|texture| (name, texture))).collect()
}
