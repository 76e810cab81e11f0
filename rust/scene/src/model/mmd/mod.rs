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

pub use alpha::AlphaMap;
pub use materials::MmdMaterial;
pub use meshes::{MmdMesh, MmdSurface};
pub use textures::{Decode, ImageFormat, texture_paths, textures_of};
pub use uv_morphs::UV_MORPH_TABLE_WIDTH;

use crate::limits::Limits;
use crate::progress;
use textures::Textures;

/// `T` is the engine's texture.
pub struct PreparedMmd<T> {
    /// Its meshes and materials are in the order of those below.
    pub description: AvatarDescription,
    pub meshes: Vec<MmdMesh>,
    pub materials: Vec<MmdMaterial<T>>,
    /// An estimate of the memory that the model takes once loaded.
    pub loaded_bytes: u64,
    pub problems: Vec<(Severity, String)>,
}

pub fn is_mmd_model(bytes: &[u8]) -> bool {
    Format::of(bytes).is_some()
}

/// `read_beside` reads a file that the model refers to. A texture that cannot be used is only a warning.
pub fn prepare<T: Clone>(
    bytes: &[u8],
    limits: &Limits,
    read_beside: &dyn Fn(&str) -> Result<Vec<u8>, String>,
    decode: Decode<T>,
) -> Result<PreparedMmd<T>, String> {
    progress::stage(0.2);
    let mut model = mmd_model::read(bytes)?;
    let mut problems = std::mem::take(&mut model.problems);
    let uv_morphs = uv_morphs::by_material(&model, &mut problems);
    let meshes = meshes::split(&model, &uv_morphs, limits)?;
    let (count, begun) = (textures_of(&model).len(), std::cell::Cell::new(0));
    let read_texture = |path: &str| {
        begun.set(begun.get() + 1);
        progress::stage(0.2 + 0.5 * begun.get() as f32 / count.max(begun.get()) as f32);
        read_beside(path)
    };
    let mut textures = Textures::new(limits, &read_texture, decode);
    let materials = materials::read(&model, uv_morphs, &mut textures)?;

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
    let loaded_bytes = textures.bytes + meshes.iter().map(MmdMesh::bytes).sum::<u64>();
    Ok(PreparedMmd { description, meshes, materials, loaded_bytes, problems })
}

fn describe<T>(model: &MmdModel, meshes: &[MmdMesh], materials: &[MmdMaterial<T>]) -> AvatarDescription {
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
