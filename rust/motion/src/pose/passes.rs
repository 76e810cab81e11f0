//! The passes that make a pose, in their order. Each hands plain inputs and outputs to the module that does its work.

use std::time::{Duration, Instant};

use super::blend::Blend;
use super::body::Body;
use super::figure::Figure;
use super::layer::{FACE, Layer, LayerSource};
use super::springs::Discontinuity;
use super::{Evaluator, constraints, contacts, ground};
use crate::clip::{RestPose, frame_at};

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
        for pass in PASSES {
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
            }
            if let Some(start) = start {
                *(if pass == Pass::Springs { &mut times.springs } else { &mut times.solve }) += start.elapsed();
            }
        }
        if self.springs.is_none() || self.input.skeleton.is_none() {
            times.springs = Duration::ZERO;
        }
        self.times = self.times.map(|_| times);
    }

    /// A single clip is sampled straight into the rig's pose. Several layers each get a body, for the blend.
    fn sample(&mut self, is_blended: bool) {
        for layer in &mut self.layers {
            match &mut layer.source {
                LayerSource::Clip { fitted, .. } => {
                    fitted.sample(frame_at(layer.time), &mut self.posed);
                    self.retargeter.gaze.follow_keys(fitted.clip.eyes_are_gaze, &mut self.posed);
                    self.rest = fitted.clip.rest;
                    if is_blended {
                        let stance = &self.retargeter.profile(self.rest).stance;
                        layer.blend_input.get_or_insert_default().body = Body::from_rig(&self.posed, stance);
                    }
                }
                LayerSource::Trackers(body_ik) => {
                    layer.blend_input.get_or_insert_default().body = body_ik.solve(self.delta);
                }
            }
        }
    }

    fn blend(&mut self, is_blended: bool) {
        if !is_blended {
            return self.forget_blend();
        }
        let blend = self.blend.get_or_insert_with(|| Box::new(Blend::new(self.retargeter.rig().clone())));
        self.rest = RestPose::Mmd;
        self.posed = blend.blend(&mut self.layers, self.delta).to_rig(&self.retargeter.profile(self.rest).stance);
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
        self.soles = ground::sole_heights(profile, &self.posed);
        ground::apply(&self.input.lift, profile, &mut self.posed);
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

    fn copy_body(&mut self, other: &Self) {
        (self.posed.looks, self.hips, self.soles) = (other.posed.looks, other.hips, other.soles);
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
