//! The mmd-anim crate, on a semi-standard MMD model that has an avatar's joints.

use std::sync::Arc;

use glam::{Quat, Vec3};
use mmd_anim::format;
use mmd_anim::runtime::{AnimationClip, RuntimeInstance};
use odori_motion::humanoid::HumanBone::{self, *};
use odori_motion::humanoid::{PerBone, Side};
use odori_motion::mmd::Limb;

const TO_MMD: Vec3 = Vec3::new(12.5, 12.5, -12.5);

pub struct Oracle {
    model: format::PmxRuntimeImport,
}

pub struct Performance {
    pub runtime: RuntimeInstance,
    pub clip: AnimationClip,
    names: Vec<String>,
}

#[derive(Default)]
struct PmxBone {
    name: String,
    parent: String,
    at: Vec3,
    /// Takes this share of that bone's rotation.
    append: Option<(String, f32)>,
    axis: Option<Vec3>,
    /// The effector, the rounds, the radians per step, and the links.
    ik: Option<(String, i32, f32, Vec<String>)>,
}

/// The MMD bone that carries the skin of each humanoid one.
pub fn counterparts() -> Vec<(HumanBone, String)> {
    let trunk = [(Hips, "下半身"), (Spine, "上半身"), (Chest, "上半身2"), (Neck, "首"), (Head, "頭")];
    let mut pairs: Vec<_> = trunk.map(|(bone, name)| (bone, name.to_owned())).into();
    for side in Side::BOTH {
        let limbs = [
            (LeftEye, Limb::Eye),
            (LeftShoulder, Limb::Shoulder),
            (LeftUpperArm, Limb::ArmTwist),
            (LeftLowerArm, Limb::WristTwist),
            (LeftHand, Limb::Wrist),
        ];
        let fingers = HumanBone::ALL[LeftThumbMetacarpal as usize..].iter().copied().zip(Limb::FINGERS);
        pairs.extend(limbs.into_iter().chain(fingers).map(|(bone, limb)| (bone.on(side), limb.on(side).name())));
    }
    pairs
}

/// The model as a file. `at` is as for `Oracle::new`.
pub fn pmx_of(at: &PerBone<Vec3>) -> Vec<u8> {
    pmx(&bones(at))
}

impl Oracle {
    /// `at` has the joints in MMD's stance, in metres and Godot's axes.
    pub fn new(at: &PerBone<Vec3>) -> Self {
        Self { model: format::import_pmx_runtime(&pmx_of(at)).unwrap() }
    }

    pub fn load(&self, vmd: &[u8]) -> AnimationClip {
        let (pmx, vmd) = (&self.model, format::import_vmd_motion(vmd).unwrap());
        let (bones, morphs, solvers) =
            (&pmx.bone_name_to_index, &pmx.morph_name_to_index, &pmx.ik_solver_bone_name_to_index);
        format::build_mmd_registered_pair_clip(&pmx.model, &vmd, bones, morphs, solvers, pmx.model.ik_count()).unwrap()
    }

    pub fn perform(self, vmd: &[u8]) -> Performance {
        let clip = self.load(vmd);
        Performance { runtime: RuntimeInstance::new(Arc::new(self.model.model)), clip, names: self.model.bone_names }
    }
}

impl Performance {
    pub fn go_to(&mut self, frame: f32, with_ik: bool) {
        self.runtime.reset_ik_history();
        match with_ik {
            true => self.runtime.evaluate_clip_frame(&self.clip, frame),
            false => self.runtime.evaluate_clip_frame_without_ik(&self.clip, frame),
        }
    }

    /// In metres and Godot's axes.
    pub fn bone(&self, name: &str) -> (Vec3, Quat) {
        let index = self.names.iter().position(|own| own == name).unwrap_or_else(|| panic!("no {name}"));
        let (_, turn, at) = self.runtime.world_matrices()[index].to_scale_rotation_translation();
        (Vec3::from(at.to_array()) / TO_MMD, Quat::from_xyzw(-turn.x, -turn.y, turn.z, turn.w))
    }
}

