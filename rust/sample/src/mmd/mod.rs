//! Writes PMX and PMD files. Values are in MMD's own left-handed axes and units, and angles in radians.
//!
//! An index of −1 means none. Nothing is validated, so that tests can write broken files.

mod bone;
mod material;
mod morph;
mod physics;
mod pmd;
mod pmx;
mod vertex;
mod writer;

pub use bone::{Append, Bone, Ik, IkLink};
pub use material::{Material, SphereMode, Toon};
pub use morph::{BoneOffset, Impulse, MaterialOffset, MaterialOperation, Morph, Offsets, Panel};
pub use physics::{Body, BodyMode, Joint, Shape};
pub use pmx::{IndexSizes, Layout, TextEncoding, Version};
pub use vertex::{Skin, Vertex};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub name: String,
    pub comment: String,
    pub vertices: Vec<Vertex>,
    /// Three for each triangle. MMD's front faces are clockwise, so (b − a) × (c − a) points out of them.
    pub indices: Vec<i32>,
    /// Paths from the model's folder.
    pub textures: Vec<String>,
    pub materials: Vec<Material>,
    pub bones: Vec<Bone>,
    pub morphs: Vec<Morph>,
    pub bodies: Vec<Body>,
    pub joints: Vec<Joint>,
}

/// Each lookup gives the index of the first item of that name, and panics if there is none.
impl Model {
    pub fn bone(&self, name: &str) -> i32 {
        index_of(self.bones.iter().map(|bone| &bone.name), name)
    }

    pub fn material(&self, name: &str) -> i32 {
        index_of(self.materials.iter().map(|material| &material.name), name)
    }

    pub fn morph(&self, name: &str) -> i32 {
        index_of(self.morphs.iter().map(|morph| &morph.name), name)
    }

    pub fn body(&self, name: &str) -> i32 {
        index_of(self.bodies.iter().map(|body| &body.name), name)
    }

    pub fn bone_mut(&mut self, name: &str) -> &mut Bone {
        let index = self.bone(name);
        &mut self.bones[index as usize]
    }

    /// Returns the new bone's index.
    pub fn add_bone(&mut self, bone: Bone) -> i32 {
        self.bones.push(bone);
        self.bones.len() as i32 - 1
    }

    /// Returns the new body's index.
    pub fn add_body(&mut self, body: Body) -> i32 {
        self.bodies.push(body);
        self.bodies.len() as i32 - 1
    }
}

fn index_of<'a>(mut names: impl Iterator<Item = &'a String>, name: &str) -> i32 {
    names.position(|candidate| candidate == name).unwrap_or_else(|| panic!("nothing is named {name}")) as i32
}
