//! What a player shows at each time: tracks, each a list of entries on one timeline.
//!
//! Times and weights are functions of the timeline's time alone. So a seek recomputes them, no frame length changes
//! them, and a copy of the lists gives the same on another machine.

mod entry;
mod events;
mod mask;
mod replica;
mod track;
mod weights;

pub use entry::{Entry, Fade, Looping, Source, Start, Transition};
pub use events::{AfterMove, EventKind, Move, TimedEvent};
pub use mask::Mask;
pub use replica::{TrackChange, apply_changes, changes};
pub use track::Track;
pub use weights::ActiveEntry;

pub const MAIN: &str = "main";
pub const MAX_TRACKS: usize = 32;

#[derive(Clone, Debug)]
pub struct Mix {
    /// The main track comes first. Each later track is layered over those before it.
    pub tracks: Vec<Track>,
    now: f64,
    /// −1 plays every motion backwards, while transitions still go forward.
    direction: f64,
    last_id: u32,
    /// The entries up to this id were made before the timeline last jumped back, and are being replayed.
    last_replayed_id: u32,
    /// The entries up to this id have already reported their events at exactly `now`.
    reported_id: u32,
    /// Whether the timeline has jumped, and has not advanced since.
    has_jumped: bool,
    played_forward: bool,
    /// The seconds of whole laps that were dropped from the main track's phase since it was last set.
    dropped_laps: f64,
}

impl Mix {
    /// A mix whose main track has been playing `source` since time 0.
    pub fn new(source: Source, looping: Looping, now: f64) -> Self {
        let entry = Entry { looping, ..Entry::new(1, source, 0.0, 1.0) };
        Self {
            tracks: vec![Track::new(MAIN, entry)],
            now,
            direction: 1.0,
            last_id: 1,
            last_replayed_id: 0,
            reported_id: 0,
            has_jumped: false,
            played_forward: true,
            dropped_laps: 0.0,
        }
    }

    pub fn now(&self) -> f64 {
        self.now
    }

    pub fn direction(&self) -> f64 {
        self.direction
    }

    pub fn find_track(&self, name: &str) -> Option<usize> {
        self.tracks.iter().position(|track| track.name == name)
    }

    /// Adds the track if it is new, and there is room.
    pub fn find_or_add_track(&mut self, name: &str) -> Option<usize> {
        if self.find_track(name).is_none() && self.tracks.len() < MAX_TRACKS {
            let entry = Entry::new(self.next_id(), Source::Silence, 0.0, self.direction);
            self.tracks.push(Track { origin: self.tracks[0].origin, ..Track::new(name, entry) });
        }
        self.find_track(name)
    }

    fn next_id(&mut self) -> u32 {
        self.last_id = self.last_id.wrapping_add(1).max(1);
        self.last_id
    }

    /// The entry that a track is playing, or fading in.
    pub fn current(&self, track: usize) -> &Entry {
        &self.tracks[track].entries[self.tracks[track].index_at(self.now)]
    }

    pub fn time_of(&self, track: usize) -> f64 {
        self.current(track).time_at(self.now)
    }

    /// The main track's time, running on through its loops.
    pub fn running_time(&self) -> f64 {
        self.dropped_laps + self.current(0).phase_at(self.now)
    }

    /// A track's speed, not counting the mix's direction.
    pub fn speed_of(&self, track: usize) -> f64 {
        self.current(track).rate * self.direction
    }

    /// Whether a transition to this source would change nothing.
    pub fn is_playing(&self, track: usize, source: Source, start: Start) -> bool {
        let current = self.current(track);
        if current.source != source || current.length() == 0.0 {
            return current.source == source;
        }
        if start == Start::Beginning {
            return !current.has_ended(self.now);
        }
        let mut wanted = Entry { begins: start, ..*current };
        wanted.start_at(self.now, self.tracks[track].origin);
        (wanted.time_at(self.now) - current.time_at(self.now)).abs() < 1e-6
    }

    /// Starts fading a track to a source. Returns false, and changes nothing, if the source is playing already.
    pub fn transition(&mut self, track: usize, source: Source, fade: Fade) -> bool {
        if self.is_playing(track, source, fade.start) {
            return false;
        }
        let (now, current) = (self.now, *self.current(track));
        let entry = Entry { looping: current.looping, ..Entry::new(self.next_id(), source, now, current.rate) };
        self.tracks[track].begin(entry.fading(fade), now);
        true
    }

