//! A scene's clock, and the players that follow it.

use godot::classes::{AnimationPlayer, Engine};
use godot::prelude::*;
use odori_motion::clock;

use super::DanceScene;
use super::music::{Music, Transport};
use crate::convert::alive;
use crate::player::VmdPlayer;

impl DanceScene {
    /// Advances by a frame. Returns whether there are signals to emit.
    pub fn tick(mut this: Gd<Self>, delta: f64) -> bool {
        let has_moved = this.bind_mut().advance(delta);
        let has_finished = this.bind().has_finished;
        if has_moved {
            Self::seek_animators(this);
        }
        has_finished
    }

    pub fn emit_pending(mut this: Gd<Self>) {
        if std::mem::take(&mut this.bind_mut().has_finished) {
            this.signals().finished().emit();
        }
    }

    fn advance(&mut self, delta: f64) -> bool {
        if !self.playing || !self.speed_scale.is_finite() {
            return false;
        }
        // The engine's time scale is in `delta`, and the music must take it too.
        let time_scale = Engine::singleton().get_time_scale();
        let speed = self.speed_scale * time_scale;
        self.measure();
        let length = self.content.length;
        let loop_length = (self.looping && length > 0.0).then_some(length);
        let offset = if self.audio_offset.is_finite() { self.audio_offset } else { 0.0 };
        let transport = Transport { time: self.clock.time(), speed, loop_length, offset };
        let heard = self.content.music.as_mut().and_then(|music| music.follow(&transport));
        if time_scale > 0.0 {
            self.clock.advance(delta / time_scale, speed, heard);
        }

        let (time, is_over) = clock::fit(self.clock.time(), length, speed, self.looping);
        if is_over || (self.clock.time() < 0.0) {
            self.clock.restart_at(time);
        }
        if is_over {
            self.halt();
            self.has_finished = true;
        }
        self.content.time = time;
        self.lead_players(VmdPlayer::follow);
        true
    }

    /// Jumps to a time, and puts every player back on the scene's clock.
    pub(super) fn go_to(mut this: Gd<Self>, time: f64, playing: bool) {
        {
            let mut scene = this.bind_mut();
            let time = if time.is_nan() { scene.get_time() } else { time.max(0.0) };
            if scene.load.is_some() {
                return scene.clock.restart_at(time);
            }
            scene.halt();
            scene.measure();
            scene.playing = playing && scene.content.loaded.is_some();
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

    pub(super) fn lead_players(&mut self, lead: impl Fn(&mut VmdPlayer, f64, bool)) {
        for dancer in &self.content.dancers {
            if let Some(mut player) = alive::<VmdPlayer>(dancer.player) {
                lead(&mut player.bind_mut(), self.content.time - dancer.delay, self.playing);
            }
        }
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
        let ends = self.content.dancers.iter().filter_map(|dancer| {
            let native =
                alive::<AnimationPlayer>(dancer.animator).map(|animator| animator.get_current_animation_length());
            native
                .or_else(|| alive::<VmdPlayer>(dancer.player)?.bind().motion_length())
                .map(|length| length + dancer.delay)
        });
        ends.chain(self.content.music.as_ref().map(Music::end)).fold(0.0, f64::max)
    }

    pub(super) fn route_music(&mut self) {
        if let Some(mut player) = self.content.music.as_ref().and_then(Music::node) {
            player.set_bus(&self.audio_bus);
        }
    }
}
