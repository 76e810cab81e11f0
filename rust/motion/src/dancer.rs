//! Everything that one dancer computes in a frame: body, gaze, face and springs, in that order.

use std::sync::{Arc, Mutex};

use glam::Vec3A;

use crate::avatar::Rig;
use crate::avatar::SpringModel;
use crate::clip::frame_at;
use crate::crew::Job;
use crate::pose::face::{Face, MorphBindings};
use crate::pose::ground::Lift;
use crate::pose::springs::{Discontinuity, Springs};
use crate::pose::{Blend, Pose, Solver};
use crate::similarity::Similarity;
use crate::threads::lock;
use crate::timing::{Stage, time};
use crate::voice::Voice;

/// All that a frame depends on, besides the springs' own state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moment {
    pub time: f64,
    pub influence: f32,
    /// In the dancer's space. Without one, the eyes follow the motion.
    pub gaze_target: Option<Vec3A>,
    pub lift: Lift,
    /// Leaves the face as it is.
    pub is_coarse: bool,
    /// The skeleton in the world, if the springs are to run with the pose.
    pub skeleton: Option<Similarity>,
}

pub struct Dancer {
    /// With these, the dancer's own solver and routes only finish their blend.
    pub voices: Vec<Voice>,
    pub blend: Option<Box<Blend>>,
    pub solver: Solver,
    pub face: Face,
    pub routes: MorphBindings,
    pub springs: Option<Springs>,
    /// For each of the springs' anchors, its place in the pose.
    anchor_sources: Vec<Option<usize>>,
    /// A dancer that is due for the same pose on this frame, and has no twin itself.
    pub twin: Option<Arc<Mutex<Dancer>>>,
    due: Option<(Moment, f32, Discontinuity)>,
}

impl Dancer {
    pub fn new(solver: Solver, face: Face, routes: MorphBindings, springs: Option<Arc<SpringModel>>) -> Self {
        let source = |bone| solver.pose().bones.iter().position(|&posed| posed == bone);
        let anchor_sources = springs.iter().flat_map(|model| model.anchors()).map(source).collect();
        Self {
            voices: Vec::new(),
            blend: None,
            solver,
            face,
            routes,
            springs: springs.map(Springs::new),
            anchor_sources,
            twin: None,
            due: None,
        }
    }

    /// From now on it shows its voices. `solver` and `routes` are of an empty clip.
    pub fn start_mixing(&mut self, solver: Solver, routes: MorphBindings, rig: Arc<Rig>) {
        (self.solver, self.routes, self.blend) = (solver, routes, Some(Box::new(Blend::new(rig))));
    }

    /// Leaves the work for `catch_up`.
    pub fn ask(&mut self, moment: Moment, delta: f32, cut: Discontinuity) {
        (self.due, self.twin) = (Some((moment, delta, cut)), None);
    }
}

impl Job for Dancer {
    fn catch_up(&mut self) {
        let Some((moment, delta, cut)) = self.due.take() else { return };
        (self.solver.gaze_target, self.solver.lift) = (moment.gaze_target, moment.lift);
        let twin = self.twin.take();
        let twin = twin.as_deref().map(lock).map(|mut twin| {
            twin.catch_up();
            twin
        });
        time(Stage::Solve, || {
            match (twin, &mut self.blend) {
                (Some(twin), _) => self.solver.copy_pose(&twin.solver),
                (None, None) => _ = self.solver.solve(moment.time),
                (None, Some(blend)) => {
                    if cut == Discontinuity::Seek {
                        blend.forget();
                    }
                    self.voices.iter_mut().for_each(|voice| voice.solve(delta));
                    self.solver.solve_body(&blend.mix(&mut self.voices, delta));
                }
            }
            if !moment.is_coarse {
                self.face.begin(self.solver.looks().map(|look| look * moment.influence));
                self.routes.add(frame_at(moment.time), moment.influence, &mut self.face);
                self.voices.iter_mut().for_each(|voice| voice.add_face(moment.influence, &mut self.face));
                self.face.finish();
            }
        });

        if let (Some(springs), Some(skeleton)) = (&mut self.springs, moment.skeleton) {
            let Pose { rotations, hips_position, .. } = self.solver.pose();
            time(Stage::Springs, || {
                springs.advance(delta, skeleton, cut, |anchor, _, rest| match self.anchor_sources[anchor] {
                    Some(0) => Similarity { rotation: rotations[0], position: *hips_position, ..rest },
                    Some(posed) => Similarity { rotation: rotations[posed], ..rest },
                    None => rest,
                })
            });
        }
    }
}
