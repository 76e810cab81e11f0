//! What the avatar and the stage are both made with: shapes, paint and the glTF container.

pub mod gltf;
pub mod mesh;
pub mod paint;
pub mod shapes;

/// 0 at `from`, 1 at `to`, and smooth between. `from` may be the greater.
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
