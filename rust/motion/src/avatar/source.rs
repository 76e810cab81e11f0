//! The body that a motion was made on. Its contacts are the ones to keep.

use std::sync::{Arc, LazyLock};

use glam::{Affine3A, Quat, Vec3, Vec3A};

use super::mmd::{role_of, standard_bone};
use super::shape::{BodyShape, Build};
use super::skin::fit_hulls;
use super::{Bone, BoneHull, Rig, Skeleton};
use crate::clip::Performer;
use crate::formats::mmd_model::{self, MmdModel, Vertex};
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};
use crate::mmd::MmdBone;
use crate::problem::Problem;
use crate::{METRES_PER_UNIT, STOCK_LEG_UNITS};

type Joints = &'static [(HumanBone, [f32; 3])];

/// The middle and left joints of Miku Ver2, in MMD's own units and axes. She has no 上半身2, so it is placed as usual.
#[expect(clippy::approx_constant, reason = "0.318 is a measurement")]
const MIKU_V2: Joints = &[
    (Hips, [0.0, 13.243, -0.255]),
    (Spine, [0.0, 13.301, -0.255]),
    (Chest, [0.0, 14.39, -0.166]),
    (Neck, [0.0, 16.418, 0.0]),
    (Head, [0.0, 16.799, 0.0]),
    (LeftEye, [0.35, 17.858, -0.348]),
    (LeftShoulder, [0.136, 16.13, 0.265]),
    (LeftUpperArm, [0.891, 15.689, 0.318]),
    (LeftLowerArm, [3.591, 14.148, 0.282]),
    (LeftHand, [5.27, 12.725, 0.272]),
    (LeftMiddleProximal, [6.147, 11.963, 0.23]),
    (LeftUpperLeg, [0.797, 10.753, -0.073]),
    (LeftLowerLeg, [0.674, 5.927, -0.053]),
    (LeftFoot, [0.875, 1.34, 0.0]),
    (LeftToes, [0.929, 0.0, -2.464]),
];

/// Where the first Miku differs from Ver2.
#[expect(clippy::approx_constant, reason = "0.318 is a measurement")]
const MIKU: Joints = &[
    (Neck, [0.0, 16.532, 0.0]),
    (Head, [0.0, 16.909, 0.0]),
    (LeftEye, [0.354, 17.798, -0.454]),
    (LeftUpperArm, [1.151, 15.689, 0.318]),
    (LeftLowerArm, [3.457, 14.281, 0.48]),
    (LeftHand, [5.018, 12.964, 0.252]),
    (LeftMiddleProximal, [5.747, 12.283, 0.224]),
    (LeftLowerLeg, [0.674, 6.09, -0.053]),
];

/// From the stock models' ankle to their heel and toe, in MMD units and the dancer's axes.
const STOCK_SOLE: [[f32; 3]; 2] = [[0.0, -1.34, -0.6], [0.0, -1.34, 2.464]];

/// The default comes first.
static PRESETS: LazyLock<[(&str, Arc<SourceModel>); 2]> =
    LazyLock::new(|| [("miku_v2", SourceModel::stock_with(&[])), ("miku", SourceModel::stock_with(MIKU))]);

#[derive(Debug, PartialEq)]
pub struct SourceModel {
    /// In metres, at MMD's own scale.
    pub rig: Arc<Rig>,
    pub shape: Arc<BodyShape>,
    /// The length that a motion's travel is relative to, in MMD units.
    pub leg_units: f32,
}

