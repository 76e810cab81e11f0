//! The slow part of a glTF's load: its textures and its avatar's meshes, made in parallel.

use serde::{Deserialize, Serialize};

use super::compiler::{Compiled, Compiler};
use super::container::Gltf;
use super::meshes::{self, Primitive};
use super::{images, index, items};
use crate::texture::{ImageFormat, Pixels, Texture, TextureSettings, Usage};

/// Each list is in the file's order, and has `None` for what is left to Godot's importer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CompiledGltf {
    pub textures: Vec<Option<Texture>>,
    pub meshes: Vec<Option<Vec<Primitive>>>,
}

enum Part {
    Mesh(Option<Vec<Primitive>>),
    Texture(Option<Texture>),
}

impl CompiledGltf {
    pub(super) fn new(gltf: &Gltf, wants_thumbnail: bool, compiler: Compiler) -> Result<Self, String> {
        let text = gltf.json.to_string();
        compiler.cached(&[text.as_bytes(), &gltf.binary, &[wants_thumbnail.into()]], || {
            let (usages, mesh_count) = (images::usages(&gltf.json, wants_thumbnail), items(&gltf.json["meshes"]).len());
            let (settings, decode) = (compiler.settings.textures, compiler.decode);
            let texture = |image: usize| {
                let Some(usage) = usages[image] else { return blank() };
                let bytes = gltf.view(index(&gltf.json["images"][image]["bufferView"])?)?;
                Some(Texture::new(ImageFormat::of(bytes)?.decode(bytes, decode)?, usage, settings))
            };
            let make = |part: usize| match part.checked_sub(mesh_count) {
                Some(image) => Part::Texture(texture(image)),
                None => Part::Mesh(meshes::read(gltf, part)),
            };
            let mut compiled = Self::default();
            for part in compiler.parallel().map(mesh_count + usages.len(), [0.1, 0.7], make)? {
                match part {
                    Part::Mesh(mesh) => compiled.meshes.push(mesh),
                    Part::Texture(texture) => compiled.textures.push(texture),
                }
            }
            Ok(compiled)
        })
    }

    pub fn texture_bytes(&self) -> u64 {
        self.textures.iter().flatten().map(|texture| texture.data.len() as u64).sum()
    }
}

impl Compiled for CompiledGltf {
    fn textures_mut(&mut self) -> impl Iterator<Item = &mut Texture> {
        self.textures.iter_mut().flatten()
    }
}

fn blank() -> Option<Texture> {
    Some(Texture::new(Pixels::new(1, 1, vec![u8::MAX; 4])?, Usage::Exact, TextureSettings::default()))
}
