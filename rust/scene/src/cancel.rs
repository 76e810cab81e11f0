//! Tells a load's threads to give up, without waiting for them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::Duration;

pub const CANCELLED: &str = "the load was cancelled";
/// How often a waiting thread checks for cancellation.
pub const POLL: Duration = Duration::from_millis(5);

#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<(), String> {
        if self.is_cancelled() { Err(CANCELLED.into()) } else { Ok(()) }
    }

    /// Takes a lock that another load may hold for a long time. Fails if this load is cancelled while it waits.
    pub fn wait_for<'a, T>(&self, mutex: &'a Mutex<T>) -> Result<MutexGuard<'a, T>, String> {
        loop {
            self.check()?;
            match mutex.try_lock() {
                Ok(guard) => return Ok(guard),
                Err(TryLockError::Poisoned(poisoned)) => return Ok(poisoned.into_inner()),
                Err(TryLockError::WouldBlock) => std::thread::sleep(POLL / 5),
            }
        }
    }
}

/// A lock for each key, so that when several threads want the same thing, one makes it while the others wait.
#[derive(Default)]
pub struct KeyedLocks(Mutex<std::collections::HashMap<String, std::sync::Weak<Mutex<()>>>>);

impl KeyedLocks {
    pub fn with<T>(&self, key: &str, cancel: &Cancel, work: impl FnOnce() -> T) -> Result<T, String> {
        let mutex = {
            let mut locks = odori_motion::threads::lock(&self.0);
            locks.retain(|_, mutex| mutex.strong_count() > 0);
            let mutex = locks.get(key).and_then(std::sync::Weak::upgrade).unwrap_or_default();
            locks.insert(key.into(), Arc::downgrade(&mutex));
            mutex
        };
        let _held = cancel.wait_for(&mutex)?;
        Ok(work())
    }
}
