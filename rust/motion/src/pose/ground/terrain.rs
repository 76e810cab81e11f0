//! What the engine is asked about the ground.

use glam::{Affine3A, Vec3A};

/// The engine's colliders, in the dancer's space. Casts go straight down, from a point to a height.
pub trait Terrain {
    fn ray(&mut self, from: Vec3A, to: f32) -> Option<Hit>;
    /// Casts a sphere about as wide as a foot is long. Its lowest point travels from `from` down to `to`.
    fn sphere(&mut self, from: Vec3A, to: f32) -> Option<Hit>;
    /// The current transform of a physics body that was hit.
    fn transform_of(&self, body: i64) -> Option<Affine3A>;
    /// False where casts must wait for a physics tick, as they must when physics has a thread of its own.
    fn can_cast_between_ticks(&self) -> bool;
    /// Looks up again which physics world the dancer is in, and which bodies are its own and must be ignored.
    fn refresh(&mut self);
}

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub point: Vec3A,
    pub normal: Vec3A,
    pub body: i64,
}
