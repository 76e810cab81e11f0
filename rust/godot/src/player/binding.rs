//! A motion bound to an avatar: the work that another thread can do, and the writes that it cannot.

use std::sync::{Arc, Mutex};

use odori_motion::crew::{Job, lock};
use odori_motion::pose::Solver;

use super::avatar::Avatar;
use super::writer::Writer;

pub struct PoseJob {
    solver: Solver,
    wanted: Option<f64>,
}

impl Job for PoseJob {
    fn catch_up(&mut self) {
        if let Some(time) = self.wanted.take() {
            self.solver.solve(time);
        }
    }
}

pub struct Binding {
    job: Arc<Mutex<PoseJob>>,
    writer: Writer,
    /// The time and influence that are on the skeleton.
    shown: Option<(f64, f32)>,
}

impl Binding {
    pub fn new(avatar: &Avatar, solver: Solver) -> Self {
        let writer = Writer::new(&avatar.skeleton, solver.pose());
        Self { job: Arc::new(Mutex::new(PoseJob { solver, wanted: None })), writer, shown: None }
    }

    /// The job to run before `write`, unless the skeleton shows this already.
    pub fn request(&mut self, time: f64, influence: f32) -> Option<Arc<Mutex<PoseJob>>> {
        if self.shown == Some((time, influence)) && !self.writer.is_overwritten() {
            return None;
        }
        self.shown = Some((time, influence));
        lock(&self.job).wanted = Some(time);
        Some(self.job.clone())
    }

    pub fn write(&mut self) {
        let Some((_, influence)) = self.shown else { return };
        let mut job = lock(&self.job);
        job.catch_up();
        self.writer.write(job.solver.pose(), influence);
    }

    pub fn release(mut self) {
        self.writer.release();
    }
}
