//! The one pool that loads and saves run on. Nothing waits for it until the application quits.

use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::sync::{Arc, Mutex, Weak};

use odori_motion::threads::{JoinablePool, lock};
use rayon::ThreadPoolBuilder;

use crate::cancel::Cancel;

/// More threads than most machines have cores, since downloads mostly wait.
const THREAD_COUNT: usize = 16;
/// The engine's importers recurse, so they need a large stack.
const STACK_BYTES: usize = 8 << 20;

pub struct LoadPool {
    /// `None` if no thread could be started. Every task then fails.
    pool: Option<JoinablePool>,
    cancels: Mutex<Vec<Weak<Cancel>>>,
}

/// Work on the pool. Dropping this cancels it.
pub struct Task<T> {
    /// `None` once the result has been taken.
    result: Option<Receiver<T>>,
    cancel: Arc<Cancel>,
}

/// The work panicked, or could not start.
#[derive(Debug, PartialEq)]
pub struct TaskFailed;

impl LoadPool {
    /// Each thread of the pool calls `prepare_thread` when it starts.
    pub fn new(prepare_thread: fn()) -> Self {
        let builder = ThreadPoolBuilder::new()
            .num_threads(THREAD_COUNT)
            .stack_size(STACK_BYTES)
            .start_handler(move |_| prepare_thread())
            // The panic has been printed, and its task fails. Without a handler rayon would abort.
            .panic_handler(drop);
        Self { pool: JoinablePool::start("odori load", builder), cancels: Mutex::default() }
    }

    /// Queues `work` on the pool. The work is given the result's sender, so it can pass that on to a job that it
    /// spawns.
    pub fn spawn<T: Send + 'static>(&self, work: impl FnOnce(Cancel, Sender<T>) + Send + 'static) -> Task<T> {
        let (sender, result) = channel();
        let task = Task { result: Some(result), cancel: Arc::default() };
        let mut cancels = lock(&self.cancels);
        cancels.retain(|cancel| cancel.strong_count() > 0);
        cancels.push(Arc::downgrade(&task.cancel));
        if let Some(pool) = &self.pool {
            let cancel = Cancel::clone(&task.cancel);
            pool.rayon().spawn_fifo(move || {
                if !cancel.is_cancelled() {
                    work(cancel, sender);
                }
            });
        }
        task
    }

    /// Cancels every task and joins the threads, calling `wait` repeatedly until they have ended.
    pub fn stop(self, wait: impl FnMut()) {
        for cancel in lock(&self.cancels).iter().filter_map(Weak::upgrade) {
            cancel.cancel();
        }
        if let Some(pool) = self.pool {
            pool.stop(wait);
        }
    }
}

impl<T> Task<T> {
    /// Returns the result if it is ready, without blocking. Later calls return `None`.
    pub fn take(&mut self) -> Option<Result<T, TaskFailed>> {
        let result = match self.result.as_ref()?.try_recv() {
            Ok(result) => Ok(result),
            Err(TryRecvError::Disconnected) => Err(TaskFailed),
            Err(TryRecvError::Empty) => return None,
        };
        self.result = None;
        Some(result)
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}
