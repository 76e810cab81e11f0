//! One player's playback: its transport, its mix, and the events that come of them.
//!
//! `tracks` has the calls that change the mix, and `following` those that a scene makes.

mod following;
mod tracks;

use std::collections::VecDeque;
use std::sync::Arc;

use super::mix::{ActiveEntry, AfterMove, EventKind, Looping, Mix, Move, Source, TimedEvent};
use super::motion::{Markers, Motions};
use super::{ClockMode, Event, Motion, TIME_EPSILON, Transport};
use crate::humanoid::HumanBone::Hips;
use crate::pose::springs::Discontinuity;

/// How many past entries of a track a scene's seek can go back over.
const HISTORY: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    /// It leaves the skeleton alone.
    Stopped,
    /// The timeline only goes forward, and a negative speed reverses the motions instead.
    OwnClock,
    /// The timeline is the scene's time, less the player's delay.
    SceneClock { has_ended: bool },
}

/// A stretch of a motion that has been played, for root motion.
pub struct RootMotionSpan {
    pub motion: Arc<Motion>,
    /// Seconds into the motion, with the whole laps that lie between them.
    pub from: f64,
    pub to: f64,
    pub laps: f64,
    pub weight: f32,
}

pub struct Playback {
    /// On a scene's clock, only `is_playing` counts, and the scene sets it.
    pub transport: Transport,
    state: State,
    mix: Mix,
    motions: Motions,
    markers: Markers,
    /// Until this is set, the skeleton is left alone, and a seek only sets `start_time` for the first motion.
    has_something_to_show: bool,
    start_time: f64,
    /// The first motion that the player was given, which the same player on another peer has too.
    own_motion: Option<Arc<Motion>>,
    /// What the main track played before the first transition since `set_motion`.
    before_transitions: Option<(Looping, Option<Arc<Motion>>)>,
    /// The tracks that `stop` caught on their way to silence. It matters only while the player is stopped.
    cut_short: Vec<usize>,
    /// The mix as it was on the scene's clock, while something plays after the scene's end.
    scene_mix: Option<Box<Mix>>,
    /// The time at which the mix ends on the scene's timeline, or did when the player was last on that clock.
    end: f64,
    /// Counts the changes to the mix.
    revision: u64,

    events: VecDeque<Event>,
    /// `Event::Finished` is pending.
    /// It waits until the other events have been taken, since their handlers may start something new.
    has_finished: bool,
    is_over: bool,
    /// What has been played since root motion last took it. `None` unless root motion is on.
    travel: Option<Vec<RootMotionSpan>>,
    /// How far the timeline has moved meanwhile.
    travel_seconds: f64,
    /// Set when a call has changed the pose, which must be written before the call returns.
    redraw: Option<Discontinuity>,
    has_new_motion: bool,
    // Kept between frames for their capacity.
    timed_events: Vec<TimedEvent>,
    active: Vec<ActiveEntry>,
}

impl Default for Playback {
    fn default() -> Self {
        Self {
            transport: Transport::default(),
            state: State::Stopped,
            mix: Mix::new(Source::Silence, Looping::None, 0.0),
            motions: Motions::default(),
            markers: Markers::default(),
            has_something_to_show: false,
            start_time: 0.0,
            own_motion: None,
            before_transitions: None,
            cut_short: Vec::new(),
            scene_mix: None,
            end: 0.0,
            revision: 0,
            events: VecDeque::with_capacity(4),
            has_finished: false,
            is_over: false,
            travel: None,
            travel_seconds: 0.0,
            redraw: None,
            has_new_motion: false,
            timed_events: Vec::with_capacity(2),
            active: Vec::new(),
        }
    }
}

impl Playback {
    pub fn mix(&self) -> &Mix {
        &self.mix
    }

    pub fn motion_of(&self, source: Source) -> Option<&Arc<Motion>> {
        self.motions.get(source)
    }

    /// What a track is playing or fading in.
    pub fn motion(&self, track: usize) -> Option<&Arc<Motion>> {
        self.motions.get(self.mix.current(track).source)
    }

