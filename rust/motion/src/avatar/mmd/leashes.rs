//! What it takes to hold each rigid body near its joints.

use std::cmp::Ordering;

use glam::Vec3A;

use super::physics::{BoundBody, from_mmd};
use crate::METRES_PER_UNIT;
use crate::formats::mmd_model::BodyJoint;
use crate::similarity::Similarity;

/// A joint's limits on translation, in the skeleton's axes and units.
#[derive(Debug)]
pub struct Leash {
    pub bodies: [usize; 2],
    /// How much of a correction each body takes. The one that hangs from the other takes it all.
    pub shares: [f32; 2],
    /// The joint, in each body's space.
    pub in_first: Similarity,
    pub in_second: Vec3A,
    pub limits: [Vec3A; 2],
}

pub fn leashes(bodies: &[BoundBody], joints: &[BodyJoint]) -> Vec<Leash> {
    const LONGEST_LEASH_UNITS: f32 = 10.0;
    // How many tight joints lie between each body and one that follows its bone.
    let mut depths: Vec<_> = bodies.iter().map(|body| if body.is_simulated { bodies.len() } else { 0 }).collect();
    let is_tight = |joint: &&BodyJoint| joint.linear_limits[0].abs_diff_eq(joint.linear_limits[1], 0.1);
    let mut is_changing = true;
    while std::mem::take(&mut is_changing) {
        for [a, b] in joints.iter().filter(is_tight).map(|joint| joint.bodies) {
            if depths[a].abs_diff(depths[b]) > 1 {
                (depths[a], depths[b]) = (depths[a].min(depths[b] + 1), depths[b].min(depths[a] + 1));
                is_changing = true;
            }
        }
    }

    let leash = |joint: &BodyJoint| {
        let ([a, b], [low, high]) = (joint.bodies, joint.linear_limits.map(Vec3A::from));
        let frame = from_mmd(joint.position.into(), joint.rotation.normalize());
        // A lower limit above the upper one frees its axis.
        let [low, high] = [(low, f32::MIN), (high, f32::MAX)]
            .map(|(limit, free)| Vec3A::select(low.cmpgt(high), Vec3A::splat(free), limit * METRES_PER_UNIT));
        Leash {
            bodies: joint.bodies,
            shares: match depths[a].cmp(&depths[b]) {
                Ordering::Less => [0.0, 1.0],
                Ordering::Equal => [0.5, 0.5],
                Ordering::Greater => [1.0, 0.0],
            },
            in_first: bodies[a].rest.inverse() * frame,
            in_second: bodies[b].rest.inverse().point(frame.position),
            limits: [low.with_z(-high.z), high.with_z(-low.z)],
        }
    };
    // A joint far from its body opens whenever the body turns, and is not what that hangs by.
    let is_near = |joint: &&BodyJoint| {
        let mut simulated = joint.bodies.iter().map(|&body| &bodies[body]).filter(|body| body.is_simulated);
        simulated.all(|body| body.given.position.distance(joint.position) < LONGEST_LEASH_UNITS)
    };
    let mut leashes: Vec<_> = joints.iter().filter(is_near).map(leash).collect();
    leashes.sort_by_key(|leash| depths[leash.bodies[0]] + depths[leash.bodies[1]]);
    leashes
}
