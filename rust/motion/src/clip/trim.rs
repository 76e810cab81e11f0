//! A part of a clip's time, which plays as it did in the whole.

use std::sync::Arc;

use super::{BoneKey, BoneTrack, CameraKey, Clip, Curve, Sampler, Track, frame_at};

/// A time that is given in seconds falls up to this many frames beside the key that it means.
const ROUNDING: f32 = 2e-3;

/// A key of a trimmed track.
struct Kept {
    /// In the whole clip.
    frame: f32,
    /// Of the key that it is, or else of the next one.
    index: usize,
    is_original: bool,
    /// If the segment that leads into it is cut, the shares of that segment which are left.
    part: Option<[f32; 2]>,
}

impl Clip {
    /// The part between two times in seconds, which must be in order. It has a key at each cut.
    pub fn trimmed(self: &Arc<Self>, from: f64, to: f64) -> Self {
        let range = [from, to].map(|seconds| snapped(frame_at(seconds)));
        let mut clip = Self::clone(self);
        for bone in &mut clip.bones {
            bone.track = Arc::new(trimmed_bone(&bone.track, range));
        }
        for switch in clip.switches.iter_mut().chain(&mut clip.physics_switches) {
            switch.track = switch.track.trimmed(range, |frame| switch.track.step(frame).copied());
        }
        for morph in &mut clip.morphs {
            morph.weights = morph.weights.trimmed(range, |frame| morph.weights.at(frame));
        }
        clip.camera = self.trimmed_camera(range);
        clip.light = self.light.trimmed(range, |frame| self.light.at(frame));
        clip.shadow = self.shadow.trimmed(range, |frame| self.shadow.step(frame).copied());
        clip.visibility = self.visibility.trimmed(range, |frame| self.visibility.step(frame).copied());
        clip.original = Some(self.original_of_edit(range[0], 1.0));
        clip
    }

    fn trimmed_camera(&self, range: [f32; 2]) -> Track<CameraKey> {
        let keys = self.camera.keys();
        let key_of = |kept: Kept| {
            let mut key = if kept.is_original { keys[kept.index].1 } else { self.camera_key_at(kept.frame)? };
            if let Some([from, to]) = kept.part {
                key.curves = keys[kept.index].1.curves.map(|curve| curve.part(from, to));
                key.points = key.curves.map(Curve::points);
            }
            Some((kept.frame - range[0], key))
        };
        Track::new(kept_keys(&self.camera.frames(), range).into_iter().filter_map(key_of).collect())
    }
}

/// The nearest whole frame, if only rounding sets this one apart from it.
pub(super) fn snapped(frame: f32) -> f32 {
    if (frame - frame.round()).abs() < ROUNDING { frame.round() } else { frame }
}

/// A key at the start of the range, those within it, and one at its end if the track gets that far.
fn kept_keys(frames: &[f32], [from, to]: [f32; 2]) -> Vec<Kept> {
    let Some(&last) = frames.last() else { return Vec::new() };
    let inner = frames.iter().copied().filter(|&frame| from < frame && frame < to);
    let mut before = None;
    let kept = |frame: f32| {
        let index = frames.partition_point(|&key| key < frame).min(frames.len() - 1);
        let segment = index.checked_sub(1).map(|earlier| [frames[earlier], frames[index]]);
        let cut = before.replace(frame).zip(segment).filter(|&(before, segment)| [before, frame] != segment);
        let part = cut.map(|(before, [start, end])| [before, frame].map(|at| (at - start) / (end - start)));
        Kept { frame, index, is_original: frames[index] == frame, part }
    };
    std::iter::once(from).chain(inner).chain((from < to && to <= last).then_some(to)).map(kept).collect()
}

fn trimmed_bone(track: &Arc<BoneTrack>, range: [f32; 2]) -> BoneTrack {
    let (keys, kept): (Vec<_>, _) = (track.keys().collect(), kept_keys(&track.frames, range));
    let curves_of = |kept: &Kept| {
        let [from, to] = kept.part?;
        Some(track.curves_into(kept.index).map(|curve| curve.map_or(Curve::LINEAR, |curve| curve.part(from, to))))
    };
    let mut sample = Sampler::of_track(track);
    let key_of = |kept: &Kept| {
        let key = if kept.is_original { keys[kept.index] } else { sample(kept.frame) };
        let curves = curves_of(kept).map_or(key.curves, |curves| curves.map(Curve::points));
        BoneKey { frame: kept.frame - range[0], curves, ..key }
    };
    let mut trimmed = BoneTrack::new(kept.iter().map(key_of).collect()).expect("the range's start has a key");
    for (index, kept) in kept.iter().enumerate().skip(1) {
        if let Some(curves) = curves_of(kept) {
            trimmed.refine_curves(index, curves);
        } else if track.has_refined_curves(kept.index) {
            // An earlier trim has left this whole segment with a curve that its control points only come near.
            trimmed.refine_curves(index, track.curves_into(kept.index).map(|curve| curve.unwrap_or(Curve::LINEAR)));
        }
    }
    trimmed.as_keyed = track.as_keyed().map(|as_keyed| Arc::new(trimmed_bone(as_keyed, range)));
    trimmed
}

impl<T> Track<T> {
    pub(super) fn frames(&self) -> Vec<f32> {
        self.keys().iter().map(|key| key.0).collect()
    }

    fn trimmed(&self, range: [f32; 2], at: impl Fn(f32) -> Option<T>) -> Self {
        let key_of = |kept: Kept| Some((kept.frame - range[0], at(kept.frame)?));
        Self::new(kept_keys(&self.frames(), range).into_iter().filter_map(key_of).collect())
    }
}
