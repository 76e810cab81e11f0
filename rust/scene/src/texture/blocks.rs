//! Block compression. An exported Godot has no encoder.

use block_compression::CompressionVariant;
use block_compression::encode::compress_rgba8;
use ctt_etcpak::{Surface, eac_rg, etc2_rgb, etc2_rgba};

use super::{Channels, Compression, Pixels};

pub const SIDE: u32 = 4;

/// The blocks of one mipmap.
pub fn encode(pixels: Pixels, compression: Compression, channels: Channels) -> Vec<u8> {
    let [width, height] = [pixels.width(), pixels.height()].map(|side| side.next_multiple_of(SIDE));
    let texels = padded(pixels, width, height);
    match compression {
        Compression::Bc => encode_bc(&texels, width, height, channels),
        Compression::Etc2 => encode_etc2(texels, width, height, channels),
    }
}

/// etcpak's BC encoder is many times faster than this one, but it tints skin and is 3 to 5 dB worse.
fn encode_bc(texels: &[u8], width: u32, height: u32, channels: Channels) -> Vec<u8> {
    let variant = match channels {
        Channels::Rg => CompressionVariant::BC5,
        Channels::Rgb => CompressionVariant::BC1,
        Channels::Rgba => CompressionVariant::BC3,
    };
    let mut blocks = vec![0; variant.blocks_byte_size(width, height)];
    compress_rgba8(variant, texels, &mut blocks, width, height, 4 * width);
    blocks
}

fn encode_etc2(mut texels: Vec<u8>, width: u32, height: u32, channels: Channels) -> Vec<u8> {
    // The encoder takes blue first.
    for texel in texels.as_chunks_mut::<4>().0 {
        texel.swap(0, 2);
    }
    let surface = Surface::new(&texels, width, height);
    match channels {
        Channels::Rg => eac_rg::compress_blocks(&surface),
        Channels::Rgb => etc2_rgb::compress_blocks(&surface, false),
        Channels::Rgba => etc2_rgba::compress_blocks(&surface, false),
    }
}

/// Repeats the last column and the last row, to fill the last blocks.
fn padded(pixels: Pixels, width: u32, height: u32) -> Vec<u8> {
    if (width, height) == (pixels.width(), pixels.height()) {
        return pixels.into_rgba();
    }
    let rows: Vec<_> = pixels.rgba().as_chunks::<4>().0.chunks(pixels.width() as usize).collect();
    let mut texels = Vec::new();
    for y in 0..height as usize {
        let row = rows[y.min(rows.len() - 1)];
        texels.extend_from_slice(row);
        texels.resize((y + 1) * width as usize, row[row.len() - 1]);
    }
    texels.into_flattened()
}
