//! Reads `VRMC_materials_mtoon`, with the parts of glTF's own material that it builds on.

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use serde_json::Value;

use super::{Outline, OutlineWidth, Texture, Toon, UvTransform, alpha_mode};
use crate::model::{number, vector4};

pub fn read(material: &Value, json: &Value) -> Option<Toon> {
    let extensions = &material["extensions"];
    let (mtoon, pbr) = (extensions.get("VRMC_materials_mtoon")?, &material["pbrMetallicRoughness"]);
    let texture = |info: &Value| Texture::read(&info["index"], transform(info), json);
    let color = |value: &Value, default: Vec3| vector4(value, default.extend(1.0)).truncate();
    let default = Toon::default();

    let factor = number(&mtoon["outlineWidthFactor"], 0.0);
    let width = match mtoon["outlineWidthMode"].as_str() {
        Some("worldCoordinates") if factor > 0.0 => Some(OutlineWidth::Metres(factor)),
        Some("screenCoordinates") if factor > 0.0 => Some(OutlineWidth::Screen(factor)),
        _ => None,
    };
    let writes_depth = mtoon["transparentWithZWrite"] == true;
    let queue_offset = number(&mtoon["renderQueueOffsetNumber"], 0.0) as i32;
    let older_strength = number(&extensions["VRMC_materials_hdr_emissiveMultiplier"]["emissiveMultiplier"], 1.0);
    Some(Toon {
        alpha: alpha_mode(material),
        alpha_cutoff: number(&material["alphaCutoff"], default.alpha_cutoff),
        writes_depth,
        queue_offset: if writes_depth { queue_offset.clamp(0, 9) } else { queue_offset.clamp(-9, 0) },
        is_double_sided: material["doubleSided"] == true,
        base: vector4(&pbr["baseColorFactor"], default.base),
        base_texture: texture(&pbr["baseColorTexture"]),
        shade: color(&mtoon["shadeColorFactor"], default.shade),
        shade_texture: texture(&mtoon["shadeMultiplyTexture"]),
        shift: number(&mtoon["shadingShiftFactor"], default.shift),
        shift_texture: texture(&mtoon["shadingShiftTexture"]),
        shift_texture_scale: number(&mtoon["shadingShiftTexture"]["scale"], default.shift_texture_scale),
        toony: number(&mtoon["shadingToonyFactor"], default.toony),
        gi_equalization: number(&mtoon["giEqualizationFactor"], default.gi_equalization),
        normal_texture: texture(&material["normalTexture"]),
        normal_scale: number(&material["normalTexture"]["scale"], default.normal_scale),
        emission: color(&material["emissiveFactor"], default.emission),
        emission_strength: number(&extensions["KHR_materials_emissive_strength"]["emissiveStrength"], older_strength),
        emission_texture: texture(&material["emissiveTexture"]),
        matcap: color(&mtoon["matcapFactor"], default.matcap),
        matcap_texture: texture(&mtoon["matcapTexture"]),
        rim: color(&mtoon["parametricRimColorFactor"], default.rim),
        rim_texture: texture(&mtoon["rimMultiplyTexture"]),
        rim_lighting_mix: number(&mtoon["rimLightingMixFactor"], default.rim_lighting_mix),
        rim_power: number(&mtoon["parametricRimFresnelPowerFactor"], default.rim_power),
        rim_lift: number(&mtoon["parametricRimLiftFactor"], default.rim_lift),
        outline: width.map(|width| Outline {
            width,
            width_texture: texture(&mtoon["outlineWidthMultiplyTexture"]),
            color: color(&mtoon["outlineColorFactor"], Vec3::ZERO),
            lighting_mix: number(&mtoon["outlineLightingMixFactor"], 1.0),
        }),
        uv_scroll: Vec2::new(
            number(&mtoon["uvAnimationScrollXSpeedFactor"], 0.0),
            number(&mtoon["uvAnimationScrollYSpeedFactor"], 0.0),
        ),
        uv_spin: number(&mtoon["uvAnimationRotationSpeedFactor"], 0.0),
        uv_mask: texture(&mtoon["uvAnimationMaskTexture"]),
        ..default
    })
}

pub fn transform(texture_info: &Value) -> UvTransform {
    let given = &texture_info["extensions"]["KHR_texture_transform"];
    UvTransform {
        scale: vector4(&given["scale"], Vec4::ONE).xy(),
        rotation: number(&given["rotation"], 0.0),
        offset: vector4(&given["offset"], Vec4::ZERO).xy(),
    }
}
