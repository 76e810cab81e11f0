//! What happens between two times on the timeline.

use super::{Entry, Looping, Mix, Source};
use crate::playback::{MAX_LAPS, Marker, TIME_EPSILON};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimedEvent {
    /// On the timeline.
    pub at: f64,
    pub track: usize,
    pub kind: EventKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EventKind {
    Marker { index: usize, is_forward: bool },
    Loop,
    TrackEnd,
    TransitionEnd,
}

/// A move along the timeline. A move of zero length reports only the events that a jump has landed on.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub to: f64,
    pub is_forward: bool,
    pub then: AfterMove,
}

/// What follows a move, which decides the events of a lap that begins exactly where the move ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AfterMove {
    Continues,
    /// The scene loops. The motion has looped too, and its first markers come after the jump.
    Wraps,
    /// The scene is over, so no new lap begins.
    Ends,
}

/// The part of a move that one entry plays.
struct Span<'a> {
    entry: &'a Entry,
    from: f64,
    to: f64,
    is_forward: bool,
    /// Playback starts here, so what lies exactly at `from` has not been reported.
    is_entered: bool,
    has_jumped: bool,
    then: AfterMove,
}

impl Mix {
    /// Moves along the timeline, and lists what happens on the way, in order. `markers` is in time order.
    ///
    /// Only a track's newest entry has events. An entry that is fading out has none.
    pub fn advance(&mut self, step: Move, markers: &[Marker], events: &mut Vec<TimedEvent>) {
        let (from, to) = (std::mem::replace(&mut self.now, step.to), step.to);
        let plays_forward = step.is_forward == (self.direction > 0.0);
        let has_reversed = std::mem::replace(&mut self.played_forward, plays_forward) != plays_forward;
        let has_jumped = std::mem::take(&mut self.has_jumped) || has_reversed;
        let first_event = events.len();

        for (track_index, track) in self.tracks.iter().enumerate() {
            let mut report = |at, kind| events.push(TimedEvent { at, track: track_index, kind });
            let (present, earliest) = (track.index_at(from), track.index_at(from.min(to)));
            let passed = earliest..=track.index_at(from.max(to));
            for count in 0..passed.clone().count() {
                let index = if step.is_forward { passed.start() + count } else { passed.end() - count };
                let (entry, next) = (&track.entries[index], track.entries.get(index + 1));
                let end = next.map_or(f64::MAX, |next| next.start);
                let [span_from, span_to] = [from, to].map(|time| time.min(end).max(entry.start));
                let has_jumped = has_jumped && index == present && from >= entry.start;
                if span_from != span_to || (from == to && has_jumped) {
                    let is_reported = entry.start == from && entry.id <= self.reported_id;
                    let starts = span_from == entry.start && !entry.continues && !is_reported;
                    let gives_way = step.is_forward && span_to == end && next.is_some_and(|n| n.queued_at.is_some());
                    let then = if gives_way {
                        AfterMove::Ends
                    } else if span_to == to {
                        step.then
                    } else {
                        AfterMove::Continues
                    };
                    let span = Span {
                        entry,
                        from: span_from,
                        to: span_to,
                        is_forward: step.is_forward,
                        is_entered: has_jumped || (step.is_forward && starts),
                        has_jumped,
                        then,
                    };
                    span.report(markers, &mut report);
                }
                if step.is_forward && (index == earliest || !entry.continues) {
                    report_transition(&track.entries, index, [from, to], &mut report);
                }
            }
        }
        if from != to {
            self.reported_id = 0;
        } else if has_jumped {
            self.reported_id = self.last_id;
        }
        // The sort is stable, so events at one time stay in the order above.
        let way = if step.is_forward { 1.0 } else { -1.0 };
        events[first_event..].sort_by_key(|event| (event.at * way / (100.0 * TIME_EPSILON)).round() as i64);
    }

    /// The time on the timeline before which no event happens. It errs on the early side.
    pub fn next_event_time(&self, markers: &[Marker]) -> f64 {
        if self.has_jumped || self.played_forward != (self.direction > 0.0) {
            return self.now;
        }
        let mut until = f64::MAX;
        for track in &self.tracks {
            let entry = &track.entries[track.index_at(self.now)];
            let is_last = track.entries.last().is_some_and(|last| last.id == entry.id);
            if !is_last || !entry.has_faded(self.now) || entry.looping == Looping::PingPong {
                return self.now;
            }
            if self.now <= entry.start {
                until = until.min(entry.start);
            } else if let Source::Motion { id, .. } = entry.source
                && !entry.has_ended(self.now)
            {
                until = until.min(entry.next_end(self.now));
                let time = entry.time_at(self.now);
                for marker in markers.iter().filter(|marker| marker.belongs_to(id)) {
                    let wait = (marker.time - time) / entry.rate;
                    if wait >= 0.0 {
                        until = until.min(self.now + wait);
                    }
                }
            }
        }
        // The margin covers the tolerance of the events' own times, at any but the slowest speeds.
        until - 1e-3
    }
}

