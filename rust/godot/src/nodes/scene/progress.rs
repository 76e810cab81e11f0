//! How far a load has got, as `load_progressed` reports it.

use odori_scene::progress::{Job, Progress};

/// Estimates, which hold these steps' shares until they begin.
const PREPARATION_SECONDS: f32 = 0.1;
const NODES_SECONDS: f32 = 0.03;

pub struct LoadProgress {
    pub jobs: Progress,
    /// What `Prepared` does after the files have loaded.
    pub preparation: Job,
    nodes: Job,
    reported: Option<(f32, String)>,
}

impl LoadProgress {
    pub fn new() -> Self {
        let jobs = Progress::default();
        Self {
            preparation: jobs.add("", PREPARATION_SECONDS),
            nodes: jobs.add("", NODES_SECONDS),
            jobs,
            reported: None,
        }
    }

    /// Returns the fraction and what is being waited for, if either has changed. `nodes` is the fraction of the nodes
    /// that have been made, or `None` while files are still loading.
    pub fn take_change(&mut self, nodes: Option<f32>) -> Option<(f32, String)> {
        self.nodes.reach(nodes.unwrap_or(0.0));
        let (fraction, item) = self.jobs.poll();
        // In thousandths, so that an estimate that creeps on is not reported on every frame.
        let fraction = if nodes == Some(1.0) { 1.0 } else { (fraction * 1000.0).floor().min(999.0) / 1000.0 };
        let progress = Some((fraction, item.replace('\0', "")));
        if progress == self.reported {
            return None;
        }
        self.reported.clone_from(&progress);
        progress
    }
}
