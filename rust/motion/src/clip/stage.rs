//! A motion's camera and light at a time.

use glam::{EulerRot, Quat, Vec3};

use crate::METRES_PER_UNIT;
use crate::clip::frame_at;
use crate::clip::{CameraKey, Clip, LightKey, Track};

/// A camera's pose and lens. It looks along its own −Z, and lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraPose {
    pub position: Vec3,
    pub rotation: Quat,
    /// The vertical field of view.
    pub fov_degrees: f32,
    /// The height of the picture, if it is orthographic.
    pub size: Option<f32>,
}

impl Clip {
    /// Keys one frame apart are a cut, which a faster display must not turn into a whip pan.
    pub(super) fn is_camera_cut(&self, frames_apart: f32) -> bool {
        frames_apart < 1.5 * self.camera_frame
    }

    /// The camera's values at a frame, with the curves of the next key.
    pub(super) fn camera_key_at(&self, frame: f32) -> Option<CameraKey> {
        let (from, to, progress, frames) = self.camera.around(frame)?;
        let is_cut = self.is_camera_cut(frames);
        let [x, y, z, angle, distance, fov] = to.curves.map(|curve| if is_cut { 0.0 } else { curve.ease(progress) });
        Some(CameraKey {
            target: from.target + (to.target - from.target) * Vec3::new(x, y, z),
            distance: from.distance + (to.distance - from.distance) * distance,
            euler: from.euler.lerp(to.euler, angle),
            fov_degrees: from.fov_degrees + (to.fov_degrees - from.fov_degrees) * fov,
            orthographic: from.orthographic,
            ..*to
        })
    }
}

impl Track<LightKey> {
    pub fn at(&self, frame: f32) -> Option<LightKey> {
        let (from, to, progress, _) = self.around(frame)?;
        Some(LightKey {
            color: from.color.lerp(to.color, progress),
            direction: from.direction.lerp(to.direction, progress),
        })
    }
}

/// Samples the camera track, if it has keys. `scale` is 1 for a dancer of MMD's own size.
pub fn camera_at(clip: &Clip, seconds: f64, scale: f32) -> Option<CameraPose> {
    let CameraKey { target, distance, euler, fov_degrees, orthographic, .. } = clip.camera_key_at(frame_at(seconds))?;
    let (metres, fov_degrees) = (METRES_PER_UNIT * scale, fov_degrees.clamp(1.0, 179.0));
    let rotation = Quat::from_euler(EulerRot::YXZ, euler.y, euler.x, euler.z);
    let size =
        orthographic.then(|| (2.0 * (distance * metres).abs() * (0.5 * fov_degrees.to_radians()).tan()).max(1e-3));
    Some(CameraPose { position: (target + rotation * Vec3::Z * -distance) * metres, rotation, fov_degrees, size })
}

/// How far from the camera MMD's self-shadow reaches, in metres. `None` while a key has it switched off.
pub fn shadow_reach_at(clip: &Clip, seconds: f64) -> Option<f32> {
    const DEFAULT_RANGE: f32 = 8875.0;
    const DEFAULT_METRES: f32 = 14.0;
    let (mode, range) = clip.shadow.step(frame_at(seconds)).map_or((1, DEFAULT_RANGE), |key| (key.mode, key.range));
    let reach = DEFAULT_METRES * (10_000.0 - DEFAULT_RANGE) / (10_000.0 - range).max(1.0);
    (mode != 0).then_some(reach.clamp(4.0, 100.0))
}

pub fn light_at(clip: &Clip, seconds: f64) -> Option<LightKey> {
    clip.light.at(frame_at(seconds))
}
