//! Bones and IK chains.

use glam::Vec3;

#[derive(Clone, Debug, PartialEq)]
pub struct Bone {
    pub name: String,
    /// In the model's space.
    pub position: Vec3,
    pub parent: i32,
    pub layer: i32,
    /// Whether MMD's editor lets it be translated.
    pub movable: bool,
    pub after_physics: bool,
    pub append: Option<Append>,
    pub fixed_axis: Option<Vec3>,
    /// X and Z.
    pub local_axes: Option<[Vec3; 2]>,
    /// The key that MMD knows the external parent by.
    pub external_parent: Option<i32>,
    pub ik: Option<Ik>,
}

/// With neither `rotation` nor `translation`, a file has no place for the source and ratio.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Append {
    pub source: i32,
    pub ratio: f32,
    pub rotation: bool,
    pub translation: bool,
    pub local: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ik {
    /// The end of the chain, which is brought to the IK bone.
    pub target: i32,
    pub loops: i32,
    pub unit_angle: f32,
    /// From the tip up.
    pub links: Vec<IkLink>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct IkLink {
    pub bone: i32,
    /// The lower and upper Euler angles.
    pub limits: Option<[Vec3; 2]>,
}

impl Bone {
    pub fn new(name: &str, parent: i32, position: Vec3) -> Self {
        Self { name: name.into(), parent, position, ..Self::default() }
    }
}

impl Default for Bone {
    fn default() -> Self {
        Self {
            name: String::new(),
            position: Vec3::ZERO,
            parent: -1,
            layer: 0,
            movable: false,
            after_physics: false,
            append: None,
            fixed_axis: None,
            local_axes: None,
            external_parent: None,
            ik: None,
        }
    }
}

impl Append {
    pub fn rotation(source: i32, ratio: f32) -> Self {
        Self { source, ratio, rotation: true, translation: false, local: false }
    }
}

impl Default for Append {
    fn default() -> Self {
        Self::rotation(-1, 1.0)
    }
}

impl Default for Ik {
    fn default() -> Self {
        Self { target: -1, loops: 40, unit_angle: 2.0, links: Vec::new() }
    }
}

impl IkLink {
    pub fn free(bone: i32) -> Self {
        Self { bone, limits: None }
    }
}
