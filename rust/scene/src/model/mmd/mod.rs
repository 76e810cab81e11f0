//! Turns a PMX, PMD or `.x` model into all that the engine needs to show it.

mod alpha;
mod credits;
mod materials;
mod meshes;
mod morphs;
mod textures;
mod toons;
mod uv_morphs;

use glam::Vec3A;
use odori_motion::METRES_PER_UNIT;
use odori_motion::avatar::mmd::MmdDescription;
use odori_motion::avatar::{AvatarDescription, BlendShape, Surface};
use odori_motion::formats::mmd_model::{self, Format, MmdModel};
use odori_motion::pose::rigid_bodies::let_hang;
use odori_motion::problem::Severity;
use serde::{Deserialize, Serialize};

pub use materials::MmdMaterial;
pub use meshes::{MmdMesh, MmdSurface};
pub use textures::{texture_paths, textures_of};
pub use uv_morphs::UV_MORPH_TABLE_WIDTH;

use super::compiler::{Compiled, Compiler};
use crate::progress;
use crate::texture::Texture;
use alpha::AlphaMap;
use textures::TextureFiles;

#[derive(Serialize, Deserialize)]
pub struct CompiledMmd {
    /// Its meshes and materials are in the order of those below.
    pub description: AvatarDescription,
    pub meshes: Vec<MmdMesh>,
    pub materials: Vec<MmdMaterial>,
    pub textures: Vec<Texture>,
    pub problems: Vec<(Severity, String)>,
}

impl CompiledMmd {
    /// An estimate of the memory that the model takes once loaded.
    pub fn loaded_bytes(&self) -> u64 {
        let textures = self.textures.iter().map(|texture| texture.data.len() as u64);
        textures.chain(self.meshes.iter().map(MmdMesh::bytes)).sum()
    }
}

impl Compiled for CompiledMmd {
    fn textures_mut(&mut self) -> impl Iterator<Item = &mut Texture> {
        self.textures.iter_mut()
    }
}

pub fn is_mmd_model(bytes: &[u8]) -> bool {
    Format::of(bytes).is_some()
}

/// `read_beside` reads a file that the model refers to. A texture that cannot be used is only a warning.
pub fn compile(
    bytes: &[u8],
    read_beside: &dyn Fn(&str) -> Result<Vec<u8>, String>,
    compiler: Compiler,
) -> Result<CompiledMmd, String> {
    progress::stage(0.2);
    let model = mmd_model::read(bytes)?;
    let files = TextureFiles::read(&model, &compiler.settings.limits, read_beside)?;
    let content: Vec<_> = std::iter::once(bytes).chain(files.content()).collect();
    compiler.cached(&content, || compile_anew(model, &files, compiler))
}

fn compile_anew(mut model: MmdModel, files: &TextureFiles, compiler: Compiler) -> Result<CompiledMmd, String> {
    let mut problems = std::mem::take(&mut model.problems);
    let uv_morphs = uv_morphs::by_material(&model, &mut problems);
    let meshes = meshes::split(&model, &uv_morphs, &compiler.settings.limits)?;
    let mut textures = files.compile(&model, compiler)?;
    let materials = materials::read(&model, uv_morphs, &mut textures);

    progress::stage(0.85);
    let mut description = describe(&model, &meshes, &materials);
    morphs::add_expressions(&model, &meshes, &materials, &mut description)?;
    let in_bone = |vertex: &mmd_model::Vertex| {
        let bone = vertex.heaviest_bone();
        Some((bone, Vec3A::from(vertex.position - model.bones.get(bone)?.position) * METRES_PER_UNIT))
    };
    description.measure_skin(&model.vertices.iter().filter_map(in_bone).collect::<Vec<_>>());
    let_hang(&mut description);

    problems.extend(textures.warnings.into_iter().map(|warning| (Severity::Warning, warning)));
    Ok(CompiledMmd { description, meshes, materials, textures: textures.list, problems })
}

fn describe(model: &MmdModel, meshes: &[MmdMesh], materials: &[MmdMaterial]) -> AvatarDescription {
    let mmd = MmdDescription {
        bones: model.bones.clone(),
        bodies: model.bodies.clone(),
        joints: model.joints.clone(),
        hanging: Vec::new(),
    };
    let mut description = AvatarDescription {
        skeleton: mmd.skeleton(),
        materials: materials.iter().map(|material| material.description.clone()).collect(),
        meta: Some(credits::meta_of(model)),
        mmd: Some(mmd),
        ..AvatarDescription::default()
    };
    for (number, mesh) in meshes.iter().enumerate() {
        description.meshes.push(mesh.name.clone());
        for (index, surface) in (0..).zip(&mesh.surfaces) {
            description.materials[surface.material].surfaces.push(Surface { mesh: number, index });
        }
        for (index, shape) in (0..).zip(&mesh.shapes) {
            description.blend_shapes.push(BlendShape { name: shape.name.clone(), mesh: number, index });
        }
    }
    description
}
