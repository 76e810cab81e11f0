//! How a player binds to its avatar and moves through time.

use std::sync::{Arc, Mutex};

use godot::prelude::*;
use odori_motion::body_adjust::BodyAdjust;
use odori_motion::clock;
use odori_motion::pose::{FootIkMode, PoseOptions, Solver};
use odori_motion::problem::Problem;

use super::{Avatar, Binding, PoseJob, VmdPlayer};
use crate::convert::{ToEngine, ToPlain, alive};
use crate::{loading, problems};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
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
    /// Sets up a scene's dancer, whose files are loaded already.
    pub fn configure(&mut self, avatar_name: String, options: &PoseOptions, adjust: Option<(String, Arc<BodyAdjust>)>) {
        self.avatar_name = Some(avatar_name);
        self.foot_ik_mode = options.foot_ik as i32;
        [self.body_scale, self.foot_scale, self.move_scale] =
            [options.body_scale, options.foot_scale, options.move_scale].map(ToEngine::engine);
        if let Some((path, adjust)) = adjust {
            (self.body_adjust, self.adjust) = (GString::from(&path), Some((adjust, Vec::new())));
        }
    }

    /// Joins a scene's clock at a time, and shows it.
    pub fn attach(&mut self, time: f64, playing: bool) {
        self.state = State::Following { playing };
        self.show_now(time);
    }

    /// Takes a scene's time, unless a script has taken the player off that clock.
    pub fn follow(&mut self, time: f64, playing: bool) {
        if let State::Following { .. } = self.state {
            let before = self.time;
            self.time = self.fitted(time);
            self.has_finished |=
                !self.looping && self.motion.is_some() && before < self.length && self.time >= self.length;
            self.state = State::Following { playing };
        }
    }

    /// Advances by a frame. Returns the job to run before `write`, if there is anything to write.
    pub fn tick(&mut self, delta: f64) -> Option<Arc<Mutex<PoseJob>>> {
        if self.state == State::Playing && self.motion.is_some() && self.speed_scale.is_finite() {
            let (time, is_over) =
                clock::fit(self.time + delta * self.speed_scale, self.length, self.speed_scale, self.looping);
            self.time = time;
            if is_over {
                (self.state, self.has_finished) = (State::Paused, true);
            }
        }
        if self.state == State::Stopped { None } else { self.request() }
    }

    pub fn motion_length(&self) -> Option<f64> {
        self.motion.as_ref().map(|_| self.length)
    }

    pub fn write(&mut self) {
        if let Some(binding) = &mut self.binding {
            binding.write();
        }
    }

    pub fn has_pending_signals(&self) -> bool {
        self.has_finished
    }

    pub fn emit_pending(mut this: Gd<Self>) {
        if std::mem::take(&mut this.bind_mut().has_finished) {
            this.signals().finished().emit();
        }
    }

    /// Its own problems, without the motion's.
    pub fn problems(&mut self) -> Vec<Problem> {
        self.avatar();
        self.binding();
        let of_avatar = self.avatar.iter().filter_map(|avatar| avatar.as_ref().err());
        of_avatar.chain(self.adjust.iter().flat_map(|adjust| &adjust.1)).cloned().collect()
    }

    pub(super) fn start(&mut self) {
        let (_, is_over) = clock::fit(self.time, self.length, self.speed_scale, self.looping);
        if is_over {
            self.time = if self.speed_scale < 0.0 { self.length } else { 0.0 };
        }
        // The avatar may have been given a skeleton since the last try.
        self.avatar.take_if(|avatar| avatar.is_err());
        self.state = State::Playing;
    }

    pub(super) fn show_now(&mut self, time: f64) {
        self.time = self.fitted(time);
        if self.request().is_some() {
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

    fn request(&mut self) -> Option<Arc<Mutex<PoseJob>>> {
        let (time, influence) = (self.time, if self.influence > 0.0 { self.influence.min(1.0) } else { 0.0 });
        self.binding()?.request(time, influence)
    }

    pub(super) fn avatar(&mut self) -> Option<&Avatar> {
        if self.avatar.take_if(|avatar| avatar.as_ref().is_ok_and(|avatar| !avatar.is_current())).is_some() {
            self.binding = None;
        }
        if self.avatar.is_none() {
            let root = if self.target_id.is_some() { alive(self.target_id) } else { self.base().get_parent() }?;
            let name = || self.avatar_name.clone().unwrap_or_else(|| root.get_name().to_string());
            let found = Avatar::find(&root, self.bone_map.as_ref()).map_err(|fault| Problem::error(name(), fault));
            problems::log(found.as_ref().err().cloned().as_slice());
            self.avatar = Some(found);
        }
        self.avatar.as_ref()?.as_ref().ok()
    }

    fn binding(&mut self) -> Option<&mut Binding> {
        self.motion.as_ref()?;
        self.avatar()?;
        if self.binding.is_none() {
            let options = PoseOptions {
                foot_ik: FootIkMode::from_number(self.foot_ik_mode.into()).unwrap_or_default(),
                body_scale: self.body_scale.plain(),
                foot_scale: self.foot_scale.plain(),
                move_scale: self.move_scale.plain(),
            };
            let (adjust, _) = self.adjust.get_or_insert_with(|| read_body_adjust(&self.body_adjust));
            let avatar = self.avatar.as_ref()?.as_ref().ok()?;
            let solver = Solver::new(self.motion.as_ref()?.bind().clip(), &avatar.rig, adjust, &options);
            self.binding = Some(Binding::new(avatar, solver));
        }
        self.binding.as_mut()
    }

    /// The next frame or seek binds again, with the properties as they are then.
    pub(super) fn unbind(&mut self) {
        if let Some(binding) = self.binding.take()
            && matches!(&self.avatar, Some(Ok(avatar)) if avatar.is_current())
        {
            binding.release();
        }
    }

    pub(super) fn forget_avatar(&mut self) {
        self.unbind();
        self.avatar = None;
    }
}

fn read_body_adjust(path: &GString) -> (Arc<BodyAdjust>, Vec<Problem>) {
    let (adjust, problems) = match (!path.is_empty()).then(|| loading::read_file(path)) {
        None => Default::default(),
        Some(Ok(bytes)) => BodyAdjust::read(bytes.as_slice(), &path.to_string()),
        Some(Err(cause)) => (BodyAdjust::t_pose(), vec![Problem::error(path.to_string(), cause)]),
    };
    problems::log(&problems);
    (Arc::new(adjust), problems)
}
