//! A motion in its playing form: sorted, resolved and immutable, so that any number of dancers can share it.

mod bone_track;
mod curve;
mod merge;
mod mirror;
mod sampler;
mod stage;
mod stage_keys;

use std::sync::Arc;

pub use bone_track::{BoneKey, BoneTrack};
pub use curve::Curve;
pub use sampler::Sampler;
pub use stage::{Shot, camera_at, light_at};
pub use stage_keys::{CameraKey, LightKey, ShadowKey};

use crate::FRAMES_PER_SECOND;
use crate::humanoid::Side;
use crate::mmd::{Limb, MmdBone};

#[derive(Clone, Debug)]
pub struct Clip {
    pub(crate) bones: [Option<Arc<BoneTrack>>; MmdBone::COUNT],
    /// Only IK bones have these.
    pub(crate) switches: [Option<Track<bool>>; MmdBone::COUNT],
    pub rest: RestPose,
    /// 両目 says where the dancer looks, and not how far its eyes turn.
    pub eyes_are_gaze: bool,
    pub other_bones: Vec<OtherBone>,
    pub morphs: Vec<MorphTrack>,
    pub camera: Track<CameraKey>,
    pub light: Track<LightKey>,
    pub shadow: Track<ShadowKey>,
    pub visibility: Track<bool>,
}

/// The pose that a clip's rotations start from. Only MMD's has IK targets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RestPose {
    Mmd,
    /// The avatar's own T-pose.
    TPose,
    /// Arms exactly level and legs exactly upright, so that each limb points as its performer's did.
    Straight,
}

/// A track of a bone outside the rig, such as hair. Only its presence is kept.
#[derive(Clone, Debug)]
pub struct OtherBone {
    pub name: String,
    pub moves: bool,
    pub last_frame: f32,
}

#[derive(Clone, Debug)]
pub struct MorphTrack {
    pub name: String,
    /// The name filled its field, so it may be the start of a longer one.
    pub name_is_cut: bool,
    /// It names a VRM expression, so it needs no line in a face map.
    pub is_expression: bool,
    pub weights: Track<f32>,
}

impl MorphTrack {
    pub fn moves(&self) -> bool {
        self.weights.keys().iter().any(|key| key.1 != 0.0)
    }
}

/// Keys in frame order, one to a frame.
#[derive(Clone, Debug)]
pub struct Track<T>(Arc<[(f32, T)]>);

impl<T> Track<T> {
    pub fn new(mut keys: Vec<(f32, T)>) -> Self {
        sort_keys(&mut keys, |key| key.0);
        Self(keys.into())
    }

    pub fn keys(&self) -> &[(f32, T)] {
        &self.0
    }

    pub fn last_frame(&self) -> f32 {
        self.0.last().map_or(0.0, |key| key.0)
    }

    /// The latest key at or before a frame.
    pub fn step(&self, frame: f32) -> Option<&T> {
        self.0[..self.0.partition_point(|key| key.0 <= frame)].last().map(|key| &key.1)
    }
}

impl<T> Default for Track<T> {
    fn default() -> Self {
        Self(Arc::new([]))
    }
}

/// Puts keys in frame order. Of several on one frame, the last in the file stays.
pub(crate) fn sort_keys<K>(keys: &mut Vec<K>, frame: impl Fn(&K) -> f32) {
    keys.sort_by(|a, b| frame(a).total_cmp(&frame(b)));
    keys.dedup_by(|later, kept| {
        let same = frame(later) == frame(kept);
        if same {
            std::mem::swap(later, kept);
        }
        same
    });
}

impl Default for Clip {
    fn default() -> Self {
        Self {
            bones: [const { None }; MmdBone::COUNT],
            switches: [const { None }; MmdBone::COUNT],
            rest: RestPose::Mmd,
            eyes_are_gaze: false,
            other_bones: Vec::new(),
            morphs: Vec::new(),
            camera: Track::default(),
            light: Track::default(),
            shadow: Track::default(),
            visibility: Track::default(),
        }
    }
}

impl Clip {
    pub fn bone(&self, bone: MmdBone) -> Option<&Arc<BoneTrack>> {
        self.bones[bone.index()].as_ref()
    }

    /// The on/off keys of an IK bone.
    pub fn switch(&self, bone: MmdBone) -> Option<&Track<bool>> {
        self.switches[bone.index()].as_ref()
    }

    /// Whether the bone ever leaves its rest.
    pub fn moves(&self, bone: MmdBone) -> bool {
        self.bone(bone).is_some_and(|track| track.moves())
    }

    /// The time of the last key of any kind, in seconds.
    pub fn length(&self) -> f64 {
        let last_frames = (self.bones.iter().flatten().map(|track| track.last_frame()))
            .chain(self.switches.iter().flatten().map(Track::last_frame))
            .chain(self.other_bones.iter().map(|bone| bone.last_frame))
            .chain(self.morphs.iter().map(|morph| morph.weights.last_frame()))
            .chain([self.camera.last_frame(), self.light.last_frame()])
            .chain([self.shadow.last_frame(), self.visibility.last_frame()]);
        f64::from(last_frames.fold(0.0, f32::max)) / FRAMES_PER_SECOND
    }

    /// Motion capture is often saved with keyed legs and without the keys that would switch IK off.
    pub fn has_keyed_legs_only(&self) -> bool {
        let any_moves = |limbs: &[Limb]| limbs.iter().any(|limb| Side::BOTH.iter().any(|&s| self.moves(limb.on(s))));
        any_moves(&[Limb::Leg, Limb::Knee]) && !any_moves(&[Limb::IkParent, Limb::LegIk, Limb::ToeIk])
    }
}

/// Always finite and never negative, as the tracks require.
pub fn frame_at(seconds: f64) -> f32 {
    if seconds > 0.0 { (seconds * FRAMES_PER_SECOND).min(1e10) as f32 } else { 0.0 }
}
