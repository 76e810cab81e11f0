//! The probes under a clip's frames around the present, and the lift that follows from them.

use super::probe::{Footing, Prober};
use super::{Lift, Terrain};
use crate::FRAMES_PER_SECOND;

/// A frame's lift depends on this many frames each way.
const WINDOW: i64 = 6;
/// Enough for the window, its margins, and the whole of a walk cycle.
const SLOTS: usize = 48;
/// The most that the lift changes from one frame to the next, in metres. A 15 cm step takes under three frames.
const RISE: f32 = 1.9 / FRAMES_PER_SECOND as f32;

pub struct ProbeCache {
    /// `frames` and `lifts` are read on every frame, so they are stored apart from the bulky `footings`.
    frames: [Option<u32>; SLOTS],
    lifts: [Option<Lift>; SLOTS],
    footings: Box<[Footing; SLOTS]>,
    last_frame: i64,
    leg: f32,
}

impl ProbeCache {
    pub fn new(last_frame: i64, leg: f32) -> Self {
        let footings = Box::new([Footing::default(); SLOTS]);
        Self { frames: [None; SLOTS], lifts: [None; SLOTS], footings, last_frame: last_frame.min(u32::MAX.into()), leg }
    }

    pub fn clear(&mut self) {
        self.frames.fill(None);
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
        let outward = (0..=WINDOW + margin + 1).flat_map(|distance| [(now + distance, -1), (now - distance, 1)]);
        for (frame, inward) in outward {
            if self.slot(frame).is_none() {
                let near = self.footing(frame + inward);
                let footing = prober.probe(frame as f64 / FRAMES_PER_SECOND, near, [1e-3; 2], terrain);
                let slot = frame as usize % SLOTS;
                (self.frames[slot], self.lifts[slot], self.footings[slot]) = (Some(frame as u32), None, footing);
            }
        }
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
        let mut window = [self.footing(frame)?; 2 * WINDOW as usize + 1];
        for (footing, distance) in window.iter_mut().zip(-WINDOW..) {
            *footing = self.footing(frame + distance)?;
        }
        let lift = self.smoothed(&window);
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

    fn smoothed(&self, window: &[&Footing]) -> Lift {
        let around = || window.iter().zip(-WINDOW..).map(|(&footing, distance)| (footing, distance.abs() as f32));
        let mean = |value: &dyn Fn(&Footing) -> f32| {
            around()
                .filter(|near| near.1 < 4.0)
                .map(|(footing, distance)| value(footing) * (4.0 - distance) / 16.0)
                .sum::<f32>()
        };
        let feet = [0, 1].map(|side| {
            // Each bound is a cone about each frame, so the result changes by no more than `RISE` between frames.
            let (mut clearing, mut landing, mut standing) = (f32::MIN, f32::MAX, f32::MAX);
            for (index, (footing, distance)) in around().enumerate() {
                let (foot, slack) = (&footing.feet[side], RISE * distance);
                clearing = clearing.max(foot.height - foot.clearance - slack);
                landing = landing.min(foot.height + foot.clearance + slack);
                let is_held = window[index.saturating_sub(1)..(index + 2).min(window.len())]
                    .iter()
                    .any(|other| !std::ptr::eq(*other, footing) && other.feet[side].ankle.distance(foot.ankle) < 3e-3);
                if is_held {
                    standing = standing.min(foot.height + foot.clearance + slack);
                }
            }
            // Where they conflict, a planted foot's place counts for more than a moving foot's clearance.
            mean(&|footing| self.wanted(footing, side)).min(landing).max(clearing).min(standing)
        });

        let now = window[WINDOW as usize];
        let seated = mean(&|footing| footing.seat.1);
        let seat = (mean(&|footing| footing.seat.0 * footing.seat.1) / seated.max(1e-6), seated);
        Lift { body: body(feet, seat), feet, slopes: self.lift_of(now).slopes, ..Lift::default() }
    }
}

/// The body's lift. It follows the lower foot, so that both feet reach the ground, or the seat when sitting.
fn body(feet: [f32; 2], (seat, share): (f32, f32)) -> f32 {
    let standing = feet[0].min(feet[1]);
    standing + (seat - standing) * share
}
