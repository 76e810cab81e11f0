//! What Odori adds to the editor: an importer for `.vrm` files, an export plugin and its class reference.

mod exporter;
pub mod help;
mod importer;
mod search;

use godot::classes::{EditorPlugin, IEditorPlugin};
use godot::prelude::*;

use exporter::OdoriExporter;
use importer::OdoriVrmImporter;

/// The editor starts this by itself, so imports and exports work whether or not the addon's own plugin is enabled.
#[derive(GodotClass)]
#[class(base = EditorPlugin, init, tool, internal)]
struct OdoriEditorHooks {
    hooks: Option<(Gd<OdoriVrmImporter>, Gd<OdoriExporter>)>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for OdoriEditorHooks {
    fn enter_tree(&mut self) {
        let (importer, exporter) = self.hooks.insert((OdoriVrmImporter::new_gd(), OdoriExporter::new_gd())).clone();
        self.base_mut().add_scene_format_importer_plugin(&importer);
        self.base_mut().add_export_plugin(&exporter);
    }

    fn exit_tree(&mut self) {
        if let Some((importer, exporter)) = self.hooks.take() {
            self.base_mut().remove_scene_format_importer_plugin(&importer);
            self.base_mut().remove_export_plugin(&exporter);
        }
    }
}
