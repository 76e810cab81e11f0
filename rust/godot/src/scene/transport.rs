//! A scene's clock, and the players that follow it.

use std::time::Instant;

use godot::classes::{AnimationPlayer, Engine};
use godot::prelude::*;
use odori_motion::playback::clock;

use super::DanceScene;
use super::cast::Entry;
use super::music::{Music, Transport};
use crate::convert::{alive, is_editor};
use crate::driver::{emit_transport_signals, is_dormant};
use crate::player::VmdPlayer;

impl DanceScene {
    /// Advances by a frame. Returns whether there are signals to emit.
    pub fn tick(mut this: Gd<Self>, delta: f64) -> bool {
        let is_guest = this.bind().remote.is_some();
        let has_moved = if is_guest { Self::follow_host(&mut this, delta) } else { this.bind_mut().idle(delta) };
        if !this.is_instance_valid() {
            return false;
        }
        let has_signals = this.bind().has_finished || this.bind().control.has_news();
        if has_moved && this.bind().content.dancers.iter().any(|dancer| dancer.animator.is_some()) {
            Self::seek_animators(this);
        }
        has_signals
    }

    pub fn physics_tick(this: Gd<Self>, delta: f64) {
        if this.bind().clock_mode == VmdPlayer::CLOCK_PHYSICS {
            Self::step(this, delta, true);
        }
    }

    pub fn is_stepped(&self) -> bool {
        self.clock_mode != VmdPlayer::CLOCK_IDLE
    }

    /// Lets time pass outside the idle frame.
    pub(super) fn step(mut this: Gd<Self>, delta: f64, follows_music: bool) {
        let id = this.instance_id();
        let has_moved = this.bind_mut().run_clock(delta, follows_music);
        this.bind().players().for_each(|mut player| player.bind_mut().step_with_scene(delta));
        if has_moved {
            Self::seek_animators(this);
        }
        let player = |index: usize| alive::<Self>(id)?.bind().player_id(index);
        (0..).map_while(player).filter_map(alive).for_each(VmdPlayer::emit_pending);
        alive(id).into_iter().for_each(Self::emit_pending);
    }

    pub fn emit_pending(mut this: Gd<Self>) {
        let control = this.bind_mut().control.take_news();
        let has_finished = std::mem::take(&mut this.bind_mut().has_finished);
        emit_transport_signals(this.upcast(), control, has_finished);
    }

    /// Takes in a player that was placed under it, and returns the time and whether it is playing.
    pub fn adopt(&mut self, player: InstanceId) -> (f64, bool) {
        if self.is_untouched() && self.children.is_empty() && !is_editor() {
            let id = self.base().instance_id();
            let start = move |_: &[&Variant]| {
                alive::<Self>(id).filter(|scene| scene.bind().is_untouched()).into_iter().for_each(Self::load_scene);
            };
            Callable::from_fn("autoplay", start).call_deferred(&[]);
        }
        self.children.push(player);
        (self.content.time, self.playing)
    }

    /// It entered the tree with nothing to play, and no script has steered it since.
    fn is_untouched(&self) -> bool {
        let has_load = self.load.is_some() || self.content.loaded.is_some() || self.generation > 0;
        self.autoplay && !has_load && self.wish_to_play.is_none() && self.content.time == 0.0
    }

    pub fn disown(&mut self, player: InstanceId) {
        self.children.retain(|&child| child != player);
    }

    pub(super) fn players(&self) -> impl Iterator<Item = Gd<VmdPlayer>> {
        self.player_ids().filter_map(alive)
    }

    /// A shadow has the same time and length as the player that it follows.
    fn awake_players(&self) -> impl Iterator<Item = Gd<VmdPlayer>> {
        self.player_ids().filter(|&id| !is_dormant(id)).filter_map(alive)
    }

