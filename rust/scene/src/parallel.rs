//! Spreads one asset's work over the cores.
//!
//! Rayon cannot do this. A thread of the load pool that waits takes up other loads meanwhile, and one of those may be a
//! stalled download, or may wait for this very asset.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::cancel::Cancel;
use crate::progress;

/// Each thread holds an unpacked image, and several assets load at once.
const MAX_THREADS: usize = 4;

#[derive(Clone, Copy)]
pub struct Parallel<'a> {
    pub is_sequential: bool,
    pub cancel: &'a Cancel,
}

impl Parallel<'_> {
    /// Does `work` for each index below `count`, and returns the results in that order. The running job's progress goes
    /// through `shares` meanwhile. The only error is cancellation.
    pub fn map<T: Send>(
        self,
        count: usize,
        shares: [f32; 2],
        work: impl Fn(usize) -> T + Sync,
    ) -> Result<Vec<T>, String> {
        let next = AtomicUsize::new(0);
        let work_off = || {
            let mut done = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                if index >= count || self.cancel.is_cancelled() {
                    return done;
                }
                progress::stage(shares[0] + (shares[1] - shares[0]) * (index + 1) as f32 / count as f32);
                done.push((index, work(index)));
            }
        };
        let cores = if self.is_sequential { 1 } else { std::thread::available_parallelism().map_or(1, usize::from) };
        let mut results = std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().name("odori load".into()).spawn_scoped(scope, work_off).ok();
            let helpers: Vec<_> = (1..cores.min(MAX_THREADS).min(count)).filter_map(spawn).collect();
            let mut results = work_off();
            for helper in helpers {
                results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            results
        });
        self.cancel.check()?;
        results.sort_by_key(|result| result.0);
        Ok(results.into_iter().map(|result| result.1).collect())
    }
}
