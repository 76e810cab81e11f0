//! Holds bodies near their joints. Bullet's few iterations let a fast move stretch a chain of hair like elastic.

use glam::Vec3A;

use crate::avatar::mmd::PhysicsModel;
use crate::similarity::Similarity;

/// How far a joint may open, in the model's own metres. Ordinary movement stays within this, and is left to Bullet.
const SLACK: f32 = 0.08;
/// Closing one joint of a skirt can open its neighbour.
const MAX_PASSES: usize = 128;
/// Moving only the lower body closes a chain at once, but can go round a loop of joints for ever. Later passes move both.
const ONE_SIDED_PASSES: usize = 8;

/// Moves the simulated bodies that have strayed, and marks them in `is_moved`.
pub fn pull_in(model: &PhysicsModel, is_simulated: &[bool], bodies: &mut [Similarity], is_moved: &mut [bool]) {
    for pass in 0..MAX_PASSES {
        let mut widest = 0f32;
        for leash in &model.leashes {
            let [a, b] = leash.bodies;
            let shares = match (is_simulated[a], is_simulated[b]) {
                (true, true) if pass < ONE_SIDED_PASSES => leash.shares,
                (true, true) => [0.5, 0.5],
                (false, false) => continue,
                (a, b) => [a.into(), b.into()],
            };
            let frame = bodies[a] * leash.in_first;
            let offset = frame.rotation.conjugate() * (bodies[b].point(leash.in_second) - frame.position);
            let gap = offset - offset.clamp(leash.limits[0], leash.limits[1]);
            if gap.length_squared() <= SLACK * SLACK {
                continue;
            }
            widest = widest.max(gap.length());
            let excess: Vec3A = frame.rotation * (gap - gap.clamp_length_max(SLACK));
            for (body, step) in [(a, excess * shares[0]), (b, -excess * shares[1])] {
                bodies[body].position += step;
                is_moved[body] |= step != Vec3A::ZERO;
            }
        }
        if widest < 1.1 * SLACK {
            return;
        }
    }
}
