//! Turns image files into textures that are ready for the GPU, with mipmaps and perhaps compressed.

mod blocks;
mod pixels;

use imagesize::ImageType;
use serde::{Deserialize, Serialize};

pub use pixels::Pixels;

/// A texture with no more pixels than this, or with a shorter side than this, stays raw. It is probably a ramp, a
/// palette or a matcap, whose every texel shows.
const MAX_RAW_PIXELS: u32 = 256 * 256;
const MIN_COMPRESSED_SIDE: u32 = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TextureSettings {
    pub compression: Option<Compression>,
    /// A texture is halved until its longer side is within this.
    pub max_size: Option<u32>,
}

/// A family of block formats.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Compression {
    Bc,
    Etc2,
}

/// What a texture is for. One with several uses counts as the last of them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// Only red and green are read.
    Normals,
    /// Its alpha is not read.
    Opaque,
    Color,
    /// It is never compressed: a toon ramp, or a texture whose texels are meant to be seen.
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Channels {
    Rg,
    Rgb,
    Rgba,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    pub width: u32,
    pub height: u32,
    /// `None` for raw RGBA.
    pub blocks: Option<(Compression, Channels)>,
    /// Every mipmap, from the largest down to one texel. The disk cache stores it apart from the rest.
    #[serde(skip)]
    pub data: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ImageFormat {
    Bmp,
    Dds,
    Jpeg,
    Png,
    Tga,
    Webp,
}

/// The engine's decoder, for every format but PNG. It is called from several threads at once.
pub type Decode<'a> = &'a (dyn Fn(ImageFormat, &[u8]) -> Option<Pixels> + Sync);

impl ImageFormat {
    /// The format is told by the content, since extensions are often wrong.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match imagesize::image_type(bytes).ok()? {
            ImageType::Bmp => Some(Self::Bmp),
            ImageType::Dds => Some(Self::Dds),
            ImageType::Jpeg => Some(Self::Jpeg),
            ImageType::Png => Some(Self::Png),
            ImageType::Tga => Some(Self::Tga),
            ImageType::Webp => Some(Self::Webp),
            _ => None,
        }
    }

    /// Most large textures are PNGs, which the `png` crate decodes several times faster than the engine does.
    pub fn decode(self, bytes: &[u8], engine: Decode) -> Option<Pixels> {
        if self == Self::Png { Pixels::of_png(bytes) } else { engine(self, bytes) }
    }
}

impl Texture {
    pub fn new(mut pixels: Pixels, usage: Usage, settings: TextureSettings) -> Self {
        // A texture that only the cap makes small is no ramp.
        let (width, height) = (pixels.width(), pixels.height());
        let is_large = width.saturating_mul(height) > MAX_RAW_PIXELS && width.min(height) >= MIN_COMPRESSED_SIDE;
        while settings.max_size.is_some_and(|max| pixels.width().max(pixels.height()) > max.max(1)) {
            pixels = pixels.halved();
        }
        match settings.compression.filter(|_| is_large && usage != Usage::Exact) {
            Some(compression) => Self::compressed(pixels, usage, compression),
            None => Self::raw(pixels),
        }
    }

    fn raw(pixels: Pixels) -> Self {
        let (width, height, mipmaps) = (pixels.width(), pixels.height(), pixels.mipmaps());
        let mut data = pixels.into_rgba();
        data.reserve_exact(mipmaps.iter().map(|mipmap| mipmap.rgba().len()).sum());
        for mipmap in mipmaps {
            data.extend_from_slice(mipmap.rgba());
        }
        Self { width, height, blocks: None, data }
    }

    fn compressed(pixels: Pixels, usage: Usage, compression: Compression) -> Self {
        let channels = match usage {
            Usage::Normals => Channels::Rg,
            _ if usage == Usage::Opaque || pixels.is_opaque() => Channels::Rgb,
            _ => Channels::Rgba,
        };
        // Some drivers refuse a texture that is not made of whole blocks.
        let [width, height] = [pixels.width(), pixels.height()].map(|side| side.next_multiple_of(blocks::SIDE));
        let pixels = pixels.stretched(width, height);
        let (mipmaps, mut data) = (pixels.mipmaps(), Vec::new());
        for level in std::iter::once(pixels).chain(mipmaps) {
            data.extend(blocks::encode(level, compression, channels));
        }
        Self { width, height, blocks: Some((compression, channels)), data }
    }
}
