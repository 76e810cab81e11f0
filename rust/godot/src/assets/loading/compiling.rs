//! Compiles models with the engine's decoders.

use godot::prelude::*;
use odori_scene::model::Compiler;
use odori_scene::source::Finder;
use odori_scene::texture::TextureSettings;

use crate::assets::textures;

pub fn with_compiler<T>(finder: &Finder, work: impl FnOnce(Compiler) -> T) -> T {
    let (settings, cancel) = (&finder.settings, &finder.cancel);
    let engine_version = &godot::sys::GdextBuild::godot_runtime_version_string();
    work(Compiler { settings, cancel, decode: &textures::decode, engine_version, may_store: &|| finder.may_store() })
}

/// A finder for the editor's importer. What that makes is exported to every platform, so its textures stay as they are.
pub fn finder_for_import() -> Finder {
    let mut finder = super::finder(&"res://".into(), &GString::new())(Default::default());
    finder.settings.textures = TextureSettings::default();
    finder
}
