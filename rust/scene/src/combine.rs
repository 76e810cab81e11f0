//! Which meshes and materials combining keeps, and where textures go in an atlas.

use crate::format::Pattern;

/// Patterns of the names to keep. A pattern that starts with `!` excludes, and exclusion wins.
pub struct TargetList {
    included: Vec<Pattern>,
    excluded: Vec<Pattern>,
}

impl TargetList {
    pub fn new(items: &[String]) -> Self {
        let items = || items.iter().filter(|item| !item.is_empty());
        Self {
            included: items()
                .filter(|item| !item.starts_with('!'))
                .map(|item| Pattern::with_escapes(item, false))
                .collect(),
            excluded: items()
                .filter_map(|item| item.strip_prefix('!'))
                .map(|item| Pattern::with_escapes(item, false))
                .collect(),
        }
    }

    /// Whether to keep an item that has several names, such as a node's name in the file and its name in the engine.
    pub fn keeps(&self, names: &[String]) -> bool {
        let any_matches =
            |patterns: &[Pattern]| patterns.iter().any(|pattern| names.iter().any(|name| pattern.matches(name)));
        (self.included.is_empty() || any_matches(&self.included)) && !any_matches(&self.excluded)
    }
}

/// The texels of padding around each texture, filled by repeating its edge. Cells also start on multiples of this, so
/// that no texel of the first four mip levels mixes two textures.
pub const ATLAS_PADDING: u32 = 8;
const LARGEST_ATLAS: u32 = 4096;

#[derive(Debug, PartialEq)]
pub struct AtlasLayout {
    pub size: [u32; 2],
    /// Each texture's corner and size, without its padding.
    pub cells: Vec<([u32; 2], [u32; 2])>,
}

impl AtlasLayout {
    /// Packs the textures in rows, tallest first, and shrinks them all together until they fit. `None` if they do not
    /// fit even at the smallest scale.
    pub fn new(sizes: &[[u32; 2]]) -> Option<Self> {
        (0..40).find_map(|attempt| {
            let shrunk =
                |side: u32| ((side as f32 * 0.85f32.powi(attempt)) as u32).max(1).next_multiple_of(ATLAS_PADDING);
            let sizes: Vec<_> = sizes.iter().map(|size| size.map(shrunk)).collect();
            (6..=LARGEST_ATLAS.ilog2()).find_map(|power| Self::shelved(&sizes, 1 << power))
        })
    }

    /// `None` unless they fit in a square of this width.
    fn shelved(sizes: &[[u32; 2]], width: u32) -> Option<Self> {
        let mut order: Vec<_> = (0..sizes.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(sizes[index][1]));
        let mut cells = vec![Default::default(); sizes.len()];
        let (mut x, mut shelf, mut used_width, mut height) = (0, 0, 0, 0);
        for index in order {
            let [wide, tall] = sizes[index].map(|side| side + 2 * ATLAS_PADDING);
            if x + wide > width {
                (x, shelf) = (0, height);
            }
            cells[index] = ([x + ATLAS_PADDING, shelf + ATLAS_PADDING], sizes[index]);
            (x, height) = (Some(x + wide).filter(|&end| end <= width)?, height.max(shelf + tall));
            used_width = used_width.max(x);
        }
        (height <= width).then_some(Self { size: [used_width, height], cells })
    }
}
