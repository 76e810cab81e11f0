//! Plays a scene's music, and tells the clock what is being heard.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use godot::classes::{AudioServer, AudioStream, AudioStreamPlayer, AudioStreamPlayer3D, Os};
use godot::prelude::*;
use odori_motion::playback::{Music, MusicTime};
use odori_motion::threads::lock;

use super::speaker::Speaker;

/// If the position does not move for this long, the audio device has stopped and the dance goes on without it.
const STALLED_SECONDS: f64 = 0.5;
/// Music that was due less than this many seconds ago starts at its very beginning, so that its first attack is heard.
const FRAME_SLACK: f64 = 0.05;
/// Outside these speeds the music is silent. At an extreme speed, the mixer would take seconds to fill one buffer.
const AUDIBLE_SPEEDS: std::ops::RangeInclusive<f64> = 1e-3..=100.0;

static LAST_STOP: Mutex<Option<Instant>> = Mutex::new(None);

/// Waits for the mixer's next pass, in which it releases stopped music. Quitting before that is reported as a leak.
pub fn wait_for_mixer() {
    const LONGEST_MIX: Duration = Duration::from_millis(300);
    let Some(stopped) = lock(&LAST_STOP).take() else { return };
    let mut server = AudioServer::singleton();
    while stopped.elapsed() < LONGEST_MIX && server.get_time_since_last_mix() >= stopped.elapsed().as_secs_f64() {
        std::thread::sleep(Duration::from_millis(2));
    }
    // That pass may still be running.
    server.lock();
    server.unlock();
}

pub struct MusicPlayer {
    own: Gd<AudioStreamPlayer>,
    /// The scene's own player, or a positioned one of the user's.
    speaker: Speaker,
    stream: Gd<AudioStream>,
    volume: f32,
    delay: f64,
    length: f64,
    latency: f64,
    is_movie: bool,
    /// A running average, in seconds, of how far the music is behind a clock that does not wait for it.
    lag: f64,
    /// `None` after a stop: the clock waits for the music to start again.
    run: Option<Run>,
}

struct Run {
    /// The scene time of the music's start, on the pass that is playing.
    origin: Option<f64>,
    position: f64,
    has_moved: bool,
    still_for: f64,
    read_at: Instant,
}

impl MusicPlayer {
    pub fn new(stream: &Gd<AudioStream>, volume: f32, delay: f64) -> Self {
        let mut player = AudioStreamPlayer::new_alloc();
        player.set_name("Music");
        player.set_stream(stream);
        Self {
            speaker: Speaker::Plain(player.clone()),
            own: player,
            stream: stream.clone(),
            volume,
            delay,
            length: stream.get_length(),
            latency: 0.0,
            lag: 0.0,
            is_movie: Os::singleton().has_feature("movie"),
            run: None,
        }
    }

    pub fn stream(&self) -> &Gd<AudioStream> {
        &self.stream
    }

    /// Returns whether the delay has changed. The new volume is heard after the next `set_output`.
    pub fn set_volume_and_delay(&mut self, volume: f32, delay: f64) -> bool {
        self.volume = volume;
        std::mem::replace(&mut self.delay, delay) != delay
    }

    pub fn node(&self) -> Option<Gd<AudioStreamPlayer>> {
        self.own.is_instance_valid().then(|| self.own.clone())
    }

    /// Music that moves to another player starts again there, at the scene's time.
    pub fn set_output(&mut self, positioned: Option<Gd<AudioStreamPlayer3D>>, bus: &StringName, volume: f32) {
        let own = Speaker::Plain(self.own.clone());
        let speaker = positioned.map_or(own.clone(), Speaker::Positioned);
        for mut speaker in [own, speaker.clone()].into_iter().filter(Speaker::is_alive) {
            speaker.set_output(bus, self.volume * volume);
        }
        if !(self.speaker.is_alive() && speaker.is_alive() && self.speaker == speaker) {
            self.stop();
            self.speaker = speaker;
        }
    }

    pub fn end(&self) -> f64 {
        self.delay + self.length
    }

