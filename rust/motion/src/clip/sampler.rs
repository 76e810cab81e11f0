//! Reads a clip's bone tracks at a time.
//!
//! Each changing channel has a SIMD lane that holds the segment between two keys. A lane is refilled only when the
//! time leaves its segment, and what it holds depends on the segment alone, so a seek gives what playing gives.

use std::sync::Arc;

use glam::{Quat, Vec3A, Vec4};

use super::curve::CurveLanes;
use super::{BoneKey, BoneTrack, Clip};
use crate::math::quarter_sin_cos;
use crate::mmd::MmdBone;

/// Samples a list of bone tracks. A track's *slot* is its index in that list.
pub struct Sampler {
    rotations: Box<[Quat]>,
    offsets: Box<[Vec3A]>,
    rotation_lanes: Vec<RotationLanes>,
    translation_lanes: Vec<TranslationLanes>,
}

impl Sampler {
    /// A slot with no track stays at rest.
    pub fn new(tracks: &[Option<&Arc<BoneTrack>>]) -> Self {
        let mut rotations: Box<[_]> = vec![Quat::IDENTITY; tracks.len()].into();
        let mut offsets: Box<[_]> = vec![Vec3A::ZERO; tracks.len()].into();
        let (mut rotation_cursors, mut translation_lanes) = (Vec::new(), Vec::new());
        for (slot, track) in tracks.iter().enumerate() {
            let Some(track) = *track else { continue };
            rotations[slot] = Quat::from_array(track.rotations[0].rotation);
            offsets[slot] = track.translations[0].offset.into();
            let cursor = Cursor { track: track.clone(), slot, next: 0 };
            if track.translations.len() > 1 {
                translation_lanes.push(TranslationLanes::new(cursor.clone()));
            }
            if track.rotations.len() > 1 {
                rotation_cursors.push(cursor);
            }
        }
        translation_lanes.shrink_to_fit();
        let rotation_lanes = rotation_cursors.chunks(4).map(RotationLanes::new).collect();
        Self { rotations, offsets, rotation_lanes, translation_lanes }
    }

    /// A sampler with a slot for each bone of MMD's standard rig. Bones that `wanted` rejects stay at rest.
    pub fn of_rig(clip: &Clip, wanted: impl Fn(MmdBone) -> bool) -> Self {
        let tracks: Vec<_> = MmdBone::all().map(|bone| clip.bone(bone).filter(|_| wanted(bone))).collect();
        Self::new(&tracks)
    }

    /// Returns a function that gives one track's value at a frame, as a linear key.
    pub fn of_track(track: &Arc<BoneTrack>) -> impl FnMut(f32) -> BoneKey + use<> {
        let mut sampler = Self::new(&[Some(track)]);
        move |frame| {
            sampler.seek(frame);
            BoneKey::linear(frame, sampler.offset(0usize).into(), sampler.rotation(0usize).normalize())
        }
    }

    /// Samples every track at `frame`, which must be finite.
    pub fn seek(&mut self, frame: f32) {
        for lanes in &mut self.rotation_lanes {
            lanes.sample(frame, &mut self.rotations);
        }
        for lanes in &mut self.translation_lanes {
            self.offsets[lanes.cursor.slot] = lanes.sample(frame);
        }
    }

    #[inline]
    pub fn rotation(&self, slot: impl Into<usize>) -> Quat {
        self.rotations[slot.into()]
    }

    /// A bone's translation, in MMD units.
    #[inline]
    pub fn offset(&self, slot: impl Into<usize>) -> Vec3A {
        self.offsets[slot.into()]
    }
}

#[derive(Clone)]
struct Cursor {
    track: Arc<BoneTrack>,
    slot: usize,
    /// The first key after the last frame asked for.
    next: usize,
}

/// The frames from one key up to the next. Before the first key and after the last, both keys are the same.
#[derive(Clone, Copy, Default)]
struct Segment {
    from: usize,
    to: usize,
    start: f32,
    end: f32,
    per_frame: f32,
}

