//! The avatar's materials, apart from how each VRM version spells them.

use glam::{Vec3, Vec4, vec3, vec4};
use serde_json::{Value, json};

use super::palette::{Palette, blush_texture, sheen_texture};
use crate::model::gltf::{Gltf, matt_material, unlit_material};
use crate::model::paint::enlarged;

/// In linear colour, as are all factors here.
pub const BLUSH_AT_REST: Vec4 = vec4(1.0, 0.22, 0.28, 0.45);
pub const BLUSH_IN_FULL: Vec4 = vec4(1.0, 0.12, 0.2, 1.0);

/// In metres.
pub const OUTLINE_WIDTH: f32 = 0.0022;
/// The index of the matcap that puts a ring of light on the hair.
const SHEEN_TEXTURE: usize = 3;

/// In the file's order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Material {
    Skin,
    Hair,
    Outfit,
    Features,
    Iris,
    Blush,
}

impl Material {
    pub const ALL: [Self; 6] = [Self::Skin, Self::Hair, Self::Outfit, Self::Features, Self::Iris, Self::Blush];

    /// Adds the textures in the order that `texture` counts them.
    pub fn add_textures(gltf: &mut Gltf, palette: &Palette, is_heavy: bool) {
        let textures = [
            ("swatches", palette.swatches(), 2048),
            ("iris", palette.iris(), 1024),
            ("blush", blush_texture(), 1024),
            ("sheen", sheen_texture(), 1024),
        ];
        for (name, png, heavy_size) in textures {
            gltf.texture(name, &if is_heavy { enlarged(&png, heavy_size) } else { png });
        }
    }

    pub fn name(self) -> String {
        format!("{self:?}")
    }

    pub fn texture(self) -> usize {
        match self {
            Self::Iris => 1,
            Self::Blush => 2,
            _ => 0,
        }
    }

    /// The drawn parts of the face take no shade and no outline, so that they read from any angle.
    pub fn is_lit(self) -> bool {
        matches!(self, Self::Skin | Self::Hair | Self::Outfit)
    }

    pub fn is_double_sided(self) -> bool {
        matches!(self, Self::Hair | Self::Outfit)
    }

    pub fn matcap(self) -> Option<usize> {
        (self == Self::Hair).then_some(SHEEN_TEXTURE)
    }

    /// It multiplies the shaded surface, so that each part's line is a darker tone of its own colour.
    pub fn outline_color(self) -> Vec3 {
        if self == Self::Skin { vec3(0.4, 0.16, 0.16) } else { vec3(0.16, 0.12, 0.22) }
    }

    pub fn base_color(self) -> Vec4 {
        if self == Self::Blush { BLUSH_AT_REST } else { Vec4::ONE }
    }

    /// MToon's colour on the side away from the light.
    pub fn shade_color(self) -> Vec3 {
        let tint = match self {
            Self::Skin => vec3(0.88, 0.56, 0.54),
            Self::Hair | Self::Outfit => vec3(0.46, 0.4, 0.62),
            _ => Vec3::ONE,
        };
        self.base_color().truncate() * tint
    }

    pub fn to_gltf(self) -> Value {
        let mut material = if self.is_lit() {
            matt_material(&self.name(), self.texture(), 0.0)
        } else {
            unlit_material(&self.name(), self.texture())
        };
        material["pbrMetallicRoughness"]["baseColorFactor"] = json!(self.base_color().to_array());
        material["doubleSided"] = self.is_double_sided().into();
        if self == Self::Blush {
            material["alphaMode"] = "BLEND".into();
        }
        material
    }
}
