//! Where bodies start from when they settle. Long hair is so heavily damped that a poor start would show for seconds.

use glam::{Quat, Vec4};

use crate::avatar::mmd::BoundBody;
use crate::humanoid::HumanBone::{LeftUpperLeg, RightUpperLeg};
use crate::math::ramp;
use crate::pose::mmd::MmdPose;
use crate::similarity::Similarity;

/// Up to the first distance from its root, a chain tilts with its anchor. Beyond the second, it hangs straight down.
const STIFF_METRES: f32 = 0.15;
const LIMP_METRES: f32 = 0.45;

/// In the skeleton's space. `None` for a body that starts where its bone has it.
pub fn of_body(body: &BoundBody, is_simulated: bool, hips: Option<usize>, pose: &MmdPose) -> Option<Similarity> {
    let about = |bone: usize, rotation: Quat| Similarity {
        rotation,
        position: pose.globals[bone].position - rotation * pose.rig.bones[bone].global_rest,
        scale: 1.0,
    };
    if !is_simulated {
        // The legs start from their rest, so that they push a skirt aside from within.
        let role = pose.rig.bones[body.given.bone?].blended_as;
        let hips = hips.filter(|_| role.is_within(LeftUpperLeg) || role.is_within(RightUpperLeg))?;
        return Some(about(hips, pose.globals[hips].rotation) * body.rest);
    }
    let root = body.root?;
    let tilted = pose.globals[pose.rig.bones[root].parent.filter(|_| Some(root) != hips).unwrap_or(root)].rotation;
    let upright = Quat::from_vec4(Vec4::new(0.0, tilted.y, 0.0, tilted.w).normalize_or(Vec4::W));
    let distance = body.hanging.position.distance(pose.rig.bones[root].global_rest);
    Some(about(root, tilted.slerp(upright, ramp(STIFF_METRES, LIMP_METRES, distance))) * body.hanging)
}
