//! A dancer's motions, bound to its avatar. It turns the mix into the evaluator's layers.

use std::sync::Arc;

use glam::{Affine3A, Vec3A};
use rustc_hash::FxHashMap;

use super::footfalls::Footfalls;
use super::subjects::EyeTracks;
use super::unmatched::Unmatched;
use super::{DancerSettings, Driving, GroundSettings, MotionFiles};
use crate::avatar::AvatarAsset;
use crate::clip::Clip;
use crate::humanoid::HumanBone::{Hips, LeftFoot, RightFoot};
use crate::humanoid::PerBone;
use crate::playback::Playback;
use crate::playback::mix::{ActiveEntry, Entry, Source};
use crate::pose::face::unknown_targets;
use crate::pose::ground::{Ground, Lift, Terrain};
use crate::pose::springs::Discontinuity;
use crate::pose::trackers::Trackers;
use crate::pose::{EvaluationInput, Evaluator, Layer, Preparation, Retargeter, RootMotion, Travel};
use crate::problem::Problem;

const HEIGHT_IN_LEGS: f32 = 2.2;

pub struct Binding {
    pub evaluator: Evaluator,
    pub asset: Arc<AvatarAsset>,
    pub has_uv_animation: bool,
    pub are_outlines_hidden: bool,
    /// Whether any clip that it has played has hide keys, and whether one is in force.
    pub has_hide_keys: bool,
    pub is_hidden: bool,
    pub files: MotionFiles,
    ground: Option<GroundSettings>,
    /// The input of the pose that the skeleton shows. `None` if nothing has been written to it.
    pub shown: Option<EvaluationInput>,
    /// The main track's time as it was last shown, and how far that was from the time before.
    pub shown_time: f64,
    pub shown_step: f64,
    /// The dancer's world position when the ground's lift was last computed.
    pub last_origin: Option<Vec3A>,
    pub driving: Driving,
    /// Whether the last pose was made only because the dancer is always active.
    pub shows_only_underlying: bool,
    /// The seconds and the discontinuity that have built up since the late springs last ran.
    pub late_springs: (f32, Discontinuity),
    /// The seconds for which only the underlying pose has shown, with the dance's clock at a stand. Blinks go on by these.
    pub seconds_unplayed: f64,
    pub footfalls: Footfalls,
    /// Whether the pose that is being made is one that footfalls are found in.
    pub counts_steps: bool,
    pub eye_tracks: EyeTracks,
    /// What the motions move that the avatar lacks. The first `reported` have been logged.
    problems: Vec<Problem>,
    reported: usize,
    /// The clip that stands in for a motion which a guest could not load.
    stance: Option<Arc<Clip>>,
    root_motions: FxHashMap<i64, RootMotion>,
    /// The entries that the layers were last made from.
    active: Vec<ActiveEntry>,
    /// Whether a clip has been bound since `take_preparations` was last called.
    has_new_clips: bool,
}

impl Binding {
    pub fn new(asset: Arc<AvatarAsset>, files: MotionFiles, retargeter: Arc<Retargeter>) -> Self {
        Self {
            evaluator: Evaluator::new(&asset, retargeter),
            has_uv_animation: asset.has_uv_animation(),
            are_outlines_hidden: false,
            has_hide_keys: false,
            is_hidden: false,
            asset,
            files,
            ground: None,
            shown: None,
            shown_time: 0.0,
            shown_step: 0.0,
            last_origin: None,
            driving: Driving::No,
            shows_only_underlying: false,
            late_springs: Default::default(),
            seconds_unplayed: 0.0,
            footfalls: Footfalls::default(),
            counts_steps: true,
            eye_tracks: EyeTracks::default(),
            problems: Vec::new(),
            reported: 0,
            stance: None,
            root_motions: FxHashMap::default(),
            active: Vec::new(),
            has_new_clips: false,
        }
    }

    /// Rebuilds only what a changed setting affects. Returns whether anything did change.
    pub fn apply(&mut self, settings: &DancerSettings, files: &MotionFiles, retargeter: Arc<Retargeter>) -> bool {
        let has_new_body = !Arc::ptr_eq(&retargeter, self.evaluator.retargeter());
        if has_new_body {
            self.evaluator.set_retargeter(retargeter);
            self.root_motions.clear();
            (self.eye_tracks, self.has_new_clips) = (EyeTracks::default(), true);
        }

        let has_new_face_map =
            self.files.face_map.as_ref().map(Arc::as_ptr) != files.face_map.as_ref().map(Arc::as_ptr);
        self.files.clone_from(files);
        if has_new_face_map {
            self.forget_motions();
        }

        let has_new_ground = std::mem::replace(&mut self.ground, settings.ground) != settings.ground;
        if has_new_ground {
            for layer in &mut self.evaluator.layers {
                layer.ground = None;
            }
        }

        let has_new_blinks = self.shown.is_some_and(|shown| shown.auto_blink != settings.auto_blink);
        let has_new_springs = self.evaluator.set_physics(&self.asset, settings.has_springs);
        has_new_body || has_new_face_map || has_new_ground || has_new_blinks || has_new_springs
    }

