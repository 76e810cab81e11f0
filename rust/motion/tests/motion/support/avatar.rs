//! A skeleton that can be posed and measured, as an engine would.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use odori_motion::avatar::{Bone, Rig};
use odori_motion::clip::Clip;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::humanoid::{HumanBone, PerBone};
use odori_motion::pose::{Pose, PoseOptions, Solver};
use odori_sample::avatar::AvatarSpec;

#[derive(Clone)]
pub struct Avatar {
    pub bones: Vec<Bone>,
    pub humanoid: PerBone<Option<usize>>,
    pub to_avatar: Affine3A,
}

/// Each humanoid bone's position and its turn from rest, in the dancer's space.
pub struct Posture {
    pub at: PerBone<Vec3>,
    pub turn: PerBone<Quat>,
}

impl Avatar {
    pub fn new(spec: &AvatarSpec) -> Self {
        let joints = spec.joints();
        let role = |name: &Option<String>| name.as_deref().and_then(HumanBone::from_name);
        let bone = |j: &odori_sample::avatar::Joint| Bone {
            parent: j.parent,
            translation: j.translation,
            rotation: j.rotation,
            scale: Vec3::ONE,
        };
        Self {
            bones: joints.iter().map(bone).collect(),
            humanoid: PerBone::from_fn(|bone| joints.iter().position(|joint| role(&joint.humanoid) == Some(bone))),
            to_avatar: Affine3A::IDENTITY,
        }
    }

    pub fn sample() -> Self {
        Self::new(&AvatarSpec::default())
    }

    pub fn rig(&self) -> Rig {
        Rig::new(&self.bones, &self.humanoid, self.to_avatar).unwrap()
    }

    pub fn solver(&self, clip: &Arc<Clip>, adjust: &BodyAdjust, options: &PoseOptions) -> Solver {
        Solver::new(clip, &self.rig(), adjust, options)
    }

    pub fn rest(&self) -> Posture {
        self.measure(&self.bones)
    }

    pub fn posture(&self, pose: &Pose) -> Posture {
        let mut bones = self.bones.clone();
        for (&index, &rotation) in pose.bones.iter().zip(&pose.rotations) {
            bones[index].rotation = rotation;
        }
        bones[pose.bones[0]].translation = pose.hips_position.into();
        self.measure(&bones)
    }

    pub fn posed(&self, clip: &Arc<Clip>, adjust: &BodyAdjust, options: &PoseOptions, seconds: f64) -> Posture {
        self.posture(self.solver(clip, adjust, options).solve(seconds))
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
            turn: PerBone::from_fn(|bone| posed[bone].1 * rest[bone].1.conjugate()),
        }
    }
}
