#![no_main]

use std::sync::Arc;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok((clip, _)) = odori_scene::motion::read(bytes, "f", &Vec::new()) {
        odori_fuzz::assert_poses_are_finite(&Arc::new(clip), &Default::default(), &Default::default());
    }
});
