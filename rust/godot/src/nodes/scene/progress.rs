//! How far a load has got, as `load_progressed` reports it.

use std::sync::{Arc, Mutex};

use odori_motion::threads::lock;
use odori_scene::load::Progress;
use odori_scene::web::DownloadProgress;

/// The share of the progress bar that files take; making nodes is the rest.
const FILES_SHARE: f32 = 0.95;
/// The share that downloading a layer takes, since its zip may hold everything.
const LAYERS_SHARE: f32 = 0.7;

#[derive(Default)]
pub struct LoadProgress {
    /// The workers update `files` and `downloads`.
    pub files: Arc<Mutex<Progress>>,
    pub downloads: Arc<DownloadProgress>,
    layers_fraction: f32,
    reported: Option<(f32, String)>,
}

impl LoadProgress {
    /// Returns the fraction and the current file, if either has changed. `nodes` is the fraction of the nodes that have
    /// been made, or `None` while files are still loading.
    pub fn take_change(&mut self, nodes: Option<f32>) -> Option<(f32, String)> {
        let Progress { total, done, item } = lock(&self.files).clone();
        let fraction = match nodes {
            Some(1.0) => 1.0,
            Some(nodes) => FILES_SHARE + (1.0 - FILES_SHARE) * nodes,
            None if total == 0 => {
                self.layers_fraction = LAYERS_SHARE * self.downloads.files_done().min(1.0);
                self.layers_fraction
            }
            None => {
                let files = ((done as f32 + self.downloads.files_done()) / total as f32).min(1.0);
                self.layers_fraction + (FILES_SHARE - self.layers_fraction) * files
            }
        };
        let fraction = self.reported.as_ref().map_or(fraction, |(last, _)| fraction.max(*last));
        let progress = Some((fraction, item.replace('\0', "")));
        if progress == self.reported {
            return None;
        }
        self.reported.clone_from(&progress);
        progress
    }
}
