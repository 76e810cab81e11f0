//! Timing for the benchmarks.

use std::time::Instant;

const ROUNDS: usize = 9;

/// The median seconds of each, from rounds that take turns so that noise hits both alike.
pub fn race(mut ours: impl FnMut(), mut theirs: impl FnMut()) -> [f64; 2] {
    let time = |work: &mut dyn FnMut()| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    let rounds: Vec<_> = (0..ROUNDS).map(|_| [time(&mut ours), time(&mut theirs)]).collect();
    [0, 1].map(|side| {
        let mut times: Vec<_> = rounds.iter().map(|round| round[side]).collect();
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    })
}
