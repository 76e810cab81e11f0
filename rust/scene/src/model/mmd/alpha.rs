//! Finds whether a material shows any texel that is not solid. Most do not, even where their texture has some.

use glam::Vec2;

use crate::texture::Pixels;

/// Painters leave specks of nearly full alpha in what is meant to be solid.
const SOLID: u8 = 250;
/// A material that would need more samples than this is simply taken to be see-through.
const MAX_SAMPLES: f32 = 3e7;

/// The alpha of a texture's texels, row by row from the top.
pub struct AlphaMap {
    size: [usize; 2],
    alphas: Vec<u8>,
}

impl AlphaMap {
    /// `None` if every texel is solid.
    pub fn of(pixels: &Pixels) -> Option<Self> {
        let size = [pixels.width() as usize, pixels.height() as usize];
        pixels.alphas().any(|alpha| alpha < SOLID).then(|| Self { size, alphas: pixels.alphas().collect() })
    }

    /// Samples each triangle at about every texel. The texture repeats.
    pub(super) fn is_solid_under(&self, triangles: impl Iterator<Item = [Vec2; 3]>) -> bool {
        let (size, mut samples) = (Vec2::new(self.size[0] as f32, self.size[1] as f32), 0.0);
        for corners in triangles {
            let [a, b, c] = corners.map(|uv| uv * size);
            let steps = a.distance(b).max(a.distance(c)).ceil().max(1.0);
            samples += 0.5 * steps * steps;
            if samples > MAX_SAMPLES {
                return false;
            }
            let count = steps as u32;
            for (i, j) in (0..count).flat_map(|i| (0..count - i).map(move |j| (i, j))) {
                let at = a + ((b - a) * (i as f32 + 0.33) + (c - a) * (j as f32 + 0.33)) / steps;
                let [x, y] = [0, 1].map(|axis| (at[axis].floor() as i64).rem_euclid(self.size[axis] as i64) as usize);
                if self.alphas[y * self.size[0] + x] < SOLID {
                    return false;
                }
            }
        }
        true
    }
}
