//! Saves a motion as a VMD, VRMA or BVH file.

use godot::classes::FileAccess;
use godot::classes::file_access::ModeFlags;
use godot::global::{Error, error_string};
use godot::prelude::*;
use odori_motion::formats::vmd;
use odori_motion::problem::Problem;
use odori_scene::motion::{Saved, SavedFormat};

use super::{DanceMotion, stored};
use crate::problems;

/// Stores what `write` gives for the path's format, and logs any problem. A file is touched only once that succeeds.
pub fn save(path: &GString, write: impl FnOnce(SavedFormat, &str) -> Result<Saved, Problem>) -> Error {
    let name = path.to_string();
    let format = SavedFormat::of_path(&name).map_err(|problem| (Error::ERR_FILE_UNRECOGNIZED, problem));
    let saved = format.and_then(|format| write(format, &name).map_err(|problem| (Error::ERR_INVALID_DATA, problem)));
    let (error, problem) = match saved {
        Ok((bytes, warning)) => match store(path, bytes) {
            Error::OK => (Error::OK, warning),
            error => {
                let cause = format!("it cannot be written: {}", error_string(error.ord().into()).to_lower());
                (error, Some(Problem::error(name, cause)))
            }
        },
        Err((error, problem)) => (error, Some(problem)),
    };
    problems::log(problem.as_slice());
    error
}

fn store(path: &GString, bytes: Vec<u8>) -> Error {
    let size = bytes.len() as i64;
    let Some(mut file) = FileAccess::open(path, ModeFlags::WRITE) else { return FileAccess::get_open_error() };
    let is_stored = file.store_buffer(&bytes.into());
    file.close();
    // The engine does not report a failure of the last write, which it makes on closing.
    if is_stored && FileAccess::get_size(path) == size { Error::OK } else { Error::ERR_FILE_CANT_WRITE }
}

impl DanceMotion {
    pub(super) fn write(&self, format: SavedFormat, path: &str) -> Result<Saved, Problem> {
        // An intact VMD is copied, which also keeps the order of its keys, and those that a later one replaces.
        if format == SavedFormat::Vmd
            && self.problems.is_empty()
            && let Some(bytes) = stored::unedited_file(&self.sources).filter(|bytes| vmd::is_vmd(bytes.as_slice()))
        {
            return Ok((bytes.to_vec(), None));
        }
        format.write(&self.clip, path)
    }
}
