//! Block compression, with etcpak. An exported Godot has no encoder.

use ctt_etcpak::{Surface, bc1, bc3, bc5, eac_rg, etc2_rgb, etc2_rgba};

use super::{Channels, Compression, Pixels};

pub const SIDE: u32 = 4;

/// Appends the blocks of one mipmap to `data`.
pub fn encode(pixels: Pixels, compression: Compression, channels: Channels, data: &mut Vec<u8>) {
    let [width, height] = [pixels.width(), pixels.height()].map(|side| side.next_multiple_of(SIDE));
    let mut texels = padded(pixels, width, height);
    if compression == Compression::Etc2 {
        // The ETC encoders take blue first.
        for texel in texels.as_chunks_mut::<4>().0 {
            texel.swap(0, 2);
        }
    }
    let surface = Surface::new(&texels, width, height);
    data.extend(match (compression, channels) {
        (Compression::Bc, Channels::Rg) => bc5::compress_blocks(&surface),
        (Compression::Bc, Channels::Rgb) => bc1::compress_blocks(&surface),
        (Compression::Bc, Channels::Rgba) => bc3::compress_blocks(&surface),
        (Compression::Etc2, Channels::Rg) => eac_rg::compress_blocks(&surface),
        (Compression::Etc2, Channels::Rgb) => etc2_rgb::compress_blocks(&surface, false),
        (Compression::Etc2, Channels::Rgba) => etc2_rgba::compress_blocks(&surface, false),
    });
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
