//! Keeps a copy of a mix's tracks on another machine, by sending what has changed.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Entry, MAX_TRACKS, Mask, Mix, Source, Track};

/// The limit for one track, including its history and its queue.
const MAX_ENTRIES: usize = 4096;
const ENTRIES_PER_CHANGE: usize = 128;
/// The fade of a transition that arrives later than this is not delayed.
const LATEST_SECONDS: f64 = 1.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrackChange {
    pub index: usize,
    pub name: String,
    pub weight: f32,
    pub mask: Mask,
    /// The ids of the first and last of the entries that stay as they are. `entries` follow them.
    pub kept: Option<[u32; 2]>,
    pub entries: Vec<Entry>,
}

/// The changes that turn `old` into `new`.
/// A long list of entries is split into several changes, each of which leaves a valid mix.
pub fn changes(old: &[Track], new: &[Track]) -> Vec<TrackChange> {
    let mut changes = Vec::new();
    for (index, track) in new.iter().enumerate().filter(|&(index, track)| old.get(index) != Some(track)) {
        let known = old.get(index).map_or(&[][..], |old| &old.entries);
        let known = known.iter().skip_while(|entry| **entry != track.entries[0]);
        let same = known.zip(&track.entries).take_while(|(old, new)| old == new).count();
        changes.extend((same..track.entries.len().max(same + 1)).step_by(ENTRIES_PER_CHANGE).map(|from| TrackChange {
            index,
            name: track.name.clone(),
            weight: track.weight,
            mask: track.mask,
            kept: from.checked_sub(1).map(|last| [track.entries[0].id, track.entries[last].id]),
            entries: track.entries[from..].iter().take(ENTRIES_PER_CHANGE).copied().collect(),
        }));
    }
    changes
}

/// Applies changes that may come from an untrusted peer.
/// If the result is not a valid mix, the tracks are left as they were.
pub fn apply_changes(tracks: &mut Vec<Track>, changes: &[TrackChange]) -> Result<(), &'static str> {
    let mut changed = tracks.clone();
    for TrackChange { index, name, weight, mask, kept, entries } in changes.iter().take(MAX_TRACKS) {
        let mut track = Track { name: name.clone(), weight: *weight, mask: *mask, entries: Vec::new(), origin: 0.0 };
        let known = changed.get(*index).map_or(&[][..], |old| &old.entries);
        let index_of = |id: u32| known.iter().position(|entry| entry.id == id);
        let kept = kept.and_then(|[first, last]| known.get(index_of(first)?..=index_of(last)?)).unwrap_or_default();
        track.entries = kept.iter().chain(entries).copied().collect();
        if track.entries.len() > MAX_ENTRIES {
            return Err("a track has too many motions queued");
        }

        let is_valid =
            (0.0..=1.0).contains(weight) && name.len() <= 256 && !name.contains('\0') && !track.entries.is_empty();
        if !(is_valid
            && track.entries.iter().all(Entry::is_valid)
            && track.entries.is_sorted_by_key(|entry| entry.start))
        {
            return Err("a track has a number that is out of range");
        }
        match changed.len() {
            count if *index < count => changed[*index] = track,
            count if *index == count && count < MAX_TRACKS => changed.push(track),
            _ => return Err("it changes a track that is not there"),
        }
    }
    *tracks = changed;
    Ok(())
}

impl Entry {
    fn is_valid(&self) -> bool {
        // A queued entry that may never start is infinitely late.
        let is_time = |time: f64| time.abs() <= 1e12 || time == f64::MAX;
        let is_span = |span: f64| (0.0..=1e9).contains(&span);
        is_time(self.start)
            && is_time(self.anchor)
            && self.queued_at.is_none_or(is_time)
            && is_span(self.fade)
            && is_span(self.length())
            && self.phase.abs() <= 1e12
            && self.rate.abs() <= 1e6
    }
}

impl Track {
    fn entries_by_id(&self) -> FxHashMap<u32, &Entry> {
        self.entries.iter().map(|entry| (entry.id, entry)).collect()
    }
}

impl Mix {
    /// Takes over another machine's tracks, keeping the weight of any track that is here already.
    /// A transition arrives late, so its fade is delayed to start at the current time, while its motion stays in step
    /// with the other machine.
    pub fn adopt(&mut self, tracks: &[Track], mut own_source: impl FnMut(Source) -> Source) {
        let old = std::mem::replace(&mut self.tracks, tracks.into());
        // The other machine's ids say nothing about what was reported or queued here.
        self.reported_id = 0;
        for (index, track) in self.tracks.iter_mut().enumerate() {
            let (old, mut earliest) = (old.get(index), f64::MIN);
            let known = old.map(Track::entries_by_id).unwrap_or_default();
            track.weight = old.map_or(track.weight, |old| old.weight);
            for entry in &mut track.entries {
                entry.source = own_source(entry.source);
                let known = known.get(&entry.id).filter(|known| known.source == entry.source);
                let heard = known.map_or(self.now, |known| known.start);
                if entry.is_transition
                    && (entry.start..entry.start + LATEST_SECONDS).contains(&heard)
                    && !(known.is_some() && entry.queued_at.is_some())
                {
                    entry.start = heard;
                }
                earliest = earliest.max(entry.start);
                (entry.start, self.last_id) = (earliest, self.last_id.max(entry.id));
            }
        }
    }

    /// Restores the true start of each fade that `adopt` delayed, so that a pause or a replay looks as it does on the
    /// other machine. While playing, it waits until the fade is over. Returns whether any fade is still delayed.
    pub fn undo_delays(&mut self, tracks: &[Track], is_playing: bool) -> bool {
        let (now, mut is_any_delayed) = (self.now, false);
        for (own, given) in self.tracks.iter_mut().zip(tracks) {
            let given = given.entries_by_id();
            let true_start = |entry: &Entry| given.get(&entry.id).map_or(entry.start, |given| given.start);
            let shows = |entry: &Entry| {
                (entry.start..=entry.start + entry.fade).contains(&now) && entry.start != true_start(entry)
            };
            if is_playing && own.entries.iter().any(shows) {
                is_any_delayed = true;
            } else {
                for entry in &mut own.entries {
                    entry.start = true_start(entry);
                }
            }
        }
        is_any_delayed
    }
}
