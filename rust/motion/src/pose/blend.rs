//! The blend pass: blends bodies joint by joint, and then puts the feet where the blend of their targets is.

use glam::{Quat, Vec3A, Vec4, Vec4Swizzles};

use super::body::RigPose;
use super::layer::{FACE, Layer};
use super::profile::RetargetProfile;
use super::sample::leg_of;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};

/// The time constant for easing a joint across when the shortest path between two poses flips to the other side.
const CROSSING_SECONDS: f32 = 0.15;

/// What a layer gives to the blend.
#[derive(Default)]
pub struct BlendInput {
    /// Its rotations start from MMD's stance, whatever the layer's source.
    pub posed: RigPose,
    /// The layer's local rotations in the last blend. A joint that had no weight has a zero quaternion.
    last: Option<PerBone<Quat>>,
}

/// The layers that have been sampled for blending, each with its weights.
fn inputs(layers: &[Layer]) -> impl Iterator<Item = (&BlendInput, &PerBone<f32>)> {
    layers.iter().filter_map(|layer| Some((layer.blend_input.as_deref()?, &layer.weights)))
}

/// One joint's blend of the layers so far.
#[derive(Clone, Copy, Default)]
struct JointSum {
    rotation: Quat,
    /// Each layer's quaternion is put in the same hemisphere as this one.
    side: Quat,
    weight: f32,
    count: u32,
    /// Whether any layer's quaternion has changed hemisphere since the last blend.
    has_crossed: bool,
}

#[derive(Default)]
pub struct Blend {
    /// The last blended rotation of each joint. Each layer's quaternion is put in the same hemisphere as this, so that
    /// the blend of opposed poses does not flip from frame to frame.
    last: Option<PerBone<Quat>>,
    /// For each joint that is easing across such a flip, the rotation that remains.
    lags: PerBone<Quat>,
    has_lags: bool,
}

impl Blend {
    pub fn forget(&mut self) {
        if self.last.take().is_some() {
            (self.lags, self.has_lags) = (PerBone::default(), false);
        }
    }

    pub fn is_settled(&self) -> bool {
        !self.has_lags
    }

    /// `profile` is that of MMD's stance.
    pub fn blend(&mut self, layers: &mut [Layer], delta: f32, profile: &RetargetProfile, body: &mut RigPose) {
        if inputs(layers).all(|(input, _)| input.last.is_none()) {
            self.forget();
        }
        let mut sums = PerBone::splat(JointSum::default());
        for layer in layers.iter_mut() {
            if let Some(input) = &mut layer.blend_input {
                self.add_layer(input, &layer.weights, &mut sums);
            }
        }

        let kept = (-delta / CROSSING_SECONDS).exp();
        let (had_last, last) = (self.last.is_some(), self.last.get_or_insert_default());
        self.has_lags = false;
        for bone in HumanBone::ALL.into_iter().filter(|&bone| bone != FACE) {
            let (JointSum { mut rotation, count, has_crossed, .. }, lag) = (sums[bone], &mut self.lags[bone]);
            let before = std::mem::replace(&mut last[bone], rotation);
            if had_last && has_crossed && count > 1 {
                *lag = *lag * before * rotation.conjugate();
            } else if *lag != Quat::IDENTITY {
                *lag = if lag.xyz().length() < 1e-4 {
                    Quat::IDENTITY
                } else {
                    Quat::IDENTITY.slerp(lag.normalize(), kept)
                };
            }
            if *lag != Quat::IDENTITY {
                (rotation, self.has_lags) = (*lag * rotation, true);
            }
            body.rotations[bone] = bone.parent().map_or(rotation, |parent| body.rotations[parent] * rotation);
        }

        (body.waist, body.looks) = Default::default();
        for (input, weights) in inputs(layers) {
            body.waist += input.posed.waist * weights[Hips];
            body.looks = (Vec4::from(body.looks) + Vec4::from(input.posed.looks) * weights[LeftEye]).into();
        }
        for side in Side::BOTH {
            place_foot(layers, side, profile, body);
        }
    }

