//! Hands a dancer's travel over to its node, or to a script.
//!
//! Under physics interpolation a node may move only in physics ticks, and is drawn up to a tick behind. So travel is
//! let out evenly over the ticks, and the pose is shown as late as the node is, which keeps planted feet still.

use glam::{Affine3A, Quat, Vec3, Vec3A};

use super::binding::Binding;
use super::{Backend, Dancer, DancerId, Effect, RootMotionMode};
use crate::playback::ClockMode;
use crate::pose::Travel;

/// A move in the world: a rotation about `pivot`, and then a translation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RootStep {
    pub translation: Vec3,
    pub rotation: Quat,
    pub pivot: Vec3,
}

impl RootStep {
    pub fn apply(&self, transform: Affine3A) -> Affine3A {
        let shift = self.translation + (self.pivot - self.rotation * self.pivot);
        Affine3A::from_rotation_translation(self.rotation, shift) * transform
    }
}

/// Root motion in world space that a script has yet to take.
#[derive(Default)]
pub struct Travelled {
    pub translation: Vec3,
    pub rotation: Quat,
}

impl Travelled {
    pub fn add(&mut self, step: &RootStep) {
        // The node has yet to make the rotation that is waiting here, and the step goes on from after that.
        self.translation += self.rotation * step.translation;
        self.rotation = (step.rotation * self.rotation).normalize();
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Interpolation {
    #[default]
    Off,
    InTick,
    /// The share of the last tick's move that is drawn.
    InFrame(f64),
}

#[derive(Default)]
pub(super) struct Pacing {
    interpolation: Interpolation,
    /// Whether the dancer's time passes in idle frames, so that its travel has to wait for a tick.
    is_on_idle_clock: bool,
    /// The travel that is waiting, with the seconds that it took in frames and on the timeline.
    waiting: Travel,
    waiting_seconds: f64,
    waiting_time: f64,
    /// The seconds of the timeline that the last tick let out.
    released_time: f64,
}

impl Pacing {
    /// How far behind the timeline the pose is shown.
    pub fn lag(&self) -> f64 {
        match self.interpolation {
            Interpolation::InFrame(share) => self.waiting_time + (1.0 - share) * self.released_time,
            _ => 0.0,
        }
    }

    /// After a seek, the pose is that of the timeline.
    pub fn catch_up(&mut self) {
        (self.waiting_time, self.released_time) = (0.0, 0.0);
    }

    pub fn is_interpolated(&self) -> bool {
        self.interpolation != Interpolation::Off
    }

    /// Whether a pose made now is only for physics and handlers, and another is made before anything is drawn.
    pub fn is_undrawn(&self) -> bool {
        self.interpolation == Interpolation::InTick
    }

    /// Returns the waiting travel that this tick lets out. `fraction` is `None` without interpolation.
    fn begin_tick(&mut self, tick: ClockMode, clock: ClockMode, delta: f64, fraction: Option<f64>) -> Travel {
        self.is_on_idle_clock = clock == ClockMode::Idle;
        self.interpolation = match fraction.filter(|_| clock != ClockMode::Manual) {
            None => Interpolation::Off,
            Some(_) if tick == ClockMode::Physics => Interpolation::InTick,
            Some(fraction) => Interpolation::InFrame(fraction),
        };
        let share = match self.interpolation {
            Interpolation::InFrame(_) => {
                self.waiting_seconds += if self.is_on_idle_clock { delta } else { 0.0 };
                return Travel::default();
            }
            Interpolation::InTick if self.waiting_seconds > delta => delta / self.waiting_seconds,
            _ => 1.0,
        };
        let released = self.waiting.scaled(share as f32);
        self.waiting = if share < 1.0 { released.inverse().then(self.waiting) } else { Travel::default() };
        self.released_time = self.waiting_time * share;
        self.waiting_time -= self.released_time;
        self.waiting_seconds *= 1.0 - share;
        released
    }

    /// Takes travel that has just been played, and returns as much of it as need not wait.
    fn add(&mut self, travel: Travel, time: f64) -> Travel {
        if self.is_interpolated() && self.is_on_idle_clock {
            (self.waiting, self.waiting_time) = (self.waiting.then(travel), self.waiting_time + time);
            return Travel::default();
        }
        self.released_time += time;
        travel
    }
}

impl Dancer {
    /// Begins a tick or a frame, and hands over the waiting travel that is due. `clock` is the one that drives it.
    pub(super) fn pace_root_motion(
        &mut self,
        id: DancerId,
        [tick, clock]: [ClockMode; 2],
        delta: f64,
        backend: &mut impl Backend,
        effects: &mut Vec<Effect>,
    ) {
        let is_in_world = self.surroundings.is_avatar_in_world && backend.is_avatar_current(id);
        let Some(to_skeleton) = self.asset().filter(|_| is_in_world).map(|asset| asset.rig().to_skeleton) else {
            return self.pacing = Pacing::default();
        };
        let travel = self.pacing.begin_tick(tick, clock, delta, backend.interpolation_fraction(id));
        if travel != Travel::default() {
            self.hand_over(id, travel, backend.skeleton_transform(id) * to_skeleton, effects);
        }
    }

    /// Turns the travel just played into root motion. The node moves only after the pose is written, so `skeleton` is
    /// advanced to where it will be then.
    pub(super) fn apply_root_motion(
        &mut self,
        id: DancerId,
        binding: &mut Binding,
        skeleton: &mut Option<Affine3A>,
        effects: &mut Vec<Effect>,
    ) {
        let travel = binding.take_travel(&mut self.playback).scaled(self.settings.influence);
        let time = self.playback.take_travel_seconds();
        let Some(skeleton) = skeleton else { return };
        let travel = self.pacing.add(travel, time);
        if let Some(step) = self.hand_over(id, travel, *skeleton * binding.asset.rig().to_skeleton, effects) {
            *skeleton = step.apply(*skeleton);
        }
    }

    /// Returns the step if the node is to take it.
    fn hand_over(
        &mut self,
        id: DancerId,
        travel: Travel,
        to_world: Affine3A,
        effects: &mut Vec<Effect>,
    ) -> Option<RootStep> {
        // A mirrored avatar turns the other way.
        let up = to_world.matrix3.y_axis.normalize_or(Vec3A::Y) * to_world.matrix3.determinant().signum();
        let step = RootStep {
            translation: to_world.transform_vector3a(travel.translation).into(),
            rotation: Quat::from_scaled_axis((up * travel.yaw).into()),
            pivot: to_world.translation.into(),
        };
        if travel == Travel::default() || !step.translation.is_finite() || !step.rotation.is_finite() {
            return None;
        }
        if self.settings.root_motion != RootMotionMode::Move {
            self.travelled.add(&step);
            return None;
        }
        effects.push(Effect::Move(id, step));
        Some(step)
    }
}
