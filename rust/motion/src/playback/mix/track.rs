//! A list of cues, of which each fades in over all that were showing when it started.

use serde::{Deserialize, Serialize};

use super::{Cue, FACE, Source};
use crate::humanoid::HumanBone;

/// Less than this of a cue is not worth solving.
const FAINTEST: f32 = 1e-4;

/// A bit for each humanoid bone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mask(u64);

impl Mask {
    pub const ALL: Self = Self(u64::MAX);

    /// Each name adds a bone with all that hangs from it, or with a leading `!` takes them away. Returns a name
    /// that is no bone as the error.
    pub fn parse<S: AsRef<str>>(names: &[S]) -> Result<Self, &str> {
        let mut bits = if names.first().is_none_or(|name| name.as_ref().starts_with('!')) { u64::MAX } else { 0 };
        for written in names.iter().map(AsRef::as_ref) {
            let name = written.trim_start_matches('!');
            let top =
                if name.eq_ignore_ascii_case("Face") { FACE } else { HumanBone::from_name(name).ok_or(written)? };
            let own: u64 =
                HumanBone::ALL.into_iter().filter(|bone| bone.is_within(top)).map(|bone| 1 << bone as u64).sum();
            bits = if name == written { bits | own } else { bits & !own };
        }
        Ok(Self(bits))
    }

    pub fn has(self, bone: HumanBone) -> bool {
        self.0 >> bone as u64 & 1 == 1
    }

    /// The shortest list that `parse` makes this of.
    pub fn names(self) -> Vec<String> {
        let differs = |bone: &HumanBone| self.has(*bone) != bone.parent().is_none_or(|parent| self.has(parent));
        let name = |bone: HumanBone| {
            format!("{}{}", if self.has(bone) { "" } else { "!" }, if bone == FACE { "Face" } else { bone.name() })
        };
        let names: Vec<_> = HumanBone::ALL.into_iter().filter(differs).map(name).collect();
        names[usize::from(names.len() > 1 && !self.has(HumanBone::Hips))..].to_vec()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    pub name: String,
    pub weight: f32,
    pub mask: Mask,
    /// Never empty, and in the order of their starts.
    pub cues: Vec<Cue>,
}

impl Track {
    pub(super) fn new(name: &str, cue: Cue) -> Self {
        Self { name: name.into(), weight: 1.0, mask: Mask::ALL, cues: vec![cue] }
    }

    pub(super) fn index_at(&self, now: f64) -> usize {
        self.cues.partition_point(|cue| cue.start <= now).saturating_sub(1)
    }

    /// The cues that show, newest first. An interrupted fade stays where it was, under the one that interrupted it.
    pub fn weights(&self, now: f64) -> impl Iterator<Item = (usize, f32)> {
        let (mut left, mut until) = (1.0, now);
        (0..=self.index_at(now)).rev().map_while(move |index| {
            let cue = self.cues.get(index).filter(|_| left > 0.0)?;
            if cue.continues && index > 0 {
                return Some((index, 0.0));
            }
            let progress = if cue.fade > 0.0 { ((until - cue.start) / cue.fade).clamp(0.0, 1.0) as f32 } else { 1.0 };
            let weight = if index == 0 || left * (1.0 - progress) < FAINTEST { left } else { left * progress };
            (left, until) = (left - weight, cue.start);
            Some((index, weight))
        })
    }

    /// The time that a cue has got to, which a later freeze holds.
    fn held(&self, index: usize, now: f64) -> f64 {
        self.cues[index + 1..].iter().find(|later| later.freezes).map_or(now, |later| later.start.min(now))
    }

    pub(super) fn phase_at(&self, index: usize, now: f64) -> f64 {
        self.cues[index].phase_at(self.held(index, now))
    }

    pub(super) fn begin(&mut self, mut cue: Cue, now: f64) {
        self.cues.truncate(self.index_at(now) + 1);
        // Before the first cue's own start, as in a scene's delay.
        self.cues[0].start = self.cues[0].start.min(now);
        let is_same_loop = |&index: &usize| {
            let old = &self.cues[index];
            old.source == cue.source
                && old.source != Source::Silence
                && old.has_laps()
                && self.held(index, f64::MAX) == f64::MAX
        };
        let fading_out = self.weights(now).map(|(index, _)| index).find(is_same_loop).map(|index| self.cues[index]);
        if let Some(old) = fading_out.filter(|_| cue.fade > 0.0 && !cue.freezes) {
            (cue.voice, cue.looping, cue.phase) = (old.voice, old.looping, old.phase_at(now));
        }
        self.cues.push(cue);
    }

    /// Changes the present cue from now on. `id` is for the cue that may have to continue it.
    pub(super) fn edit(&mut self, now: f64, id: u32, change: impl FnOnce(&mut Cue)) {
        let current = self.index_at(now);
        let mut cue = self.cues[current];
        cue.anchor_at(now);
        change(&mut cue);
        if cue.start < now {
            let (freezes, is_transition) = (false, false);
            self.cues.insert(
                current + 1,
                Cue { id, start: now, fade: 0.0, freezes, is_transition, queued_at: None, continues: true, ..cue },
            );
        } else {
            self.cues[current] = cue;
        }
        self.reschedule(now);
    }

    /// Of what was to follow, only what is queued by now stays, to start when the cue before it ends.
    pub(super) fn reschedule(&mut self, now: f64) {
        let current = self.index_at(now);
        let queued =
            self.cues[current + 1..].iter().take_while(|cue| cue.queued_at.is_some_and(|at| at <= now)).count();
        self.cues.truncate(current + 1 + queued);
        for index in current + 1..self.cues.len() {
            let start = self.cues[index - 1].next_end(now);
            let cue = &mut self.cues[index];
            (cue.start, cue.anchor, cue.phase) = (start, start, cue.beginning());
        }
    }

    /// Leaves only the present cue and the queue, with that cue starting now at a phase.
    pub(super) fn settle(&mut self, now: f64, phase: f64) {
        self.cues.drain(..self.index_at(now));
        self.cues[0] =
            Cue { start: now, anchor: now, phase, fade: 0.0, is_transition: false, continues: false, ..self.cues[0] };
        self.reschedule(now);
    }

    pub(super) fn reverse(&mut self, now: f64) {
        for index in 0..self.cues.len() {
            let held = self.held(index, now);
            let cue = &mut self.cues[index];
            cue.anchor_at(held);
            cue.rate = -cue.rate;
        }
        self.reschedule(now);
    }

    pub(super) fn prune(&mut self, now: f64, kept: usize) {
        let oldest = self.weights(now).last().map_or(0, |(index, _)| index);
        self.cues.drain(..oldest.saturating_sub(kept));
        // A speed that is tweened makes one on every frame.
        for index in (1..self.index_at(now).saturating_sub(kept)).rev() {
            if self.cues[index].continues && self.cues[index + 1].continues {
                self.cues.remove(index);
            }
        }
    }
}
