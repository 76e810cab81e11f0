//! `DanceMotion`: a clip as a resource.

mod keys;
mod lips;
mod save;
mod stored;

use std::sync::{Arc, OnceLock};

use godot::classes::AudioStream;
use godot::global::Error;
use godot::prelude::*;
use odori_motion::clip::{Clip, Edit};
use odori_motion::playback::MotionFile;
use odori_motion::problem::Problem;
use odori_scene::cancel::Cancel;
use odori_scene::motion::self_contained;
use odori_scene::source::{Kind, Trust, has_extension};

pub use save::save;

use super::files::read_file;
use super::listening::lips_of;
use super::loading;
use crate::convert::{OrNull, alive, to_dictionary};
use crate::problems;

/// A VMD, VRMA, BVH, VPD, glTF or FBX motion, parsed once and shared by every player that uses it.
///
/// `load("res://dance.vmd")` returns a [DanceMotion], as do the static methods here. A damaged file gives a motion of
/// its intact parts, and [method get_problems] reports the rest.
#[derive(GodotClass)]
#[class(base = Resource, init, tool)]
pub struct DanceMotion {
    /// The files that the motion was made from, compressed. This is all that saving it stores.
    #[var(get = get_sources, set = set_sources, usage_flags = [STORAGE, INTERNAL], rename = _sources)]
    sources: VarArray,
    clip: Arc<Clip>,
    problems: Vec<Problem>,
    /// The cached mirrored motion. It refers back by id only, in `original`, to avoid a reference cycle.
    image: OnceLock<Gd<DanceMotion>>,
    original: Option<InstanceId>,
    /// The files that the motion was read from, so that other peers can load it too. They are never saved.
    pub files: Vec<MotionFile>,
    base: Base<Resource>,
}

#[godot_api]
impl DanceMotion {
    /// Reads a local motion file; for zips and URLs, use [ModelCache]. If reading fails, the motion is empty and
    /// [method get_problems] says why.
    ///
    /// For a BVH, glTF or FBX with unusual joint names, `joint_map` maps humanoid bones to its joints: `{"Hips": "pelvis"}`.
    #[func]
    fn load_from_file(path: GString, #[opt(default = OrNull::default())] joint_map: OrNull) -> Gd<Self> {
        Self::logged(Self::from_file(&path, &joint_map.0))
    }

    /// Reads a motion file's bytes, like [method load_from_file].
    #[func]
    fn load_from_buffer(bytes: PackedByteArray, #[opt(default = OrNull::default())] joint_map: OrNull) -> Gd<Self> {
        Self::logged(Self::from_bytes(&bytes, "buffer", &joint_map.0).unwrap_or_else(Self::failed))
    }

    /// Returns this motion with left and right swapped. Every call returns the same resource.
    #[func]
    pub fn mirrored(&self) -> Gd<Self> {
        alive(self.original).unwrap_or_else(|| self.image.get_or_init(|| self.new_mirror_image()).clone())
    }

    /// Combines motions, such as a dance and its lip sync. Where two have a track of the same name, the later motion's
    /// track replaces the earlier one entirely.
    #[func]
    fn merge(motions: AnyArray) -> Gd<Self> {
        let as_motion = |(index, item): (usize, Variant)| {
            let wrong = || Problem::error("merge", format!("item {index} is not a DanceMotion"));
            item.try_to().unwrap_or_else(|_| Some(Self::logged(Self::failed(wrong()))))
        };
        let motions: Vec<Gd<Self>> = motions.iter_shared().enumerate().filter_map(as_motion).collect();
        let (merged, warnings) = Self::merged(&motions);
        problems::log(&warnings);
        merged
    }

    /// Returns the part between two times in seconds, which plays as it does in this motion. `to` may be past the end.
    #[func]
    fn trimmed(&self, from: f64, to: f64) -> Gd<Self> {
        if from.is_nan() || to.is_nan() || from > to {
            return self.refusal(format!("it cannot be trimmed from {from} to {to} seconds, which are not in order"));
        }
        let range = [from, to].map(|seconds| seconds.clamp(0.0, self.get_length()));
        self.edited(Edit { range: Some(range), ..Edit::NONE })
    }

    /// Returns the same keys, `speed` times as fast. The speed must be from 0.001 to 1000.
    #[func]
    pub fn retimed(&self, speed: f32) -> Gd<Self> {
        if !Edit::SPEEDS.contains(&speed) {
            return self
                .refusal(format!("it cannot be retimed to a speed of {speed}, which is not from 0.001 to 1000"));
        }
        self.edited(Edit { speed, ..Edit::NONE })
    }

