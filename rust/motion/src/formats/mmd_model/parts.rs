//! The parts of an MMD model. Saved scenes hold its bones, bodies and joints, so a new field there needs a default.

use std::sync::Arc;

use glam::{Quat, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    pub bones: [u16; 4],
    /// They sum to 1, or are all 0 in a model without bones.
    pub weights: [f32; 4],
    /// For spherical skinning (SDEF): its centre C, and the points R0 and R1.
    pub sdef: Option<Box<[Vec3; 3]>>,
    /// Multiplies the material's edge size.
    pub edge_scale: f32,
}

impl Vertex {
    pub fn heaviest_bone(&self) -> usize {
        let pairs = self.bones.into_iter().zip(self.weights).rev();
        pairs.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |pair| pair.0.into())
    }
}

/// Colours are gamma values, as MMD computes with them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelMaterial {
    pub name: String,
    /// Clockwise when seen from the front.
    pub triangles: Vec<[u32; 3]>,
    pub diffuse: Vec4,
    /// The colour, and then the power.
    pub specular: Vec4,
    pub ambient: Vec3,
    pub is_double_sided: bool,
    pub casts_shadow: bool,
    pub receives_shadow: bool,
    pub has_edge: bool,
    pub edge_color: Vec4,
    pub edge_size: f32,
    /// Paths are as the file has them, and relative to its folder.
    pub texture: Option<Arc<str>>,
    pub sphere: Option<(Arc<str>, SphereMode)>,
    pub toon: ToonRamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SphereMode {
    Multiply,
    Add,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ToonRamp {
    #[default]
    None,
    /// One of the ten that come with MMD, counted from 0.
    Shared(u8),
    File(Arc<str>),
}

impl ModelMaterial {
    /// PMD and `.x` name both textures in one field, as `texture*sphere`, and tell the sphere's mode by its extension.
    pub(super) fn set_textures(&mut self, field: &str) {
        for (place, path) in field.split('*').map(str::trim).enumerate().filter(|(_, path)| !path.is_empty()) {
            let extension = path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
            match (extension.as_str(), place) {
                ("spa", _) => self.sphere = Some((path.into(), SphereMode::Add)),
                ("sph", _) | (_, 1..) => self.sphere = Some((path.into(), SphereMode::Multiply)),
                _ => self.texture = Some(path.into()),
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelBone {
    /// As the file has it, so it may be empty or repeated.
    pub name: String,
    /// In the model's space.
    pub position: Vec3,
    pub parent: Option<usize>,
    pub layer: i32,
    pub is_after_physics: bool,
    pub append: Option<Append>,
    /// Of unit length, or zero for a bone that cannot turn.
    pub fixed_axis: Option<Vec3>,
    pub ik: Option<Ik>,
}

/// Adds a share of another bone's movement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Append {
    pub source: usize,
    pub ratio: f32,
    pub rotates: bool,
    pub translates: bool,
    /// Reads the source in the model's space, and not relative to its parent. PMX calls this "local".
    pub is_global: bool,
}

/// Turns the links so that the effector reaches the bone that has this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ik {
    pub effector: usize,
    pub loops: u32,
    /// The most that the first link turns in one loop, in radians.
    pub unit_angle: f32,
    /// From the tip up.
    pub links: Vec<IkLink>,
}

impl Ik {
    /// MMD's own limit.
    pub const MAX_LOOPS: u32 = 256;
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct IkLink {
    pub bone: usize,
    /// The least and the greatest Euler angles.
    pub limits: Option<[Vec3; 2]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Morph {
    pub name: String,
    pub offsets: Offsets,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Offsets {
    /// Other morphs, each with its ratio.
    Group(Vec<(usize, f32)>),
    Vertex(Vec<(usize, Vec3)>),
    Uv(Vec<(usize, Vec2)>),
    Bone(Vec<BoneOffset>),
    Material(Vec<MaterialOffset>),
    /// A kind that MMD itself does not show.
    Unused,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoneOffset {
    pub bone: usize,
    pub translation: Vec3,
    /// The axis times the angle, so that a weight can scale it.
    pub rotation: Vec3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MaterialOffset {
    /// `None` means every material.
    pub material: Option<usize>,
    /// Whether the values multiply the material's, or are added to them.
    pub multiplies: bool,
    pub diffuse: Vec4,
    pub specular: Vec4,
    pub ambient: Vec3,
    pub edge_color: Vec4,
    pub edge_size: f32,
    /// Of the texture, the sphere map and the toon ramp.
    pub tints: [Vec4; 3],
}

/// In MMD's own left-handed axes, where it is simulated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RigidBody {
    pub bone: Option<usize>,
    /// From 0 to 15.
    pub group: u8,
    /// A bit for each group that it collides with.
    pub mask: u16,
    pub shape: BodyForm,
    /// A sphere's radius, a box's half extents, or a capsule's radius and the height of its cylinder.
    pub size: Vec3,
    pub position: Vec3,
    pub rotation: Quat,
    pub mass: f32,
    pub linear_damping: f32,
    pub angular_damping: f32,
    pub restitution: f32,
    pub friction: f32,
    pub mode: BodyMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BodyForm {
    Sphere,
    Box,
    Capsule,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BodyMode {
    FollowsBone,
    MovesBone,
    TurnsBone,
}

/// A spring joint with six degrees of freedom, in MMD's own axes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BodyJoint {
    pub bodies: [usize; 2],
    pub position: Vec3,
    pub rotation: Quat,
    /// Each has the lower limit, and then the upper.
    pub linear_limits: [Vec3; 2],
    pub angular_limits: [Vec3; 2],
    pub linear_stiffness: Vec3,
    pub angular_stiffness: Vec3,
}
