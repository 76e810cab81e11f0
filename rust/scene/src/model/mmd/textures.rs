//! Finds, checks and decodes an MMD model's textures, each once.

use std::collections::HashMap;
use std::rc::Rc;

use imagesize::ImageType;
use indexmap::IndexSet;
use odori_motion::formats::mmd_model::{self, ToonRamp};

use super::{AlphaMap, toons};
use crate::limits::{Limits, too_large};
use crate::model::embed::{BYTES_PER_PIXEL, checked_pixels};

const BMP_COMPRESSION_AT: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ImageFormat {
    Bmp,
    Dds,
    Jpeg,
    Png,
    Tga,
}

/// The engine's decoder. It gives a texture, with its alpha unless that is solid.
pub type Decode<'a, T> = &'a dyn Fn(ImageFormat, &[u8]) -> Option<(T, Option<AlphaMap>)>;

type Loaded<T> = Option<Rc<(T, Option<AlphaMap>)>>;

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

pub fn textures_of(model: &mmd_model::MmdModel) -> IndexSet<String> {
    let mut paths = IndexSet::new();
    for material in &model.materials {
        let toon = if let ToonRamp::File(path) = &material.toon { Some(path) } else { None };
        let named = [material.texture.as_ref(), material.sphere.as_ref().map(|sphere| &sphere.0), toon];
        paths.extend(named.into_iter().flatten().map(|path| relative(path)));
    }
    paths
}

pub struct Textures<'a, T> {
    limits: &'a Limits,
    read_beside: &'a dyn Fn(&str) -> Result<Vec<u8>, String>,
    decode: Decode<'a, T>,
    by_path: HashMap<String, Loaded<T>>,
    shared_toons: [Loaded<T>; 10],
    /// The memory that the textures take.
    pub bytes: u64,
    pub warnings: Vec<String>,
}

impl<'a, T> Textures<'a, T> {
    pub fn new(
        limits: &'a Limits,
        read_beside: &'a dyn Fn(&str) -> Result<Vec<u8>, String>,
        decode: Decode<'a, T>,
    ) -> Self {
        let (by_path, shared_toons, bytes, warnings) = Default::default();
        Self { limits, read_beside, decode, by_path, shared_toons, bytes, warnings }
    }

    /// Fails only if the textures have come to take too much memory.
    pub fn get(&mut self, path: &str) -> Result<Loaded<T>, String> {
        let path = relative(path);
        if let Some(known) = self.by_path.get(&path) {
            return Ok(known.clone());
        }
        let outcome = match ((self.read_beside)(&path), toons::number_of(&path)) {
            (Ok(bytes), _) => self.decode(&bytes).map(|texture| Some(Rc::new(texture))),
            (Err(_), Some(number)) => Ok(self.shared_toon(number)),
            (Err(cause), None) => Err(cause),
        };
        let loaded = outcome.unwrap_or_else(|cause| {
            self.warnings.push(format!("it is shown without the texture {path}: {cause}"));
            None
        });
        // A few kilobytes of PNG can unpack to any size.
        if self.bytes / 2 > self.limits.inflated_bytes {
            let cause = too_large(self.limits.inflated_bytes, "inflated_size_mb");
            return Err(format!("with its textures unpacked {cause}"));
        }
        self.by_path.insert(path, loaded.clone());
        Ok(loaded)
    }

    pub fn shared_toon(&mut self, number: u8) -> Loaded<T> {
        let known = &mut self.shared_toons[usize::from(number)];
        if known.is_none() {
            *known = (self.decode)(ImageFormat::Tga, &toons::file(number)).map(Rc::new);
        }
        known.clone()
    }

    /// The format is told by the content, since `.spa` and `.sph` name a role, and other extensions are often wrong.
    fn decode(&mut self, bytes: &[u8]) -> Result<(T, Option<AlphaMap>), String> {
        let format = match imagesize::image_type(bytes) {
            Ok(ImageType::Bmp) if matches!(bytes.get(BMP_COMPRESSION_AT), Some(1 | 2)) => {
                return Err("it is a BMP with run-length compression, which Godot cannot decode".into());
            }
            Ok(ImageType::Bmp) => ImageFormat::Bmp,
            Ok(ImageType::Dds) => ImageFormat::Dds,
            Ok(ImageType::Jpeg) => ImageFormat::Jpeg,
            Ok(ImageType::Png) => ImageFormat::Png,
            Ok(ImageType::Tga) => ImageFormat::Tga,
            _ => return Err("it is not a BMP, TGA, DDS, PNG or JPEG image".into()),
        };
        let pixels = checked_pixels(bytes, self.limits)?;
        let decoded = (self.decode)(format, bytes).ok_or("Godot cannot decode it, so it may be damaged")?;
        self.bytes += (pixels as f64 * BYTES_PER_PIXEL) as u64;
        Ok(decoded)
    }
}
