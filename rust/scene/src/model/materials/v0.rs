//! Converts VRM 0.x's materials, which are the properties of Unity shaders, to MToon 1.0.

use std::collections::BTreeSet;
use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use odori_motion::avatar::AlphaMode;
use serde_json::Value;

use super::{Outline, OutlineWidth, Texture, Toon, UvTransform, v1};
use crate::model::{items, number, vector4};

/// Unity's render queues for blended materials with and without depth writes.
const DEPTH_WRITING_QUEUE: i32 = 2501;
const BLENDED_QUEUE: i32 = 3000;

/// One item for each of the file's Unity materials. It is `None` where the glTF material is the one to show.
pub fn read_all(json: &Value) -> Vec<Option<Toon>> {
    let given = items(&json["extensions"]["VRM"]["materialProperties"]);
    let convert = |(index, unity)| Unity { unity, gltf: &json["materials"][index], json }.convert();
    let mut toons: Vec<_> = given.iter().enumerate().map(convert).collect();
    rank_queues(&mut toons);
    toons
}

/// Replaces the render queues in `queue_offset` with their ranks, since MToon 1.0 has only ten places in each class.
fn rank_queues(toons: &mut [Option<Toon>]) {
    for writes_depth in [true, false] {
        let is_in_class = |toon: &Toon| toon.alpha == AlphaMode::Blend && toon.writes_depth == writes_depth;
        let members = toons.iter().flatten().filter(|toon| is_in_class(toon));
        let queues: Vec<_> = members.map(|toon| toon.queue_offset).collect::<BTreeSet<_>>().into_iter().collect();
        for toon in toons.iter_mut().flatten().filter(|toon| is_in_class(toon)) {
            let rank = queues.partition_point(|&queue| queue < toon.queue_offset) as i32;
            toon.queue_offset = if writes_depth { rank.min(9) } else { (rank + 1 - queues.len() as i32).max(-9) };
        }
    }
}

struct Unity<'a> {
    unity: &'a Value,
    /// The glTF material that the exporter wrote beside it.
    gltf: &'a Value,
    json: &'a Value,
}

