//! Odori's Godot classes. They turn engine data into plain data and back; the logic is in the other crates.
//!
//! Scripts may call anything from any signal handler, so nothing here emits a signal or changes the tree while it
//! holds a borrow of one of its objects.

mod attach;
mod avatar;
#[cfg(feature = "benchmarking")]
mod benchmarking;
mod combine;
mod convert;
mod driver;
mod export;
mod loading;
mod monitors;
mod motion;
mod motion_loader;
mod player;
mod problems;
mod sampler;
mod scene;
mod settings;
mod sync;
mod track;
mod volumes;

use godot::prelude::*;

struct Odori;

// SAFETY: the library starts no engine work before the Scene stage, and joins its threads before that stage ends.
#[gdextension]
unsafe impl ExtensionLibrary for Odori {
    /// The first of this library's code to run. One library serves the editor and exports, so the warning that an
    /// export holds the class reference is of no use to anyone.
    fn min_level() -> InitLevel {
        const SUPPRESSED: &str = "GDRUST_SUPPRESSED_WARNINGS";
        if std::env::var_os(SUPPRESSED).is_none() {
            // SAFETY: this runs on the main thread as the engine loads extensions, where it sets variables itself.
            unsafe { std::env::set_var(SUPPRESSED, "RegisterDocsInExport") };
        }
        InitLevel::Scene
    }

    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            loading::start_up();
            settings::register();
            motion_loader::register();
        }
    }

    fn on_main_loop_frame() {
        loading::deliver();
    }

    fn on_stage_deinit(stage: InitStage) {
        // The MainLoop stage is skipped where the engine quits before it has a main loop.
        if matches!(stage, InitStage::MainLoop | InitStage::Scene) {
            loading::shut_down();
            driver::shut_down();
        }
        if stage == InitStage::Scene {
            motion_loader::unregister();
            loading::unregister();
        }
    }
}