impl Marker {
    pub fn belongs_to(&self, motion: i64) -> bool {
        self.motion.as_ref().is_some_and(|own| own.id == motion)
    }
}

/// Reports the end of the transition that the entry at `index` is or continues, unless a later one interrupts it.
fn report_transition(entries: &[Entry], index: usize, times: [f64; 2], report: &mut impl FnMut(f64, EventKind)) {
    let Some(entry) = entries[..=index].iter().rfind(|entry| !entry.continues) else { return };
    if !entry.is_transition {
        return;
    }
    let end = entries[index + 1..].iter().find(|later| !later.continues).map_or(f64::MAX, |later| later.start);
    let [from, to] = times.map(|time| time.min(end).max(entry.start));
    if from < to && entry.has_faded(to) && (from == entry.start || !entry.has_faded(from)) {
        report(entry.start + entry.fade, EventKind::TransitionEnd);
    }
}

impl Span<'_> {
    /// Reports the span's markers, loops and end. Positions are measured in the direction of play, so that each lap is
    /// a range of rising distance.
    fn report(&self, markers: &[Marker], report: &mut impl FnMut(f64, EventKind)) {
        let entry = self.entry;
        let Source::Motion { id, length } = entry.source else { return };
        let is_rising = (entry.rate >= 0.0) == self.is_forward;
        let distance = |time: f64| if is_rising { entry.phase_at(time) } else { length - entry.phase_at(time) };
        let (from, to) = (distance(self.from), distance(self.to));
        let lap_of =
            |distance: f64| if entry.has_laps() { ((distance + TIME_EPSILON) / length).floor() as i64 } else { 0 };
        let (first_lap, last_lap) = (lap_of(from), lap_of(to));
        let first_start = first_lap as f64 * length;
        // If playback starts exactly at the beginning of a lap, the events there have yet to be reported.
        let is_fresh = self.is_entered && (from - first_start).abs() <= TIME_EPSILON;
        let mut cross = |place: f64, kind| {
            if (place > from + TIME_EPSILON || (is_fresh && place >= first_start)) && place <= to + TIME_EPSILON {
                let share = if to > from { ((place - from) / (to - from)).clamp(0.0, 1.0) } else { 0.0 };
                report(self.from + (self.to - self.from) * share, kind);
            }
        };

        let lap_count = last_lap.saturating_sub(first_lap);
        let stride = if lap_count as f64 > MAX_LAPS { lap_count as usize } else { 1 };
        for lap in (first_lap..=last_lap).step_by(stride) {
            let (start, is_first) = (lap as f64 * length, is_fresh && lap == first_lap);
            let is_at_the_end = entry.has_laps() && lap != 0 && start + TIME_EPSILON >= to;
            if is_at_the_end && self.then == AfterMove::Ends {
                break;
            }
            if entry.has_laps() && !is_first {
                cross(start, EventKind::Loop);
            }
            if is_at_the_end && self.then == AfterMove::Wraps {
                break;
            }
            let turns_round = entry.looping == Looping::PingPong && entry.has_laps();
            let is_forward = is_rising != (turns_round && lap % 2 != 0);
            for count in 0..markers.len() {
                let index = if is_forward { count } else { markers.len() - 1 - count };
                let marker = &markers[index];
                let within = if is_forward { marker.time } else { length - marker.time };
                // The previous lap has already reported a marker at the turning point.
                let is_repeat = turns_round && !is_first && within <= TIME_EPSILON;
                if marker.belongs_to(id) && marker.time <= length + 10.0 * TIME_EPSILON && !is_repeat {
                    cross(start + within.clamp(0.0, length), EventKind::Marker { index, is_forward });
                }
            }
        }
        if entry.looping == Looping::None {
            cross(length, EventKind::TrackEnd);
            // A seek to the very end finishes the motion as soon as it plays on.
            if self.has_jumped && !is_fresh && !entry.continues && (from - length).abs() <= TIME_EPSILON {
                report(self.from, EventKind::TrackEnd);
            }
        }
    }
}