    /// Returns a motion of the five vowels that follows a voice or a song. Merge it with a dance, or play it on a track
    /// whose mask is `Face`. It may be called from any thread.
    #[func]
    fn from_audio(audio: Option<Gd<AudioStream>>) -> Gd<Self> {
        let lips = audio.ok_or_else(|| Problem::error("from_audio", "the audio is null"));
        let lips = lips.and_then(|audio| lips_of(audio, &Cancel::default()));
        Self::logged(lips.map_or_else(Self::failed, |lips| Self::of_lips(&lips, 0.0)))
    }

    /// Saves the motion as a `.vmd`, `.vrma` or `.bvh`, as the path's extension says. A failure is logged with its
    /// cause. To save a dance as it is fitted to one avatar, use [method VmdPlayer.save_fitted_motion].
    #[func]
    fn save_to_file(&self, path: GString) -> Error {
        save(&path, |format, path| self.write(format, path))
    }

    /// Returns the motion's tracks, each as `{kind, name, key_count}`. `kind` is `bone`, `morph`, `ik`, `camera`,
    /// `light`, `shadow` or `visibility`. A capture's bones have the names of MMD's.
    #[func]
    fn get_tracks(&self) -> Array<VarDictionary> {
        keys::tracks(&self.clip).iter().map(keys::TrackRef::describe).collect()
    }

    /// Returns the keys of the track with this index in [method get_tracks]. Each has its `time` in seconds, and its
    /// values in Godot's axes and metres: a bone's `position`, `rotation`, `curves` and `physics`, a morph's `weight`,
    /// a switch's `enabled`, and so on as the manual lists.
    #[func]
    fn get_keys(&self, track: i32) -> Array<VarDictionary> {
        let tracks = keys::tracks(&self.clip);
        let Some(found) = usize::try_from(track).ok().and_then(|track| tracks.get(track)) else {
            problems::log(&[Problem::error(
                self.name(),
                format!("it has no track {track}, but only {}", tracks.len()),
            )]);
            return Array::new();
        };
        found.keys(&self.clip)
    }

    /// Returns the time of the last key, in seconds.
    #[func]
    pub fn get_length(&self) -> f64 {
        self.clip.length()
    }

    /// Returns what the motion animates. `bones` and `morphs` list the names of those that move, and `camera_keys` and
    /// `light_keys` are counts.
    #[func]
    fn get_contents(&self) -> VarDictionary {
        let clip = &self.clip;
        let bones = clip.moving_bones(|_| true);
        let morphs: Vec<_> = clip.morphs.iter().filter(|morph| morph.moves()).map(|morph| &morph.name).collect();
        let (camera_keys, light_keys) = (clip.camera.keys().len(), clip.light.keys().len());
        to_dictionary(
            &serde_json::json!({ "bones": bones, "morphs": morphs, "camera_keys": camera_keys, "light_keys": light_keys }),
        )
    }

    /// Returns the problems found in the motion's files, each as `{severity, path, message}`.
    #[func]
    fn get_problems(&self) -> Array<VarDictionary> {
        problems::to_array(&self.problems)
    }

    #[func(rename = _get_sources)]
    fn get_sources(&self) -> VarArray {
        self.sources.clone()
    }

    #[func(rename = _set_sources)]
    fn set_sources(&mut self, sources: VarArray) {
        (self.clip, self.problems, self.image, self.original) = Default::default();
        for source in sources.iter_shared() {
            let damaged = || Err(Problem::error(self.base().get_path().to_string(), "its stored motion is damaged"));
            match stored::read(&source).unwrap_or_else(damaged) {
                Ok((clip, problems, name)) => {
                    self.problems.extend(problems);
                    self.problems.extend(Arc::make_mut(&mut self.clip).overlay(&clip, &name));
                }
                Err(problem) => self.problems.push(problem),
            }
        }
        self.sources = sources;
    }
}

impl DanceMotion {
    pub fn from_file(path: &GString, joint_map: &Variant) -> Gd<Self> {
        let read = read_file(path).and_then(|bytes| with_buffers(bytes, path));
        let read = read.map_err(|cause| Problem::error(path.to_string(), cause));
        let mut motion =
            read.and_then(|bytes| Self::from_bytes(&bytes, &path.to_string(), joint_map)).unwrap_or_else(Self::failed);
        motion.bind_mut().files = vec![(path.to_string(), Edit::NONE)];
        motion
    }

