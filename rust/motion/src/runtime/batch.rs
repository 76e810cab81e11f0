//! Evaluates the dancers that are due, on several threads if they are many.

use std::sync::Arc;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use send_wrapper::SendWrapper;

use super::DancerId;
use super::binding::Binding;
use crate::clip::frame_at;
use crate::pose::ground::Lift;
use crate::threads::JoinablePool;

/// Below this many dancers, waking another thread costs more than it saves.
const MIN_PARALLEL_JOBS: usize = 24;
/// One model's rigid bodies cost as much as a crowd of other dancers.
const MIN_PARALLEL_SIMULATIONS: usize = 2;
/// An MMD model's own bones cost several times what a humanoid's do.
const MIN_PARALLEL_MMD_MODELS: usize = 6;
/// Smaller chunks wake the pool too often, and larger ones delay the first write.
const CHUNK_JOBS: usize = 16;
/// More skeletons than this do not stay in the CPU's cache, so going over them once more costs more than it saves.
const MAX_OVERLAPPED_JOBS: usize = 250;
/// This includes the calling thread.
const MAX_THREADS: usize = 4;

pub struct Job {
    pub dancer: DancerId,
    pub binding: Box<Binding>,
}

/// Equal for evaluations that give the same body.
#[derive(PartialEq, Eq, Hash)]
struct BodyKey {
    /// The addresses of the retargeter and the clip.
    retargeter: usize,
    clip: usize,
    frame_bits: u32,
    is_coarse: bool,
}

#[derive(Default)]
pub struct Batch {
    solved: Vec<Job>,
    /// The jobs that copy their body, each with the index of the solved job to copy it from.
    copied: Vec<(Job, usize)>,
    bodies: FxHashMap<BodyKey, usize>,
    /// Started for the first large batch. The inner `None` means that no thread is available, or the pool was stopped.
    pool: Option<Option<JoinablePool>>,
}

impl Batch {
    pub fn add(&mut self, job: Job) {
        let first = body_key(&job.binding).map(|key| *self.bodies.entry(key).or_insert(self.solved.len()));
        match first.filter(|&first| first < self.solved.len()) {
            Some(first) => self.copied.push((job, first)),
            None => self.solved.push(job),
        }
    }

    /// Makes room for as many jobs as may come, so that no later frame has to.
    pub fn reserve(&mut self, count: usize) {
        self.solved.reserve(count);
        self.copied.reserve(count);
        self.bodies.reserve(count);
    }

    /// Evaluates every job, and passes it to `write` on the calling thread, with whether that thread should also do the
    /// engine's own work on the pose, since others are evaluating meanwhile.
    ///
    /// The thread that starts the pool becomes one of its workers, so only the frame's own thread may set
    /// `may_start_pool`. Any other thread does all the work by itself.
    pub fn evaluate(&mut self, may_start_pool: bool, mut write: impl FnMut(&mut Job, bool)) {
        let is_crowd = self.is_crowd();
        if is_crowd && may_start_pool {
            self.pool.get_or_insert_with(start_pool);
        }
        let pool = self.pool.as_ref().and_then(Option::as_ref);
        let is_parallel = is_crowd && pool.is_some_and(|pool| pool.rayon().current_thread_index().is_some());
        let overlaps = is_parallel && self.solved.len() + self.copied.len() <= MAX_OVERLAPPED_JOBS;

        pipeline(&mut self.solved, is_parallel, |job| job.binding.evaluator.evaluate(None), |job| write(job, overlaps));
        let copy = |(job, first): &mut (Job, usize)| {
            job.binding.evaluator.evaluate(Some(&self.solved[*first].binding.evaluator));
        };
        pipeline(&mut self.copied, is_parallel, copy, |(job, _)| write(job, overlaps));
    }

    fn is_crowd(&self) -> bool {
        let count = |counts: fn(&Binding) -> bool| self.solved.iter().filter(|job| counts(&job.binding)).count();
        self.solved.len() + self.copied.len() >= MIN_PARALLEL_JOBS
            || count(|binding| binding.evaluator.rigid_bodies().is_some()) >= MIN_PARALLEL_SIMULATIONS
            || count(|binding| binding.asset.mmd().is_some()) >= MIN_PARALLEL_MMD_MODELS
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Job> {
        self.bodies.clear();
        self.solved.drain(..).chain(self.copied.drain(..).map(|(job, _)| job))
    }

    pub fn stop_pool(&mut self) {
        if let Some(pool) = self.pool.replace(None).flatten() {
            pool.stop(std::thread::yield_now);
        }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.stop_pool();
    }
}

/// Evaluates and writes each job. Only the calling thread may write, and that takes the longer, so the pool evaluates
/// each chunk while the one before is written.
fn pipeline<T: Send>(
    jobs: &mut [T],
    is_parallel: bool,
    evaluate: impl Fn(&mut T) + Sync,
    mut write: impl FnMut(&mut T),
) {
    if !is_parallel {
        for job in jobs {
            evaluate(job);
            write(job);
        }
        return;
    }
    // Rayon runs the first half of a join on the calling thread, though its type asks for `Send`.
    let mut write_all = SendWrapper::new(|jobs: &mut [T]| jobs.iter_mut().for_each(&mut write));
    let mut evaluated: &mut [T] = &mut [];
    for chunk in jobs.chunks_mut(CHUNK_JOBS) {
        rayon::join(|| (*write_all)(evaluated), || chunk.par_iter_mut().for_each(&evaluate));
        evaluated = chunk;
    }
    (*write_all)(evaluated);
}

fn start_pool() -> Option<JoinablePool> {
    let thread_count = std::thread::available_parallelism().ok()?.get().min(MAX_THREADS);
    if thread_count < 2 {
        return None;
    }
    let builder = ThreadPoolBuilder::new().num_threads(thread_count).use_current_thread();
    let pool = JoinablePool::start("odori pose", builder)?;
    // A thread allocates when it first looks for work, which would otherwise happen in some later frame.
    pool.rayon().broadcast(|_| rayon::yield_now());
    Some(pool)
}

fn body_key(binding: &Binding) -> Option<BodyKey> {
    let evaluator = &binding.evaluator;
    // An MMD model's bones depend on its morphs too.
    if binding.asset.mmd().is_some() || evaluator.input.gaze_target.is_some() || evaluator.input.lift != Lift::default()
    {
        return None;
    }
    let layer = evaluator.only_clip()?;
    Some(BodyKey {
        retargeter: Arc::as_ptr(evaluator.retargeter()).addr(),
        clip: Arc::as_ptr(layer.clip()?).addr(),
        frame_bits: frame_at(layer.time).to_bits(),
        is_coarse: evaluator.input.is_coarse,
    })
}
