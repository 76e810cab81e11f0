//! The state that one dancer's pose is computed in.

use std::sync::Arc;

use glam::Vec3A;

use super::blend::Blend;
use super::body::{Body, RigPose};
use super::body_ik::BodyIk;
use super::face::{Face, MorphBindings};
use super::figure::Figure;
use super::fitted_clip::FittedClip;
use super::ground::{FootPlace, Lift};
use super::layer::{FACE, Layer, LayerSource};
use super::mmd::{BoneTracks, MmdPose};
use super::passes::PassTimes;
use super::rigid_bodies::RigidBodies;
use super::springs::{Discontinuity, Springs};
use super::stepper::StepRate;
use super::underlying::Underlying;
use super::{Pose, Retargeter};
use crate::avatar::{AvatarAsset, ConstraintModel};
use crate::clip::{Clip, RestPose};
use crate::formats::face_map::FaceMap;
use crate::humanoid::HumanBone::Hips;
use crate::similarity::Similarity;

/// All that a pose depends on, besides the layers and the state of the springs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EvaluationInput {
    /// The weight of the motion on the face, from 0 to 1.
    pub influence: f32,
    /// The point to look at, in the dancer's space. Without one, the eyes follow the motion.
    pub gaze_target: Option<Vec3A>,
    pub lift: Lift,
    /// The dance's clock, in seconds, which blinks and UV animation follow.
    pub clock: f64,
    /// Blinks wherever the motion does not.
    pub auto_blink: bool,
    /// Leaves out the fingers, the face and the constraints.
    pub is_coarse: bool,
    /// Leaves the constraints and the springs to the caller, who runs them after something else has changed the pose.
    pub has_late_passes: bool,
    /// The skeleton's world transform. Without it the springs do not run.
    pub skeleton: Option<Similarity>,
    /// The skeleton is left in this pose, which so becomes the one that later motions fade in from.
    pub is_last: bool,
}

impl Default for EvaluationInput {
    fn default() -> Self {
        Self {
            influence: 1.0,
            gaze_target: None,
            lift: Lift::default(),
            clock: 0.0,
            auto_blink: false,
            is_coarse: false,
            has_late_passes: false,
            skeleton: None,
            is_last: false,
        }
    }
}

pub struct Evaluator {
    /// Oldest first.
    pub layers: Vec<Layer>,
    pub input: EvaluationInput,
    /// The seconds since the last evaluation, and how this one relates to it.
    pub delta: f32,
    pub discontinuity: Discontinuity,
    pub face: Face,
    /// How long the last evaluation took, if this is set.
    pub times: Option<PassTimes>,
    pub(super) springs: Option<Springs>,
    pub(super) rigid_bodies: Option<Box<RigidBodies>>,
    /// An MMD model's own bones.
    pub(super) mmd: Option<Box<MmdPose>>,
    pub(super) retargeter: Arc<Retargeter>,
    pub(super) constraints: Arc<ConstraintModel>,
    /// Created the first time that a blend is needed.
    pub(super) blend: Option<Box<Blend>>,
    /// Created the first time that a blend's contacts are needed.
    pub(super) figure: Option<Box<Figure>>,
    pub(super) posed: RigPose,
    /// Selects the retarget profile that `posed` is relative to.
    pub(super) rest: RestPose,
    pub(super) pose: Pose,
    pub(super) hips: Vec3A,
    pub(super) feet: [FootPlace; 2],
}

impl Evaluator {
    /// The new evaluator has no layers and no springs.
    pub fn new(asset: &AvatarAsset, retargeter: Arc<Retargeter>) -> Self {
        Self {
            layers: Vec::with_capacity(1),
            input: EvaluationInput::default(),
            delta: 0.0,
            discontinuity: Discontinuity::None,
            face: Face::new(asset.face().clone()),
            springs: None,
            rigid_bodies: None,
            mmd: asset.mmd().map(|rig| Box::new(MmdPose::new(rig.clone()))),
            times: None,
            retargeter,
            constraints: asset.constraints().clone(),
            blend: None,
            figure: None,
            posed: RigPose::default(),
            rest: RestPose::Mmd,
            pose: Pose::new(asset.description().skeleton.bones.len()),
            hips: asset.rig().position(Hips),
            feet: Default::default(),
        }
    }

    /// Adds a layer that plays a clip. A face map replaces the default mapping of morphs entirely.
    pub fn add_clip(&mut self, id: u32, clip: &Arc<Clip>, face_map: Option<&FaceMap>) {
        let fitted = FittedClip::new(clip, &self.retargeter, |bone| self.retargeter.shows(bone));
        let morphs = MorphBindings::new(clip, face_map, &mut self.face);
        let tracks = self.mmd.as_ref().map(|mmd| Box::new(BoneTracks::new(clip, &mmd.rig)));
        self.layers.push(Layer { tracks, ..Layer::new(id, LayerSource::Clip { fitted, morphs }) });
    }

