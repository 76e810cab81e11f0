//! Finds, checks and decodes an MMD model's textures, each once.

use indexmap::{IndexMap, IndexSet};
use odori_motion::formats::mmd_model::{self, MmdModel, ToonRamp};

use super::{AlphaMap, toons};
use crate::limits::{Limits, too_large};
use crate::model::Compiler;
use crate::model::embed::{check_total_pixels, checked_pixels};
use crate::texture::{ImageFormat, Pixels, Texture, Usage};

const BMP_COMPRESSION_AT: usize = 30;

/// A path as it is searched for beside the model. Authors leave in paths of their own disks, where only the name counts.
fn relative(path: &str) -> String {
    let path = path.replace('\\', "/");
    let is_absolute = path.starts_with('/') || path.contains(':');
    if is_absolute { path.rsplit(['/', ':']).next().unwrap_or_default().into() } else { path }
}

/// Every file that a model's file may read, relative to its folder. A damaged model reads none.
pub fn texture_paths(bytes: &[u8]) -> IndexSet<String> {
    textures_of(&mmd_model::read(bytes).unwrap_or_default())
}

pub fn textures_of(model: &MmdModel) -> IndexSet<String> {
    usages(model).into_keys().collect()
}

/// What each texture is for, by its relative path.
fn usages(model: &MmdModel) -> IndexMap<String, Usage> {
    let mut usages = IndexMap::new();
    for material in &model.materials {
        let toon = if let ToonRamp::File(path) = &material.toon { Some(path) } else { None };
        let sphere = material.sphere.as_ref().map(|sphere| &sphere.0);
        for (path, usage) in [(material.texture.as_ref(), Usage::Color), (sphere, Usage::Opaque), (toon, Usage::Exact)]
        {
            if let Some(path) = path {
                let known = usages.entry(relative(path)).or_insert(usage);
                *known = usage.max(*known);
            }
        }
    }
    usages
}

/// A model's texture files, which have been read and checked.
pub struct TextureFiles(IndexMap<String, Source>);

enum Source {
    File(ImageFormat, Vec<u8>),
    /// One of MMD's own toon ramps, whose file a model need not bring.
    SharedToon(u8),
    Unusable(String),
}

/// A model's textures, each with its alpha unless that is solid.
#[derive(Default)]
pub struct Textures {
    pub list: Vec<Texture>,
    alphas: Vec<Option<AlphaMap>>,
    by_path: IndexMap<String, usize>,
    shared_toons: [Option<usize>; 10],
    pub warnings: Vec<String>,
}

impl TextureFiles {
    /// Fails only if the textures would take too much memory.
    pub fn read(
        model: &MmdModel,
        limits: &Limits,
        read_beside: &dyn Fn(&str) -> Result<Vec<u8>, String>,
    ) -> Result<Self, String> {
        let (mut sources, mut total_pixels, mut total_bytes) = (IndexMap::new(), 0, 0);
        for path in textures_of(model) {
            let source = match (read_beside(&path), toons::number_of(&path)) {
                (Ok(bytes), _) => match check(&bytes, limits) {
                    Ok((format, pixels)) => {
                        total_pixels += pixels as u64;
                        total_bytes += bytes.len() as u64;
                        Source::File(format, bytes)
                    }
                    Err(cause) => Source::Unusable(cause),
                },
                (Err(_), Some(number)) => Source::SharedToon(number),
                (Err(cause), None) => Source::Unusable(cause),
            };
            check_total_pixels(total_pixels, limits)?;
            if total_bytes / 2 > limits.inflated_bytes {
                return Err(format!("with its textures {}", too_large(limits.inflated_bytes, "inflated_size_mb")));
            }
            sources.insert(path, source);
        }
        Ok(Self(sources))
    }

    /// The bytes that stand for each texture in a cache's key.
    pub fn content(&self) -> impl Iterator<Item = &[u8]> {
        self.0.values().map(|source| match source {
            Source::File(_, bytes) => bytes,
            Source::SharedToon(number) => std::slice::from_ref(number),
            Source::Unusable(cause) => cause.as_bytes(),
        })
    }

    /// The only error is cancellation.
    pub fn compile(&self, model: &MmdModel, compiler: Compiler) -> Result<Textures, String> {
        let (usages, settings, decode) = (usages(model), compiler.settings.textures, compiler.decode);
        let compiled = compiler.parallel().map(self.0.len(), [0.2, 0.7], |index| {
            let (path, Source::File(format, bytes)) = self.0.get_index(index)? else { return None };
            let mut pixels = format.decode(bytes, decode)?;
            // A 32-bit BMP whose fourth byte is always 0 uses that as padding.
            if *format == ImageFormat::Bmp && pixels.alphas().all(|alpha| alpha == 0) {
                pixels.make_opaque();
            }
            let alphas = AlphaMap::of(&pixels);
            Some((Texture::new(pixels, usages[path], settings), alphas))
        })?;

        let mut textures = Textures::default();
        for ((path, source), compiled) in self.0.iter().zip(compiled) {
            let found = match (source, compiled) {
                (_, Some((texture, alphas))) => Ok(textures.add(texture, alphas)),
                (Source::SharedToon(number), _) => Ok(textures.shared_toon(*number)),
                (Source::Unusable(cause), _) => Err(cause.as_str()),
                (Source::File(..), None) => Err("it cannot be decoded, so it may be damaged"),
            };
            match found {
                Ok(index) => _ = textures.by_path.insert(path.clone(), index),
                Err(cause) => textures.warnings.push(format!("it is shown without the texture {path}: {cause}")),
            }
        }
        Ok(textures)
    }
}

/// An image's format and its number of pixels. The name says nothing, since `.spa` and `.sph` name a role.
fn check(bytes: &[u8], limits: &Limits) -> Result<(ImageFormat, usize), String> {
    match ImageFormat::of(bytes) {
        Some(ImageFormat::Bmp) if matches!(bytes.get(BMP_COMPRESSION_AT), Some(1 | 2)) => {
            Err("it is a BMP with run-length compression, which Godot cannot decode".into())
        }
        Some(format) => Ok((format, checked_pixels(bytes, limits)?)),
        None => Err("it is not a BMP, TGA, DDS, PNG, JPEG or WebP image".into()),
    }
}

impl Textures {
    /// An index of `list`.
    pub fn find(&self, path: &str) -> Option<usize> {
        self.by_path.get(&relative(path)).copied()
    }

    pub fn alphas(&self, texture: usize) -> Option<&AlphaMap> {
        self.alphas[texture].as_ref()
    }

    pub fn shared_toon(&mut self, number: u8) -> usize {
        if let Some(known) = self.shared_toons[usize::from(number)] {
            return known;
        }
        let ramp = toons::ramp(number);
        let pixels = Pixels::new(1, ramp.len() as u32, ramp.into_flattened()).expect("a ramp is one texel wide");
        let index = self.add(Texture::new(pixels, Usage::Exact, Default::default()), None);
        self.shared_toons[usize::from(number)] = Some(index);
        index
    }

    fn add(&mut self, texture: Texture, alphas: Option<AlphaMap>) -> usize {
        self.list.push(texture);
        self.alphas.push(alphas);
        self.list.len() - 1
    }
}
