//! What the motion targets share: a pose of the sample avatar, which must be finite.

use std::sync::{Arc, LazyLock};

use odori_motion::clip::Clip;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::pose::PoseOptions;
use odori_testing::avatar::{Avatar, is_valid};

static AVATAR: LazyLock<Avatar> = LazyLock::new(Avatar::sample);

pub fn assert_poses_are_finite(clip: &Arc<Clip>, adjust: &BodyAdjust, options: &PoseOptions) {
    let mut evaluator = AVATAR.evaluator(clip, adjust, options);
    for seconds in [0.0, 0.01, 0.51, 1e9, 3.3, 0.2] {
        assert!(is_valid(evaluator.pose_at(seconds)), "the pose at {seconds} s");
    }
}
