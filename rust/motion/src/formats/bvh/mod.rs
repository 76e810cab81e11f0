//! Reads BVH motion capture, in any unit, axes and rest pose.

mod parse;
mod performer;

use crate::clip::{Clip, RestPose};
use crate::formats::capture;
use crate::humanoid::recognise;
use crate::humanoid::{HumanBone, PerBone};
use crate::problem::Problem;
use performer::Performer;

/// Assigns the file's joints to humanoid bones by name, overriding what is recognised automatically.
pub type JointMap = Vec<(HumanBone, String)>;

pub fn is_bvh(text: &str) -> bool {
    text.trim_start().get(..9).is_some_and(|start| start.eq_ignore_ascii_case("HIERARCHY"))
}

pub fn read(text: &str, path: &str, map: &JointMap) -> Result<(Clip, Vec<Problem>), Problem> {
    let error = |message| Problem::error(path, message);
    let file = parse::parse(text).map_err(error)?;
    let names: Vec<_> = file.joints.iter().map(|joint| joint.name.clone()).collect();
    let mut joints: PerBone<_> = recognise(&names);
    for (bone, name) in map {
        let absent = || error(format!("it has no joint \"{name}\", which the joint map gives for {}", bone.name()));
        let index = names.iter().position(|own| own == name).ok_or_else(absent)?;
        joints = PerBone::from_fn(
            |own| if own == *bone { Some(index) } else { joints[own].filter(|&other| other != index) },
        );
    }
    let missing: Vec<_> = joints
        .iter()
        .filter(|(bone, joint)| bone.is_required() && joint.is_none())
        .map(|(bone, _)| bone.name())
        .collect();
    if !missing.is_empty() {
        let advice = "Give DanceMotion.load_from_file a joint map";
        return Err(error(format!("no joint of its hierarchy is known as {}. {advice}", missing.join(", "))));
    }

    let performer = Performer::new(&file, joints).ok_or_else(|| error("its hierarchy has legs of no length".into()))?;
    let frames = file.rows.iter().map(|(number, row)| performer.frame(*number as f64 * file.frame_seconds, row));
    Ok((
        capture::to_clip(frames, RestPose::Straight, performer.joints()),
        file.faults.iter().cloned().map(error).collect(),
    ))
}
