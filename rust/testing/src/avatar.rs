//! A skeleton that can be posed and measured, as an engine would.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, Vec3A};
use odori_motion::avatar::{AvatarAsset, AvatarDescription, Bone, Rig, Skeleton};
use odori_motion::clip::Clip;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::humanoid::{HumanBone, PerBone};
use odori_motion::pose::{Evaluator, Fitting, Pose, PoseOptions, Retargeter};
use odori_sample::avatar::AvatarSpec;

#[derive(Clone)]
pub struct Avatar {
    pub bones: Vec<Bone>,
    pub humanoid: PerBone<Option<usize>>,
    pub to_avatar: Affine3A,
    /// Each vertex with its bone, in that bone's space.
    pub skin: Vec<(usize, Vec3A)>,
}

/// Each humanoid bone's position and its rotation from rest, in the dancer's space.
pub struct Posture {
    pub at: PerBone<Vec3>,
    pub rotation: PerBone<Quat>,
}

/// Whether every rotation that is set is a unit one, and every translation finite.
pub fn is_valid(pose: &Pose) -> bool {
    (0..pose.bone_count()).all(|bone| {
        pose.rotation(bone).is_none_or(Quat::is_normalized) && pose.translation(bone).is_none_or(Vec3::is_finite)
    })
}

impl Avatar {
    pub fn new(spec: &AvatarSpec) -> Self {
        let joints = spec.joints();
        let role = |name: &Option<String>| name.as_deref().and_then(HumanBone::from_name);
        let bone = |j: &odori_sample::avatar::Joint| Bone {
            name: j.name.clone(),
            parent: j.parent,
            translation: j.translation,
            rotation: j.rotation,
            scale: Vec3::ONE,
        };
        Self {
            bones: joints.iter().map(bone).collect(),
            humanoid: PerBone::from_fn(|bone| joints.iter().position(|joint| role(&joint.humanoid) == Some(bone))),
            to_avatar: Affine3A::IDENTITY,
            skin: Vec::new(),
        }
    }

    /// An avatar with every humanoid bone, at these positions.
    pub fn of_joints(at: &PerBone<Vec3>) -> Self {
        let bone = |bone: HumanBone| Bone {
            name: bone.name().into(),
            parent: bone.parent().map(|parent| parent as usize),
            translation: at[bone] - bone.parent().map_or(Vec3::ZERO, |parent| at[parent]),
            rotation: Quat::IDENTITY,
            scale: Vec3::ONE,
        };
        let humanoid = PerBone::from_fn(|bone| Some(bone as usize));
        Self { bones: HumanBone::ALL.map(bone).into(), humanoid, to_avatar: Affine3A::IDENTITY, skin: Vec::new() }
    }

    pub fn sample() -> Self {
        Self::new(&AvatarSpec::default())
    }

    pub fn rig(&self) -> Rig {
        Rig::new(&self.bones, &self.humanoid, self.to_avatar).unwrap()
    }

    pub fn description(&self) -> AvatarDescription {
        let skeleton =
            Skeleton { bones: self.bones.clone(), humanoid: self.humanoid.clone(), to_avatar: self.to_avatar };
        let mut description = AvatarDescription { skeleton, ..AvatarDescription::default() };
        description.measure_skin(&self.skin);
        description
    }

    pub fn asset(&self) -> Arc<AvatarAsset> {
        Arc::new(AvatarAsset::new(Arc::new(self.description())).unwrap())
    }

    /// An evaluator for this avatar with no layers.
    pub fn empty_evaluator(&self, adjust: &BodyAdjust, options: &PoseOptions) -> Evaluator {
        let asset = self.asset();
        Evaluator::new(
            &asset,
            Arc::new(Retargeter::new(
                &asset,
                Fitting { adjust: Some(Arc::new(adjust.clone())), source: None, options: *options },
            )),
        )
    }

    pub fn evaluator(&self, clip: &Arc<Clip>, adjust: &BodyAdjust, options: &PoseOptions) -> Evaluator {
        let mut evaluator = self.empty_evaluator(adjust, options);
        evaluator.add_clip(0, clip, None);
        evaluator
    }

    pub fn rest(&self) -> Posture {
        self.measure(&self.bones)
    }

    pub fn posture(&self, pose: &Pose) -> Posture {
        let mut bones = self.bones.clone();
        for (index, bone) in bones.iter_mut().enumerate() {
            bone.rotation = pose.rotation(index).unwrap_or(bone.rotation);
            bone.translation = pose.translation(index).unwrap_or(bone.translation);
        }
        self.measure(&bones)
    }

    pub fn posed(&self, clip: &Arc<Clip>, adjust: &BodyAdjust, options: &PoseOptions, seconds: f64) -> Posture {
        self.posture(self.evaluator(clip, adjust, options).pose_at(seconds))
    }

    fn measure(&self, bones: &[Bone]) -> Posture {
        let to_dancer = self.rig().to_skeleton.inverse();
        let [posed, rest] = [bones, &self.bones].map(|bones| {
            let mut global: Vec<Affine3A> = Vec::new();
            for bone in bones {
                let local = Affine3A::from_scale_rotation_translation(bone.scale, bone.rotation, bone.translation);
                global.push(bone.parent.map_or(to_dancer, |parent| global[parent]) * local);
            }
            PerBone::from_fn(|bone| {
                self.humanoid[bone].map_or(Affine3A::IDENTITY, |index| global[index]).to_scale_rotation_translation()
            })
        });
        Posture {
            at: PerBone::from_fn(|bone| posed[bone].2),
            rotation: PerBone::from_fn(|bone| posed[bone].1 * rest[bone].1.conjugate()),
        }
    }
}