impl Unity<'_> {
    fn convert(&self) -> Option<Toon> {
        let shader = self.unity["shader"].as_str()?;
        let is_mtoon = shader.rsplit('/').next() == Some("MToon");
        // The numbers are MToon's: opaque, cutout, blended, and blended with depth writes.
        let blend_mode = match shader {
            _ if is_mtoon => self.float("_BlendMode", self.blend_mode_by_keyword()) as i32,
            "VRM/UnlitTexture" | "Unlit/Texture" | "Unlit/Color" => 0,
            "VRM/UnlitCutout" | "Unlit/Transparent Cutout" => 1,
            "VRM/UnlitTransparent" | "Unlit/Transparent" => 2,
            "VRM/UnlitTransparentZWrite" => 3,
            // With that extension the glTF material says it all, vertex colours included.
            "UniGLTF/UniUnlit" if self.gltf["extensions"].get("KHR_materials_unlit").is_none() => {
                self.float("_BlendMode", 0.0) as i32
            }
            _ => return None,
        };
        let (alpha, usual_queue) = match blend_mode {
            1 => (AlphaMode::Mask, None),
            2 => (AlphaMode::Blend, Some(BLENDED_QUEUE)),
            3 => (AlphaMode::Blend, Some(DEPTH_WRITING_QUEUE)),
            _ => (AlphaMode::Opaque, None),
        };
        // Unity writes −1 for the shader's own queue.
        let queue = Some(number(&self.unity["renderQueue"], -1.0) as i32).filter(|&queue| queue >= 0);
        let pbr = &self.gltf["pbrMetallicRoughness"];
        let gltf_texture = || Texture::read(&pbr["baseColorTexture"]["index"], self.uv_transform(), self.json);
        let unlit = Toon {
            is_unlit: true,
            alpha,
            alpha_cutoff: self.float("_Cutoff", 0.5),
            writes_depth: blend_mode == 3,
            queue_offset: usual_queue.map_or(0, |usual| queue.unwrap_or(usual)),
            // 1.0 cannot cull front faces, and showing both sides loses the least.
            is_double_sided: self.float("_CullMode", if self.gltf["doubleSided"] == true { 0.0 } else { 2.0 }) != 2.0,
            base: self.color("_Color").unwrap_or(vector4(&pbr["baseColorFactor"], Vec4::ONE)),
            base_texture: self.texture("_MainTex").or_else(gltf_texture),
            has_red_masks: true,
            ..Toon::default()
        };
        Some(if is_mtoon { self.shaded(unlit) } else { unlit })
    }

    fn blend_mode_by_keyword(&self) -> f32 {
        let keywords = &self.unity["keywordMap"];
        if keywords["_ALPHABLEND_ON"] == true { 2.0 } else { f32::from(keywords["_ALPHATEST_ON"] == true) }
    }

    fn shaded(&self, unlit: Toon) -> Toon {
        let (shift, toony) = (self.float("_ShadeShift", 0.0), self.float("_ShadeToony", 0.9));
        let toony = toony + (1.0 - toony) * (0.5 + 0.5 * shift);
        let rgb = |name: &str, default: Vec3| self.color(name).map_or(default, Vec4::truncate);
        Toon {
            is_unlit: false,
            shade: rgb("_ShadeColor", linear(Vec4::new(0.97, 0.81, 0.86, 1.0)).truncate()),
            // 0.x clamped its result to the lit colour, which hid a missing shade texture from authors.
            shade_texture: self.texture("_ShadeTexture").or(unlit.base_texture),
            shift: -shift - (1.0 - toony),
            toony,
            gi_equalization: 1.0 - self.float("_IndirectLightIntensity", 0.1),
            normal_texture: self.texture("_BumpMap"),
            normal_scale: self.float("_BumpScale", 1.0),
            // Unity keeps this colour linear, since it may be brighter than white.
            emission: vector4(&self.unity["vectorProperties"]["_EmissionColor"], Vec4::ZERO).truncate(),
            emission_texture: self.texture("_EmissionMap"),
            matcap_texture: self.texture("_SphereAdd"),
            rim: rgb("_RimColor", Vec3::ZERO),
            rim_texture: self.texture("_RimTexture"),
            rim_lighting_mix: self.float("_RimLightingMix", 0.0),
            rim_power: self.float("_RimFresnelPower", 1.0),
            rim_lift: self.float("_RimLift", 0.0),
            outline: self.outline(),
            uv_scroll: self
                .before_tiling(Vec2::new(self.float("_UvAnimScrollX", 0.0), -self.float("_UvAnimScrollY", 0.0))),
            uv_spin: TAU * self.float("_UvAnimRotation", 0.0),
            uv_mask: self.texture("_UvAnimMaskTexture"),
            ..unlit
        }
    }

    /// 0.x scrolls the UVs after it has tiled them, and 1.0 before.
    fn before_tiling(&self, scroll: Vec2) -> Vec2 {
        Some(scroll / self.uv_transform().scale).filter(|scroll| scroll.is_finite()).unwrap_or(scroll)
    }

    fn outline(&self) -> Option<Outline> {
        // The width is in centimetres, or in hundredths of half the screen's height.
        let given = self.float("_OutlineWidth", 0.5);
        let width = match self.float("_OutlineWidthMode", 0.0) as i32 {
            1 if given > 0.0 => OutlineWidth::Metres(0.01 * given),
            2 if given > 0.0 => OutlineWidth::Screen(0.005 * given),
            _ => return None,
        };
        let is_fixed_color = self.float("_OutlineColorMode", 0.0) == 0.0;
        Some(Outline {
            width,
            width_texture: self.texture("_OutlineWidthTexture"),
            color: self.color("_OutlineColor").map_or(Vec3::ZERO, Vec4::truncate),
            lighting_mix: if is_fixed_color { 0.0 } else { self.float("_OutlineLightingMix", 1.0) },
        })
    }

    fn float(&self, name: &str, default: f32) -> f32 {
        number(&self.unity["floatProperties"][name], default)
    }

    fn color(&self, name: &str) -> Option<Vec4> {
        self.unity["vectorProperties"].get(name).map(|color| linear(vector4(color, Vec4::ONE)))
    }

    fn texture(&self, name: &str) -> Option<Texture> {
        Texture::read(&self.unity["textureProperties"][name], self.uv_transform(), self.json)
    }

    /// The main texture's tiling, which every texture shares. Unlike a bind's, it is stored with its offset first.
    fn uv_transform(&self) -> UvTransform {
        let Some(given) = self.unity["vectorProperties"].get("_MainTex") else {
            return v1::transform(&self.gltf["pbrMetallicRoughness"]["baseColorTexture"]);
        };
        let tiling = flip_v(vector4(given, Vec4::new(0.0, 0.0, 1.0, 1.0)).zwxy());
        UvTransform { scale: tiling.xy(), rotation: 0.0, offset: tiling.zw() }
    }
}

/// Converts a UV scale and offset from Unity, whose V runs upward.
pub fn flip_v(tiling: Vec4) -> Vec4 {
    tiling.with_w(1.0 - tiling.w - tiling.y)
}

pub fn linear(srgb: Vec4) -> Vec4 {
    let decode = |value: f32| if value < 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    srgb.truncate().map(decode).extend(srgb.w)
}
