//! Solving and loading against the mmd-anim crate, and what contacts add. All of it is on one thread, with real dances.

#[path = "../tests/motion/support/mod.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod support;

use std::hint::black_box;
use std::sync::Arc;

use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::pose::{Evaluator, Fitting, PoseOptions, Preparation, Retargeter};
use odori_testing::avatar::Avatar;
use odori_testing::skin::Physique;
use odori_testing::timing::race;
use odori_testing::{clip, clip_of};
use support::oracle::Oracle;

const FRAMES: u32 = 5000;

fn main() {
    against_mmd_anim();
    for dance in ["dance_galaxias", "dance_magic_of_xyz"] {
        for (body, share) in [("child", 0.0), ("giant", 1.0)] {
            let vmd = std::fs::read(support::corpus(&format!("vmd/{dance}.vmd"))).unwrap();
            contacts(&format!("{dance} on a {body}"), &vmd, &Physique::between_child_and_giant(share).build().avatar);
        }
    }
}

fn contacts(name: &str, vmd: &[u8], avatar: &Avatar) {
    let (asset, clip) = (avatar.asset(), clip_of(vmd));
    let prepare = || {
        let retargeter = Arc::new(Retargeter::new(&asset, Fitting::default()));
        Preparation::claim(&clip, &retargeter).unwrap().run(|| false);
    };
    let [preparing, parsing] = race(prepare, || drop(black_box(clip_of(vmd))));

    let [mut fitted, mut plain] = [PoseOptions::default(), support::keyed()]
        .map(|options| avatar.evaluator(&clip, &BodyAdjust::default(), &options));
    let play = |evaluator: &mut Evaluator| {
        for frame in 0..FRAMES {
            black_box(evaluator.pose_at(f64::from(frame) / 60.0));
        }
    };
    play(&mut fitted);
    let [fitted, plain] = race(|| play(&mut fitted), || play(&mut plain));
    println!(
        "Contacts, {name}: add {:.2} of a plain solve, and are prepared in {:.0}x the parse ({:.0} ms)",
        fitted / plain - 1.0,
        preparing / parsing,
        1e3 * preparing
    );
    assert!(fitted < 3.0 * plain && preparing < 30.0 * parsing, "contacts are over their budget");
}

fn against_mmd_anim() {
    let vmd = std::fs::read(support::corpus("vmd/dance_magic_of_xyz.vmd")).unwrap();
    let (avatar, adjust, options) = (Avatar::sample(), BodyAdjust::default(), support::keyed());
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
