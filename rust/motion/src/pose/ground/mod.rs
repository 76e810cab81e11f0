//! Feet on real ground. Only the terrain's height is added to the dance, so its own lifts and jumps stay crisp.
//!
//! The clip is known in advance, so the ground is probed under each of its frames, a little before and after the
//! present, and the lift is a function of those probes alone. That needs no easing, and so is the same at any frame
//! rate and after any seek. While the dancer and the ground move relative to each other the probes go stale, so the
//! feet follow what is under them at each tick, and a planted one is held in place. The underlying pose is not
//! known in advance, so its feet always work in that way.
//!
//! Everything here is in the dancer's space.

mod apply;
mod hold;
mod lookahead;
mod moving;
mod probe;
mod probe_cache;
mod terrain;

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3A};

pub use apply::FootPlace;
pub(super) use apply::{apply, foot_places};
pub use probe::Reach;
pub use terrain::{Hit, Terrain};

use super::Retargeter;
use super::body::Body;
use crate::FRAMES_PER_SECOND;
use crate::clip::{Clip, frame_at};
use lookahead::Lookahead;
use moving::MovingGround;
use probe::Prober;
use probe_cache::ProbeCache;

/// Metres per second that the lift may change by: just under 3 cm a frame at 72 fps.
const MAX_LIFT_SPEED: f32 = 2.05;

/// What the terrain adds to a pose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lift {
    pub body: f32,
    pub feet: [f32; 2],
    /// The rise per metre along X and Z that each sole takes on.
    pub slopes: [Vec2; 2],
    /// How far along X and Z each foot is held back.
    pub shifts: [Vec2; 2],
}

impl Lift {
    /// Adds a weighted lift to a blend. The body and each foot have their own weight.
    pub fn add(&mut self, other: &Self, body: f32, feet: [f32; 2]) {
        self.body += other.body * body;
        for (foot, share) in feet.into_iter().enumerate() {
            self.feet[foot] += other.feet[foot] * share;
            self.slopes[foot] += other.slopes[foot] * share;
            self.shifts[foot] += other.shifts[foot] * share;
        }
    }

    fn lerp(&self, other: &Self, share: f32) -> Self {
        let between = |a: f32, b: f32| a + (b - a) * share;
        Self {
            body: between(self.body, other.body),
            feet: [0, 1].map(|foot| between(self.feet[foot], other.feet[foot])),
            slopes: [0, 1].map(|foot| self.slopes[foot] + (other.slopes[foot] - self.slopes[foot]) * share),
            shifts: [0, 1].map(|foot| self.shifts[foot].lerp(other.shifts[foot], share)),
        }
    }

    fn approach(&mut self, target: &Self, most: f32) {
        let step = |own: &mut f32, target: f32, most: f32| *own = target.clamp(*own - most, *own + most);
        // The body also moves to keep a held foot in reach, which takes some of its speed.
        step(&mut self.body, target.body, if self.shifts == [Vec2::ZERO; 2] { most } else { 0.8 * most });
        for foot in 0..2 {
            step(&mut self.feet[foot], target.feet[foot], most);
            self.slopes[foot] = self.slopes[foot].move_towards(target.slopes[foot], 8.0 * most);
            self.shifts[foot] = self.shifts[foot].move_towards(target.shifts[foot], 0.3 * most);
        }
    }
}

pub struct Ground {
    prober: Prober,
    cache: ProbeCache,
    moving: Option<MovingGround>,
    /// The physics body underfoot, and its transform when the plan was probed.
    anchor: Option<(i64, Affine3A)>,
    shown: Lift,
    /// `None` for the underlying pose.
    length: Option<f64>,
    holds_feet: bool,
    /// The next lift is taken at once, without easing.
    snaps: bool,
    /// The next probe starts afresh. Colliders that were added in this frame may not have been found yet.
    is_stale: bool,
    ticks: usize,
}

impl Ground {
    /// With no clip, it follows the bodies that it is given to `observe`. `lift` is used until the first probe.
    pub fn new(clip: Option<&Arc<Clip>>, retargeter: &Arc<Retargeter>, reach: Reach, lift: Lift) -> Self {
        let (rig, length) = (retargeter.rig(), clip.map(|clip| clip.length()));
        Self {
            prober: Prober::new(Lookahead::new(clip, retargeter), retargeter, reach),
            cache: ProbeCache::new((length.unwrap_or(0.0) * FRAMES_PER_SECOND).ceil() as i64, rig.leg_length()),
            moving: None,
            anchor: None,
            shown: lift,
            length,
            holds_feet: retargeter.options().keep_contacts,
            snaps: true,
            is_stale: true,
            ticks: 0,
        }
    }

