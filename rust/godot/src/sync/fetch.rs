//! Paths on their way to other peers, and files that other peers have named.

use std::path::Path;
use std::sync::Arc;

use godot::classes::ProjectSettings;
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::load::{Built, Loader};
use odori_scene::source::Kind;
use odori_scene::together::Sharer;

use super::link::Link;
use crate::loading::{Assets, Item, Task};
use crate::scene::DanceScene;

pub fn share<T>(parent_path: &str, link: &mut Link, rewrite: impl FnOnce(&mut Sharer) -> T) -> T {
    let user_folder = ProjectSettings::singleton().globalize_path("user://").to_string();
    let mut sharer = Sharer::new(parent_path, Path::new(&user_folder));
    let shared = rewrite(&mut sharer);
    link.report(sharer.problems);
    shared
}

pub struct Fetch(Task<Result<Vec<Arc<Built<Item>>>, Problem>>);

impl Fetch {
    /// Through the scene's cache, and under its parent path.
    pub fn start(scene: &mut Gd<DanceScene>, paths: Vec<String>, kind: Kind) -> Self {
        let assets = scene.bind_mut().assets();
        let finder = scene.bind().finder();
        Self(Task::start(move |cancel| {
            let (finder, loader) = (finder(cancel), Loader { builder: Assets, cache: assets });
            paths.iter().map(|path| loader.for_peer(&finder, path, kind)).collect()
        }))
    }

    /// Once it is done: every file, or none if one failed.
    pub fn take(&mut self, link: &mut Link) -> Option<Vec<Arc<Built<Item>>>> {
        let built = self.0.take()?.unwrap_or_else(|_| Err(Problem::error("DanceSync", "its worker thread failed")));
        Some(built.map_err(|problem| link.report([problem])).unwrap_or_default())
    }
}
