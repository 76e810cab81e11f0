//! Solving and loading against the mmd-anim crate, on one thread and the same real dance.

#[path = "../tests/motion/support/mod.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod support;

use std::hint::black_box;
use std::time::Instant;

use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::pose::PoseOptions;
use odori_testing::avatar::Avatar;
use odori_testing::{clip, clip_of};
use support::oracle::Oracle;

const ROUNDS: usize = 9;
const FRAMES: u32 = 5000;

/// The median seconds of each, from rounds that take turns so that noise hits both alike.
fn race(mut ours: impl FnMut(), mut theirs: impl FnMut()) -> [f64; 2] {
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

fn main() {
    let vmd = std::fs::read(support::corpus("vmd/dance_magic_of_xyz.vmd")).unwrap();
    let (avatar, adjust, options) = (Avatar::sample(), BodyAdjust::default(), PoseOptions::default());
    let oracle = Oracle::new(&avatar.posed(&clip([]), &adjust, &options, 0.0).at);

    let [ours, theirs] = race(|| drop(black_box(clip_of(&vmd))), || drop(black_box(oracle.load(&vmd))));
    println!(
        "VMD bytes to playable clip: {:.1}x faster than mmd-anim ({:.2} ms against {:.2})",
        theirs / ours,
        1e3 * ours,
        1e3 * theirs
    );

    let (mut evaluator, mut mmd) = (avatar.evaluator(&clip_of(&vmd), &adjust, &options), oracle.perform(&vmd));
    let bones = mmd.runtime.world_matrices().len();
    let times = || (0..FRAMES).map(|frame| f64::from(frame) / 60.0);
    let ours = || {
        for time in times() {
            black_box(evaluator.pose_at(time));
        }
    };
    let theirs = || {
        for time in times() {
            black_box(&mut mmd.runtime).evaluate_clip_frame(&mmd.clip, time as f32 * 30.0);
        }
    };
    let [ours, theirs] = race(ours, theirs).map(|seconds| 1e6 * seconds / f64::from(FRAMES));
    println!(
        "Sample, retarget and IK, {bones} bones: {:.0}x faster than mmd-anim ({ours:.2} us against {theirs:.0})",
        theirs / ours
    );
}
