//! Between an MMD model's own bones and the humanoid pose that the other passes work on.

use glam::Quat;

use super::{MmdPose, scaled};
use crate::avatar::Rig;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::PerBone;
use crate::pose::body::{Body, RigPose};

impl MmdPose {
    /// The humanoid pose that the bones are in. Its stance is the model's rest.
    pub fn read_humanoid(&self, rig: &Rig, posed: &mut RigPose) {
        let Some(humanoid) = &self.rig.humanoid else { return };
        let (axes, to_dancer) = (humanoid.to_skeleton.rotation, humanoid.to_skeleton.inverse());
        for role in HumanBone::ALL {
            posed.rotations[role] = match humanoid.bones[role] {
                Some(bone) => (to_dancer.rotation * self.globals[bone].rotation * self.twist(role) * axes).normalize(),
                None => role.parent().map_or(Quat::IDENTITY, |parent| posed.rotations[parent]),
            };
        }
        // The two halves of the body turn about points of their own, and the feet depend on the lower one's.
        let hips = to_dancer.point(self.globals[humanoid.hips].position);
        posed.waist = hips + posed.rotations[Hips] * (rig.position(Spine) - rig.position(Hips));
        posed.looks = [0.0; 4];
    }

    fn twist(&self, role: HumanBone) -> Quat {
        let twist = self.rig.humanoid.as_ref().and_then(|humanoid| humanoid.twists[role]);
        twist.map_or(Quat::IDENTITY, |twist| self.keys[twist].rotation)
    }

    /// Puts the hips where the body has them by moving センター, so that whatever hangs from that comes along.
    pub(super) fn carry(&mut self, body: &Body) {
        let Some(humanoid) = &self.rig.humanoid else { return };
        let rotations = in_skeleton(&body.rotations, humanoid.to_skeleton.rotation);
        if let [carrier] = humanoid.carriers[..] {
            let turn = rotations(Hips) * self.global(humanoid.hips).rotation.conjugate();
            self.locals[carrier].rotation =
                self.parent_of(carrier).rotation.conjugate() * turn * self.global(carrier).rotation;
        }
        let spine = humanoid.bones[Spine].unwrap_or(humanoid.hips);
        let to_hips = self.rig.bones[humanoid.hips].global_rest - self.rig.bones[spine].global_rest;
        let hips = humanoid.to_skeleton.point(body.waist) + rotations(Hips) * to_hips;
        let step = hips - self.global(humanoid.hips).position;
        for &carrier in &humanoid.carriers {
            let step = self.parent_of(carrier).rotation.conjugate() * step;
            self.locals[carrier].position += step;
        }
        // Highlights and eyelids often append from 両目, and so must look where the eyes do.
        if let Some(((both_eyes, ratio), eye)) = humanoid.both_eyes.zip(humanoid.bones[LeftEye]) {
            let appended = self.keys[eye].rotation.conjugate() * rotations(Head).conjugate() * rotations(LeftEye);
            self.locals[both_eyes].rotation = scaled(appended, ratio.recip());
        }
    }

    pub(super) fn follow(&mut self, bone: usize, role: HumanBone, body: &Body) {
        let Some(humanoid) = &self.rig.humanoid else { return };
        let rotation = in_skeleton(&body.rotations, humanoid.to_skeleton.rotation)(role);
        let (mut parent, mut next) = (Quat::IDENTITY, self.rig.bones[bone].parent);
        while let Some(above) = next {
            (parent, next) = (self.locals[above].rotation * parent, self.rig.bones[above].parent);
        }
        self.locals[bone].rotation = (parent.conjugate() * rotation * self.twist(role).conjugate()).normalize();
    }
}

fn in_skeleton(rotations: &PerBone<Quat>, axes: Quat) -> impl Fn(HumanBone) -> Quat {
    move |role| axes * rotations[role] * axes.conjugate()
}
