//! How a player moves through time.

use std::sync::{Arc, Mutex};

use godot::prelude::*;
use odori_motion::clock;
use odori_motion::dancer::{Dancer, Moment};
use odori_motion::springs::Cut;

use odori_motion::timing::{self, Stage};

use super::VmdPlayer;
use super::detail::{Detail, Eye};
use crate::convert::{ToPlain, alive, is_editor};
use crate::driver::emit_transport_signals;
use crate::scene::DanceScene;

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub enum State {
    /// It leaves the skeleton alone.
    #[default]
    Stopped,
    Paused,
    Playing,
    /// On a scene's clock.
    Following {
        playing: bool,
    },
}

impl VmdPlayer {
    /// Joins a scene's clock at a time, and shows it.
    pub fn attach(&mut self, time: f64, playing: bool) {
        self.go_solo();
        self.state = State::Following { playing };
        self.show_now(time - self.scene_delay, Cut::Seek);
    }

    /// The same for a scene that is playing already, which leaves its own followers as they are.
    pub fn rejoin(&mut self, time: f64, playing: bool) {
        if !matches!(self.state, State::Following { .. }) {
            self.attach(time, playing);
        }
    }

    /// Takes a scene's time, unless a script has taken the player off that clock.
    pub fn follow(&mut self, time: f64, playing: bool) {
        if let State::Following { .. } = self.state {
            let before = self.time;
            self.time = self.fitted(time - self.scene_delay);
            self.has_finished |=
                !self.looping && self.motion.is_some() && before < self.length && self.time >= self.length;
            self.state = State::Following { playing };
        }
    }

    /// The same, shown at once.
    pub fn follow_now(&mut self, time: f64, playing: bool) {
        self.go_solo();
        self.follow(time, playing);
        if let State::Following { .. } = self.state {
            self.show_now(self.time, Cut::None);
        }
    }

    /// Puts the avatar back as it was before the preview.
    pub fn end_preview(&mut self) {
        self.unbind();
        (self.state, self.time) = (State::Stopped, 0.0);
    }

    /// When its motion ends on its scene's clock.
    pub fn end_in_scene(&self) -> Option<f64> {
        self.motion_length().map(|length| length + self.scene_delay)
    }

    /// A player that is placed under a scene follows it. A scene's own dancers do so from the start.
    pub(super) fn join_scene(&mut self) {
        let mut above = std::iter::successors(self.base().get_parent(), |node| node.get_parent());
        let Some(mut scene) =
            above.find_map(|node| node.try_cast::<DanceScene>().ok()).filter(|_| self.avatar_name.is_none())
        else {
            return;
        };
        let (time, playing) = scene.bind_mut().adopt(self.base().instance_id());
        (self.scene, self.lead_by) = (Some(scene.instance_id()), Some(scene.instance_id()));
        if !is_editor() {
            self.state = State::Following { playing };
            self.follow(time, playing);
            self.has_finished = false;
        }
    }

    pub(super) fn leave_scene(&mut self) {
        if let Some(mut scene) = alive::<DanceScene>(self.scene.take()) {
            scene.bind_mut().disown(self.base().instance_id());
            self.state = if let State::Following { .. } = self.state { State::Paused } else { self.state };
        }
    }

    /// Advances by a frame. Returns the job to run before `write`, if there is anything to write.
    pub fn tick(&mut self, delta: f64, eye: Option<&Eye>) -> Option<Arc<Mutex<Dancer>>> {
        self.control.advance(delta);
        if self.state == State::Playing
            && !self.control.is_active()
            && self.motion.is_some()
            && self.speed_scale.is_finite()
        {
            let (time, is_over) =
                clock::fit(self.time + delta * self.speed_scale, self.length, self.speed_scale, self.looping);
            self.time = time;
            if is_over {
                (self.state, self.has_finished) = (State::Paused, true);
            }
        }
        self.publish_time();
        if self.has_finished {
            self.go_solo();
        }
        if self.state == State::Stopped {
            return None;
        }

        self.search_again(delta);

        // A leader's shadows may be anywhere, and a pose that will stay must be exact.
        let may_skip = self.lod_bias > 0.0 && self.is_playing() && !self.has_finished && !self.has_shadows();
        let eye = eye.filter(|eye| {
            may_skip
                && Some(eye.viewport) == self.viewport
                && matches!(&self.avatar, Some(Ok(avatar)) if avatar.is_current())
        });
        let detail =
            eye.zip(self.binding.as_ref()).map_or(Detail::FULL, |(eye, binding)| binding.detail(eye, self.lod_bias));
        self.unshown += delta as f32;
        if self.unshown < 0.9 * detail.interval {
            return None;
        }
        let was_coarse = std::mem::replace(&mut self.is_coarse, !detail.is_fine);
        let delta = std::mem::take(&mut self.unshown);
        self.request(delta, if was_coarse && detail.is_fine { Cut::Loop } else { Cut::None })
    }

