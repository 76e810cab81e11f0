//! Rayon pools whose threads can be joined, and locking that ignores poisoning.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Locks a mutex even if it is poisoned. The panic has been reported already, and must not spread to every later frame.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A rayon pool that keeps its threads' handles.
/// Rayon never joins its threads, and none may outlive the library that holds their code.
pub struct JoinablePool {
    pool: ThreadPool,
    threads: Vec<JoinHandle<()>>,
}

impl JoinablePool {
    /// `None` if the system refuses the threads.
    pub fn start(name: &str, builder: ThreadPoolBuilder) -> Option<Self> {
        let mut threads = Vec::new();
        let builder = builder.spawn_handler(|worker| {
            let mut thread = std::thread::Builder::new().name(name.into());
            if let Some(bytes) = worker.stack_size() {
                thread = thread.stack_size(bytes);
            }
            threads.push(thread.spawn(|| worker.run())?);
            Ok(())
        });
        let pool = builder.build().ok()?;
        Some(Self { pool, threads })
    }

    pub fn rayon(&self) -> &ThreadPool {
        &self.pool
    }

    /// Lets the spawned jobs finish, and joins the threads. `wait` is called repeatedly meanwhile.
    pub fn stop(self, mut wait: impl FnMut()) {
        drop(self.pool);
        for thread in self.threads {
            while !thread.is_finished() {
                wait();
            }
            _ = thread.join();
        }
    }
}
