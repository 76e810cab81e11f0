//! The camera's shots, and the light.

use super::timeline::frame;
use crate::music::BEATS;
use crate::vmd::{CameraKey, Curve, LightKey};

const METRES_PER_UNIT: f32 = 0.08;
/// Eases only a little, so that the camera is already moving after a cut.
const GLIDE: Curve = [40, 20, 80, 120];

/// The height looked at, the distance, then in degrees the bearing from the front, the elevation and the field of view.
#[derive(Clone, Copy)]
struct View(f32, f32, f32, f32, u32);

/// Each shot moves through its views, and cuts to the next on a bar.
const SHOTS: [&[(f32, View)]; 8] = [
    &[
        (0.0, View(1.25, 6.8, 0.0, 7.0, 36)),
        (5.0, View(1.08, 2.3, -6.0, 2.0, 30)),
        (8.0, View(1.1, 2.1, -9.0, 2.0, 30)),
    ],
    &[
        (8.0, View(0.85, 4.7, 14.0, 6.0, 32)),
        (16.0, View(0.85, 4.4, -14.0, 4.0, 32)),
        (24.0, View(0.82, 3.6, 4.0, 2.0, 32)),
    ],
    &[
        (24.0, View(0.8, 3.4, 20.0, 1.0, 32)),
        (29.0, View(1.08, 2.1, 6.0, 2.0, 30)),
        (32.0, View(1.1, 2.0, -6.0, 3.0, 30)),
    ],
    &[(32.0, View(0.8, 4.8, -24.0, 18.0, 32)), (40.0, View(0.8, 3.8, 16.0, 8.0, 32))],
    &[(40.0, View(0.85, 3.2, -20.0, -2.0, 40)), (48.0, View(0.85, 3.2, 20.0, 0.0, 40))],
    &[(48.0, View(1.12, 2.0, 10.0, 4.0, 32)), (56.0, View(1.05, 2.7, -12.0, 2.0, 32))],
    &[
        (56.0, View(0.85, 4.0, 0.0, 2.0, 34)),
        (62.0, View(1.0, 5.0, 0.0, 4.0, 34)),
        (68.0, View(0.9, 4.2, 0.0, 2.0, 34)),
    ],
    &[
        (68.0, View(1.15, 1.7, -6.0, 1.0, 30)),
        (69.5, View(1.13, 1.85, -4.0, 1.0, 30)),
        (BEATS, View(1.05, 5.2, 0.0, 4.0, 34)),
    ],
];

pub fn cameras() -> Vec<CameraKey> {
    let mut keys: Vec<CameraKey> = Vec::new();
    for shot in SHOTS {
        // A cut is two keys one frame apart.
        if let Some(outgoing) = keys.last_mut() {
            outgoing.frame -= 1;
        }
        keys.extend(shot.iter().map(|&(beat, View(height, distance, bearing, elevation, fov_degrees))| CameraKey {
            frame: frame(beat),
            distance: -distance / METRES_PER_UNIT,
            target: [0.0, height / METRES_PER_UNIT, 0.0],
            euler: [-elevation.to_radians(), bearing.to_radians(), 0.0],
            curves: [GLIDE; 6],
            fov_degrees,
            orthographic: false,
        }));
    }
    keys
}

/// Cool for the opening and the turn, warm for the chorus. MMD's usual brightness is 0.6.
pub fn lights() -> Vec<LightKey> {
    [
        (0.0, [0.42, 0.42, 0.55], -0.5),
        (4.0, [0.6, 0.6, 0.6], -0.4),
        (32.0, [0.6, 0.6, 0.6], -0.4),
        (39.0, [0.46, 0.48, 0.64], 0.4),
        (40.0, [0.66, 0.6, 0.58], 0.4),
        (BEATS, [0.66, 0.6, 0.6], -0.3),
    ]
    .map(|(beat, color, sideways)| LightKey { frame: frame(beat), color, direction: [sideways, -0.8, 0.8] })
    .into()
}
