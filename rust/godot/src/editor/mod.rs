//! Packs the files that scenes name into an export. Godot by itself packs only what it knows as a resource.

mod search;

use std::collections::BTreeSet;

use godot::classes::editor_export_platform::ExportMessageType;
use godot::classes::{EditorExportPlatform, EditorExportPlugin, EditorPlugin, IEditorExportPlugin, IEditorPlugin};
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::web::NO_PERMISSION;

use crate::assets::files::read_file;
use crate::settings::NO_INTERNET;
use search::Search;

/// The editor starts this by itself, so exports work whether or not the addon's own plugin is enabled.
#[derive(GodotClass)]
#[class(base = EditorPlugin, init, tool, internal)]
struct OdoriExportHook {
    exporter: Option<Gd<OdoriExporter>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for OdoriExportHook {
    fn enter_tree(&mut self) {
        let exporter = self.exporter.insert(OdoriExporter::new_gd()).clone();
        self.base_mut().add_export_plugin(&exporter);
    }

    fn exit_tree(&mut self) {
        if let Some(exporter) = self.exporter.take() {
            self.base_mut().remove_export_plugin(&exporter);
        }
    }
}

#[derive(GodotClass)]
#[class(base = EditorExportPlugin, init, tool, internal)]
struct OdoriExporter {
    search: Search,
    /// The paths that the export holds so far, without the `res://`.
    packed: BTreeSet<String>,
    base: Base<EditorExportPlugin>,
}

#[godot_api]
impl IEditorExportPlugin for OdoriExporter {
    /// Plugins run in the order of their names. This name must sort before the plugin that compiles scripts, which
    /// hides them from later plugins.
    fn get_name(&self) -> GString {
        "Dances (Odori)".into()
    }

    fn supports_platform(&self, _platform: Option<Gd<EditorExportPlatform>>) -> bool {
        true
    }

    fn get_export_features(&self, _platform: Option<Gd<EditorExportPlatform>>, _debug: bool) -> PackedStringArray {
        self.lacks_internet().then_some(GString::from(NO_INTERNET)).into_iter().collect()
    }

    fn export_file(&mut self, path: GString, _type: GString, _features: PackedStringArray) {
        let path = path.to_string();
        if !self.packed.insert(path.trim_start_matches("res://").into()) {
            self.base_mut().skip();
        }
        self.search.scan_file(&path);
        while let Some(file) = self.search.needs.files.pop_first() {
            let path = GString::from(&format!("res://{file}"));
            if self.packed.insert(file)
                && let Ok(bytes) = read_file(&path)
            {
                self.base_mut().add_file(&path, &bytes, false);
            }
        }
    }

    fn export_end(&mut self) {
        let (search, packed) = (std::mem::take(&mut self.search), std::mem::take(&mut self.packed));
        let needs = search.finish();
        let left_out = needs.resources.difference(&packed).map(|path| {
            Problem::warning(format!("res://{path}"), "a dance needs it, but the preset's Resources tab leaves it out")
        });
        let offline = needs.web_user.filter(|_| self.lacks_internet());
        let offline = offline.map(|user| Problem::warning(user, format!("it uses the network, but {NO_PERMISSION}")));
        let Some(mut platform) = self.base().get_export_platform() else { return };
        for problem in needs.missing.into_iter().chain(left_out).chain(offline) {
            platform.add_message(ExportMessageType::WARNING, "Odori", &problem.to_string());
        }
    }

    // These three are never called, since the plugin does not ask to customise anything.
    fn customize_resource(&mut self, _resource: Gd<Resource>, _path: GString) -> Option<Gd<Resource>> {
        None
    }

    fn customize_scene(&mut self, _scene: Gd<Node>, _path: GString) -> Option<Gd<Node>> {
        None
    }

    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }
}

impl OdoriExporter {
    /// Whether the preset has the internet permission turned off. Only Android's presets have that option.
    fn lacks_internet(&self) -> bool {
        let preset = self.base().get_export_preset();
        preset.is_some_and(|preset| {
            preset.has("permissions/internet") && !preset.get("permissions/internet").booleanize()
        })
    }
}