impl SourceModel {
    /// The model that most dances were made on.
    pub fn stock() -> &'static Arc<Self> {
        &PRESETS[0].1
    }

    /// Finds a preset by its name, in any case.
    pub fn preset(name: &str) -> Option<&'static Arc<Self>> {
        PRESETS.iter().find(|preset| preset.0.eq_ignore_ascii_case(name.trim())).map(|preset| &preset.1)
    }

    /// Adds the presets to the message about a file that was not found, since its name may be one of them misspelt.
    pub fn not_found(cause: &str) -> String {
        format!("{cause}. A source model is a PMX or PMD file, {} or {}", PRESETS[0].0, PRESETS[1].0)
    }

    /// Measures a PMX or PMD model.
    pub fn read(bytes: &[u8], path: &str) -> Result<Self, Problem> {
        let model = mmd_model::read(bytes).map_err(|cause| Problem::error(path, cause))?;
        Self::of_mmd_model(&model)
            .map_err(|cause| Problem::error(path, format!("it cannot be a source model: {cause}")))
    }

    /// The skeleton of a BVH or VRMA. `None` if it is not a whole humanoid.
    pub fn of_performer(performer: &Performer) -> Option<Self> {
        let metres = STOCK_LEG_UNITS * METRES_PER_UNIT;
        let (skeleton, rig) = skeleton_of(&PerBone::from_fn(|bone| Some(performer[bone]? * metres))).ok()?;
        let shape = BodyShape::new(&skeleton, &rig, &[], Build::Human);
        Some(Self { rig: Arc::new(rig), shape: Arc::new(shape), leg_units: STOCK_LEG_UNITS })
    }

    fn stock_with(changes: Joints) -> Arc<Self> {
        let (skeleton, rig) = skeleton_of(&stock_joints(changes)).expect("the presets are whole humanoids");
        let sole = STOCK_SOLE.map(|point| Vec3::from(point) * METRES_PER_UNIT).to_vec();
        let feet = [LeftFoot, RightFoot].into_iter().filter_map(|foot| skeleton.humanoid[foot]);
        let feet: Vec<_> = feet.map(|bone| BoneHull { bone, points: sole.clone() }).collect();
        let shape = BodyShape::new(&skeleton, &rig, &feet, Build::Anime);
        Arc::new(Self { rig: Arc::new(rig), shape: Arc::new(shape), leg_units: STOCK_LEG_UNITS })
    }

    fn of_mmd_model(model: &MmdModel) -> Result<Self, String> {
        let roles: Vec<_> = model.bones.iter().map(|bone| role_of(&bone.name)).collect();
        let mut joints = PerBone::<Option<Vec3>>::default();
        // A D bone follows the bone that it copies, and is in the same place.
        for (bone, role) in model.bones.iter().zip(&roles) {
            if let Some(role) = *role {
                joints[role].get_or_insert(bone.position * METRES_PER_UNIT);
            }
        }
        let missing = HumanBone::ALL.into_iter().filter(|&bone| bone.is_required() && joints[bone].is_none());
        let missing: Vec<_> = missing.filter_map(standard_bone).map(MmdBone::name).collect();
        if !missing.is_empty() {
            return Err(format!("it lacks the bones {}", missing.join(", ")));
        }
        let (skeleton, rig) = skeleton_of(&joints)?;

        // Hair and skirts are on bones of their own, and so are left out.
        let in_bone = |vertex: &Vertex| {
            let role = (*roles.get(vertex.heaviest_bone())?)?;
            Some((skeleton.humanoid[role]?, Vec3A::from(vertex.position * METRES_PER_UNIT - joints[role]?)))
        };
        let vertices: Vec<_> = model.vertices.iter().filter_map(in_bone).collect();
        let shape = BodyShape::new(&skeleton, &rig, &fit_hulls(&skeleton, &rig, |_| false, &vertices), Build::Anime);
        Ok(Self { leg_units: rig.leg_length() / METRES_PER_UNIT, rig: Arc::new(rig), shape: Arc::new(shape) })
    }
}

/// The stock model's joints in metres, after these changes.
pub(crate) fn stock_joints(changes: Joints) -> PerBone<Option<Vec3>> {
    let mut joints = PerBone::<Option<Vec3>>::default();
    for &(bone, [x, y, z]) in MIKU_V2.iter().chain(changes) {
        for side in if bone < LeftEye { &Side::BOTH[..1] } else { &Side::BOTH } {
            joints[bone.on(*side)] = Some(Vec3::new(x * side.sign(), y, -z) * METRES_PER_UNIT);
        }
    }
    joints
}

/// A skeleton with a bone at each of the joints, and no rest rotations.
pub(crate) fn skeleton_of(joints: &PerBone<Option<Vec3>>) -> Result<(Skeleton, Rig), String> {
    let mut skeleton = Skeleton { to_avatar: Affine3A::IDENTITY, ..Skeleton::default() };
    for (bone, &position) in joints.iter() {
        let Some(position) = position else { continue };
        let parent = std::iter::successors(bone.parent(), |bone| bone.parent()).find(|&bone| joints[bone].is_some());
        skeleton.humanoid[bone] = Some(skeleton.bones.len());
        skeleton.bones.push(Bone {
            name: bone.name().into(),
            parent: parent.and_then(|parent| skeleton.humanoid[parent]),
            translation: position - parent.and_then(|parent| joints[parent]).unwrap_or_default(),
            rotation: Quat::IDENTITY,
            scale: Vec3::ONE,
        });
    }
    let rig = Rig::new(&skeleton.bones, &skeleton.humanoid, skeleton.to_avatar)?;
    Ok((skeleton, rig))
}
