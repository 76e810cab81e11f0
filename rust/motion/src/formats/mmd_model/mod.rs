//! Reads MMD's models: PMX, PMD and text `.x`. All three give the same `MmdModel`, with every index in range.

mod file;
mod mend;
mod parts;
mod pmd;
mod pmx;
mod x;

pub use parts::*;

use crate::problem::Severity;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    #[default]
    Pmx,
    Pmd,
    /// DirectX's format, in which MMD's accessories come.
    X,
}

impl Format {
    /// The fourth byte of a PMX is not checked, since some authors change it to keep editors out.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [b'P', b'M', b'X', ..] => Some(Self::Pmx),
            [b'P', b'm', b'd', ..] => Some(Self::Pmd),
            _ => x::is_x(bytes).then_some(Self::X),
        }
    }
}

/// Lengths are in MMD units. All but the physics is in the dancer's axes.
#[derive(Debug, Default)]
pub struct MmdModel {
    pub format: Format,
    pub name: String,
    pub comment: String,
    pub vertices: Vec<Vertex>,
    /// In the order in which they are drawn.
    pub materials: Vec<ModelMaterial>,
    pub bones: Vec<ModelBone>,
    pub morphs: Vec<Morph>,
    pub bodies: Vec<RigidBody>,
    pub joints: Vec<BodyJoint>,
    /// What was mended or left out, each with its place in the file.
    pub problems: Vec<(Severity, String)>,
}

/// Fails only if the mesh or the bones cannot be read. The message starts with the place in the file.
pub fn read(bytes: &[u8]) -> Result<MmdModel, String> {
    match Format::of(bytes) {
        Some(Format::Pmx) => pmx::read(bytes),
        Some(Format::Pmd) => pmd::read(bytes),
        Some(Format::X) => x::read(bytes),
        None => Err("byte 0: this is not a PMX or PMD model".into()),
    }
}
