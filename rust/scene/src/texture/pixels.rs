//! An unpacked image.

use std::io::Cursor;

use fast_image_resize::ResizeAlg::{Convolution, Nearest};
use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use png::{ColorType, Transformations};

/// RGBA, row by row from the top. It is never empty.
#[derive(Clone)]
pub struct Pixels {
    width: u32,
    height: u32,
    rgba: Vec<u8>,
}

impl Pixels {
    /// `None` unless `rgba` has that many pixels.
    pub fn new(width: u32, height: u32, rgba: Vec<u8>) -> Option<Self> {
        let is_whole = rgba.len() as u64 == 4 * u64::from(width) * u64::from(height);
        (is_whole && !rgba.is_empty()).then_some(Self { width, height, rgba })
    }

    pub(super) fn of_png(bytes: &[u8]) -> Option<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::ALPHA | Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().ok()?;
        let mut data = vec![0; reader.output_buffer_size()?];
        let frame = reader.next_frame(&mut data).ok()?;
        if frame.color_type == ColorType::GrayscaleAlpha {
            data = data.as_chunks().0.iter().flat_map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect();
        }
        Self::new(frame.width, frame.height, data)
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    pub fn rgba(&self) -> &[u8] {
        &self.rgba
    }

    pub(super) fn into_rgba(self) -> Vec<u8> {
        self.rgba
    }

    pub fn alphas(&self) -> impl Iterator<Item = u8> {
        self.rgba.as_chunks::<4>().0.iter().map(|pixel| pixel[3])
    }

    pub(super) fn is_opaque(&self) -> bool {
        self.alphas().all(|alpha| alpha == u8::MAX)
    }

    pub fn make_opaque(&mut self) {
        for pixel in self.rgba.as_chunks_mut::<4>().0 {
            pixel[3] = u8::MAX;
        }
    }

    /// Multiplies each channel by its factor.
    pub fn tint(&mut self, factors: [f32; 4]) {
        let table = |factor: f32| -> [u8; 256] { std::array::from_fn(|value| (value as f32 * factor + 0.5) as u8) };
        let tables = factors.map(table);
        for pixel in self.rgba.as_chunks_mut::<4>().0 {
            for (value, table) in pixel.iter_mut().zip(&tables) {
                *value = table[usize::from(*value)];
            }
        }
    }

    /// At the size of an atlas's cell. A texture is enlarged only by a few texels, or else is a palette, whose edges
    /// must stay sharp.
    pub fn fitted(&self, width: u32, height: u32) -> Self {
        let is_shrunk = width < self.width || height < self.height;
        self.resized(width, height, if is_shrunk { Convolution(FilterType::Bilinear) } else { Nearest })
    }

    /// Each half the size of the one before, down to one pixel.
    pub(super) fn mipmaps(&self) -> Vec<Self> {
        let next = |level: &Self| (level.width.max(level.height) > 1).then(|| level.halved());
        std::iter::successors(next(self), next).collect()
    }

    pub(super) fn halved(&self) -> Self {
        self.resized((self.width / 2).max(1), (self.height / 2).max(1), Convolution(FilterType::Box))
    }

    pub(super) fn stretched(self, width: u32, height: u32) -> Self {
        if (width, height) == (self.width, self.height) {
            self
        } else {
            self.resized(width, height, Convolution(FilterType::CatmullRom))
        }
    }

    fn resized(&self, width: u32, height: u32, algorithm: ResizeAlg) -> Self {
        let source = ImageRef::new(self.width, self.height, &self.rgba, PixelType::U8x4).expect("the size is checked");
        let mut resized = Image::new(width, height, PixelType::U8x4);
        // An opaque material shows the colour under an alpha of zero, so that must not be lost.
        let options = ResizeOptions::new().resize_alg(algorithm).use_alpha(false);
        Resizer::new().resize(&source, &mut resized, &options).expect("both images have the same kind of pixel");
        Self { width, height, rgba: resized.into_vec() }
    }
}
