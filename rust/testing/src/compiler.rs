//! Compiles models with no engine.

use odori_scene::cancel::Cancel;
use odori_scene::model::Compiler;
use odori_scene::source::Settings;

/// Its images decode only if they are PNGs.
pub fn with_compiler<T>(settings: &Settings, work: impl FnOnce(Compiler) -> T) -> T {
    work(Compiler {
        settings,
        cancel: &Cancel::default(),
        decode: &|_, _| None,
        engine_version: "",
        may_store: &|| true,
    })
}
