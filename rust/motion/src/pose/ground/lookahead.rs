//! A dancer's legs at times other than the one that is showing.

use std::sync::Arc;

use glam::{Quat, Vec3A};

use super::apply::stance;
use crate::clip::{Clip, RestPose, frame_at};
use crate::mmd::MmdBone;
use crate::pose::Retargeter;
use crate::pose::body::{Body, RigPose};
use crate::pose::fitted_clip::FittedClip;

/// The time constant for smoothing a foot's velocity. An animation in physics ticks does not move on every frame.
const VELOCITY_SECONDS: f32 = 0.04;

/// On flat ground: the point between the hip joints, and each ankle with its foot's rotation.
pub type Stance = (Vec3A, [(Vec3A, Quat); 2]);

pub struct Lookahead {
    retargeter: Arc<Retargeter>,
    /// `None` for the underlying pose, whose feet are taken to go on as they were last observed to.
    legs: Option<FittedClip>,
    posed: RigPose,
    observed: Option<Observed>,
    /// A time that is about to be asked for, with its stance.
    ahead: Option<(f64, Stance)>,
}

struct Observed {
    time: f64,
    stance: Stance,
    /// Of each ankle, across the floor.
    velocities: [Vec3A; 2],
}

impl Lookahead {
    pub fn new(clip: Option<&Arc<Clip>>, retargeter: &Arc<Retargeter>) -> Self {
        let legs = clip.map(|clip| FittedClip::new(clip, retargeter, MmdBone::moves_legs));
        Self { retargeter: retargeter.clone(), legs, posed: RigPose::default(), observed: None, ahead: None }
    }

    pub fn observe(&mut self, time: f64, body: &Body) {
        let profile = self.retargeter.profile(RestPose::Mmd);
        let stance = stance(profile, &body.to_rig(&profile.stance));
        let last = self.observed.get_or_insert(Observed { time, stance, velocities: Default::default() });
        let seconds = (time - last.time) as f32;
        if seconds > 0.0 {
            for (side, velocity) in last.velocities.iter_mut().enumerate() {
                let now = (stance.1[side].0 - last.stance.1[side].0).with_y(0.0) / seconds;
                *velocity = now.lerp(*velocity, (-seconds / VELOCITY_SECONDS).exp());
            }
        }
        (last.time, last.stance) = (time, stance);
    }

    /// Samples a clip now, for a later call of `stance_at` with the same time.
    pub fn sample_ahead(&mut self, seconds: f64) {
        self.ahead = Some((seconds, self.stance_at(seconds)));
    }

    pub fn stance_at(&mut self, seconds: f64) -> Stance {
        if let Some((_, stance)) = self.ahead.filter(|ahead| ahead.0 == seconds && self.legs.is_some()) {
            return stance;
        }
        if let Some(legs) = &mut self.legs {
            legs.sample_legs(frame_at(seconds), &mut self.posed);
            return stance(self.retargeter.profile(legs.clip.rest), &self.posed);
        }
        let Some(Observed { time, stance: (hips, feet), velocities }) = self.observed else { return Stance::default() };
        (hips, [0, 1].map(|side| (feet[side].0 + velocities[side] * (seconds - time) as f32, feet[side].1)))
    }
}
