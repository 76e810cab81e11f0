//! Blends bodies joint by joint, and then puts the feet where the blend of their targets is.

use std::sync::Arc;

use glam::{Quat, Vec3A, Vec4};

use super::Body;
use super::leg_ik::Leg;
use crate::avatar::Rig;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};
use crate::playback::mix::FACE;
use crate::voice::Voice;

/// The time constant in which a joint crosses over when the short way between two poses changes sides.
const CROSSING_SECONDS: f32 = 0.15;

pub struct Ingredient {
    pub body: Body,
    /// For each bone, these sum to one over the ingredients.
    pub shares: PerBone<f32>,
    /// Its joints as they were last blended.
    last: Option<PerBone<Quat>>,
}

impl Default for Ingredient {
    fn default() -> Self {
        Self { body: Body::default(), shares: PerBone::splat(0.0), last: None }
    }
}

pub struct Blend {
    rig: Arc<Rig>,
    /// The last blend of each joint. Every ingredient takes the short way to it, so that poses which face away from
    /// each other do not flip from frame to frame.
    last: Option<PerBone<Quat>>,
    /// What is still to be made up of a crossing.
    lags: PerBone<Quat>,
}

impl Blend {
    pub fn new(rig: Arc<Rig>) -> Self {
        Self { rig, last: None, lags: PerBone::default() }
    }

    pub fn forget(&mut self) {
        (self.last, self.lags) = Default::default();
    }

    pub fn is_settled(&self) -> bool {
        self.lags.iter().all(|(_, lag)| *lag == Quat::IDENTITY)
    }

    pub fn mix(&mut self, voices: &mut [Voice], delta: f32) -> Body {
        if voices.iter().all(|voice| voice.ingredient.last.is_none()) {
            self.forget();
        }
        let (mut body, mut blended) = (Body::default(), PerBone::<Quat>::default());
        let kept = (-delta / CROSSING_SECONDS).exp();
        for bone in HumanBone::ALL.into_iter().filter(|&bone| bone != FACE) {
            let (rotation, has_crossed) = self.mix_joint(voices, bone);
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

        for ingredient in voices.iter().map(|voice| &voice.ingredient) {
            body.waist += ingredient.body.waist * ingredient.shares[Hips];
            body.looks =
                (Vec4::from(body.looks) + Vec4::from(ingredient.body.looks) * ingredient.shares[LeftEye]).into();
        }
        Side::BOTH.into_iter().for_each(|side| self.place_foot(voices, side, &mut body));
        body
    }

    /// Also returns whether an ingredient's short way has changed sides.
    fn mix_joint(&self, voices: &mut [Voice], bone: HumanBone) -> (Quat, bool) {
        let mut side = self.last.as_ref().map(|last| last[bone]);
        let (mut rotation, mut total, mut count, mut has_crossed) = (Quat::IDENTITY, 0.0, 0, false);
        for ingredient in voices.iter_mut().map(|voice| &mut voice.ingredient) {
            let (own, share) = (ingredient.body.local(bone), ingredient.shares[bone]);
            let last = &mut ingredient.last.get_or_insert_with(|| PerBone::splat(Quat::from_vec4(Vec4::ZERO)))[bone];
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

    /// Blended joints alone would sink or lift a foot that both poses have on the floor.
    fn place_foot(&self, voices: &[Voice], side: Side, body: &mut Body) {
        let [thigh, shin, foot] = [LeftUpperLeg, LeftLowerLeg, LeftFoot].map(|bone| bone.on(side));
        let (mut target, mut most, mut mismatch) = (Vec3A::ZERO, 0.0, 0.0);
        for Ingredient { body: own, shares, .. } in voices.iter().map(|voice| &voice.ingredient) {
            target += own.joint(&self.rig, foot) * shares[foot];
            most = shares[foot].max(most);
            mismatch += [Hips, thigh, shin].map(|bone| (shares[bone] - shares[foot]).abs()).iter().sum::<f32>();
        }
        // Targets mean little for a leg that hangs from another track's hips.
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

/// A slerp that keeps to the side it is given.
fn along_arc(from: Quat, to: Quat, share: f32) -> Quat {
    let (from, to) = (Vec4::from(from), Vec4::from(to));
    let across = to - from * from.dot(to);
    let (sin, cos) = (across.length().atan2(from.dot(to)) * share).sin_cos();
    Quat::from_vec4((from * cos + across.normalize_or_zero() * sin).normalize_or(from))
}
