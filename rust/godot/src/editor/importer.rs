//! Imports `.vrm` files as scenes.

use godot::classes::IEditorSceneFormatImporter;
use godot::prelude::*;
use odori_motion::problem::Problem;

use crate::assets::files::read_file;
use crate::assets::loading;
use crate::problems;

#[derive(GodotClass)]
#[class(base = EditorSceneFormatImporter, init, tool, internal)]
pub struct OdoriVrmImporter;

#[godot_api]
impl IEditorSceneFormatImporter for OdoriVrmImporter {
    /// The editor takes the first importer that claims a file, and this one is registered before godot-vrm's.
    fn get_extensions(&self) -> PackedStringArray {
        if loading::is_godot_vrm_enabled() { PackedStringArray::new() } else { [GString::from("vrm")].into() }
    }

    fn import_scene(&mut self, path: GString, _flags: u32, _options: VarDictionary) -> Option<Gd<Object>> {
        let (name, mut found) = (path.to_string(), Vec::new());
        let root = read_file(&path).and_then(|bytes| loading::import(bytes.to_vec(), &name, &mut found));
        let root = root.map_err(|cause| found.push(Problem::error(&name, cause))).ok();
        problems::log(&found);
        root.map(Gd::upcast)
    }
}
