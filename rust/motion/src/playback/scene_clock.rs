//! A scene's clock, which its music steers and its players follow.

use super::clock::Clock;
use super::cues::Cues;
use super::guest::HostLink;
use super::{ClockMode, Event, PlaybackRequest, TIME_EPSILON, Transport};

/// After a step of more than this many seconds, the music and the clock are restarted.
const LONGEST_RUNNING_STEP: f64 = 60.0;

#[derive(Clone, Copy, Debug)]
pub struct FrameTime {
    /// The frame's seconds, multiplied by the engine's time scale.
    pub delta: f64,
    pub time_scale: f64,
    /// Seconds on this machine's wall clock.
    pub now: f64,
}

/// The engine's audio player.
pub trait Music {
    /// Starts the music when it is due. Returns the scene time that is being heard, while any is.
    fn follow(&mut self, time: MusicTime) -> Option<f64>;
    /// Keeps the music in step with a clock that it does not steer.
    fn keep_up(&mut self, time: MusicTime);
    fn is_running(&self) -> bool;
    fn stop(&mut self);
}

/// Where the scene's clock is. In a loop its time runs on past the length, so that the music has no gap.
#[derive(Clone, Copy, Debug)]
pub struct MusicTime {
    pub time: f64,
    pub speed: f64,
    pub loop_length: Option<f64>,
    /// How many seconds later the sound is heard than the audio driver reports.
    pub offset: f64,
}

/// How a scene's time has moved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SceneStep {
    /// The scene's time after the step.
    pub time: f64,
    pub is_forward: bool,
    /// How many times the scene looped during the step.
    pub wraps: f64,
    pub length: f64,
    pub is_looping: bool,
    pub has_ended: bool,
    /// Whether external control, such as an AnimationPlayer, has set the time.
    pub is_external: bool,
}

/// What a scene's players have yet to be told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SceneChange {
    Paused,
    /// Players that had left the clock come back.
    Resumed,
    /// Every player jumps to the scene's time.
    Sought,
    /// Only the players that are on the scene's clock jump to its time.
    SoughtFollowersOnly,
    Stepped(SceneStep),
}

#[derive(Default)]
pub struct SceneClock {
    pub transport: Transport,
    pub audio_offset: f64,
    pub cues: Cues,
    /// Whether setting the time from outside leaves the music off, as suits an editor.
    pub scrubs_silently: bool,
    /// Whether the clock is waiting for guests to load.
    pub is_held: bool,
    /// The time that the scene starts from, which a count-in makes negative.
    start: f64,
    pub(super) is_looping: bool,
    pub(super) clock: Clock,
    pub(super) time: f64,
    pub(super) length: f64,
    /// False during a load, when the length is unknown and the clock only holds the time to start at.
    pub(super) is_ready: bool,
    has_content: bool,
    /// Set by `play`, `pause` or `stop`. It overrides autoplay at the end of a load.
    wants_to_play: Option<bool>,
    pub(super) has_ended: bool,
    pub(super) has_finished: bool,
    /// How far the time has moved since the last idle frame, without the music steering it.
    unsteered_step: f64,
    /// The wall-clock time of the last tick. `None` from a jump until the next tick.
    pub(super) ticked_at: Option<f64>,
    /// `Some` while the scene is a guest of another peer's.
    pub(super) host: Option<HostLink>,
    stops_music: bool,
    pub(super) changes: Vec<SceneChange>,
}

impl SceneClock {
    pub const MAX_COUNT_IN: f64 = 3600.0;

    pub fn time(&self) -> f64 {
        if self.is_ready { self.time } else { self.clock.time() }
    }

    pub fn length(&self) -> f64 {
        self.length
    }

    pub fn is_looping(&self) -> bool {
        self.is_looping
    }

    /// Whether it has played to its end, and stands there.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Whether no call has played, paused or moved it.
    pub fn is_untouched(&self) -> bool {
        self.wants_to_play.is_none() && self.time == self.start
    }

