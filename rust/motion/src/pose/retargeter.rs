//! Everything that decides how clips are fitted to a body. Dancers with the same body and settings share a retargeter.

use std::sync::{Arc, OnceLock, Weak};

use super::PoseOptions;
use super::gaze::Gaze;
use super::profile::RetargetProfile;
use super::sample::has_effect;
use crate::avatar::{AssetId, AvatarAsset, Rig};
use crate::clip::RestPose;
use crate::formats::body_adjust::BodyAdjust;
use crate::mmd::MmdBone;

pub struct Retargeter {
    body: AssetId,
    rig: Arc<Rig>,
    adjust: Arc<BodyAdjust>,
    options: PoseOptions,
    pub(super) gaze: Gaze,
    /// One for each rest pose that a clip may start from.
    profiles: [OnceLock<Box<RetargetProfile>>; 3],
}

impl Retargeter {
    pub fn new(asset: &AvatarAsset, adjust: Arc<BodyAdjust>, options: PoseOptions) -> Self {
        let (rig, gaze) = (asset.rig().clone(), Gaze::new(asset.rig(), asset.gaze()));
        Self { body: asset.body_id(), rig, adjust, options, gaze, profiles: Default::default() }
    }

    pub fn rig(&self) -> &Arc<Rig> {
        &self.rig
    }

    pub fn options(&self) -> &PoseOptions {
        &self.options
    }

    /// Whether a bone's keys have any effect on this body.
    pub fn shows(&self, bone: MmdBone) -> bool {
        has_effect(bone, &self.rig, self.gaze.is_by_expression())
    }

    pub(super) fn profile(&self, rest: RestPose) -> &RetargetProfile {
        let measure = || Box::new(RetargetProfile::new(&self.rig, &self.adjust, &self.options, rest));
        self.profiles[rest as usize].get_or_init(measure)
    }
}

/// The retargeters that are in use.
#[derive(Default)]
pub struct Retargeters(Vec<Weak<Retargeter>>);

impl Retargeters {
    /// Equal arguments return the same retargeter, so its address can stand for those arguments in a key.
    pub fn get(&mut self, asset: &AvatarAsset, adjust: &Arc<BodyAdjust>, options: PoseOptions) -> Arc<Retargeter> {
        self.0.retain(|known| known.strong_count() > 0);
        for known in self.0.iter().filter_map(Weak::upgrade) {
            if known.body == asset.body_id() && known.options == options && known.adjust == *adjust {
                return known;
            }
        }
        let retargeter = Arc::new(Retargeter::new(asset, adjust.clone(), options));
        self.0.push(Arc::downgrade(&retargeter));
        retargeter
    }
}
