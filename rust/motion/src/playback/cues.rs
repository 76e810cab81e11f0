//! The markers and beats on a scene's own clock.

use std::collections::VecDeque;

use super::motion::Markers;
use super::{Event, MAX_LAPS, Marker, SceneStep, TIME_EPSILON};
use crate::pose::automatic_camera::Beat;

/// A step over more beats than this reports only its last ones.
const MAX_BEATS: i64 = 1000;

#[derive(Default)]
pub struct Cues {
    /// In beats per minute. There are no beats unless it is positive.
    pub tempo: f64,
    /// The time of beat 0.
    pub beat_offset: f64,
    markers: Markers,
    /// The time up to which events have been reported.
    time: f64,
    /// Whether the events at exactly that time have been reported too. After a jump they have not.
    has_played: bool,
    pub(super) events: VecDeque<Event>,
    /// Kept between steps for its capacity.
    found: Vec<(f64, Event)>,
}

impl Cues {
    pub fn add_marker(&mut self, marker: Marker) {
        if marker.time.is_finite() {
            self.markers.add(marker);
        }
    }

    /// An empty name removes them all.
    pub fn remove_markers(&mut self, name: &str) {
        self.markers.remove(name);
    }

    /// The beats since beat 0, with their fraction. It is 0 without a tempo.
    pub fn beat_at(&self, time: f64) -> f64 {
        self.beats_per_second().map_or(0.0, |rate| (time - self.beat_offset) * rate)
    }

    /// `None` without a tempo.
    pub fn beat(&self) -> Option<Beat> {
        self.beats_per_second().map(|_| Beat { tempo: self.tempo, offset: self.beat_offset })
    }

    fn beats_per_second(&self) -> Option<f64> {
        (self.tempo > 0.0 && (self.tempo + self.beat_offset).is_finite()).then_some(self.tempo / 60.0)
    }

    /// Drops the events that are pending too, since a shorter frame would not have reached them.
    pub(super) fn jump(&mut self, time: f64) {
        (self.time, self.has_played) = (time, false);
        self.events.clear();
    }

    /// Reports what a step passes. Beats before beat 0 are reported only if the scene `counts_in`.
    pub(super) fn advance(&mut self, step: &SceneStep, counts_in: bool) {
        let [end, start] = if step.is_forward { [step.length, 0.0] } else { [0.0, step.length] };
        for _ in 0..if step.wraps > MAX_LAPS { 1 } else { step.wraps as usize } {
            self.pass(end, step, counts_in);
            (self.time, self.has_played) = (start, false);
        }
        self.pass(step.time, step, counts_in);
    }

    fn pass(&mut self, to: f64, step: &SceneStep, counts_in: bool) {
        let (from, is_forward) = (std::mem::replace(&mut self.time, to), step.is_forward);
        let way = if is_forward { 1.0 } else { -1.0 };
        let margin = if std::mem::replace(&mut self.has_played, true) { TIME_EPSILON } else { -TIME_EPSILON };
        let is_passed = |time: f64| (time - from) * way > margin && (time - to) * way <= TIME_EPSILON;

        if let Some(rate) = self.beats_per_second() {
            let [first, last] =
                [from.min(to), from.max(to)].map(|time| self.beat_at(time).floor().clamp(-1e15, 1e15) as i64);
            for beat in first.max(last - MAX_BEATS)..=last + 1 {
                let time = self.beat_offset + beat as f64 / rate;
                // A beat at the very end of a loop is the one at the start of the next lap.
                let is_repeat = step.is_looping && time + 1e-3 > step.length;
                if is_passed(time) && !is_repeat && (beat >= 0 || counts_in) {
                    self.found.push((time, Event::Beat(beat)));
                }
            }
        }
        for marker in self.markers.all().iter().filter(|marker| is_passed(marker.time)) {
            self.found.push((marker.time, Event::SceneMarker { marker: marker.clone(), is_forward }));
        }
        self.found.sort_by(|a, b| (a.0 * way).total_cmp(&(b.0 * way)));
        self.events.extend(self.found.drain(..).map(|(_, event)| event));
    }
}