    /// Makes the scene start this many seconds before time 0. A scene that waits at its start moves to the new one.
    pub fn set_count_in(&mut self, seconds: f64) {
        let start = if seconds > 0.0 { -seconds.min(Self::MAX_COUNT_IN) } else { 0.0 };
        let is_waiting = self.time() == std::mem::replace(&mut self.start, start) && !self.transport.is_playing;
        if is_waiting && self.time() != start && self.host.is_none() {
            self.time = start;
            self.go_to(start, false);
            self.limit_seek_to_followers();
        }
    }

    /// Sets the length, and whether there is anything to play.
    /// A guest keeps its host's length, even if it lacks a file.
    pub fn set_content(&mut self, length: f64, has_content: bool) {
        self.length = self.host.as_ref().and_then(HostLink::length).unwrap_or(length);
        self.has_content = has_content;
    }

    /// Marks the start of a load. An earlier `play`, `pause` or `stop` still counts only if `keeps_calls` is set.
    pub fn start_loading(&mut self, keeps_calls: bool) {
        self.is_ready = false;
        if !keeps_calls {
            self.wants_to_play = None;
        }
    }

    /// Ends a load at the time that was sought during it. The scene plays if a call asked for that, or with no such
    /// call if `autoplay` is set. Returns whether it plays.
    pub fn finish_loading(&mut self, autoplay: bool, may_play: bool) -> bool {
        let plays = self.wants_to_play.take().unwrap_or(autoplay) && may_play && self.host.is_none();
        self.is_ready = true;
        self.go_to(self.clock.time(), plays);
        plays
    }

    /// Limits the seek that was just made to the players that are on the scene's clock already.
    pub fn limit_seek_to_followers(&mut self) {
        if let Some(change @ SceneChange::Sought) = self.changes.last_mut() {
            *change = SceneChange::SoughtFollowersOnly;
        }
    }

    /// Marks as ready a scene that enters the tree with nothing to load.
    pub fn skip_loading(&mut self) {
        self.is_ready = true;
    }

    pub fn unload(&mut self) {
        self.halt();
        self.clock.restart_at(self.start);
        self.cues.jump(self.start);
        (self.time, self.is_ready, self.has_ended, self.has_finished) = (self.start, true, false, false);
        self.changes.push(SceneChange::SoughtFollowersOnly);
    }

    /// Plays on from the present time, or from the start if it has ended.
    pub fn play(&mut self) {
        if self.asks_host(&[PlaybackRequest::Play]) {
            return self.changes.push(SceneChange::Resumed);
        }
        self.wants_to_play = Some(true);
        if !self.is_ready {
            return;
        }
        let is_forward = self.transport.direction() > 0.0;
        if !self.is_looping && self.is_at_end(self.time, is_forward) {
            return self.go_to(if is_forward { self.start } else { self.length }, true);
        }
        if self.has_ended {
            return self.go_to(self.time, true);
        }
        if !self.transport.is_playing {
            self.restart_clock();
            (self.transport.is_playing, self.ticked_at) = (self.has_content, None);
        }
        self.changes.push(SceneChange::Resumed);
    }

    pub fn pause(&mut self) {
        if !self.asks_host(&[PlaybackRequest::Pause]) {
            self.wants_to_play = Some(false);
            self.halt();
            self.changes.push(SceneChange::Paused);
        }
    }

    /// Pauses and goes back to the start.
    pub fn stop(&mut self) {
        if !self.asks_host(&[PlaybackRequest::Pause, PlaybackRequest::Seek(self.start)]) {
            self.wants_to_play = Some(false);
            self.go_to(self.start, false);
        }
    }

    pub fn seek(&mut self, seconds: f64) {
        let seconds = if seconds.is_nan() { self.time() } else { seconds.max(self.start) };
        if !self.asks_host(&[PlaybackRequest::Seek(seconds.min(1e9))]) {
            self.go_to(seconds, self.transport.is_playing);
        }
    }

    /// Call this when the length may have shrunk. A time that is past it goes to the end, or in a loop to the start.
    pub fn stay_within_length(&mut self) {
        if self.time > self.length && self.host.is_none() {
            self.go_to(if self.is_looping { 0.0 } else { self.length }, self.transport.is_playing);
        }
    }

