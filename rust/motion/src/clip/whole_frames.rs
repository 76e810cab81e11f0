//! A clip as a VMD can hold it: with every key on a whole frame. What is so already stays as it is.

use std::sync::Arc;

use super::trim::snapped;
use super::{BoneKey, BoneTrack, CameraKey, Clip, Sampler, Track};

impl Clip {
    /// It has the same pose on each whole frame. A twist bone's track is the one that was keyed.
    pub fn on_whole_frames(&self) -> Self {
        let mut clip = self.clone();
        for bone in &mut clip.bones {
            bone.track = Arc::new(whole_bone(bone.track.as_keyed().unwrap_or(&bone.track)));
        }
        for switch in clip.switches.iter_mut().chain(&mut clip.physics_switches) {
            switch.track = switch.track.on_next_frames();
        }
        for morph in &mut clip.morphs {
            morph.weights = morph.weights.on_frames_around(|frame| morph.weights.at(frame));
        }
        (clip.camera, clip.camera_frame) = (self.whole_camera(), 1.0);
        clip.light = self.light.on_frames_around(|frame| self.light.at(frame));
        (clip.shadow, clip.visibility) = (self.shadow.on_next_frames(), self.visibility.on_next_frames());
        clip
    }

    /// A camera that is keyed on every frame would only cut, so its keys move to the nearest frames instead.
    fn whole_camera(&self) -> Track<CameraKey> {
        let (keys, mut whole) = (self.camera.keys(), Vec::new());
        for (index, &(frame, key)) in keys.iter().enumerate() {
            match keys.get(index + 1).filter(|next| self.is_camera_cut(next.0 - frame)) {
                Some(next) => {
                    let last_held = (next.0.round() - 1.0).max(0.0);
                    whole.extend([(frame.round().min(last_held), key), (last_held, key)]);
                }
                None => whole.push((frame.round(), key)),
            }
        }
        Track::new(whole)
    }
}

/// A segment that a VMD cannot hold is keyed on each of its frames.
fn whole_bone(track: &Arc<BoneTrack>) -> BoneTrack {
    let (mut whole, mut sample) = (Vec::<BoneKey>::new(), Sampler::of_track(track));
    let mut before: Option<BoneKey> = None;
    for (index, key) in track.keys().enumerate() {
        let key = BoneKey { frame: snapped(key.frame), ..key };
        let before = before.replace(key).unwrap_or(key);
        if before.frame.fract() == 0.0 && key.frame.fract() == 0.0 && (index == 0 || !track.has_refined_curves(index)) {
            whole.push(key);
            continue;
        }
        let is_still = before.offset == key.offset && before.rotation == key.rotation;
        let (first, last) = (whole.last().map_or(key.frame.floor(), |last| last.frame + 1.0), key.frame.ceil());
        let is_needed = |frame: &f32| !is_still || *frame == first || *frame >= key.frame.floor();
        whole.extend((first as u32..=last as u32).map(|frame| frame as f32).filter(is_needed).map(&mut sample));
    }
    BoneTrack::new(whole).expect("a track has a key")
}

impl<T: Clone> Track<T> {
    /// For values that hold from one key to the next.
    fn on_next_frames(&self) -> Self {
        Self::new(self.keys().iter().map(|(frame, value)| (snapped(*frame).ceil(), value.clone())).collect())
    }

    /// For values that change along straight lines.
    fn on_frames_around(&self, at: impl Fn(f32) -> Option<T>) -> Self {
        let frames = self.frames().into_iter().map(snapped).flat_map(|frame| [frame.floor(), frame.ceil()]);
        Self::new(frames.filter_map(|frame| Some((frame, at(frame)?))).collect())
    }
}
