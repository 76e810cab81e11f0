//! Poses against an independent MMD runtime, at times between frames.

use glam::{Quat, Vec3};
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::humanoid::HumanBone::*;
use odori_motion::humanoid::Side;
use odori_motion::mmd::{Limb, MmdBone};
use odori_motion::pose::{FootIkMode, PoseOptions};
use odori_sample::avatar::AvatarSpec;
use odori_sample::vmd::{BoneKey, Vmd};
use odori_testing::avatar::Avatar;
use odori_testing::{clip, clip_of, degrees_between};
use proptest::prelude::*;

use crate::support::oracle::{Oracle, counterparts};
use crate::support::{corpus, seeded};

#[derive(Default)]
struct Errors(std::collections::BTreeMap<String, (f32, Vec<f32>)>);

impl Errors {
    fn add(&mut self, name: String, limit: f32, error: f32) {
        self.0.entry(name).or_insert((limit, Vec::new())).1.push(error);
    }

    /// Each bone on its own, so that one wrong finger cannot hide among the right ones.
    fn assert_p99(self, what: &str) {
        let faults = self.0.into_iter().filter_map(|(name, (limit, mut errors))| {
            errors.sort_by(f32::total_cmp);
            let p99 = errors[errors.len() * 99 / 100];
            (p99.is_nan() || p99 > limit).then(|| format!("{name} is off by {p99}"))
        });
        assert_eq!(faults.collect::<Vec<_>>(), [""; 0], "{what}");
    }
}

fn compare(vmd: &[u8], avatar: &Avatar, with_ik: bool, step: f32) -> Errors {
    let foot_ik = if with_ik { FootIkMode::On } else { FootIkMode::Off };
    let options = PoseOptions {
        foot_ik,
        body_scale: Vec3::ONE,
        foot_scale: Vec3::ONE,
        move_scale: Vec3::ONE,
        keep_contacts: false,
        ..PoseOptions::default()
    };
    let stance =
        avatar.posed(&clip([]), &BodyAdjust::default(), &PoseOptions { foot_ik: FootIkMode::Off, ..options }, 0.0);
    let (mut mmd, motion) = (Oracle::new(&stance.at).perform(vmd), clip_of(vmd));
    let (mut evaluator, mut errors) = (avatar.evaluator(&motion, &BodyAdjust::default(), &options), Errors::default());
    let degrees = |a: Vec3, b: Vec3| a.cross(b).length().atan2(a.dot(b)).to_degrees();

    for frame in (0..).map(|index| index as f32 * step).take_while(|&frame| f64::from(frame) < motion.length() * 30.0) {
        mmd.go_to(frame, with_ik);
        let ours = avatar.posture(evaluator.pose_at(f64::from(frame) / 30.0));
        let mut pairs = counterparts();
        if !with_ik {
            let legs = [
                (LeftUpperLeg, Limb::LegD),
                (LeftLowerLeg, Limb::KneeD),
                (LeftFoot, Limb::AnkleD),
                (LeftToes, Limb::ToeEx),
            ];
            pairs.extend(
                Side::BOTH.into_iter().flat_map(|side| legs.map(|(bone, limb)| (bone.on(side), limb.on(side).name()))),
            );
        }
        for (bone, name) in pairs {
            errors.add(
                format!("{name} (°)"),
                0.1,
                degrees_between(ours.rotation[bone], mmd.bone(&name).1 * stance.rotation[bone]),
            );
        }
        errors.add("上半身 (m)".into(), 0.001, ours.at[Spine].distance(mmd.bone("上半身").0));

        for side in Side::BOTH.into_iter().filter(|_| with_ik) {
            let [(hip, thigh), (target, _), (toe_target, _)] =
                [Limb::Leg, Limb::LegIk, Limb::ToeIk].map(|limb| mmd.bone(&limb.on(side).name()));
            let hinge = |thigh: Quat| (thigh * Vec3::X).reject_from(target - hip);
            errors.add(
                format!("{side:?} knee swivel (°)"),
                4.0,
                degrees(hinge(ours.rotation[LeftUpperLeg.on(side)]), hinge(thigh)),
            );
            // MMD itself stops short of its targets.
            if (0.35..0.99).contains(&(hip.distance(target) / avatar.rig().leg_length())) {
                let (foot, toes) = (LeftFoot.on(side), LeftToes.on(side));
                errors.add(format!("{side:?} ankle (m)"), 0.001, ours.at[foot].distance(target));
                errors.add(
                    format!("{side:?} foot (°)"),
                    1.0,
                    degrees(ours.at[toes] - ours.at[foot], toe_target - target),
                );
            }
        }
    }
    errors
}

#[test]
fn the_sample_dance_matches_mmd() {
    let avatar = Avatar::new(&AvatarSpec { rest_rotation_seed: Some(3), helper_bones: true, ..AvatarSpec::default() });
    compare(&odori_sample::dance::body().to_bytes(), &avatar, true, 2.37).assert_p99("sample");
}

#[test]
#[ignore = "needs the corpus"]
fn real_dances_match_mmd() {
    for (name, step) in [("dance_galaxias", 3.37), ("dance_magic_of_xyz", 3.37), ("gene_laugh", 0.7)] {
        let vmd = std::fs::read(corpus(&format!("vmd/{name}.vmd"))).unwrap();
        compare(&vmd, &Avatar::sample(), true, step).assert_p99(name);
    }
}

/// Three keys on every bone of the rig, each with its own rotation, offset and curves.
fn every_bone_keyed() -> impl Strategy<Value = Vmd> {
    let key = (
        prop::array::uniform3(-1.0f32..1.0),
        prop::array::uniform3(-3.0f32..3.0),
        prop::array::uniform4(prop::array::uniform4(0u8..=127)),
    );
    prop::collection::vec(key, 3 * MmdBone::COUNT).prop_map(|keys| {
        let places = MmdBone::all().flat_map(|bone| [0, 9, 20].map(|frame| (bone, frame)));
        let bones = places.zip(keys).filter(|((bone, _), _)| bone.name() != "上半身3").map(
            |((bone, frame), (turn, offset, curves))| {
                let (name, mut turn) = (bone.name(), Vec3::from(turn));
                if let Some((Limb::ArmTwist | Limb::WristTwist, side)) = bone.limb() {
                    turn = Vec3::new(side.sign(), -0.7, 0.2) * turn.x;
                }
                let offset = if ["全ての親", "センター", "グルーブ"].contains(&name.as_str()) {
                    offset
                } else {
                    [0.0; 3]
                };
                BoneKey { name, frame, offset, rotation: Quat::from_scaled_axis(turn).to_array(), curves }
            },
        );
        Vmd { bones: bones.collect(), ..Vmd::default() }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(6) })]

    #[test]
    fn every_bone_of_the_rig_matches_mmd(vmd in every_bone_keyed().no_shrink().prop_map(|vmd| Opaque(vmd.to_bytes()))) {
        compare(&vmd.0, &Avatar::sample(), false, 0.13).assert_p99("random keys");
    }
}

/// Keeps a failure's report short.
struct Opaque(Vec<u8>);

impl std::fmt::Debug for Opaque {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}
