//! Everything that decides how clips are fitted to a body. Dancers with the same body and settings share a retargeter.

use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::PoseOptions;
use super::contacts::{Plan, Plans, is_alike};
use super::gaze::Gaze;
use super::profile::RetargetProfile;
use super::sample::has_effect;
use crate::STOCK_LEG_UNITS;
use crate::avatar::{AssetId, AvatarAsset, BodyShape, Rig, SourceModel};
use crate::clip::{Clip, RestPose};
use crate::formats::body_adjust::BodyAdjust;
use crate::mmd::MmdBone;
use crate::threads::lock;

/// What the user has said about how motions suit the avatar.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fitting {
    /// Without one, motions start from MMD's own stance.
    pub adjust: Option<Arc<BodyAdjust>>,
    /// The body that VMDs and VPDs were made on. Without one, it is the stock model.
    pub source: Option<Arc<SourceModel>>,
    pub options: PoseOptions,
}

pub struct Retargeter {
    body: AssetId,
    rig: Arc<Rig>,
    shape: Arc<BodyShape>,
    fitting: Fitting,
    pub(super) gaze: Gaze,
    /// One for each rest pose that a clip may start from.
    profiles: [OnceLock<Box<RetargetProfile>>; 3],
    plans: Plans,
}

impl Retargeter {
    pub fn new(asset: &AvatarAsset, fitting: Fitting) -> Self {
        Self {
            body: asset.body_id(),
            rig: asset.rig().clone(),
            shape: asset.shape().clone(),
            fitting,
            gaze: Gaze::new(asset.rig(), asset.gaze()),
            profiles: Default::default(),
            plans: Plans::default(),
        }
    }

    pub fn rig(&self) -> &Arc<Rig> {
        &self.rig
    }

    pub fn shape(&self) -> &Arc<BodyShape> {
        &self.shape
    }

    pub fn options(&self) -> &PoseOptions {
        &self.fitting.options
    }

    /// Whether a bone's keys have any effect on this body.
    pub fn shows(&self, bone: MmdBone) -> bool {
        has_effect(bone, &self.rig, self.gaze.is_by_expression())
    }

    pub(super) fn profile(&self, rest: RestPose) -> &RetargetProfile {
        self.profiles[rest as usize].get_or_init(|| {
            let Fitting { adjust, source, options } = &self.fitting;
            let source = source.as_ref().filter(|_| options.keep_contacts && rest == RestPose::Mmd);
            let leg_units = source.map_or(STOCK_LEG_UNITS, |source| source.leg_units);
            let floor = if options.keep_contacts { self.shape.floor } else { 0.0 };
            Box::new(RetargetProfile::new(
                &self.rig,
                &adjust.clone().unwrap_or_default(),
                options,
                rest,
                leg_units,
                floor,
            ))
        })
    }

    /// The MMD model that motions were made on.
    pub(super) fn source(&self) -> &Arc<SourceModel> {
        self.fitting.source.as_ref().unwrap_or(SourceModel::stock())
    }

    /// The body that a clip was made on. A capture that does not say is taken to be of the avatar itself.
    pub(super) fn source_of(&self, clip: &Clip) -> Arc<SourceModel> {
        if clip.rest == RestPose::Mmd {
            return self.source().clone();
        }
        let own = || SourceModel { rig: self.rig.clone(), shape: self.shape.clone(), leg_units: STOCK_LEG_UNITS };
        Arc::new(clip.performer.as_deref().and_then(SourceModel::of_performer).unwrap_or_else(own))
    }

    /// `None` if the clip plays as it is keyed.
    pub(super) fn plan(&self, clip: &Arc<Clip>) -> Option<Arc<Plan>> {
        if !self.options().keep_contacts {
            return None;
        }
        self.plans.get(clip, || !is_alike(&self.rig, &self.shape, &self.source_of(clip)))
    }

    fn is_for(&self, asset: &AvatarAsset, fitting: &Fitting) -> bool {
        let has_shape = || Arc::ptr_eq(&self.shape, asset.shape()) || self.shape == *asset.shape();
        self.body == asset.body_id() && self.fitting == *fitting && (!fitting.options.keep_contacts || has_shape())
    }
}

/// The retargeters that are in use. Its clones share them, so that a worker can prepare one for the runtime.
#[derive(Clone, Default)]
pub struct Retargeters(Arc<Mutex<Vec<Weak<Retargeter>>>>);

impl Retargeters {
    /// Equal arguments return the same retargeter, so its address can stand for those arguments in a key.
    pub fn get(&self, asset: &AvatarAsset, fitting: Fitting) -> Arc<Retargeter> {
        let mut known = lock(&self.0);
        known.retain(|known| known.strong_count() > 0);
        if let Some(found) = known.iter().filter_map(Weak::upgrade).find(|known| known.is_for(asset, &fitting)) {
            return found;
        }
        let retargeter = Arc::new(Retargeter::new(asset, fitting));
        known.push(Arc::downgrade(&retargeter));
        retargeter
    }
}
