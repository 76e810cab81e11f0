//! A scene's clock in a multiplayer session: the snapshots that a host sends, and how a guest follows them.

use serde::{Deserialize, Serialize};

use super::{ClockMode, FrameTime, Music, SceneChange, SceneClock};

/// A guest seeks if it is more than this many seconds ahead of its host.
const MAX_AHEAD: f64 = 0.15;
/// A guest seeks if it is more than this many seconds behind. The limit is larger because the message to start arrives
/// late, and catching up fires the markers that a seek would skip.
const MAX_BEHIND: f64 = 0.6;
/// Up to this many seconds behind, a guest changes its speed by at most `MAX_RATE_CHANGE`, which is too little to see.
const MAX_DRIFT: f64 = 0.08;
const MAX_RATE_CHANGE: f64 = 0.08;

/// Where the host's scene was at a time on a wall clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClockSnapshot {
    /// Identifies which load of the scene the snapshot belongs to.
    pub serial: u32,
    /// The time on the wall clock.
    pub stamp: f64,
    pub time: f64,
    pub length: f64,
    pub speed: f64,
    pub is_playing: bool,
    pub is_looping: bool,
}

impl ClockSnapshot {
    pub const MAX_SPEED: f64 = 1000.0;

    /// Extrapolates the scene's time to another wall-clock time, ignoring any loop or end.
    pub fn time_at(&self, stamp: f64) -> f64 {
        self.time + if self.is_playing { (stamp - self.stamp) * self.speed } else { 0.0 }
    }

    /// Wraps a difference of two times to the shorter way round the loop, if the scene loops.
    pub fn shortest(&self, difference: f64) -> f64 {
        if self.is_looping && self.length > 0.0 {
            return difference - (difference / self.length).round() * self.length;
        }
        difference
    }

    /// The scene's time at a wall-clock time, wrapped or clamped to its length, and whether it has ended.
    fn position_at(&self, stamp: f64) -> (f64, bool) {
        let time = self.time_at(stamp);
        if time < 0.0 && self.time < 0.0 && self.speed >= 0.0 {
            return (time, false);
        }
        if self.is_looping {
            return (if self.length > 0.0 { time.rem_euclid(self.length) } else { 0.0 }, false);
        }
        let has_ended = (self.speed > 0.0 && time >= self.length) || (self.speed < 0.0 && time <= 0.0);
        (time.clamp(0.0, self.length), has_ended)
    }
}

/// What a script has asked of a guest's scene, for the host to grant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum PlaybackRequest {
    Play,
    Pause,
    Seek(f64),
    Speed(f64),
    Loop(bool),
}

#[derive(Default)]
pub(super) struct HostLink {
    /// The host's latest snapshot, with its stamp converted to this machine's clock.
    snapshot: Option<ClockSnapshot>,
    requests: Vec<PlaybackRequest>,
    /// The speed and looping as the host last set them. A difference from these is a script's request.
    imposed: Option<(f64, bool)>,
}

impl HostLink {
    pub fn length(&self) -> Option<f64> {
        self.snapshot.map(|snapshot| snapshot.length)
    }
}

impl SceneClock {
    /// The snapshot that a host sends.
    /// `is_running` says whether the scene gets its ticks, and the caller fills in the serial.
    pub fn snapshot(&self, now: f64, time_scale: f64, is_running: bool) -> ClockSnapshot {
        let speed = self.transport.speed() * time_scale;
        let is_playing = self.transport.is_playing && !self.is_held && is_running;
        ClockSnapshot {
            serial: 0,
            stamp: self.ticked_at.filter(|_| is_playing && !self.is_driven()).unwrap_or(now),
            time: self.time,
            length: self.length,
            speed: if speed.abs() <= ClockSnapshot::MAX_SPEED { speed } else { 0.0 },
            is_playing,
            is_looping: self.is_looping,
        }
    }

    /// Whether something other than frames and physics ticks makes its time pass.
    pub fn is_driven(&self) -> bool {
        self.transport.is_controlled() || self.transport.clock_mode == ClockMode::Manual
    }

