//! What Odori adds to the editor: an importer for `.vrm` files, an export plugin and its class reference.

mod exporter;
pub mod help;
pub mod importer;
mod pipeline;
mod search;

use godot::classes::{EditorPlugin, IEditorPlugin};
use godot::prelude::*;

use exporter::OdoriExporter;

/// The editor starts this by itself, so exports work whether or not the addon's own plugin is enabled.
#[derive(GodotClass)]
#[class(base = EditorPlugin, init, tool, internal)]
struct OdoriEditorHooks {
    exporter: Option<Gd<OdoriExporter>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for OdoriEditorHooks {
    fn enter_tree(&mut self) {
        let exporter = self.exporter.insert(OdoriExporter::new_gd()).clone();
        self.base_mut().add_export_plugin(&exporter);
        importer::find_overlooked_files();
    }

    fn exit_tree(&mut self) {
        if let Some(exporter) = self.exporter.take() {
            self.base_mut().remove_export_plugin(&exporter);
        }
    }
}
