//! The work on a scene's files that is done on a worker, before its nodes are made.

use std::collections::HashMap;
use std::sync::Arc;

use godot::classes::AudioStream;
use godot::prelude::*;
use odori_motion::clip::Edit;
use odori_motion::pose::{Preparation, Retargeter, Retargeters};
use odori_motion::problem::Problem;
use odori_scene::cancel::Cancel;
use odori_scene::format::{Animation, CombineMode, ScenePath};
use odori_scene::progress;
use odori_scene::source::{Kind, without_secrets};

use super::entries::{Loaded, at_speed, item, motion, motion_files, music};
use crate::assets::loading::{Item, Shared};
use crate::assets::motion::{DanceMotion, lips_of};

/// About how long it takes to fit one second of a motion to an avatar.
const FITTING_SECONDS: f32 = 0.001;
/// About how long it takes to combine a model's meshes, or to make its colliders.
const MESH_SECONDS: f32 = 0.1;

/// What the dancers' nodes are made from, besides the files themselves.
#[derive(Default)]
pub struct Prepared {
    motions: HashMap<Recipe, Shared<DanceMotion>>,
    /// These hold the planned contacts until the dancers do.
    retargeters: Vec<Arc<Retargeter>>,
}

/// What a dancer's motion is made from: its dances, its face motions, and the bits of its speed and delay.
#[derive(PartialEq, Eq, Hash)]
struct Recipe(Vec<ScenePath>, Vec<ScenePath>, u32, u64);

impl Recipe {
    fn of(animation: &Animation) -> Self {
        Self(
            animation.paths.clone(),
            animation.face_motions.clone(),
            animation.speed.to_bits(),
            animation.delay.to_bits(),
        )
    }
}

/// Asks for mouth shapes from the scene's music.
pub struct LipSync {
    /// The music to use if no layer names any.
    pub music: Option<Shared<AudioStream>>,
}

impl Prepared {
    pub fn new(loaded: &mut Loaded, lip_sync: Option<LipSync>, retargeters: &Retargeters, cancel: &Cancel) -> Self {
        let mut problems = prepare_models(loaded, cancel);
        let mut prepared = Self::default();
        prepared.merge_motions(loaded, &mut problems);
        if let Some(lip_sync) = lip_sync {
            problems.extend(prepared.add_lips(loaded, lip_sync, cancel).err());
        }
        prepared.plan_contacts(loaded, retargeters, cancel);
        loaded.problems.extend(problems);
        prepared
    }

    pub fn motion(&self, animation: &Animation) -> Option<&Shared<DanceMotion>> {
        self.motions.get(&Recipe::of(animation))
    }

    /// Dancers whose paths lead to the same files share one motion.
    fn merge_motions(&mut self, loaded: &Loaded, problems: &mut Vec<Problem>) {
        let motions_at = |paths: &[ScenePath]| paths.iter().filter_map(|path| motion(loaded, path)).collect::<Vec<_>>();
        let ids = |motions: &[Gd<DanceMotion>]| motions.iter().map(Gd::instance_id).collect::<Vec<_>>();
        let mut merges = HashMap::new();
        for (_, dancer) in loaded.definition.dancers.iter().filter(|(_, dancer)| dancer.model.path.is_some()) {
            let animation = &dancer.animation;
            let (mut parts, faces) = (motions_at(&animation.paths), motions_at(&animation.face_motions));
            if parts.is_empty() && faces.is_empty() {
                continue;
            }
            let motion = merges.entry((ids(&parts), ids(&faces), animation.speed.to_bits())).or_insert_with(|| {
                parts.extend(faces.iter().map(|face| face.bind().edited(Edit { is_face: true, ..Edit::NONE })));
                let (merged, warnings) = match parts.as_slice() {
                    [only] => (only.clone(), Vec::new()),
                    _ => DanceMotion::merged(&parts),
                };
                problems.extend(warnings);
                at_speed(merged, animation.speed)
            });
            self.motions.insert(Recipe::of(animation), Shared::new(motion.clone()));
        }
    }

    /// Merges mouth shapes into each motion that has no lip keys, and leaves its length as it is.
    fn add_lips(&mut self, loaded: &Loaded, lip_sync: LipSync, cancel: &Cancel) -> Result<(), Problem> {
        let mut silent: Vec<_> =
            self.motions.iter_mut().filter(|(_, it)| !it.get().bind().clip().has_lip_keys()).collect();
        let Some(music) = music(loaded).or(lip_sync.music.map(|music| music.get())).filter(|_| !silent.is_empty())
        else {
            return Ok(());
        };
        let lips = lips_of(music, cancel)?;
        for (Recipe(.., delay), motion) in &mut silent {
            let own = DanceMotion::of_lips(&lips, loaded.definition.audio.delay - f64::from_bits(*delay));
            // A pose has no length of its own, and is held through the song.
            let length = Some(motion.get().bind().get_length()).filter(|&length| length > 0.0);
            let own = own.bind().edited(Edit { range: length.map(|length| [0.0, length]), ..Edit::NONE });
            **motion = Shared::new(DanceMotion::merged(&[motion.get(), own]).0);
        }
        Ok(())
    }

    /// A model that is a Godot scene has no asset until it has nodes, so its contacts are planned once it has.
    fn plan_contacts(&mut self, loaded: &Loaded, retargeters: &Retargeters, cancel: &Cancel) {
        for (index, (_, dancer)) in loaded.definition.dancers.iter().enumerate() {
            progress::reach(index as f32 / loaded.definition.dancers.len() as f32);
            let model = dancer.model.path.as_ref().and_then(|path| item(loaded, Kind::Model, path));
            let (Some(Item::Model(model)), Some(motion)) = (model, self.motion(&dancer.animation)) else {
                continue;
            };
            let (Some(asset), clip) = (&model.asset, motion.get().bind().clip().clone()) else { continue };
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

/// Combines meshes and builds ground colliders.
fn prepare_models(loaded: &Loaded, cancel: &Cancel) -> Vec<Problem> {
    let definition = &loaded.definition;
    let backgrounds = definition.backgrounds.iter().map(|(_, entry)| (entry, definition.wants_ground()));
    let mut problems = Vec::new();
    for (entry, is_ground) in backgrounds.chain(definition.dancers.iter().map(|(_, dancer)| (&dancer.model, false))) {
        let Some((path, Item::Model(model))) =
            entry.path.as_ref().and_then(|path| Some((path, item(loaded, Kind::Model, path)?)))
        else {
            continue;
        };
        if !is_ground && entry.combine.mode == CombineMode::None {
            continue;
        }
        let name = without_secrets(&path.text);
        progress::apart(&name, MESH_SECONDS, || {
            progress::stage(1.0);
            let notes = model.make_combined(&entry.combine, cancel).into_iter();
            problems.extend(notes.map(|note| Problem::warning(&name, note)));
            if is_ground {
                model.combined(&entry.combine).as_deref().unwrap_or(model).make_colliders(cancel);
            }
        });
    }
    problems.dedup();
    problems
}