    pub fn grant(&mut self, request: PlaybackRequest) {
        match request {
            PlaybackRequest::Play => self.play(),
            PlaybackRequest::Pause => self.pause(),
            PlaybackRequest::Seek(seconds) => self.seek(seconds),
            PlaybackRequest::Speed(speed) => self.transport.set_speed(speed),
            PlaybackRequest::Loop(is_looping) => self.set_looping(is_looping),
        }
    }

    /// After this, playback calls become requests to the host, and the time follows `set_host_snapshot`.
    pub fn become_guest(&mut self) {
        self.host = Some(HostLink::default());
    }

    pub fn is_guest(&self) -> bool {
        self.host.is_some()
    }

    /// Stops following a host or waiting for guests. The scene plays on by itself.
    pub fn leave_session(&mut self) {
        self.is_held = false;
        if self.host.take().is_some() {
            self.clock.restart_at(self.time());
        }
    }

    /// The snapshot's stamp must be on this machine's clock.
    pub fn set_host_snapshot(&mut self, snapshot: Option<ClockSnapshot>) {
        if let Some(host) = &mut self.host {
            host.snapshot = snapshot;
        }
    }

    pub fn take_requests(&mut self) -> Vec<PlaybackRequest> {
        self.host.as_mut().map(|host| std::mem::take(&mut host.requests)).unwrap_or_default()
    }

    /// On a guest, queues the requests for the host and returns true. The caller must then not carry them out itself.
    pub(super) fn asks_host(&mut self, requests: &[PlaybackRequest]) -> bool {
        if let Some(host) = &mut self.host {
            host.requests.extend(requests);
        }
        self.is_guest()
    }

    pub(super) fn follow_host(&mut self, frame: FrameTime, music: &mut Option<&mut dyn Music>) {
        let Some(host) = self.host.as_ref().and_then(|host| host.snapshot).filter(|_| self.is_ready) else { return };
        self.apply_host_settings(&host);
        let (target, has_ended) = host.position_at(frame.now);
        let was_playing = self.transport.is_playing;
        let step =
            if was_playing && frame.time_scale > 0.0 { frame.delta / frame.time_scale * host.speed } else { 0.0 };
        let behind = host.shortest(target - self.time - step);
        let lateness = behind * host.speed.signum() / host.speed.abs().max(1.0);

        let plays = host.is_playing && !has_ended;
        let can_run = (plays || (has_ended && was_playing)) && (-MAX_AHEAD..MAX_BEHIND).contains(&lateness);
        if !can_run {
            if was_playing || plays || (target - self.time).abs() >= 1e-6 {
                self.go_to(target, plays);
                self.has_ended = has_ended && was_playing;
                self.has_finished |= self.has_ended;
            }
            return;
        }

        let most = MAX_RATE_CHANGE * step.abs();
        let must_catch_up = has_ended || lateness > MAX_DRIFT || step == 0.0;
        let step = step + if must_catch_up { behind } else { (0.25 * behind).clamp(-most, most) };
        (self.transport.is_playing, self.has_ended) = (true, false);
        if !was_playing {
            self.changes.push(SceneChange::Resumed);
        }
        let is_forward = self.transport.direction() > 0.0;
        if (step > 0.0) == is_forward || has_ended {
            self.clock.restart_at(self.clock.time() + step);
            self.take_step(step, is_forward);
        } else if step.abs() > 1e-6 {
            // A step against the host's direction would play the markers backwards.
            self.go_to(target, true);
        }
        self.update_music(music);
        if let Some(music) = music.as_mut().filter(|_| self.transport.is_playing) {
            music.keep_up(self.music_time(host.speed));
        }
    }

    fn apply_host_settings(&mut self, snapshot: &ClockSnapshot) {
        let (own_speed, own_looping) = (self.transport.speed(), self.is_looping);
        if let Some(host) = &mut self.host
            && let Some((speed, is_looping)) = host.imposed.replace((snapshot.speed, snapshot.is_looping))
        {
            if own_speed != speed {
                host.requests.push(PlaybackRequest::Speed(own_speed));
            }
            if own_looping != is_looping {
                host.requests.push(PlaybackRequest::Loop(own_looping));
            }
        }
        self.transport.set_speed(snapshot.speed);
        self.length = snapshot.length;
        self.set_looping(snapshot.is_looping);
    }
}
