#![no_main]

use std::sync::{Arc, LazyLock};

use odori_motion::clip::Clip;

static DANCE: LazyLock<Arc<Clip>> = LazyLock::new(|| odori_testing::clip_of(&odori_sample::dance::body().to_bytes()));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| odori_testing::mmd::exercise(bytes, &DANCE));
