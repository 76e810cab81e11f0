//! How far a load has come, and what it is waiting for.
//!
//! A load is a list of jobs, each weighed by the seconds that it is expected to take. Work reports to the job that is
//! running on its thread, because the engine's importer calls back with no context of ours.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use odori_motion::threads::lock;

thread_local! {
    static RUNNING: RefCell<Option<Job>> = const { RefCell::new(None) };
}

#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<Jobs>>);

#[derive(Default)]
struct Jobs {
    list: Vec<State>,
    fraction: f32,
    name: String,
}

/// A part of a load.
#[derive(Clone)]
pub struct Job(Progress, usize);

struct State {
    name: String,
    expected_seconds: f32,
    started: Option<Instant>,
    /// The share that is known to be done.
    done: f32,
    /// The share that will be done when the present stage ends, and when that began.
    stage: Option<(f32, Instant)>,
    /// The share that has been added to the load's fraction.
    counted: f32,
}

impl Progress {
    pub fn add(&self, name: &str, expected_seconds: f32) -> Job {
        let list = &mut lock(&self.0).list;
        list.push(State { name: name.into(), expected_seconds, started: None, done: 0.0, stage: None, counted: 0.0 });
        Job(self.clone(), list.len() - 1)
    }

    /// Returns the fraction that is done, which never falls, and the name of the running job with the most left to do.
    ///
    /// The work done since the last call takes its share of what remains, so an estimate may change at any time.
    pub fn poll(&self) -> (f32, String) {
        let jobs = &mut *lock(&self.0);
        let (mut worked, mut remaining, mut longest) = (0.0, 0.0, 0.0);
        for job in jobs.list.iter_mut().filter(|job| job.counted < 1.0) {
            let share = job.share().max(job.counted);
            let seconds = job.seconds(share);
            worked += seconds * (share - std::mem::replace(&mut job.counted, share));
            let left = seconds * (1.0 - share);
            remaining += left;
            if job.started.is_some() && left > longest && !job.name.is_empty() {
                longest = left;
                jobs.name.clone_from(&job.name);
            }
        }
        if worked > 0.0 {
            jobs.fraction += (1.0 - jobs.fraction) * worked / (worked + remaining);
        }
        (jobs.fraction, jobs.name.clone())
    }
}

impl State {
    /// A stage that cannot report is assumed to go on at its expected pace, and never to be over.
    fn share(&self) -> f32 {
        let Some((end, began)) = self.stage else { return self.done };
        let (elapsed, span) = (began.elapsed().as_secs_f32(), (end - self.done).max(0.0));
        self.done + span * elapsed / (elapsed + span * self.expected_seconds + 1e-3)
    }

    /// The seconds that the whole job takes. Once it is under way, its own pace says more than the estimate.
    fn seconds(&self, share: f32) -> f32 {
        let elapsed = self.started.map_or(0.0, |started| started.elapsed().as_secs_f32());
        if elapsed > 0.05 && share > 0.0 { elapsed / share } else { self.expected_seconds }
    }
}

impl Job {
    /// Does the job on this thread.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        self.edit(|state| {
            state.started = Some(Instant::now());
        });
        {
            let jobs = &mut *lock(&self.0.0);
            if jobs.name.is_empty() {
                jobs.name.clone_from(&jobs.list[self.1].name);
            }
        }
        let outer = RUNNING.replace(Some(self.clone()));
        let result = work();
        RUNNING.set(outer);
        self.reach(1.0);
        result
    }

    pub fn reach(&self, share: f32) {
        self.edit(|state| (state.done, state.stage) = (share.min(1.0), None));
    }

    pub fn expect(&self, seconds: f32) {
        self.edit(|state| state.expected_seconds = seconds);
    }

    fn edit(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.0.0).list[self.1]);
    }
}

/// Does work that the running job waits for, such as a download, as a job of its own.
pub fn apart<T>(name: &str, expected_seconds: f32, work: impl FnOnce() -> T) -> T {
    let Some(outer) = RUNNING.with_borrow(Clone::clone) else { return work() };
    outer.edit(|state| state.started = None);
    let result = outer.0.add(name, expected_seconds).run(work);
    outer.edit(|state| state.started = Some(Instant::now()));
    result
}

/// Says that this share of the running job is done.
pub fn reach(share: f32) {
    edit_running(|state| (state.done, state.stage) = (share.min(0.999), None));
}

/// Ends the running job's stage, and begins one after which this share of the job will be done.
pub fn stage(end: f32) {
    edit_running(|state| {
        state.done = state.stage.map_or(state.done, |stage| stage.0);
        state.stage = Some((end.min(0.999), Instant::now()));
    });
}

/// Gives a better estimate for the running job.
pub fn expect(seconds: f32) {
    edit_running(|state| state.expected_seconds = seconds);
}

fn edit_running(change: impl FnOnce(&mut State)) {
    RUNNING.with_borrow(|job| job.as_ref().map(|job| job.edit(change)));
}
