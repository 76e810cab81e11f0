//! Vertices and their skin weights.

use glam::{Vec2, Vec3, Vec4};

#[derive(Clone, Debug, PartialEq)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    /// The layout says how many of these are written.
    pub additional_uvs: [Vec4; 4],
    pub skin: Skin,
    /// Multiplies the material's edge size.
    pub edge_scale: f32,
}

/// With two bones, `weight` is the first one's and the second has the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skin {
    Bdef1 { bone: i32 },
    Bdef2 { bones: [i32; 2], weight: f32 },
    Bdef4 { bones: [i32; 4], weights: [f32; 4] },
    Sdef { bones: [i32; 2], weight: f32, center: Vec3, r0: Vec3, r1: Vec3 },
    Qdef { bones: [i32; 4], weights: [f32; 4] },
}

impl Default for Vertex {
    fn default() -> Self {
        Self {
            position: Vec3::ZERO,
            normal: Vec3::NEG_Z,
            uv: Vec2::ZERO,
            additional_uvs: [Vec4::ZERO; 4],
            skin: Skin::default(),
            edge_scale: 1.0,
        }
    }
}

impl Default for Skin {
    fn default() -> Self {
        Self::Bdef1 { bone: 0 }
    }
}

impl Skin {
    /// Each bone with its weight, in the file's order.
    pub fn influences(&self) -> Vec<(i32, f32)> {
        match *self {
            Self::Bdef1 { bone } => vec![(bone, 1.0)],
            Self::Bdef2 { bones, weight } | Self::Sdef { bones, weight, .. } => {
                vec![(bones[0], weight), (bones[1], 1.0 - weight)]
            }
            Self::Bdef4 { bones, weights } | Self::Qdef { bones, weights } => bones.into_iter().zip(weights).collect(),
        }
    }
}