    fn player_ids(&self) -> impl Iterator<Item = InstanceId> {
        self.content.dancers.iter().filter_map(|dancer| dancer.player).chain(self.children.iter().copied())
    }

    fn player_id(&self, index: usize) -> Option<Option<InstanceId>> {
        let dancers = &self.content.dancers;
        dancers
            .get(index)
            .map(|dancer| dancer.player)
            .or_else(|| self.children.get(index - dancers.len()).map(|&id| Some(id)))
    }

    /// The next step of a time that is set from outside: nothing settles or restarts.
    pub(super) fn step_to(mut this: Gd<Self>, time: f64) {
        {
            let mut scene = this.bind_mut();
            let time = time.clamp(0.0, scene.content.length);
            scene.outside_step += time - std::mem::replace(&mut scene.content.time, time);
            scene.clock.restart_at(time);
            scene.lead_players(VmdPlayer::follow_now);
        }
        Self::seek_animators(this);
    }

    /// The music plays along while the outside time passes at about its pace.
    fn accompany(&mut self, delta: f64, speed: f64) {
        let step = std::mem::take(&mut self.outside_step);
        let transport = Transport { is_given: true, ..self.transport(speed * Engine::singleton().get_time_scale()) };
        let may_start = step > 0.5 * delta * speed && !is_editor();
        self.content
            .music
            .iter_mut()
            .filter(|music| may_start || music.is_running())
            .for_each(|music| music.keep_up(transport));
    }

    pub(super) fn transport(&self, speed: f64) -> Transport {
        let loop_length = Some(self.content.length).filter(|&length| self.looping && length > 0.0);
        let offset = if self.audio_offset.is_finite() { self.audio_offset } else { 0.0 };
        Transport { time: self.clock.time(), speed, loop_length, offset, is_given: false }
    }

    /// Returns whether the time has moved.
    fn idle(&mut self, delta: f64) -> bool {
        let was_controlled = self.control.is_active();
        self.control.advance(delta);
        if self.control.is_active() {
            self.accompany(delta, 1.0);
            return false;
        } else if was_controlled {
            self.content.music.iter_mut().for_each(Music::stop);
        }
        if self.clock_mode == VmdPlayer::CLOCK_MANUAL && self.playing {
            self.accompany(delta, self.speed_scale);
        }
        !self.is_stepped() && self.run_clock(delta, true)
    }

    fn run_clock(&mut self, delta: f64, follows_music: bool) -> bool {
        self.ticked_at = Instant::now();
        if !self.playing
            || !self.speed_scale.is_finite()
            || self.control.is_active()
            || self.is_held
            || self.remote.is_some()
        {
            return false;
        }
        // The engine's time scale is in `delta`, and the music must take it too.
        let time_scale = if follows_music { Engine::singleton().get_time_scale() } else { 1.0 };
        let speed = self.speed_scale * time_scale;
        self.measure();
        let transport = self.transport(speed);
        let heard = self.content.music.as_mut().filter(|_| follows_music).and_then(|music| music.follow(&transport));
        if time_scale > 0.0 {
            self.clock.advance(delta / time_scale, speed, heard);
        }

        let step = self.clock.time() - transport.time;
        self.outside_step = if follows_music { 0.0 } else { self.outside_step + step };
        self.show_step(step, speed);
        true
    }

    /// After the clock has moved by a step.
    pub(super) fn show_step(&mut self, step: f64, speed: f64) {
        let length = self.content.length;
        let (time, is_over) = clock::fit(self.clock.time(), length, speed, self.looping);
        if self.looping && length > 0.0 {
            self.lead_round(((self.content.time + step - time) / length).round(), length);
        }
        if is_over || (self.clock.time() < 0.0) {
            self.clock.restart_at(time);
        }
        if is_over {
            self.halt();
            self.has_finished = true;
        }
        self.content.time = time;
        if is_over {
            self.lead_players(VmdPlayer::follow);
        } else {
            let end = if self.looping { length } else { f64::MAX };
            self.awake_players().for_each(|mut player| player.bind_mut().follow_in_loop(time, end));
            self.show_camera();
        }
    }

