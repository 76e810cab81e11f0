//! One clip, posed both on an avatar and on the body that it was made on.

use std::sync::Arc;

use glam::Quat;

use super::Retargeter;
use super::body::RigPose;
use super::figure::Figure;
use super::profile::RetargetProfile;
use super::sample::{ClipInstance, LegFit, Legs};
use crate::clip::Clip;
use crate::mmd::Limb;

pub struct Pair {
    pub source: Figure,
    pub avatar: Figure,
    /// What each body's legs aim for.
    pub source_legs: Legs,
    pub avatar_legs: Legs,
    pub source_profile: Box<RetargetProfile>,
    retargeter: Arc<Retargeter>,
    instance: ClipInstance,
    posed: RigPose,
}

impl Pair {
    pub fn new(clip: &Clip, retargeter: &Arc<Retargeter>) -> Self {
        let source = retargeter.source_of(clip);
        let source_profile = Box::new(RetargetProfile::of_source(&source.rig, retargeter.options(), clip.rest));
        // Of the fingers, only the middle one touches anything.
        let is_needed = |limb: Limb| !Limb::FINGERS.contains(&limb) || Limb::FINGERS[6..9].contains(&limb);
        let instance = ClipInstance::new(clip, retargeter, |bone| {
            !bone.is_eye() && retargeter.shows(bone) && bone.limb().is_none_or(|(limb, _)| is_needed(limb))
        });
        Self {
            source: Figure::new(&source.rig, &source.shape, &source_profile.stance),
            avatar: Figure::new(retargeter.rig(), retargeter.shape(), &retargeter.profile(clip.rest).stance),
            source_legs: Legs::default(),
            avatar_legs: Legs::default(),
            source_profile,
            retargeter: retargeter.clone(),
            instance,
            posed: RigPose::default(),
        }
    }

    pub fn retargeter(&self) -> &Arc<Retargeter> {
        &self.retargeter
    }

    pub fn profile(&self) -> &RetargetProfile {
        self.retargeter.profile(self.instance.rest)
    }

    /// The rotation of the avatar's chest, in whose axes its arms are fitted.
    pub fn chest(&self) -> Quat {
        self.posed.chest()
    }

    pub fn pose(&mut self, frame: f32, fit: &LegFit) {
        self.instance.seek(frame);
        self.source_legs = self.instance.pose(&self.source_profile, &LegFit::default(), &mut self.posed);
        self.source.set(&self.posed);
        self.avatar_legs = self.instance.pose(self.retargeter.profile(self.instance.rest), fit, &mut self.posed);
        self.avatar.set(&self.posed);
    }

    /// Poses the avatar again on the same frame.
    pub fn refit(&mut self, fit: &LegFit) {
        self.instance.pose_legs(self.retargeter.profile(self.instance.rest), fit, &mut self.posed);
        self.avatar.set(&self.posed);
    }
}