    /// Queues a source to start when the last entry reaches its end, or the end of its lap. Returns true if it only
    /// appended, and left the existing entries untouched.
    pub fn queue(&mut self, track: usize, source: Source, fade: Fade, looping: Looping) -> bool {
        // A script that queues at a marker does so again on a scene's next lap, a frame or so earlier or later.
        const SAME_CALL_SECONDS: f64 = 0.25;
        let (now, rate) = (self.now, self.current(track).rate);
        let entry = Entry { looping, queued_at: Some(now), ..Entry::new(self.next_id(), source, f64::MAX, rate) };
        let (entries, last_replayed_id) = (&mut self.tracks[track].entries, self.last_replayed_id);
        // If the last entry was queued since the last jump back, the replayed entries have been dropped already.
        let is_new_in_queue = |old: &Entry| old.id > last_replayed_id && old.queued_at.is_some_and(|at| at <= now);
        let only_appends = entries.last().is_some_and(is_new_in_queue);
        if !only_appends {
            let is_same_call = |old: &Entry| {
                old.id <= last_replayed_id && old.queued_at.is_some_and(|at| at > now - SAME_CALL_SECONDS)
            };
            entries.truncate(entries.iter().position(is_same_call).unwrap_or(usize::MAX).max(1));
            self.tracks[track].reschedule(now);
        }
        self.tracks[track].append(entry.fading(fade), now);
        only_appends
    }

    /// Replaces all of a track's entries with one source, as if that had been playing from time `since`.
    pub fn replace(&mut self, track: usize, source: Source, since: f64) {
        let current = *self.current(track);
        let entry = Entry { looping: current.looping, ..Entry::new(self.next_id(), source, since, current.rate) };
        self.tracks[track].entries.clear();
        self.tracks[track].entries.push(entry);
        if track == 0 {
            self.dropped_laps = 0.0;
            self.set_origin(since);
        }
    }

    fn set_origin(&mut self, origin: f64) {
        for track in &mut self.tracks {
            track.origin = origin;
        }
    }

    pub fn set_speed(&mut self, track: usize, speed: f64) {
        let rate = speed * self.direction;
        if rate != self.current(track).rate {
            self.edit(track, |entry| entry.rate = rate);
            let (own, now) = (&mut self.tracks[track], self.now);
            for queued in own.entries.iter_mut().filter(|entry| entry.start > now) {
                queued.rate = rate;
            }
            own.reschedule(now);
        }
    }

    /// The motion goes on from where it is. With `is_replayable`, a track that has only ever played one motion takes the
    /// mode from its start instead, so that the mode still holds after a jump back.
    pub fn set_looping(&mut self, track: usize, looping: Looping, is_replayable: bool) {
        let (now, current) = (self.now, *self.current(track));
        if looping == current.looping {
            return;
        }
        // A motion that had ended starts a new lap, even if its direction has changed since.
        let reversed = Entry { rate: -current.rate, anchor: now, phase: current.phase_at(now), ..current };
        self.has_jumped |= current.length() > 0.0 && (current.has_ended(now) || reversed.has_ended(now));
        let is_first_lap = (0.0..=current.length()).contains(&current.phase_at(now));
        if is_first_lap || (is_replayable && self.tracks[track].entries.len() == 1) {
            self.tracks[track].set_looping_throughout(now, looping);
        } else {
            self.edit(track, |entry| (entry.looping, entry.phase) = (looping, current.time_at(now)));
        }
    }

    pub fn set_time(&mut self, track: usize, time: f64) {
        if time != self.time_of(track) {
            self.edit(track, |entry| entry.phase = time);
        }
    }

    fn edit(&mut self, track: usize, change: impl FnOnce(&mut Entry)) {
        let id = self.next_id();
        self.tracks[track].edit(self.now, id, change);
    }

    /// Ends every transition, seeks the main track to `time`, and moves the other tracks by the same elapsed time.
    pub fn seek(&mut self, time: f64) {
        let (now, main) = (self.now, *self.current(0));
        let elapsed = (time - main.time_at(now)) / if main.rate == 0.0 { self.direction } else { main.rate };
        self.set_origin(now - (time - main.beginning()) * main.way());
        for (index, track) in self.tracks.iter_mut().enumerate() {
            let entry = track.entries[track.index_at(now)];
            // A time alone does not say which way a motion that plays back and forth is going.
            let takes_time = index == 0 && (elapsed != 0.0 || entry.looping != Looping::PingPong);
            let phase = if takes_time { time } else { entry.phase_at(now) + elapsed * entry.rate };
            let is_early = !entry.has_laps() && (phase - entry.beginning()) * entry.rate < 0.0;
            track.settle(now, if is_early || !phase.is_finite() { entry.beginning() } else { phase });
        }
        self.dropped_laps = 0.0;
        self.jump(now);
    }

