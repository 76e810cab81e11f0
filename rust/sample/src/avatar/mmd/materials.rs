//! The materials and their texture files.

use glam::{Vec3, Vec4};

use crate::avatar::materials::{BLUSH_AT_REST, BLUSH_IN_FULL, Material};
use crate::avatar::palette::{Palette, blush_texture, sheen};
use crate::mmd::{self, MaterialOffset, MaterialOperation, SphereMode, Toon};
use crate::model::paint::bmp;

/// MMD's default light gives 0.6 of the diffuse colour, and the ambient colour makes up the rest.
const AMBIENT_SHARE: f32 = 0.4;

/// In the order that `Material::texture` counts them. The hair's two names must share one 20-byte field in a PMD.
pub fn textures(palette: &Palette) -> Vec<(String, Vec<u8>)> {
    vec![
        ("tex/c.png".into(), palette.swatches()),
        ("tex/iris.png".into(), palette.iris()),
        ("tex/blush.png".into(), blush_texture()),
        ("tex/s.spa".into(), bmp(128, 128, |uv| sheen(uv) * 0.6)),
    ]
}

pub fn convert(material: Material, index_count: usize) -> mmd::Material {
    let (name, toon) = match material {
        Material::Skin => ("肌", Toon::Shared(1)),
        Material::Hair => ("髪", Toon::Shared(0)),
        Material::Outfit => ("服", Toon::Shared(2)),
        Material::Features => ("表情", Toon::None),
        Material::Iris => ("瞳", Toon::None),
        Material::Blush => ("頬", Toon::None),
    };
    let diffuse = gamma(material.base_color());
    mmd::Material {
        name: name.into(),
        diffuse,
        specular: Vec3::splat(if material == Material::Outfit { 0.1 } else { 0.0 }),
        specular_power: 20.0,
        ambient: diffuse.truncate() * AMBIENT_SHARE,
        double_sided: material.is_double_sided(),
        ground_shadow: material.is_lit(),
        casts_shadow: material.is_lit(),
        receives_shadow: material.is_lit(),
        edge: material.is_lit(),
        edge_color: gamma((material.outline_color() * 0.5).extend(1.0)),
        edge_size: if material == Material::Skin { 0.6 } else { 1.0 },
        texture: material.texture() as i32,
        sphere: material.matcap().map_or(-1, |texture| texture as i32),
        sphere_mode: if material.matcap().is_some() { SphereMode::Add } else { SphereMode::Off },
        toon,
        index_count: index_count as i32,
        ..mmd::Material::default()
    }
}

pub fn full_blush() -> MaterialOffset {
    let diffuse = gamma(BLUSH_IN_FULL) - gamma(BLUSH_AT_REST);
    MaterialOffset {
        diffuse,
        ambient: diffuse.truncate() * AMBIENT_SHARE,
        ..MaterialOffset::neutral(Material::Blush as i32, MaterialOperation::Add)
    }
}

fn gamma(linear: Vec4) -> Vec4 {
    linear.truncate().powf(1.0 / 2.2).extend(linear.w)
}