    /// Drops the layers, and stops driving the blend shapes that only their clips drove.
    pub fn forget_motions(&mut self) {
        self.evaluator.layers.clear();
        self.evaluator.face.reset();
        self.root_motions.clear();
        (self.problems, self.reported) = (Vec::new(), 0);
    }

    /// Gives the evaluator a layer for each entry that shows. Returns whether any has changed.
    /// The motions are shown as they were `lag` seconds earlier on the timeline.
    pub fn update_layers(
        &mut self,
        playback: &Playback,
        lag: f64,
        visitor: impl Fn(i32) -> Option<(Trackers, f32)>,
    ) -> bool {
        // Most dancers show one clip, and need no weights worked out.
        if let (Some(entry), [layer]) = (playback.mix().only_entry(), self.evaluator.layers.as_mut_slice())
            && entry.source.motion().is_some()
            && is_layer_of(layer, entry, playback)
            && self.active.len() == 1
        {
            let time = entry.time_at(playback.mix().now() - lag);
            return std::mem::replace(&mut layer.time, time) != time;
        }

        playback.mix().active_entries(playback.mix().now() - lag, &mut self.active);
        self.show_active(playback, visitor)
    }

    /// Like `update_layers`, with the underlying pose in place of the mix.
    pub fn show_underlying(&mut self, playback: &Playback) -> bool {
        self.active.clear();
        self.active.push(ActiveEntry::underlying(PerBone::splat(1.0)));
        self.show_active(playback, |_| None)
    }

    fn show_active(&mut self, playback: &Playback, visitor: impl Fn(i32) -> Option<(Trackers, f32)>) -> bool {
        let active = std::mem::take(&mut self.active);
        let layer_count = self.evaluator.layers.len();
        self.drop_layers(&active, playback);
        let mut has_changed = self.evaluator.layers.len() != layer_count;
        for shown in &active {
            let known = self.evaluator.layers.iter().position(|layer| layer.id == shown.entry.instance);
            let index = known.unwrap_or_else(|| self.add_layer(&shown.entry, playback));
            let layer = &mut self.evaluator.layers[index];
            let time = if layer.is_underlying() { layer.time } else { shown.earlier_time() };
            has_changed |= known.is_none() || layer.time != time || layer.weights != shown.weights;
            layer.time = time;
            layer.weights = if active.len() == 1 { PerBone::splat(1.0) } else { shown.weights.clone() };
            if let Source::Visitor { peer, .. } = shown.entry.source {
                if let Some((trackers, eye_height)) = visitor(peer) {
                    layer.follow(&trackers, eye_height);
                }
                has_changed = true;
            }
        }
        self.active = active;
        has_changed
    }

    /// Drops the layers that no longer show. A layer whose clip starts again is reused, since binding is slow.
    fn drop_layers(&mut self, active: &[ActiveEntry], playback: &Playback) {
        let layers = &mut self.evaluator.layers;
        let is_shown = |layer: &Layer| active.iter().any(|shown| is_layer_of(layer, &shown.entry, playback));
        for shown in active {
            let Some(motion) = playback.motion_of(shown.entry.source) else { continue };
            if layers.iter().all(|layer| !is_layer_of(layer, &shown.entry, playback)) {
                let has_clip = |layer: &Layer| layer.clip().is_some_and(|clip| Arc::ptr_eq(clip, &motion.clip));
                if let Some(spare) = layers.iter_mut().find(|layer| has_clip(layer) && !is_shown(layer)) {
                    spare.id = shown.entry.instance;
                }
            }
        }
        layers.retain(is_shown);
    }

