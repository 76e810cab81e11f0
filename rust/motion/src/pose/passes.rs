//! The passes that make a pose, in their order. Each hands plain inputs and outputs to the module that does its work.

use std::time::{Duration, Instant};

use glam::Vec3A;

use super::body::Body;
use super::figure::Figure;
use super::ground::Lift;
use super::layer::{FACE, Layer, LayerSource};
use super::springs::Discontinuity;
use super::{Evaluator, LocalPose, constraints, contacts, ground};
use crate::clip::{RestPose, frame_at};
use crate::similarity::Similarity;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Pass {
    Sample,
    Blend,
    Contacts,
    Ground,
    Gaze,
    Retarget,
    Face,
    Constraints,
    Springs,
    MmdBones,
    RigidBodies,
}

const PASSES: [Pass; 9] = [
    Pass::Sample,
    Pass::Blend,
    Pass::Contacts,
    Pass::Ground,
    Pass::Gaze,
    Pass::Retarget,
    Pass::Face,
    Pass::Constraints,
    Pass::Springs,
];
/// An MMD model's face comes first, since its morphs can move bones.
const MMD_PASSES: [Pass; 8] = [
    Pass::Face,
    Pass::Sample,
    Pass::Blend,
    Pass::Contacts,
    Pass::Ground,
    Pass::Gaze,
    Pass::MmdBones,
    Pass::RigidBodies,
];
/// A stage or a prop has no humanoid pose.
const MMD_OBJECT_PASSES: [Pass; 3] = [Pass::Face, Pass::MmdBones, Pass::RigidBodies];
/// The passes up to this one give the same body to any dancers with the same clip, time and retargeter.
const LAST_SHARED: Pass = Pass::Retarget;

#[derive(Clone, Copy, Debug, Default)]
pub struct PassTimes {
    pub solve: Duration,
    pub springs: Duration,
}

impl Evaluator {
    /// Runs the passes. `same_body` is an evaluator that has just evaluated the same clip at the same time; its body is
    /// copied instead of being solved again.
    pub fn evaluate(&mut self, same_body: Option<&Self>) {
        self.pose.clear();
        if self.discontinuity == Discontinuity::Seek {
            self.forget_blend();
        }
        if let Some(other) = same_body {
            self.copy_body(other);
        }
        let is_blended = self.only_clip().is_none();
        let mut times = PassTimes::default();
        let passes: &[Pass] = match &self.mmd {
            None => &PASSES,
            Some(mmd) if mmd.is_humanoid() => &MMD_PASSES,
            Some(_) => &MMD_OBJECT_PASSES,
        };
        for &pass in passes {
            if same_body.is_some() && pass <= LAST_SHARED {
                continue;
            }
            let start = self.times.map(|_| Instant::now());
            match pass {
                Pass::Sample => self.sample(is_blended),
                Pass::Blend => self.blend(is_blended),
                Pass::Contacts => self.contacts(is_blended),
                Pass::Ground => self.ground(),
                Pass::Gaze => self.gaze(),
                Pass::Retarget => self.retarget(),
                Pass::Face => self.face(),
                Pass::Constraints => self.constraints(),
                Pass::Springs => self.springs(),
                Pass::MmdBones => self.mmd_bones(is_blended),
                Pass::RigidBodies => self.simulate_bodies(),
            }
            if let Some(start) = start {
                let is_physics = matches!(pass, Pass::Springs | Pass::RigidBodies);
                *(if is_physics { &mut times.springs } else { &mut times.solve }) += start.elapsed();
            }
        }
        if !self.has_physics() || self.input.skeleton.is_none() {
            times.springs = Duration::ZERO;
        }
        self.times = self.times.map(|_| times);
    }

