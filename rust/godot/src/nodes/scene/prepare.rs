//! The work on a scene's files that is done on a worker, before its nodes are made.

use std::collections::HashMap;
use std::sync::Arc;

use godot::classes::AudioStream;
use godot::prelude::*;
use odori_motion::clip::Edit;
use odori_motion::pose::automatic_camera::Beat;
use odori_motion::pose::{Preparation, Retargeter, Retargeters};
use odori_motion::problem::Problem;
use odori_scene::cancel::Cancel;
use odori_scene::format::{Animation, CombineMode, CombineOptions, ScenePath};
use odori_scene::music::Lips;
use odori_scene::progress;
use odori_scene::source::without_secrets;

use super::files::{Loaded, at_speed, model, motion, motion_files, music};
use crate::assets::listening::{beat_of, lips_of};
use crate::assets::loading::{Model, Shared};
use crate::assets::motion::DanceMotion;

/// About how long it takes to fit one second of a motion to an avatar.
const FITTING_SECONDS: f32 = 0.001;
/// About how long it takes to combine a model's meshes, or to make its colliders.
const MESH_SECONDS: f32 = 0.1;

/// What the dancers' nodes and the camera are made from, besides the files themselves.
#[derive(Default)]
pub struct Prepared {
    /// Each has the warnings that merging caused.
    merges: HashMap<Recipe, (Shared<DanceMotion>, Vec<Problem>)>,
    /// The merges that have been given mouth shapes, each with the bits of the music's delay in the motion.
    sung: HashMap<(Recipe, u64), Shared<DanceMotion>>,
    heard: Heard,
    /// These hold the planned contacts until the dancers do.
    retargeters: Vec<Arc<Retargeter>>,
}

/// What a dancer's motion is made from. Dancers whose paths lead to the same files share one motion.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Recipe {
    dances: Vec<InstanceId>,
    faces: Vec<InstanceId>,
    speed_bits: u32,
    is_mirrored: bool,
}

/// What has been found in the scene's music. Each part is `None` until it is needed.
#[derive(Clone, Default)]
struct Heard {
    music: Option<InstanceId>,
    lips: Option<Arc<Result<Lips, Problem>>>,
    beat: Option<Option<Beat>>,
}

/// The scene node's own properties that a load depends on.
pub struct Properties {
    /// The music to use if no layer names any.
    pub music: Option<Shared<AudioStream>>,
    pub has_lip_sync: bool,
    pub has_camera_motion: bool,
    pub has_automatic_camera: bool,
    /// A headset has no use for the automatic camera, which takes time to prepare.
    pub is_in_xr: bool,
}

impl Recipe {
    fn of(loaded: &Loaded, animation: &Animation) -> Self {
        let ids = |paths| motions_at(loaded, paths).iter().map(Gd::instance_id).collect();
        let (dances, faces) = (ids(&animation.paths), ids(&animation.face_motions));
        Self { dances, faces, speed_bits: animation.speed.to_bits(), is_mirrored: animation.is_mirrored }
    }
}

impl Properties {
    pub fn wants_automatic_camera(&self, loaded: &Loaded) -> bool {
        let camera = &loaded.definition.camera;
        let own = camera.path.as_ref().and_then(|path| motion(loaded, path));
        let has_motion = own.map_or(self.has_camera_motion, |own| !own.bind().clip().camera.keys().is_empty());
        (camera.is_automatic || self.has_automatic_camera) && !has_motion && !self.is_in_xr
    }

    /// The models that the automatic camera must keep in front of.
    fn walls<'a>(&self, loaded: &'a Loaded) -> impl Iterator<Item = &'a Model> + use<'a> {
        let backgrounds =
            if self.wants_automatic_camera(loaded) { loaded.definition.backgrounds.as_slice() } else { &[] };
        backgrounds.iter().filter_map(|(_, entry)| model(loaded, entry))
    }
}

impl Prepared {
    /// Takes over what it can from an `earlier` version of the scene. Call this on a worker.
    pub fn new(
        loaded: &mut Loaded,
        properties: &Properties,
        earlier: &Self,
        retargeters: &Retargeters,
        cancel: &Cancel,
    ) -> Self {
        let problems = prepare_models(loaded, cancel);
        loaded.problems.extend(problems);
        for model in properties.walls(loaded) {
            model.make_walls(cancel);
        }
        let mut prepared = Self::of_motions(loaded, properties, earlier, Some(cancel)).unwrap_or_default();
        prepared.plan_contacts(loaded, retargeters, cancel);
        prepared
    }