    /// Seeks, unless something sets the time on every frame. In that case it plays to the new time and fires markers.
    pub fn set_time(&mut self, seconds: f64) {
        if !self.is_ready || self.host.is_some() || !self.transport.control.set(seconds - self.time) {
            return self.seek(seconds);
        }
        let time = seconds.clamp(self.start, self.length);
        let step = time - std::mem::replace(&mut self.time, time);
        self.clock.restart_at(time);
        if step != 0.0 {
            (self.unsteered_step, self.has_ended) = (self.unsteered_step + step, false);
            let step = SceneStep { is_looping: false, is_external: true, ..self.step_so_far(step > 0.0) };
            self.report(step);
        }
    }

    pub fn set_looping(&mut self, is_looping: bool) {
        self.is_looping = is_looping;
        // In a loop the clock runs on past the length, which would count as the end once looping is off.
        if !is_looping && self.clock.time() > self.time() + 1e-3 {
            self.restart_clock();
        }
    }

    /// Restarts the clock and the music from the current time, as is needed after the scene has left the tree.
    pub fn restart_clock(&mut self) {
        self.clock.restart_at(self.time());
        self.stops_music = true;
    }

    pub(super) fn go_to(&mut self, time: f64, plays: bool) {
        if !self.is_ready {
            return self.clock.restart_at(time);
        }
        (self.time, self.has_ended, self.ticked_at) = (time.min(self.length), false, None);
        self.transport.is_playing = plays && self.has_content;
        self.restart_clock();
        self.cues.jump(self.time);
        self.changes.push(SceneChange::Sought);
    }

    fn halt(&mut self) {
        (self.transport.is_playing, self.stops_music) = (false, true);
    }

    fn is_at_end(&self, time: f64, is_forward: bool) -> bool {
        if is_forward { time + TIME_EPSILON >= self.length } else { time <= TIME_EPSILON }
    }

    /// Lets time pass, if a tick of this kind is due.
    pub fn advance(&mut self, tick: ClockMode, frame: FrameTime, mut music: Option<&mut dyn Music>) {
        self.update_music(&mut music);
        if self.host.is_some() {
            if tick == ClockMode::Idle {
                self.follow_host(frame, &mut music);
            }
        } else {
            if tick == ClockMode::Idle {
                let was_controlled = self.transport.is_controlled();
                self.transport.control.advance(frame.delta);
                if was_controlled && !self.transport.is_controlled() {
                    self.end_external_control(&mut music);
                }
                self.sync_music(frame, &mut music);
            }
            if self.transport.is_due(tick) {
                self.run(tick, frame, &mut music);
            }
        }
        self.update_music(&mut music);
    }

    /// Stops the music if a call or a step has asked for that.
    pub fn update_music(&mut self, music: &mut Option<&mut dyn Music>) {
        if std::mem::take(&mut self.stops_music)
            && let Some(music) = music
        {
            music.stop();
        }
    }

    /// A scene that is left paused at its end has ended, as if it had played there by itself.
    fn end_external_control(&mut self, music: &mut Option<&mut dyn Music>) {
        if let Some(music) = music {
            music.stop();
        }
        if !self.transport.is_playing && !self.is_looping && self.is_at_end(self.time, true) {
            self.has_ended = true;
            self.changes.push(SceneChange::Paused);
        }
    }

    /// Under external control or manual steps, keeps the music playing along while the time moves at about its pace.
    fn sync_music(&mut self, frame: FrameTime, music: &mut Option<&mut dyn Music>) {
        let step = std::mem::take(&mut self.unsteered_step);
        let Some(music) = music else { return };
        let speed = if self.transport.is_controlled() {
            1.0
        } else if self.transport.clock_mode == ClockMode::Manual && self.transport.is_playing {
            self.transport.speed()
        } else {
            return;
        };
        let may_start = step > 0.5 * frame.delta * speed && !self.scrubs_silently;
        if may_start || music.is_running() {
            music.keep_up(self.music_time(speed * frame.time_scale));
        }
    }

