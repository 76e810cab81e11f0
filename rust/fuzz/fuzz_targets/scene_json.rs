#![no_main]

use odori_scene::format::{Layer, Merger};
use odori_scene::limits::Limits;

/// The byte between two layers.
const SEPARATOR: u8 = 0x1E;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let limits = Limits { dancers: 20, json_bytes: 1 << 16, ..Limits::default() };
    let mut merger = Merger::new(&limits);
    for (index, text) in bytes.split(|&byte| byte == SEPARATOR).enumerate() {
        let problems = match Layer::read(text, "f.json", index, limits.json_depth) {
            Ok((layer, problems)) => {
                merger.apply(&layer);
                problems
            }
            Err(problem) => vec![problem],
        };
        assert!(problems.first().is_none_or(|problem| problem.message.starts_with("line ")));
    }
    let (scene, _) = merger.finish();
    assert!(scene.dancers.len().max(scene.backgrounds.len()) <= limits.dancers);
    let dancers = scene.dancers.iter().map(|(_, dancer)| &dancer.model);
    for model in dancers.chain(scene.backgrounds.iter().map(|(_, model)| model)) {
        assert!(model.position.is_finite() && model.rotation.is_normalized() && model.scale.is_normal());
    }
});
