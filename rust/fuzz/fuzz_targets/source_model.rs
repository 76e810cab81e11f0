#![no_main]

use odori_motion::avatar::SourceModel;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(problem) = SourceModel::read(bytes, "f.pmx") {
        assert!(problem.message.starts_with("byte ") || problem.message.starts_with("it cannot be a source model"));
    }
});
