//! How much of a dancer is worth computing, from how large it is on screen.

use glam::{Affine3A, Vec3A};
use godot::classes::Viewport;
use godot::classes::camera_3d::ProjectionType;
use godot::prelude::*;

use crate::convert::ToPlain;

/// A shadow this many of the dancer's heights away from it still counts as on screen.
const SHADOW_REACH: f32 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Detail {
    /// Seconds between poses.
    pub interval: f32,
    /// Fingers, face and springs.
    pub is_fine: bool,
}

impl Detail {
    pub const FULL: Self = Self { interval: 0.0, is_fine: true };
    pub const UNSEEN: Self = Self { interval: 0.5, is_fine: false };
    /// Each with the height in pixels below which it applies: there, a limb moves by about a pixel between poses.
    const BY_SIZE: [(f32, Self); 2] =
        [(20.0, Self { interval: 1.0 / 15.0, is_fine: false }), (48.0, Self { interval: 1.0 / 30.0, is_fine: true })];
}

/// The root viewport's camera on this frame.
pub struct Eye {
    pub viewport: InstanceId,
    from_world: Affine3A,
    /// Of the cone around the picture.
    sin_cos: (f32, f32),
    /// Of something a metre tall, a metre away.
    pixels: f32,
}

impl Eye {
    /// `None` unless there is one plain perspective view.
    pub fn of(viewport: &Gd<Viewport>) -> Option<Self> {
        let camera =
            viewport.get_camera_3d().filter(|camera| camera.get_projection() == ProjectionType::PERSPECTIVE)?;
        // A headset's view is wider and finer than its camera node says.
        let (size, tangent) = match viewport.is_using_xr() {
            true => (Vector2::splat(2200.0), 1.4),
            false => (
                viewport.get_visible_rect().size * viewport.get_final_transform().scale(),
                (0.5 * camera.get_fov().to_radians()).tan(),
            ),
        };
        let half_angle = (tangent * size.length() / size.x.min(size.y).max(1.0)).atan();
        let from_world = camera.get_camera_transform().plain().inverse();
        // A headless window is tiny, and nobody is looking at it.
        Some(Self {
            viewport: viewport.instance_id(),
            from_world,
            sin_cos: half_angle.sin_cos(),
            pixels: 0.5 * size.y.max(720.0) / tangent,
        })
    }

    /// For a dancer of a height, with its hips at a point of the world.
    pub fn detail(&self, hips: Vec3A, height: f32, bias: f32) -> Detail {
        let (at, (sin, cos)) = (self.from_world.transform_point3a(hips), self.sin_cos);
        if at.x.hypot(at.y) * cos + at.z * sin > SHADOW_REACH * height {
            return Detail::UNSEEN;
        }
        let pixels = height * self.pixels / (at.length() * bias);
        Detail::BY_SIZE.into_iter().find(|tier| pixels < tier.0).map_or(Detail::FULL, |tier| tier.1)
    }
}