    /// Like `new`, for the main thread. `None` if there is slow work to do. The players plan their own contacts.
    pub fn at_once(loaded: &mut Loaded, properties: &Properties, earlier: &Self) -> Option<Self> {
        if properties.walls(loaded).any(|model| model.walls.get().is_none()) {
            return None;
        }
        let mut problems = Vec::new();
        for MeshWork { name, model, options, is_ground } in mesh_work(loaded) {
            let combined = model.combined(options);
            let has_colliders = combined.as_deref().unwrap_or(model).colliders.get().is_some();
            if (options.mode != CombineMode::None && combined.is_none()) || (is_ground && !has_colliders) {
                return None;
            }
            problems.extend(model.notes_of_combined(options).into_iter().map(|note| Problem::warning(&name, note)));
        }
        loaded.problems.extend(problems);
        Self::of_motions(loaded, properties, earlier, None)
    }

    pub fn motion(&self, loaded: &Loaded, animation: &Animation) -> Option<Gd<DanceMotion>> {
        let key = (Recipe::of(loaded, animation), music_delay(loaded, animation).to_bits());
        Some(self.sung.get(&key).or_else(|| Some(&self.merges.get(&key.0)?.0))?.get())
    }

    /// The music's beat, on the scene's clock.
    pub fn beat(&self, loaded: &Loaded) -> Beat {
        let beat = self.heard.beat.flatten().unwrap_or_default();
        Beat { offset: beat.offset + loaded.definition.audio.delay, ..beat }
    }

    /// Only a `worker` listens to the music. Without one, this is `None` if that is needed.
    fn of_motions(
        loaded: &mut Loaded,
        properties: &Properties,
        earlier: &Self,
        worker: Option<&Cancel>,
    ) -> Option<Self> {
        let mut prepared = Self::default();
        prepared.merge_motions(loaded, earlier);
        if let Some(music) = music(loaded).or_else(|| Some(properties.music.as_ref()?.get())) {
            let id = Some(music.instance_id());
            prepared.heard =
                if earlier.heard.music == id { earlier.heard.clone() } else { Heard { music: id, ..Heard::default() } };
            if properties.wants_automatic_camera(loaded) && prepared.heard.beat.is_none() {
                prepared.heard.beat = Some(beat_of(music.clone(), worker?));
            }
            let is_silent = |merge: &(Shared<DanceMotion>, _)| !merge.0.get().bind().clip().has_lip_keys();
            if properties.has_lip_sync && prepared.merges.values().any(is_silent) {
                let lips = match prepared.heard.lips.clone() {
                    Some(lips) => lips,
                    None => Arc::new(lips_of(music, worker?)),
                };
                match &*lips {
                    Ok(lips) => prepared.add_lips(loaded, lips, earlier),
                    Err(problem) => loaded.problems.push(problem.clone()),
                }
                prepared.heard.lips = Some(lips);
            }
        }
        Some(prepared)
    }

    fn merge_motions(&mut self, loaded: &mut Loaded, earlier: &Self) {
        let mut problems = Vec::new();
        for animation in animations(loaded) {
            let recipe = Recipe::of(loaded, animation);
            if self.merges.contains_key(&recipe) || (recipe.dances.is_empty() && recipe.faces.is_empty()) {
                continue;
            }
            let (motion, warnings) = match earlier.merges.get(&recipe) {
                Some((motion, warnings)) => (motion.get(), warnings.clone()),
                None => merge(loaded, animation),
            };
            problems.extend(warnings.iter().cloned());
            self.merges.insert(recipe, (Shared::new(motion), warnings));
        }
        loaded.problems.extend(problems);
    }

    /// Merges mouth shapes into each motion that has no lip keys, and leaves its length as it is.
    fn add_lips(&mut self, loaded: &Loaded, lips: &Lips, earlier: &Self) {
        for animation in animations(loaded) {
            let delay = music_delay(loaded, animation);
            let key = (Recipe::of(loaded, animation), delay.to_bits());
            let Some(motion) = self.merges.get(&key.0).map(|merge| merge.0.get()) else { continue };
            if self.sung.contains_key(&key) || motion.bind().clip().has_lip_keys() {
                continue;
            }
            let known = earlier.sung.get(&key).filter(|_| earlier.heard.music == self.heard.music).map(Shared::get);
            let sung = known.unwrap_or_else(|| {
                // A pose has no length of its own, and is held through the song.
                let length = Some(motion.bind().get_length()).filter(|&length| length > 0.0);
                let own = DanceMotion::of_lips(lips, delay);
                let own = own.bind().edited(Edit { range: length.map(|length| [0.0, length]), ..Edit::NONE });
                DanceMotion::merged(&[motion, own]).0
            });
            self.sung.insert(key, Shared::new(sung));
        }
    }

