//! A motion bound to an avatar: the work that another thread can do, and the writes that it cannot.

use std::sync::{Arc, Mutex, MutexGuard};

use glam::{Affine3A, Vec3A};
use godot::classes::Skeleton3D;
use godot::prelude::*;
use odori_motion::crew::{Job, lock};
use odori_motion::dancer::{Dancer, Moment};
use odori_motion::ground::Lift;
use odori_motion::humanoid::{HumanBone, Side};
use odori_motion::springs::{Cut, Springs};
use odori_motion::timing::{Stage, time};
use odori_motion::voice::Voice;

use super::detail::{Detail, Eye};
use super::face_writer::FaceWriter;
use super::ground::GroundHost;
use super::spring_host::{self, SpringHost};
use super::writer::Writer;
use crate::avatar::Avatar;
use crate::convert::ToPlain;

/// In leg lengths: a foot lands below the first height, and lifts above the second.
const FOOTFALL: [f32; 2] = [0.02, 0.04];

pub struct Binding {
    dancer: Arc<Mutex<Dancer>>,
    skeleton: Gd<Skeleton3D>,
    body: Writer,
    face: FaceWriter,
    pub ground: Option<Box<GroundHost>>,
    /// In a mix, each voice has its own, and the time that it was last shown at.
    pub voice_grounds: Vec<(u32, f64, GroundHost)>,
    /// Whether each foot is down, once that is known.
    planted: [Option<bool>; 2],
    leg: f32,
    /// Equal for bindings that give the same pose at the same time.
    pub solve_key: u64,
    /// These two are in the skeleton's space.
    hips: Vec3A,
    height: f32,
    from_hips_parent: Affine3A,
    has_springs: bool,
    /// There while the player drives the body.
    spring_host: Option<SpringHost>,
    shown: Option<Moment>,
}

impl Binding {
    pub fn new(avatar: &Avatar, dancer: Dancer, ground: Option<GroundHost>, solve_key: u64) -> Self {
        Self {
            solve_key,
            hips: avatar.rig.to_skeleton.transform_point3a(avatar.rig.position(HumanBone::Hips)),
            height: 2.2 * avatar.rig.leg_length() * avatar.rig.to_skeleton.matrix3.y_axis.length(),
            from_hips_parent: avatar.rig.to_skeleton * avatar.rig.to_hips_parent.inverse(),
            ground: ground.map(Box::new),
            voice_grounds: Vec::new(),
            planted: [None; 2],
            leg: avatar.rig.leg_length(),
            skeleton: avatar.skeleton.clone(),
            body: Writer::new(avatar, dancer.solver.pose()),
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

    pub fn has_shown(&self) -> bool {
        self.shown.is_some()
    }

    pub fn keep_voices(&mut self, is_wanted: impl Fn(&Voice) -> bool) {
        let voices = &mut lock(&self.dancer).voices;
        voices.retain(is_wanted);
        self.voice_grounds.retain(|ground| voices.iter().any(|voice| voice.id == ground.0));
    }

    pub fn lift(&self) -> Lift {
        self.shown.map(|moment| moment.lift).unwrap_or_default()
    }

    /// Has the ground probed afresh, with the dancer's own bodies as they are then.
    pub fn unsettle(&mut self) {
        self.ground.iter_mut().for_each(|ground| ground.unsettle());
        self.voice_grounds.iter_mut().for_each(|voice| voice.2.unsettle());
    }

    /// The job to run before `write`, unless the avatar shows this already.
    pub fn request(
        &mut self,
        mut moment: Moment,
        delta: f32,
        cut: Cut,
        has_changed: bool,
    ) -> Option<Arc<Mutex<Dancer>>> {
        let host = self.spring_host.get_or_insert_with(|| SpringHost::new(&self.skeleton));
        moment.skeleton = host
            .prepare(self.has_springs.then_some(&self.dancer), moment.influence < 1.0, delta, cut)
            .filter(|_| !moment.is_coarse);
        let mut dancer = lock(&self.dancer);
        let is_swaying = moment.skeleton.is_some() && !dancer.springs.as_ref().is_some_and(Springs::is_at_rest);
        if self.shown == Some(moment)
            && cut == Cut::None
            && !has_changed
            && !is_swaying
            && !self.body.is_overwritten()
            && !self.face.is_overwritten()
        {
            return None;
        }
        if cut == Cut::Seek {
            self.planted = [None; 2];
        }
        self.shown = Some(moment);
        dancer.ask(moment, delta, cut);
        Some(self.dancer.clone())
    }

    /// Tells of each foot that has landed or lifted.
    pub fn write(&mut self, mut on_step: impl FnMut(Side, bool)) {
        let Some(moment) = self.shown else { return };
        let mut dancer = lock(&self.dancer);
        dancer.catch_up();
        self.hips = self.from_hips_parent.transform_point3a(dancer.solver.pose().hips_position);
        for ((planted, sole), side) in self.planted.iter_mut().zip(dancer.solver.soles()).zip(Side::BOTH) {
            let is_down = sole < FOOTFALL[usize::from(*planted != Some(false))] * self.leg;
            if planted.replace(is_down) == Some(!is_down) {
                on_step(side, is_down);
            }
        }
        time(Stage::Write, || {
            self.body.write(dancer.solver.pose(), moment.influence, moment.is_coarse);
            self.face.write(&dancer.face, moment.influence);
            if let Some(springs) = dancer.springs.as_ref().filter(|_| moment.skeleton.is_some()) {
                spring_host::write(springs, &mut self.skeleton);
            }
        });
    }

    /// Equal for the jobs of a frame that can share one solve.
    pub fn pose_key(&self) -> Option<(u64, u64)> {
        self.shown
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
        let place = self.skeleton.get_global_transform().plain();
        match self.skeleton.is_visible_in_tree() {
            true => eye.detail(place.transform_point3a(self.hips), self.height * place.matrix3.y_axis.length(), bias),
            false => Detail::UNSEEN,
        }
    }

    /// Shows a change to what scripts have pinned, and leaves the body alone.
    pub fn write_face(&mut self) {
        let mut dancer = lock(&self.dancer);
        dancer.face.finish();
        self.face.write(&dancer.face, self.shown.map_or(1.0, |moment| moment.influence));
    }

    /// Hands the springs back to the avatar's own script, if it has one.
    pub fn let_go(&mut self) {
        self.spring_host = None;
        self.unsettle();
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
