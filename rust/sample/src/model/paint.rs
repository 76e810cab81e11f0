//! Colours and textures. A model's colours are columns of one small texture, so it needs few materials.

use glam::{Vec2, Vec3, Vec4};

use super::mesh::Mesh;

/// A colour ramp: ascending positions from 0 to 1, each with an sRGB colour.
pub type Gradient = Vec<(f32, Vec3)>;

const SWATCH_COLUMNS: usize = 32;

pub fn rgb(hex: u32) -> Vec3 {
    let [_, red, green, blue] = hex.to_be_bytes().map(f32::from);
    Vec3::new(red, green, blue) / 255.0
}

pub fn fade(from: Vec3, to: Vec3) -> Gradient {
    vec![(0.0, from), (1.0, to)]
}

/// Flat colours, each from its position to the next one's.
pub fn bands(starts: &[(f32, Vec3)]) -> Gradient {
    let ends = starts.iter().skip(1).map(|&(start, _)| start).chain([1.0]);
    starts.iter().zip(ends).flat_map(|(&(start, color), end)| [(start, color), (end, color)]).collect()
}

/// A PNG with one column for each gradient. A small part runs through a whole column in a few pixels and so reads a
/// coarse mipmap. The columns are wide enough to stay apart there.
pub fn swatch_texture(gradients: &[Gradient]) -> Vec<u8> {
    png(2048, 256, |uv| {
        let gradient = &gradients[((uv.x * SWATCH_COLUMNS as f32) as usize).min(gradients.len() - 1)];
        let next = gradient.partition_point(|&(position, _)| position < uv.y).clamp(1, gradient.len() - 1);
        let ((start, from), (end, to)) = (gradient[next - 1], gradient[next]);
        from.lerp(to, ((uv.y - start) / (end - start)).clamp(0.0, 1.0)).extend(1.0)
    })
}

/// A PNG, from a function of UV to sRGB and alpha.
pub fn png(width: u32, height: u32, color: impl Fn(Vec2) -> Vec4) -> Vec<u8> {
    let pixels: Vec<u8> = (0..width * height)
        .map(|at| (Vec2::new((at % width) as f32, (at / width) as f32) + 0.5) / Vec2::new(width as f32, height as f32))
        .flat_map(|uv| color(uv).to_array().map(|channel| (channel * 255.0).round() as u8))
        .collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header().expect("the size is not zero");
    writer.write_image_data(&pixels).expect("every pixel is there");
    writer.finish().expect("writing to memory cannot fail");
    bytes
}

/// A larger, square copy of a PNG from `png`. It has a fine grain, since flat colour would decode and compress too well.
pub fn enlarged(bytes: &[u8], size: u32) -> Vec<u8> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().expect("it is a PNG");
    let mut pixels = vec![0; reader.output_buffer_size().expect("it is small")];
    let frame = reader.next_frame(&mut pixels).expect("it is whole");
    png(size, size, |uv| {
        let texel = (uv * Vec2::new(frame.width as f32, frame.height as f32)).as_uvec2();
        let color = Vec4::from_array(pixels.as_chunks().0[(texel.y * frame.width + texel.x) as usize].map(f32::from));
        let grain = 0.98 + 0.02 * (uv.x * 1900.0).sin() * (uv.y * 1300.0).sin();
        color / 255.0 * Vec3::splat(grain).extend(1.0)
    })
}

/// A normal map of woven cloth, as a PNG.
pub fn weave_normals(size: u32) -> Vec<u8> {
    png(size, size, |uv| {
        let tilt = 0.15 * (uv * 700.0).map(f32::sin);
        (tilt.extend(1.0).normalize() * 0.5 + 0.5).extend(1.0)
    })
}

/// A 24-bit BMP, from a function of UV to sRGB.
pub fn bmp(width: u32, height: u32, color: impl Fn(Vec2) -> Vec3) -> Vec<u8> {
    const FILE_HEADER: u32 = 14;
    const INFO_HEADER: u32 = 40;
    let mut pixels = Vec::new();
    for row in (0..height).rev() {
        for column in 0..width {
            let color = color((Vec2::new(column as f32, row as f32) + 0.5) / Vec2::new(width as f32, height as f32));
            pixels.extend([color.z, color.y, color.x].map(|channel| (channel * 255.0).round() as u8));
        }
        pixels.resize(pixels.len().next_multiple_of(4), 0);
    }
    let (start, size) = (FILE_HEADER + INFO_HEADER, pixels.len() as u32);
    let (planes, bits, compression) = (1, 24, 0);
    let fields =
        [start + size, 0, start, INFO_HEADER, width, height, planes | bits << 16, compression, size, 0, 0, 0, 0];
    b"BM".iter().copied().chain(fields.into_iter().flat_map(u32::to_le_bytes)).chain(pixels).collect()
}

impl Mesh {
    /// Lays a column of the swatch texture along the mesh's V coordinate.
    pub fn painted(self, column: impl Into<usize>) -> Self {
        let u = (column.into() as f32 + 0.5) / SWATCH_COLUMNS as f32;
        self.edited(|vertex| vertex.uv.x = u)
    }

    /// Gives the whole mesh one colour. On thin triangles a gradient would read mipmaps that mix the columns.
    pub fn filled(self, column: impl Into<usize>) -> Self {
        self.painted(column).edited(|vertex| vertex.uv.y = 0.5)
    }

    /// Makes V run from the height `top` down to `bottom`.
    pub fn graded(self, top: f32, bottom: f32) -> Self {
        self.edited(|vertex| vertex.uv.y = ((vertex.position.y - top) / (bottom - top)).clamp(0.0, 1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_four_pixels_tall_reads_only_its_own_column() {
        let bytes = swatch_texture(&[Vec3::X, Vec3::Y, Vec3::Z].map(|color| fade(color, color)));
        let mut reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().unwrap();
        let (width, height) = reader.info().size();
        let (middle, reach) = (width as usize * 3 / 2 / SWATCH_COLUMNS, height as usize / 4 / 2);
        let row = reader.next_row().unwrap().unwrap();
        let mut texels = row.data().chunks(4).take(middle + reach).skip(middle.saturating_sub(reach));
        assert!(texels.all(|texel| texel == [0, 255, 0, 255]));
    }
}