    /// The files from which another peer can load this motion. Empty if any part of it has no file, as when it was read
    /// from a buffer.
    pub fn files(&self) -> Vec<MotionFile> {
        let saved_as = Some(self.base().get_path().to_string()).filter(|path| !path.is_empty() && !path.contains("::"));
        saved_as.map_or_else(|| self.files.clone(), |path| vec![(path, Edit::NONE)])
    }

    pub fn from_bytes(bytes: &PackedByteArray, path: &str, joint_map: &Variant) -> Result<Gd<Self>, Problem> {
        let joints = stored::joints_of(joint_map, path)?;
        let (clip, problems) = odori_scene::motion::read(bytes.as_slice(), path, &joints)?;
        Ok(Self::of(varray![&stored::new_source(bytes, path, &joints)], Arc::new(clip), problems))
    }

    fn of(sources: VarArray, clip: Arc<Clip>, problems: Vec<Problem>) -> Gd<Self> {
        Gd::from_init_fn(|base| Self {
            sources,
            clip,
            problems,
            image: OnceLock::new(),
            original: None,
            files: Vec::new(),
            base,
        })
    }

    fn new_mirror_image(&self) -> Gd<Self> {
        let mut image = self.edited(Edit { is_mirrored: true, ..Edit::NONE });
        image.bind_mut().original = Some(self.base().instance_id());
        image
    }

    /// A new motion, whose stored form and files record the edit. `edit` must be valid.
    pub fn edited(&self, edit: Edit) -> Gd<Self> {
        let sources = self.sources.iter_shared().map(|source| stored::edited(&source, edit));
        let Some(sources) = sources.collect::<Option<VarArray>>() else {
            return self.refusal("with its earlier change of speed, it would be over 1000 times as fast or as slow");
        };
        let mut motion = Self::of(sources, edit.apply(self.clip.clone()), self.problems.clone());
        motion.bind_mut().files = self.files().into_iter().map(|(path, earlier)| (path, earlier.then(edit))).collect();
        motion
    }

    /// An empty motion, with the logged cause of why an edit could not be made.
    fn refusal(&self, cause: impl Into<String>) -> Gd<Self> {
        Self::logged(Self::failed(Problem::error(self.name(), cause.into())))
    }

    /// Merges motions, and returns the result together with the warnings that merging caused.
    pub fn merged(motions: &[Gd<Self>]) -> (Gd<Self>, Vec<Problem>) {
        let (mut sources, mut clip, mut problems, mut warnings) =
            (VarArray::new(), Clip::default(), Vec::new(), Vec::new());
        for motion in motions.iter().map(Gd::bind) {
            sources.extend_array(&motion.sources);
            problems.extend_from_slice(&motion.problems);
            warnings.extend(clip.overlay(&motion.clip, &motion.name()));
        }
        problems.extend_from_slice(&warnings);
        let mut merged = Self::of(sources, Arc::new(clip), problems);
        let files: Option<Vec<_>> =
            motions.iter().map(|motion| Some(motion.bind().files()).filter(|own| !own.is_empty())).collect();
        merged.bind_mut().files = files.unwrap_or_default().concat();
        (merged, warnings)
    }

    pub fn logged(motion: Gd<Self>) -> Gd<Self> {
        problems::log(&motion.bind().problems);
        motion
    }

    fn failed(problem: Problem) -> Gd<Self> {
        let mut motion = Self::new_gd();
        motion.bind_mut().problems.push(problem);
        motion
    }

    pub fn clip(&self) -> &Arc<Clip> {
        &self.clip
    }

    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The names of its files, for messages.
    pub fn name(&self) -> String {
        let names = self.sources.iter_shared().filter_map(|source| source.try_to::<VarDictionary>().ok()?.get("name"));
        names.map(|name| name.to_string()).collect::<Vec<_>>().join(" + ")
    }
}

/// Packs a `.gltf` with the buffers beside it.
fn with_buffers(bytes: PackedByteArray, path: &GString) -> Result<PackedByteArray, String> {
    if !has_extension(&path.to_string(), &["gltf"]) {
        return Ok(bytes);
    }
    let finder = loading::finder(&"res://".into(), &GString::new())(Cancel::default());
    let asset = finder.find(&path.to_string(), Kind::Motion, Trust::Application).map_err(|it| it.cause().to_owned())?;
    self_contained(bytes.to_vec(), &finder.settings.limits, &|part| finder.read_beside(&asset, part)).map(Into::into)
}
