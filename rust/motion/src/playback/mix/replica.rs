//! Keeps a copy of a mix's tracks on another machine, by sending what has changed.

use serde::{Deserialize, Serialize};

use super::{Cue, MOST_TRACKS, Mask, Mix, Source, Track};

/// Of one track, with its history and its queue.
const MOST_CUES: usize = 4096;
const CUES_PER_CHANGE: usize = 128;
/// A transition that is heard of later than this is not made up for.
const LATEST_SECONDS: f64 = 1.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrackChange {
    pub index: usize,
    pub name: String,
    pub weight: f32,
    pub mask: Mask,
    /// The first and last of the cues that stay as they are. The new ones follow them.
    pub kept: Option<[u32; 2]>,
    pub cues: Vec<Cue>,
}

/// A long list of cues comes as several changes, each of which leaves a sound mix.
pub fn changes(old: &[Track], new: &[Track]) -> Vec<TrackChange> {
    let mut changes = Vec::new();
    for (index, track) in new.iter().enumerate().filter(|&(index, track)| old.get(index) != Some(track)) {
        let known = old.get(index).map_or(&[][..], |old| &old.cues);
        let known = known.iter().skip_while(|cue| **cue != track.cues[0]);
        let same = known.zip(&track.cues).take_while(|(old, new)| old == new).count();
        changes.extend((same..track.cues.len().max(same + 1)).step_by(CUES_PER_CHANGE).map(|from| TrackChange {
            index,
            name: track.name.clone(),
            weight: track.weight,
            mask: track.mask,
            kept: from.checked_sub(1).map(|last| [track.cues[0].id, track.cues[last].id]),
            cues: track.cues[from..].iter().take(CUES_PER_CHANGE).copied().collect(),
        }));
    }
    changes
}

/// The changes may come from anyone. If they make no sound mix, the tracks are left as they were.
pub fn apply_changes(tracks: &mut Vec<Track>, changes: &[TrackChange]) -> Result<(), &'static str> {
    let mut changed = tracks.clone();
    for TrackChange { index, name, weight, mask, kept, cues } in changes.iter().take(MOST_TRACKS) {
        let mut track = Track { name: name.clone(), weight: *weight, mask: *mask, cues: Vec::new() };
        let known = changed.get(*index).map_or(&[][..], |old| &old.cues);
        let place = |id: u32| known.iter().position(|cue| cue.id == id);
        let kept = kept.and_then(|[first, last]| known.get(place(first)?..=place(last)?)).unwrap_or_default();
        track.cues = kept.iter().chain(cues).copied().collect();
        if track.cues.len() > MOST_CUES {
            return Err("a track has too many motions queued");
        }

        let is_sound =
            (0.0..=1.0).contains(weight) && name.len() <= 256 && !name.contains('\0') && !track.cues.is_empty();
        if !(is_sound && track.cues.iter().all(Cue::is_sound) && track.cues.is_sorted_by_key(|cue| cue.start)) {
            return Err("a track has a number that is out of range");
        }
        match changed.len() {
            count if *index < count => changed[*index] = track,
            count if *index == count && count < MOST_TRACKS => changed.push(track),
            _ => return Err("it changes a track that is not there"),
        }
    }
    *tracks = changed;
    Ok(())
}

impl Cue {
    fn is_sound(&self) -> bool {
        // A queued cue that may never start is infinitely late.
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

impl Mix {
    /// Takes another machine's tracks, all but the weights of those that it has already. News of a transition
    /// comes late, so that fades in from now, with its motion where the other machine has it.
    pub fn adopt(&mut self, tracks: &[Track], mut own_source: impl FnMut(Source) -> Source) {
        let old = std::mem::replace(&mut self.tracks, tracks.into());
        for (index, track) in self.tracks.iter_mut().enumerate() {
            let (old, mut earliest) = (old.get(index), f64::MIN);
            track.weight = old.map_or(track.weight, |old| old.weight);
            for cue in &mut track.cues {
                cue.source = own_source(cue.source);
                let known =
                    old.and_then(|old| old.cues.iter().find(|known| known.id == cue.id && known.source == cue.source));
                let heard = known.map_or(self.now, |known| known.start);
                if cue.is_transition
                    && (cue.start..cue.start + LATEST_SECONDS).contains(&heard)
                    && !(known.is_some() && cue.queued_at.is_some())
                {
                    cue.start = heard;
                }
                earliest = earliest.max(cue.start);
                (cue.start, self.last_id) = (earliest, self.last_id.max(cue.id));
            }
        }
    }

    /// Gives what `adopt` delayed its true start back, once that no longer shows or at once if time stands, so that a
    /// pause or a replay is as on the other machine. Returns whether any is still delayed.
    pub fn undo_delays(&mut self, tracks: &[Track], is_playing: bool) -> bool {
        let (now, mut is_any_delayed) = (self.now, false);
        for (own, given) in self.tracks.iter_mut().zip(tracks) {
            let true_start =
                |cue: &Cue| given.cues.iter().rfind(|given| given.id == cue.id).map_or(cue.start, |given| given.start);
            let shows = |cue: &Cue| (cue.start..=cue.start + cue.fade).contains(&now) && cue.start != true_start(cue);
            if is_playing && own.cues.iter().any(shows) {
                is_any_delayed = true;
            } else {
                own.cues.iter_mut().for_each(|cue| cue.start = true_start(cue));
            }
        }
        is_any_delayed
    }
}
