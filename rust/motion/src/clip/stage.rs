//! A motion's camera and light at a time.

use glam::{EulerRot, Quat, Vec3};

use crate::METRES_PER_UNIT;
use crate::clip::frame_at;
use crate::clip::{Clip, LightKey, Track};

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

/// The keys before and after a frame, the progress between them from 0 to 1, and their distance in frames.
fn around<T>(track: &Track<T>, frame: f32) -> Option<(&T, &T, f32, f32)> {
    let keys = track.keys();
    let next = keys.partition_point(|key| key.0 <= frame);
    let ((start, from), (end, to)) = (keys.get(next.saturating_sub(1))?, keys.get(next).or(keys.last())?);
    Some((from, to, if end > start { (frame - start) / (end - start) } else { 0.0 }, end - start))
}

/// Samples the camera track, if it has keys. `scale` is 1 for a dancer of MMD's own size.
pub fn camera_at(clip: &Clip, seconds: f64, scale: f32) -> Option<CameraPose> {
    let (from, to, progress, frames) = around(&clip.camera, frame_at(seconds))?;
    // Keys one frame apart are a cut, which a faster display must not turn into a whip pan.
    let is_cut = frames < 1.5 * clip.camera_frame;
    let [x, y, z, angle, distance, fov] = to.curves.map(|curve| if is_cut { 0.0 } else { curve.ease(progress) });
    let metres = METRES_PER_UNIT * scale;
    let target = from.target + (to.target - from.target) * Vec3::new(x, y, z);
    let (euler, distance) =
        (from.euler.lerp(to.euler, angle), from.distance + (to.distance - from.distance) * distance);
    let fov_degrees = (from.fov_degrees + (to.fov_degrees - from.fov_degrees) * fov).clamp(1.0, 179.0);
    let rotation = Quat::from_euler(EulerRot::YXZ, euler.y, euler.x, euler.z);
    let size =
        from.orthographic.then(|| (2.0 * (distance * metres).abs() * (0.5 * fov_degrees.to_radians()).tan()).max(1e-3));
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
    let (from, to, progress, _) = around(&clip.light, frame_at(seconds))?;
    Some(LightKey {
        color: from.color.lerp(to.color, progress),
        direction: from.direction.lerp(to.direction, progress),
    })
}
