#![no_main]

use std::sync::{Arc, LazyLock};

use odori_motion::clip::Clip;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::pose::PoseOptions;

static DANCE: LazyLock<Arc<Clip>> = LazyLock::new(|| {
    Arc::new(odori_motion::formats::vmd::read(&odori_sample::dance::body().to_bytes(), "").unwrap().0)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (adjust, problems) = BodyAdjust::read(bytes, "f.txt");
    assert!(problems.iter().all(|problem| problem.message.starts_with("line ")));
    odori_fuzz::assert_poses_are_finite(&DANCE, &adjust, &PoseOptions::default());
});
