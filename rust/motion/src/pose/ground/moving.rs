//! Tracks the ground under the feet tick by tick, while the dancer and the ground move relative to each other.

use glam::{Affine3A, Quat, Vec3A, Vec3Swizzles};

use super::hold::{Hold, Step, is_planted};
use super::probe::{Footing, Prober, clearance_of};
use super::probe_cache::ProbeCache;
use super::{Lift, Terrain};

/// After this many ticks with nothing moving, probing the whole window is worth it again.
const CALM_TICKS: u32 = 20;
/// How far ahead a foot looks for a step: long enough for it to rise by a stair's height.
const FORESIGHT_SECONDS: f64 = 0.11;
/// In leg lengths: how far the end of a held foot may move before the ground under it is probed again.
const HELD_TOLERANCE: f32 = 0.15;

pub struct MovingGround {
    pub footing: Footing,
    /// The transform that the physics body under each foot had when it was probed.
    bodies: [Option<Affine3A>; 2],
    /// The lift that each foot is about to need, for a step in its way.
    needs: [Option<f32>; 2],
    /// How far the ground has moved and the clip's time has advanced lately, with older ticks counting for less.
    travel: (Vec3A, f32),
    time: f64,
    calm_ticks: u32,
    /// `None` if feet are not held. With them is the time that they were last updated for.
    holds: Option<([Hold; 2], f64)>,
}

impl MovingGround {
    pub fn new(footing: Footing, time: f64, holds_feet: bool) -> Self {
        let holds = holds_feet.then(|| (Default::default(), time));
        Self { footing, bodies: [None; 2], needs: [None; 2], travel: (Vec3A::ZERO, 0.0), time, calm_ticks: 0, holds }
    }

    pub fn is_calm(&self) -> bool {
        self.calm_ticks >= CALM_TICKS
    }

    pub fn tick(&mut self, time: f64, length: f64, tick: usize, prober: &mut Prober, terrain: &mut impl Terrain) {
        // A toe that would just clip a riser takes that step only if the foot has seen it coming, and so has risen in time.
        let is_climbing =
            |side: usize| self.needs[side].is_some() || self.footing.feet[side].is_stepping_up(1, prober.leg);
        prober.rolls = self.holds.is_some().then(|| [0, 1].map(is_climbing));
        let carried = self.carried(|body| terrain.transform_of(body));
        let moved = [0, 1].map(|side| Some(carried.feet[side].contact?.point - self.footing.feet[side].contact?.point));
        let passed = (time - std::mem::replace(&mut self.time, time)) as f32;
        if let Some(moved) = moved[0].or(moved[1]).filter(|_| passed.abs() < 0.25) {
            self.travel = (0.9 * self.travel.0 + moved, 0.9 * self.travel.1 + passed);
        }
        self.calm_ticks =
            if moved.iter().flatten().all(|moved| moved.length() < 1e-5) { self.calm_ticks + 1 } else { 0 };

        // The feet are probed on alternate ticks. Out of its turn, a foot that has hardly moved keeps its contact.
        // So does one that is held, or its toe would climb the next stair as the foot rolls.
        let tolerance = [0, 1].map(|side| match side == tick % 2 {
            _ if self.is_held(side) => HELD_TOLERANCE * prober.leg,
            true => 0.0,
            false => 0.005 + carried.feet[side].clearance,
        });
        self.footing = prober.probe(time, Some(&carried), tolerance, terrain);
        self.bodies = self.footing.feet.map(|foot| foot.contact.and_then(|hit| terrain.transform_of(hit.body)));

        let (side, (travelled, seconds)) = (tick % 2, self.travel);
        let foresight = FORESIGHT_SECONDS.copysign(seconds.into());
        self.needs[side] = None;
        if seconds.abs() > 1e-3 && length > 0.0 {
            let (later, drift) = ((time + foresight).rem_euclid(length), travelled * (foresight as f32 / seconds));
            let foot = prober.feet_at(later)[side];
            let clearance = self.footing.feet[side].clearance.min(clearance_of(prober.soles_of(foot, side)));
            if !(self.is_held(side) && is_planted(clearance, prober.leg)) {
                self.needs[side] = prober.need_at(foot, &self.footing.feet[side], side, drift, terrain);
            }
        }
    }

    /// The lift at a time between ticks, when each contact moves with the physics body that it is on.
    pub fn lift(
        &mut self,
        time: f64,
        prober: &mut Prober,
        cache: &ProbeCache,
        transform_of: impl Fn(i64) -> Option<Affine3A>,
    ) -> Lift {
        let (mut footing, feet) = (self.carried(&transform_of), prober.feet_at(time));
        self.hold(time, feet, prober, transform_of);
        prober.refit(&mut footing, feet);
        let mut lift = cache.lift_of(&footing);
        lift.shifts = prober.shifts.map(Vec3Swizzles::xz);
        for (side, foot) in lift.feet.iter_mut().enumerate() {
            let has_landed = self.is_held(side) && is_planted(footing.feet[side].clearance, prober.leg);
            if let Some(need) = self.needs[side].filter(|_| !has_landed) {
                *foot = foot.max(need);
            }
        }
        lift
    }

    fn is_held(&self, side: usize) -> bool {
        self.holds.as_ref().is_some_and(|(holds, _)| holds[side].is_firm())
    }

    fn hold(
        &mut self,
        time: f64,
        feet: [(Vec3A, Quat); 2],
        prober: &mut Prober,
        transform_of: impl Fn(i64) -> Option<Affine3A>,
    ) {
        let Some((holds, last_time)) = &mut self.holds else { return };
        // A clip that has looped goes on from about where it was.
        let seconds = Some((time - std::mem::replace(last_time, time)) as f32).filter(|seconds| seconds.abs() < 0.25);
        let ground_velocity = if self.travel.1.abs() > 1e-3 { self.travel.0 / self.travel.1 } else { Vec3A::ZERO };
        for (side, hold) in holds.iter_mut().enumerate() {
            let ground = self.footing.feet[side].contact.and_then(|hit| Some((hit.body, transform_of(hit.body)?)));
            let soles = prober.soles_of(feet[side], side);
            hold.update(&Step { soles, ground, ground_velocity, seconds: seconds.unwrap_or(0.0) }, prober.leg);
            prober.shifts[side] = hold.shift;
        }
    }

    fn carried(&self, transform_of: impl Fn(i64) -> Option<Affine3A>) -> Footing {
        let mut footing = self.footing;
        for (foot, then) in footing.feet.iter_mut().zip(self.bodies) {
            if let Some((now, then)) = foot.contact.and_then(|hit| transform_of(hit.body)).zip(then) {
                foot.carry(now * then.inverse());
            }
        }
        footing
    }
}
