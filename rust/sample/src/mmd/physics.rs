//! Rigid bodies and joints. Both are placed in the model's space, with Euler angles that compose as Y × X × Z.

use glam::Vec3;

#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub name: String,
    pub bone: i32,
    /// From 0 to 15.
    pub group: u8,
    /// A set bit lets it collide with that group.
    pub mask: u16,
    pub shape: Shape,
    /// A sphere's radius, a box's half extents, or a capsule's radius and the height of its cylinder along Y.
    pub size: Vec3,
    pub position: Vec3,
    pub rotation: Vec3,
    pub mass: f32,
    pub linear_damping: f32,
    pub angular_damping: f32,
    pub restitution: f32,
    pub friction: f32,
    pub mode: BodyMode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Sphere = 0,
    Box = 1,
    Capsule = 2,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BodyMode {
    #[default]
    FollowsBone = 0,
    Simulated = 1,
    /// Simulated, but its bone takes only the rotation.
    SimulatedRotation = 2,
}

/// Limits are lower, then upper. The default locks every axis.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Joint {
    pub name: String,
    /// 0 is six degrees of freedom with springs. PMX 2.1 adds 1 to 5.
    pub kind: u8,
    pub bodies: [i32; 2],
    pub position: Vec3,
    pub rotation: Vec3,
    pub linear_limits: [Vec3; 2],
    pub angular_limits: [Vec3; 2],
    pub linear_spring: Vec3,
    pub angular_spring: Vec3,
}

impl Default for Body {
    fn default() -> Self {
        Self {
            name: String::new(),
            bone: -1,
            group: 0,
            mask: u16::MAX,
            shape: Shape::Sphere,
            size: Vec3::ONE,
            position: Vec3::ZERO,
            rotation: Vec3::ZERO,
            mass: 1.0,
            linear_damping: 0.5,
            angular_damping: 0.5,
            restitution: 0.0,
            friction: 0.5,
            mode: BodyMode::FollowsBone,
        }
    }
}