    /// Takes the players to the end and back to the start for each lap, so that they pass all that lies between.
    fn lead_round(&self, laps: f64, length: f64) {
        const MOST_LAPS: f64 = 1000.0;
        let [end, start] = if laps > 0.0 { [length, 0.0] } else { [0.0, length] };
        for _ in 0..laps.abs().min(MOST_LAPS) as usize {
            for mut player in self.awake_players() {
                player.bind_mut().follow_in_loop(end, length);
                player.bind_mut().skip_to(start, true);
            }
        }
    }

    /// Jumps to a time, and puts every player back on the scene's clock.
    pub(super) fn go_to(mut this: Gd<Self>, time: f64, playing: bool) {
        {
            let mut scene = this.bind_mut();
            let time = if time.is_nan() { scene.get_time() } else { time.max(0.0) };
            if scene.awaits_load() {
                return scene.clock.restart_at(time);
            }
            scene.halt();
            scene.ticked_at = Instant::now();
            scene.measure();
            scene.playing = playing && (scene.content.loaded.is_some() || !scene.children.is_empty());
            scene.content.time = time.min(scene.content.length);
            let time = scene.content.time;
            scene.clock.restart_at(time);
            scene.lead_players(VmdPlayer::attach);
        }
        Self::seek_animators(this);
    }

    pub fn halt(&mut self) {
        self.playing = false;
        self.content.music.iter_mut().for_each(Music::stop);
    }

    /// Shows the scene's time on its players and its camera.
    pub(super) fn lead_players(&mut self, lead: impl Fn(&mut VmdPlayer, f64, bool)) {
        for mut player in self.players() {
            lead(&mut player.bind_mut(), self.content.time, self.playing);
        }
        self.show_camera();
    }

    fn show_camera(&self) {
        let is_given = self.camera_scale > 0.0 && self.camera_scale.is_finite();
        let scale = if is_given { self.camera_scale } else { self.content.dancer_size.unwrap_or(1.0) };
        self.content.rig.iter().for_each(|rig| rig.show(self.content.time, scale));
    }

    /// An animation can call scripts, so the scene is not borrowed meanwhile.
    fn seek_animators(this: Gd<Self>) {
        let time = this.bind().content.time;
        let dancer = |index: usize| {
            let scene = this.is_instance_valid().then(|| this.bind())?;
            scene.content.dancers.get(index).map(|dancer| (dancer.animator, dancer.delay))
        };
        for (animator, delay) in (0..).map_while(dancer) {
            if let Some(mut animator) = alive::<AnimationPlayer>(animator) {
                let length = animator.get_current_animation_length();
                animator.seek_ex((time - delay).clamp(0.0, length)).update(true).done();
            }
        }
    }

    /// A script may have given a player another motion.
    pub(super) fn measure(&mut self) {
        self.content.length = self.length_now();
    }

    pub(super) fn length_now(&self) -> f64 {
        // A guest that lacks a file still keeps its host's time.
        if let Some((_, beat)) = self.remote.as_ref().and_then(|remote| remote.beat) {
            return beat.length;
        }
        let native = |dancer: &Entry| {
            alive::<AnimationPlayer>(dancer.animator)
                .map(|animator| animator.get_current_animation_length() + dancer.delay)
        };
        let ends = self
            .content
            .dancers
            .iter()
            .filter_map(native)
            .chain(self.awake_players().filter_map(|player| player.bind().end_in_scene()));
        ends.chain(self.content.music.as_ref().map(Music::end)).fold(0.0, f64::max)
    }

    pub(super) fn route_music(&mut self) {
        if let Some(mut player) = self.content.music.as_ref().and_then(Music::node) {
            player.set_bus(&self.audio_bus);
        }
    }
}
