#![no_main]

use odori_scene::limits::{Limits, MEGABYTE};
use odori_scene::model::prepare;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let limits = Limits { inflated_bytes: 64 * MEGABYTE, ..Limits::default() };
    let beside = |path: &str| if path.ends_with(".bin") { Ok(vec![0; 256]) } else { Err("absent".into()) };
    let Ok(mut model) = prepare(bytes, &limits, &beside) else { return };
    // What the engine is given must pass the same checks, with no other file.
    let again = prepare(model.glb(), &Limits::default(), &|path| panic!("it still names {path}")).unwrap();
    assert_eq!(again.vrm.is_some(), model.vrm.is_some());
    odori_testing::with_compiler(&Default::default(), |compiler| model.compile(true, compiler)).unwrap();
});
