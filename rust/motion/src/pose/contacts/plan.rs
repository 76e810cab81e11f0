//! The corrections of one clip on one avatar.
//!
//! They are worked out in chunks, each of which depends on the clip alone. So whoever needs a chunk first works it out,
//! a worker or the frame itself, and the pose is the same either way.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use glam::Vec3A;

use super::arms::{self, ArmsFrame};
use super::legs;
use crate::clip::Clip;
use crate::humanoid::HumanBone::{Head, Hips, LeftFoot, LeftHand, RightFoot, RightHand};
use crate::math::ramp;
use crate::pose::Retargeter;
use crate::pose::pair::Pair;
use crate::pose::sample::LegFit;
use crate::threads::lock;

const CHUNK_FRAMES: usize = 192;
/// A chunk is solved with this many more frames on each side, so that it knows what is coming.
const MARGIN_FRAMES: usize = 10;
/// Two chunks never quite agree where they meet, so each runs on for this many frames and fades into the next.
const OVERLAP_FRAMES: usize = 8;
/// Four hours. A key beyond that is a damaged one, and the last correction holds.
const MAX_FRAMES: usize = 432_000;
/// Twenty minutes. The rest of a longer clip is worked out as it plays.
const MAX_PREPARED_CHUNKS: usize = 36_000 / CHUNK_FRAMES;

#[derive(Clone, Copy, Default)]
pub struct Correction {
    /// How far each wrist moves, in the chest's axes.
    pub wrists: [Vec3A; 2],
    pub legs: LegFit,
}

impl Correction {
    fn lerp(&self, other: &Self, share: f32) -> Self {
        let wrists = [0, 1].map(|side| self.wrists[side].lerp(other.wrists[side], share));
        Self { wrists, legs: self.legs.lerp(&other.legs, share) }
    }
}

pub struct Plan {
    last_frame: usize,
    chunks: Box<[OnceLock<Box<[Correction]>>]>,
    /// Whether its preparation has been handed to anyone.
    is_claimed: AtomicBool,
}

impl Plan {
    fn new(clip: &Clip) -> Self {
        let last_key = clip.bones().iter().map(|bone| bone.track.last_frame()).fold(0.0, f32::max);
        let last_frame = (last_key.ceil() as usize).min(MAX_FRAMES);
        let chunks = (0..=last_frame / CHUNK_FRAMES).map(|_| OnceLock::new()).collect();
        Self { last_frame, chunks, is_claimed: AtomicBool::new(false) }
    }

    /// `clip` and `retargeter` must be the ones that the plan is for.
    pub fn at(&self, frame: f32, clip: &Clip, retargeter: &Arc<Retargeter>) -> Correction {
        let frame = clip.frame_in_original(frame).min(self.last_frame as f32);
        let clip = clip.original().map_or(clip, Arc::as_ref);
        let [from, to] = [frame, frame.ceil()].map(|frame| self.on_frame(frame as usize, clip, retargeter));
        from.lerp(&to, frame.fract())
    }

    fn on_frame(&self, frame: usize, clip: &Clip, retargeter: &Arc<Retargeter>) -> Correction {
        let (index, within) = (frame / CHUNK_FRAMES, frame % CHUNK_FRAMES);
        let own = self.chunk(index, clip, retargeter)[within];
        if index == 0 || within >= OVERLAP_FRAMES {
            return own;
        }
        let share = ramp(-1.0, OVERLAP_FRAMES as f32, within as f32);
        self.chunk(index - 1, clip, retargeter)[CHUNK_FRAMES + within].lerp(&own, share)
    }

    #[inline]
    fn chunk(&self, index: usize, clip: &Clip, retargeter: &Arc<Retargeter>) -> &[Correction] {
        self.chunks[index].get().unwrap_or_else(|| {
            // The work is done outside the lock, so that a frame never waits for a worker of lower priority.
            let chunk = self.solve(index, &mut Pair::new(clip, retargeter));
            self.chunks[index].get_or_init(|| chunk)
        })
    }

