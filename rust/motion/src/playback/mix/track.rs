//! A list of entries. Each fades in over all that were showing when it started.

use super::{Entry, Looping, Mask, Source, Start};

/// An entry with less weight than this is not worth evaluating.
const MIN_WEIGHT: f32 = 1e-4;

#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    pub name: String,
    pub weight: f32,
    pub mask: Mask,
    /// Never empty, and in the order of their starts.
    pub entries: Vec<Entry>,
    /// The time on the timeline that entries which start in step are counted from.
    pub(super) origin: f64,
}

impl Track {
    pub(super) fn new(name: &str, entry: Entry) -> Self {
        Self { name: name.into(), weight: 1.0, mask: Mask::ALL, entries: vec![entry], origin: 0.0 }
    }

    /// Whether the last thing that it was asked to play is nothing.
    pub fn ends_in_silence(&self) -> bool {
        self.entries.last().is_some_and(|last| last.source == Source::Silence)
    }

    pub(super) fn index_at(&self, now: f64) -> usize {
        self.entries.partition_point(|entry| entry.start <= now).saturating_sub(1)
    }

    /// The index and weight of each entry that shows, newest first. An interrupted fade stops at the progress that it
    /// had, under the entry that interrupted it.
    pub fn weights(&self, now: f64) -> impl Iterator<Item = (usize, f32)> {
        let (mut left, mut until) = (1.0, now);
        (0..=self.index_at(now)).rev().map_while(move |index| {
            let entry = self.entries.get(index).filter(|_| left > 0.0)?;
            if entry.continues && index > 0 {
                return Some((index, 0.0));
            }
            let progress =
                if entry.fade > 0.0 { ((until - entry.start) / entry.fade).clamp(0.0, 1.0) as f32 } else { 1.0 };
            let weight = if index == 0 || left * (1.0 - progress) < MIN_WEIGHT { left } else { left * progress };
            (left, until) = (left - weight, entry.start);
            Some((index, weight))
        })
    }

    /// The present entry, unless another instance is still fading out under it.
    pub(super) fn only_entry(&self, now: f64) -> Option<&Entry> {
        let present = &self.entries[self.index_at(now)];
        self.weights(now).all(|(index, _)| self.entries[index].instance == present.instance).then_some(present)
    }

    /// The time at which to sample an entry: `now`, or the start of a later entry that freezes it.
    fn held(&self, index: usize, now: f64) -> f64 {
        let mut begun = self.entries[index + 1..].iter().take_while(|later| later.start <= now);
        begun.find(|later| later.freezes).map_or(now, |later| later.start)
    }

    pub(super) fn phase_at(&self, index: usize, now: f64) -> f64 {
        self.entries[index].phase_at(self.held(index, now))
    }

    pub(super) fn begin(&mut self, mut entry: Entry, now: f64) {
        self.entries.truncate(self.index_at(now) + 1);
        entry.start_at(now, self.origin);
        // `now` may be before the first entry's start, as it is during a player's scene delay.
        self.entries[0].start = self.entries[0].start.min(now);
        let is_same_loop = |&index: &usize| {
            let old = &self.entries[index];
            old.source == entry.source
                && old.source != Source::Silence
                && old.has_laps()
                && self.held(index, f64::MAX) == f64::MAX
        };
        let fading_out = self.weights(now).map(|(index, _)| index).find(is_same_loop).map(|index| self.entries[index]);
        if let Some(old) = fading_out.filter(|_| entry.fade > 0.0 && !entry.freezes && entry.begins == Start::Beginning)
        {
            (entry.instance, entry.looping, entry.phase) = (old.instance, old.looping, old.phase_at(now));
        }
        self.entries.push(entry);
    }

    /// Changes the current entry from `now` on. If it has started already, a new entry with this `id` continues it.
    pub(super) fn edit(&mut self, now: f64, id: u32, change: impl FnOnce(&mut Entry)) {
        let current = self.index_at(now);
        let mut entry = self.entries[current];
        entry.anchor_at(now);
        change(&mut entry);
        if entry.start < now {
            let (freezes, is_transition) = (false, false);
            self.entries.insert(
                current + 1,
                Entry { id, start: now, fade: 0.0, freezes, is_transition, queued_at: None, continues: true, ..entry },
            );
        } else {
            self.entries[current] = entry;
        }
        self.reschedule(now);
    }

    /// Changes the loop mode of the present entry's past too.
    pub(super) fn set_looping_throughout(&mut self, now: f64, looping: Looping) {
        let current = self.index_at(now);
        for entry in self.entries[..=current].iter_mut().rev() {
            entry.looping = looping;
            if !entry.continues {
                break;
            }
        }
        self.reschedule(now);
    }

    /// Adds an entry that starts when the last one reaches its end, or the end of its lap.
    pub(super) fn append(&mut self, entry: Entry, now: f64) {
        self.entries.push(entry);
        self.schedule(self.entries.len() - 1, now);
    }

    fn schedule(&mut self, index: usize, now: f64) {
        let start = self.entries[index - 1].next_end(now);
        self.entries[index].start_at(start, self.origin);
    }

    /// Drops the entries that were to follow, except those that were queued by now. Each of those starts when the
    /// one before it ends.
    pub(super) fn reschedule(&mut self, now: f64) {
        let current = self.index_at(now);
        let queued =
            self.entries[current + 1..].iter().take_while(|entry| entry.queued_at.is_some_and(|at| at <= now)).count();
        self.entries.truncate(current + 1 + queued);
        for index in current + 1..self.entries.len() {
            self.schedule(index, now);
        }
    }

    /// Drops all but the current entry and the queue, and restarts that entry at `now` from `phase`, with no fade.
    pub(super) fn settle(&mut self, now: f64, phase: f64) {
        self.entries.drain(..self.index_at(now));
        self.entries[0] = Entry {
            start: now,
            anchor: now,
            phase,
            fade: 0.0,
            is_transition: false,
            continues: false,
            ..self.entries[0]
        };
        self.reschedule(now);
    }

    pub(super) fn reverse(&mut self, now: f64) {
        for index in 0..self.entries.len() {
            let held = self.held(index, now);
            let entry = &mut self.entries[index];
            entry.anchor_at(held);
            entry.rate = -entry.rate;
        }
        self.reschedule(now);
    }

    /// Drops all but the last `kept` of the entries that no longer show. Returns whether it dropped any.
    pub(super) fn prune(&mut self, now: f64, kept: usize) -> bool {
        let count = self.entries.len();
        if self.index_at(now) <= kept {
            return false;
        }
        let oldest = self.weights(now).last().map_or(0, |(index, _)| index);
        self.entries.drain(..oldest.saturating_sub(kept));
        // A speed that is tweened makes a continuing entry on every frame.
        for index in (1..self.index_at(now).saturating_sub(kept)).rev() {
            if self.entries[index].continues && self.entries[index + 1].continues {
                self.entries.remove(index);
            }
        }
        self.entries.len() < count
    }
}
