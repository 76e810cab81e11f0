//! A scene's part in watching together: as a host it tells its beat, and as a guest it keeps to one.

use std::sync::Arc;
use std::time::Instant;

use godot::classes::Engine;
use godot::global::Error;
use godot::prelude::*;
use odori_motion::playback::clock;
use odori_scene::source::LayerSource;
use odori_scene::together::{Beat, Wish};

use super::DanceScene;
use super::music::Transport;
use crate::convert::alive;
use crate::player::VmdPlayer;

/// Further ahead of the host than the first, or behind it than the second, a guest seeks. News of a start comes late,
/// and catching up with it passes the markers on the way.
const SEEK_BEYOND: [f64; 2] = [0.15, 0.6];
/// Up to this far behind, it hurries too little to see.
const MOST_DRIFT: f64 = 0.08;
const MOST_HURRY: f64 = 0.08;

pub struct LoadedLayers {
    pub layers: Vec<LayerSource>,
    pub parent_path: String,
}

#[derive(Default)]
pub struct Remote {
    /// The host's, in place of the scene's own.
    pub layers: Option<Vec<LayerSource>>,
    /// With the instant at which the scene was at its time.
    pub beat: Option<(Instant, Beat)>,
    /// What scripts have asked of the scene, for the host to grant.
    pub wishes: Vec<Wish>,
    /// The speed and looping as the host last set them, by which a script's change shows.
    imposed: Option<(f64, bool)>,
}

impl DanceScene {
    /// What the last load was of, from its start until an unload.
    pub fn loaded_layers(&self) -> Option<&Arc<LoadedLayers>> {
        self.content.layers.as_ref()
    }

    pub fn load_outcome(&self) -> Option<Error> {
        self.content.outcome
    }

    /// The scene's dancers by their names, and the players under it by their paths.
    pub fn named_players(&self) -> Vec<(String, Gd<VmdPlayer>)> {
        let own = self.content.dancers.iter().filter_map(|dancer| Some((dancer.name.clone(), alive(dancer.player)?)));
        let placed = self.children.iter().filter_map(|&id| alive::<VmdPlayer>(id));
        own.chain(placed.map(|player| (format!("./{}", self.base().get_path_to(&player)), player))).collect()
    }

    /// Its stamp and serial are left to the caller.
    pub fn beat(&self) -> (Instant, Beat) {
        let speed = Some(self.speed_scale * Engine::singleton().get_time_scale()).filter(|speed| speed.abs() <= 1000.0);
        let playing = self.playing && !self.is_held && self.base().is_inside_tree() && self.base().can_process();
        let (time, length) = (self.content.time, self.content.length);
        (
            self.ticked_at,
            Beat { time, length, speed: speed.unwrap_or(0.0), playing, looping: self.looping, ..Beat::default() },
        )
    }

    /// Whether something other than its own clock makes its time pass.
    pub fn is_driven(&self) -> bool {
        self.control.is_active() || self.clock_mode == VmdPlayer::CLOCK_MANUAL
    }

    pub fn release_visitors(&self, has_left: impl Fn(i32) -> bool) {
        self.players().for_each(|mut player| player.bind_mut().release_visitors(&has_left));
    }

    pub fn grant(mut this: Gd<Self>, wish: Wish) {
        match wish {
            Wish::Play => Self::play(this),
            Wish::Pause => this.bind_mut().pause(),
            Wish::Seek(seconds) => Self::seek(this, seconds),
            Wish::Speed(speed) => this.bind_mut().speed_scale = speed,
            Wish::Loop(looping) => this.bind_mut().set_loop(looping),
        }
    }

    pub fn load_for_host(mut this: Gd<Self>, layers: Option<Vec<LayerSource>>) {
        let is_unload = layers.is_none();
        this.bind_mut().remote = Some(Remote { layers: Some(layers.unwrap_or_default()), ..Remote::default() });
        if is_unload { Self::unload(this) } else { Self::load_scene(this) }
    }

    /// It plays on by itself.
    pub fn leave_session(&mut self) {
        self.is_held = false;
        if self.remote.take().is_some() {
            self.clock.restart_at(self.content.time);
        }
        self.release_visitors(|_| true);
    }

    /// Returns whether it is a guest, and so must not do these itself.
    pub(super) fn asks_host(&mut self, wishes: &[Wish]) -> bool {
        self.remote.as_mut().map(|remote| remote.wishes.extend(wishes)).is_some()
    }

    /// Returns whether the time has moved.
    pub(super) fn follow_host(this: &mut Gd<Self>, delta: f64) -> bool {
        let mut scene = this.bind_mut();
        let Some((at, beat)) = scene.remote.as_ref().and_then(|remote| remote.beat).filter(|_| scene.load.is_none())
        else {
            return false;
        };
        scene.impose(&beat);
        let (target, is_over) =
            clock::fit(beat.time_at(beat.stamp + at.elapsed().as_secs_f64()), beat.length, beat.speed, beat.looping);
        let time_scale = Engine::singleton().get_time_scale();
        let step = if scene.playing && time_scale > 0.0 { delta / time_scale * beat.speed } else { 0.0 };
        let mut behind = target - scene.content.time - step;
        if beat.looping && beat.length > 0.0 {
            behind -= (behind / beat.length).round() * beat.length;
        }

        let (playing, lateness) = (beat.playing && !is_over, behind * beat.speed.signum() / beat.speed.abs().max(1.0));
        let can_run = (playing || (is_over && scene.playing)) && (-SEEK_BEYOND[0]..SEEK_BEYOND[1]).contains(&lateness);
        if !can_run {
            let is_there = !scene.playing && !playing && (target - scene.content.time).abs() < 1e-6;
            scene.has_finished |= is_over && scene.playing;
            drop(scene);
            if !is_there {
                Self::go_to(this.clone(), target, playing);
            }
            return false;
        }
        let most = MOST_HURRY * step.abs();
        let hurry =
            if is_over || lateness > MOST_DRIFT || step == 0.0 { behind } else { (0.25 * behind).clamp(-most, most) };
        let time = scene.clock.time() + step + hurry;
        scene.playing = true;
        scene.clock.restart_at(time);
        scene.show_step(step + hurry, beat.speed);
        let transport = Transport { is_given: true, ..scene.transport(beat.speed) };
        if scene.playing {
            scene.content.music.iter_mut().for_each(|music| music.keep_up(transport));
        }
        true
    }

    fn impose(&mut self, beat: &Beat) {
        let own = (self.speed_scale, self.looping);
        if let Some(remote) = &mut self.remote
            && let Some((speed, looping)) = remote.imposed.replace((beat.speed, beat.looping))
        {
            remote.wishes.extend((own.0 != speed).then_some(Wish::Speed(own.0)));
            remote.wishes.extend((own.1 != looping).then_some(Wish::Loop(own.1)));
        }
        (self.speed_scale, self.content.length) = (beat.speed, beat.length);
        self.set_loop(beat.looping);
    }
}
