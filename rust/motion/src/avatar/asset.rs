//! An avatar, measured once for all of its copies.

use std::hash::{DefaultHasher, Hasher};
use std::sync::{Arc, Mutex, Weak};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::mmd::MmdRig;
use super::shape::Build;
use super::{AvatarDescription, BodyShape, ConstraintModel, FaceModel, GazeModel, Rig, SourceModel, SpringModel};
use crate::threads::lock;

/// Raise it when `AvatarDescription` changes, so that bytes from an older build are refused.
const FORMAT_VERSION: u8 = 4;

/// A hash of content, so it is the same in every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AssetId(u64);

impl AssetId {
    fn of(content: &impl Serialize) -> Self {
        Self::of_bytes(&postcard::to_allocvec(content).unwrap_or_default())
    }

    fn of_bytes(bytes: &[u8]) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        Self(hasher.finish())
    }
}

/// An avatar's immutable data. Whatever differs between copies of the avatar belongs to a dancer.
#[derive(Debug)]
pub struct AvatarAsset {
    id: AssetId,
    body_id: AssetId,
    description: Arc<AvatarDescription>,
    rig: Arc<Rig>,
    shape: Arc<BodyShape>,
    face: Arc<FaceModel>,
    gaze: Option<GazeModel>,
    constraints: Arc<ConstraintModel>,
    springs: Arc<SpringModel>,
    mmd: Option<Arc<MmdRig>>,
}

impl AvatarAsset {
    /// Fails if the skeleton is not humanoid, unless it is an MMD model's.
    pub fn new(description: Arc<AvatarDescription>) -> Result<Self, String> {
        if !description.is_consistent() {
            return Err("its description refers to a part that it lacks".into());
        }
        let skeleton = &description.skeleton;
        let own_rig = if description.mmd.is_some() { description.rig().ok() } else { Some(description.rig()?) };
        let mmd = description.mmd.as_ref().map(|mmd| Arc::new(MmdRig::new(&description, mmd, own_rig.as_ref())));
        let (shape, rig) = match own_rig {
            Some(rig) => (Arc::new(BodyShape::new(skeleton, &rig, &description.hulls, Build::Anime)), Arc::new(rig)),
            None => (SourceModel::stock().shape.clone(), SourceModel::stock().rig.clone()),
        };
        let shapes = description.blend_shapes.iter().map(|shape| shape.name.clone()).collect();
        let values = description.material_values.iter().map(|value| value.base).collect();
        let face = match mmd {
            Some(_) => FaceModel::of_mmd_model(shapes, values, description.expressions.clone()),
            None => FaceModel::new(shapes, values, description.expressions.clone()),
        };
        let gaze = description.gaze.filter(|gaze| !gaze.by_expression || face.has_looks());
        let bone_morphs: Vec<_> = description.expressions.iter().filter(|morph| !morph.bones.is_empty()).collect();
        let sway = (&description.spring_joints, &description.colliders);
        let body = (skeleton, gaze, &description.constraints, sway, &description.mmd, bone_morphs);
        Ok(Self {
            id: AssetId::of(&*description),
            body_id: AssetId::of(&body),
            shape,
            rig,
            mmd,
            face: Arc::new(face),
            gaze,
            constraints: Arc::new(ConstraintModel::new(skeleton, &description.constraints)),
            springs: Arc::new(description.springs()),
            description,
        })
    }

    pub fn id(&self) -> AssetId {
        self.id
    }

    /// An id that is the same for avatars whose bones move alike, such as one character in two outfits.
    pub fn body_id(&self) -> AssetId {
        self.body_id
    }

    pub fn description(&self) -> &Arc<AvatarDescription> {
        &self.description
    }

    /// False for an MMD stage, prop or animal, which a VMD drives by its bones' names alone.
    pub fn is_humanoid(&self) -> bool {
        self.mmd.as_ref().is_none_or(|mmd| mmd.humanoid.is_some())
    }

    pub fn mmd(&self) -> Option<&Arc<MmdRig>> {
        self.mmd.as_ref()
    }

    /// Whether a spring or a rigid body moves this bone.
    pub fn sways(&self, bone: usize) -> bool {
        self.springs.moves(bone) || self.mmd.as_ref().is_some_and(|mmd| mmd.physics.moves(bone))
    }

    /// A model that is not humanoid has MMD's stock rig here, whose joints are not bones of its own.
    pub fn rig(&self) -> &Arc<Rig> {
        &self.rig
    }

    pub fn shape(&self) -> &Arc<BodyShape> {
        &self.shape
    }

    pub fn face(&self) -> &Arc<FaceModel> {
        &self.face
    }

    /// `None` where the avatar states no ranges, or lacks the expressions that its gaze needs.
    pub fn gaze(&self) -> Option<GazeModel> {
        self.gaze
    }

    pub fn constraints(&self) -> &Arc<ConstraintModel> {
        &self.constraints
    }

    pub fn has_outlines(&self) -> bool {
        self.description.materials.iter().any(|material| material.has_outline)
    }

    pub fn has_uv_animation(&self) -> bool {
        self.description.materials.iter().any(|material| material.has_uv_animation)
    }

    pub fn springs(&self) -> &Arc<SpringModel> {
        &self.springs
    }

    /// Serialises a version byte, the id and the description. The bytes are for caches; another build may refuse them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let header = [&[FORMAT_VERSION][..], &self.id.0.to_le_bytes()].concat();
        postcard::to_extend(&*self.description, header).unwrap_or_default()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let Some(([FORMAT_VERSION, id @ ..], content)) = bytes.split_first_chunk::<9>() else {
            return Err("it is cut short, or from another version of Odori".into());
        };
        if AssetId::of_bytes(content).0 != u64::from_le_bytes(*id) {
            return Err("it is damaged".into());
        }
        Self::new(Arc::new(postcard::from_bytes(content).map_err(|error| format!("it is damaged: {error}"))?))
    }
}

/// The assets that are in use, so that a description which has been seen is not measured again.
#[derive(Default)]
pub struct AssetRegistry(Mutex<FxHashMap<AssetId, Weak<AvatarAsset>>>);

impl AssetRegistry {
    pub fn get_or_measure(&self, description: AvatarDescription) -> Result<Arc<AvatarAsset>, String> {
        let id = AssetId::of(&description);
        let mut assets = lock(&self.0);
        if let Some(known) = assets.get(&id).and_then(Weak::upgrade) {
            return Ok(known);
        }
        let asset = Arc::new(AvatarAsset::new(Arc::new(description))?);
        assets.retain(|_, known| known.strong_count() > 0);
        assets.insert(id, Arc::downgrade(&asset));
        Ok(asset)
    }
}
