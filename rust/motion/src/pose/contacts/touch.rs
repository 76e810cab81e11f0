//! What the source's hands touch, and where the avatar's must be to touch the same.
//!
//! Lengths in the constants are in the source's leg lengths.

use glam::Vec3A;

use super::floor::{above_ground, touching};
use crate::humanoid::HumanBone::*;
use crate::humanoid::Side;
use crate::math::ramp;
use crate::pose::figure::{Figure, Part};

/// A hand touches the body up to the first distance, and is clear of it from the second.
const ON_BODY: (f32, f32) = (0.04, 0.14);
/// The same for the distance between the knuckles.
const TOGETHER: (f32, f32) = (0.14, 0.28);

/// A wrist is far from everything from the second of these distances to the body's core, the other wrist and the floor.
const FREE: (f32, f32) = (0.25, 0.42);

/// A vector that the avatar should have, and how firmly, from 0 to 1.
#[derive(Clone, Copy, Default)]
pub struct Goal {
    pub vector: Vec3A,
    pub weight: f32,
}

fn hand_ratio(source: &Figure, avatar: &Figure) -> f32 {
    avatar.shape.hands[0].knuckle.length() / source.shape.hands[0].knuckle.length()
}

/// The line from the left knuckle to the right one. It is scaled as the hands are, so that palms and fingers meet too.
pub fn hand_to_hand(source: &Figure, avatar: &Figure) -> Goal {
    let [left, right] = Side::BOTH.map(|side| source.hand(side));
    let ends = left[0].distance(right[0]).min(left[2].distance(right[2])) + 0.05 * source.leg;
    let weight = ramp(TOGETHER.1, TOGETHER.0, left[1].distance(right[1]).min(ends) / source.leg);
    Goal { vector: (right[1] - left[1]) * hand_ratio(source, avatar), weight }
}

/// How far the avatar's hand must move to rest on the body as the source's does.
pub fn hand_to_body(source: &Figure, avatar: &Figure, side: Side) -> Goal {
    let (hand, own_knuckle) = (source.hand(side), avatar.hand(side)[1]);
    let (mut sum, mut total, mut weight) = (Vec3A::ZERO, 0.0, 0.0f32);
    for part in Part::ALL {
        let range = ON_BODY.1 * source.leg;
        let gap = hand.into_iter().map(|point| source.distance(part, point, range)).fold(f32::MAX, f32::min);
        let share = ramp(ON_BODY.1, ON_BODY.0, gap / source.leg);
        if share == 0.0 {
            continue;
        }
        let (core, own_core) = (source.core(part), avatar.core(part));
        let along = core.share_at(hand[1]);
        let (direction, distance) = (hand[1] - core.point(along)).normalize_and_length();
        let height = distance - source.depth(part, core.point(along), direction).unwrap_or(0.0);
        let height = (height * hand_ratio(source, avatar)).max(avatar.shape.hands[side as usize].palm_radius);

        // An arm that just hangs by the body hangs as far down as it is long. A hand on a knee stays on the knee.
        let on_knee = if matches!(part, Part::Thigh(_)) { ramp(0.6, 0.85, along) } else { 0.0 };
        let own_along = own_core.share_at(own_knuckle);
        let inside = own_core.point(own_along + (along - own_along) * elbow_bend(source, side).max(on_knee));
        let Some(depth) = avatar.depth(part, inside, direction) else { continue };
        sum += (inside + direction * (depth + height) - own_knuckle) * share * share;
        total += share * share;
        weight = weight.max(share);
    }
    Goal { vector: sum / total.max(1e-12), weight }
}

/// 0 for an elbow that is bent by under 25°, and 1 from 50°.
fn elbow_bend(figure: &Figure, side: Side) -> f32 {
    let [shoulder, elbow, wrist] = [LeftUpperArm, LeftLowerArm, LeftHand].map(|bone| figure.at[bone.on(side)]);
    ramp(0.906, 0.643, (elbow - shoulder).normalize_or_zero().dot((wrist - elbow).normalize_or_zero()))
}

/// The least and the most that the avatar's hand may rise, to stay out of the floor and to touch it when the source's does.
pub fn hand_to_floor(source: &Figure, avatar: &Figure, side: Side) -> (f32, f32) {
    let [source_height, height] = [source, avatar].map(|figure| {
        let fingertip = figure.hand(side)[2].y - 0.4 * figure.shape.hands[side as usize].palm_radius;
        figure.lowest(LeftHand.on(side), 0.5 * figure.leg).min(fingertip)
    });
    let (applies, weight) = (above_ground(source_height, source), touching(source_height, source));
    let least = if height < 0.0 { -height * applies } else { -height };
    let wanted = source_height.max(0.0) * avatar.leg / source.leg - height;
    let most = if weight > 0.0 { wanted + (1.0 - weight) * (wanted.abs() + 0.1 * avatar.leg) } else { f32::MAX };
    (least, most.max(least))
}

/// How far the source's hand is from anything that it could touch, from 0 to 1.
pub fn freedom(source: &Figure, side: Side) -> f32 {
    let wrist = source.at[LeftHand.on(side)];
    let others = [Head, Spine, LeftUpperLeg.on(side), LeftHand.on(side).mirrored()];
    let nearest = others.into_iter().map(|bone| source.at[bone].distance(wrist)).fold(wrist.y.abs(), f32::min);
    ramp(FREE.0, FREE.1, nearest / source.leg)
}

/// The way to push the avatar's hand out of a part: towards the side of it that the source's hand is on.
pub fn way_out(source: &Figure, part: Part, side: Side) -> Vec3A {
    let ([wrist, knuckle, _], core) = (source.hand(side), source.core(part));
    let palm = wrist.midpoint(knuckle);
    (palm - core.point(core.share_at(palm))).normalize_or(Vec3A::Z)
}