    /// Adds a layer for an entry, and returns the layer's index.
    fn add_layer(&mut self, entry: &Entry, playback: &Playback) -> usize {
        let index = self.evaluator.layers.len();
        self.has_new_clips = true;
        if let Source::Visitor { in_place, .. } = entry.source {
            self.evaluator.add_tracked_person(entry.instance, in_place);
        } else if entry.source == Source::Silence {
            self.evaluator.add_underlying(entry.instance, &self.asset);
        } else if let Some(motion) = playback.motion_of(entry.source) {
            self.evaluator.add_clip(entry.instance, &motion.clip, self.files.face_map.as_deref());
            let morphs = self.evaluator.layers[index].unmatched_morphs().to_vec();
            let bones = self.evaluator.layers[index].unmatched_bones(self.evaluator.retargeter());
            let unmatched =
                Unmatched { clip: &motion.clip, morphs, bones, has_face_map: self.files.face_map.is_some() };
            for problem in unmatched.problems(&self.asset, &motion.name) {
                self.add_problem(problem);
            }
            self.has_hide_keys |= motion.clip.has_hide_keys();
        } else {
            self.evaluator.add_clip(entry.instance, self.stance.get_or_insert_default(), None);
        }
        if let Some(problem) = self.files.face_map.as_ref().and_then(|map| unknown_targets(map, self.asset.face())) {
            self.add_problem(problem);
        }
        index
    }

    fn add_problem(&mut self, problem: Problem) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    pub fn take_new_problems(&mut self) -> &[Problem] {
        let first = std::mem::replace(&mut self.reported, self.problems.len());
        &self.problems[first..]
    }

    /// The planning of contacts that the layers need, and that nobody has begun.
    pub fn take_preparations(&mut self) -> impl Iterator<Item = Preparation> {
        let layers = if std::mem::take(&mut self.has_new_clips) { self.evaluator.layers.as_slice() } else { &[] };
        layers.iter().filter_map(|layer| Preparation::claim(layer.clip()?, self.evaluator.retargeter()))
    }

    /// Blends the lift that each layer's own steps need. `pace` is the seconds that the lift may ease for.
    pub fn lift(&mut self, pace: f32, has_jumped: bool, terrain: &mut impl Terrain) -> Lift {
        let Some(settings) = self.ground else { return Lift::default() };
        let (retargeter, mut lift) = (self.evaluator.retargeter().clone(), Lift::default());
        let shown = self.shown.map(|input| input.lift).unwrap_or_default();
        for layer in &mut self.evaluator.layers {
            let time = layer.time;
            if let Some(ground) = layer.ground_or_new(&retargeter, settings.reach, shown) {
                let own = ground.lift(time, pace, has_jumped, terrain);
                lift.add(&own, layer.weights[Hips], [layer.weights[LeftFoot], layer.weights[RightFoot]]);
            }
        }
        lift
    }

    /// Where the hips were last posed, and about how tall the avatar is, in the world.
    pub fn hips_and_height(&self, to_world: Affine3A) -> (Vec3A, f32) {
        let height = HEIGHT_IN_LEGS * self.asset.rig().leg_length() * to_world.matrix3.y_axis.length();
        (to_world.transform_point3a(self.evaluator.hips()), height)
    }

    /// Each layer's ground, with the layer's time.
    pub fn grounds(&mut self) -> impl Iterator<Item = (&mut Ground, f64)> {
        self.evaluator.layers.iter_mut().filter_map(|layer| Some((layer.ground.as_deref_mut()?, layer.time)))
    }

    /// How far the motions that were just played carry the body.
    pub fn take_travel(&mut self, playback: &mut Playback) -> Travel {
        // A game may go through any number of motions, and only the latest few are needed again.
        const MAX_KEPT: usize = 64;
        if self.root_motions.len() > MAX_KEPT {
            self.root_motions.clear();
        }
        let mut travel = Travel::default();
        for span in playback.take_travel() {
            let measure = || RootMotion::new(&span.motion.clip, self.evaluator.retargeter());
            let path = self.root_motions.entry(span.motion.id).or_insert_with(measure);
            travel = travel.then(path.between(span.from, span.to, span.laps).scaled(span.weight));
        }
        travel
    }
}

/// Whether a layer shows this entry. The source is compared too, since a host's entry may have the same instance id as
/// one of the guest's own.
fn is_layer_of(layer: &Layer, entry: &Entry, playback: &Playback) -> bool {
    let is_of_source = match (layer.clip(), playback.motion_of(entry.source)) {
        _ if layer.is_underlying() => entry.source == Source::Silence,
        (None, _) => matches!(entry.source, Source::Visitor { .. }),
        (Some(clip), Some(motion)) => Arc::ptr_eq(clip, &motion.clip),
        (Some(clip), None) => clip.bones().is_empty() && clip.morphs.is_empty() && entry.source.motion().is_some(),
    };
    layer.id == entry.instance && is_of_source
}
