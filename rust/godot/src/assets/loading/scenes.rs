//! Reads scenes on a worker without showing them, for `ModelCache`.

use std::sync::Arc;

use godot::global::Error;
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::cancel::Cancel;
use odori_scene::layers::LayerSource;
use odori_scene::load::{Files, Loader};
use odori_scene::loaded::LoadedScene;
use odori_scene::progress::Progress;
use odori_scene::source::Finder;

use super::{AssetCache, Assets, Item, Task};
use crate::convert::{to_dictionary, to_json};
use crate::{problems, settings};

pub struct Reading {
    pub request: i64,
    /// `None` once it is cancelled.
    task: Option<Task<LoadedScene<Item>>>,
    progress: Progress,
}

/// `None` if the dictionary nests too deeply.
pub fn inline_layer(dictionary: &Variant) -> Option<LayerSource> {
    let depth = settings::get::<i64>("limits/json_depth").clamp(0, 512) as usize;
    to_json(dictionary, depth).map(LayerSource::Inline)
}

impl Reading {
    pub fn start(
        request: i64,
        layers: &AnyArray,
        finder: impl FnOnce(Cancel) -> Finder + Send + 'static,
        files: Files<Item>,
        cache: Arc<AssetCache>,
    ) -> Self {
        let source = |layer: Variant| match layer.get_type() {
            VariantType::DICTIONARY => inline_layer(&layer),
            VariantType::STRING | VariantType::STRING_NAME => Some(LayerSource::Path(layer.to_string())),
            _ => None,
        };
        let layers: Option<Vec<_>> = layers.iter_shared().map(source).collect();
        let progress = Progress::default();
        let jobs = progress.clone();
        let task = Task::start_sending(move |cancel, result| {
            let Some(layers) = layers else {
                let cause = "each layer must be a path, or a dictionary no deeper than odori/limits/json_depth";
                _ = result.send(LoadedScene::failed(Problem::error("read_scene", cause)));
                return;
            };
            let loader = Loader { builder: Assets, cache };
            loader.scene(finder(cancel), &layers, files, &jobs, move |loaded| _ = result.send(loaded));
        });
        Self { request, task: Some(task), progress }
    }

    pub fn progress(&self) -> f32 {
        self.progress.poll().0
    }

    pub fn cancel(&mut self) {
        self.task = None;
    }

    pub fn take(&mut self) -> Option<VarDictionary> {
        let failed = |_| LoadedScene::failed(Problem::error("read_scene", "its worker thread failed"));
        let (scene, error) = match &mut self.task {
            Some(task) => {
                let scene = task.take()?.unwrap_or_else(failed);
                let error = scene.lost_layer.as_ref().map_or(Error::OK, super::error_of);
                (scene, error)
            }
            None => (LoadedScene::failed(Problem::error("read_scene", "it was cancelled")), Error::ERR_SKIP),
        };
        let mut result = VarDictionary::new();
        result.set("error", error.ord());
        result.set("definition", &to_dictionary(&scene.json_with_full_paths()));
        result.set("failed", &scene.failed_paths().iter().map(GString::from).collect::<PackedStringArray>());
        result.set("problems", &problems::to_array(&scene.problems));
        Some(result)
    }
}
