//! Level of detail: how much of a dancer is worth computing, from how large it is on screen.

use glam::{Affine3A, Vec2, Vec3A};

/// A dancer within this many of its own heights of the view still counts as on screen, since its shadow may be.
const SHADOW_REACH: f32 = 3.0;
/// The least viewport height that is assumed, since a headless window is tiny and nobody is looking at it.
const MIN_PIXELS: f32 = 720.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detail {
    /// Seconds between poses.
    pub interval: f32,
    /// No fingers, face or springs.
    pub is_coarse: bool,
}

impl Detail {
    pub const FULL: Self = Self { interval: 0.0, is_coarse: false };
    pub const UNSEEN: Self = Self { interval: 0.5, is_coarse: true };
    /// Each level with the height in pixels below which it applies. At that size a limb moves about a pixel per pose.
    const BY_SIZE: [(f32, Self); 2] = [
        (20.0, Self { interval: 1.0 / 15.0, is_coarse: true }),
        (48.0, Self { interval: 1.0 / 30.0, is_coarse: false }),
    ];
}

/// A perspective camera in one frame.
pub struct View {
    /// Only dancers in the same viewport are judged by it.
    pub viewport: i64,
    from_world: Affine3A,
    /// The sine and cosine of the half-angle of the cone that encloses the view.
    sin_cos: (f32, f32),
    /// The height in pixels of something a metre tall and a metre away.
    pixels: f32,
}

impl View {
    /// `size` is in pixels, and `tangent` is that of half the field of view.
    pub fn new(viewport: i64, camera: Affine3A, size: Vec2, tangent: f32) -> Self {
        let half_angle = (tangent * size.length() / size.min_element().max(1.0)).atan();
        let pixels = 0.5 * size.y.max(MIN_PIXELS) / tangent;
        Self { viewport, from_world: camera.inverse(), sin_cos: half_angle.sin_cos(), pixels }
    }

    /// How tall such a dancer is on screen, divided by `bias`. `None` if it is off screen.
    pub fn pixels_tall(&self, hips: Vec3A, height: f32, bias: f32) -> Option<f32> {
        let (at, (sin, cos)) = (self.from_world.transform_point3a(hips), self.sin_cos);
        let outside_cone = at.x.hypot(at.y) * cos + at.z * sin;
        if outside_cone > SHADOW_REACH * height {
            return None;
        }
        Some(height * self.pixels / (at.length() * bias))
    }

    /// The level of detail for a dancer of this height, with its hips at this world position.
    pub fn detail(&self, hips: Vec3A, height: f32, bias: f32) -> Detail {
        let Some(pixels) = self.pixels_tall(hips, height, bias) else { return Detail::UNSEEN };
        Detail::BY_SIZE.into_iter().find(|&(limit, _)| pixels < limit).map_or(Detail::FULL, |(_, detail)| detail)
    }
}
