//! A motion in its playing form: sorted, resolved and immutable, so that any number of dancers can share it.

mod bone_track;
mod curve;
mod edit;
mod expressions;
mod merge;
mod mirror;
mod parts;
mod sampler;
mod stage;
mod stage_keys;
mod trim;
mod whole_frames;

use std::sync::Arc;

use encoding_rs::Encoding;
use glam::Vec3;

pub use bone_track::{BoneKey, BoneTrack};
pub use curve::Curve;
pub use edit::Edit;
pub use expressions::ExpressionTrack;
pub use sampler::Sampler;
pub use stage::{CameraPose, camera_at, light_at, shadow_reach_at};
pub use stage_keys::{CameraKey, LightKey, ShadowKey};

use crate::FRAMES_PER_SECOND;
use crate::humanoid::{PerBone, Side};
use crate::mmd::{Limb, MmdBone};

#[derive(Clone, Debug)]
pub struct Clip {
    /// Every bone track of the file, whether or not MMD's standard rig has the bone.
    bones: Vec<Named<Arc<BoneTrack>>>,
    /// For each bone of the standard rig, the track that drives it.
    by_role: [Option<usize>; MmdBone::COUNT],
    /// The on/off keys of IK bones.
    pub switches: Vec<Named<Track<bool>>>,
    /// The on/off keys of the bones whose physics is ever switched off.
    pub physics_switches: Vec<Named<Track<bool>>>,
    pub rest: RestPose,
    /// The skeleton that a capture came with.
    pub performer: Option<Arc<Performer>>,
    /// Whether the keys of 両目 (both eyes) give the direction of gaze, rather than the eyes' own rotation.
    pub eyes_are_gaze: bool,
    pub morphs: Vec<MorphTrack>,
    pub camera: Track<CameraKey>,
    /// How long one frame of the camera's file is, in this clip's frames.
    camera_frame: f32,
    pub light: Track<LightKey>,
    pub shadow: Track<ShadowKey>,
    pub visibility: Track<bool>,
    pub spelling: Option<Arc<Spelling>>,
    original: Option<Original>,
}

/// What a trimmed or retimed clip was made from. Whatever is judged from a stretch of the motion, as contacts are, is
/// judged there, so that an edit changes no pose.
#[derive(Clone, Debug)]
struct Original {
    clip: Arc<Clip>,
    /// The frame of it that the edited clip starts at, and how many of its frames pass in one of that clip's.
    start: f32,
    speed: f32,
}

/// How a VMD wrote its names, so that they can be written back to the byte.
#[derive(Clone, Debug)]
pub struct Spelling {
    /// The name of the model that it was made on.
    pub model: Vec<u8>,
    pub encoding: &'static Encoding,
    /// The names that do not encode to the bytes that they were read from, such as one cut within a character.
    pub irregular: Vec<(String, Vec<u8>)>,
}

/// Joints in a clip's rest pose, standing on the origin. The unit is the length of a leg.
pub type Performer = PerBone<Option<Vec3>>;

/// The pose that a clip's rotations start from. Only MMD's has IK targets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RestPose {
    Mmd,
    /// The avatar's own T-pose.
    TPose,
    /// Arms exactly level and legs exactly upright, so that each limb points as its performer's did.
    Straight,
}

/// A bone's track, under the file's own name for the bone.
#[derive(Clone, Debug)]
pub struct Named<T> {
    pub name: String,
    /// The name filled its field, so it may be the start of a longer one.
    pub name_is_truncated: bool,
    /// The bone of the standard rig that the name stands for. Hair and skirts have none.
    pub role: Option<MmdBone>,
    pub track: T,
}

impl<T> Named<T> {
    pub fn of_role(role: MmdBone, track: T) -> Self {
        Self { name: role.name(), name_is_truncated: false, role: Some(role), track }
    }
}

#[derive(Clone, Debug)]
pub struct MorphTrack {
    pub name: String,
    /// The name filled its field, so it may be the start of a longer one.
    pub name_is_truncated: bool,
    /// Whether `name` is a VRM expression's, and so needs no line in a face map.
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

    /// The keys before and after a frame, the progress between them from 0 to 1, and their distance in frames.
    fn around(&self, frame: f32) -> Option<(&T, &T, f32, f32)> {
        let keys = self.keys();
        let next = keys.partition_point(|key| key.0 <= frame);
        let ((start, from), (end, to)) = (keys.get(next.saturating_sub(1))?, keys.get(next).or(keys.last())?);
        Some((from, to, if end > start { (frame - start) / (end - start) } else { 0.0 }, end - start))
    }
}