impl Cursor {
    fn segment_at(&mut self, frame: f32) -> Segment {
        const FAR: f32 = 1e30;
        let frames = &self.track.frames;
        let is_following = matches!(frames.get(self.next..), Some([start, end, ..]) if (*start..*end).contains(&frame));
        self.next = if is_following { self.next + 1 } else { frames.partition_point(|&key| key <= frame) };
        let (from, to) = (self.next.saturating_sub(1), self.next.min(frames.len() - 1));
        let start = if self.next == 0 { -FAR } else { frames[from] };
        let end = if self.next == frames.len() { FAR } else { frames[to] };
        Segment { from, to, start, end, per_frame: if from == to { 0.0 } else { 1.0 / (end - start) } }
    }
}

/// The rotations of four bones.
struct RotationLanes {
    start: Vec4,
    end: Vec4,
    per_frame: Vec4,
    arc: Vec4,
    curves: CurveLanes,
    /// The slerp is `from·cos + toward·sin`, with `toward` at a right angle to `from`.
    from: [Vec4; 4],
    toward: [Vec4; 4],
    cursors: [Cursor; 4],
}

impl RotationLanes {
    /// With fewer than four cursors, the spare lanes repeat them.
    fn new(cursors: &[Cursor]) -> Self {
        Self {
            start: Vec4::ZERO,
            end: Vec4::ZERO,
            per_frame: Vec4::ZERO,
            arc: Vec4::ZERO,
            curves: CurveLanes::default(),
            from: [Vec4::W; 4],
            toward: [Vec4::ZERO; 4],
            cursors: std::array::from_fn(|lane| cursors[lane % cursors.len()].clone()),
        }
    }

    #[inline]
    fn sample(&mut self, frame: f32, rotations: &mut [Quat]) {
        let now = Vec4::splat(frame);
        let mut left = (now.cmplt(self.start) | now.cmpge(self.end)).bitmask();
        // Fingers hold still for most of a dance, and what was last written for them stands.
        if left == 0 && self.arc == Vec4::ZERO {
            return;
        }
        while left != 0 {
            self.enter(left.trailing_zeros() as usize, frame);
            left &= left - 1;
        }
        let (sin, cos) = quarter_sin_cos(self.arc * self.curves.ease((now - self.start) * self.per_frame));
        for (lane, cursor) in self.cursors.iter().enumerate() {
            rotations[cursor.slot] = Quat::from_vec4(self.from[lane] * cos[lane] + self.toward[lane] * sin[lane]);
        }
    }

    fn enter(&mut self, lane: usize, frame: f32) {
        let segment = self.cursors[lane].segment_at(frame);
        let track = &self.cursors[lane].track;
        let to = track.rotations[segment.to];
        let from = Vec4::from(track.rotations[segment.from].rotation);
        let chord = Vec4::from(to.rotation) - from;
        self.start[lane] = segment.start;
        self.end[lane] = segment.end;
        self.per_frame[lane] = segment.per_frame;
        self.arc[lane] = if segment.from == segment.to { 0.0 } else { to.arc };
        self.curves.set(lane, track.curves[to.curve as usize]);
        self.from[lane] = from;
        self.toward[lane] = (chord - from * from.dot(chord)).normalize_or_zero();
    }
}

/// The X, Y and Z of one bone's offset.
struct TranslationLanes {
    segment: Segment,
    curves: CurveLanes,
    from: Vec3A,
    change: Vec3A,
    cursor: Cursor,
}

impl TranslationLanes {
    fn new(cursor: Cursor) -> Self {
        let (segment, curves) = Default::default();
        Self { segment, curves, from: Vec3A::ZERO, change: Vec3A::ZERO, cursor }
    }

    #[inline]
    fn sample(&mut self, frame: f32) -> Vec3A {
        if !(self.segment.start..self.segment.end).contains(&frame) {
            self.enter(frame);
        }
        let progress = Vec4::splat((frame - self.segment.start) * self.segment.per_frame);
        self.from + self.change * Vec3A::from_vec4(self.curves.ease(progress))
    }

    fn enter(&mut self, frame: f32) {
        self.segment = self.cursor.segment_at(frame);
        let track = &self.cursor.track;
        let to = track.translations[self.segment.to];
        self.from = track.translations[self.segment.from].offset.into();
        self.change = Vec3A::from(to.offset) - self.from;
        for (axis, curve) in to.curves.into_iter().enumerate() {
            self.curves.set(axis, track.curves[curve as usize]);
        }
    }
}
