//! One of the sources that a dancer shows.

use std::sync::Arc;

use super::Retargeter;
use super::blend::BlendInput;
use super::body_ik::BodyIk;
use super::face::MorphBindings;
use super::fitted_clip::FittedClip;
use super::ground::{Ground, Lift, Reach};
use super::mmd::BoneTracks;
use super::trackers::Trackers;
use super::underlying::Underlying;
use crate::clip::{Clip, RestPose};
use crate::humanoid::{HumanBone, PerBone};

/// No motion drives the jaw, so its slot in masks and weights stands for the face.
pub const FACE: HumanBone = HumanBone::Jaw;

pub struct Layer {
    /// An id that the caller chooses.
    pub id: u32,
    /// Seconds into its clip, or for the underlying pose the seconds that it has shown for.
    pub time: f64,
    /// For each bone, these sum to one over an evaluator's layers.
    pub weights: PerBone<f32>,
    /// The ground probes under this layer's own feet.
    pub ground: Option<Box<Ground>>,
    pub(super) source: LayerSource,
    /// Its clip's tracks on an MMD model's own bones.
    pub(super) tracks: Option<Box<BoneTracks>>,
    /// Created when the layer is first blended.
    pub(super) blend_input: Option<Box<BlendInput>>,
}

#[expect(clippy::large_enum_variant, reason = "nearly every layer is a clip")]
pub(super) enum LayerSource {
    Clip { fitted: FittedClip, morphs: MorphBindings },
    Trackers(Box<BodyIk>),
    Underlying(Box<Underlying>),
}

impl Layer {
    pub(super) fn new(id: u32, source: LayerSource) -> Self {
        Self { id, time: 0.0, weights: PerBone::splat(1.0), ground: None, source, tracks: None, blend_input: None }
    }

    /// `None` for a layer that follows trackers or the underlying pose.
    pub fn clip(&self) -> Option<&Arc<Clip>> {
        match &self.source {
            LayerSource::Clip { fitted, .. } => Some(&fitted.clip),
            _ => None,
        }
    }

    pub fn is_underlying(&self) -> bool {
        self.underlying().is_some()
    }

    pub(super) fn underlying(&self) -> Option<&Underlying> {
        if let LayerSource::Underlying(underlying) = &self.source { Some(underlying) } else { None }
    }

    /// Creates the layer's ground probes if it has none. A tracked person's feet take no ground.
    pub fn ground_or_new(&mut self, retargeter: &Arc<Retargeter>, reach: Reach, lift: Lift) -> Option<&mut Ground> {
        if self.ground.is_none() && !matches!(self.source, LayerSource::Trackers(_)) {
            self.ground = Some(Box::new(Ground::new(self.clip(), retargeter, reach, lift)));
        }
        let ground = self.ground.as_deref_mut()?;
        if let LayerSource::Underlying(underlying) = &self.source {
            ground.observe(self.time, &underlying.body);
        }
        Some(ground)
    }

    pub(super) fn has_contacts(&self) -> bool {
        matches!(&self.source, LayerSource::Clip { fitted, .. } if fitted.has_plan())
    }

    /// The moving morphs of its clip that drive nothing.
    pub fn unmatched_morphs(&self) -> &[String] {
        match &self.source {
            LayerSource::Clip { morphs, .. } => &morphs.unmatched,
            _ => &[],
        }
    }

    /// The moving bones of its clip that drive nothing.
    pub fn unmatched_bones(&self, retargeter: &Retargeter) -> Vec<String> {
        match (self.clip(), &self.tracks) {
            (Some(clip), Some(tracks)) if clip.rest == RestPose::Mmd => tracks.unmatched.clone(),
            (Some(clip), _) => clip.moving_bones(|bone| !retargeter.shows(bone)),
            (None, _) => Vec::new(),
        }
    }

    /// Passes the trackers to a layer that follows them. `eye_height` is the tracked person's, not the avatar's.
    pub fn follow(&mut self, trackers: &Trackers, eye_height: f32) {
        if let LayerSource::Trackers(body_ik) = &mut self.source {
            body_ik.follow(trackers, eye_height);
        }
    }
}
