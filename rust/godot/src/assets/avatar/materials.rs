//! Converts between the engine's materials and an avatar's descriptions of them.

use glam::Vec4;
use godot::classes::base_material_3d::{CullMode, ShadingMode, Transparency};
use godot::classes::{self, BaseMaterial3D, ShaderMaterial};
use godot::prelude::*;
use odori_motion::avatar::{AlphaMode, Material, Shading, ValueKind};

use crate::assets::mmd::is_mmd_material;
use crate::assets::toon::{self, Parameters};
use crate::convert::srgb_color;

/// Describes a material from its own properties, for use when Odori has not read its file. `surfaces` is left empty.
pub fn describe_material(material: &Gd<classes::Material>) -> Material {
    let described = match_class! { material.clone(),
        standard @ BaseMaterial3D => Some(describe_standard(&standard)),
        shaded @ ShaderMaterial => describe_shaded(&shaded),
        _ => None,
    };
    with_passes(described.unwrap_or(Material { shading: Shading::Custom, ..Material::default() }), material)
}

/// Adds to a description what depends on the shader that shows the material, rather than on its file.
pub fn with_passes(described: Material, material: &Gd<classes::Material>) -> Material {
    let parameters = Parameters::of(material);
    Material {
        has_outline: material
            .get_next_pass()
            .is_some_and(|pass| Parameters::of(&pass).is_some() || is_mmd_material(&pass)),
        has_uv_animation: parameters.is_some_and(|own| *own == toon::OWN && own.moves_uvs(material)),
        surfaces: Vec::new(),
        ..described
    }
}

fn describe_standard(material: &Gd<BaseMaterial3D>) -> Material {
    Material {
        shading: if material.get_shading_mode() == ShadingMode::UNSHADED { Shading::Unlit } else { Shading::Pbr },
        alpha: match material.get_transparency() {
            Transparency::DISABLED => AlphaMode::Opaque,
            Transparency::ALPHA_SCISSOR => AlphaMode::Mask,
            _ => AlphaMode::Blend,
        },
        is_double_sided: material.get_cull_mode() == CullMode::DISABLED,
        ..Material::default()
    }
}

/// Both MToon shaders, and MMD's, have a variant for each combination of modes.
fn describe_shaded(material: &Gd<ShaderMaterial>) -> Option<Material> {
    let plain = material.clone().upcast();
    let shading = Parameters::of(&plain).map(|_| Shading::MToon).or(is_mmd_material(&plain).then_some(Shading::Mmd))?;
    let code = material.get_shader()?.get_code().to_string();
    let alpha = if code.contains("#define ALPHA_BLEND") {
        AlphaMode::Blend
    } else if code.contains("#define ALPHA_MASK") || code.contains("#define ALPHA_CUTOUT") {
        AlphaMode::Mask
    } else {
        AlphaMode::Opaque
    };
    Some(Material { shading, alpha, is_double_sided: code.contains("cull_disabled"), ..Material::default() })
}

/// Converts a material's value to a vector that can be blended. Colours become linear, as VRM specifies.
pub fn to_vector(value: &Variant) -> Option<(Vec4, ValueKind)> {
    Some(match value.get_type() {
        VariantType::COLOR => {
            let Color { r, g, b, a } = value.to::<Color>().srgb_to_linear();
            (Vec4::new(r, g, b, a), ValueKind::Color)
        }
        VariantType::VECTOR4 => (value.to::<Vector4>().to_array().into(), ValueKind::Vector4),
        VariantType::VECTOR3 => (glam::Vec3::from(value.to::<Vector3>().to_array()).extend(0.0), ValueKind::Vector3),
        VariantType::FLOAT => (Vec4::X * value.to::<f32>(), ValueKind::Number),
        _ => return None,
    })
}

pub fn to_value(vector: Vec4, kind: ValueKind) -> Variant {
    let [x, y, z, w] = vector.to_array();
    match kind {
        ValueKind::Color => srgb_color(vector).to_variant(),
        ValueKind::Vector4 => Vector4::new(x, y, z, w).to_variant(),
        ValueKind::Vector3 => Vector3::new(x, y, z).to_variant(),
        ValueKind::Number => x.to_variant(),
    }
}
