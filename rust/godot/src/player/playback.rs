//! How a player moves through time.

use godot::prelude::*;
use odori_motion::dancer::Moment;
use odori_motion::humanoid::Side;
use odori_motion::playback::clock;
use odori_motion::pose::springs::Discontinuity;
use odori_motion::timing::{self, Stage};

use super::VmdPlayer;
use super::binding::Binding;
use super::detail::{Detail, Eye};
use super::ground::GroundHost;
use super::notices::{FOOT_SIGNALS, Notice};
use super::output::{Pending, Steps};
use crate::attach::Grip;
use crate::convert::{ToPlain, alive, is_editor};
use crate::driver;
use crate::scene::DanceScene;

/// Of a tiny loop in one huge step, the most that are told of.
const MOST_LAPS: f64 = 10_000.0;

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
        let (was_detached, time) = (self.is_on_own_clock(), time - self.scene_delay);
        self.state = State::Following { playing };
        // What it did on its own clock has no place in the scene's time.
        if was_detached {
            self.restart_mix(Some(0.0));
        }
        self.jump_mix(time);
        self.show_now(time, Discontinuity::Seek);
    }

    /// The same for a scene that is playing already, which leaves its own followers as they are.
    pub fn rejoin(&mut self, time: f64, playing: bool) {
        if self.is_on_own_clock() {
            self.attach(time, playing);
        }
    }

    /// Takes a scene's time, unless a script has taken the player off that clock.
    pub fn follow(&mut self, time: f64, playing: bool) {
        if self.is_on_own_clock() {
            return;
        }
        (self.state, self.scene_time) = (State::Following { playing }, time - self.scene_delay);
        if self.mixing.is_some() {
            return self.advance_mix_to(self.scene_time);
        }
        let before = self.time;
        self.time = self.fitted(time - self.scene_delay);
        if self.looping && (self.time - before).abs() > 0.5 * self.length {
            self.notices.push_back(Notice::Looped(0));
        } else if !self.looping && self.motion.is_some() && before < self.length && self.time >= self.length {
            self.finish_plain();
        }
    }

    /// The same, as a jump that passes nothing.
    pub fn skip_to(&mut self, time: f64, playing: bool) {
        if !self.is_on_own_clock() {
            (self.state, self.time) = (State::Following { playing }, self.fitted(time - self.scene_delay));
            self.jump_mix(time - self.scene_delay);
        }
    }

    /// Follows a scene that loops, whose end is no end for the player.
    pub fn follow_in_loop(&mut self, time: f64, length: f64) {
        self.follow(time, true);
        self.has_finished =
            self.has_finished && (self.is_on_own_clock() || self.end_in_scene().is_some_and(|end| end < length - 1e-6));
    }

    pub(super) fn is_on_own_clock(&self) -> bool {
        !matches!(self.state, State::Following { .. })
    }

    /// Whether its time passes somewhere else than in idle frames.
    pub(super) fn is_stepped(&self) -> bool {
        if self.is_on_own_clock() { self.clock_mode != Self::CLOCK_IDLE } else { self.is_scene_stepped }
    }

    /// Most players need no physics tick, and the driver passes those by.
    pub(super) fn book_physics(&self) {
        if self.base().is_inside_tree() {
            let is_needed = self.ground_enabled || self.clock_mode == Self::CLOCK_PHYSICS;
            driver::set_in_physics(self.base().instance_id(), is_needed);
        }
    }

    pub fn is_due_in_physics(&self) -> bool {
        self.clock_mode == Self::CLOCK_PHYSICS && self.is_on_own_clock()
    }

    fn finish_plain(&mut self) {
        self.notices.push_back(Notice::TrackFinished(0));
        self.has_finished = true;
    }

    /// The same, shown at once.
    pub fn follow_now(&mut self, time: f64, playing: bool) {
        self.go_solo();
        self.follow(time, playing);
        if let State::Following { .. } = self.state {
            self.show_now(self.time, Discontinuity::None);
        }
    }

    /// Puts the avatar back as it was before the preview.
    pub fn end_preview(&mut self) {
        self.unbind();
        self.restart_mix(None);
        (self.state, self.time) = (State::Stopped, 0.0);
    }

    /// When its motion ends on its scene's clock.
    pub fn end_in_scene(&self) -> Option<f64> {
        self.mixing.as_ref().map(|mixing| mixing.end).or(self.motion_length()).map(|end| end + self.scene_delay)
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
        self.is_scene_stepped = scene.bind().is_stepped();
        if !is_editor() {
            if self.state != State::Stopped {
                self.restart_mix(Some(0.0));
            }
            self.state = State::Following { playing };
            self.skip_to(time, playing);
        }
    }

    pub(super) fn leave_scene(&mut self) {
        if let Some(mut scene) = alive::<DanceScene>(self.scene.take()) {
            scene.bind_mut().disown(self.base().instance_id());
            self.state = if let State::Following { .. } = self.state { State::Paused } else { self.state };
        }
    }

    /// Advances by a frame. `after_write` must follow the writing of what it returns.
    pub fn tick(&mut self, delta: f64, eye: Option<&Eye>) -> Option<Pending> {
        self.control.advance(delta);
        self.pass(if self.is_stepped() { 0.0 } else { delta }, eye)
    }

    /// Lets time pass outside the idle frame, and writes the pose.
    pub fn step(&mut self, delta: f64) {
        self.go_solo();
        if let Some(pending) = self.pass(delta, None) {
            self.after_write(pending.write());
        }
    }

    /// The same for a scene's step, which leaves alone a player that has left its clock.
    pub fn step_with_scene(&mut self, delta: f64) {
        if !self.is_on_own_clock() {
            self.step(delta);
        }
    }

    /// The next step of a time that is set from outside.
    pub(super) fn step_to(&mut self, seconds: f64) {
        let time = self.fitted(seconds);
        if self.mixing.is_some() {
            self.advance_mix_by(time - self.time);
            self.if_mixing(|mix| mix.set_time(0, time));
        }
        self.show_now(time, Discontinuity::None);
    }

    fn advance_own_clock(&mut self, step: f64) {
        if self.mixing.is_some() {
            self.advance_mix_by(step);
            self.has_finished = self.mixing.as_ref().is_some_and(|mixing| mixing.mix.is_over());
        } else if self.motion.is_some() {
            let unfitted = self.time + step;
            let (time, is_over) = clock::fit(unfitted, self.length, step, self.looping);
            self.time = time;
            if is_over {
                self.finish_plain();
            } else if time != unfitted && self.length > 0.0 {
                let laps = (unfitted / self.length).floor().abs().min(MOST_LAPS) as usize;
                self.notices.extend(std::iter::repeat_n(Notice::Looped(0), laps));
            }
        }
        if self.has_finished {
            self.state = State::Paused;
        }
    }

    fn pass(&mut self, delta: f64, eye: Option<&Eye>) -> Option<Pending> {
        let step = delta * self.speed_scale;
        // A hit-stop holds the hair too.
        let delta = if step == 0.0 && self.state == State::Playing { 0.0 } else { delta };
        if self.state == State::Playing && !self.control.is_active() && step.is_finite() && step != 0.0 {
            self.advance_own_clock(step);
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
        let may_skip = self.lod_bias > 0.0
            && self.is_playing()
            && !self.has_finished
            && !self.has_shadows()
            && self.watchers == 0
            && !self.has_foot_listeners
            && delta > 0.0;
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
        if detail != Detail::FULL {
            self.has_foot_listeners = FOOT_SIGNALS.iter().any(|&signal| self.base().has_connections(signal));
        }
        let was_coarse = std::mem::replace(&mut self.is_coarse, !detail.is_fine);
        let delta = std::mem::take(&mut self.unshown);
        self.request(delta, if was_coarse && detail.is_fine { Discontinuity::Loop } else { Discontinuity::None })
    }

    pub fn pose_key(&self) -> Option<(u64, u64)> {
        self.binding.as_ref().filter(|_| self.mixing.is_none())?.pose_key()
    }

    pub fn motion_length(&self) -> Option<f64> {
        self.motion.as_ref().map(|_| self.length)
    }

    /// In a physics tick.
    pub fn probe_ground(&mut self, delta: f64) {
        if self.ground_enabled && self.state != State::Stopped && self.has_something_to_show() {
            let (time, horizon) = (self.time, 2.0 * self.step + delta * self.speed_scale.abs().max(1.0));
            let Some(binding) = self.binding() else { return };
            timing::time(Stage::Ground, || {
                binding.ground.iter_mut().for_each(|ground| ground.tick(time, horizon));
                binding.voice_grounds.iter_mut().for_each(|(_, time, ground)| ground.tick(*time, horizon));
            });
        }
    }

    /// For when the dancer has gained bodies, which are not ground.
    pub fn unsettle_ground(&mut self) {
        self.binding.iter_mut().for_each(Binding::unsettle);
    }

    pub fn has_grips(&self) -> bool {
        !self.grips.is_empty()
    }

    /// It does nothing without steps or grips.
    pub fn after_write(&mut self, steps: Steps) {
        let notice = |(side, step): (Side, Option<bool>)| Some(Notice::Foot(side, step?));
        self.notices.extend(Side::BOTH.into_iter().zip(steps).filter_map(notice));
        self.grips.iter().for_each(Grip::catch_up);
    }

    fn has_something_to_show(&self) -> bool {
        self.motion.is_some() || self.mixing.as_ref().is_some_and(|mixing| mixing.has_played)
    }

    pub(super) fn start(&mut self) {
        self.go_solo();
        let (_, is_over) = clock::fit(self.time, self.length, self.speed_scale, self.looping);
        let direction = self.speed_scale;
        self.if_mixing(|mix| mix.steer(direction));
        if self.mixing.as_ref().is_some_and(|mixing| mixing.mix.is_over()) {
            self.restart_mix(None);
        } else if is_over && self.mixing.is_none() {
            self.time = if self.speed_scale < 0.0 { self.length } else { 0.0 };
        }
        // The avatar may have been given a skeleton since the last try.
        self.avatar.take_if(|avatar| avatar.is_err());
        self.state = State::Playing;
    }

    /// A mix is shown at its own time.
    pub(super) fn show_now(&mut self, time: f64, cut: Discontinuity) {
        (self.time, self.is_coarse) = (if self.mixing.is_some() { self.time } else { self.fitted(time) }, false);
        if let Some(pending) = self.request(0.0, cut) {
            self.after_write(pending.write());
        }
    }

    pub(super) fn fitted(&self, time: f64) -> f64 {
        match time {
            _ if time.is_nan() => self.time,
            _ if self.motion.is_none() => time.clamp(0.0, f64::MAX),
            _ if self.looping && time > self.length && time.is_finite() => clock::fit(time, self.length, 0.0, true).0,
            _ => time.clamp(0.0, self.length),
        }
    }

    fn request(&mut self, delta: f32, cut: Discontinuity) -> Option<Pending> {
        self.has_something_to_show().then_some(())?;
        let passed = (self.time - std::mem::replace(&mut self.shown_time, self.time)).abs();
        let has_wrapped = passed > 0.5 * self.length;
        self.step = if cut == Discontinuity::None && !has_wrapped { passed } else { self.step };
        self.spring_clock =
            (self.spring_clock.0 + f64::from(delta), self.spring_clock.1 + u64::from(cut == Discontinuity::Seek));
        let (time, pace) = (self.time, delta.max(self.step as f32));
        let moment = Moment {
            time,
            influence: if self.influence > 0.0 { self.influence.min(1.0) } else { 0.0 },
            gaze_target: self.gaze_point(),
            is_coarse: self.is_coarse,
            ..Moment::default()
        };
        let (lift, has_changed) = match self.mixing.is_some() {
            true => self.cast_voices(pace, cut == Discontinuity::Seek)?,
            false => {
                let lift = |ground: &mut Box<GroundHost>| {
                    timing::time(Stage::Ground, || ground.lift(time, pace, cut == Discontinuity::Seek))
                };
                (self.binding()?.ground.as_mut().map(lift).unwrap_or_default(), false)
            }
        };
        let cut = if cut == Discontinuity::None && has_wrapped { Discontinuity::Loop } else { cut };
        self.binding.as_mut()?.request(Moment { lift, ..moment }, delta, cut, has_changed)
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
