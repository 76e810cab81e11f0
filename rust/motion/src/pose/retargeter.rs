//! Everything that decides how clips are fitted to a body. Dancers with the same body and settings share a retargeter.

use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::PoseOptions;
use super::contacts::{Plan, Plans, is_alike};
use super::gaze::Gaze;
use super::profile::RetargetProfile;
use super::sample::has_effect;
use crate::STOCK_LEG_UNITS;
use crate::avatar::mmd::MmdRig;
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
    mmd: Option<Arc<MmdRig>>,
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
            mmd: asset.mmd().cloned(),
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
        !self.is_object() && has_effect(bone, &self.rig, self.gaze.is_by_expression())
    }

    pub(super) fn is_mmd_model(&self) -> bool {
        self.mmd.is_some()
    }

    fn is_object(&self) -> bool {
        self.mmd.as_ref().is_some_and(|mmd| mmd.humanoid.is_none())
    }

    /// An MMD model takes a VMD as MMD would, unless the user has said which model that was made on.
    fn keeps_contacts(&self, rest: RestPose) -> bool {
        let is_own_motion = self.is_mmd_model() && rest == RestPose::Mmd && self.fitting.source.is_none();
        self.options().keep_contacts && !is_own_motion && !self.is_object()
    }

    /// Whether an MMD model's own bones can play this clip, with nothing fitted on the virtual rig.
    pub(super) fn plays_as_keyed(&self, clip: &Clip) -> bool {
        let is_plain = PoseOptions { keep_contacts: true, ..*self.options() } == PoseOptions::default();
        clip.rest == RestPose::Mmd && is_plain && self.fitting.adjust.is_none() && !self.keeps_contacts(clip.rest)
    }

    pub(super) fn profile(&self, rest: RestPose) -> &RetargetProfile {
        self.profiles[rest as usize].get_or_init(|| {
            let Fitting { adjust, source, options } = &self.fitting;
            let (adjust, keeps_contacts) = (adjust.clone().unwrap_or_default(), self.keeps_contacts(rest));
            let source = source.as_ref().filter(|_| keeps_contacts && rest == RestPose::Mmd);
            let leg_units = source.map(|source| source.leg_units);
            let floor = if keeps_contacts { self.shape.floor } else { 0.0 };
            let own = self.mmd.as_ref().and_then(|mmd| mmd.humanoid.as_ref()).filter(|_| rest == RestPose::Mmd);
            Box::new(match own {
                Some(own) => RetargetProfile::of_mmd_model(&self.rig, own, &adjust, options, leg_units, floor),
                None => {
                    RetargetProfile::new(&self.rig, &adjust, options, rest, leg_units.unwrap_or(STOCK_LEG_UNITS), floor)
                }
            })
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

    /// `None` if the clip plays as it is keyed. An edited clip has the plan of its original.
    pub(super) fn plan(&self, clip: &Arc<Clip>) -> Option<Arc<Plan>> {
        let clip = clip.original().unwrap_or(clip);
        if !self.keeps_contacts(clip.rest) {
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