fn bones(at: &PerBone<Vec3>) -> Vec<PmxBone> {
    let bone = |name: &str, parent: &str, at: Vec3| PmxBone {
        name: name.into(),
        parent: parent.into(),
        at,
        ..PmxBone::default()
    };
    let center = Vec3::Y * 0.744 * at[LeftUpperLeg].y;
    let mut bones = vec![
        bone("全ての親", "", Vec3::ZERO),
        bone("センター", "全ての親", center),
        bone("グルーブ", "センター", center + Vec3::Y * 0.016),
        bone("腰", "グルーブ", at[LeftUpperLeg].lerp(at[Spine], 0.4).with_x(0.0)),
        bone("下半身", "腰", at[Spine]),
        bone("上半身", "腰", at[Spine]),
        bone("上半身2", "上半身", at[Chest]),
        bone("首", "上半身2", at[Neck]),
        bone("頭", "首", at[Head]),
        bone("両目", "頭", at[Head]),
    ];
    for (side, kanji) in Side::BOTH.into_iter().zip(["左", "右"]) {
        let at = |bone: HumanBone| at[bone.on(side)];
        let named = |name: &str| name.replace('_', kanji);
        let limb = |name: &str, parent: &str, at: Vec3| bone(&named(name), &named(parent), at);
        let appending = |bone: PmxBone, source: &str, share| PmxBone { append: Some((named(source), share)), ..bone };
        let twist = |name, parent, from: Vec3, to: Vec3| PmxBone {
            axis: Some((to - from).normalize()),
            ..limb(name, parent, from.lerp(to, 0.6))
        };
        let ik = |bone: PmxBone, effector: &str, rounds, step, links: &[&str]| PmxBone {
            ik: Some((named(effector), rounds, step, links.iter().map(|link| named(link)).collect())),
            ..bone
        };
        bones.extend([
            appending(limb("_目", "頭", at(LeftEye)), "両目", 1.0),
            limb("_肩P", "上半身2", at(LeftShoulder)),
            limb("_肩", "_肩P", at(LeftShoulder)),
            appending(limb("_肩C", "_肩", at(LeftUpperArm)), "_肩P", -1.0),
            limb("_腕", "_肩C", at(LeftUpperArm)),
            twist("_腕捩", "_腕", at(LeftUpperArm), at(LeftLowerArm)),
            limb("_ひじ", "_腕捩", at(LeftLowerArm)),
            twist("_手捩", "_ひじ", at(LeftLowerArm), at(LeftHand)),
            limb("_手首", "_手捩", at(LeftHand)),
        ]);
        for (joint, finger) in Limb::FINGERS.into_iter().enumerate() {
            let parent = if joint % 3 == 0 { Limb::Wrist } else { Limb::FINGERS[joint - 1] };
            bones.push(bone(
                &finger.on(side).name(),
                &parent.on(side).name(),
                at(HumanBone::ALL[LeftThumbMetacarpal as usize + joint]),
            ));
        }
        bones.extend([
            appending(limb("腰キャンセル_", "下半身", at(LeftUpperLeg)), "腰", -1.0),
            limb("_足", "腰キャンセル_", at(LeftUpperLeg)),
            limb("_ひざ", "_足", at(LeftLowerLeg)),
            limb("_足首", "_ひざ", at(LeftFoot)),
            limb("_つま先", "_足首", at(LeftToes)),
            limb("_足IK親", "全ての親", at(LeftFoot).with_y(0.0)),
            ik(limb("_足ＩＫ", "_足IK親", at(LeftFoot)), "_足首", 40, 2.0, &["_ひざ", "_足"]),
            ik(limb("_つま先ＩＫ", "_足ＩＫ", at(LeftToes)), "_つま先", 3, 4.0, &["_足首"]),
            appending(limb("_足D", "腰キャンセル_", at(LeftUpperLeg)), "_足", 1.0),
            appending(limb("_ひざD", "_足D", at(LeftLowerLeg)), "_ひざ", 1.0),
            appending(limb("_足首D", "_ひざD", at(LeftFoot)), "_足首", 1.0),
            limb("_足先EX", "_足首D", at(LeftToes)),
        ]);
    }
    bones
}

fn pmx(bones: &[PmxBone]) -> Vec<u8> {
    let int = |value: i32| value.to_le_bytes().to_vec();
    let floats = |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let text = |text: &str| [int(text.len() as i32), text.into()].concat();
    let index = |name: &str| int(bones.iter().position(|bone| bone.name == name).map_or(-1, |index| index as i32));

    // UTF-8, 4-byte indices, four empty texts, and no vertices, faces, textures or materials.
    let mut out =
        [b"PMX ".into(), floats(&[2.0]), vec![8, 1, 0, 4, 4, 4, 4, 4, 4], vec![0; 32], int(bones.len() as i32)]
            .concat();
    for bone in bones {
        let flags = 0x1E
            + 0x20 * u16::from(bone.ik.is_some())
            + 0x100 * u16::from(bone.append.is_some())
            + 0x400 * u16::from(bone.axis.is_some());
        out.extend(
            [text(&bone.name), text(""), floats(&(bone.at * TO_MMD).to_array()), index(&bone.parent), int(0)].concat(),
        );
        out.extend([flags.to_le_bytes().into(), floats(&[0.0; 3])].concat());
        out.extend(bone.append.iter().flat_map(|(source, share)| [index(source), floats(&[*share])].concat()));
        out.extend(bone.axis.iter().flat_map(|axis| floats(&[axis.x, axis.y, -axis.z])));
        if let Some((effector, rounds, step, links)) = &bone.ik {
            out.extend([index(effector), int(*rounds), floats(&[*step]), int(links.len() as i32)].concat());
            for link in links {
                let knee_limits =
                    [vec![1], floats(&[-std::f32::consts::PI, 0.0, 0.0, -0.5f32.to_radians(), 0.0, 0.0])].concat();
                out.extend([index(link), if link.ends_with("ひざ") { knee_limits } else { vec![0] }].concat());
            }
        }
    }
    [out, vec![0; 16]].concat()
}
