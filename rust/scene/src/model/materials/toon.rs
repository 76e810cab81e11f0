//! The values of an MToon 1.0 material. Colours are linear, and the defaults are the specification's.

use glam::{Affine2, Vec2, Vec3, Vec4};
use odori_motion::avatar::AlphaMode;
use serde_json::Value;

use super::NEAREST;
use crate::model::{index, items, number};

#[derive(Clone, Debug, PartialEq)]
pub struct Toon {
    /// Shows the base colour alone, as VRM 0.x's unlit shaders do.
    pub is_unlit: bool,
    pub alpha: AlphaMode,
    pub alpha_cutoff: f32,
    /// Whether a blended material writes depth.
    pub writes_depth: bool,
    /// The order among blended materials: 0 to 9 for those that write depth, and −9 to 0 for the others.
    pub queue_offset: i32,
    pub is_double_sided: bool,

    pub base: Vec4,
    pub base_texture: Option<Texture>,
    pub shade: Vec3,
    pub shade_texture: Option<Texture>,
    pub shift: f32,
    pub shift_texture: Option<Texture>,
    pub shift_texture_scale: f32,
    pub toony: f32,
    pub gi_equalization: f32,
    pub normal_texture: Option<Texture>,
    pub normal_scale: f32,
    pub emission: Vec3,
    pub emission_strength: f32,
    pub emission_texture: Option<Texture>,

    pub matcap: Vec3,
    pub matcap_texture: Option<Texture>,
    pub rim: Vec3,
    pub rim_texture: Option<Texture>,
    pub rim_lighting_mix: f32,
    pub rim_power: f32,
    pub rim_lift: f32,
    pub outline: Option<Outline>,

    /// UVs and radians per second.
    pub uv_scroll: Vec2,
    pub uv_spin: f32,
    pub uv_mask: Option<Texture>,
    /// VRM 0.x keeps the outline's width and the UV mask in red, where 1.0 has them in green and blue.
    pub has_red_masks: bool,
}

impl Default for Toon {
    fn default() -> Self {
        Self {
            is_unlit: false,
            alpha: AlphaMode::Opaque,
            alpha_cutoff: 0.5,
            writes_depth: false,
            queue_offset: 0,
            is_double_sided: false,
            base: Vec4::ONE,
            base_texture: None,
            shade: Vec3::ZERO,
            shade_texture: None,
            shift: 0.0,
            shift_texture: None,
            shift_texture_scale: 1.0,
            toony: 0.9,
            gi_equalization: 0.9,
            normal_texture: None,
            normal_scale: 1.0,
            emission: Vec3::ZERO,
            emission_strength: 1.0,
            emission_texture: None,
            matcap: Vec3::ONE,
            matcap_texture: None,
            rim: Vec3::ZERO,
            rim_texture: None,
            rim_lighting_mix: 1.0,
            rim_power: 5.0,
            rim_lift: 0.0,
            outline: None,
            uv_scroll: Vec2::ZERO,
            uv_spin: 0.0,
            uv_mask: None,
            has_red_masks: false,
        }
    }
}

impl Toon {
    /// The texture whose transform and sampler stand for the material's: the base texture, or else another.
    pub fn main_texture(&self) -> Option<Texture> {
        let others = [self.shade_texture, self.emission_texture, self.normal_texture, self.rim_texture];
        self.base_texture.or(others.into_iter().flatten().next())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outline {
    pub width: OutlineWidth,
    pub width_texture: Option<Texture>,
    pub color: Vec3,
    pub lighting_mix: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutlineWidth {
    Metres(f32),
    /// A share of the screen's height.
    Screen(f32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Texture {
    /// An index of the file's `textures`.
    pub index: usize,
    pub transform: UvTransform,
    pub sampler: Sampler,
}

impl Texture {
    /// `None` unless `given` is the index of one of the file's textures.
    pub(super) fn read(given: &Value, transform: UvTransform, json: &Value) -> Option<Self> {
        let number = index(given)?;
        let sampler = index(&items(&json["textures"]).get(number)?["sampler"]);
        let sampler = Sampler::read(sampler.map_or(&Value::Null, |sampler| &json["samplers"][sampler]));
        Some(Self { index: number, transform, sampler })
    }
}

/// As in `KHR_texture_transform`: scale, then rotate, then offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvTransform {
    pub scale: Vec2,
    pub rotation: f32,
    pub offset: Vec2,
}

impl Default for UvTransform {
    fn default() -> Self {
        Self { scale: Vec2::ONE, rotation: 0.0, offset: Vec2::ZERO }
    }
}

impl UvTransform {
    /// What remains to be done to a UV that `other` has transformed.
    pub fn after(self, other: Self) -> Affine2 {
        // V points down, so glTF's rotation turns the other way.
        let matrix = |own: Self| Affine2::from_scale_angle_translation(own.scale, -own.rotation, own.offset);
        let remainder = matrix(self) * matrix(other).inverse();
        if self != other && remainder.is_finite() { remainder } else { Affine2::IDENTITY }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sampler {
    pub is_nearest: bool,
    /// Along U and V.
    pub wrap: [Wrap; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Wrap {
    #[default]
    Repeat,
    Clamp,
    Mirror,
}

impl Sampler {
    pub(in crate::model) fn read(sampler: &Value) -> Self {
        let wrap = ["wrapS", "wrapT"].map(|key| match index(&sampler[key]) {
            Some(33071) => Wrap::Clamp,
            Some(33648) => Wrap::Mirror,
            _ => Wrap::Repeat,
        });
        let filter = sampler.get("magFilter").unwrap_or(&sampler["minFilter"]);
        Self { is_nearest: number(filter, 0.0) == NEAREST as f32, wrap }
    }
}