    /// A model that is a Godot scene has no asset until it has nodes, so its contacts are planned once it has.
    fn plan_contacts(&mut self, loaded: &Loaded, retargeters: &Retargeters, cancel: &Cancel) {
        for (index, (_, dancer)) in loaded.definition.dancers.iter().enumerate() {
            progress::reach(index as f32 / loaded.definition.dancers.len() as f32);
            let (Some(model), Some(motion)) = (model(loaded, &dancer.model), self.motion(loaded, &dancer.animation))
            else {
                continue;
            };
            let (Some(asset), clip) = (&model.asset, motion.bind().clip().clone()) else { continue };
            let retargeter =
                retargeters.get(asset, motion_files(loaded, &dancer.animation).fitting(dancer.animation.pose));
            if let Some(preparation) = Preparation::claim(&clip, &retargeter) {
                let name = dancer.animation.paths.first().map(|path| without_secrets(&path.text)).unwrap_or_default();
                progress::apart(&name, FITTING_SECONDS * clip.length() as f32, || {
                    progress::stage(1.0);
                    preparation.run(|| cancel.is_cancelled());
                });
                model.keep_for_reload(&retargeter);
            }
            self.retargeters.push(retargeter);
        }
    }
}

fn animations(loaded: &Loaded) -> impl Iterator<Item = &Animation> {
    let dancers = loaded.definition.dancers.iter().filter(|(_, dancer)| dancer.model.path.is_some());
    dancers.map(|(_, dancer)| &dancer.animation)
}

fn motions_at(loaded: &Loaded, paths: &[ScenePath]) -> Vec<Gd<DanceMotion>> {
    paths.iter().filter_map(|path| motion(loaded, path)).collect()
}

/// How far into a dancer's motion the music begins.
fn music_delay(loaded: &Loaded, animation: &Animation) -> f64 {
    loaded.definition.audio.delay - animation.delay
}

fn merge(loaded: &Loaded, animation: &Animation) -> (Gd<DanceMotion>, Vec<Problem>) {
    let (mut parts, faces) = (motions_at(loaded, &animation.paths), motions_at(loaded, &animation.face_motions));
    parts.extend(faces.iter().map(|face| face.bind().edited(Edit { is_face: true, ..Edit::NONE })));
    let (merged, warnings) = match parts.as_slice() {
        [only] => (only.clone(), Vec::new()),
        _ => DanceMotion::merged(&parts),
    };
    let motion = at_speed(merged, animation.speed);
    (if animation.is_mirrored { motion.bind().mirrored() } else { motion }, warnings)
}

/// A model whose meshes are to be combined, or to be stood on.
struct MeshWork<'a> {
    name: String,
    model: &'a Model,
    options: &'a CombineOptions,
    is_ground: bool,
}

fn mesh_work(loaded: &Loaded) -> impl Iterator<Item = MeshWork<'_>> {
    let (definition, wants_ground) = (&loaded.definition, loaded.definition.wants_ground());
    let backgrounds = definition.backgrounds.iter().map(move |(_, entry)| (entry, wants_ground));
    let entries = backgrounds.chain(definition.dancers.iter().map(|(_, dancer)| (&dancer.model, false)));
    entries.filter(|(entry, is_ground)| *is_ground || entry.combine.mode != CombineMode::None).filter_map(
        |(entry, is_ground)| {
            let name = without_secrets(&entry.path.as_ref()?.text);
            Some(MeshWork { name, model: model(loaded, entry)?, options: &entry.combine, is_ground })
        },
    )
}

/// Combines meshes and builds ground colliders.
fn prepare_models(loaded: &Loaded, cancel: &Cancel) -> Vec<Problem> {
    let mut problems = Vec::new();
    for MeshWork { name, model, options, is_ground } in mesh_work(loaded) {
        progress::apart(&name, MESH_SECONDS, || {
            progress::stage(1.0);
            problems.extend(model.make_combined(options, cancel).into_iter().map(|note| Problem::warning(&name, note)));
            if is_ground {
                model.combined(options).as_deref().unwrap_or(model).make_colliders(cancel);
            }
        });
    }
    problems.dedup();
    problems
}
