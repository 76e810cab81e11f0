use std::sync::Arc;

use glam::Quat;
use odori_motion::formats::vpd;
use odori_motion::humanoid::HumanBone::{Head, Spine};
use odori_testing::avatar::Avatar;
use odori_testing::{clip, degrees_between, translation_key};

const POSE: &str = "Vocaloid Pose Data file\r\n\r\nmiku.osm;\t\t// 親ファイル名 {\r\n3;\r\n\r\n\
    Bone0{頭\r\n  0.000000,0.000000,0.000000;\t// trans x,y,z\r\n  0.0,0.258819,0.0,0.965926;\r\n}\r\n\r\n\
    Bone1{首\r\n  0,0;\r\n}\r\nBone2{センター\r\n  1,-2,3;\r\n  0,0,0,0;\r\n}\r\nMorph0{あ\r\n  0.5;\r\n}\r\n";

#[test]
fn a_pose_is_in_mmds_axes_and_a_damaged_record_costs_only_itself() {
    let (pose, problems) = vpd::read(POSE, "test.vpd");
    assert!(
        problems.len() == 1 && problems[0].message.starts_with("line 11, column 6: expected three"),
        "{problems:?}"
    );
    assert_eq!(
        (pose.length(), pose.morphs[0].name.as_str(), pose.morphs[0].weights.keys()),
        (0.0, "あ", &[(0.0, 0.5)][..])
    );
    let [posture, keyed] = [Arc::new(pose), clip([translation_key("センター", 0, [1.0, -2.0, -3.0])])]
        .map(|clip| Avatar::sample().posed(&clip, &Default::default(), &Default::default(), 5.0));
    assert!(degrees_between(posture.rotation[Head], Quat::from_rotation_y(-30f32.to_radians())) < 0.01);
    assert_eq!(posture.at[Spine], keyed.at[Spine]);
}
