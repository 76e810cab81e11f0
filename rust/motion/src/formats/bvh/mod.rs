//! Reads BVH motion capture, in any unit, axes and rest pose, and writes it.

mod parse;
mod write;

pub use write::write;

use crate::clip::Clip;
use crate::formats::capture::{self, JointMap};
use crate::problem::Problem;

pub fn is_bvh(text: &str) -> bool {
    text.trim_start().get(..9).is_some_and(|start| start.eq_ignore_ascii_case("HIERARCHY"))
}

pub fn read(text: &str, path: &str, map: &JointMap) -> Result<(Clip, Vec<Problem>), Problem> {
    let error = |message| Problem::error(path, message);
    let file = parse::parse(text).map_err(error)?;
    let names: Vec<_> = file.joints.iter().map(|joint| joint.name.clone()).collect();
    let joints = capture::joints_by_name(&names, map).map_err(error)?;
    let clip = capture::from_any_rest(&file, joints).map_err(error)?;
    Ok((clip, file.faults.into_iter().map(error).collect()))
}
