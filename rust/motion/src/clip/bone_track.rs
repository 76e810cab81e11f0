//! The keys of one bone, with everything precomputed that does not depend on the time.

use glam::{Quat, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::{Curve, sort_keys};

/// A key as a file reader produces it.
#[derive(Clone, Copy, Debug)]
pub struct BoneKey {
    pub frame: f32,
    pub offset: Vec3,
    /// Of unit length.
    pub rotation: Quat,
    /// The control points of the curves that lead into this key: X, Y, Z and rotation.
    pub curves: [[u8; 4]; 4],
}

impl BoneKey {
    pub fn linear(frame: f32, offset: Vec3, rotation: Quat) -> Self {
        Self { frame, offset, rotation, curves: [[0; 4]; 4] }
    }

    pub fn moves(&self) -> bool {
        self.offset.abs().max_element() > 1e-4 || self.rotation.xyz().abs().max_element() > 1e-4
    }
}

#[derive(Clone, Debug)]
pub struct BoneTrack {
    pub(super) frames: Box<[f32]>,
    /// One for each frame, or a single one where the rotation never changes.
    pub(super) rotations: Box<[RotationKey]>,
    /// One for each frame, or a single one where the offset never changes.
    pub(super) translations: Box<[TranslationKey]>,
    pub(super) curves: Box<[Curve]>,
    moves: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct RotationKey {
    /// In the same hemisphere as the previous key's quaternion, so that interpolation takes the shortest path.
    pub rotation: [f32; 4],
    /// The angle from the previous key's quaternion.
    pub arc: f32,
    pub curve: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TranslationKey {
    pub offset: Vec3,
    pub curves: [u32; 3],
}

impl BoneTrack {
    /// Builds a track from keys in any order. `None` if there are no keys.
    pub fn new(mut keys: Vec<BoneKey>) -> Option<Self> {
        sort_keys(&mut keys, |key| key.frame);
        let first = *keys.first()?;
        let mut curves = CurveTable::default();
        let varying = |same: fn(&BoneKey, &BoneKey) -> bool| match keys.iter().all(|key| same(key, &first)) {
            true => &keys[..1],
            false => &keys[..],
        };

        let mut previous = Vec4::from(first.rotation);
        let rotations = varying(|a, b| a.rotation == b.rotation).iter().map(|key| {
            let rotation = Vec4::from(key.rotation);
            let rotation = if rotation.dot(previous) < 0.0 { -rotation } else { rotation };
            // The angle is computed from the chord, since acos has no precision left at small angles.
            let arc = 2.0 * (0.5 * rotation.distance(previous)).asin();
            previous = rotation;
            RotationKey { rotation: rotation.into(), arc, curve: curves.index(key.curves[3]) }
        });
        let rotations = rotations.collect();
        let translations = varying(|a, b| a.offset == b.offset)
            .iter()
            .map(|key| TranslationKey {
                offset: key.offset,
                curves: [0, 1, 2].map(|axis| curves.index(key.curves[axis])),
            })
            .collect();

        Some(Self {
            frames: keys.iter().map(|key| key.frame).collect(),
            rotations,
            translations,
            curves: curves.curves.into(),
            moves: keys.iter().any(BoneKey::moves),
        })
    }

    pub fn moves(&self) -> bool {
        self.moves
    }

    pub fn key_count(&self) -> usize {
        self.frames.len()
    }

    pub fn last_frame(&self) -> f32 {
        self.frames[self.frames.len() - 1]
    }
}

/// Stores each distinct curve once, since a track has few of them.
#[derive(Default)]
struct CurveTable {
    curves: Vec<Curve>,
    indices: FxHashMap<[u8; 4], u32>,
}

impl CurveTable {
    fn index(&mut self, points: [u8; 4]) -> u32 {
        *self.indices.entry(points).or_insert_with(|| {
            self.curves.push(Curve::new(points));
            self.curves.len() as u32 - 1
        })
    }
}
