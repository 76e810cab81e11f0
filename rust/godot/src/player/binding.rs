//! A motion bound to an avatar: the work that another thread can do, and the writes that it cannot.

use std::sync::{Arc, Mutex, MutexGuard};

use godot::classes::Skeleton3D;
use godot::prelude::*;
use odori_motion::crew::{Job, lock};
use odori_motion::dancer::{Dancer, Moment};
use odori_motion::springs::{Cut, Springs};

use super::face_writer::FaceWriter;
use super::ground::GroundHost;
use super::spring_host::{self, SpringHost};
use super::writer::Writer;
use crate::avatar::Avatar;

pub struct Binding {
    dancer: Arc<Mutex<Dancer>>,
    skeleton: Gd<Skeleton3D>,
    body: Writer,
    face: FaceWriter,
    pub ground: Option<GroundHost>,
    has_springs: bool,
    /// There while the player drives the body.
    spring_host: Option<SpringHost>,
    shown: Option<Moment>,
}

impl Binding {
    pub fn new(avatar: &Avatar, dancer: Dancer, ground: Option<GroundHost>) -> Self {
        Self {
            ground,
            skeleton: avatar.skeleton.clone(),
            body: Writer::new(&avatar.skeleton, dancer.solver.pose()),
            face: FaceWriter::new(avatar.traits(), &avatar.skeleton, &dancer.face),
            has_springs: dancer.springs.is_some(),
            spring_host: None,
            shown: None,
            dancer: Arc::new(Mutex::new(dancer)),
        }
    }

    pub fn dancer(&self) -> MutexGuard<'_, Dancer> {
        lock(&self.dancer)
    }

    /// The job to run before `write`, unless the avatar shows this already.
    pub fn request(&mut self, mut moment: Moment, delta: f32, cut: Cut) -> Option<Arc<Mutex<Dancer>>> {
        let host = self.spring_host.get_or_insert_with(|| SpringHost::new(&self.skeleton));
        moment.skeleton = host.prepare(self.has_springs.then_some(&self.dancer), moment.influence < 1.0, cut);
        let mut dancer = lock(&self.dancer);
        let is_swaying = moment.skeleton.is_some() && !dancer.springs.as_ref().is_some_and(Springs::is_at_rest);
        if self.shown == Some(moment) && cut == Cut::None && !is_swaying && !self.body.is_overwritten() {
            return None;
        }
        self.shown = Some(moment);
        dancer.ask(moment, delta, cut);
        Some(self.dancer.clone())
    }

    pub fn write(&mut self) {
        let Some(moment) = self.shown else { return };
        let mut dancer = lock(&self.dancer);
        dancer.catch_up();
        self.body.write(dancer.solver.pose(), moment.influence);
        self.face.write(&dancer.face);
        if let Some(springs) = dancer.springs.as_ref().filter(|_| moment.skeleton.is_some()) {
            spring_host::write(springs, &mut self.skeleton);
        }
    }

    /// Shows a change to what scripts have pinned, and leaves the body alone.
    pub fn write_face(&mut self) {
        let mut dancer = lock(&self.dancer);
        dancer.face.finish();
        self.face.write(&dancer.face);
    }

    /// Hands the springs back to the avatar's own script, if it has one.
    pub fn let_go(&mut self) {
        self.spring_host = None;
        self.ground.iter_mut().for_each(GroundHost::unsettle);
    }

    /// Puts back all that it changed.
    pub fn release(mut self) {
        let dancer = lock(&self.dancer);
        if self.shown.is_some() {
            self.body.release();
            dancer.springs.iter().for_each(|springs| spring_host::write_rests(springs, &mut self.skeleton));
        }
        self.face.release();
    }
}
