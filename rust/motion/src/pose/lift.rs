//! Adds the terrain to a finished pose.

use glam::{Quat, Vec2, Vec3A};

use super::Posed;
use super::figure::Figure;
use crate::ground::Lift;
use crate::humanoid::HumanBone::*;
use crate::humanoid::Side;
use crate::math::tilt_onto;

/// From the hip joint to the ankle, with the thigh's and the knee's rotation.
fn leg_of(figure: &Figure, posed: &Posed, side: Side) -> (Vec3A, Quat, Quat) {
    let thigh = posed.turns[LeftUpperLeg.on(side)];
    let knee = thigh.conjugate() * posed.turns[LeftLowerLeg.on(side)];
    (thigh * figure.sides[side as usize].leg.span(knee), thigh, knee)
}

/// The point between the hip joints, and each ankle with its foot's turn.
pub fn stance(figure: &Figure, posed: &Posed) -> (Vec3A, [(Vec3A, Quat); 2]) {
    let hips = figure.sides.each_ref().map(|half| posed.waist + posed.turns[Hips] * half.to_hip_joint);
    let feet =
        Side::BOTH.map(|side| (hips[side as usize] + leg_of(figure, posed, side).0, posed.turns[LeftFoot.on(side)]));
    (hips[0].midpoint(hips[1]), feet)
}

/// How far each foot's heel or toe, whichever is lower, is above its rest.
pub fn soles(figure: &Figure, posed: &Posed) -> [f32; 2] {
    let (_, feet) = stance(figure, posed);
    [0, 1].map(|side| {
        let ((ankle, turn), half) = (feet[side], &figure.sides[side]);
        ankle.y - half.ankle.y + ((turn * half.to_toe).y - half.to_toe.y).min(0.0)
    })
}

/// It starts from the legs as they are, keyed or solved, and changes them as little as it can.
pub fn apply(lift: &Lift, figure: &Figure, posed: &mut Posed) {
    posed.waist.y += lift.body;
    for side in Side::BOTH {
        let (rise, slope) = (lift.feet[side as usize] - lift.body, lift.slopes[side as usize]);
        if rise.abs() > 1e-5 {
            let (span, thigh, knee) = leg_of(figure, posed, side);
            let bent = figure.sides[side as usize].leg.bent(knee);
            let (thigh, bend) = bent.adjust(thigh, span + Vec3A::Y * rise);
            posed.turns[LeftUpperLeg.on(side)] = thigh;
            posed.turns[LeftLowerLeg.on(side)] = thigh * bend * knee;
        }
        if slope != Vec2::ZERO {
            let tilt = tilt_onto(slope);
            for bone in [LeftFoot.on(side), LeftToes.on(side)] {
                posed.turns[bone] = tilt * posed.turns[bone];
            }
        }
    }
}
