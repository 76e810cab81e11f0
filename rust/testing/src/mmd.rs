//! An MMD model that dances with no engine and no textures.

use std::sync::Arc;

use glam::{Affine3A, EulerRot, Vec3, Vec3A};
use odori_motion::METRES_PER_UNIT;
use odori_motion::avatar::AvatarAsset;
use odori_motion::clip::Clip;
use odori_motion::formats::mmd_model;
use odori_motion::pose::springs::Discontinuity;
use odori_motion::pose::{Evaluator, Fitting, Pose, Retargeter};
use odori_motion::similarity::Similarity;
use odori_scene::model::mmd::{CompiledMmd, compile};
use odori_scene::source::Settings;

use crate::with_compiler;

use crate::world::FRAME;

pub fn compiled(bytes: &[u8]) -> CompiledMmd {
    with_compiler(&Settings::default(), |compiler| compile(bytes, &|_| Err("there is no such file".into()), compiler))
        .unwrap()
}

pub fn asset(bytes: &[u8]) -> Arc<AvatarAsset> {
    Arc::new(AvatarAsset::new(Arc::new(compiled(bytes).description)).unwrap())
}

/// Each bone's transform in the skeleton's space.
pub fn globals(asset: &AvatarAsset, pose: &Pose) -> Vec<Affine3A> {
    let skeleton = &asset.description().skeleton;
    let mut globals = vec![Affine3A::IDENTITY; skeleton.bones.len()];
    for bone in skeleton.parents_first() {
        let local = pose.local(skeleton, bone);
        globals[bone] = skeleton.bones[bone].parent.map_or(local, |parent| globals[parent] * local);
    }
    globals
}

pub struct MmdDancer {
    pub asset: Arc<AvatarAsset>,
    pub evaluator: Evaluator,
    pub time: f64,
}

impl MmdDancer {
    /// It has no physics.
    pub fn new(asset: &Arc<AvatarAsset>, clip: &Arc<Clip>) -> Self {
        Self::fitted(asset, clip, Fitting::default())
    }

    pub fn fitted(asset: &Arc<AvatarAsset>, clip: &Arc<Clip>, fitting: Fitting) -> Self {
        let mut evaluator = Evaluator::new(asset, Arc::new(Retargeter::new(asset, fitting)));
        evaluator.add_clip(0, clip, None);
        Self { asset: asset.clone(), evaluator, time: 0.0 }
    }

    pub fn with_physics(mut self) -> Self {
        self.evaluator.set_physics(&self.asset, true);
        self.evaluator.input.skeleton = Some(Similarity::default());
        self
    }

    pub fn seek(&mut self, time: f64) -> &mut Self {
        self.time = time;
        self.advance(0.0, Discontinuity::Seek)
    }

    pub fn frame(&mut self) -> &mut Self {
        self.advance(FRAME, Discontinuity::None)
    }

    pub fn advance(&mut self, delta: f64, discontinuity: Discontinuity) -> &mut Self {
        self.time += delta;
        (self.evaluator.delta, self.evaluator.discontinuity) = (delta as f32, discontinuity);
        self.evaluator.pose_at(self.time);
        self
    }

    pub fn globals(&self) -> Vec<Affine3A> {
        globals(&self.asset, self.evaluator.pose())
    }

    pub fn bone(&self, name: &str) -> Affine3A {
        let bones = &self.asset.description().skeleton.bones;
        self.globals()[bones.iter().position(|bone| bone.name == name).unwrap_or_else(|| panic!("no bone is {name}"))]
    }

    pub fn at(&self, name: &str) -> Vec3A {
        self.bone(name).translation
    }

    /// The furthest that any body is beyond what its joint allows, in metres. It is infinite for one that is not finite.
    pub fn joint_gap(&self) -> f32 {
        let in_mmd = |body: Similarity| {
            let (y, x, z) = body.rotation.to_euler(EulerRot::YXZ);
            let position = Vec3::from(body.position) * Vec3::new(1.0, 1.0, -1.0) / METRES_PER_UNIT;
            Affine3A::from_rotation_translation(glam::Quat::from_euler(EulerRot::YXZ, -y, -x, z), position)
        };
        let bodies: Vec<_> = self.evaluator.rigid_bodies().iter().flat_map(|all| all.bodies()).map(in_mmd).collect();
        let (physics, mut widest) = (self.asset.mmd().unwrap().physics(), 0f32);
        for joint in physics.joints().iter().filter(|_| !bodies.is_empty()) {
            if joint.bodies.iter().all(|&body| !physics.simulates(body)) {
                continue;
            }
            let [a, b] = joint.bodies.map(|index| {
                let rest =
                    Affine3A::from_rotation_translation(physics.body(index).rotation, physics.body(index).position);
                bodies[index] * rest.inverse() * Affine3A::from_rotation_translation(joint.rotation, joint.position)
            });
            let (offset, [low, high]) = (Vec3::from((a.inverse() * b).translation), joint.linear_limits);
            // A lower limit above the upper one frees that axis.
            let gap = Vec3::select(low.cmpgt(high), Vec3::ZERO, offset - offset.max(low).min(high)).length();
            widest = widest.max(if gap.is_finite() { gap * METRES_PER_UNIT } else { f32::INFINITY });
        }
        widest
    }
}

/// Loads any bytes as a model and dances a little. Panics if a problem names no place, or a pose is not finite.
pub fn exercise(bytes: &[u8], dance: &Arc<Clip>) {
    let has_place = |message: &str| message.starts_with("byte ") || message.starts_with("line ");
    match mmd_model::read(bytes) {
        Ok(model) => assert!(model.problems.iter().all(|problem| has_place(&problem.1)), "{:?}", model.problems),
        Err(cause) => return assert!(has_place(&cause), "{cause}"),
    }
    let mut dancer = MmdDancer::new(&asset(bytes), dance).with_physics();
    for lift in [0.0, 0.1] {
        dancer.evaluator.input.lift.body = lift;
        assert!(dancer.seek(13.0).frame().globals().iter().all(Affine3A::is_finite));
    }
}
