//! The keys of one bone, with everything precomputed that does not depend on the time.

use std::sync::Arc;

use glam::{Quat, Vec3, Vec3A, Vec4};
use rustc_hash::FxHashMap;

use super::{Curve, sort_keys};
use crate::math::onto_axis;

/// A key as a file reader produces it.
#[derive(Clone, Copy, Debug)]
pub struct BoneKey {
    pub frame: f32,
    pub offset: Vec3,
    /// Of unit length.
    pub rotation: Quat,
    /// The control points of the curves that lead into this key: X, Y, Z and rotation.
    pub curves: [[u8; 4]; 4],
    /// False if the bone's rigid body follows the bone from this key on.
    pub has_physics: bool,
}

impl BoneKey {
    pub fn linear(frame: f32, offset: Vec3, rotation: Quat) -> Self {
        Self { frame, offset, rotation, curves: [Curve::LINEAR_POINTS; 4], has_physics: true }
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
    /// The curves as their file gave them, for each frame, or once where all are the same.
    points: Box<[[[u8; 4]; 4]]>,
    moves: bool,
    /// For a twist bone, the keys as they were before they were put onto the usual axis.
    pub(super) as_keyed: Option<Arc<Self>>,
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
            points: varying(|a, b| a.curves == b.curves).iter().map(|key| key.curves).collect(),
            moves: keys.iter().any(BoneKey::moves),
            as_keyed: None,
        })
    }

    /// Builds a twist bone's track, with every rotation put onto `axis`, as MMD does on loading a motion.
    pub fn about(axis: Vec3A, keys: Vec<BoneKey>) -> Option<Self> {
        let twists = keys.iter().map(|key| BoneKey { rotation: onto_axis(key.rotation, axis), ..*key }).collect();
        Some(Self { as_keyed: Self::new(keys).map(Arc::new), ..Self::new(twists)? })
    }

    /// The track for a model whose twist bone has no fixed axis.
    pub fn as_keyed(&self) -> Option<&Arc<Self>> {
        self.as_keyed.as_ref()
    }

    pub fn translates(&self) -> bool {
        self.translations.iter().any(|key| key.offset != Vec3::ZERO)
    }

    pub fn moves(&self) -> bool {
        self.moves
    }

    /// Whether its keys differ from each other by enough to be seen.
    pub fn changes(&self) -> bool {
        let offset = self.translations[0].offset;
        self.rotations.iter().map(|key| key.arc).sum::<f32>() > 0.005
            || self.translations.iter().any(|key| key.offset.distance(offset) > 0.02)
    }

    pub(super) fn retimed(&self, speed: f32) -> Self {
        Self {
            frames: self.frames.iter().map(|frame| frame / speed).collect(),
            as_keyed: self.as_keyed.as_ref().map(|track| Arc::new(track.retimed(speed))),
            ..self.clone()
        }
    }

    /// The keys in frame order. Whether physics is on is kept by the clip, and reads as on here.
    pub fn keys(&self) -> impl Iterator<Item = BoneKey> {
        self.frames.iter().enumerate().map(|(index, &frame)| BoneKey {
            frame,
            offset: own_or_only(&self.translations, index).offset,
            rotation: Quat::from_array(own_or_only(&self.rotations, index).rotation),
            curves: own_or_only(&self.points, index),
            has_physics: true,
        })
    }

    /// The curves that lead into a key as they play: X, Y, Z and rotation. `None` for a value that never changes.
    pub(super) fn curves_into(&self, index: usize) -> [Option<Curve>; 4] {
        let [x, y, z] = self.translations.get(index).map_or([None; 3], |key| key.curves.map(Some));
        [x, y, z, self.rotations.get(index).map(|key| key.curve)].map(|curve| Some(self.curves[curve? as usize]))
    }

    pub(super) fn has_refined_curves(&self, index: usize) -> bool {
        let mut pairs = self.curves_into(index).into_iter().zip(own_or_only(&self.points, index));
        pairs.any(|(curve, points)| curve.is_some_and(|curve| curve != Curve::new(points)))
    }

    /// Gives a key curves that are finer than its control points can say.
    pub(super) fn refine_curves(&mut self, index: usize, curves: [Curve; 4]) {
        let first = self.curves.len() as u32;
        self.curves = [&self.curves[..], &curves].concat().into();
        if let Some(key) = self.translations.get_mut(index) {
            key.curves = [first, first + 1, first + 2];
        }
        if let Some(key) = self.rotations.get_mut(index) {
            key.curve = first + 3;
        }
    }

    pub fn key_count(&self) -> usize {
        self.frames.len()
    }

    pub fn last_frame(&self) -> f32 {
        self.frames[self.frames.len() - 1]
    }
}

fn own_or_only<T: Copy>(values: &[T], index: usize) -> T {
    values[index.min(values.len() - 1)]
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
