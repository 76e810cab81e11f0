//! What happens between two times on the timeline.

use super::cue::INSTANT;
use super::{Cue, Looping, Mix, Source};

/// Of one cue in one step. Only a tiny loop and a huge step reach it.
const MOST_LAPS: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Marker<T> {
    pub motion: i64,
    pub time: f64,
    pub payload: T,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    pub at: f64,
    pub track: usize,
    pub what: Happening,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Happening {
    Marker { index: usize, is_forward: bool },
    Loop,
    TrackEnd,
    TransitionEnd,
}

impl Mix {
    /// Goes to a time, either way, and lists what happens on the way, in order. `markers` is in time order.
    /// Only a track's newest cue has events: one that is fading out has been called off.
    pub fn advance_to<T>(&mut self, to: f64, markers: &[Marker<T>], events: &mut Vec<Event>) {
        let from = std::mem::replace(&mut self.now, to);
        let has_jumped = from != to && std::mem::take(&mut self.has_jumped);
        let (way, first) = ((to - from).signum(), events.len());
        for (track, cues) in self.tracks.iter().map(|track| &track.cues).enumerate().filter(|_| to != from) {
            for step in 0..cues.len() {
                let index = if way > 0.0 { step } else { cues.len() - 1 - step };
                let (cue, next) = (&cues[index], cues.get(index + 1));
                let end = next.map_or(f64::MAX, |next| next.start);
                let mut note = |at: f64, what| events.push(Event { at, track, what });
                let [a, b] = [from, to].map(|time| time.min(end).max(cue.start));
                if a != b {
                    let is_entered = if way > 0.0 { a == cue.start && !cue.continues } else { has_jumped };
                    let last_lap_end = next.filter(|next| next.queued_at.is_some() && way > 0.0).map(|next| next.start);
                    pass(cue, [a, b], is_entered, last_lap_end, markers, &mut note);
                }
                if cue.is_transition {
                    let end =
                        cues[index + 1..].iter().find(|later| !later.continues).map_or(f64::MAX, |later| later.start);
                    let [a, b] = [from, to].map(|time| time.min(end).max(cue.start));
                    if a < b && cue.has_faded(b) && (a == cue.start || !cue.has_faded(a)) {
                        note(cue.start + cue.fade, Happening::TransitionEnd);
                    }
                }
            }
        }
        // Stable, and so in the order above where times are the same.
        events[first..].sort_by_key(|event| (event.at * way / (100.0 * INSTANT)).round() as i64);
    }
}

/// Measures along the way that the motion is being played, so that each lap is a span of rising distance.
fn pass<T>(
    cue: &Cue,
    [a, b]: [f64; 2],
    is_entered: bool,
    last_lap_end: Option<f64>,
    markers: &[Marker<T>],
    note: &mut impl FnMut(f64, Happening),
) {
    let Source::Motion { id, length } = cue.source else { return };
    let way = (cue.rate * (b - a)).signum();
    let distance = |time: f64| cue.phase_at(time) * way + if way < 0.0 { length } else { 0.0 };
    let (from, to) = (distance(a), distance(b));
    // A motion that starts at its very beginning has what is there still to come.
    let lap_of = |distance: f64| if cue.has_laps() { ((distance + INSTANT) / length).floor() as i64 } else { 0 };
    let first_start = lap_of(from) as f64 * length;
    let is_fresh = is_entered && (from - first_start).abs() <= INSTANT;
    let mut cross = |place: f64, what| {
        if (place > from + INSTANT || (is_fresh && place >= first_start)) && place <= to + INSTANT {
            let share = if to > from { ((place - from) / (to - from)).clamp(0.0, 1.0) } else { 0.0 };
            note(a + (b - a) * share, what);
        }
    };

    for lap in (lap_of(from)..=lap_of(to)).take(MOST_LAPS) {
        let (start, is_first) = (lap as f64 * length, is_fresh && lap == lap_of(from));
        if !is_first && cue.has_laps() && last_lap_end.is_some_and(|end| start + INSTANT >= distance(end)) {
            break;
        }
        if cue.has_laps() && !is_first {
            cross(start, Happening::Loop);
        }
        let turns = cue.looping == Looping::PingPong && cue.has_laps();
        let is_forward = (way > 0.0) != (turns && lap % 2 != 0);
        for step in 0..markers.len() {
            let index = if is_forward { step } else { markers.len() - 1 - step };
            let marker = &markers[index];
            let within = if is_forward { marker.time } else { length - marker.time };
            // The lap before has had the marker at the turning point.
            let is_repeat = turns && !is_first && within <= INSTANT;
            if marker.motion == id && marker.time <= length + 10.0 * INSTANT && !is_repeat {
                cross(start + within.clamp(0.0, length), Happening::Marker { index, is_forward });
            }
        }
    }
    if cue.looping == Looping::None {
        cross(length, Happening::TrackEnd);
    }
}
