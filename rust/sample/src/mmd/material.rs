//! Materials. Colours are gamma values.

use glam::{Vec3, Vec4};

#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub name: String,
    pub diffuse: Vec4,
    pub specular: Vec3,
    pub specular_power: f32,
    pub ambient: Vec3,
    pub double_sided: bool,
    pub ground_shadow: bool,
    pub casts_shadow: bool,
    pub receives_shadow: bool,
    pub edge: bool,
    /// This flag and the next two belong to PMX 2.1.
    pub vertex_color: bool,
    pub draws_points: bool,
    pub draws_lines: bool,
    pub edge_color: Vec4,
    pub edge_size: f32,
    pub texture: i32,
    pub sphere: i32,
    pub sphere_mode: SphereMode,
    pub toon: Toon,
    pub memo: String,
    /// How many of the model's indices it draws, after those of the materials before it.
    pub index_count: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SphereMode {
    #[default]
    Off = 0,
    Multiply = 1,
    Add = 2,
    SubTexture = 3,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Toon {
    #[default]
    None,
    Texture(i32),
    /// One of MMD's own ten: 0 is `toon01.bmp`.
    Shared(u8),
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            diffuse: Vec4::ONE,
            specular: Vec3::ZERO,
            specular_power: 5.0,
            ambient: Vec3::splat(0.4),
            double_sided: false,
            ground_shadow: true,
            casts_shadow: true,
            receives_shadow: true,
            edge: false,
            vertex_color: false,
            draws_points: false,
            draws_lines: false,
            edge_color: Vec4::W,
            edge_size: 1.0,
            texture: -1,
            sphere: -1,
            sphere_mode: SphereMode::Off,
            toon: Toon::None,
            memo: String::new(),
            index_count: 0,
        }
    }
}
