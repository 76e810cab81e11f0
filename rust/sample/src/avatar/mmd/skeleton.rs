//! MMD's standard and semi-standard bones, and a few of the model's own.

use std::f32::consts::PI;

use glam::{Vec3, vec3};

use super::Builder;
use crate::avatar::bones::{ANKLE, FINGERS, Side};
use crate::avatar::figure::{hair, skirt};
use crate::avatar::proportions::Region;
use crate::mmd::{Append, Bone, Ik, IkLink};

/// In the order of `FINGERS`.
const FINGER_LINKS: [[&str; 4]; 5] = [
    ["親指０", "親指１", "親指２", "親指先"],
    ["人指１", "人指２", "人指３", "人指先"],
    ["中指１", "中指２", "中指３", "中指先"],
    ["薬指１", "薬指２", "薬指３", "薬指先"],
    ["小指１", "小指２", "小指３", "小指先"],
];
const TOE_TIP: Vec3 = vec3(ANKLE.x, 0.0, 0.118);

impl Builder {
    pub(super) fn add_skeleton(&mut self) {
        self.add_trunk();
        for side in Side::BOTH {
            self.add_arm(side);
            self.add_leg(side);
        }
        let [head, lower_body] = ["頭", "下半身"].map(|name| self.model.bone(name));
        for side in Side::BOTH {
            self.add_strand(&side.mmd("髪"), head, &side.node("osage"));
        }
        for panel in 0..skirt::PANELS {
            self.add_strand(&format!("スカート{panel}_"), lower_body, &skirt::panel_name(panel));
        }
        self.add_cowlick(head);
        self.model.add_bone(Bone {
            after_physics: true,
            append: Some(Append::rotation(self.model.bone("左髪1"), 0.5)),
            ..Bone::new("髪飾り", head, self.point(hair::pin_center(), Region::Plain))
        });
    }

    fn add_trunk(&mut self) {
        let root = self.add_movable("全ての親", -1, Vec3::ZERO);
        let center = self.add_movable("センター", root, self.point(Vec3::Y * 0.6, Region::Plain));
        let groove = self.add_movable("グルーブ", center, self.point(Vec3::Y * 0.616, Region::Plain));
        let waist = self.model.add_bone(Bone::new("腰", groove, self.design_position("koshi")));
        let lower_body = self.model.add_bone(Bone::new("下半身", waist, self.design_position("sebone")));
        self.give_skin("koshi", lower_body);
        let upper_body = self.add_skinned("上半身", waist, "sebone");
        let chest = self.add_skinned("上半身2", upper_body, "mune");
        self.give_skin("munamoto", chest);
        let neck = self.add_skinned("首", chest, "kubi");
        let head = self.add_skinned("頭", neck, "atama");
        let eyes = self.model.add_bone(Bone::new("両目", head, self.point(vec3(0.0, 1.55, 0.05), Region::Plain)));
        for side in Side::BOTH {
            let eye = self.add_skinned(&side.mmd("目"), head, &side.node("me"));
            self.model.bones[eye as usize].append = Some(Append::rotation(eyes, 1.0));
        }
    }

    fn add_arm(&mut self, side: Side) {
        let [at_shoulder, at_arm, at_elbow, at_wrist] =
            ["kata", "ude", "hiji", "tekubi"].map(|name| self.design_position(&side.node(name)));
        let shrug = self.model.add_bone(Bone::new(&side.mmd("肩P"), self.model.bone("上半身2"), at_shoulder));
        let shoulder = self.add_skinned(&side.mmd("肩"), shrug, &side.node("kata"));
        let append = Some(Append::rotation(shrug, -1.0));
        let cancel = self.model.add_bone(Bone { append, ..Bone::new(&side.mmd("肩C"), shoulder, at_arm) });
        let arm = self.add_skinned(&side.mmd("腕"), cancel, &side.node("ude"));
        let arm_twist = self.add_twist(&side.mmd("腕捩"), arm, at_elbow);
        let elbow = self.add_skinned(&side.mmd("ひじ"), arm_twist, &side.node("hiji"));
        let hand_twist = self.add_twist(&side.mmd("手捩"), elbow, at_wrist);
        let wrist = self.add_skinned(&side.mmd("手首"), hand_twist, &side.node("tekubi"));
        for bone in [arm, elbow, wrist] {
            self.model.bones[bone as usize].local_axes = Some([(at_wrist - at_arm).normalize(), Vec3::Z]);
        }
        for (finger, [links @ .., tip]) in FINGERS.iter().zip(FINGER_LINKS) {
            let mut parent = wrist;
            for (at, link) in links.iter().enumerate() {
                parent = self.add_skinned(&side.mmd(link), parent, &format!("{}_{at}", side.node(finger.name)));
            }
            let at_tip = self.point(finger.at(1.0) * side.mirror(), Region::Arm);
            self.model.add_bone(Bone::new(&side.mmd(tip), parent, at_tip));
        }
    }

