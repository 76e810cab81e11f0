//! A scene's sky, floor and light.

use glam::{EulerRot, Quat};

/// In sRGB.
pub type Rgb = [u8; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backdrop {
    Sky,
    Color,
    Transparent,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    pub backdrop: Backdrop,
    pub backdrop_color: Rgb,
    pub sky_color: Rgb,
    pub horizon_color: Rgb,
    pub has_floor: bool,
    pub floor_color: Rgb,
    pub light_color: Rgb,
    pub light_energy: f32,
    /// In degrees, as is the azimuth.
    pub light_elevation: f32,
    pub light_azimuth: f32,
    pub ambient_color: Rgb,
    pub ambient_energy: f32,
    pub has_shadows: bool,
    pub bloom: f32,
}

impl Default for Look {
    /// Toon skin shows its own colour where the two lights add up to 1.
    fn default() -> Self {
        Self {
            backdrop: Backdrop::Sky,
            backdrop_color: [0x00, 0xb1, 0x40],
            sky_color: [0x5b, 0x9b, 0xe6],
            horizon_color: [0xe3, 0xed, 0xf7],
            has_floor: true,
            floor_color: [0xee, 0xf0, 0xf8],
            light_color: [0xff, 0xf7, 0xeb],
            light_energy: 0.65,
            light_elevation: 35.0,
            light_azimuth: 25.0,
            ambient_color: [0xff, 0xf2, 0xfa],
            ambient_energy: 0.35,
            has_shadows: true,
            bloom: 0.0,
        }
    }
}

impl Look {
    /// The rotation of a light that shines along its own −Z.
    pub fn light_rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.light_azimuth.to_radians(), -self.light_elevation.to_radians(), 0.0)
    }
}

pub(super) fn parse_color(text: &str) -> Option<Rgb> {
    let digits = text.trim().trim_start_matches('#');
    if digits.len() != 6 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    let [_, r, g, b] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some([r, g, b])
}