    /// Starts each track's current source again, as if it had been playing from time `since`.
    pub fn restart(&mut self, since: f64) {
        for track in 0..self.tracks.len() {
            self.replace(track, self.current(track).source, since);
        }
    }

    /// Restores the entries from an earlier copy of this mix. Weights and masks stay, and newer tracks play silence.
    pub fn restore(&mut self, earlier: &Self) {
        self.set_direction(earlier.direction);
        for track in 0..self.tracks.len() {
            match earlier.tracks.get(track) {
                Some(saved) => self.tracks[track].entries.clone_from(&saved.entries),
                None => self.replace(track, Source::Silence, 0.0),
            }
        }
        self.set_origin(earlier.tracks[0].origin);
        self.last_replayed_id = self.last_id;
    }

    /// Leaves only this source on the main track, from time 0, and nothing on the others. Each keeps its latest speed.
    pub fn clear(&mut self, source: Source, looping: Looping) {
        self.set_direction(1.0);
        for track in 0..self.tracks.len() {
            let entries = &mut self.tracks[track].entries;
            entries.drain(..entries.len() - 1);
            self.replace(track, if track == 0 { source } else { Source::Silence }, 0.0);
        }
        self.tracks[0].entries[0].looping = looping;
    }

    /// Goes to a time on the timeline with no events.
    pub fn jump(&mut self, now: f64) {
        if now < self.now {
            self.last_replayed_id = self.last_id;
        }
        (self.now, self.has_jumped, self.reported_id) = (now, true, 0);
    }

    /// Moves forward without looking for events. `now` must be before `next_event_time`.
    pub fn advance_without_events(&mut self, now: f64) {
        self.now = now;
    }

    /// Sets the direction that the motions play in, by its sign. Zero keeps it.
    pub fn set_direction(&mut self, direction: f64) {
        if direction * self.direction < 0.0 {
            self.direction = -self.direction;
            for track in &mut self.tracks {
                track.reverse(self.now);
            }
        }
    }

    /// Keeps times and phases small, so that short steps are not lost to rounding. The timeline must only go forward.
    pub fn keep_precision(&mut self) {
        const LATEST: f64 = 1e5;
        let (now, main_phase) = (self.now, self.current(0).phase_at(self.now));
        for track in &mut self.tracks {
            let current = track.index_at(now);
            track.entries[current].drop_laps(now);
        }
        self.dropped_laps += main_phase - self.current(0).phase_at(now);
        if now > LATEST {
            for entry in self.tracks.iter_mut().flat_map(|track| &mut track.entries) {
                (entry.start, entry.anchor) = (entry.start - now, entry.anchor - now);
                entry.queued_at = entry.queued_at.map(|at| at - now);
            }
            self.set_origin(self.tracks[0].origin - now);
            self.now = 0.0;
        }
    }

    /// Whether everything that was asked for has played to its end.
    pub fn is_over(&self) -> bool {
        let is_over = |track: &Track| {
            let has_ended = track.entries.last().is_some_and(|last| last.start <= self.now && last.has_ended(self.now));
            has_ended
                && track.entries.iter().rfind(|entry| !entry.continues).is_none_or(|last| last.has_faded(self.now))
        };
        self.tracks.iter().all(is_over)
            && self.entries().any(|entry| entry.source != Source::Silence || entry.is_transition)
    }

    /// Whether a timeline that runs backwards has reached the start of all that plays.
    pub fn is_at_start(&self) -> bool {
        let first = &self.tracks[0].entries[0];
        first.looping == Looping::None && self.now <= first.start + super::TIME_EPSILON
    }

    /// The time by which every entry has played its motion once.
    pub fn end(&self) -> f64 {
        self.entries().map(Entry::first_end).fold(0.0, f64::max)
    }

    /// The time by which a track's last entry has played its motion once.
    pub fn end_of_last(&self, track: usize) -> f64 {
        self.tracks[track].entries.last().map_or(0.0, Entry::first_end)
    }

    /// The least time on the timeline that any entry takes for a lap.
    pub fn shortest_lap(&self) -> f64 {
        let laps = self.entries().filter(|entry| entry.has_laps()).map(|entry| entry.length() / entry.rate.abs());
        laps.fold(f64::MAX, f64::min)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.tracks.iter().flat_map(|track| &track.entries)
    }

    /// Drops all but the last `kept` of each track's entries that no longer show. Returns whether it dropped any.
    pub fn prune(&mut self, kept: usize) -> bool {
        let mut has_dropped = false;
        for track in &mut self.tracks {
            has_dropped |= track.prune(self.now, kept);
        }
        has_dropped
    }
}
