//! Decodes images with the engine, and hands it the textures that have been compiled.

use godot::classes::image::Format;
use godot::classes::{Image, ImageTexture, Texture2D};
use godot::global::Error;
use godot::prelude::*;
use odori_scene::texture::{Channels, Compression, ImageFormat, Pixels, Texture};

pub fn decode(format: ImageFormat, bytes: &[u8]) -> Option<Pixels> {
    pixels_of(load(format, &bytes.into())?)
}

pub fn load(format: ImageFormat, bytes: &PackedByteArray) -> Option<Gd<Image>> {
    let mut image = Image::new_gd();
    let outcome = match format {
        ImageFormat::Bmp => image.load_bmp_from_buffer(bytes),
        ImageFormat::Dds => image.load_dds_from_buffer(bytes),
        ImageFormat::Jpeg => image.load_jpg_from_buffer(bytes),
        ImageFormat::Png => image.load_png_from_buffer(bytes),
        ImageFormat::Tga => image.load_tga_from_buffer(bytes),
        ImageFormat::Webp => image.load_webp_from_buffer(bytes),
    };
    (outcome == Error::OK && !image.is_empty()).then_some(image)
}

/// Unpacks an image in place, and returns its largest mipmap.
pub fn pixels_of(mut image: Gd<Image>) -> Option<Pixels> {
    image.clear_mipmaps();
    if image.is_compressed() && image.decompress() != Error::OK {
        return None;
    }
    image.convert(Format::RGBA8);
    Pixels::new(image.get_width().unsigned_abs(), image.get_height().unsigned_abs(), image.get_data().to_vec())
}

pub fn to_image(texture: Texture) -> Option<Gd<Image>> {
    let format = match texture.blocks {
        None => Format::RGBA8,
        Some((Compression::Bc, Channels::Rg)) => Format::RGTC_RG,
        Some((Compression::Bc, Channels::Rgb)) => Format::DXT1,
        Some((Compression::Bc, Channels::Rgba)) => Format::DXT5,
        Some((Compression::Etc2, Channels::Rg)) => Format::ETC2_RG11,
        Some((Compression::Etc2, Channels::Rgb)) => Format::ETC2_RGB8,
        Some((Compression::Etc2, Channels::Rgba)) => Format::ETC2_RGBA8,
    };
    let data = PackedByteArray::from(texture.data.as_slice());
    Image::create_from_data(texture.width as i32, texture.height as i32, true, format, &data)
}

pub fn upload(texture: Texture) -> Option<Gd<Texture2D>> {
    Some(ImageTexture::create_from_image(&to_image(texture)?)?.upcast())
}
