//! An avatar's materials, as typed descriptions.

use glam::Vec4;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Material {
    pub shading: Shading,
    pub alpha: AlphaMode,
    pub is_double_sided: bool,
    /// Whether a second pass draws an outline.
    pub has_outline: bool,
    /// Whether its shader moves the UVs by the dance's clock.
    pub has_uv_animation: bool,
    /// The surfaces that use this material.
    pub surfaces: Vec<Surface>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Shading {
    #[default]
    Pbr,
    Unlit,
    MToon,
    /// A shader that Odori knows nothing about.
    Custom,
    Mmd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surface {
    pub mesh: usize,
    pub index: i32,
}

/// A property of a material that an expression changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaterialValue {
    pub material: usize,
    /// The engine's name for the property.
    pub property: String,
    pub kind: ValueKind,
    /// Its value when no expression shows. A colour is linear.
    pub base: Vec4,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ValueKind {
    Color,
    Vector4,
    Vector3,
    Number,
}
