#![no_main]

use odori_motion::avatar::SourceModel;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(problem) = SourceModel::read(bytes, "f.pmx") {
        assert!(
            ["byte ", "line ", "it cannot be a source model"].iter().any(|start| problem.message.starts_with(start))
        );
    }
});
