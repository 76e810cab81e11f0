//! One source on one track, from the time that it starts to fade in.

use serde::{Deserialize, Serialize};

use crate::playback::TIME_EPSILON;

/// An entry that is queued behind an endless one has a start later than this.
const NEVER: f64 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    Silence,
    /// `id` is a `Motion::id` on this machine.
    Motion {
        id: i64,
        length: f64,
    },
    /// A person's head and hands, by their peer id.
    Visitor {
        peer: i32,
        in_place: bool,
    },
}

impl Source {
    pub fn motion(self) -> Option<i64> {
        if let Self::Motion { id, .. } = self { Some(id) } else { None }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Transition {
    #[default]
    Blend,
    Freeze,
    Cut,
}

/// Where in its motion an entry begins.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Start {
    /// Its first frame, or its last if it plays backwards.
    #[default]
    Beginning,
    At(f64),
    /// Where it would be had it been playing since its track's origin. Its speed does not count, as that may be a
    /// hit-stop's.
    InStep,
}

/// How a track changes to another source.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fade {
    pub seconds: f64,
    pub mode: Transition,
    pub start: Start,
}

impl Fade {
    pub fn new(seconds: f64, mode: Transition) -> Self {
        Self { seconds, mode, start: Start::Beginning }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Looping {
    #[default]
    None,
    Linear,
    PingPong,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: u32,
    /// Entries with the same instance share one layer of the pose. An entry takes an earlier entry's instance if it
    /// continues that entry, or resumes a loop that is still fading out.
    pub instance: u32,
    pub source: Source,
    pub looping: Looping,
    pub start: f64,
    pub fade: f64,
    /// Whether the earlier entries stand still while this one fades in.
    pub freezes: bool,
    pub is_transition: bool,
    /// When it was queued, if it was.
    pub queued_at: Option<f64>,
    /// Whether it continues the previous entry at another rate or phase. Editing that entry would change the past.
    pub continues: bool,
    /// At time `anchor` it is `phase` seconds into its motion, laps included, and moves on at `rate`.
    pub anchor: f64,
    pub phase: f64,
    pub rate: f64,
    /// What `phase` is worked out from whenever a queued entry is rescheduled. Other peers get only the result.
    #[serde(skip)]
    pub begins: Start,
}

impl Entry {
    pub(super) fn new(id: u32, source: Source, start: f64, rate: f64) -> Self {
        let mut entry = Self {
            id,
            instance: id,
            source,
            looping: Looping::None,
            start,
            fade: 0.0,
            freezes: false,
            is_transition: false,
            queued_at: None,
            continues: false,
            anchor: start,
            phase: 0.0,
            rate,
            begins: Start::Beginning,
        };
        entry.phase = entry.beginning();
        entry
    }

    pub(super) fn fading(self, Fade { seconds, mode, start }: Fade) -> Self {
        let fade = if mode != Transition::Cut && seconds > 0.0 { seconds.min(1e6) } else { 0.0 };
        Self { fade, freezes: mode == Transition::Freeze, is_transition: true, begins: start, ..self }
    }

    /// Sets the time that it starts at, and its phase then. `origin` is its track's.
    pub(super) fn start_at(&mut self, start: f64, origin: f64) {
        let phase = match self.begins {
            Start::At(seconds) if self.has_laps() => seconds,
            Start::At(seconds) => seconds.min(self.length()),
            Start::InStep if start < NEVER => self.beginning() + (start - origin) * self.way(),
            _ => self.beginning(),
        };
        (self.start, self.anchor, self.phase) = (start, start, phase.clamp(-NEVER, NEVER));
    }

    pub fn length(&self) -> f64 {
        if let Source::Motion { length, .. } = self.source { length } else { 0.0 }
    }

    pub(super) fn beginning(&self) -> f64 {
        if self.rate < 0.0 { self.length() } else { 0.0 }
    }

    /// 1 if it plays forwards or stands, and −1 if it plays backwards.
    pub(super) fn way(&self) -> f64 {
        if self.rate < 0.0 { -1.0 } else { 1.0 }
    }

    pub(super) fn has_laps(&self) -> bool {
        self.looping != Looping::None && self.length() > 0.0
    }

    pub fn phase_at(&self, now: f64) -> f64 {
        self.phase + (now.max(self.start) - self.anchor) * self.rate
    }

    pub fn time_at(&self, now: f64) -> f64 {
        self.position(self.phase_at(now)).1
    }

    /// Splits a phase into whole laps, which root motion needs, and the time in the motion.
    pub fn position(&self, phase: f64) -> (f64, f64) {
        let length = self.length();
        match self.looping {
            // A motion that counts as ended is exactly at its end.
            Looping::None if self.rate < 0.0 && phase <= TIME_EPSILON => (0.0, 0.0),
            Looping::None if self.rate > 0.0 && phase + TIME_EPSILON >= length => (0.0, length),
            _ if !self.has_laps() || (0.0..=length).contains(&phase) => (0.0, phase.clamp(0.0, length)),
            Looping::PingPong => (0.0, length - (phase.rem_euclid(2.0 * length) - length).abs()),
            _ => (phase.div_euclid(length), phase.rem_euclid(length)),
        }
    }

    pub(super) fn has_faded(&self, now: f64) -> bool {
        now + TIME_EPSILON >= self.start + self.fade
    }

    pub fn has_ended(&self, now: f64) -> bool {
        match self.source {
            Source::Silence => true,
            Source::Visitor { .. } => false,
            Source::Motion { length, .. } => {
                let left = if self.rate < 0.0 { self.phase_at(now) } else { length - self.phase_at(now) };
                self.looping == Looping::None && now >= self.start && left <= TIME_EPSILON
            }
        }
    }

    /// When its motion, or the lap that it is on at `now`, ends.
    pub(super) fn next_end(&self, now: f64) -> f64 {
        let (now, length) = (now.max(self.start), self.length());
        let passed = (self.phase_at(now) - self.beginning()) * self.rate.signum();
        let left = if self.has_laps() { length - passed.rem_euclid(length) } else { length - passed };
        match self.source {
            Source::Visitor { .. } => f64::MAX,
            _ if left > 0.0 => (now + left / self.rate.abs()).min(f64::MAX),
            // A source of zero length still gets to finish its fade.
            _ => now.max(self.start + self.fade),
        }
    }

    /// The time by which the entry has played its motion once and has faded in. An entry at speed zero is counted as
    /// lasting its motion's length.
    pub(super) fn first_end(&self) -> f64 {
        let mut end = self.next_end(self.start);
        if end >= NEVER {
            end = self.start + if self.continues { 0.0 } else { self.length() };
        }
        if self.start < NEVER { end.max(self.start + self.fade) } else { 0.0 }
    }

    /// Takes the whole laps out of its phase, so that a loop keeps its precision however long it plays.
    pub(super) fn drop_laps(&mut self, now: f64) {
        if !self.has_laps() || self.rate == 0.0 {
            return;
        }
        let (phase, length) = (self.phase_at(now), self.length());
        let phase = if self.looping == Looping::PingPong {
            if phase.abs() <= 2.0 * length {
                return;
            }
            phase.rem_euclid(2.0 * length)
        } else {
            let played = if self.rate < 0.0 { length - phase } else { phase };
            if played + TIME_EPSILON < length {
                return;
            }
            let into_lap = played.rem_euclid(length);
            let into_lap = if length - into_lap <= TIME_EPSILON { 0.0 } else { into_lap };
            if self.rate < 0.0 { length - into_lap } else { into_lap }
        };
        (self.phase, self.anchor) = (phase, now.max(self.start));
    }

    /// Moves the anchor to `now`, so that the rate or phase can be changed from then on.
    pub(super) fn anchor_at(&mut self, now: f64) {
        let phase = self.phase_at(now);
        (self.phase, self.anchor) = (if self.has_laps() { phase } else { self.position(phase).1 }, now.max(self.start));
    }
}
