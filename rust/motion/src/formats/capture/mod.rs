//! Turns a recording of a skeleton, as in BVH, glTF, FBX and VRMA, into a clip.

mod keys;
mod performer;
mod t_pose;

use glam::{Quat, Vec3A};

pub(crate) use keys::keyed_by;

use crate::clip::{Clip, RestPose};
use crate::humanoid::{HumanBone, PerBone, recognise};
use performer::Performer;
use t_pose::TPose;

/// An hour at 120 frames a second.
pub const MAX_FRAMES: usize = 432_000;
pub const MAX_JOINTS: usize = 512;

/// About how many frames are sampled to analyse a recording.
const SAMPLES: usize = 300;
/// In leg lengths. If the ankles never come lower than this, the performer is not standing.
const HIGHEST_ANKLE: f32 = 0.3;
const USUAL_ANKLE: f32 = 0.1;

/// Each joint's rotation and position in the file's own space.
pub type GlobalPose = Vec<(Quat, Vec3A)>;
/// The joint that stands for each humanoid bone.
pub type Joints = PerBone<Option<usize>>;
/// Assigns a file's joints to humanoid bones by name, overriding what is recognised automatically.
pub type JointMap = Vec<(HumanBone, String)>;

pub trait Recording {
    fn first_child(&self, joint: usize) -> Option<usize>;
    fn rest(&self) -> GlobalPose;
    fn frame_count(&self) -> usize;
    fn seconds(&self, frame: usize) -> f64;
    fn pose(&self, frame: usize) -> GlobalPose;

    /// The direction of gaze, relative to the head.
    fn gaze(&self, _frame: usize) -> Option<Quat> {
        None
    }
}

/// Finds every required humanoid bone among a file's joints, or says which are missing.
pub fn joints_by_name(names: &[String], map: &JointMap) -> Result<Joints, String> {
    let mut joints = recognise(names);
    for (bone, name) in map {
        let absent = || format!("it has no joint \"{name}\", which the joint map gives for {}", bone.name());
        let index = names.iter().position(|own| own == name).ok_or_else(absent)?;
        joints = PerBone::from_fn(
            |own| if own == *bone { Some(index) } else { joints[own].filter(|&other| other != index) },
        );
    }
    let missing: Vec<_> = missing_bones(&joints).map(HumanBone::name).collect();
    if !missing.is_empty() {
        let advice = "Give DanceMotion.load_from_file a joint map";
        return Err(format!("no joint of its hierarchy is known as {}. {advice}", missing.join(", ")));
    }
    Ok(joints)
}

fn missing_bones(joints: &Joints) -> impl Iterator<Item = HumanBone> {
    joints.iter().filter(|(bone, joint)| bone.is_required() && joint.is_none()).map(|(bone, _)| bone)
}

/// Reads a recording whose rest may be any pose. It must have a frame, and every required bone.
pub fn from_any_rest(recording: &dyn Recording, joints: Joints) -> Result<Clip, String> {
    let performer = Performer::new(recording, joints).ok_or("its hierarchy has legs of no length")?;
    let frames = (0..recording.frame_count()).map(|frame| performer.frame(frame));
    Ok(keys::to_clip(frames, RestPose::Straight, performer.joints()))
}

/// Reads a recording whose rest should be a T-pose that faces +Z, and allows for one that is not. The second value is a
/// warning about what could not be repaired.
pub fn from_t_pose(recording: &dyn Recording, joints: Joints) -> (Clip, Option<String>) {
    let t_pose = TPose::new(recording, joints.clone());
    let can_be_measured = missing_bones(&joints).next().is_none() && recording.frame_count() > 0;
    let mut warning = t_pose.fault.map(str::to_owned);
    if !t_pose.is_upright() {
        match can_be_measured.then(|| from_any_rest(recording, joints)) {
            Some(Ok(clip)) => return (clip, None),
            _ => warning = warning.or(Some("its rest pose is not a T-pose, so its limbs may point wrongly".into())),
        }
    }
    let frames = (0..recording.frame_count()).map(|frame| t_pose.frame(frame));
    (keys::to_clip(frames, RestPose::TPose, t_pose.joints()), warning)
}

fn samples(recording: &dyn Recording) -> Vec<GlobalPose> {
    let count = recording.frame_count();
    (0..count).step_by(count.div_ceil(SAMPLES).max(1)).map(|frame| recording.pose(frame)).collect()
}

/// The value that this share of the values lie below. There must be at least one.
fn percentile(mut values: Vec<f32>, share: f32) -> f32 {
    values.sort_by(f32::total_cmp);
    values[((values.len() as f32 * share) as usize).min(values.len() - 1)]
}
