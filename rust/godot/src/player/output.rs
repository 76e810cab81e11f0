//! The half of a binding that writes to the engine.
//!
//! The driver reaches it without borrowing the player, because gdext makes two system calls for each borrow.

use std::cell::RefCell;
use std::rc::Weak;
use std::sync::{Arc, Mutex};

use glam::{Affine3A, Vec3A};
use godot::classes::Skeleton3D;
use godot::prelude::*;
use odori_motion::crew::Job;
use odori_motion::dancer::{Dancer, Moment};
use odori_motion::humanoid::HumanBone;
use odori_motion::threads::lock;
use odori_motion::timing::{Stage, time};

use super::face_writer::FaceWriter;
use super::spring_host;
use super::writer::Writer;
use crate::avatar::Avatar;

/// In leg lengths: a foot lands below the first height, and lifts above the second.
const FOOTFALL: [f32; 2] = [0.02, 0.04];

/// For each foot that has just landed or lifted, whether it is down.
pub type Steps = [Option<bool>; 2];

/// A pose that has been asked for, and is yet to be solved and written.
pub struct Pending {
    pub job: Arc<Mutex<Dancer>>,
    pub(super) output: Weak<RefCell<Output>>,
}

impl Pending {
    pub fn write(self) -> Steps {
        self.output.upgrade().map(|output| output.borrow_mut().write(&mut lock(&self.job))).unwrap_or_default()
    }
}

pub struct Output {
    pub shown: Option<Moment>,
    /// In the skeleton's space.
    pub hips: Vec3A,
    /// Whether each foot is down, once that is known.
    pub planted: [Option<bool>; 2],
    skeleton: Gd<Skeleton3D>,
    body: Writer,
    face: FaceWriter,
    leg: f32,
    from_hips_parent: Affine3A,
}

impl Output {
    pub fn new(avatar: &Avatar, dancer: &Dancer) -> Self {
        Self {
            shown: None,
            hips: avatar.rig.to_skeleton.transform_point3a(avatar.rig.position(HumanBone::Hips)),
            planted: [None; 2],
            skeleton: avatar.skeleton.clone(),
            body: Writer::new(avatar, dancer.solver.pose()),
            face: FaceWriter::new(avatar.traits(), &avatar.skeleton, &dancer.face),
            leg: avatar.rig.leg_length(),
            from_hips_parent: avatar.rig.to_skeleton * avatar.rig.to_hips_parent.inverse(),
        }
    }

    pub fn is_overwritten(&self) -> bool {
        self.body.is_overwritten() || self.face.is_overwritten()
    }

    fn write(&mut self, dancer: &mut Dancer) -> Steps {
        let Some(moment) = self.shown else { return Steps::default() };
        dancer.catch_up();
        self.hips = self.from_hips_parent.transform_point3a(dancer.solver.pose().hips_position);
        time(Stage::Write, || {
            self.body.write(dancer.solver.pose(), moment.influence, moment.is_coarse);
            self.face.write(&dancer.face, moment.influence);
            if let Some(springs) = dancer.springs.as_ref().filter(|_| moment.skeleton.is_some()) {
                spring_host::write(springs, &mut self.skeleton);
            }
        });
        let soles = dancer.solver.soles();
        [0, 1].map(|foot| {
            let planted = &mut self.planted[foot];
            let is_down = soles[foot] < FOOTFALL[usize::from(*planted != Some(false))] * self.leg;
            (planted.replace(is_down) == Some(!is_down)).then_some(is_down)
        })
    }

    pub fn write_face(&mut self, dancer: &mut Dancer) {
        dancer.face.finish();
        self.face.write(&dancer.face, self.shown.map_or(1.0, |moment| moment.influence));
    }

    /// Puts back all that it changed.
    pub fn release(&mut self, dancer: &Dancer) {
        if self.shown.take().is_some() {
            self.body.release();
            dancer.springs.iter().for_each(|springs| spring_host::write_rests(springs, &mut self.skeleton));
        }
        self.face.release();
    }
}
