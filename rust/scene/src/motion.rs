//! Tells the motion formats apart by their content.

use odori_motion::clip::Clip;
use odori_motion::formats::bvh::{self, JointMap};
use odori_motion::formats::{vmd, vpd};
use odori_motion::problem::Problem;
use odori_motion::text;

use crate::model::vrma;

/// Decodes enough of the start of a file to recognise a text format.
fn start_of(bytes: &[u8]) -> String {
    text::decode(&bytes[..bytes.len().min(256)])
}

pub fn is_motion(bytes: &[u8]) -> bool {
    vmd::is_vmd(bytes) || vrma::is_vrma(bytes) || bvh::is_bvh(&start_of(bytes)) || vpd::is_vpd(&start_of(bytes))
}

/// Reads a motion in any format, and returns its intact part with the problems in the rest. Only BVH uses `joints`.
pub fn read(bytes: &[u8], path: &str, joints: &JointMap) -> Result<(Clip, Vec<Problem>), Problem> {
    let start = start_of(bytes);
    if bvh::is_bvh(&start) {
        bvh::read(&text::decode(bytes), path, joints)
    } else if vpd::is_vpd(&start) {
        Ok(vpd::read(&text::decode(bytes), path))
    } else if bytes.starts_with(b"glTF") || start.trim_start().starts_with('{') {
        let (clip, faults) = vrma::read(bytes).map_err(|cause| Problem::error(path, cause))?;
        Ok((clip, faults.into_iter().map(|fault| Problem::error(path, fault)).collect()))
    } else {
        vmd::read(bytes, path)
    }
}
