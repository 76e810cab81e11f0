//! The probes under a clip's frames around the present, and the lift that follows from them.

use glam::Vec3;

use super::probe::{Footing, Prober};
use super::{Lift, Terrain};
use crate::FRAMES_PER_SECOND;

/// A frame's lift depends on this many frames each way.
const WINDOW: i64 = 6;
/// Enough for the window, its margins, and the whole of a walk cycle.
const SLOTS: usize = 48;
/// The most that the lift changes from one frame to the next, in metres. A 15 cm step takes under three frames.
const RISE: f32 = 1.9 / FRAMES_PER_SECOND as f32;
/// A foot that moves less than this between two frames is planted, in metres.
const STILL: f32 = 3e-3;

pub struct ProbeCache {
    /// These three are read on every frame, so they are stored apart from the bulky `footings`.
    frames: [Option<u32>; SLOTS],
    lifts: [Option<Lift>; SLOTS],
    levels: [Levels; SLOTS],
    footings: Box<[Footing; SLOTS]>,
    /// The arguments of the last `cover`. A clip has fewer frames than there are ticks, so they often repeat.
    covered: Option<(i64, i64)>,
    last_frame: i64,
    leg: f32,
}

/// What smoothing needs of a footing.
#[derive(Clone, Copy, Default)]
struct Levels {
    ankles: [Vec3; 2],
    wanted: [f32; 2],
    /// The least lift at which each foot clears the ground, and the most at which it has landed.
    clearing: [f32; 2],
    landing: [f32; 2],
    seat: (f32, f32),
}

impl ProbeCache {
    pub fn new(last_frame: i64, leg: f32) -> Self {
        let footings = Box::new([Footing::default(); SLOTS]);
        Self {
            frames: [None; SLOTS],
            lifts: [None; SLOTS],
            levels: [Levels::default(); SLOTS],
            footings,
            covered: None,
            last_frame: last_frame.min(u32::MAX.into()),
            leg,
        }
    }

    pub fn clear(&mut self) {
        self.frames.fill(None);
        self.covered = None;
    }

    fn slot(&self, frame: i64) -> Option<usize> {
        let frame = frame.clamp(0, self.last_frame);
        Some(frame as usize % SLOTS).filter(|&slot| self.frames[slot] == Some(frame as u32))
    }

    pub fn footing(&self, frame: i64) -> Option<&Footing> {
        self.slot(frame).map(|slot| &self.footings[slot])
    }

    /// Makes the probes that are missing for the lift within `margin` frames of `now`, working outward from it.
    pub fn cover(&mut self, now: i64, margin: i64, prober: &mut Prober, terrain: &mut impl Terrain) {
        let now = now.min(self.last_frame);
        if self.covered.replace((now, margin)) == Some((now, margin)) {
            return;
        }
        let outward = (0..=WINDOW + margin + 1).flat_map(|distance| [(now + distance, -1), (now - distance, 1)]);
        for (frame, inward) in outward {
            if self.slot(frame).is_none() {
                let near = self.footing(frame + inward);
                let footing = prober.probe(frame as f64 / FRAMES_PER_SECOND, near, [1e-3; 2], terrain);
                let slot = frame as usize % SLOTS;
                self.levels[slot] = Levels {
                    ankles: footing.feet.map(|foot| foot.ankle.into()),
                    wanted: [0, 1].map(|side| self.wanted(&footing, side)),
                    clearing: footing.feet.map(|foot| foot.height - foot.clearance),
                    landing: footing.feet.map(|foot| foot.height + foot.clearance),
                    seat: footing.seat,
                };
                (self.frames[slot], self.lifts[slot], self.footings[slot]) = (Some(frame as u32), None, footing);
            }
        }
    }

    /// Does the arithmetic that the next `cover` and `lift` will need, if the clip goes on forward from `now`.
    pub fn work_ahead(&mut self, now: i64, prober: &mut Prober) {
        let Some((covered, margin)) = self.covered else { return };
        self.lift_at((now + 2).min(self.last_frame));
        prober.lookahead.sample_ahead((covered + WINDOW + margin + 2) as f64 / FRAMES_PER_SECOND);
    }

