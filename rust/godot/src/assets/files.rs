//! Reads files through the engine.

use godot::classes::FileAccess;
use godot::classes::file_access::ModeFlags;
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
