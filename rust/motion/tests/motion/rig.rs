use glam::{Affine3A, Quat, Vec3};
use odori_motion::avatar::Rig;
use odori_motion::humanoid::HumanBone::{self, *};
use odori_motion::humanoid::recognise;
use odori_sample::avatar::{AvatarSpec, VrmVersion};
use odori_testing::avatar::{Avatar, Posture};
use odori_testing::{clip_of, degrees_between};
use proptest::prelude::*;

use crate::support::{keyed, seeded};

fn dancing(avatar: &Avatar, seconds: f64) -> Posture {
    avatar.posed(&clip_of(&odori_sample::dance::body().to_bytes()), &Default::default(), &keyed(), seconds)
}

fn assert_same_joints(a: &Posture, b: &Posture) {
    for bone in HumanBone::ALL {
        assert!(a.at[bone].distance(b.at[bone]) < 2e-4, "{bone:?}: {} against {}", a.at[bone], b.at[bone]);
    }
}

#[test]
fn a_skeleton_in_centimetres_with_z_up_dances_the_same() {
    let mut odd = Avatar::sample();
    let lie_down = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    for bone in &mut odd.bones {
        bone.translation *= 100.0;
    }
    odd.bones[0].rotation = lie_down;
    odd.to_avatar = Affine3A::from_scale_rotation_translation(Vec3::splat(0.01), lie_down.inverse(), Vec3::ZERO);
    assert_same_joints(&dancing(&odd, 17.3), &dancing(&Avatar::sample(), 17.3));
}

#[test]
fn a_missing_bone_passes_its_rotation_on() {
    let omitted = ["chest", "upperChest", "neck", "leftShoulder", "leftThumbMetacarpal", "leftIndexProximal"];
    let few = Avatar::new(&AvatarSpec { omitted_bones: omitted.map(String::from).into(), ..AvatarSpec::default() });
    let (few, all) = (dancing(&few, 12.4), dancing(&Avatar::sample(), 12.4));
    for bone in [Head, LeftUpperArm, LeftHand, LeftThumbDistal, LeftIndexDistal] {
        assert!(degrees_between(few.rotation[bone], all.rotation[bone]) < 0.01, "{bone:?}");
    }
}

#[test]
fn a_rig_that_is_not_humanoid_is_told_why() {
    let fault = |change: fn(&mut Avatar)| {
        let mut avatar = Avatar::sample();
        change(&mut avatar);
        Rig::new(&avatar.bones, &avatar.humanoid, avatar.to_avatar).unwrap_err()
    };
    assert!(
        fault(|a| (a.humanoid[Head], a.humanoid[RightFoot], a.humanoid[Neck]) = (None, None, None))
            .ends_with("lacks Head, RightFoot")
    );
    assert!(fault(|a| a.bones[a.humanoid[LeftHand].unwrap()].parent = None).ends_with("does not carry LeftHand"));
    assert!(fault(|a| a.bones.iter_mut().for_each(|bone| bone.translation = Vec3::ZERO)).contains("no extent"));
}

#[test]
fn common_bone_names_are_recognised() {
    for names in [
        ["Hips", "Chest", "LeftLowerLeg", "RightThumbMetacarpal", "RightThumbProximal", "LeftLittleDistal"],
        ["hips", "chest", "leftLowerLeg", "rightThumbProximal", "rightThumbIntermediate", "leftLittleDistal"],
        ["J_Bip_C_Hips", "J_Bip_C_Chest", "J_Bip_L_LowerLeg", "J_Bip_R_Thumb1", "J_Bip_R_Thumb2", "J_Bip_L_Little3"],
        [
            "mixamorig_Hips",
            "mixamorig_Spine1",
            "mixamorig_LeftLeg",
            "mixamorig_RightHandThumb1",
            "mixamorig_RightHandThumb2",
            "mixamorig_LeftHandPinky3",
        ],
    ] {
        let map = recognise(&names.map(String::from));
        let found = [Hips, Chest, LeftLowerLeg, RightThumbMetacarpal, RightThumbProximal, LeftLittleDistal]
            .map(|bone| map[bone]);
        assert_eq!(found, [0, 1, 2, 3, 4, 5].map(Some), "{names:?}");
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn version_rests_and_arm_pose_do_not_change_the_dance(
        is_old: bool, rest_rotation_seed: Option<u64>, helper_bones: bool, arm_drop_degrees in 0f32..60.0, seconds in 0.0..36.0,
    ) {
        let version = if is_old { VrmVersion::V0 } else { VrmVersion::V1 };
        let other = Avatar::new(&AvatarSpec { version, rest_rotation_seed, helper_bones, arm_drop_degrees, ..AvatarSpec::default() });
        assert_same_joints(&dancing(&other, seconds), &dancing(&Avatar::sample(), seconds));
    }
}
