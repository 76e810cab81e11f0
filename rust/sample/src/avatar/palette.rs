//! The colourings, and the textures painted from them.

use glam::{Vec2, Vec3, vec2};

use crate::model::paint::{bands, fade, png, rgb, swatch_texture};
use crate::model::ramp;

pub struct Palette {
    pub character: &'static str,
    hair: u32,
    hair_tips: u32,
    eyes: u32,
    outfit: u32,
    ribbon: u32,
}

const PALETTES: [Palette; 3] = [
    Palette {
        character: "Momo",
        hair: 0xF58FB0,
        hair_tips: 0xFFC9DC,
        eyes: 0x2FA8D8,
        outfit: 0x3F4C94,
        ribbon: 0xEE4466,
    },
    Palette {
        character: "Sora",
        hair: 0x7FA8EE,
        hair_tips: 0xD9C4FF,
        eyes: 0xA25FE0,
        outfit: 0x5A4394,
        ribbon: 0xFFCB4D,
    },
    Palette {
        character: "Yuzu",
        hair: 0xF5C15E,
        hair_tips: 0xFF9E7A,
        eyes: 0x35B57E,
        outfit: 0x23808C,
        ribbon: 0xFF7052,
    },
];

/// The columns of the swatch texture.
#[derive(Clone, Copy)]
pub enum Swatch {
    Skin,
    Hair,
    Tail,
    Blouse,
    Trim,
    Skirt,
    Ribbon,
    Leg,
    Shoe,
    Gold,
    EyeWhite,
    Lash,
    Brow,
    Lip,
    Mouth,
}

impl From<Swatch> for usize {
    fn from(swatch: Swatch) -> Self {
        swatch as usize
    }
}

impl Palette {
    pub fn numbered(number: usize) -> &'static Self {
        &PALETTES[number % PALETTES.len()]
    }

    pub fn swatches(&self) -> Vec<u8> {
        let [hair, tips, outfit, ribbon] = [self.hair, self.hair_tips, self.outfit, self.ribbon].map(rgb);
        let (skin, white, ink) = (rgb(0xFFE0D2), rgb(0xFCF8FA), rgb(0x3A1F33));
        let (shine, roots) = (hair.lerp(white, 0.55), hair * rgb(0xEBDDEB));
        // In the order of `Swatch`.
        swatch_texture(&[
            fade(skin, skin),
            vec![(0.0, roots), (0.17, hair), (0.2, shine), (0.23, shine), (0.28, hair), (0.5, hair), (1.0, tips)],
            vec![(0.0, roots), (0.2, hair.lerp(white, 0.15)), (0.45, hair), (1.0, tips)],
            fade(white, white),
            bands(&[(0.0, outfit), (0.68, white), (0.82, outfit)]),
            bands(&[(0.0, outfit * 0.75), (0.1, outfit), (0.8, white), (0.85, outfit), (0.89, ribbon), (0.92, outfit)]),
            fade(ribbon * 0.85, ribbon.lerp(white, 0.15)),
            bands(&[
                (0.0, white),
                (0.2, skin),
                (0.4, white),
                (0.42, ribbon),
                (0.44, white),
                (0.455, outfit),
                (0.47, white),
            ]),
            bands(&[(0.0, white), (0.14, outfit), (0.86, white)]),
            fade(rgb(0xFFE98F), rgb(0xFFC93D)),
            vec![(0.0, rgb(0xB9B2DB)), (0.3, rgb(0xCFC9E8)), (0.42, Vec3::ONE), (1.0, Vec3::ONE)],
            fade(ink, ink),
            fade(hair.lerp(ink, 0.55), hair.lerp(ink, 0.55)),
            fade(rgb(0xA5485A), rgb(0xC9707A)),
            vec![(0.0, rgb(0x8E2A48)), (0.45, rgb(0xB8405A)), (0.6, rgb(0xFA8C98)), (1.0, rgb(0xFFA3A8))],
        ])
    }

    pub fn iris(&self) -> Vec<u8> {
        let color = rgb(self.eyes);
        let (deep, pale) = (color * 0.25 + rgb(0x140A24), color.lerp(rgb(0xF0FFF4), 0.65));
        png(128, 128, |uv| {
            let point = uv * 2.0 - 1.0;
            let oval = |center: Vec2, radii: Vec2| ramp(1.08, 0.92, ((point - center) / radii).length());
            deep.lerp(color, ramp(-0.7, 0.35, point.y))
                .lerp(pale, ramp(0.75, 0.2, ((point - vec2(0.0, 0.68)) * vec2(0.85, 1.5)).length()))
                .lerp(deep * 0.8, oval(vec2(0.0, -0.05), vec2(0.4, 0.42)))
                .lerp(deep, ramp(0.82, 0.93, point.length()))
                .lerp(Vec3::ONE, oval(vec2(-0.36, -0.36), vec2(0.3, 0.23)))
                .lerp(Vec3::ONE, oval(vec2(0.42, 0.32), vec2(0.13, 0.1)))
                .extend(1.0)
        })
    }
}

/// A soft spot with three strokes. The material gives it its colour.
pub fn blush_texture() -> Vec<u8> {
    png(64, 64, |uv| {
        let point = uv * 2.0 - 1.0;
        let slant = point.x + point.y * 0.25;
        let from_stroke = (slant - (slant / 0.32).round().clamp(-1.0, 1.0) * 0.32).abs();
        let stroke = ramp(0.07, 0.02, from_stroke) * ramp(0.5, 0.3, point.y.abs());
        Vec3::ONE.extend((ramp(1.0, 0.1, point.length()) * 0.7 + stroke * 0.45).min(1.0))
    })
}

pub fn sheen_texture() -> Vec<u8> {
    png(128, 128, |uv| sheen(uv).extend(1.0))
}

/// A matcap with a thin arc near its top.
pub fn sheen(uv: Vec2) -> Vec3 {
    let point = uv * 2.0 - 1.0;
    let from_arc = (point.y + 0.52 - 0.18 * point.x * point.x).abs();
    Vec3::splat(0.42 * ramp(0.07, 0.04, from_arc) * ramp(0.75, 0.45, point.x.abs()))
}
