//! Rests the seat, the knees, the trunk and the head on the floor.
//!
//! Lengths in the constants are in leg lengths.

use glam::Vec3A;

use crate::humanoid::HumanBone::*;
use crate::humanoid::Side;
use crate::math::ramp;
use crate::pose::figure::Figure;
use crate::pose::pair::Pair;
use crate::pose::sample::LegFit;

/// A part of the source is on the floor up to the first height, and clear of it from the second.
const TOUCHING: (f32, f32) = (0.03, 0.15);
/// A source that is further under the floor than this is meant to be, as on a stage with stairs down.
const BURIED: (f32, f32) = (-0.2, -0.35);
/// How far over the floor a body may be, to land softly: once the source touches it, and while the source is clear of it.
const HOVER: (f32, f32) = (0.01, 0.3);
const ROUNDS: usize = 8;

/// How much a part of the source at this height counts as touching the floor.
pub fn touching(height: f32, source: &Figure) -> f32 {
    ramp(TOUCHING.1, TOUCHING.0, height / source.leg) * above_ground(height, source)
}

/// 1 where the floor applies to a part of the source at this height, and 0 far under it.
pub fn above_ground(height: f32, source: &Figure) -> f32 {
    ramp(BURIED.1, BURIED.0, height / source.leg)
}

/// Moves a low body onto the floor, and returns the height of its lowest point. Soles and hands do not count.
/// `bounds` is the range of the body's rise, which this narrows. `tilts` are the feet's.
pub fn rest_on_floor(pair: &mut Pair, tilts: [f32; 2], fit: &mut LegFit, bounds: &mut (f32, f32)) -> f32 {
    let (leg, source_height) = (pair.avatar.leg, lowest_point(&pair.source));
    let (height, applies) = (lowest_point(&pair.avatar), above_ground(source_height, &pair.source));
    let (matched, weight) = (source_height.max(0.0) * leg / pair.source.leg, touching(source_height, &pair.source));
    let wanted = (height + (matched - height).min(0.0) * weight).max(height * (1.0 - applies));
    if weight == 0.0 && wanted == height {
        bounds.0 = bounds.0.max(fit.body - height.max(0.0));
        return height;
    }

    let is_low = ramp(TOUCHING.1, TOUCHING.0, height.min(wanted) / leg) * applies;
    let (standing, mut calf_floors) = (fit.body, [None; 2]);
    for _ in 0..ROUNDS {
        let mut worst = wanted - lowest_point(&pair.avatar);
        fit.body += worst;
        // A calf that lies on the floor lifts its foot.
        for side in Side::BOTH.into_iter().filter(|&side| pair.avatar_legs.goals[side as usize].is_some()) {
            let (calf, index) = (shin_heights(&pair.avatar, side)[1], side as usize);
            let is_lying = ramp(0.8, 0.6, (pair.avatar.rotations[LeftLowerLeg.on(side)] * Vec3A::Y).y);
            let floor = *calf_floors[index].get_or_insert(calf * (1.0 - is_low * is_lying * tilts[index]));
            let rise = (floor.min(0.0) - calf).max(0.0);
            fit.feet[index] += rise;
            worst = worst.abs().max(rise);
        }
        pair.refit(fit);
        if worst.abs() < 1e-3 * leg {
            break;
        }
    }
    // The more firmly the source touches the floor, the less the avatar may hover over it.
    let hover = (matched - wanted).max(0.0) + (HOVER.0 + (1.0 - weight) * HOVER.1) * leg;
    let lowest = if fit.body < standing { fit.body } else { bounds.0 };
    *bounds = (lowest.min(bounds.0).max(fit.body - wanted.max(0.0)), (fit.body + hover).min(bounds.1.max(fit.body)));
    wanted
}

fn lowest_point(figure: &Figure) -> f32 {
    let ceiling = 2.0 * TOUCHING.1 * figure.leg;
    let bones = [Hips, Spine, Chest, UpperChest, Head, LeftUpperLeg, RightUpperLeg];
    let knees = Side::BOTH.into_iter().filter(|&side| figure.at[LeftLowerLeg.on(side)].y < 1.5 * ceiling);
    let knees = knees.map(|side| shin_heights(figure, side)[0]);
    bones.into_iter().map(|bone| figure.lowest(bone, ceiling)).chain(knees).fold(ceiling, f32::min)
}

/// The lowest points of a shin: of its third by the knee, and of the rest.
fn shin_heights(figure: &Figure, side: Side) -> [f32; 2] {
    let (shin, mut heights) = (LeftLowerLeg.on(side), [f32::MAX; 2]);
    let to_shin = figure.rotations[shin].conjugate();
    let (up, span) = (to_shin * Vec3A::Y, to_shin * (figure.at[LeftFoot.on(side)] - figure.at[shin]));
    for point in figure.shape.hull(shin).map_or(&[][..], |hull| hull.points()) {
        let height = &mut heights[usize::from(3.0 * point.dot(span) > span.length_squared())];
        *height = height.min(figure.at[shin].y + point.dot(up));
    }
    heights
}
