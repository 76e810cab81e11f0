//! What has been done to a file's motion. It is stored and sent with the file, in place of the result.

use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Clip;

/// The steps are taken in the order of the fields.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Edit {
    /// Keeps only what moves in the face.
    pub is_face: bool,
    /// The part to keep, in the file's own seconds.
    pub range: Option<[f64; 2]>,
    pub speed: f32,
    pub is_mirrored: bool,
}

impl Edit {
    pub const NONE: Self = Self { is_face: false, range: None, speed: 1.0, is_mirrored: false };
    pub const SPEEDS: RangeInclusive<f32> = 1e-3..=1e3;

    pub fn is_valid(&self) -> bool {
        Self::SPEEDS.contains(&self.speed)
            && self.range.is_none_or(|[from, to]| 0.0 <= from && from <= to && to <= 1e15)
    }

    /// The one edit that does this one and then another.
    pub fn then(self, next: Self) -> Self {
        let [start, end] = self.range.unwrap_or([0.0, f64::MAX]);
        let in_file = |seconds: f64| (start + seconds * f64::from(self.speed)).min(end);
        Self {
            is_face: self.is_face || next.is_face,
            range: next.range.map(|range| range.map(in_file)).or(self.range),
            speed: self.speed * next.speed,
            is_mirrored: self.is_mirrored != next.is_mirrored,
        }
    }

    /// It must be valid.
    pub fn apply(&self, mut clip: Arc<Clip>) -> Arc<Clip> {
        if self.is_face {
            clip = Arc::new(clip.face());
        }
        if let Some([from, to]) = self.range {
            clip = Arc::new(clip.trimmed(from, to));
        }
        if self.speed != 1.0 {
            clip = Arc::new(clip.retimed(self.speed));
        }
        if self.is_mirrored {
            clip = Arc::new(clip.mirrored());
        }
        clip
    }

    fn bits(&self) -> impl Eq + Hash + use<> {
        (self.is_face, self.range.map(|range| range.map(f64::to_bits)), self.speed.to_bits(), self.is_mirrored)
    }
}

impl PartialEq for Edit {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Edit {}

impl Hash for Edit {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}
