//! Loads files that other peers have named.

use std::sync::Arc;

use godot::prelude::*;
use odori_motion::clip::Edit;
use odori_motion::playback::MotionFile;
use odori_motion::problem::Problem;
use odori_motion::runtime::SceneId;
use odori_scene::load::Loader;
use odori_scene::loaded::Built;
use odori_scene::source::Kind;

use crate::assets::loading::{Assets, Item, Task};
use crate::assets::motion::DanceMotion;
use crate::server::scenes;

/// Every file, or the first failure.
pub type Fetched = Result<Vec<Arc<Built<Item>>>, Problem>;

pub struct Fetch(Task<Fetched>);

impl Fetch {
    /// Starts loading files through the scene's cache, under its parent path. `None` if the scene is gone.
    pub fn start(scene: SceneId, paths: Vec<String>, kind: Kind) -> Option<Self> {
        let (finder, cache) = scenes::with_state(scene, |state| Some((state.files.finder(), state.files.assets())))?;
        Some(Self(Task::start(move |cancel| {
            let (finder, loader) = (finder(cancel), Loader { builder: Assets, cache });
            paths.iter().map(|path| loader.for_peer(&finder, path, kind)).collect()
        })))
    }

    pub fn take(&mut self) -> Option<Fetched> {
        Some(self.0.take()?.unwrap_or_else(|_| Err(Problem::error("DanceSync", "its worker thread failed"))))
    }
}

/// Merges the fetched motions into one, each after the edit that `files` has for it.
pub fn merged_motion(built: &[Arc<Built<Item>>], files: &[MotionFile]) -> Option<Gd<DanceMotion>> {
    let motions = built.iter().zip(files).filter_map(|(built, &(_, edit))| match &built.item {
        Item::Motion(motion, _) if edit != Edit::NONE => Some(motion.get().bind().edited(edit)),
        Item::Motion(motion, _) => Some(motion.get()),
        _ => None,
    });
    let mut motions: Vec<_> = motions.collect();
    if motions.len() > 1 { Some(DanceMotion::merged(&motions).0) } else { motions.pop() }
}