    pub(super) fn observe(&mut self, time: f64, body: &Body) {
        self.prober.lookahead.observe(time, body);
    }

    /// Makes the next probe discard all earlier results.
    pub fn invalidate(&mut self) {
        self.is_stale = true;
    }

    /// Probes for the frames up to `horizon` seconds from now. It is called in each physics tick.
    pub fn probe(&mut self, time: f64, horizon: f64, terrain: &mut impl Terrain) {
        if std::mem::take(&mut self.is_stale) {
            self.cache.clear();
            (self.moving, self.anchor, self.snaps) = (None, None, true);
            self.prober.let_go();
            terrain.refresh();
        }
        let frame = frame_at(time);
        self.ticks += 1;
        // To notice colliders that appear or vanish, one heel's ray is also cast again on every other tick.
        let probed = self.cache.footing(frame as i64).copied().filter(|_| self.moving.is_none());
        let has_moved =
            |(body, then): (i64, Affine3A)| terrain.transform_of(body).is_none_or(|now| !now.abs_diff_eq(then, 1e-3));
        let has_moved = self.anchor.is_some_and(has_moved);
        let moved = probed.filter(|footing| {
            has_moved
                || (self.ticks.is_multiple_of(2) && !self.prober.still_holds(footing, self.ticks / 2 % 2, terrain))
        });
        if let Some(footing) = moved {
            (self.moving, self.anchor) = (Some(MovingGround::new(footing, time, self.holds_feet)), None);
        }

        if self.length.is_none() && self.moving.is_none() {
            let footing = self.prober.probe(time, None, [0.0; 2], terrain);
            self.moving = Some(MovingGround::new(footing, time, self.holds_feet));
        }

        if let Some(moving) = &mut self.moving {
            moving.tick(time, self.length.unwrap_or(f64::MAX), self.ticks, &mut self.prober, terrain);
            if !moving.is_calm() || self.length.is_none() {
                return;
            }
            self.cache.clear();
            self.moving = None;
            self.prober.let_go();
        }
        // A horizon of more than 16 frames means that the clip is being scrubbed and not played.
        let margin = (horizon * FRAMES_PER_SECOND).ceil().clamp(1.0, 16.0) as i64;
        self.cache.cover(frame as i64, margin, &mut self.prober, terrain);
        let body = self
            .cache
            .footing(frame as i64)
            .and_then(|footing| footing.feet.iter().find_map(|foot| Some(foot.contact?.body)));
        if body != self.anchor.map(|anchor| anchor.0) {
            self.anchor = body.and_then(|body| Some((body, terrain.transform_of(body)?)));
        }
    }

    /// Does what the next tick needs and takes no query. It is called with the pose, which may be on another thread.
    pub(super) fn work_ahead(&mut self, time: f64) {
        if self.moving.is_none() && !self.is_stale {
            self.cache.work_ahead(frame_at(time) as i64, &mut self.prober);
        }
    }

    /// The lift to show at `time`.
    /// `delta` is the seconds since the last call, and `has_jumped` is set after a seek or a teleport.
    pub fn lift(&mut self, time: f64, delta: f32, has_jumped: bool, terrain: &mut impl Terrain) -> Lift {
        // After a loop the probes may be of another part of the clip.
        let is_probed = self.moving.is_some() || self.cache.lift(frame_at(time)).is_some();
        if has_jumped || !is_probed {
            let is_first = self.ticks == 0;
            self.is_stale = true;
            if terrain.can_cast_between_ticks() {
                self.probe(time, 0.0, terrain);
                self.is_stale = has_jumped || is_first;
            }
        }
        let transform_of = |body| terrain.transform_of(body);
        let target = match &mut self.moving {
            Some(moving) => Some(moving.lift(time, &mut self.prober, &self.cache, transform_of)),
            None => self.cache.lift(frame_at(time)),
        };
        match target {
            Some(target) if std::mem::take(&mut self.snaps) => self.shown = target,
            Some(target) => self.shown.approach(&target, MAX_LIFT_SPEED * delta.max(0.0)),
            // The last lift is kept until a tick has probed at this time.
            None => self.snaps = true,
        }
        self.shown
    }

    /// For the debug overlay: each foot's ankle with the lift added, and the hit that it stands on.
    pub fn contacts(&self, time: f64) -> impl Iterator<Item = (Vec3A, Option<Hit>)> {
        let footing = self.moving.as_ref().map(|moving| &moving.footing).or(self.cache.footing(frame_at(time) as i64));
        footing
            .into_iter()
            .flat_map(|footing| footing.feet.iter().zip(self.shown.feet))
            .map(|(foot, lift)| (foot.ankle + Vec3A::Y * lift, foot.contact))
    }
}
