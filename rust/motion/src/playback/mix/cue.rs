//! One source on one track, from the time that it starts to fade in.

use serde::{Deserialize, Serialize};

/// Times this close are the same, whatever rounding the frames' lengths have added.
pub(super) const INSTANT: f64 = 1e-7;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    Silence,
    /// The id is the player's own.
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Looping {
    #[default]
    None,
    Linear,
    PingPong,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cue {
    pub id: u32,
    /// A cue that takes up a loop which is still fading out has that one's voice.
    pub voice: u32,
    pub source: Source,
    pub looping: Looping,
    pub start: f64,
    pub fade: f64,
    /// It stops the cues before it.
    pub freezes: bool,
    pub is_transition: bool,
    /// When it was queued, if it was.
    pub queued_at: Option<f64>,
    /// It only carries on the cue before it, at another rate or phase, so that the past stays as it was.
    pub continues: bool,
    /// At time `anchor` it is `phase` seconds into its motion, laps included, and moves on at `rate`.
    pub anchor: f64,
    pub phase: f64,
    pub rate: f64,
}

impl Cue {
    pub(super) fn new(id: u32, source: Source, start: f64, rate: f64) -> Self {
        let mut cue = Self {
            id,
            voice: id,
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
        };
        cue.phase = cue.beginning();
        cue
    }

    pub(super) fn fading(self, seconds: f64, transition: Transition) -> Self {
        let fade = if transition != Transition::Cut && seconds > 0.0 { seconds.min(1e6) } else { 0.0 };
        Self { fade, freezes: transition == Transition::Freeze, is_transition: true, ..self }
    }

    pub fn length(&self) -> f64 {
        if let Source::Motion { length, .. } = self.source { length } else { 0.0 }
    }

    pub(super) fn beginning(&self) -> f64 {
        if self.rate < 0.0 { self.length() } else { 0.0 }
    }

    pub(super) fn has_laps(&self) -> bool {
        self.looping != Looping::None && self.length() > 0.0
    }

    pub(super) fn phase_at(&self, now: f64) -> f64 {
        self.phase + (now.max(self.start) - self.anchor) * self.rate
    }

    pub fn time_at(&self, now: f64) -> f64 {
        self.place(self.phase_at(now)).1
    }

    /// The laps that carry a walk on, and the time in the motion.
    pub fn place(&self, phase: f64) -> (f64, f64) {
        let length = self.length();
        match self.looping {
            _ if !self.has_laps() || (0.0..=length).contains(&phase) => (0.0, phase.clamp(0.0, length)),
            Looping::PingPong => (0.0, length - (phase.rem_euclid(2.0 * length) - length).abs()),
            _ => (phase.div_euclid(length), phase.rem_euclid(length)),
        }
    }

    pub(super) fn has_faded(&self, now: f64) -> bool {
        now + INSTANT >= self.start + self.fade
    }

    pub fn has_ended(&self, now: f64) -> bool {
        match self.source {
            Source::Silence => true,
            Source::Visitor { .. } => false,
            Source::Motion { length, .. } => {
                let left = if self.rate < 0.0 { self.phase_at(now) } else { length - self.phase_at(now) };
                self.looping == Looping::None && now >= self.start && left <= INSTANT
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
            // What has no length still gets to show.
            _ => now.max(self.start + self.fade),
        }
    }

    /// Lets its rate or phase be changed from a time on.
    pub(super) fn anchor_at(&mut self, now: f64) {
        let phase = self.phase_at(now);
        (self.phase, self.anchor) = (if self.has_laps() { phase } else { self.place(phase).1 }, now.max(self.start));
    }
}