    #[cold]
    fn solve(&self, index: usize, pair: &mut Pair) -> Box<[Correction]> {
        let (first, last) = (index * CHUNK_FRAMES, self.last_frame as i64);
        let count = (CHUNK_FRAMES + OVERLAP_FRAMES).min(self.last_frame + 1 - first);
        let is_cycle = self.is_cycle(pair);
        let (mut needs, mut frames) = (Vec::new(), Vec::with_capacity(count + 2 * MARGIN_FRAMES));
        for frame in first as i64 - MARGIN_FRAMES as i64..(first + count + MARGIN_FRAMES) as i64 {
            let is_inside = (0..=last).contains(&frame);
            let frame = if is_cycle && !is_inside { frame.rem_euclid(last) } else { frame.clamp(0, last) };
            pair.pose(frame as f32, &LegFit::default());
            needs.push(legs::measure(pair));
            frames.push(ArmsFrame::measure(pair));
        }
        let fits = legs::solve(&needs);
        for ((frame, need), fit) in frames.iter_mut().zip(&needs).zip(&fits) {
            frame.raise(fit.body - need.fit.body);
        }
        let wrists = arms::solve(&mut frames, &pair.avatar.shape);

        let correction = |(wrists, legs): ([Vec3A; 2], LegFit)| {
            let is_finite = wrists.iter().all(|wrist| wrist.is_finite()) && legs.is_finite();
            if is_finite { Correction { wrists, legs } } else { Correction::default() }
        };
        wrists.into_iter().zip(fits).skip(MARGIN_FRAMES).take(count).map(correction).collect()
    }

    /// Whether the clip ends as it starts, so that its corrections must too.
    fn is_cycle(&self, pair: &mut Pair) -> bool {
        let [start, end] = [0, self.last_frame].map(|frame| {
            pair.pose(frame as f32, &LegFit::default());
            [Head, LeftHand, RightHand, LeftFoot, RightFoot].map(|bone| pair.source.at[bone] - pair.source.at[Hips])
        });
        self.last_frame > 0 && start.iter().zip(end).all(|(start, end)| start.distance(end) < 0.02 * pair.source.leg)
    }
}

/// A retargeter's plans, for the clips that still exist.
#[derive(Default)]
pub struct Plans(Mutex<Vec<KnownPlan>>);

type KnownPlan = (Weak<Clip>, Option<Arc<Plan>>);

impl Plans {
    /// `is_needed` is asked once for each clip.
    pub fn get(&self, clip: &Arc<Clip>, is_needed: impl FnOnce() -> bool) -> Option<Arc<Plan>> {
        let mut plans = lock(&self.0);
        plans.retain(|(known, _)| known.strong_count() > 0);
        if let Some((_, plan)) = plans.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(clip)) {
            return plan.clone();
        }
        let plan = is_needed().then(|| Arc::new(Plan::new(clip)));
        plans.push((Arc::downgrade(clip), plan.clone()));
        plan
    }
}

/// The work of planning a clip's contacts before it plays. It keeps neither the clip nor the avatar alive.
pub struct Preparation {
    plan: Arc<Plan>,
    clip: Weak<Clip>,
    retargeter: Weak<Retargeter>,
}

impl Preparation {
    /// `None` if there are no contacts to plan, or the work has been handed out before.
    pub fn claim(clip: &Arc<Clip>, retargeter: &Arc<Retargeter>) -> Option<Self> {
        let clip = clip.original().unwrap_or(clip);
        let plan = retargeter.plan(clip).filter(|plan| !plan.is_claimed.swap(true, Ordering::Relaxed))?;
        Some(Self { plan, clip: Arc::downgrade(clip), retargeter: Arc::downgrade(retargeter) })
    }

    /// It ends early once `is_cancelled` says so, or nothing plays the clip on this avatar any more.
    pub fn run(self, is_cancelled: impl Fn() -> bool) {
        for index in 0..self.plan.chunks.len().min(MAX_PREPARED_CHUNKS) {
            let Some((clip, retargeter)) = self.clip.upgrade().zip(self.retargeter.upgrade()) else { return };
            if is_cancelled() {
                return self.plan.is_claimed.store(false, Ordering::Relaxed);
            }
            self.plan.chunk(index, &clip, &retargeter);
        }
    }
}
