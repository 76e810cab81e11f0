#![no_main]

use std::sync::Arc;

use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::pose::{FootIkMode, PoseOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok((clip, problems)) = odori_motion::formats::vmd::read(bytes, "f.vmd") else { return };
    assert!(problems.iter().all(|problem| problem.message.starts_with("byte ")));
    let clip = Arc::new(clip);
    for (_, foot_ik) in FootIkMode::NAMED {
        let options = PoseOptions { foot_ik, ..PoseOptions::default() };
        odori_fuzz::assert_poses_are_finite(&clip, &BodyAdjust::default(), &options);
    }
});