    /// A bone that turns about the line from its parent to `end`, and three helpers that take growing shares of it.
    fn add_twist(&mut self, name: &str, parent: i32, end: Vec3) -> i32 {
        let start = self.position(parent);
        let fixed_axis = Some((end - start).normalize());
        let twist = self.model.add_bone(Bone { fixed_axis, ..Bone::new(name, parent, start.lerp(end, 0.6)) });
        for number in 1..=3 {
            let share = number as f32 / 4.0;
            let helper = Bone::new(&format!("{name}{number}"), parent, start.lerp(end, share));
            self.model.add_bone(Bone { append: Some(Append::rotation(twist, share)), ..helper });
        }
        twist
    }

    fn add_leg(&mut self, side: Side) {
        let [at_hip, at_knee, at_ankle] =
            ["momo", "hiza", "ashikubi"].map(|name| self.design_position(&side.node(name)));
        let at_toe = self.point(TOE_TIP * side.mirror(), Region::Plain);
        let cancel = self.model.add_bone(Bone {
            append: Some(Append::rotation(self.model.bone("腰"), -1.0)),
            ..Bone::new(&format!("腰キャンセル{}", side.kanji()), self.model.bone("下半身"), at_hip)
        });
        let thigh = self.model.add_bone(Bone::new(&side.mmd("足"), cancel, at_hip));
        let knee = self.model.add_bone(Bone::new(&side.mmd("ひざ"), thigh, at_knee));
        let ankle = self.model.add_bone(Bone::new(&side.mmd("足首"), knee, at_ankle));
        let toe = self.model.add_bone(Bone::new(&side.mmd("つま先"), ankle, at_toe));

        let ik_parent = self.add_movable(&side.mmd("足IK親"), self.model.bone("全ての親"), at_ankle.with_y(0.0));
        let hinge = IkLink { bone: knee, limits: Some([Vec3::X * -PI, Vec3::X * -0.5f32.to_radians()]) };
        let leg_chain = Ik { target: ankle, loops: 40, unit_angle: 2.0, links: vec![hinge, IkLink::free(thigh)] };
        let leg_ik = self.add_ik(&side.mmd("足ＩＫ"), ik_parent, leg_chain);
        let toe_chain = Ik { target: toe, loops: 3, unit_angle: 4.0, links: vec![IkLink::free(ankle)] };
        self.add_ik(&side.mmd("つま先ＩＫ"), leg_ik, toe_chain);

        // The skin is on copies of the solved bones, so that a motion can adjust it after IK.
        let mut parent = cancel;
        for (name, design, source) in [
            ("足D", "momo", Some(thigh)),
            ("ひざD", "hiza", Some(knee)),
            ("足首D", "ashikubi", Some(ankle)),
            ("足先EX", "tsumasaki", None),
        ] {
            parent = self.add_skinned(&side.mmd(name), parent, &side.node(design));
            let bone = &mut self.model.bones[parent as usize];
            bone.layer = 1;
            bone.append = source.map(|source| Append::rotation(source, 1.0));
        }
    }

    fn add_cowlick(&mut self, head: i32) {
        self.add_strand("アホ毛", head, "ahoge");
        let strand = self.strand("ahoge");
        let root = IkLink { bone: strand[0], limits: Some([Vec3::splat(-0.6), Vec3::splat(0.6)]) };
        let links = vec![IkLink::free(strand[2]), IkLink::free(strand[1]), root];
        self.add_ik("アホ毛ＩＫ", head, Ik { target: strand[3], loops: 15, unit_angle: 0.5, links });
    }

    /// Its bones are numbered from 1, and the last is the tip, 先.
    fn add_strand(&mut self, stem: &str, mut parent: i32, design: &str) {
        let count = self.design.strand(design).len();
        for at in 0..count {
            let name = if at + 1 == count { format!("{stem}先") } else { format!("{stem}{}", at + 1) };
            parent = self.add_skinned(&name, parent, &format!("{design}_{at}"));
        }
    }

    fn add_ik(&mut self, name: &str, parent: i32, ik: Ik) -> i32 {
        let position = self.position(ik.target);
        self.model.add_bone(Bone { movable: true, ik: Some(ik), ..Bone::new(name, parent, position) })
    }

    fn add_movable(&mut self, name: &str, parent: i32, position: Vec3) -> i32 {
        self.model.add_bone(Bone { movable: true, ..Bone::new(name, parent, position) })
    }

    /// A bone that takes a design bone's place and skin.
    fn add_skinned(&mut self, name: &str, parent: i32, design: &str) -> i32 {
        let bone = self.model.add_bone(Bone::new(name, parent, self.design_position(design)));
        self.give_skin(design, bone);
        bone
    }

    fn give_skin(&mut self, design: &str, bone: i32) {
        self.skin_bones[self.design.index(design)] = bone;
    }

    fn design_position(&self, name: &str) -> Vec3 {
        let bone = &self.design.0[self.design.index(name)];
        self.point(bone.position, bone.region)
    }
}