    /// The position in the main track's motion.
    pub fn time(&self) -> f64 {
        match self.state {
            _ if self.has_something_to_show => self.mix.time_of(0),
            State::SceneClock { .. } => self.mix.now().max(0.0),
            _ => self.start_time,
        }
    }

    /// The dance's clock: the scene's time, or else the main track's, which here runs on through its loops.
    pub fn clock(&self) -> f64 {
        if self.is_on_scene_clock() { self.mix.now() } else { self.mix.running_time() }
    }

    pub fn length(&self) -> f64 {
        self.mix.current(0).length()
    }

    pub fn is_looping(&self) -> bool {
        self.mix.current(0).looping != Looping::None
    }

    pub fn is_stopped(&self) -> bool {
        self.state == State::Stopped
    }

    pub fn has_something_to_show(&self) -> bool {
        self.has_something_to_show
    }

    /// Whether everything has played to its end, and nothing new has been started.
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// Plays on from the present time, or from the start if everything has ended.
    pub fn play(&mut self) {
        self.take_own_clock();
        self.mix.set_direction(self.transport.direction());
        let starts_again = self.mix.is_over();
        if starts_again {
            self.edit(|mix| mix.restart(mix.now()));
        }
        // After an end, whatever lies at the present time is reported again.
        if starts_again || self.is_over {
            self.mix.jump(self.mix.now());
        }
        (self.transport.is_playing, self.is_over, self.has_finished) = (true, false, false);
    }

    pub fn pause(&mut self) {
        if self.state != State::Stopped {
            self.take_own_clock();
            self.transport.is_playing = false;
        }
    }

    /// Shows the first frame, and then leaves the skeleton to others.
    pub fn stop(&mut self) {
        if self.state != State::Stopped {
            let tracks = &self.mix.tracks;
            self.cut_short = (0..tracks.len()).filter(|&track| tracks[track].ends_in_silence()).collect();
        }
        self.take_own_clock();
        self.edit(|mix| mix.restart(mix.now()));
        self.seek(0.0);
        (self.state, self.transport.is_playing) = (State::Stopped, false);
    }

    /// Seeks the main track. Other tracks move by as much, transitions end, and no marker fires.
    pub fn seek(&mut self, seconds: f64) {
        let time = self.within_motion(seconds);
        self.take_own_clock();
        self.start_time = time;
        let time = time.min(self.length());
        self.edit(|mix| mix.seek(time));
        self.has_finished &= self.is_over;
        self.request_redraw(Discontinuity::Seek);
    }

    /// Seeks, unless something sets the time on every frame. In that case it plays to the new time and fires markers.
    pub fn set_time(&mut self, seconds: f64) {
        let (length, time) = (self.length(), self.within_motion(seconds));
        let mut step = time - self.time();
        if self.is_looping() && length > 0.0 {
            step -= (step / length).round() * length;
        }
        if !self.transport.control.set(step) || !self.has_something_to_show {
            return self.seek(seconds);
        }
        self.take_own_clock();
        if step != 0.0 {
            self.advance_own_clock(step);
            // Scrubbing back to the start does not end the dance.
            self.has_finished &= step > 0.0;
            self.transport.is_playing &= !self.has_finished;
        }
        if (self.mix.time_of(0) - time).abs() < length - TIME_EPSILON {
            self.mix.set_time(0, time);
        }
        self.request_redraw(Discontinuity::None);
    }

    fn within_motion(&self, seconds: f64) -> f64 {
        let length = self.length();
        match seconds {
            _ if seconds.is_nan() => self.time(),
            _ if !self.has_something_to_show => seconds.clamp(0.0, f64::MAX),
            _ if self.is_looping() && length > 0.0 && seconds > length && seconds.is_finite() => seconds % length,
            _ => seconds.clamp(0.0, length),
        }
    }

    /// Advances the player's own clock, if a tick of this kind applies to it.
    pub fn advance(&mut self, tick: ClockMode, delta: f64) {
        if tick == ClockMode::Idle {
            self.transport.control.advance(delta);
        }
        let step = self.transport.step(delta);
        if self.state == State::OwnClock && self.transport.is_due(tick) && step != 0.0 && self.has_something_to_show {
            self.advance_own_clock(step);
            if self.is_over {
                (self.has_finished, self.transport.is_playing) = (true, false);
            }
        }
    }