    pub fn pose_key(&self) -> Option<(u64, u64)> {
        self.binding.as_ref()?.pose_key()
    }

    pub fn motion_length(&self) -> Option<f64> {
        self.motion.as_ref().map(|_| self.length)
    }

    /// In a physics tick.
    pub fn probe_ground(&mut self, delta: f64) {
        if self.ground_enabled && self.state != State::Stopped && self.motion.is_some() {
            let (time, horizon) = (self.time, 2.0 * self.step + delta * self.speed_scale.abs().max(1.0));
            self.binding()
                .into_iter()
                .flat_map(|binding| &mut binding.ground)
                .for_each(|ground| timing::time(Stage::Ground, || ground.tick(time, horizon)));
        }
    }

    pub fn write(&mut self) {
        if let Some(binding) = &mut self.binding {
            binding.write();
        }
    }

    pub fn has_pending_signals(&self) -> bool {
        self.has_finished || self.control.has_news()
    }

    pub fn emit_pending(mut this: Gd<Self>) {
        let control = this.bind_mut().control.take_news();
        let has_finished = std::mem::take(&mut this.bind_mut().has_finished);
        emit_transport_signals(this.upcast(), control, has_finished);
    }

    pub(super) fn start(&mut self) {
        self.go_solo();
        let (_, is_over) = clock::fit(self.time, self.length, self.speed_scale, self.looping);
        if is_over {
            self.time = if self.speed_scale < 0.0 { self.length } else { 0.0 };
        }
        // The avatar may have been given a skeleton since the last try.
        self.avatar.take_if(|avatar| avatar.is_err());
        self.state = State::Playing;
    }

    pub(super) fn show_now(&mut self, time: f64, cut: Cut) {
        (self.time, self.is_coarse) = (self.fitted(time), false);
        if self.request(0.0, cut).is_some() {
            self.write();
        }
    }

    fn fitted(&self, time: f64) -> f64 {
        match time {
            _ if time.is_nan() => self.time,
            _ if self.motion.is_none() => time.clamp(0.0, f64::MAX),
            _ if self.looping && time > self.length && time.is_finite() => clock::fit(time, self.length, 0.0, true).0,
            _ => time.clamp(0.0, self.length),
        }
    }

    fn request(&mut self, delta: f32, cut: Cut) -> Option<Arc<Mutex<Dancer>>> {
        self.motion.as_ref()?;
        let passed = (self.time - std::mem::replace(&mut self.shown_time, self.time)).abs();
        let has_wrapped = passed > 0.5 * self.length;
        self.step = if cut == Cut::None && !has_wrapped { passed } else { self.step };
        let (time, pace) = (self.time, delta.max(self.step as f32));
        let moment = Moment {
            time,
            influence: if self.influence > 0.0 { self.influence.min(1.0) } else { 0.0 },
            gaze_target: self.gaze_point(),
            is_coarse: self.is_coarse,
            ..Moment::default()
        };
        let binding = self.binding()?;
        let lift = binding
            .ground
            .as_mut()
            .map(|ground| timing::time(Stage::Ground, || ground.lift(time, pace, cut == Cut::Seek)))
            .unwrap_or_default();
        binding.request(Moment { lift, ..moment }, delta, if cut == Cut::None && has_wrapped { Cut::Loop } else { cut })
    }

    /// In the dancer's space.
    fn gaze_point(&mut self) -> Option<glam::Vec3A> {
        let node: Gd<Node3D> = match self.gaze_mode {
            Self::GAZE_TARGET => alive(self.gaze_target_id)?,
            Self::GAZE_CAMERA => self.base().get_viewport()?.get_camera_3d()?.upcast(),
            _ => return None,
        };
        let avatar = self.avatar().filter(|avatar| avatar.skeleton.is_inside_tree() && node.is_inside_tree())?;
        let to_dancer = (avatar.skeleton.get_global_transform().plain() * avatar.rig.to_skeleton).inverse();
        Some(to_dancer.transform_point3a(node.get_global_position().plain().into())).filter(|point| point.is_finite())
    }
}
