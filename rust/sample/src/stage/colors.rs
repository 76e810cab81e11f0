//! The stage's colours.

use crate::model::paint::{bands, fade, rgb, swatch_texture};

/// The columns of the swatch texture.
#[derive(Clone, Copy)]
pub enum Swatch {
    PaleTile,
    DeepTile,
    Rim,
    Riser,
    Sky,
    Rainbow,
    Cloud,
    Starlight,
    Pink,
    Mint,
    Lemon,
}

pub const SWEETS: [Swatch; 3] = [Swatch::Pink, Swatch::Mint, Swatch::Lemon];

impl From<Swatch> for usize {
    fn from(swatch: Swatch) -> Self {
        swatch as usize
    }
}

pub fn swatches() -> Vec<u8> {
    let between = |from, to| fade(rgb(from), rgb(to));
    let sky = [(0.0, 0x17153F), (0.45, 0x2B2A6E), (0.72, 0x54449B), (0.88, 0x9A66B5), (1.0, 0xEE9BB8)];
    let rainbow = [0xFF8FA8, 0xFFB98A, 0xFFEB99, 0x9EE6B8, 0x8CCBF7, 0xB49CF2];
    let stripes: Vec<_> = rainbow.iter().enumerate().map(|(at, &color)| (at as f32 / 6.0, rgb(color))).collect();
    // In the order of `Swatch`.
    swatch_texture(&[
        between(0xCDB4EC, 0x9480D2),
        between(0xB79BE0, 0x7A68BE),
        between(0xFFF1F4, 0xFFE2EC),
        between(0xF29CC0, 0xC873AE),
        sky.map(|(position, color)| (position, rgb(color))).into(),
        bands(&stripes),
        between(0xFFF6FB, 0xD5BDF0),
        between(0xFFF8D0, 0xFFD772),
        between(0xFFA9C6, 0xF77CA8),
        between(0xA8F0DC, 0x6BD1C4),
        between(0xFFF0A8, 0xFFD06B),
    ])
}
