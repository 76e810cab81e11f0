//! Solves a frame's dancers on a rayon pool while the main thread writes them.
//!
//! The main thread never waits for the pool to wake: it goes through the same list and solves whatever is not solved
//! yet. The pool is entered once, by a task that stays, because entering it every frame would allocate.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, RwLock};
use std::thread::JoinHandle;

use rayon::prelude::*;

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
    jobs: RwLock<Vec<Arc<Mutex<J>>>>,
    order: Mutex<Order>,
    ordered: Condvar,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Rest,
    Work,
    Leave,
}

/// A panic elsewhere has been reported already, and must not spread to every later frame.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<J: Job> Crew<J> {
    /// With no threads, or if none can be started, all work is left to the caller.
    pub fn new(thread_count: usize) -> Self {
        let shared =
            Arc::new(Shared { jobs: RwLock::default(), order: Mutex::new(Order::Rest), ordered: Condvar::new() });
        let mut threads = Vec::new();
        // Rayon does not join its threads, and none may outlive the library that holds their code.
        let builder = rayon::ThreadPoolBuilder::new().num_threads(thread_count).spawn_handler(|thread| {
            threads.push(std::thread::Builder::new().name("odori pose".into()).spawn(|| thread.run())?);
            Ok(())
        });
        let pool = if thread_count > 0 { builder.build().ok() } else { None };
        if let Some(pool) = &pool {
            let shared = shared.clone();
            pool.spawn(move || shared.serve());
        }
        Self { shared, pool, threads }
    }

    /// Starts on the jobs and returns at once. The caller must still call `catch_up` on each before using it.
    pub fn start<'a>(&self, jobs: impl Iterator<Item = &'a Arc<Mutex<J>>>) {
        // A pool that is still on the last frame's list would only hold this frame up.
        let Ok(mut list) = self.shared.jobs.try_write() else { return };
        list.clear();
        list.extend(jobs.cloned());
        if self.pool.is_some() && !list.is_empty() {
            drop(list);
            self.shared.give(Order::Work);
        }
    }
}

impl<J> Shared<J> {
    fn give(&self, order: Order) {
        *lock(&self.order) = order;
        self.ordered.notify_one();
    }
}

impl<J: Job> Shared<J> {
    fn serve(&self) {
        loop {
            let order = self.ordered.wait_while(lock(&self.order), |order| *order == Order::Rest);
            if std::mem::replace(&mut *order.unwrap_or_else(PoisonError::into_inner), Order::Rest) == Order::Leave {
                return;
            }
            let jobs = self.jobs.read().unwrap_or_else(PoisonError::into_inner);
            jobs.par_iter().with_min_len(8).for_each(|job| {
                if let Ok(mut job) = job.try_lock() {
                    job.catch_up();
                }
            });
        }
    }
}

impl<J> Drop for Crew<J> {
    fn drop(&mut self) {
        self.shared.give(Order::Leave);
        self.pool = None;
        for thread in self.threads.drain(..) {
            _ = thread.join();
        }
    }
}