    /// The lift at a fractional frame. `None` until the frames around it have been probed.
    pub fn lift(&mut self, frame: f32) -> Option<Lift> {
        let [from, to] = [0, 1].map(|next| self.lift_at((frame as i64 + next).min(self.last_frame)));
        Some(from?.lerp(&to?, frame.fract()))
    }

    fn lift_at(&mut self, frame: i64) -> Option<Lift> {
        let slot = self.slot(frame)?;
        if let Some(lift) = self.lifts[slot] {
            return Some(lift);
        }
        let mut window = [&self.levels[slot]; 2 * WINDOW as usize + 1];
        for (levels, distance) in window.iter_mut().zip(-WINDOW..) {
            *levels = &self.levels[self.slot(frame + distance)?];
        }
        let lift = Lift { slopes: self.lift_of(&self.footings[slot]).slopes, ..smoothed(&window) };
        self.lifts[slot] = Some(lift);
        Some(lift)
    }

    /// The lift from a single probe, with no smoothing.
    pub fn lift_of(&self, footing: &Footing) -> Lift {
        let feet =
            [0, 1].map(|side| self.wanted(footing, side).max(footing.feet[side].height - footing.feet[side].clearance));
        let slopes = footing.feet.map(|foot| foot.slope * (1.0 - foot.clearance / (0.15 * self.leg)).max(0.0));
        Lift { body: body(feet, footing.seat), feet, slopes, ..Lift::default() }
    }

    /// The ground height that a foot follows. A kicking foot takes the standing foot's, whatever it passes over.
    fn wanted(&self, footing: &Footing, side: usize) -> f32 {
        let [own, other] = [side, 1 - side].map(|side| &footing.feet[side]);
        let kicking = ((own.clearance - other.clearance) / self.leg - 0.15) / 0.3;
        own.height + (other.height - own.height) * kicking.clamp(0.0, 1.0)
    }
}

/// The heights for the frame in the middle of the window.
fn smoothed(window: &[&Levels; 2 * WINDOW as usize + 1]) -> Lift {
    let distance_of = |index: usize| (index as i64 - WINDOW).abs() as f32;
    let (mut wanted, mut seat) = ([0.0; 2], (0.0, 0.0));
    for (index, levels) in window.iter().enumerate().filter(|(index, _)| distance_of(*index) < 4.0) {
        let weight = (4.0 - distance_of(index)) / 16.0;
        wanted = [0, 1].map(|side| wanted[side] + levels.wanted[side] * weight);
        seat = (seat.0 + levels.seat.0 * levels.seat.1 * weight, seat.1 + levels.seat.1 * weight);
    }
    let feet = [0, 1].map(|side| {
        // Each bound is a cone about each frame, so the result changes by no more than `RISE` between frames.
        let (mut clearing, mut landing, mut standing) = (f32::MIN, f32::MAX, f32::MAX);
        let mut has_stayed = false;
        for (index, levels) in window.iter().enumerate() {
            let slack = RISE * distance_of(index);
            clearing = clearing.max(levels.clearing[side] - slack);
            landing = landing.min(levels.landing[side] + slack);
            // At a clip's ends the window repeats one frame, which says nothing of the foot.
            let next = window.get(index + 1).filter(|next| !std::ptr::eq(**next, *levels));
            let stays =
                next.is_some_and(|next| next.ankles[side].distance_squared(levels.ankles[side]) < STILL * STILL);
            if stays || has_stayed {
                standing = standing.min(levels.landing[side] + slack);
            }
            has_stayed = stays;
        }
        // Where they conflict, a planted foot's place counts for more than a moving foot's clearance.
        wanted[side].min(landing).max(clearing).min(standing)
    });
    Lift { body: body(feet, (seat.0 / seat.1.max(1e-6), seat.1)), feet, ..Lift::default() }
}

/// The body's lift. It follows the lower foot, so that both feet reach the ground, or the seat when sitting.
fn body(feet: [f32; 2], (seat, share): (f32, f32)) -> f32 {
    let standing = feet[0].min(feet[1]);
    standing + (seat - standing) * share
}
