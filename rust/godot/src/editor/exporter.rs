//! Packs the files that scenes name into an export. Godot by itself packs only what it knows as a resource.

use std::collections::BTreeSet;

use godot::classes::editor_export_platform::ExportMessageType;
use godot::classes::{DirAccess, EditorExportPlatform, EditorExportPlugin, FileAccess, IEditorExportPlugin};
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::source::has_extension;
use odori_scene::web::NO_PERMISSION;

use super::search::Search;
use crate::assets::files::{is_loadable, read_file};
use crate::assets::toon::SHADER_FOLDER;
use crate::settings::NO_INTERNET;

#[derive(GodotClass)]
#[class(base = EditorExportPlugin, init, tool, internal)]
pub struct OdoriExporter {
    search: Search,
    /// The files that the export holds so far as they are, and in their imported form. Neither has the `res://`.
    packed: BTreeSet<String>,
    imported: BTreeSet<String>,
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

    /// No scene refers to the shaders of an avatar that is loaded at run time.
    fn export_begin(&mut self, _features: PackedStringArray, _is_debug: bool, _path: GString, _flags: u32) {
        let folder = SHADER_FOLDER.trim_start_matches("res://");
        for name in DirAccess::get_files_at(SHADER_FOLDER).as_slice().iter().map(GString::to_string) {
            if has_extension(&name, &["gdshader", "gdshaderinc"]) {
                self.search.needs.files.insert(format!("{folder}/{name}"));
            }
        }
    }

    fn export_file(&mut self, path: GString, _type: GString, _features: PackedStringArray) {
        let path = path.to_string();
        let own = path.trim_start_matches("res://").to_owned();
        // A dance reads many files itself, and a saved scene uses what was imported from them, so both may be needed.
        if is_loadable(&path) && FileAccess::file_exists(&format!("{path}.import")) {
            self.imported.insert(own);
        } else if is_unreadable_by_engine(&path) {
            self.search.needs.files.insert(own);
            self.base_mut().skip();
        } else if !self.packed.insert(own) {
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
        let (search, mut packed) = (std::mem::take(&mut self.search), std::mem::take(&mut self.packed));
        packed.append(&mut self.imported);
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

/// The engine would fail to pack a WAV that it could not import. When textures are compressed it also loads every
/// resource, and would warn of scene JSON that has comments or is not UTF-8.
fn is_unreadable_by_engine(path: &str) -> bool {
    if has_extension(path, &["json"]) {
        return read_file(&path.into())
            .is_ok_and(|bytes| serde_json::from_slice::<serde_json::Value>(bytes.as_slice()).is_err());
    }
    has_extension(path, &["wav"]) && !is_loadable(path)
}
