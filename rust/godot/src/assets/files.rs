//! Reads files through the engine.

use godot::classes::file_access::ModeFlags;
use godot::classes::{ConfigFile, FileAccess, ResourceLoader, ResourceUid};
use godot::prelude::*;

/// Reads a file at any path that the engine understands, including one packed into an export.
pub fn read_file(path: &GString) -> Result<PackedByteArray, String> {
    match FileAccess::open(path, ModeFlags::READ) {
        Some(mut file) => {
            let size = file.get_length();
            Ok(file.get_buffer(size as i64))
        }
        None if FileAccess::file_exists(path) => Err("it cannot be opened".into()),
        None => Err("there is no such file".into()),
    }
}

/// Whether `load()` can open a path. Godot also says that it can for a file that the Import dock keeps or skips, or
/// that it has failed to import.
pub fn is_loadable(path: &str) -> bool {
    let mut import = ConfigFile::new_gd();
    _ = import.load(&format!("{path}.import"));
    let importer = import.get_value_ex("remap", "importer").default(&"".to_variant()).done();
    let is_valid = import.get_value_ex("remap", "valid").default(&true.to_variant()).done().booleanize();
    // The importer of WAVs reports success for one that it cannot read, and writes nothing.
    let imported = import.get_value_ex("remap", "path").default(&"".to_variant()).done().to_string();
    let is_valid = is_valid && (imported.is_empty() || FileAccess::file_exists(&imported));
    is_valid && ResourceLoader::singleton().exists(path) && !["keep", "skip"].contains(&importer.to_string().as_str())
}

/// The `res://` path that a `uid://` stands for.
pub fn path_of_uid(uid: &str) -> Option<String> {
    let uids = ResourceUid::singleton();
    let id = uids.text_to_id(uid);
    uids.has_id(id).then(|| uids.get_id_path(id).to_string())
}
