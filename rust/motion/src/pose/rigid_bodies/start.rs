//! Where bodies start from when they settle. Long hair is so heavily damped that a poor start would show for seconds.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3A, Vec4};

use crate::avatar::mmd::BoundBody;
use crate::humanoid::HumanBone::{LeftUpperLeg, RightUpperLeg};
use crate::math::ramp;
use crate::pose::mmd::MmdPose;
use crate::similarity::Similarity;

/// Up to the first distance from its root, a chain tilts with its anchor. Beyond the second, it hangs straight down.
const STIFF_METRES: f32 = 0.15;
const LIMP_METRES: f32 = 0.45;
/// A chain that reaches the floor starts to curve at most this far above it.
const CURVE_METRES: f32 = 0.3;

/// In the skeleton's space, as is the floor's height. `None` for a body that starts where its bone has it.
pub fn of_body(
    body: &BoundBody,
    is_simulated: bool,
    hips: Option<usize>,
    floor: f32,
    pose: &MmdPose,
) -> Option<Similarity> {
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
    let anchor = pose.rig.bones[root].parent.filter(|_| Some(root) != hips).unwrap_or(root);
    let (tilted, root_at_rest) = (pose.globals[anchor].rotation, pose.rig.bones[root].global_rest);
    let upright = Quat::from_vec4(Vec4::new(0.0, tilted.y, 0.0, tilted.w).normalize_or(Vec4::W));
    let distance = body.hanging.position.distance(root_at_rest);
    let hung = about(root, tilted.slerp(upright, ramp(STIFF_METRES, LIMP_METRES, distance))) * body.hanging;
    // Only a humanoid has a floor.
    if hips.is_none() {
        return Some(hung);
    }

    // The hanging shape already allows for the floor of one who stands, so the curve grows as the root comes down.
    let root_height = pose.globals[root].position.y - floor;
    let curve_height = CURVE_METRES.min(0.5 * (root_at_rest.y - root_height)).min(root_height);
    let outwards = (root_at_rest - pose.rig.bones[anchor].global_rest).with_y(0.0).normalize_or(Vec3A::NEG_Z);
    Some(along_floor(hung, floor, curve_height, upright * outwards))
}

/// Bends what hangs below a height into a quarter circle, and lays the rest out just above the floor.
fn along_floor(body: Similarity, floor: f32, height: f32, outwards: Vec3A) -> Similarity {
    let depth = floor + height - body.position.y;
    if height <= 0.0 || depth <= 0.0 {
        return body;
    }
    let radius = 0.8 * height;
    let angle = (depth / radius).min(FRAC_PI_2);
    let reach = radius * (1.0 - angle.cos()) + (depth - radius * angle);
    Similarity {
        rotation: Quat::from_axis_angle(Vec3A::NEG_Y.cross(outwards).into(), angle) * body.rotation,
        position: body.position.with_y(floor + height - radius * angle.sin()) + outwards * reach,
        ..body
    }
}
