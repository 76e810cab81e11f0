//! Finds what is under a dancer's feet at one time.

use glam::{Affine3A, Quat, Vec2, Vec3A, Vec3Swizzles};

use super::lookahead::Lookahead;
use super::{Hit, Terrain};
use crate::avatar::estimated_sole;
use crate::humanoid::Side;
use crate::math::tilt_onto;
use crate::pose::Retargeter;

/// Steeper than 55°, a surface is a wall.
const MIN_UPWARD: f32 = 0.57;
/// A sole tilts by 30° at most.
const STEEPEST_SOLE: f32 = 0.577;
// These are in leg lengths.
const MAX_ROLL: f32 = 0.02;
const LOWEST_STEP: f32 = 0.04;
const HIGHEST_STEP: f32 = 0.6;
const WIDEST_SPLIT: f32 = 0.8;
const HEADROOM: f32 = 1.7;
const STRIDE: f32 = 0.4;

/// How far from the dancer's own floor the ground is sought, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach {
    pub above: f32,
    pub below: f32,
}

impl Default for Reach {
    fn default() -> Self {
        Self { above: 2.0, below: 2.0 }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Footing {
    pub feet: [Foothold; 2],
    /// The height of the ground under low hips, and a weight from 0 to 1 for resting on that rather than on the feet.
    pub seat: (f32, f32),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Foothold {
    /// The ankle's position on flat ground.
    pub ankle: Vec3A,
    /// How far the dance itself lifts the sole.
    pub clearance: f32,
    /// The lift that puts the foot on the ground.
    pub height: f32,
    pub slope: Vec2,
    pub contact: Option<Hit>,
    soles: [Vec3A; 2],
    hits: [Option<Hit>; 2],
    /// The ray under the heel, kept for `still_holds` to repeat: its top, its bottom, and the height that it hit.
    heel_cast: (f32, f32, Option<f32>),
}

impl Foothold {
    fn on(hits: [Option<Hit>; 2], ankle: Vec3A, soles: [Vec3A; 2]) -> Self {
        let flat = |point: Vec3A| Vec2::new(point.x, point.z);
        let slopes = hits.iter().flatten().map(|hit| -flat(hit.normal) / hit.normal.y);
        let slope = slopes.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default();
        // The engine's rounding must not tilt a foot or bend a straight leg on a flat floor.
        let slope = if slope.length() > 1e-3 { slope.clamp_length_max(STEEPEST_SOLE) } else { Vec2::ZERO };
        // The higher of heel and toe carries the foot, less what the dance lifts that end by.
        let (tilt, lowest) = (tilt_onto(slope), clearance_of(soles));
        let supports = hits.into_iter().zip(soles).filter_map(|(hit, sole)| {
            let (hit, tilted) = (hit?, ankle + tilt * (sole - ankle));
            let surface = hit.point.y - flat(hit.normal).dot(flat(tilted - hit.point)) / hit.normal.y;
            Some((surface - (tilted.y - lowest), hit))
        });
        let support = supports.max_by(|a, b| a.0.total_cmp(&b.0));
        let height = support.map(|support| support.0).filter(|height| height.abs() > 2e-4).unwrap_or(0.0);
        let contact = support.map(|support| support.1);
        Self { ankle, clearance: lowest.max(0.0), height, slope, contact, soles, hits, heel_cast: Default::default() }
    }

    /// Whether one end, 0 for the heel and 1 for the toe, is over a higher step than the other.
    pub fn is_stepping_up(&self, end: usize, leg: f32) -> bool {
        let Some((own, other)) = self.hits[end].zip(self.hits[1 - end]) else { return false };
        own.point.y - other.point.y - self.slope.dot((own.point - other.point).xz()) > LOWEST_STEP * leg
    }

    /// Moves the foothold with the ground that it is on.
    pub fn carry(&mut self, movement: Affine3A) {
        let Some(hit) = &mut self.contact else { return };
        let moved = movement.transform_point3a(hit.point) - hit.point;
        if moved.is_finite() {
            hit.point += moved;
            for hit in self.hits.iter_mut().flatten() {
                hit.point += moved;
            }
            self.height += moved.y;
            self.soles = self.soles.map(|sole| sole + moved.with_y(0.0));
            self.ankle += moved.with_y(0.0);
        }
    }
}

/// The height of the lower of a heel and a toe.
pub fn clearance_of([heel, toe]: [Vec3A; 2]) -> f32 {
    heel.y.min(toe.y)
}

pub struct Prober {
    pub lookahead: Lookahead,
    /// From each ankle to the heel and the toe.
    soles: [[Vec3A; 2]; 2],
    /// How far each foot is held from where the clip has it.
    pub shifts: [Vec3A; 2],
    /// For each foot, whether a raised toe is probed where it will come down. `None` while feet are not held.
    pub rolls: Option<[bool; 2]>,
    pub leg: f32,
    reach: Reach,
}

impl Prober {
    pub fn new(lookahead: Lookahead, retargeter: &Retargeter, reach: Reach) -> Self {
        let soles = Side::BOTH.map(|side| {
            let sole = &retargeter.shape().soles[side as usize];
            if retargeter.options().keep_contacts {
                [sole.heel, sole.toe]
            } else {
                estimated_sole(retargeter.rig(), side)
            }
        });
        Self { lookahead, soles, shifts: Default::default(), rolls: None, leg: retargeter.rig().leg_length(), reach }
    }

    /// Each of the clip's ankles at a time, with its foot's rotation.
    pub fn feet_at(&mut self, time: f64) -> [(Vec3A, Quat); 2] {
        self.lookahead.stance_at(time).1
    }

    /// The heel and the toe of a foot.
    pub fn soles_of(&self, (ankle, rotation): (Vec3A, Quat), side: usize) -> [Vec3A; 2] {
        self.soles[side].map(|sole| ankle + rotation * sole)
    }

    /// Ends the holding of feet.
    pub fn let_go(&mut self) {
        (self.shifts, self.rolls) = Default::default();
    }

    /// The points to cast under, for a heel and a toe.
    fn cast_points(&self, [heel, toe]: [Vec3A; 2], rolls: bool) -> [Vec3A; 2] {
        let (direction, length) = (toe - heel).with_y(0.0).normalize_and_length();
        let roll = (heel.distance(toe) - length).min(MAX_ROLL * self.leg);
        [heel, if rolls && toe.y > heel.y { toe + direction * roll } else { toe }]
    }

    fn shifted(&self, feet: [(Vec3A, Quat); 2]) -> [(Vec3A, Quat); 2] {
        [0, 1].map(|side| (feet[side].0 + self.shifts[side], feet[side].1))
    }

    /// Finds the ground under both feet at a time. `near` is a probe of a time close by, whose result is reused for a
    /// foot that has moved by less than its `tolerance`.
    pub fn probe(
        &mut self,
        time: f64,
        near: Option<&Footing>,
        tolerance: [f32; 2],
        terrain: &mut impl Terrain,
    ) -> Footing {
        let (hips, feet) = self.lookahead.stance_at(time);
        let feet = self.shifted(feet);
        let level = near.map_or_else(
            || self.level_at(feet[0].0.midpoint(feet[1].0), terrain),
            |near| 0.5 * (near.feet[0].height + near.feet[1].height),
        );
        let step = HIGHEST_STEP * self.leg;

        let mut footing = Footing::default();
        for (side, (ankle, rotation)) in feet.into_iter().enumerate() {
            let (soles, before) =
                (self.soles[side].map(|sole| ankle + rotation * sole), near.map(|near| near.feet[side]));
            footing.feet[side] = match before {
                Some(before) if (0..2).all(|end| before.soles[end].distance(soles[end]) < tolerance[side]) => before,
                _ => {
                    let had_ground = before.is_none_or(|before| before.contact.is_some());
                    self.foothold(side, (ankle, soles), (level + step, level - step), had_ground, terrain)
                }
            };
        }

        // A foot over a hole or a ledge, or too far above or below the other foot, takes the other's height.
        let [left, right] = footing.feet.map(|foot| foot.contact.map(|_| foot.height));
        let before = near.map_or([level; 2], |near| near.feet.map(|foot| foot.height));
        let kept = match (left, right) {
            (Some(left), Some(right)) if (left - right).abs() <= WIDEST_SPLIT * self.leg => None,
            (Some(left), Some(right)) => {
                Some(if (left - before[0]).abs() < (right - before[1]).abs() { (left, 1..2) } else { (right, 0..1) })
            }
            (Some(left), None) => Some((left, 1..2)),
            (None, Some(right)) => Some((right, 0..1)),
            (None, None) => Some((self.below_both(&footing, level, terrain), 0..2)),
        };
        if let Some((height, feet)) = kept {
            for foot in &mut footing.feet[feet] {
                (foot.height, foot.slope, foot.contact) = (height, Vec2::ZERO, None);
            }
        }

        let sitting = ((0.5 - hips.y / self.leg) / 0.25).clamp(0.0, 1.0);
        let seat = (sitting > 0.0).then(|| self.cast(hips, (level + step, level - step), terrain)).flatten();
        footing.seat = seat.map_or((0.0, 0.0), |hit| (hit.point.y, sitting));
        footing
    }

    /// The lift that a foot will need where it is going, by when the ground will have moved by `drift`.
    /// `None` for a foot that will be where it is now.
    pub fn need_at(
        &self,
        (ankle, rotation): (Vec3A, Quat),
        now: &Foothold,
        side: usize,
        drift: Vec3A,
        terrain: &mut impl Terrain,
    ) -> Option<f32> {
        let ankle = ankle + self.shifts[side];
        let way = (ankle - drift - now.ankle).with_y(0.0);
        let soles = self.cast_points(self.soles_of((ankle - drift, rotation), side), self.rolls.is_some());
        if way.length() <= 0.02 * self.leg {
            return None;
        }
        // The trailing end matters only while the foot is across an edge, which that end has yet to pass.
        let leading = usize::from((soles[1] - soles[0]).dot(way) > 0.0);
        let is_across = now.is_stepping_up(leading, self.leg);
        let need_of = |end: usize| {
            let (point, top) = (soles[end], now.height + HIGHEST_STEP * self.leg);
            let hit = self.cast(point, (top, now.height), terrain)?;
            // A slope rises slowly enough to be followed, and so does a foot that rolls on a step which it has reached.
            let reached = now.hits[end].filter(|_| self.rolls.is_some()).map_or(f32::MIN, |hit| hit.point.y);
            let expected = (now.height + now.slope.dot((point - now.ankle).xz())).max(reached);
            (hit.point.y - expected > LOWEST_STEP * self.leg).then_some(hit.point.y - (point.y + drift.y).max(0.0))
        };
        let ends = [Some(leading), (is_across && self.rolls.is_some()).then_some(1 - leading)];
        ends.into_iter().flatten().filter_map(need_of).reduce(f32::max)
    }

    /// Whether the ray under a foot's heel still hits at the same height.
    pub fn still_holds(&self, footing: &Footing, side: usize, terrain: &mut impl Terrain) -> bool {
        let Foothold { soles, heel_cast: (top, bottom, found), .. } = footing.feet[side];
        let now = self.cast(soles[0], (top, bottom), terrain).map(|hit| hit.point.y);
        now.zip(found).map_or(now == found, |(now, found)| (now - found).abs() < 1e-3)
    }

    fn foothold(
        &self,
        side: usize,
        (ankle, soles): (Vec3A, [Vec3A; 2]),
        span: (f32, f32),
        had_ground: bool,
        terrain: &mut impl Terrain,
    ) -> Foothold {
        let mut hits = self
            .cast_points(soles, self.rolls.is_some_and(|rolls| rolls[side]))
            .map(|sole| self.cast(sole, span, terrain));
        let heel_cast = (span.0, span.1, hits[0].map(|hit| hit.point.y));
        if had_ground && hits.iter().all(Option::is_none) {
            hits[0] = self.sweep(soles[0].midpoint(soles[1]), span, terrain);
        }
        Foothold { heel_cast, ..Foothold::on(hits, ankle, soles) }
    }

    /// Fits the clip's feet to the surfaces that a recent probe found.
    pub fn refit(&self, footing: &mut Footing, feet: [(Vec3A, Quat); 2]) {
        let feet = self.shifted(feet).into_iter().zip(self.soles);
        for (foot, ((ankle, rotation), soles)) in
            footing.feet.iter_mut().zip(feet).filter(|(foot, _)| foot.contact.is_some())
        {
            *foot = Foothold::on(foot.hits, ankle, soles.map(|sole| ankle + rotation * sole));
        }
    }

    fn within_reach(&self, (top, bottom): (f32, f32)) -> Option<(f32, f32)> {
        // The margin finds a floor that is exactly at a reach of zero.
        Some((top.min(self.reach.above + 1e-3), bottom.max(-self.reach.below - 1e-3)))
            .filter(|(top, bottom)| top > bottom)
    }

    fn cast(&self, at: Vec3A, span: (f32, f32), terrain: &mut impl Terrain) -> Option<Hit> {
        let (top, bottom) = self.within_reach(span)?;
        terrain.ray(at.with_y(top), bottom).filter(|hit| hit.normal.y > MIN_UPWARD)
    }

    /// Casts a sphere, for a gap that both rays fell through.
    /// That is inexact, so a ray just past its contact refines it.
    fn sweep(&self, at: Vec3A, span: (f32, f32), terrain: &mut impl Terrain) -> Option<Hit> {
        let (top, bottom) = self.within_reach(span)?;
        let contact = terrain.sphere(at.with_y(top), bottom)?.point;
        self.cast(contact + (contact - at).with_y(0.0).normalize_or_zero() * 2e-3, span, terrain)
    }

    /// The height for feet that both found no ground: whatever is further down, or else the dancer's own floor.
    fn below_both(&self, footing: &Footing, level: f32, terrain: &mut impl Terrain) -> f32 {
        let between = footing.feet[0].ankle.midpoint(footing.feet[1].ankle);
        self.cast(between, (level, f32::MIN), terrain).map_or(0.0, |hit| hit.point.y)
    }

    /// The height of the floor at a point.
    /// Of several floors, it picks the one reached by walking there from the origin.
    fn level_at(&self, point: Vec3A, terrain: &mut impl Terrain) -> f32 {
        const MAX_STRIDES: f32 = 48.0;
        let step = HIGHEST_STEP * self.leg;
        let top_floor = |at: Vec3A, terrain: &mut _| {
            let mut height_below = |top: f32| self.cast(at, (top, f32::MIN), terrain).map(|hit| hit.point.y);
            let mut floor = height_below(f32::MAX)?;
            // A surface that the dancer can stand upright under is a bridge or a roof, and is skipped.
            while floor > step
                && let Some(lower) = height_below((floor - HEADROOM * self.leg).max(step).min(floor - 0.01))
                    .filter(|lower| floor - lower > HEADROOM * self.leg)
            {
                floor = lower;
            }
            Some(floor)
        };
        let Some(mut level) = top_floor(Vec3A::ZERO, terrain) else { return top_floor(point, terrain).unwrap_or(0.0) };
        let strides = (point.with_y(0.0).length() / (STRIDE * self.leg)).ceil().min(MAX_STRIDES);
        for stride in 1..=strides as u32 {
            let hit = self.cast(point * (stride as f32 / strides), (level + step, level - step), terrain);
            level = hit.map_or(level, |hit| hit.point.y);
        }
        level
    }
}
