//! The blend pass: blends bodies joint by joint, and then puts the feet where the blend of their targets is.

use std::sync::Arc;

use glam::{Quat, Vec3A, Vec4};

use super::body::Body;
use super::layer::{FACE, Layer};
use super::leg_ik::Leg;
use crate::avatar::Rig;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};

/// The time constant for easing a joint across when the shortest path between two poses flips to the other side.
const CROSSING_SECONDS: f32 = 0.15;

/// What a layer gives to the blend.
#[derive(Default)]
pub struct BlendInput {
    pub body: Body,
    /// The layer's local rotations in the last blend. A joint that had no weight has a zero quaternion.
    last: Option<PerBone<Quat>>,
}

/// The layers that have been sampled for blending, each with its weights.
fn inputs(layers: &[Layer]) -> impl Iterator<Item = (&BlendInput, &PerBone<f32>)> {
    layers.iter().filter_map(|layer| Some((layer.blend_input.as_deref()?, &layer.weights)))
}

pub struct Blend {
    rig: Arc<Rig>,
    /// The last blended rotation of each joint. Each layer's quaternion is put in the same hemisphere as this, so that
    /// the blend of opposed poses does not flip from frame to frame.
    last: Option<PerBone<Quat>>,
    /// For each joint that is easing across such a flip, the rotation that remains.
    lags: PerBone<Quat>,
}

impl Blend {
    pub fn new(rig: Arc<Rig>) -> Self {
        Self { rig, last: None, lags: PerBone::default() }
    }

    pub fn forget(&mut self) {
        if self.last.take().is_some() {
            self.lags = PerBone::default();
        }
    }

    pub fn is_settled(&self) -> bool {
        self.last.is_none() || self.lags.iter().all(|(_, lag)| *lag == Quat::IDENTITY)
    }

    pub fn blend(&mut self, layers: &mut [Layer], delta: f32) -> Body {
        if inputs(layers).all(|(input, _)| input.last.is_none()) {
            self.forget();
        }
        let (mut body, mut blended) = (Body::default(), PerBone::<Quat>::default());
        let kept = (-delta / CROSSING_SECONDS).exp();
        for bone in HumanBone::ALL.into_iter().filter(|&bone| bone != FACE) {
            let (rotation, has_crossed) = self.blend_joint(layers, bone);
            let lag = &mut self.lags[bone];
            if let Some(last) = self.last.as_ref().filter(|_| has_crossed) {
                *lag = *lag * last[bone] * rotation.conjugate();
            } else if *lag != Quat::IDENTITY {
                *lag = if lag.xyz().length() < 1e-4 {
                    Quat::IDENTITY
                } else {
                    Quat::IDENTITY.slerp(lag.normalize(), kept)
                };
            }
            blended[bone] = rotation;
            body.rotations[bone] =
                bone.parent().map_or(Quat::IDENTITY, |parent| body.rotations[parent]) * (*lag * rotation);
        }
        self.last = Some(blended);

        for (input, weights) in inputs(layers) {
            body.waist += input.body.waist * weights[Hips];
            body.looks = (Vec4::from(body.looks) + Vec4::from(input.body.looks) * weights[LeftEye]).into();
        }
        for side in Side::BOTH {
            self.place_foot(layers, side, &mut body);
        }
        body
    }

    /// Blends one joint's local rotations. Also returns whether any layer's quaternion has changed hemisphere.
    fn blend_joint(&self, layers: &mut [Layer], bone: HumanBone) -> (Quat, bool) {
        let mut side = self.last.as_ref().map(|last| last[bone]);
        let (mut rotation, mut total, mut count, mut has_crossed) = (Quat::IDENTITY, 0.0, 0, false);
        for layer in layers {
            let Some(input) = &mut layer.blend_input else { continue };
            let (own, share) = (input.body.local(bone), layer.weights[bone]);
            let last = &mut input.last.get_or_insert_with(|| PerBone::splat(Quat::from_vec4(Vec4::ZERO)))[bone];
            if share <= 0.0 {
                *last = Quat::from_vec4(Vec4::ZERO);
                continue;
            }
            let own = if own.dot(*side.get_or_insert(own)) < 0.0 { -own } else { own };
            has_crossed |= own.dot(std::mem::replace(last, own)) < 0.0;
            (total, count) = (total + share, count + 1);
            rotation = if count == 1 { own } else { along_arc(rotation, own, share / total) };
        }
        (rotation, has_crossed && count > 1)
    }

    /// Moves a foot to the blend of its positions with leg IK. Blending rotations alone would sink or lift a foot that
    /// both poses have on the floor.
    fn place_foot(&self, layers: &[Layer], side: Side, body: &mut Body) {
        let [thigh, shin, foot] = [LeftUpperLeg, LeftLowerLeg, LeftFoot].map(|bone| bone.on(side));
        let (mut target, mut most, mut mismatch) = (Vec3A::ZERO, 0.0, 0.0);
        for (input, weights) in inputs(layers) {
            target += input.body.joint(&self.rig, foot) * weights[foot];
            most = weights[foot].max(most);
            mismatch += [Hips, thigh, shin].map(|bone| (weights[bone] - weights[foot]).abs()).iter().sum::<f32>();
        }
        // The IK fades out where the hips and the leg have different weights, since the targets then mean little.
        let trust = (1.0 - 4.0 * mismatch).max(0.0);
        if most > 1.0 - 1e-6 || trust == 0.0 {
            return;
        }
        let span = |from, to| self.rig.position(to) - self.rig.position(from);
        let (hip, ankle, knee) = (body.joint(&self.rig, thigh), body.joint(&self.rig, foot), body.local(shin));
        let leg = Leg::new(span(thigh, shin), knee * span(shin, foot));
        let (rotation, bend) = leg.nudge(body.rotations[thigh], ankle.lerp(target, trust) - hip);
        (body.rotations[thigh], body.rotations[shin]) = (rotation, rotation * bend * knee);
    }
}

/// A slerp that never negates a quaternion, and so may take the long way round.
fn along_arc(from: Quat, to: Quat, share: f32) -> Quat {
    let (from, to) = (Vec4::from(from), Vec4::from(to));
    let across = to - from * from.dot(to);
    let (sin, cos) = (across.length().atan2(from.dot(to)) * share).sin_cos();
    Quat::from_vec4((from * cos + across.normalize_or_zero() * sin).normalize_or(from))
}