impl Track<f32> {
    /// The value on the straight line between the keys around a frame.
    pub fn at(&self, frame: f32) -> Option<f32> {
        let (from, to, progress, _) = self.around(frame)?;
        Some(from + (to - from) * progress)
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
            bones: Vec::new(),
            by_role: [None; MmdBone::COUNT],
            switches: Vec::new(),
            physics_switches: Vec::new(),
            rest: RestPose::Mmd,
            performer: None,
            eyes_are_gaze: false,
            morphs: Vec::new(),
            camera: Track::default(),
            camera_frame: 1.0,
            light: Track::default(),
            shadow: Track::default(),
            visibility: Track::default(),
            spelling: None,
            original: None,
        }
    }
}

impl Clip {
    pub fn add_bone(&mut self, bone: Named<Arc<BoneTrack>>) {
        if let Some(role) = bone.role {
            // A file may hold two spellings of a bone, of which the model used one, so the more active track wins.
            let activity = |track: &BoneTrack| (track.moves(), track.key_count());
            if self.bone(role).is_none_or(|rival| activity(&bone.track) > activity(rival)) {
                self.by_role[role.index()] = Some(self.bones.len());
            }
        }
        self.bones.push(bone);
    }

    fn set_bones(&mut self, bones: Vec<Named<Arc<BoneTrack>>>) {
        (self.bones, self.by_role) = (Vec::new(), [None; MmdBone::COUNT]);
        for bone in bones {
            self.add_bone(bone);
        }
    }

    pub fn bones(&self) -> &[Named<Arc<BoneTrack>>] {
        &self.bones
    }

    pub fn bone(&self, role: MmdBone) -> Option<&Arc<BoneTrack>> {
        self.by_role[role.index()].map(|index| &self.bones[index].track)
    }

    /// The on/off keys of an IK bone.
    pub fn switch(&self, role: MmdBone) -> Option<&Track<bool>> {
        self.switches.iter().rfind(|switch| switch.role == Some(role)).map(|switch| &switch.track)
    }

    /// The clip that this was trimmed or retimed from, if it was.
    pub fn original(&self) -> Option<&Arc<Self>> {
        self.original.as_ref().map(|original| &original.clip)
    }

    /// The frame of the original that one of this clip's stands for.
    pub fn frame_in_original(&self, frame: f32) -> f32 {
        self.original.as_ref().map_or(frame, |original| original.start + frame * original.speed)
    }

    /// The original of an edit of this clip, which starts at this frame and plays this many times as fast.
    fn original_of_edit(self: &Arc<Self>, start: f32, speed: f32) -> Original {
        let speed = speed * self.original.as_ref().map_or(1.0, |original| original.speed);
        Original { clip: self.original().unwrap_or(self).clone(), start: self.frame_in_original(start), speed }
    }

    /// Whether a bone's keys leave its physics on at a frame.
    pub fn has_physics_at(&self, bone: &str, frame: f32) -> bool {
        let switch = self.physics_switches.iter().find(|switch| switch.name == bone);
        switch.and_then(|switch| switch.track.step(frame)).is_none_or(|&is_on| is_on)
    }

    /// The names of the bones that move: the standard ones that `is_listed` accepts, then all non-standard ones.
    pub fn moving_bones(&self, is_listed: impl Fn(MmdBone) -> bool) -> Vec<String> {
        let of_rig = MmdBone::all().filter(|&bone| self.moves(bone) && is_listed(bone)).map(MmdBone::name);
        let others = self.bones.iter().filter(|bone| bone.role.is_none() && bone.track.moves());
        of_rig.chain(others.map(|bone| bone.name.clone())).collect()
    }

    /// Whether the bone ever leaves its rest.
    pub fn moves(&self, bone: MmdBone) -> bool {
        self.bone(bone).is_some_and(|track| track.moves())
    }

    /// The time of the last key of any kind, in seconds.
    pub fn length(&self) -> f64 {
        let last_frames = (self.bones.iter().map(|bone| bone.track.last_frame()))
            .chain(self.switches.iter().map(|switch| switch.track.last_frame()))
            .chain(self.morphs.iter().map(|morph| morph.weights.last_frame()))
            .chain([self.camera.last_frame(), self.light.last_frame()])
            .chain([self.shadow.last_frame(), self.visibility.last_frame()]);
        f64::from(last_frames.fold(0.0, f32::max)) / FRAMES_PER_SECOND
    }

    /// Whether the legs move while their IK targets never do. Motion capture is often saved like that, without the keys
    /// that would switch IK off.
    pub fn has_keyed_legs_only(&self) -> bool {
        let whole = self.original().map_or(self, Arc::as_ref);
        let any_moves = |limbs: &[Limb]| limbs.iter().any(|limb| Side::BOTH.iter().any(|&s| whole.moves(limb.on(s))));
        any_moves(&[Limb::Leg, Limb::Knee]) && !any_moves(&[Limb::IkParent, Limb::LegIk, Limb::ToeIk])
    }
}

/// Converts seconds to a frame, which is always finite and never negative, as the tracks require.
pub fn frame_at(seconds: f64) -> f32 {
    if seconds > 0.0 { (seconds * FRAMES_PER_SECOND).min(1e10) as f32 } else { 0.0 }
}
