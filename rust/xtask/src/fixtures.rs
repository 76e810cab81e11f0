//! The generated files that the demo and the in-engine tests play.

use anyhow::Result;
use odori_sample::avatar::{AvatarSpec, VrmVersion};

use crate::project;

pub fn write_sample() -> Result<()> {
    let fresh = project::scratch("sample")?;
    odori_sample::write_sample(&fresh)?;
    project::copy_folder(&fresh, &project::root().join("demo/sample"))
}

/// Needs the sample. Godot ignores the folder, so its files stay as they would come from a user.
pub fn write_for_tests() -> Result<()> {
    let folder = project::root().join("tests/generated");
    project::copy_folder(&project::target().join("scratch/sample"), &folder)?;
    project::write(&folder.join(".gdignore"), "")?;
    let sample = AvatarSpec::default;
    let omitted_bones = ["chest", "upperChest", "neck", "leftShoulder", "rightShoulder", "leftToes", "rightToes"];
    for (name, spec) in [
        ("vrm0", AvatarSpec { version: VrmVersion::V0, ..sample() }),
        ("rotated", AvatarSpec { rest_rotation_seed: Some(7), helper_bones: true, ..sample() }),
        ("a_pose", AvatarSpec { arm_drop_degrees: 40.0, ..sample() }),
        ("few_bones", AvatarSpec { omitted_bones: omitted_bones.map(String::from).into(), ..sample() }),
        ("broad", AvatarSpec { shoulder_ratio: 1.9, arm_ratio: 1.2, height: 1.9, ..sample() }),
        ("heavy", AvatarSpec { is_heavy: true, ..sample() }),
        ("gaze_shapes", AvatarSpec { gaze_by_expression: true, ..sample() }),
    ] {
        project::write(&folder.join(format!("avatar_{name}.vrm")), spec.to_vrm())?;
    }
    let packed = ["avatar_left.vrm", "dance.vmd"].map(|name| Ok((name.into(), std::fs::read(folder.join(name))?)));
    project::write_zip(&folder.join("pack.zip"), packed.into_iter().collect::<Result<_>>()?)
}
