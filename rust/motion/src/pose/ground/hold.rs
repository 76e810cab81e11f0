//! Holds a planted foot in the world while a game moves the dancer.
//!
//! A game's speed never quite matches a walk's, so a planted sole would creep, and on stairs it would creep over an edge.

use glam::{Affine3A, Vec3A};

use crate::math::ramp;

/// A sole is held up to the first height, and goes back to its own path from the second. These are in leg lengths.
const PLANTED: (f32, f32) = (0.02, 0.05);
const MAX_SHIFT: f32 = 0.2;
/// A foot that slips by more than this share of the ground's speed is meant to slide, or the dancer is not walking.
const MAX_SLIP: (f32, f32) = (0.6, 0.9);
const RELEASE_SECONDS: f32 = 0.08;

#[derive(Clone, Copy, Default)]
pub struct Hold {
    /// How far the foot is from where the clip has it.
    pub shift: Vec3A,
    /// From 0 to 1.
    grip: f32,
    last: Option<Step>,
}

/// The state of one foot at an update.
#[derive(Clone, Copy)]
pub struct Step {
    /// The clip's heel and toe.
    pub soles: [Vec3A; 2],
    /// The physics body under it, and the transform that this has now.
    pub ground: Option<(i64, Affine3A)>,
    /// The ground's velocity, in metres for each second of the clip.
    pub ground_velocity: Vec3A,
    /// The clip's seconds since the last update.
    pub seconds: f32,
}

pub fn is_planted(clearance: f32, leg: f32) -> bool {
    clearance < PLANTED.0 * leg
}

impl Hold {
    pub fn update(&mut self, step: &Step, leg: f32) {
        let last = self.last.replace(*step);
        let (before, then, now) = match (last, step.ground) {
            (Some(Step { soles, ground: Some((old_body, then)), .. }), Some((body, now))) if body == old_body => {
                (soles, then, now)
            }
            _ => return self.release(1.0 - self.grip, step.seconds),
        };
        // A foot rolls about whichever end is lower.
        let end = usize::from(step.soles[1].y < step.soles[0].y);
        let moved = (step.soles[end] - before[end]).with_y(0.0);
        if step.seconds != 0.0 {
            let ground = step.ground_velocity.with_y(0.0) * step.seconds;
            let slip = moved.distance(ground) / ground.length().max(1e-9);
            self.grip = ramp(PLANTED.1, PLANTED.0, step.soles[end].y / leg) * ramp(MAX_SLIP.1, MAX_SLIP.0, slip);
        }
        let carried = ((now * then.inverse()).transform_point3a(before[end]) - before[end]).with_y(0.0);
        if carried.is_finite() && step.seconds != 0.0 {
            self.shift = (self.shift + (carried - moved) * self.grip).clamp_length_max(MAX_SHIFT * leg);
        }
        // A foot that is still down stays where it was held until it lifts.
        self.release(ramp(PLANTED.0, PLANTED.1, step.soles[end].y / leg), step.seconds);
    }

    /// Whether it holds a foot on ground that is passing under the dancer.
    pub fn is_firm(&self) -> bool {
        let is_walking = |step: &Step| step.ground.is_some() && step.ground_velocity.with_y(0.0).length() > 0.05;
        self.grip > 0.5 && self.last.as_ref().is_some_and(is_walking)
    }

    fn release(&mut self, share: f32, seconds: f32) {
        self.shift *= (-share * seconds.abs() / RELEASE_SECONDS).exp();
    }
}
