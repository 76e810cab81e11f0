//! `DanceMotion`: a clip as a resource.

use std::sync::{Arc, OnceLock};

use godot::classes::file_access::CompressionMode;
use godot::prelude::*;
use odori_motion::clip::Clip;
use odori_motion::formats::capture::JointMap;
use odori_motion::humanoid::HumanBone;
use odori_motion::playback::MotionFile;
use odori_motion::problem::Problem;
use odori_scene::cancel::Cancel;
use odori_scene::motion::self_contained;
use odori_scene::source::{Kind, Trust, has_extension};

use super::files::read_file;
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
            match read_stored(&source).unwrap_or_else(damaged) {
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
        motion.bind_mut().files = vec![(path.to_string(), false)];
        motion
    }

    /// The files from which another peer can load this motion. Empty if any part of it has no file, as when it was read
    /// from a buffer.
    pub fn files(&self) -> Vec<MotionFile> {
        let saved_as = Some(self.base().get_path().to_string()).filter(|path| !path.is_empty() && !path.contains("::"));
        saved_as.map_or_else(|| self.files.clone(), |path| vec![(path, false)])
    }

    pub fn from_bytes(bytes: &PackedByteArray, path: &str, joint_map: &Variant) -> Result<Gd<Self>, Problem> {
        let joints = joints_of(joint_map, path)?;
        let (clip, problems) = odori_scene::motion::read(bytes.as_slice(), path, &joints)?;
        let data = bytes.compress(CompressionMode::ZSTD).unwrap_or_default();
        // Only the file's name is kept, since the motion can be saved and the rest of the path may be private.
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let mut source = vdict! { "name" => name, "size" => bytes.len() as i64, "zstd" => &data };
        if !joints.is_empty() {
            source.set(
                "joints",
                &to_dictionary(&joints.iter().map(|(bone, name)| (bone.name(), name.as_str())).collect()),
            );
        }
        Ok(Self::of(varray![&source], clip, problems))
    }

    fn of(sources: VarArray, clip: Clip, problems: Vec<Problem>) -> Gd<Self> {
        Gd::from_init_fn(|base| Self {
            sources,
            clip: Arc::new(clip),
            problems,
            image: OnceLock::new(),
            original: None,
            files: Vec::new(),
            base,
        })
    }

    fn new_mirror_image(&self) -> Gd<Self> {
        let sources = self.sources_with(|source| source.set("mirrored", !source.get_or_nil("mirrored").booleanize()));
        let mut image = Self::of(sources, self.clip.mirrored(), self.problems.clone());
        image.bind_mut().original = Some(self.base().instance_id());
        image.bind_mut().files = self.files().into_iter().map(|(path, is_mirrored)| (path, !is_mirrored)).collect();
        image
    }

    /// Only what moves in the face, to be merged over a dance.
    pub fn face(&self) -> Gd<Self> {
        Self::of(self.sources_with(|source| source.set("face", true)), self.clip.face(), self.problems.clone())
    }

    /// The same keys, `speed` times as fast.
    pub fn at_speed(&self, speed: f32) -> Gd<Self> {
        let sources = self.sources_with(|source| source.set("speed", speed_of(source).unwrap_or(1.0) * speed));
        Self::of(sources, self.clip.retimed(speed), self.problems.clone())
    }

    fn sources_with(&self, edit: impl Fn(&mut VarDictionary)) -> VarArray {
        let edited = |source: Variant| {
            let mut source = source.try_to::<VarDictionary>().unwrap_or_default().duplicate_shallow();
            edit(&mut source);
            source.to_variant()
        };
        self.sources.iter_shared().map(edited).collect()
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
        let mut merged = Self::of(sources, clip, problems);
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

fn joints_of(map: &Variant, path: &str) -> Result<JointMap, Problem> {
    let joint = |(bone, name): (Variant, Variant)| match HumanBone::from_name(&bone.to_string()) {
        Some(bone) => Ok((bone, name.to_string())),
        None => Err(Problem::error(path, format!("the joint map's key {bone} is not a humanoid bone's name"))),
    };
    match map.try_to::<AnyDictionary>() {
        Ok(map) => map.iter_shared().map(joint).collect(),
        Err(_) if map.is_nil() => Ok(Vec::new()),
        Err(_) => Err(Problem::error(path, "the joint map must be a Dictionary")),
    }
}

/// A clip with its problems and its file's name.
type Stored = (Clip, Vec<Problem>, String);

fn read_stored(source: &Variant) -> Option<Result<Stored, Problem>> {
    let source = source.try_to::<VarDictionary>().ok()?;
    let size = source.get("size")?.try_to::<u32>().ok()?;
    let bytes =
        source.get("zstd")?.try_to::<PackedByteArray>().ok()?.decompress(size as usize, CompressionMode::ZSTD).ok()?;
    let name = source.get("name")?.to_string();
    let joints = joints_of(&source.get_or_nil("joints"), &name).ok()?;
    let speed = speed_of(&source)?;
    Some(odori_scene::motion::read(bytes.as_slice(), &name, &joints).map(|(mut clip, problems)| {
        if source.get_or_nil("face").booleanize() {
            clip = clip.face();
        }
        if speed != 1.0 {
            clip = clip.retimed(speed);
        }
        if source.get_or_nil("mirrored").booleanize() {
            clip = clip.mirrored();
        }
        (clip, problems, name)
    }))
}

/// `None` if what is stored is no speed.
fn speed_of(source: &VarDictionary) -> Option<f32> {
    let Some(speed) = source.get("speed") else { return Some(1.0) };
    speed.try_to_relaxed::<f32>().ok().filter(|speed| (1e-3..=1e3).contains(speed))
}
