//! The keys of a motion that belong to the stage and not to a dancer.

use glam::Vec3;

use super::Curve;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraKey {
    pub target: Vec3,
    /// Normally negative: the eye is at `target + rotation * (0, 0, -distance)`.
    pub distance: f32,
    /// Radians, applied Z first, then X, then Y. Unwrapped, so that full spins survive.
    pub euler: Vec3,
    pub fov_degrees: f32,
    pub orthographic: bool,
    /// The curves that lead into this key: X, Y, Z, rotation, distance and field of view.
    pub curves: [Curve; 6],
    /// The same curves as a file holds them.
    pub points: [[u8; 4]; 6],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LightKey {
    pub color: Vec3,
    /// The direction in which the light travels.
    pub direction: Vec3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShadowKey {
    pub mode: u8,
    /// As MMD's own panel shows it, 0 to 9999.
    pub range: f32,
}
