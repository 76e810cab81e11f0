//! How far to raise or lower the body and each foot on each frame, for the soles or the body to be on the floor.

use glam::Vec3;

use super::floor::rest_on_floor;
use super::foot::Foot;
use super::smoothing::smooth_paths;
use super::without_noise;
use crate::humanoid::Side;
use crate::math::ramp;
use crate::pose::FootIkMode;
use crate::pose::pair::Pair;
use crate::pose::sample::LegFit;

const ROUNDS: usize = 20;
/// In leg lengths: how far smoothing may move a body that stands on legs without IK. Its knees make up the difference.
const KEYED_PLAY: f32 = 0.03;

/// What one frame needs, whatever the frames around it do.
pub struct Need {
    pub fit: LegFit,
    /// The range within which smoothing may move `fit.body`.
    bounds: (f32, f32),
    feet: [Foot; 2],
}

/// Measures the frame that the pair shows, and leaves the avatar posed with the result.
pub fn measure(pair: &mut Pair) -> Need {
    let mut feet = Side::BOTH.map(|side| Foot::measure(pair, side));
    // These modes ask for the legs just as they are keyed.
    let is_as_keyed = matches!(pair.retargeter().options().foot_ik, FootIkMode::Off | FootIkMode::FootOnly);
    if is_as_keyed {
        feet = feet.map(|foot| Foot { grip: 0.0, ..foot });
    }
    let headroom = feet[0].slack.min(feet[1].slack);
    let mut fit = LegFit { body: carried_by(&feet).min(headroom), ..LegFit::default() };
    fit.feet = feet.map(|foot| if foot.has_ik { foot.rise * foot.grip } else { 0.0 });
    let mut bounds = (f32::MIN, headroom);
    if feet.iter().any(|foot| !foot.has_ik) && !is_as_keyed {
        bounds = (fit.body - KEYED_PLAY * pair.avatar.leg, fit.body);
    }
    if fit != LegFit::default() {
        pair.refit(&fit);
    }
    for _ in 0..3 {
        let depths = Side::BOTH.map(|side| feet[side as usize].depth(pair, side));
        if depths == [0.0; 2] {
            break;
        }
        // Raising the target flattens the foot, which lifts its tip about twice as far.
        fit.feet = [0, 1].map(|side| fit.feet[side] + 0.5 * depths[side]);
        pair.refit(&fit);
    }
    let clearance = rest_on_floor(pair, feet.map(|foot| foot.tilt), &mut fit, &mut bounds);
    fit.turns = Side::BOTH.map(|side| feet[side as usize].scaled_turn(pair, side));

    // A body that sits or lies is carried by that, and no longer by its feet.
    let standing = ramp(0.0, 0.1 * pair.avatar.leg, clearance);
    Need {
        fit,
        bounds,
        feet: feet.map(|foot| Foot { grip: foot.grip * if foot.has_ik { 1.0 } else { standing }, ..foot }),
    }
}

/// The body's rise when it stands on legs without IK. It follows the foot that needs the least, since the other leg can
/// bend but may not be able to stretch.
fn carried_by(feet: &[Foot; 2]) -> f32 {
    let feet = feet.iter().filter(|foot| !foot.has_ik);
    let total: f32 = feet.clone().map(|foot| foot.grip).sum();
    let mean = feet.clone().map(|foot| foot.rise * foot.grip).sum::<f32>() / total.max(1.0);
    feet.map(|foot| mean + (foot.rise - mean) * foot.grip).fold(mean, f32::min)
}

/// Smooths the body and then the feet over the frames, within what each frame allows.
pub fn solve(needs: &[Need]) -> Vec<LegFit> {
    let within = |index: usize, [height]: [f32; 1]| [height.min(needs[index].bounds.1).max(needs[index].bounds.0)];
    let path = smooth_paths(needs.len(), ROUNDS, within);
    let mut fits = Vec::with_capacity(needs.len());
    for (index, (need, [height])) in needs.iter().zip(path).enumerate() {
        let [body] = within(index, [without_noise(height, 1e-4)]);
        let rise = |side: usize| match need.feet[side] {
            // A raised foot comes down with the hips, or its knee would fold too far.
            Foot { has_ik: true, grip, clearance, .. } => {
                need.fit.feet[side] + (body.min(0.0) * (1.0 - grip)).max(-0.5 * clearance)
            }
            Foot { rise, grip, .. } => grip * (rise - body),
        };
        fits.push(LegFit { body, feet: [rise(0), rise(1)], turns: need.fit.turns });
    }
    ease_lifted_feet(needs, &mut fits);
    fits
}

/// A foot lifts within a frame or two, so what held it down fades over a few more.
fn ease_lifted_feet(needs: &[Need], fits: &mut [LegFit]) {
    for side in 0..2 {
        let held = |index: usize, [turn, rise]: [Vec3; 2]| {
            let (fit, foot) = (&fits[index], &needs[index].feet[side]);
            // A capture's own feet are noisy, so they only guide the avatar's.
            let firmness = if foot.has_ik { foot.grip.powi(2) } else { 0.0 };
            let rise = rise.lerp(Vec3::Y * fit.feet[side], firmness.max(0.3));
            [
                turn.lerp(fit.turns[side], (firmness * (1.0 - foot.tilt)).max(0.1)),
                rise.with_y(rise.y.max(fit.feet[side] - foot.clearance)),
            ]
        };
        let path = smooth_paths(needs.len(), ROUNDS / 2, held);
        let eased: Vec<_> = path.into_iter().enumerate().map(|(index, values)| held(index, values)).collect();
        for (fit, [turn, rise]) in fits.iter_mut().zip(eased) {
            let (axis, angle) = turn.normalize_and_length();
            (fit.turns[side], fit.feet[side]) = (axis * without_noise(angle, 1e-3), without_noise(rise.y, 1e-4));
        }
    }
}
