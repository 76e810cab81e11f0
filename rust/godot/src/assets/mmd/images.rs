//! Decodes an MMD model's textures.

use godot::classes::image::Format;
use godot::classes::{Image, ImageTexture, Texture2D};
use godot::global::Error;
use godot::prelude::*;
use odori_scene::model::mmd::{AlphaMap, ImageFormat};

pub fn decode(format: ImageFormat, bytes: &[u8]) -> Option<(Gd<Texture2D>, Option<AlphaMap>)> {
    let (mut image, bytes) = (Image::new_gd(), PackedByteArray::from(bytes));
    let outcome = match format {
        ImageFormat::Bmp => image.load_bmp_from_buffer(&bytes),
        ImageFormat::Dds => image.load_dds_from_buffer(&bytes),
        ImageFormat::Jpeg => image.load_jpg_from_buffer(&bytes),
        ImageFormat::Png => image.load_png_from_buffer(&bytes),
        ImageFormat::Tga => image.load_tga_from_buffer(&bytes),
    };
    // A headset cannot sample the compression that DDS files have.
    if outcome != Error::OK || image.is_empty() || (image.is_compressed() && image.decompress() != Error::OK) {
        return None;
    }
    image.clear_mipmaps();
    image.convert(Format::RGBA8);
    let mut alphas = AlphaMap::of_rgba(image.get_width() as usize, image.get_data().as_slice());
    // A 32-bit BMP whose fourth byte is always 0 uses that as padding.
    if alphas.take_if(|alphas| format == ImageFormat::Bmp && alphas.is_blank()).is_some() {
        image.convert(Format::RGB8);
    }
    image.generate_mipmaps();
    Some((ImageTexture::create_from_image(&image)?.upcast(), alphas))
}
