//! What Odori adds to the editor: an importer for models, export plugins and its class reference.

mod exporter;
pub mod help;
pub mod importer;
mod pipeline;
mod search;
mod texture_exporter;

use godot::classes::{EditorExportPlugin, EditorPlugin, IEditorPlugin};
use godot::prelude::*;

use exporter::OdoriExporter;
use texture_exporter::OdoriTextureExporter;

/// The editor starts this by itself, so exports work whether or not the addon's own plugin is enabled.
#[derive(GodotClass)]
#[class(base = EditorPlugin, init, tool, internal)]
struct OdoriEditorHooks {
    exporters: Vec<Gd<EditorExportPlugin>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for OdoriEditorHooks {
    fn enter_tree(&mut self) {
        self.exporters = vec![OdoriExporter::new_gd().upcast(), OdoriTextureExporter::new_gd().upcast()];
        for exporter in self.exporters.clone() {
            self.base_mut().add_export_plugin(&exporter);
        }
        importer::find_overlooked_files();
    }

    fn exit_tree(&mut self) {
        for exporter in std::mem::take(&mut self.exporters) {
            self.base_mut().remove_export_plugin(&exporter);
        }
    }
}
