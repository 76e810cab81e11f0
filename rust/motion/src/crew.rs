//! Solves a frame's dancers on a rayon pool while the main thread goes on asking for more, and then writes them.
//!
//! The main thread never waits for the pool to wake: it solves whatever is not solved yet. The pool is entered once, by
//! tasks that stay, because entering it every frame would allocate.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError, TryLockError};
use std::thread::JoinHandle;

use crate::threads::lock;

pub trait Job: Send + 'static {
    /// Does the work that is due, if any. Either thread may come first.
    fn catch_up(&mut self);
}

pub struct Crew<J> {
    shared: Arc<Shared<J>>,
    pool: Option<rayon::ThreadPool>,
    threads: Vec<JoinHandle<()>>,
}

struct Shared<J> {
    queue: Mutex<Queue<J>>,
    filled: Condvar,
}

struct Queue<J> {
    jobs: VecDeque<Arc<Mutex<J>>>,
    /// Waking is a system call even when no thread waits.
    resting: usize,
    is_closed: bool,
}

impl<J: Job> Crew<J> {
    /// With no threads, or if none can be started, all work is left to the caller.
    pub fn new(thread_count: usize) -> Self {
        let queue = Mutex::new(Queue { jobs: VecDeque::new(), resting: 0, is_closed: false });
        let shared = Arc::new(Shared { queue, filled: Condvar::new() });
        let mut threads = Vec::new();
        // Rayon does not join its threads, and none may outlive the library that holds their code.
        let builder = rayon::ThreadPoolBuilder::new().num_threads(thread_count).spawn_handler(|thread| {
            threads.push(std::thread::Builder::new().name("odori pose".into()).spawn(|| thread.run())?);
            Ok(())
        });
        let pool = if thread_count > 0 { builder.build().ok() } else { None };
        if let Some(pool) = &pool {
            let shared = shared.clone();
            pool.spawn_broadcast(move |_| shared.serve());
        }
        Self { shared, pool, threads }
    }

    /// Starts on the jobs and returns at once. The caller must still call `catch_up` on each before using it.
    pub fn offer<'a>(&self, jobs: impl Iterator<Item = &'a Arc<Mutex<J>>>) {
        let mut queue = lock(&self.shared.queue);
        queue.jobs.extend(jobs.cloned());
        let must_wake = queue.resting > 0;
        drop(queue);
        if must_wake {
            self.shared.filled.notify_all();
        }
    }

    /// Does other jobs for as long as the pool is busy with this one. They are the last, which the pool reaches last.
    pub fn help_until_free(&self, job: &Mutex<J>) {
        while matches!(job.try_lock(), Err(TryLockError::WouldBlock)) {
            let Some(other) = lock(&self.shared.queue).jobs.pop_back() else { return };
            lock(&other).catch_up();
        }
    }

    /// Drops the jobs that the pool has not reached, and makes room for as many as may come.
    pub fn clear(&self, room: usize) {
        let jobs = &mut lock(&self.shared.queue).jobs;
        jobs.clear();
        jobs.reserve(room);
    }
}

impl<J: Job> Shared<J> {
    fn serve(&self) {
        while let Some(job) = self.next_job() {
            if let Ok(mut job) = job.try_lock() {
                job.catch_up();
            }
        }
    }

    fn next_job(&self) -> Option<Arc<Mutex<J>>> {
        let mut queue = lock(&self.queue);
        queue.resting += 1;
        let queue = self.filled.wait_while(queue, |queue| queue.jobs.is_empty() && !queue.is_closed);
        let mut queue = queue.unwrap_or_else(PoisonError::into_inner);
        queue.resting -= 1;
        queue.jobs.pop_front()
    }
}

impl<J> Drop for Crew<J> {
    fn drop(&mut self) {
        lock(&self.shared.queue).is_closed = true;
        self.shared.filled.notify_all();
        self.pool = None;
        for thread in self.threads.drain(..) {
            _ = thread.join();
        }
    }
}
