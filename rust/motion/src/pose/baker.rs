//! Steps through a clip at even times, with the springs and the root motion that playing it would give.

use glam::{Affine3A, Quat};

use super::springs::Discontinuity;
use super::{Evaluator, RootMotion, Travel};
use crate::avatar::AvatarAsset;
use crate::clip::Clip;

/// An hour at 120 keys a second.
const MAX_STEPS: f64 = 432_000.0;
/// Springs are simulated at no less than this rate, however few the keys.
const SPRING_STEPS_PER_SECOND: f64 = 60.0;
/// A loop is first played for about this long, so that its hair ends as it starts.
const WARM_UP_SECONDS: f64 = 4.0;

#[derive(Clone, Copy)]
pub struct BakeOptions {
    pub keys_per_second: f64,
    pub is_looping: bool,
    /// Whether the caller wants the travel. The evaluator must then pose in place.
    pub has_root_motion: bool,
    pub has_springs: bool,
}

pub struct Baker {
    pub options: BakeOptions,
    pub length: f64,
    evaluator: Evaluator,
    /// `None` unless the poses are in place.
    root_motion: Option<RootMotion>,
    /// From the dancer's space to the avatar's, and from the skeleton's to the dancer's.
    to_avatar: Affine3A,
    from_skeleton: Affine3A,
    /// The time of the last pose, which is negative in the laps of a warm-up. `None` before the first.
    time: Option<f64>,
}

impl Baker {
    /// `clip` is the evaluator's only one.
    pub fn new(asset: &AvatarAsset, mut evaluator: Evaluator, clip: &Clip, options: BakeOptions) -> Self {
        evaluator.set_physics(asset, options.has_springs);
        let (retargeter, to_skeleton) = (evaluator.retargeter(), asset.rig().to_skeleton);
        Self {
            options,
            length: clip.length(),
            root_motion: retargeter.options().in_place.then(|| RootMotion::new(clip, retargeter)),
            evaluator,
            to_avatar: asset.description().skeleton.to_avatar * to_skeleton,
            from_skeleton: to_skeleton.inverse(),
            time: None,
        }
    }

    /// The keys' times, from the start to the end.
    pub fn times(&self) -> Vec<f64> {
        let steps = (self.length * self.options.keys_per_second).ceil().clamp(1.0, MAX_STEPS).max(1.0);
        (0..=steps as usize).map(|step| self.length * step as f64 / steps).collect()
    }

    /// Plays on to a time, and returns the evaluator with that pose. Times must not go back.
    pub fn pose_at(&mut self, seconds: f64) -> &Evaluator {
        if !self.evaluator.has_physics() {
            self.evaluator.pose_at(seconds);
            return &self.evaluator;
        }
        let from = self.time.unwrap_or_else(|| self.settle());
        let rate = SPRING_STEPS_PER_SECOND.min(MAX_STEPS / self.length);
        let steps = ((seconds - from) * rate - 1e-6).ceil().max(1.0);
        for step in (0..steps as usize).rev() {
            let delta = (seconds - from) / steps;
            self.simulate(seconds - delta * step as f64, delta, Discontinuity::None);
        }
        &self.evaluator
    }

    /// Where root motion has taken the avatar by this time, in the space that it started in.
    pub fn root_at(&mut self, seconds: f64) -> Affine3A {
        self.to_avatar * self.travel(seconds, 0.0) * self.to_avatar.inverse()
    }

    /// Starts the springs at rest, and returns the time at which that is.
    fn settle(&mut self) -> f64 {
        let has_laps = self.options.is_looping && self.length > 0.0;
        let start = if has_laps { -WARM_UP_SECONDS } else { 0.0 };
        self.simulate(start, 0.0, Discontinuity::Seek);
        start
    }

    fn simulate(&mut self, seconds: f64, delta: f64, discontinuity: Discontinuity) {
        let lap_of =
            |seconds: f64| if self.length > 0.0 { (seconds / self.length + 1e-9).floor().min(0.0) } else { 0.0 };
        let (laps, has_wrapped) = (lap_of(seconds), self.time.is_some_and(|time| lap_of(time) != lap_of(seconds)));
        let within = seconds - laps * self.length;
        self.evaluator.input.skeleton = Some((self.travel(within, laps) * self.from_skeleton).into());
        self.evaluator.discontinuity = if has_wrapped { Discontinuity::Loop } else { discontinuity };
        (self.evaluator.delta, self.time) = (delta as f32, Some(seconds));
        self.evaluator.pose_at(within);
    }

    fn travel(&mut self, seconds: f64, laps: f64) -> Affine3A {
        let travel = self.root_motion.as_mut().map(|path| path.between(0.0, seconds, laps));
        let Travel { translation, yaw } = travel.unwrap_or_default();
        Affine3A::from_rotation_translation(Quat::from_rotation_y(yaw), translation.into())
    }
}