    /// Starts the music when it is due, and returns the scene time that is being heard, if any. `clock_waits` says
    /// whether the clock will pause until a restart is heard.
    fn play_along(&mut self, clock: MusicTime, clock_waits: bool) -> Option<f64> {
        let speed = clock.speed;
        if !self.speaker.is_alive() {
            self.stop();
            self.speaker = Speaker::Plain(self.own.clone());
        }
        if !(self.speaker.is_alive() && self.speaker.is_inside_tree() && AUDIBLE_SPEEDS.contains(&speed)) {
            self.stop();
            return None;
        }
        let player = &mut self.speaker;
        player.set_speed(speed as f32);
        let (server, is_restart) = (AudioServer::singleton(), self.run.is_none());
        if is_restart {
            // Reading the latency is slow on some drivers, so it is done only on a restart.
            self.latency = server.get_output_latency();
        }

        // Mixing runs ahead of what is heard. On a restart the picture waits instead, so that no music is skipped.
        let lead = (self.latency + clock.offset) * speed;
        let mixing = clock.time + if is_restart && clock_waits { lead.min(0.0) } else { lead };
        let origin = self.delay + clock.loop_length.map_or(0.0, |length| (mixing / length).floor().max(0.0) * length);
        let run = self.run.get_or_insert_with(|| Run::new(None, 0.0));
        let due = mixing - origin;
        if run.origin.is_none_or(|playing| origin > playing) && (0.0..self.length).contains(&due) {
            let from = if due < FRAME_SLACK && !is_restart { 0.0 } else { due };
            player.play(&self.stream, from as f32);
            *run = Run::new(Some(origin), player.position());
        }

        let origin = run.origin.filter(|_| player.is_playing())?;
        // A mix between the two readings would put them a whole buffer apart.
        let (before, since_mix, position) = (player.position(), server.get_time_since_last_mix(), player.position());
        // A movie is mixed frame by frame, however long each takes to render.
        let since_mix = if before == position && !self.is_movie { since_mix } else { 0.0 };
        let was_stalled = run.still_for > STALLED_SECONDS;
        run.observe(position);
        match (was_stalled, run.still_for > STALLED_SECONDS) {
            (_, true) => None,
            (true, false) => {
                self.stop();
                None
            }
            _ => Some(origin + run.position + if run.has_moved { since_mix * speed } else { 0.0 } - lead),
        }
    }
}

impl Music for MusicPlayer {
    fn follow(&mut self, clock: MusicTime) -> Option<f64> {
        self.play_along(clock, true)
    }

    /// Corrects drift by changing the pitch too little to hear, and restarts the music if it is too far out of step.
    fn keep_up(&mut self, clock: MusicTime) {
        const OUT_OF_STEP: f64 = 0.15;
        const MAX_BEND: f64 = 0.005;
        let speed = clock.speed * (1.0 + (0.5 * self.lag).clamp(-MAX_BEND, MAX_BEND));
        let lag = self.play_along(MusicTime { speed, ..clock }, false).map_or(0.0, |heard| clock.time - heard);
        self.lag += 0.05 * (lag - self.lag);
        if lag.abs() > OUT_OF_STEP {
            self.stop();
            self.lag = 0.0;
        }
    }

    fn is_running(&self) -> bool {
        self.run.is_some()
    }

    fn stop(&mut self) {
        if self.run.take().is_some() {
            if self.speaker.is_alive() {
                self.speaker.stop();
            }
            *lock(&LAST_STOP) = Some(Instant::now());
        }
    }
}

impl Run {
    fn new(origin: Option<f64>, position: f64) -> Self {
        Self { origin, position, has_moved: false, still_for: 0.0, read_at: Instant::now() }
    }

    fn observe(&mut self, position: f64) {
        // Capped, because the tree may have been paused in between.
        let elapsed = std::mem::replace(&mut self.read_at, Instant::now()).elapsed().as_secs_f64().min(0.1);
        let moved = position != self.position;
        self.still_for = if moved { 0.0 } else { self.still_for + elapsed };
        self.has_moved |= moved;
        self.position = position;
    }
}