    /// Blends a layer's local rotations into those of the layers before it.
    fn add_layer(&self, input: &mut BlendInput, weights: &PerBone<f32>, sums: &mut PerBone<JointSum>) {
        let unused = Quat::from_vec4(Vec4::ZERO);
        let last = input.last.get_or_insert_with(|| PerBone::splat(unused));
        for bone in HumanBone::ALL {
            let (sum, share) = (&mut sums[bone], weights[bone]);
            if share <= 0.0 {
                last[bone] = unused;
                continue;
            }
            let own = input.posed.local(bone);
            if sum.count == 0 {
                sum.side = self.last.as_ref().map_or(own, |last| last[bone]);
            }
            let own = own * 1f32.copysign(own.dot(sum.side));
            sum.has_crossed |= own.dot(std::mem::replace(&mut last[bone], own)) < 0.0;
            (sum.weight, sum.count) = (sum.weight + share, sum.count + 1);
            sum.rotation = if sum.count == 1 { own } else { along_arc(sum.rotation, own, share / sum.weight) };
        }
    }
}

/// Moves a foot to the blend of its positions with leg IK. Blending rotations alone would sink or lift a foot that
/// both poses have on the floor.
fn place_foot(layers: &[Layer], side: Side, profile: &RetargetProfile, body: &mut RigPose) {
    let half = &profile.sides[side as usize];
    let hip_of = |posed: &RigPose| posed.waist + posed.rotations[Hips] * half.to_hip_joint;
    let [thigh, shin, foot] = [LeftUpperLeg, LeftLowerLeg, LeftFoot].map(|bone| bone.on(side));
    let (mut target, mut most, mut mismatch) = (Vec3A::ZERO, 0.0, 0.0);
    for (input, weights) in inputs(layers) {
        target += (hip_of(&input.posed) + leg_of(profile, &input.posed, side).0) * weights[foot];
        most = weights[foot].max(most);
        mismatch += [Hips, thigh, shin].map(|bone| (weights[bone] - weights[foot]).abs()).iter().sum::<f32>();
    }
    // The IK fades out where the hips and the leg have different weights, since the targets then mean little.
    let trust = (1.0 - 4.0 * mismatch).max(0.0);
    if most > 1.0 - 1e-6 || trust == 0.0 {
        return;
    }
    let (span, keyed, knee) = leg_of(profile, body, side);
    let (rotation, bend) = half.leg.bent(knee).nudge(keyed, span.lerp(target - hip_of(body), trust));
    (body.rotations[thigh], body.rotations[shin]) = (rotation, rotation * bend * knee);
}

/// A slerp that never negates a quaternion, and so may take the long way round.
#[inline]
fn along_arc(from: Quat, to: Quat, share: f32) -> Quat {
    let (from, to) = (Vec4::from(from), Vec4::from(to));
    let below_one = from.dot(to) - 1.0;
    if below_one < -0.3 {
        return along_wide_arc(from, to, share);
    }
    // The series of sin(tθ) / sin θ in powers of cos θ − 1, which up to a right angle is within 1e-5 by its fifth term.
    let shares = Vec4::new(1.0 - share, share, 0.0, 0.0);
    let ratio = |n: f32| (shares * shares - n * n) * (n * (2.0 * n + 1.0)).recip() * below_one;
    let [a, b, c, d, e] = [1.0, 2.0, 3.0, 4.0, 5.0].map(ratio);
    let factors = shares * ((1.0 + a) + (a * b) * ((1.0 + c) + (c * d) * (1.0 + e)));
    let sum = from * factors.xxxx() + to * factors.yyyy();
    // One Newton step renormalises what is already within rounding of unit length.
    Quat::from_vec4(sum * (1.5 - 0.5 * sum.dot_into_vec(sum)))
}

#[cold]
fn along_wide_arc(from: Vec4, to: Vec4, share: f32) -> Quat {
    let across = to - from * from.dot(to);
    let (sin, cos) = (across.length().atan2(from.dot(to)) * share).sin_cos();
    Quat::from_vec4((from * cos + across.normalize_or_zero() * sin).normalize_or(from))
}