    /// A single clip is sampled straight into the rig's pose. Several layers each get a pose of their own to blend.
    fn sample(&mut self, is_blended: bool) {
        let stance_of = |rest| &self.retargeter.profile(rest).stance;
        for layer in &mut self.layers {
            let posed = if is_blended { &mut layer.blend_input.get_or_insert_default().posed } else { &mut self.posed };
            match &mut layer.source {
                LayerSource::Clip { fitted, .. } => {
                    let is_as_keyed = self.retargeter.plays_as_keyed(&fitted.clip);
                    match self.mmd.as_mut().zip(layer.tracks.as_mut()).filter(|_| is_as_keyed) {
                        Some((mmd, tracks)) => {
                            tracks.seek(frame_at(layer.time));
                            mmd.set_keys(tracks);
                            mmd.solve(&self.face, None);
                            mmd.read_humanoid(self.retargeter.rig(), posed);
                        }
                        None => fitted.sample(frame_at(layer.time), posed),
                    }
                    self.retargeter.gaze.follow_keys(fitted.clip.eyes_are_gaze, posed);
                    self.rest = fitted.clip.rest;
                    if is_blended && self.rest != RestPose::Mmd {
                        *posed = Body::from_rig(posed, stance_of(self.rest)).to_rig(stance_of(RestPose::Mmd));
                    }
                }
                LayerSource::Trackers(body_ik) => *posed = body_ik.solve(self.delta).to_rig(stance_of(RestPose::Mmd)),
                LayerSource::Underlying(underlying) => *posed = underlying.body.to_rig(stance_of(RestPose::Mmd)),
            }
        }
    }

    fn blend(&mut self, is_blended: bool) {
        if !is_blended {
            return self.forget_blend();
        }
        self.rest = RestPose::Mmd;
        let profile = self.retargeter.profile(self.rest);
        self.blend.get_or_insert_default().blend(&mut self.layers, self.delta, profile, &mut self.posed);
    }

    /// Each clip was sampled with its own contacts, so only a blend has anything left to do.
    fn contacts(&mut self, is_blended: bool) {
        if !is_blended || !self.layers.iter().any(Layer::has_contacts) {
            return;
        }
        let (retargeter, profile) = (&self.retargeter, self.retargeter.profile(self.rest));
        let measure = || Box::new(Figure::new(retargeter.rig(), retargeter.shape(), &profile.stance));
        contacts::keep_blend_out(&self.layers, profile, self.figure.get_or_insert_with(measure), &mut self.posed);
    }

    fn ground(&mut self) {
        let profile = self.retargeter.profile(self.rest);
        // Contacts stand a foot on its own heel, where the keys alone keep its ankle low.
        let has_heels = self.retargeter.options().keep_contacts;
        let heels =
            self.retargeter.shape().soles.each_ref().map(|sole| if has_heels { sole.heel } else { Vec3A::ZERO });
        self.feet = ground::foot_places(profile, heels, &self.posed);
        ground::apply(&self.input.lift, profile, &mut self.posed);
        for layer in &mut self.layers {
            if let Some(ground) = &mut layer.ground {
                ground.work_ahead(layer.time);
            }
        }
    }

    fn gaze(&mut self) {
        if let Some(target) = self.input.gaze_target {
            self.retargeter.gaze.look_at(target, &mut self.posed);
        }
    }

    fn retarget(&mut self) {
        let retarget = &self.retargeter.profile(self.rest).retarget;
        retarget.apply(&self.posed, !self.input.is_coarse, &mut self.pose);
        self.hips = retarget.hips(&self.posed);
    }

    fn face(&mut self) {
        if self.input.is_coarse {
            return;
        }
        let influence = self.input.influence;
        self.face.begin(self.posed.looks.map(|look| look * influence), self.input.clock);
        let mut share_without_blinks = 0.0;
        for layer in &mut self.layers {
            let share = influence * layer.weights[FACE];
            let mut has_blinks = false;
            if let LayerSource::Clip { morphs, .. } = &mut layer.source {
                morphs.add(frame_at(layer.time), share, &mut self.face);
                has_blinks = morphs.has_blinks;
            }
            if !has_blinks {
                share_without_blinks += share;
            }
        }
        if self.input.auto_blink {
            self.face.add_blink(share_without_blinks);
        }
        self.face.finish();
    }

