//! The character's meshes, in design space. Paired parts are drawn for the left side and mirrored.

pub mod face;
pub mod hair;
pub mod head;
pub mod skirt;

mod limbs;
mod skinning;
mod torso;

use super::bones::{Bones, Side};
use super::materials::Material;
use super::proportions::Region;
use crate::model::mesh::Mesh;

pub struct Part {
    pub material: Material,
    pub region: Region,
    pub mesh: Mesh,
}

/// Everything that has no morph targets.
pub fn body(bones: &Bones) -> Vec<Part> {
    let mut parts = vec![skirt::skirt(bones)];
    parts.extend(torso::torso(bones));
    parts.extend(hair::hair(bones));
    for side in Side::BOTH {
        parts.extend(limbs::arm(bones, side));
        parts.extend(limbs::leg(bones, side));
    }
    parts
}

impl Part {
    fn new(material: Material, region: Region, mesh: Mesh) -> Self {
        Self { material, region, mesh }
    }

    fn plain(material: Material, mesh: Mesh) -> Self {
        Self::new(material, Region::Plain, mesh)
    }
}
