//! Odori's Godot classes. They turn engine data into plain data and back; the logic is in the other crates.
//!
//! The layers are `convert`, `assets`, `backend`, `server`, `nodes` and `editor`. Each uses only those before it.

mod assets;
mod backend;
#[cfg(feature = "benchmarking")]
mod benchmarking;
mod convert;
mod editor;
mod nodes;
mod problems;
mod server;
mod settings;

use godot::classes::Os;
use godot::prelude::*;

use assets::{loading, motion_loader};

struct Odori;

// SAFETY: the library starts no engine work before the Scene stage, and joins its threads before that stage ends.
#[gdextension]
unsafe impl ExtensionLibrary for Odori {
    fn on_stage_init(stage: InitStage) {
        match stage {
            // One library serves the editor and exports, so this silences gdext's warning that an export holds the
            // class reference. gdext reads the flag only for that warning.
            InitStage::Servers => godot::sys::set_editor_binary(true),
            InitStage::Scene => {
                godot::sys::set_editor_binary(Os::singleton().has_feature("editor"));
                nodes::enums::register();
                settings::register();
                loading::register();
                motion_loader::register();
                server::start();
            }
            InitStage::Editor if Os::singleton().has_feature("editor") => {
                editor::help::correct();
                if convert::is_editor() {
                    editor::importer::register();
                }
            }
            InitStage::MainLoop => loading::stop_workers_with_the_tree(),
            _ => {}
        }
    }

    fn on_main_loop_frame() {
        loading::end_frame();
    }

    fn on_stage_deinit(stage: InitStage) {
        // The MainLoop stage is skipped where the engine quits before it has a main loop.
        if matches!(stage, InitStage::MainLoop | InitStage::Scene) {
            loading::shut_down();
            server::stop_playing();
        }
        if stage == InitStage::Editor {
            editor::importer::unregister();
        }
        if stage == InitStage::Scene {
            server::shut_down();
            motion_loader::unregister();
            loading::unregister();
        }
    }
}
