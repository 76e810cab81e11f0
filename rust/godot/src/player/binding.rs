//! A motion bound to an avatar: the work that another thread can do, and the writes that it cannot.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};

use godot::classes::Skeleton3D;
use godot::prelude::*;
use odori_motion::dancer::{Dancer, Moment};
use odori_motion::pose::ground::Lift;
use odori_motion::pose::springs::{Discontinuity, Springs};
use odori_motion::threads::lock;
use odori_motion::voice::Voice;

use super::detail::{Detail, Eye};
use super::ground::GroundHost;
use super::output::{Output, Pending};
use super::spring_host::SpringHost;
use crate::avatar::Avatar;
use crate::convert::ToPlain;

pub struct Binding {
    dancer: Arc<Mutex<Dancer>>,
    skeleton: Gd<Skeleton3D>,
    output: Rc<RefCell<Output>>,
    pub ground: Option<Box<GroundHost>>,
    /// In a mix, each voice has its own, and the time that it was last shown at.
    pub voice_grounds: Vec<(u32, f64, GroundHost)>,
    /// Equal for bindings that give the same pose at the same time.
    pub solve_key: u64,
    /// In the skeleton's space.
    height: f32,
    has_springs: bool,
    /// There while the player drives the body.
    spring_host: Option<SpringHost>,
}

impl Binding {
    pub fn new(avatar: &Avatar, dancer: Dancer, ground: Option<GroundHost>, solve_key: u64) -> Self {
        Self {
            solve_key,
            height: 2.2 * avatar.rig.leg_length() * avatar.rig.to_skeleton.matrix3.y_axis.length(),
            ground: ground.map(Box::new),
            voice_grounds: Vec::new(),
            skeleton: avatar.skeleton.clone(),
            output: Rc::new(RefCell::new(Output::new(avatar, &dancer))),
            has_springs: dancer.springs.is_some(),
            spring_host: None,
            dancer: Arc::new(Mutex::new(dancer)),
        }
    }

    pub fn dancer(&self) -> MutexGuard<'_, Dancer> {
        lock(&self.dancer)
    }

    fn shown(&self) -> Option<Moment> {
        self.output.borrow().shown
    }

    pub fn has_shown(&self) -> bool {
        self.shown().is_some()
    }

    pub fn keep_voices(&mut self, is_wanted: impl Fn(&Voice) -> bool) {
        let voices = &mut lock(&self.dancer).voices;
        voices.retain(is_wanted);
        self.voice_grounds.retain(|ground| voices.iter().any(|voice| voice.id == ground.0));
    }

    pub fn lift(&self) -> Lift {
        self.shown().map(|moment| moment.lift).unwrap_or_default()
    }

    /// Has the ground probed afresh, with the dancer's own bodies as they are then.
    pub fn unsettle(&mut self) {
        self.ground.iter_mut().for_each(|ground| ground.unsettle());
        self.voice_grounds.iter_mut().for_each(|voice| voice.2.unsettle());
    }

    /// `None` if the avatar shows this already.
    pub fn request(
        &mut self,
        mut moment: Moment,
        delta: f32,
        cut: Discontinuity,
        has_changed: bool,
    ) -> Option<Pending> {
        let host = self.spring_host.get_or_insert_with(|| SpringHost::new(&self.skeleton));
        moment.skeleton = host
            .prepare(self.has_springs.then_some(&self.dancer), moment.influence < 1.0, delta, cut)
            .filter(|_| !moment.is_coarse);
        let mut dancer = lock(&self.dancer);
        let is_swaying = moment.skeleton.is_some() && !dancer.springs.as_ref().is_some_and(Springs::is_at_rest);
        let mut output = self.output.borrow_mut();
        if output.shown == Some(moment)
            && cut == Discontinuity::None
            && !has_changed
            && !is_swaying
            && !output.is_overwritten()
        {
            return None;
        }
        if cut == Discontinuity::Seek {
            output.planted = [None; 2];
        }
        output.shown = Some(moment);
        dancer.ask(moment, delta, cut);
        Some(Pending { job: self.dancer.clone(), output: Rc::downgrade(&self.output) })
    }

    /// Equal for the jobs of a frame that can share one solve.
    pub fn pose_key(&self) -> Option<(u64, u64)> {
        self.shown()
            .filter(|moment| self.ground.is_none() && moment.gaze_target.is_none())
            .map(|moment| (self.solve_key, moment.time.to_bits()))
    }

    /// Whether anything else reads or changes the skeleton's pose.
    pub fn has_riders(&self) -> bool {
        self.spring_host.as_ref().is_none_or(SpringHost::has_riders)
    }

    pub fn detail(&self, eye: &Eye, bias: f32) -> Detail {
        if !self.skeleton.is_inside_tree() || self.has_riders() {
            return Detail::FULL;
        }
        let (place, hips) = (self.skeleton.get_global_transform().plain(), self.output.borrow().hips);
        match self.skeleton.is_visible_in_tree() {
            true => eye.detail(place.transform_point3a(hips), self.height * place.matrix3.y_axis.length(), bias),
            false => Detail::UNSEEN,
        }
    }

    /// Shows a change to what scripts have pinned, and leaves the body alone.
    pub fn write_face(&mut self) {
        self.output.borrow_mut().write_face(&mut self.dancer());
    }

    /// Hands the springs back to the avatar's own script, if it has one.
    pub fn let_go(&mut self) {
        self.spring_host = None;
        self.unsettle();
    }

    /// Puts back all that it changed.
    pub fn release(self) {
        self.output.borrow_mut().release(&self.dancer());
    }
}
