//! Loaded assets by their resolved path, under a memory budget.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use odori_motion::threads::lock;

use crate::cancel::{Cancel, KeyedLocks};

pub trait Cached {
    fn bytes(&self) -> u64;
    /// Whether something made from the asset is still alive. Holding the asset's `Arc` also counts as use.
    fn is_in_use(&self) -> bool;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stats {
    pub entries: usize,
    pub bytes: u64,
    pub hits: u64,
    pub loads: u64,
    pub evictions: u64,
}

pub struct Cache<T> {
    contents: Mutex<Contents<T>>,
    locks: KeyedLocks,
}

struct Contents<T> {
    entries: HashMap<String, Entry<T>>,
    budget: u64,
    uses: u64,
    stats: Stats,
}

struct Entry<T> {
    value: Arc<T>,
    version: String,
    last_use: u64,
}

impl<T: Cached> Cache<T> {
    pub fn new(budget: u64) -> Self {
        let contents = Contents { entries: HashMap::new(), budget, uses: 0, stats: Stats::default() };
        Self { contents: Mutex::new(contents), locks: KeyedLocks::default() }
    }

    /// Returns the cached value, or loads it if it is missing or of another version. Concurrent callers share one
    /// successful load; failures are not cached.
    pub fn get_or_load(
        &self,
        key: &str,
        version: &str,
        cancel: &Cancel,
        load: impl FnOnce() -> Result<T, String>,
    ) -> Result<Arc<T>, String> {
        self.locks.with(key, cancel, || {
            if let Some(value) = self.find(key, Some(version)) {
                lock(&self.contents).stats.hits += 1;
                return Ok(value);
            }
            let value = Arc::new(load()?);
            let outdated = {
                let mut contents = lock(&self.contents);
                contents.stats.loads += 1;
                contents.uses += 1;
                let entry = Entry { value: value.clone(), version: version.into(), last_use: contents.uses };
                contents.entries.insert(key.into(), entry)
            };
            drop(outdated);
            Ok(value)
        })?
    }

    /// Returns the cached value, whatever its version.
    pub fn get(&self, key: &str) -> Option<Arc<T>> {
        self.find(key, None)
    }

    pub fn version_of(&self, key: &str) -> Option<String> {
        lock(&self.contents).entries.get(key).map(|entry| entry.version.clone())
    }

    fn find(&self, key: &str, version: Option<&str>) -> Option<Arc<T>> {
        let contents = &mut *lock(&self.contents);
        let entry =
            contents.entries.get_mut(key).filter(|entry| version.is_none_or(|version| version == entry.version))?;
        contents.uses += 1;
        entry.last_use = contents.uses;
        Some(entry.value.clone())
    }

    /// Forgets a value that is out of date. Its users keep it.
    pub fn remove(&self, key: &str) {
        let outdated = lock(&self.contents).entries.remove(key);
        drop(outdated);
    }

    pub fn set_budget(&self, budget: u64) {
        lock(&self.contents).budget = budget;
    }

    /// Evicts what is not in use, least recently used first, until the budget holds.
    pub fn trim(&self) {
        // Freeing an asset can wait for the engine, so that happens after the lock is released.
        let mut evicted = Vec::new();
        let mut contents = lock(&self.contents);
        let mut total = contents.bytes();
        if total <= contents.budget {
            return;
        }
        let is_idle = |entry: &Entry<T>| Arc::strong_count(&entry.value) == 1 && !entry.value.is_in_use();
        let mut idle: Vec<_> =
            contents.entries.iter().filter(|(_, e)| is_idle(e)).map(|(key, e)| (e.last_use, key.clone())).collect();
        idle.sort_unstable_by(|a, b| b.cmp(a));
        while total > contents.budget
            && let Some(entry) = idle.pop().and_then(|(_, key)| contents.entries.remove(&key))
        {
            total = total.saturating_sub(entry.value.bytes());
            contents.stats.evictions += 1;
            evicted.push(entry);
        }
        drop(contents);
    }

    /// Empties the cache. An asset that is in use stays alive until its users drop it.
    pub fn clear(&self) {
        let entries = std::mem::take(&mut lock(&self.contents).entries);
        drop(entries);
    }

    pub fn stats(&self) -> Stats {
        let contents = lock(&self.contents);
        Stats { entries: contents.entries.len(), bytes: contents.bytes(), ..contents.stats }
    }
}

impl<T: Cached> Contents<T> {
    fn bytes(&self) -> u64 {
        self.entries.values().map(|entry| entry.value.bytes()).sum()
    }
}
