//! What a player shows when: tracks, each a list of cues on one timeline.
//!
//! Times and weights are functions of the timeline's time alone. So a seek recomputes them, no frame length changes
//! them, and a copy of the lists gives the same on another machine.

mod cue;
mod events;
mod replica;
mod track;

pub use cue::{Cue, Looping, Source, Transition};
pub use events::{Event, Happening, Marker};
pub use replica::{TrackChange, apply_changes, changes};
pub use track::{Mask, Track};

use crate::humanoid::{HumanBone, PerBone};

/// No motion drives the jaw, so its place in masks and shares stands for the face.
pub const FACE: HumanBone = HumanBone::Jaw;
pub const MAIN: &str = "main";
pub const MOST_TRACKS: usize = 32;
/// The voice of the stance, which fills in where no track plays.
const NEUTRAL_VOICE: u32 = 0;

#[derive(Clone, Debug)]
pub struct Mix {
    /// The main one first. Each lies over those before it.
    pub tracks: Vec<Track>,
    now: f64,
    /// −1 plays every motion backwards, while transitions still go forward.
    direction: f64,
    last_id: u32,
    /// The last cue that was made before the timeline last went back, and is now being replayed.
    last_replayed: u32,
    has_jumped: bool,
}

/// A source that shows.
#[derive(Clone, Debug)]
pub struct Sounding {
    pub cue: Cue,
    pub phase: f64,
    /// At the time that was given as before.
    pub earlier_phase: f64,
    pub shares: PerBone<f32>,
}

impl Mix {
    /// The main track has played `source` since time 0.
    pub fn new(source: Source, looping: Looping, now: f64) -> Self {
        let cue = Cue { looping, ..Cue::new(1, source, 0.0, 1.0) };
        Self {
            tracks: vec![Track::new(MAIN, cue)],
            now,
            direction: 1.0,
            last_id: 1,
            last_replayed: 0,
            has_jumped: false,
        }
    }

    pub fn now(&self) -> f64 {
        self.now
    }

    /// Adds the track if it is new, and there is room.
    pub fn track_named(&mut self, name: &str) -> Option<usize> {
        self.tracks.iter().position(|track| track.name == name).or_else(|| {
            (self.tracks.len() < MOST_TRACKS).then(|| {
                let cue = Cue::new(self.next_id(), Source::Silence, 0.0, self.direction);
                self.tracks.push(Track::new(name, cue));
                self.tracks.len() - 1
            })
        })
    }

    fn next_id(&mut self) -> u32 {
        self.last_id = self.last_id.wrapping_add(1).max(1);
        self.last_id
    }

    pub fn current(&self, track: usize) -> &Cue {
        &self.tracks[track].cues[self.tracks[track].index_at(self.now)]
    }

    pub fn time_of(&self, track: usize) -> f64 {
        self.current(track).time_at(self.now)
    }

    /// Without the direction.
    pub fn speed_of(&self, track: usize) -> f64 {
        self.current(track).rate * self.direction
    }

    /// Returns false, and changes nothing, if the source is playing already.
    pub fn transition(&mut self, track: usize, source: Source, seconds: f64, transition: Transition) -> bool {
        let (now, current) = (self.now, *self.current(track));
        if current.source == source && (current.length() == 0.0 || !current.has_ended(now)) {
            return false;
        }
        let cue = Cue { looping: current.looping, ..Cue::new(self.next_id(), source, now, current.rate) };
        self.tracks[track].begin(cue.fading(seconds, transition), now);
        true
    }

    /// It starts when the last cue reaches its end, or the end of its lap.
    pub fn queue(&mut self, track: usize, source: Source, seconds: f64, transition: Transition, looping: Looping) {
        // A script that queues at a marker does so again on a scene's next lap, a frame or so earlier or later.
        const SAME_CALL_SECONDS: f64 = 0.25;
        let (now, rate) = (self.now, self.current(track).rate);
        let cue = Cue { looping, queued_at: Some(now), ..Cue::new(self.next_id(), source, f64::MAX, rate) };
        let is_same_call =
            |old: &Cue| old.id <= self.last_replayed && old.queued_at.is_some_and(|at| at > now - SAME_CALL_SECONDS);
        let own = &mut self.tracks[track];
        own.cues.truncate(own.cues.iter().position(is_same_call).unwrap_or(usize::MAX).max(1));
        own.reschedule(now);
        own.cues.push(cue.fading(seconds, transition));
        own.reschedule(now);
    }

    /// Makes a source the track's only one, playing since a time.
    pub fn replace(&mut self, track: usize, source: Source, since: f64) {
        let current = *self.current(track);
        self.tracks[track].cues =
            vec![Cue { looping: current.looping, ..Cue::new(self.next_id(), source, since, current.rate) }];
    }

    pub fn set_speed(&mut self, track: usize, speed: f64) {
        let rate = speed * self.direction;
        if rate != self.current(track).rate {
            self.edit(track, |cue| cue.rate = rate);
            let (own, now) = (&mut self.tracks[track], self.now);
            own.cues.iter_mut().filter(|cue| cue.start > now).for_each(|cue| cue.rate = rate);
            own.reschedule(now);
        }
    }

    pub fn set_looping(&mut self, track: usize, looping: Looping) {
        let time = self.time_of(track);
        if looping != self.current(track).looping {
            self.edit(track, |cue| (cue.looping, cue.phase) = (looping, time));
        }
    }

