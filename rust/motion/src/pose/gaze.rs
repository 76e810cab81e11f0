//! The gaze pass: where the eyes look, within the range that the avatar allows.

use glam::{EulerRot, Quat, Vec3A};

use super::body::RigPose;
use crate::avatar::GazeModel;
use crate::avatar::Rig;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::Side;

/// An eye bone of an MMD model turned this far shows a full sideways glance.
const FULL_KEYED_GLANCE_DEGREES: f32 = 15.0;

pub struct Gaze {
    model: Option<GazeModel>,
    /// The joints from the Spine up to the head, each with its offset to the next. The last offset leads to the eyes.
    steps: Vec<(HumanBone, Vec3A)>,
}

impl Gaze {
    pub fn new(rig: &Rig, model: Option<GazeModel>) -> Self {
        let bones: Vec<_> = [Spine, Chest, UpperChest, Neck, Head].into_iter().filter(|&bone| rig.has(bone)).collect();
        let ends = bones[1..].iter().map(|&bone| rig.position(bone)).chain([rig.eyes()]);
        Self { model, steps: bones.iter().zip(ends).map(|(&bone, end)| (bone, end - rig.position(bone))).collect() }
    }

    pub fn is_by_expression(&self) -> bool {
        self.model.is_some_and(|model| model.by_expression)
    }

    /// Keeps keyed eyes within their range. With `keys_are_gaze` the keys say where the dancer looks, and not how far
    /// the eyes turn.
    pub fn follow_keys(&self, keys_are_gaze: bool, posed: &mut RigPose) {
        posed.looks = self.turn_eyes(None, keys_are_gaze, posed);
    }

    /// Turns the eyes towards `target`, which is in the dancer's space.
    pub fn look_at(&self, target: Vec3A, posed: &mut RigPose) {
        posed.looks = self.turn_eyes(Some(target), true, posed);
    }

    /// Rotates the eyes within their ranges, and returns the weights of lookLeft, lookRight, lookUp and lookDown.
    fn turn_eyes(&self, target: Option<Vec3A>, is_gaze: bool, posed: &mut RigPose) -> [f32; 4] {
        let Some(model) = self.model.or(is_gaze.then_some(GazeModel::UNSTATED)) else { return [0.0; 4] };
        let head = posed.rotations[Head];
        let to_target = target.map(|target| {
            target - self.steps.iter().fold(posed.waist, |at, &(bone, step)| at + posed.rotations[bone] * step)
        });
        let mut looks = [0.0; 4];
        for side in Side::BOTH {
            let eye = &mut posed.rotations[LeftEye.on(side)];
            if to_target.is_none() && *eye == head {
                continue;
            }
            let direction = head.conjugate() * to_target.unwrap_or(*eye * Vec3A::Z);
            let (left, up) = (
                direction.x.atan2(direction.z).to_degrees(),
                direction.y.atan2(direction.x.hypot(direction.z)).to_degrees(),
            );
            let sideways = if model.by_expression || left * side.sign() > 0.0 { model.outer } else { model.inner };
            let [left, up] =
                [(left, sideways), (up, if up > 0.0 { model.up } else { model.down })].map(|(degrees, range)| {
                    // A key is the eye's own rotation already, so the range only limits it.
                    let reach = match (is_gaze, model.by_expression) {
                        (true, _) => range.output * (degrees.abs() / range.input.max(1e-3)),
                        (false, true) => degrees.abs() / FULL_KEYED_GLANCE_DEGREES,
                        (false, false) => degrees.abs(),
                    };
                    reach.min(range.output).max(0.0).copysign(degrees)
                });
            if model.by_expression {
                *eye = head;
                for (look, weight) in looks.iter_mut().zip([left, -left, up, -up]) {
                    *look += 0.5 * weight.max(0.0);
                }
            } else {
                *eye = head * Quat::from_euler(EulerRot::YXZ, left.to_radians(), -up.to_radians(), 0.0);
            }
        }
        looks
    }
}
