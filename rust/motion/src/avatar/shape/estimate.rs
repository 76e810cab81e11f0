//! A likely shape for a body of which only the joints are known. The sizes follow the stock MMD model's colliders.

use glam::Vec3A;

use super::Hand;
use crate::avatar::Rig;
use crate::avatar::hull::ellipsoid;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::Side;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Build {
    /// Slim, with a large head.
    Anime,
    /// A person, as in motion capture.
    Human,
}

/// Points around the part that a bone carries, from its joint. There are none for a part that contacts ignore.
pub fn points(rig: &Rig, hands: &[Hand; 2], bone: HumanBone, build: Build) -> Vec<Vec3A> {
    let leg = rig.leg_length();
    let (head, girth) = match build {
        Build::Anime => (0.17 * leg, leg),
        Build::Human => (0.12 * leg, 1.3 * leg),
    };
    let between =
        |left: HumanBone| rig.position(left).midpoint(rig.position(left.on(Side::Right))) - rig.position(bone);
    let capsule = |from: Vec3A, to: Vec3A, radii: Vec3A| ellipsoid(from, radii).chain(ellipsoid(to, radii)).collect();
    let chest = Vec3A::new(0.117, 0.085, 0.095) * girth;
    let below_shoulders = between(LeftUpperArm) + Vec3A::new(0.0, -0.5 * chest.y, 0.045 * leg);
    match bone {
        Head => return ellipsoid(Vec3A::Y * head * 0.9, Vec3A::new(0.9, 1.1, 0.95) * head).collect(),
        Hips => {
            let waist = rig.position(Spine) - rig.position(Hips);
            let pelvis = ellipsoid(between(LeftUpperLeg), Vec3A::new(0.14, 0.1, 0.106) * girth);
            return pelvis.chain(ellipsoid(waist, Vec3A::new(0.09, 0.03, 0.075) * girth)).collect();
        }
        Spine if rig.has(Chest) => {
            return capsule(Vec3A::ZERO, rig.position(Chest) - rig.position(Spine), 0.85 * chest);
        }
        Spine => return capsule(Vec3A::ZERO, below_shoulders, chest),
        Chest if rig.has(Chest) => return capsule(Vec3A::ZERO, below_shoulders, chest),
        _ => {}
    }
    for side in Side::BOTH {
        let to = |end: HumanBone| rig.position(end.on(side)) - rig.position(bone);
        let hand = &hands[side as usize];
        if bone == LeftUpperLeg.on(side) {
            return capsule(Vec3A::ZERO, to(LeftLowerLeg), Vec3A::splat(0.064 * leg));
        } else if bone == LeftLowerLeg.on(side) {
            return capsule(Vec3A::ZERO, 0.9 * to(LeftFoot), Vec3A::splat(0.048 * leg));
        } else if bone == LeftHand.on(side) {
            return capsule(Vec3A::ZERO, hand.knuckle, Vec3A::splat(hand.palm_radius));
        }
    }
    Vec::new()
}
