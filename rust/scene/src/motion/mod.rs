//! Tells the motion formats apart by their content, reads those that are trees of nodes, and saves motions.

mod channel;
mod fbx;
mod gltf;
mod nodes;
mod save;
mod vrma;

use odori_motion::clip::Clip;
use odori_motion::formats::bvh;
use odori_motion::formats::capture::JointMap;
use odori_motion::formats::{vmd, vpd};
use odori_motion::problem::Problem;

pub use gltf::{holds_motion, self_contained};
pub use save::{Saved, SavedFormat};

use crate::signature::{Signature, name_of_other};

/// Reads a motion in any format, and returns its intact part with the problems in the rest. `joints` is for the formats
/// whose bones are known only by their names.
pub fn read(bytes: &[u8], path: &str, joints: &JointMap) -> Result<(Clip, Vec<Problem>), Problem> {
    let error = |cause| Problem::error(path, cause);
    let text = || odori_motion::text::decode(bytes);
    match Signature::of(bytes) {
        Signature::Bvh => bvh::read(&text(), path, joints),
        Signature::Vpd => Ok(vpd::read(&text(), path)),
        Signature::Fbx => fbx::read(bytes, path, joints).map_err(error),
        Signature::Glb | Signature::Json => gltf::read(bytes, path, joints).map_err(error),
        Signature::Music | Signature::Zip | Signature::Other if !vmd::is_vmd(bytes) => match name_of_other(bytes) {
            Some(name) => Err(error(format!("byte 0: a motion was expected, but this is {name}"))),
            None => vmd::read(bytes, path),
        },
        _ => vmd::read(bytes, path),
    }
}