    /// Turns the avatar's springs or rigid bodies on or off. Returns whether that has changed anything.
    pub fn set_physics(&mut self, asset: &AvatarAsset, is_on: bool) -> bool {
        let bodies = asset.mmd().map(|mmd| mmd.physics()).filter(|physics| is_on && !physics.is_empty());
        let springs = Some(asset.springs()).filter(|springs| is_on && !springs.is_empty());
        if self.has_physics() == (bodies.is_some() || springs.is_some()) {
            return false;
        }
        self.rigid_bodies = bodies.map(|model| Box::new(RigidBodies::new(model.clone())));
        self.springs = springs.map(|model| Springs::new(model.clone()));
        true
    }

    pub fn set_step_rate(&mut self, rate: StepRate) {
        if let Some(springs) = &mut self.springs {
            springs.set_rate(rate);
        }
        if let Some(bodies) = &mut self.rigid_bodies {
            bodies.set_rate(rate);
        }
    }

    pub fn has_physics(&self) -> bool {
        self.springs.is_some() || self.rigid_bodies.is_some()
    }

    pub fn rigid_bodies(&self) -> Option<&RigidBodies> {
        self.rigid_bodies.as_deref()
    }

    /// Whether the hair and clothes would stay as they are, as long as the body does.
    pub fn is_at_rest(&self) -> bool {
        self.springs.as_ref().is_none_or(Springs::is_at_rest) && self.rigid_bodies().is_none_or(RigidBodies::is_at_rest)
    }

    /// Adds a layer that follows trackers. With `in_place` the avatar keeps its own position and facing, wherever the
    /// person walks and turns.
    pub fn add_tracked_person(&mut self, id: u32, in_place: bool) {
        let body_ik = BodyIk::new(self.retargeter.rig().clone(), in_place);
        self.layers.push(Layer::new(id, LayerSource::Trackers(Box::new(body_ik))));
    }

    /// Adds the layer of the pose that the avatar would otherwise have. `read_underlying` must follow.
    pub fn add_underlying(&mut self, id: u32, asset: &AvatarAsset) {
        self.layers.push(Layer::new(id, LayerSource::Underlying(Box::new(Underlying::new(asset)))));
    }

    /// If the underlying pose shows, has `read` update its bones, and returns what `read` does. `delta` is the seconds
    /// since the last call.
    pub fn read_underlying(&mut self, delta: f32, read: impl FnOnce(&mut Pose) -> bool) -> bool {
        for layer in &mut self.layers {
            if let LayerSource::Underlying(underlying) = &mut layer.source {
                let has_changed = read(&mut underlying.pose);
                underlying.update_body(self.retargeter.rig(), self.mmd.as_deref_mut());
                layer.time += f64::from(delta);
                return has_changed;
            }
        }
        false
    }

    /// The share of the face that the motions have. The rest stays with whatever else sets its blend shapes.
    pub fn face_influence(&self) -> f32 {
        let underlying = self.layers.iter().find(|layer| layer.is_underlying());
        self.input.influence * (1.0 - underlying.map_or(0.0, |layer| layer.weights[FACE]))
    }

    /// Unbinds every layer's morphs, for a caller that wants only the bones. An MMD model's stay, since they move bones.
    pub fn forget_morphs(&mut self) {
        if self.mmd.is_some() {
            return;
        }
        for layer in &mut self.layers {
            if let LayerSource::Clip { morphs, .. } = &mut layer.source {
                *morphs = MorphBindings::default();
            }
        }
        self.face.reset();
    }

    pub fn retargeter(&self) -> &Arc<Retargeter> {
        &self.retargeter
    }

    /// Rebinds each layer's clip and drops its ground probes.
    /// The layers' times and weights, the face and the springs stay as they are.
    pub fn set_retargeter(&mut self, retargeter: Arc<Retargeter>) {
        for layer in &mut self.layers {
            layer.ground = None;
            if let LayerSource::Clip { fitted, .. } = &mut layer.source {
                *fitted = FittedClip::new(&fitted.clip, &retargeter, |bone| retargeter.shows(bone));
            }
        }
        (self.retargeter, self.figure) = (retargeter, None);
    }

    /// Sets every layer to this time, and evaluates the pose.
    pub fn pose_at(&mut self, seconds: f64) -> &Pose {
        for layer in &mut self.layers {
            layer.time = seconds;
        }
        self.evaluate(None);
        &self.pose
    }

    pub fn pose(&self) -> &Pose {
        &self.pose
    }

    /// The last pose, as rotations from the avatar's rest.
    pub(super) fn body(&self) -> Body {
        Body::from_rig(&self.posed, &self.retargeter.profile(self.rest).stance)
    }

    /// The position of the hips, in the dancer's space.
    pub fn hips(&self) -> Vec3A {
        self.hips
    }

    pub fn feet(&self) -> [FootPlace; 2] {
        self.feet
    }

    /// The only layer, if it is a clip and needs no blending.
    pub fn only_clip(&self) -> Option<&Layer> {
        match self.layers.as_slice() {
            [layer] if layer.clip().is_some() && self.is_blend_settled() => Some(layer),
            _ => None,
        }
    }

    /// False while a joint is still easing across a flip of the blend, and so moves even though the layers stand still.
    pub fn is_blend_settled(&self) -> bool {
        self.blend.as_ref().is_none_or(|blend| blend.is_settled())
    }
}