    fn constraints(&mut self) {
        if !self.input.is_coarse && !self.input.has_late_passes {
            constraints::apply(&self.constraints, &mut self.pose);
        }
    }

    fn springs(&mut self) {
        let (Some(springs), Some(skeleton)) = (&mut self.springs, self.input.skeleton) else { return };
        springs.apply(self.delta, skeleton, self.discontinuity, &mut self.pose);
    }

    fn mmd_bones(&mut self, is_blended: bool) {
        let is_as_keyed =
            self.only_clip().and_then(Layer::clip).is_some_and(|clip| self.retargeter.plays_as_keyed(clip));
        let Some(mmd) = &mut self.mmd else { return };
        let profile = self.retargeter.profile(self.rest);
        let is_untouched = self.input.lift == Lift::default() && self.input.gaze_target.is_none();
        // Otherwise the sample pass has left the bones in their final pose.
        if is_blended || !(is_as_keyed && is_untouched && mmd.is_humanoid()) {
            for layer in &mut self.layers {
                if let Some(tracks) = &mut layer.tracks {
                    tracks.seek(frame_at(layer.time));
                }
            }
            let keyed = self.layers.iter().filter_map(|layer| Some((layer.tracks.as_deref()?, &layer.weights)));
            mmd.blend_keys(
                keyed,
                self.layers.iter().find_map(|layer| Some((&layer.underlying()?.pose, &layer.weights))),
            );
            let body = mmd.is_humanoid().then(|| Body::from_rig(&self.posed, &profile.stance));
            mmd.solve(&self.face, body.as_ref());
        }
        self.hips = profile.retarget.hips(&self.posed);
        // A coarse pose runs no physics, and leaves the hair as it was.
        let keeps_hair = self.input.is_coarse && self.rigid_bodies.is_some();
        mmd.write(&mut self.pose, |bone| keeps_hair && mmd.rig.physics.moves(bone));
    }

    fn simulate_bodies(&mut self) {
        let Some(mmd) = &mut self.mmd else { return };
        let mut running = self.rigid_bodies.as_mut().zip(self.input.skeleton);
        if let Some((bodies, skeleton)) = &mut running {
            bodies.apply(self.delta, *skeleton, floor_of(&self.input.lift), self.discontinuity, mmd);
        }
        mmd.finish(&mut self.pose, |bone| running.as_ref().is_some_and(|(bodies, _)| bodies.moves(bone)));
    }

    /// Runs the constraints and the physics on a pose that something else has changed since `evaluate`.
    pub fn run_late_passes(
        &mut self,
        delta: f32,
        skeleton: Similarity,
        kind: Discontinuity,
        pose: &mut impl LocalPose,
    ) {
        constraints::apply(&self.constraints, pose);
        if let Some(springs) = &mut self.springs {
            springs.apply(delta, skeleton, kind, pose);
        }
        if let Some((bodies, mmd)) = self.rigid_bodies.as_mut().zip(self.mmd.as_mut()) {
            mmd.read(pose);
            bodies.apply(delta, skeleton, floor_of(&self.input.lift), kind, mmd);
            mmd.finish(pose, |bone| bodies.moves(bone));
        }
    }

    fn copy_body(&mut self, other: &Self) {
        (self.posed.looks, self.hips, self.feet) = (other.posed.looks, other.hips, other.feet);
        self.retargeter.profile(other.rest).retarget.copy(&other.pose, &mut self.pose);
        self.forget_blend();
    }

    /// Clears the blend's history, so that the next blend takes the shortest path between its layers.
    fn forget_blend(&mut self) {
        if let Some(blend) = &mut self.blend {
            blend.forget();
        }
    }
}

/// The height of the ground under the lower foot.
fn floor_of(lift: &Lift) -> f32 {
    lift.feet[0].min(lift.feet[1])
}
