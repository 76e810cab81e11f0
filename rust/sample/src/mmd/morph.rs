//! Morphs of every kind.

use glam::{Quat, Vec3, Vec4};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Morph {
    pub name: String,
    pub panel: Panel,
    pub offsets: Offsets,
}

/// Where MMD's editor lists a morph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Panel {
    Brows = 1,
    Eyes = 2,
    Mouth = 3,
    #[default]
    Other = 4,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Offsets {
    /// Morphs and their ratios.
    Group(Vec<(i32, f32)>),
    Vertex(Vec<(i32, Vec3)>),
    Bone(Vec<BoneOffset>),
    Uv(Vec<(i32, Vec4)>),
    /// Which additional UV, from 0 to 3, and its offsets.
    AdditionalUv(u8, Vec<(i32, Vec4)>),
    Material(Vec<MaterialOffset>),
    Flip(Vec<(i32, f32)>),
    Impulse(Vec<Impulse>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BoneOffset {
    pub bone: i32,
    pub translation: Vec3,
    pub rotation: Quat,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MaterialOffset {
    /// −1 is every material.
    pub material: i32,
    pub operation: MaterialOperation,
    pub diffuse: Vec4,
    pub specular: Vec3,
    pub specular_power: f32,
    pub ambient: Vec3,
    pub edge_color: Vec4,
    pub edge_size: f32,
    pub texture_tint: Vec4,
    pub sphere_tint: Vec4,
    pub toon_tint: Vec4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaterialOperation {
    Multiply = 0,
    Add = 1,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Impulse {
    pub body: i32,
    pub local: bool,
    pub velocity: Vec3,
    pub torque: Vec3,
}

impl Morph {
    pub fn new(name: &str, offsets: Offsets) -> Self {
        Self { name: name.into(), panel: Panel::Other, offsets }
    }
}

impl Default for Offsets {
    fn default() -> Self {
        Self::Vertex(Vec::new())
    }
}

impl MaterialOffset {
    /// An offset that changes nothing.
    pub fn neutral(material: i32, operation: MaterialOperation) -> Self {
        let value = if operation == MaterialOperation::Multiply { 1.0 } else { 0.0 };
        Self {
            material,
            operation,
            diffuse: Vec4::splat(value),
            specular: Vec3::splat(value),
            specular_power: value,
            ambient: Vec3::splat(value),
            edge_color: Vec4::splat(value),
            edge_size: value,
            texture_tint: Vec4::splat(value),
            sphere_tint: Vec4::splat(value),
            toon_tint: Vec4::splat(value),
        }
    }
}

impl Default for MaterialOffset {
    fn default() -> Self {
        Self::neutral(-1, MaterialOperation::Add)
    }
}
