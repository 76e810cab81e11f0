//! `DanceMotion`: a clip as a resource.

use std::sync::Arc;

use godot::classes::file_access::CompressionMode;
use godot::prelude::*;
use odori_motion::clip::Clip;
use odori_motion::mmd_bone::MmdBone;
use odori_motion::problem::Problem;
use odori_motion::vmd;

use crate::convert::to_dictionary;
use crate::problems;

/// A motion, parsed once and shared by every player that uses it.
///
/// `load("res://dance.vmd")` gives one, as do the static methods here. A damaged file gives what was whole in it,
/// and says what was not in [method get_problems].
#[derive(GodotClass)]
#[class(base = Resource, init, tool)]
pub struct DanceMotion {
    /// The files that the motion was made from, compressed. This is all that saving it stores.
    #[var(get = get_sources, set = set_sources, usage_flags = [STORAGE, INTERNAL], rename = _sources)]
    sources: VarArray,
    clip: Arc<Clip>,
    problems: Vec<Problem>,
    base: Base<Resource>,
}

#[godot_api]
impl DanceMotion {
    /// Reads a motion file. If that fails, the motion is empty and has a problem that says why.
    #[func]
    fn load_from_file(path: GString) -> Gd<Self> {
        Self::logged(Self::from_file(&path))
    }

    /// Reads a motion file's bytes.
    #[func]
    fn load_from_buffer(bytes: PackedByteArray) -> Gd<Self> {
        Self::logged(Self::from_bytes(&bytes, "buffer").unwrap_or_else(Self::failed))
    }

    /// Combines motions, such as a dance and its lip sync. A later one replaces each track of the same name whole.
    #[func]
    fn merge(motions: AnyArray) -> Gd<Self> {
        let motions: Vec<Gd<Self>> = motions.iter_shared().filter_map(|motion| motion.try_to().ok()).collect();
        let (merged, warnings) = Self::merged(&motions);
        problems::log(&warnings);
        merged
    }

    /// The time of the last key, in seconds.
    #[func]
    pub fn get_length(&self) -> f64 {
        self.clip.length()
    }

    /// What it animates: `bones` and `morphs` name those that move, and `camera_keys` and `light_keys` are counts.
    #[func]
    fn get_tracks(&self) -> VarDictionary {
        let clip = &self.clip;
        let of_rig = MmdBone::all().filter(|&bone| clip.moves(bone)).map(MmdBone::name);
        let bones: Vec<_> =
            of_rig.chain(clip.other_bones.iter().filter(|bone| bone.moves).map(|bone| bone.name.clone())).collect();
        let morphs: Vec<_> = clip.morphs.iter().filter(|morph| morph.moves()).map(|morph| &morph.name).collect();
        let (camera_keys, light_keys) = (clip.camera.keys().len(), clip.light.keys().len());
        to_dictionary(
            &serde_json::json!({ "bones": bones, "morphs": morphs, "camera_keys": camera_keys, "light_keys": light_keys }),
        )
    }

    /// What was wrong with the file, each as `{severity, path, message}`.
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
        (self.clip, self.problems) = Default::default();
        for source in sources.iter_shared() {
            let read = match unpack(&source) {
                Some((path, bytes)) => vmd::read(bytes.as_slice(), &path).map(|read| (read, path)),
                None => Err(Problem::error(self.base().get_path().to_string(), "its stored motion is damaged")),
            };
            match read {
                Ok(((clip, problems), path)) => {
                    self.problems.extend(problems);
                    self.problems.extend(Arc::make_mut(&mut self.clip).overlay(&clip, &path));
                }
                Err(problem) => self.problems.push(problem),
            }
        }
        self.sources = sources;
    }
}

impl DanceMotion {
    pub fn from_file(path: &GString) -> Gd<Self> {
        let read = crate::loading::read_file(path).map_err(|cause| Problem::error(path.to_string(), cause));
        read.and_then(|bytes| Self::from_bytes(&bytes, &path.to_string())).unwrap_or_else(Self::failed)
    }

    pub fn from_bytes(bytes: &PackedByteArray, path: &str) -> Result<Gd<Self>, Problem> {
        let (clip, problems) = vmd::read(bytes.as_slice(), path)?;
        let data = bytes.compress(CompressionMode::ZSTD).unwrap_or_default();
        // Only the file's own name, since the rest of a path may be private and this can be saved.
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let source = vdict! { "name" => name, "size" => bytes.len() as i64, "zstd" => &data };
        Ok(Gd::from_init_fn(|base| Self { sources: varray![&source], clip: Arc::new(clip), problems, base }))
    }

    /// Also returns the warnings that merging gave rise to.
    pub fn merged(motions: &[Gd<Self>]) -> (Gd<Self>, Vec<Problem>) {
        let (mut sources, mut clip, mut problems, mut warnings) =
            (VarArray::new(), Clip::default(), Vec::new(), Vec::new());
        for motion in motions.iter().map(Gd::bind) {
            sources.extend_array(&motion.sources);
            problems.extend_from_slice(&motion.problems);
            warnings.extend(clip.overlay(&motion.clip, &motion.name()));
        }
        problems.extend_from_slice(&warnings);
        (Gd::from_init_fn(|base| Self { sources, clip: Arc::new(clip), problems, base }), warnings)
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

fn unpack(source: &Variant) -> Option<(String, PackedByteArray)> {
    let source = source.try_to::<VarDictionary>().ok()?;
    let size = source.get("size")?.try_to::<u32>().ok()?;
    let bytes =
        source.get("zstd")?.try_to::<PackedByteArray>().ok()?.decompress(size as usize, CompressionMode::ZSTD).ok()?;
    Some((source.get("name")?.to_string(), bytes))
}
