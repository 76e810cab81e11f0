//! The work on a scene's files that is done on a worker, before its nodes are made.

use std::collections::HashMap;
use std::sync::Arc;

use odori_motion::pose::{Preparation, Retargeter, Retargeters};
use odori_motion::problem::Problem;
use odori_scene::cancel::Cancel;
use odori_scene::format::ScenePath;
use odori_scene::source::{Kind, without_secrets};

use super::entries::{Loaded, item, motion_files};
use crate::assets::loading::{Item, Shared};
use crate::assets::motion::DanceMotion;

/// What the dancers' nodes are made from, besides the files themselves.
#[derive(Default)]
pub struct Prepared {
    /// The motion that each list of files merges into.
    motions: HashMap<Vec<ScenePath>, Shared<DanceMotion>>,
    /// These hold the planned contacts until the dancers do.
    retargeters: Vec<Arc<Retargeter>>,
}

impl Prepared {
    pub fn new(loaded: &mut Loaded, retargeters: &Retargeters, cancel: &Cancel) -> Self {
        let mut problems = prepare_models(loaded, cancel);
        let mut prepared = Self::default();
        prepared.merge_motions(loaded, &mut problems);
        prepared.plan_contacts(loaded, retargeters, cancel);
        loaded.problems.extend(problems);
        prepared
    }

    pub fn motion(&self, paths: &[ScenePath]) -> Option<&Shared<DanceMotion>> {
        self.motions.get(paths)
    }

    /// Dancers whose paths lead to the same files share one motion.
    fn merge_motions(&mut self, loaded: &Loaded, problems: &mut Vec<Problem>) {
        let motion_at = |path| match item(loaded, Kind::Motion, path)? {
            Item::Motion(motion, _) => Some(motion.get()),
            _ => None,
        };
        let mut merges = HashMap::new();
        for (_, dancer) in loaded.definition.dancers.iter().filter(|(_, dancer)| dancer.model.path.is_some()) {
            let parts: Vec<_> = dancer.animation.paths.iter().filter_map(motion_at).collect();
            let motion = match parts.as_slice() {
                [] => continue,
                [only] => only,
                _ => {
                    merges.entry(parts.iter().map(|part| part.instance_id()).collect::<Vec<_>>()).or_insert_with(|| {
                        let (merged, warnings) = DanceMotion::merged(&parts);
                        problems.extend(warnings);
                        merged
                    })
                }
            };
            self.motions.insert(dancer.animation.paths.clone(), Shared::new(motion.clone()));
        }
    }

    /// A model that is a Godot scene has no asset until it has nodes, so its contacts are planned once it has.
    fn plan_contacts(&mut self, loaded: &Loaded, retargeters: &Retargeters, cancel: &Cancel) {
        for (_, dancer) in &loaded.definition.dancers {
            let model = dancer.model.path.as_ref().and_then(|path| item(loaded, Kind::Model, path));
            let (Some(Item::Model(model)), Some(motion)) = (model, self.motion(&dancer.animation.paths)) else {
                continue;
            };
            let (Some(asset), clip) = (&model.asset, motion.get().bind().clip().clone()) else { continue };
            let retargeter =
                retargeters.get(asset, motion_files(loaded, &dancer.animation).fitting(dancer.animation.pose));
            if let Some(preparation) = Preparation::claim(&clip, &retargeter) {
                preparation.run(|| cancel.is_cancelled());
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
        let notes = model.make_combined(&entry.combine, cancel).into_iter();
        problems.extend(notes.map(|note| Problem::warning(without_secrets(&path.text), note)));
        if is_ground {
            model.combined(&entry.combine).as_deref().unwrap_or(model).make_colliders(cancel);
        }
    }
    problems.dedup();
    problems
}
