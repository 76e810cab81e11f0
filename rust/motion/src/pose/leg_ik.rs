//! Two-bone IK that points the knee where MMD does.
//!
//! MMD runs 40 rounds of CCD, which is slow and stops up to centimetres short. Its first round decides where the
//! knee points, so this does that round and then finishes in closed form.

use std::f32::consts::PI;

use glam::{Quat, Vec3A};

use crate::math::{angle, arc};

/// The cosine of a 10° bend. A knee pops as it straightens any further.
pub const SAFE_STRAIGHTNESS: f32 = 0.985;
const MIN_BEND: f32 = 0.5f32.to_radians();
const MAX_BEND_PER_ROUND: f32 = 2.0;

/// A leg whose knee is a hinge about X.
pub struct Leg {
    thigh: Vec3A,
    shin: Vec3A,
    /// The squared distance from hip to ankle is `mean + swing·cos(bend − straight)`.
    mean: f32,
    swing: f32,
    straight: f32,
    /// A leg that rests bent may straighten beyond its rest.
    min_bend: f32,
}

impl Leg {
    /// Takes the rest vectors from hip to knee and from knee to ankle.
    pub fn new(thigh: Vec3A, shin: Vec3A) -> Self {
        let (along, across) = (thigh.y * shin.y + thigh.z * shin.z, thigh.z * shin.y - thigh.y * shin.z);
        let straight = across.atan2(along);
        Self {
            thigh,
            shin,
            mean: thigh.length_squared() + shin.length_squared() + 2.0 * thigh.x * shin.x,
            swing: (2.0 * along.hypot(across)).max(1e-12),
            straight,
            min_bend: MIN_BEND + straight.min(0.0),
        }
    }

    /// The vector from hip to ankle for a rotation of the knee, in the thigh's frame.
    #[inline]
    pub fn span(&self, knee: Quat) -> Vec3A {
        self.thigh + knee * self.shin
    }

    /// A copy of the leg whose rest pose has the knee rotated by `knee`.
    pub fn bent(&self, knee: Quat) -> Self {
        Self::new(self.thigh, knee * self.shin)
    }

    /// The thigh's rotation and the knee's extra bend that put the ankle on `target` with the least change.
    pub fn adjust(&self, thigh: Quat, target: Vec3A) -> (Quat, Quat) {
        let bend = Quat::from_rotation_x(self.bend_for(target));
        (arc(thigh * self.span(bend), target) * thigh, bend)
    }

    /// Like `adjust`, but a knee that is keyed backwards stays backwards, and a target at the ankle changes nothing.
    pub fn nudge(&self, thigh: Quat, target: Vec3A) -> (Quat, Quat) {
        let bend = Quat::from_rotation_x(self.bend_for(target) - self.bend_for(self.span(Quat::IDENTITY)));
        (arc(thigh * self.span(bend), target) * thigh, bend)
    }

    fn bend_for(&self, target: Vec3A) -> f32 {
        self.straight + self.straightness(target).acos()
    }

    /// The cosine of the knee's bend when the leg has this span.
    pub fn straightness(&self, span: Vec3A) -> f32 {
        ((span.length_squared() - self.mean) / self.swing).clamp(-1.0, 1.0)
    }

    /// The distance from hip to ankle at a `straightness`.
    pub fn length(&self, straightness: f32) -> f32 {
        (self.mean + self.swing * straightness).max(0.0).sqrt()
    }

    /// Takes the keyed thigh (in the dancer's space) and knee (relative to the thigh), and returns them with the
    /// ankle on `target`, measured from the hip, or as near as the leg allows.
    #[inline]
    pub fn reach(&self, thigh: Quat, knee: Quat, target: Vec3A) -> (Quat, Quat) {
        let hinge = |bend: f32| Quat::from_rotation_x(bend.clamp(self.min_bend, PI));
        let target = thigh.conjugate() * target;

        let keyed_bend = 2.0 * (knee.x * knee.w.signum()).atan2(knee.w.abs());
        let first_knee = hinge(keyed_bend + angle(knee * self.shin, target - self.thigh).min(MAX_BEND_PER_ROUND));
        let first_swing = arc(self.span(first_knee), target);

        let knee = hinge(self.bend_for(target));
        let swing = arc(first_swing * self.span(knee), target);
        (thigh * (swing * first_swing), knee)
    }
}