    pub fn set_time(&mut self, track: usize, time: f64) {
        if time != self.time_of(track) {
            self.edit(track, |cue| cue.phase = time);
        }
    }

    fn edit(&mut self, track: usize, change: impl FnOnce(&mut Cue)) {
        let id = self.next_id();
        self.tracks[track].edit(self.now, id, change);
    }

    /// Ends every transition, and moves every track by as much as takes the main one to this time.
    pub fn seek(&mut self, time: f64) {
        let (now, main) = (self.now, *self.current(0));
        let shift = (time - main.time_at(now)) / if main.rate == 0.0 { self.direction } else { main.rate };
        for (index, track) in self.tracks.iter_mut().enumerate() {
            let cue = track.cues[track.index_at(now)];
            let phase = if index == 0 && shift != 0.0 { time } else { cue.phase_at(now) + shift * cue.rate };
            let is_early = !cue.has_laps() && (phase - cue.beginning()) * cue.rate < 0.0;
            track.settle(now, if is_early { cue.beginning() } else { phase });
        }
    }

    /// Starts each track's present source again, as if it had been playing since a time.
    pub fn restart(&mut self, since: f64) {
        for track in 0..self.tracks.len() {
            self.replace(track, self.current(track).source, since);
        }
    }

    /// Goes to a time on the timeline with no events.
    pub fn jump(&mut self, now: f64) {
        self.last_replayed = if now < self.now { self.last_id } else { self.last_replayed };
        (self.now, self.has_jumped) = (now, true);
    }

    pub fn steer(&mut self, direction: f64) {
        if direction * self.direction < 0.0 {
            self.direction = -self.direction;
            self.tracks.iter_mut().for_each(|track| track.reverse(self.now));
        }
    }

    /// Whether everything that was asked for has played to its end.
    pub fn is_over(&self) -> bool {
        let is_over = |track: &Track| {
            let has_faded = track.cues.iter().rfind(|cue| !cue.continues).is_none_or(|cue| cue.has_faded(self.now));
            has_faded && track.cues.last().is_some_and(|cue| cue.start <= self.now && cue.has_ended(self.now))
        };
        self.tracks.iter().all(is_over) && self.cues().any(|cue| cue.source != Source::Silence || cue.is_transition)
    }

    /// When every cue has been through its motion once.
    pub fn end(&self) -> f64 {
        let end = |cue: &Cue| {
            Some(cue.next_end(cue.start))
                .filter(|&end| end < 1e9)
                .unwrap_or(cue.start + if cue.continues { 0.0 } else { cue.length() })
                .max(cue.start + cue.fade)
        };
        self.cues().filter(|cue| cue.start < 1e9).map(end).fold(0.0, f64::max)
    }

    pub fn cues(&self) -> impl Iterator<Item = &Cue> {
        self.tracks.iter().flat_map(|track| &track.cues)
    }

    /// Drops all but the last `kept` of each track's cues that no longer show.
    pub fn prune(&mut self, kept: usize) {
        self.tracks.iter_mut().for_each(|track| track.prune(self.now, kept));
    }

    /// Lists what shows now. For each bone the shares sum to one.
    pub fn sound(&self, before: f64, list: &mut Vec<Sounding>) {
        list.clear();
        let mut left = PerBone::splat(1.0f32);
        for (index, track) in self.tracks.iter().enumerate().rev() {
            // Where the main track is silent the stance shows, and where another is, the tracks below it do.
            let heard =
                || track.weights(self.now).filter(|(cue, _)| index == 0 || track.cues[*cue].source != Source::Silence);
            let presence: f32 = heard().map(|(_, weight)| weight).sum();
            let taken =
                PerBone::from_fn(
                    |bone| if track.mask.has(bone) { left[bone].min(track.weight * presence) } else { 0.0 },
                );
            left = PerBone::from_fn(|bone| left[bone] - taken[bone]);
            for (cue, weight) in heard().filter(|_| presence > 0.0 && track.weight > 0.0) {
                let [earlier_phase, phase] = [before, self.now].map(|time| track.phase_at(cue, time));
                add(
                    list,
                    Sounding {
                        cue: track.cues[cue],
                        phase,
                        earlier_phase,
                        shares: PerBone::from_fn(|bone| taken[bone] * weight / presence),
                    },
                );
            }
        }

        let main = &self.tracks[0];
        let neutral = PerBone::from_fn(|bone| if main.weight > 1e-4 && main.mask.has(bone) { 0.0 } else { left[bone] });
        if neutral.iter().any(|(_, &share)| share > 0.0) {
            let cue = Cue::new(NEUTRAL_VOICE, Source::Silence, 0.0, 1.0);
            list.push(Sounding { cue, phase: 0.0, earlier_phase: 0.0, shares: neutral.clone() });
        }
        for sounding in list {
            sounding.shares = PerBone::from_fn(|bone| sounding.shares[bone] / (1.0 - left[bone] + neutral[bone]));
        }
    }
}

/// Cues of one voice show at the time of the newest, which comes first.
fn add(list: &mut Vec<Sounding>, new: Sounding) {
    match list.iter_mut().find(|known| known.cue.voice == new.cue.voice) {
        Some(known) => known.shares = PerBone::from_fn(|bone| known.shares[bone] + new.shares[bone]),
        None => list.push(new),
    }
}
