use block_compression::CompressionVariant;
use block_compression::decode::decompress_blocks_as_rgba8;
use odori_scene::texture::{Channels, Compression, ImageFormat, Pixels, Texture, TextureSettings, Usage};
use png::ColorType;
use proptest::prelude::*;

use crate::support::{png_of, seeded};

fn gradient(width: u32, height: u32, alpha: u8) -> Pixels {
    let texel = |at: u32| [(at % width * 255 / width) as u8, (at / width * 255 / height) as u8, 40, alpha];
    Pixels::new(width, height, (0..width * height).flat_map(texel).collect()).unwrap()
}

fn compressing(compression: Compression) -> TextureSettings {
    TextureSettings { compression: Some(compression), max_size: None }
}

#[test]
fn every_kind_of_png_becomes_rgba() {
    for (color, texel, expected) in [
        (ColorType::Grayscale, &[9][..], [9, 9, 9, 255]),
        (ColorType::GrayscaleAlpha, &[9, 7], [9, 9, 9, 7]),
        (ColorType::Rgb, &[1, 2, 3], [1, 2, 3, 255]),
        (ColorType::Rgb, &[1, 1, 2, 2, 3, 3], [1, 2, 3, 255]),
        (ColorType::Rgba, &[1, 2, 3, 4], [1, 2, 3, 4]),
    ] {
        let bytes = png_of(1, 1, color, texel);
        assert_eq!(ImageFormat::Png.decode(&bytes, &|_, _| None).unwrap().rgba(), expected, "{color:?}");
        assert!(ImageFormat::Png.decode(&bytes[..45], &|_, _| None).is_none());
    }
}

#[test]
fn a_mipmap_is_the_mean_of_its_texels_whatever_their_alpha() {
    let pixels = Pixels::new(2, 2, [[200, 0, 0, 0], [0, 100, 0, 0], [0, 0, 40, 0], [0, 0, 0, 80]].concat()).unwrap();
    assert_eq!(Texture::new(pixels, Usage::Color, TextureSettings::default()).data[16..], [50, 25, 10, 20]);
}

#[test]
fn a_texture_gets_the_channels_that_it_needs_and_ramps_stay_raw() {
    for (size, alpha, usage, expected) in [
        ([512, 256], 255, Usage::Color, Some(Channels::Rgb)),
        ([512, 256], 254, Usage::Color, Some(Channels::Rgba)),
        ([512, 256], 254, Usage::Opaque, Some(Channels::Rgb)),
        ([512, 256], 255, Usage::Normals, Some(Channels::Rg)),
        ([512, 256], 255, Usage::Exact, None),
        ([256, 256], 255, Usage::Color, None),
        ([4096, 32], 255, Usage::Color, None),
    ] {
        let texture = Texture::new(gradient(size[0], size[1], alpha), usage, compressing(Compression::Etc2));
        assert_eq!(texture.blocks.map(|blocks| blocks.1), expected, "{size:?}, {alpha}, {usage:?}");
    }
}

#[test]
fn an_alpha_that_is_not_read_does_not_change_the_colours() {
    let stripes = |gap_alpha: u8| {
        let texel = |at: u32| if at % 5 < 2 { [250, 240, 90, 255] } else { [0, 0, 0, gap_alpha] };
        Pixels::new(512, 256, (0..512 * 256).flat_map(texel).collect()).unwrap()
    };
    for compression in [Compression::Bc, Compression::Etc2] {
        let [clear, solid] =
            [0, 255].map(|alpha| Texture::new(stripes(alpha), Usage::Opaque, compressing(compression)));
        assert!(clear == solid, "{compression:?}");
    }
}

#[test]
fn bc_keeps_the_shading_of_skin_without_a_tint() {
    let texel = |at: u32| [0, 1, 2].map(|channel| [232, 180, 172][channel] + (at % 512 / 32) as u8);
    let rgba: Vec<u8> = (0..512 * 256).map(texel).flat_map(|[red, green, blue]| [red, green, blue, 255]).collect();
    let texture =
        Texture::new(Pixels::new(512, 256, rgba.clone()).unwrap(), Usage::Color, compressing(Compression::Bc));
    let mut decoded = vec![0; rgba.len()];
    decompress_blocks_as_rgba8(CompressionVariant::BC1, 512, 256, &texture.data[..rgba.len() / 8], &mut decoded);
    for channel in 0..4 {
        let mean =
            |texels: &[u8]| texels[channel..].iter().step_by(4).map(|&it| f64::from(it)).sum::<f64>() / 131_072.0;
        assert!((mean(&decoded) - mean(&rgba)).abs() < 1.5, "{channel}: {} for {}", mean(&decoded), mean(&rgba));
    }
}

#[test]
fn the_size_cap_halves_a_texture_until_it_fits() {
    let settings = TextureSettings { compression: None, max_size: Some(100) };
    let sizes = [[100, 7], [101, 7], [30, 800]].map(|[width, height]| {
        let texture = Texture::new(gradient(width, height, 255), Usage::Color, settings);
        [texture.width, texture.height]
    });
    assert_eq!(sizes, [[100, 7], [50, 3], [3, 100]]);
}

#[test]
fn a_lower_size_cap_never_takes_more_memory() {
    let bytes = [1024, 512, 256, 128, 32, 4, 1].map(|cap| {
        let settings = TextureSettings { compression: Some(Compression::Etc2), max_size: Some(cap) };
        Texture::new(gradient(1024, 512, 255), Usage::Color, settings).data.len()
    });
    assert!(bytes.is_sorted_by(|larger, smaller| larger >= smaller), "{bytes:?}");
}

#[test]
fn an_atlas_cell_keeps_a_palettes_edges_and_averages_what_it_shrinks() {
    let palette = Pixels::new(2, 1, vec![200, 0, 0, 255, 0, 100, 0, 255]).unwrap();
    assert_eq!(palette.fitted(4, 1).rgba()[4..12], *palette.rgba());
    let mut shrunk = palette.fitted(1, 1);
    assert_eq!(shrunk.rgba(), [100, 50, 0, 255]);
    shrunk.tint([0.5, 8.0, 1.0, 0.2]);
    assert_eq!(shrunk.rgba(), [50, 255, 0, 51]);
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_texture_of_any_size_has_whole_blocks_down_to_one_texel(width in 260..700u32, height in 260..400u32, is_bc: bool) {
        let compression = if is_bc { Compression::Bc } else { Compression::Etc2 };
        let texture = Texture::new(gradient(width, height, 255), Usage::Color, compressing(compression));
        prop_assert_eq!([texture.width, texture.height], [width, height].map(|side| side.next_multiple_of(4)));
        let blocks = |side: u32, level: u32| (side >> level).max(1).div_ceil(4) as usize;
        let levels = 0..=texture.width.max(texture.height).ilog2();
        let bytes: usize = levels.map(|level| 8 * blocks(texture.width, level) * blocks(texture.height, level)).sum();
        prop_assert_eq!(texture.data.len(), bytes);
    }
}