    fn advance_own_clock(&mut self, step: f64) {
        self.mix.set_direction(step);
        self.advance_mix(Move { to: self.mix.now() + step.abs(), is_forward: true, then: AfterMove::Continues });
        if self.mix.prune(0) {
            self.drop_unused_motions();
        }
        self.mix.keep_precision();
    }

    /// Advances the mix and collects its events. All time passes through here, on any clock.
    fn advance_mix(&mut self, step: Move) {
        let earlier = self.mix.now();
        self.mix.advance(step, self.markers.all(), &mut self.timed_events);
        let mut has_track_ended = false;
        for TimedEvent { track, kind, .. } in self.timed_events.drain(..) {
            has_track_ended |= kind == EventKind::TrackEnd;
            self.events.push_back(match kind {
                EventKind::Marker { index, is_forward } => {
                    Event::Marker { track, marker: self.markers.all()[index].clone(), is_forward }
                }
                EventKind::Loop => Event::Looped(track),
                EventKind::TrackEnd => Event::TrackFinished(track),
                EventKind::TransitionEnd => Event::TransitionFinished(track),
            });
        }
        let was_over = self.is_over;
        self.is_over = match step.is_forward {
            true => self.mix.is_over(),
            false => self.mix.is_at_start() && (was_over || has_track_ended),
        };
        self.has_finished |= self.is_over && (!was_over || has_track_ended);
        self.record_travel(earlier);
    }

    /// The time on the timeline before which nothing happens unless a call is made. `None` if it needs the next frame.
    pub fn next_event_time(&self) -> Option<f64> {
        let must_reverse = !self.is_on_scene_clock() && self.mix.direction() != self.transport.direction();
        let is_quiet = !must_reverse && !self.has_events() && self.transport.control.is_idle() && self.travel.is_none();
        is_quiet.then(|| self.mix.next_event_time(self.markers.all()))
    }

    /// A cheap equivalent of a step to this time, which must be before `next_event_time`.
    pub fn advance_without_events(&mut self, now: f64) {
        self.mix.advance_without_events(now);
    }

    pub fn set_records_travel(&mut self, is_on: bool) {
        if is_on != self.travel.is_some() {
            self.travel = is_on.then(|| Vec::with_capacity(4));
        }
    }

    fn record_travel(&mut self, earlier: f64) {
        let Some(travel) = &mut self.travel else { return };
        self.travel_seconds += self.mix.now() - earlier;
        self.mix.active_entries(earlier, &mut self.active);
        for active in &self.active {
            if let Some(motion) = self.motions.get(active.entry.source) {
                let [(earlier_laps, from), (laps, to)] =
                    [active.earlier_phase, active.phase].map(|phase| active.entry.position(phase));
                let (motion, weight) = (motion.clone(), active.weights[Hips]);
                travel.push(RootMotionSpan { motion, from, to, laps: laps - earlier_laps, weight });
            }
        }
    }

    pub fn take_travel(&mut self) -> impl Iterator<Item = RootMotionSpan> {
        self.travel.iter_mut().flat_map(|travel| travel.drain(..))
    }

    pub fn take_travel_seconds(&mut self) -> f64 {
        std::mem::take(&mut self.travel_seconds)
    }

    pub fn has_events(&self) -> bool {
        self.has_finished || !self.events.is_empty() || self.transport.control.has_event()
    }

    pub fn push_event(&mut self, event: Event) {
        self.events.push_back(event);
    }

    /// Events are taken one at a time, since a handler may cancel the later ones.
    pub fn take_event(&mut self) -> Option<Event> {
        let event = self.events.pop_front().or_else(|| self.transport.control.take_event());
        event.or_else(|| std::mem::take(&mut self.has_finished).then_some(Event::Finished))
    }

    fn request_redraw(&mut self, discontinuity: Discontinuity) {
        self.redraw = self.redraw.max(Some(discontinuity));
    }

    pub fn take_redraw(&mut self) -> Option<Discontinuity> {
        self.redraw.take()
    }

    /// Whether `set_motion` has been called since this was last asked.
    pub fn take_new_motion(&mut self) -> bool {
        std::mem::take(&mut self.has_new_motion)
    }
}
