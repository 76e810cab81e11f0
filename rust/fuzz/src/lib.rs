//! What the motion targets share: a pose of the sample avatar, which must be finite.

use std::sync::{Arc, LazyLock};

use glam::{Affine3A, Vec3};
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::clip::Clip;
use odori_motion::humanoid::{HumanBone, PerBone};
use odori_motion::pose::{PoseOptions, Solver};
use odori_motion::avatar::{Bone, Rig};
use odori_sample::avatar::{AvatarSpec, Joint};

static RIG: LazyLock<Rig> = LazyLock::new(|| {
    let joints = AvatarSpec::default().joints();
    let bone =
        |j: &Joint| Bone { parent: j.parent, translation: j.translation, rotation: j.rotation, scale: Vec3::ONE };
    let role = |joint: &Joint| joint.humanoid.as_deref().and_then(HumanBone::from_name);
    let humanoid = PerBone::from_fn(|bone| joints.iter().position(|joint| role(joint) == Some(bone)));
    Rig::new(&joints.iter().map(bone).collect::<Vec<_>>(), &humanoid, Affine3A::IDENTITY).unwrap()
});

pub fn assert_poses_are_finite(clip: &Arc<Clip>, adjust: &BodyAdjust, options: &PoseOptions) {
    let mut solver = Solver::new(clip, &RIG, adjust, options);
    for seconds in [0.0, 0.01, 0.51, 1e9, 3.3, 0.2] {
        let pose = solver.solve(seconds);
        assert!(pose.hips_position.is_finite(), "the hips at {seconds} s");
        assert!(pose.rotations.iter().all(|rotation| rotation.is_finite()), "a rotation at {seconds} s");
    }
}