    fn run(&mut self, tick: ClockMode, frame: FrameTime, music: &mut Option<&mut dyn Music>) {
        self.ticked_at = Some(frame.now);
        let wanted = self.transport.step(frame.delta);
        if !self.transport.is_playing || self.transport.is_controlled() || self.is_held {
            return;
        }
        let before = self.clock.time();
        if tick == ClockMode::Manual || wanted.abs() > LONGEST_RUNNING_STEP {
            self.clock.advance(1.0, wanted, None);
            self.unsteered_step += wanted;
        } else {
            // The music must take the engine's time scale too.
            let speed = self.transport.speed() * frame.time_scale;
            let heard = music.as_mut().and_then(|music| music.follow(self.music_time(speed)));
            // A time scale that was set to zero earlier in this frame does not show in its delta yet.
            let real_seconds = frame.delta / frame.time_scale;
            if wanted != 0.0 && real_seconds.is_finite() {
                self.clock.advance(real_seconds, speed, heard);
            }
        }
        if wanted != 0.0 {
            self.take_step(self.clock.time() - before, wanted > 0.0);
        }
    }

    /// Wraps or ends the scene's time after the clock has moved by `step`, and queues the change for the players.
    pub(super) fn take_step(&mut self, step: f64, is_forward: bool) {
        let (length, mut wraps) = (self.length, 0.0);
        if self.time < 0.0 && self.time + step < 0.0 && is_forward {
            self.time += step;
        } else if !self.is_looping {
            self.time = self.clock.time().clamp(0.0, length);
            if self.is_at_end(self.time, is_forward) {
                self.time = if is_forward { length } else { 0.0 };
                self.halt();
                (self.has_ended, self.has_finished) = (true, true);
            }
        } else if length > 0.0 {
            let played = if is_forward { self.time + step } else { length - (self.time + step) };
            wraps = ((played + TIME_EPSILON) / length).floor().max(0.0);
            let into_lap = (played - wraps * length).clamp(0.0, length);
            self.time = if is_forward { into_lap } else { length - into_lap };
        } else {
            self.time = 0.0;
        }

        // In a loop the clock may be whole laps ahead. Any other difference, as after a change of length, restarts it.
        let ahead = self.clock.time() - self.time;
        let is_whole_laps = self.is_looping && length > 0.0 && (ahead - (ahead / length).round() * length).abs() < 1e-3;
        if ahead.abs() > TIME_EPSILON && (!is_whole_laps || ahead < 0.0 || step.abs() > LONGEST_RUNNING_STEP) {
            self.restart_clock();
        }
        if step != 0.0 || self.has_ended {
            self.report(SceneStep { wraps, ..self.step_so_far(is_forward) });
        }
    }

    fn report(&mut self, step: SceneStep) {
        self.cues.advance(&step, self.start < 0.0 || step.time < 0.0);
        self.changes.push(SceneChange::Stepped(step));
    }

    fn step_so_far(&self, is_forward: bool) -> SceneStep {
        SceneStep {
            time: self.time,
            is_forward,
            wraps: 0.0,
            length: self.length,
            is_looping: self.is_looping,
            has_ended: self.has_ended,
            is_external: false,
        }
    }

    pub(super) fn music_time(&self, speed: f64) -> MusicTime {
        let loop_length = Some(self.length).filter(|&length| self.is_looping && length > 0.0);
        let offset = if self.audio_offset.is_finite() { self.audio_offset } else { 0.0 };
        MusicTime { time: self.clock.time(), speed, loop_length, offset }
    }

    /// Takes the oldest change that the players have yet to be told.
    pub fn take_change(&mut self) -> Option<SceneChange> {
        (!self.changes.is_empty()).then(|| self.changes.remove(0))
    }

    pub fn has_events(&self) -> bool {
        self.has_finished || self.transport.control.has_event() || !self.cues.events.is_empty()
    }

    pub fn take_event(&mut self) -> Option<Event> {
        let event = self.cues.events.pop_front().or_else(|| self.transport.control.take_event());
        event.or_else(|| std::mem::take(&mut self.has_finished).then_some(Event::Finished))
    }
}
