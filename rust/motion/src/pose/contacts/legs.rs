//! Soles, knees and seat on the floor: how far to raise or lower the body and each foot.
//!
//! Lengths in the constants are in leg lengths.

use glam::{Quat, Vec3A};

use super::smoothing::smooth_paths;
use super::without_noise;
use crate::humanoid::HumanBone::*;
use crate::humanoid::Side;
use crate::math::{arc, ramp};
use crate::pose::FootIkMode;
use crate::pose::figure::Figure;
use crate::pose::leg_ik::SAFE_STRAIGHTNESS;
use crate::pose::pair::Pair;
use crate::pose::profile::RetargetProfile;
use crate::pose::sample::{LegFit, LegGoal};

/// A part of the source is on the floor up to the first height, and clear of it from the second.
const TOUCHING: (f32, f32) = (0.03, 0.15);
/// A source that is further under the floor than this is meant to be, as on a stage with stairs down.
const BURIED: (f32, f32) = (-0.2, -0.35);
/// A sole that is this near its place is left there.
const SOLE_NOISE: f32 = 0.003;
/// The same for its rotation, in radians.
const TURN_NOISE: f32 = 0.01;
/// How far a body that rests on the floor may be above it, to land softly.
const HOVER: f32 = 0.01;
/// The hips do not come down for a leg that is short by only this.
const UNSEEN_METRES: f32 = 0.002;
const MAX_DROP: f32 = 0.3;
const FLOOR_ROUNDS: usize = 8;
const SMOOTHING_ROUNDS: usize = 20;

/// What one frame needs, whatever the frames around it do.
pub struct Need {
    pub fit: LegFit,
    /// The range within which smoothing may move `fit.body`.
    bounds: (f32, f32),
    /// For a leg without IK: the rise that puts its sole in place, and how firmly it is planted.
    keyed: [Option<(f32, f32)>; 2],
}

/// How much a part of the source at this height counts as touching the floor.
pub fn touching(height: f32, source: &Figure) -> f32 {
    ramp(TOUCHING.1, TOUCHING.0, height / source.leg) * above_ground(height, source)
}

/// 1 where the floor applies to a part of the source at this height, and 0 far under it.
pub fn above_ground(height: f32, source: &Figure) -> f32 {
    ramp(BURIED.1, BURIED.0, height / source.leg)
}

/// Measures the frame that the pair shows, and leaves the avatar posed with the result.
pub fn measure(pair: &mut Pair) -> Need {
    let (mut fit, mut keyed, mut headroom) = (LegFit::default(), [None; 2], f32::MAX);
    let feet = Side::BOTH.map(|side| SourceFoot::new(pair, side));
    for (side, foot) in Side::BOTH.into_iter().zip(&feet) {
        let (avatar, index) = (&pair.avatar, side as usize);
        let goals = pair.avatar_legs.goals[index].zip(pair.source_legs.goals[index]);
        let scales =
            [pair.profile(), &pair.source_profile].map(|own| goals.map_or(own.body_scale, |_| own.foot_scale).y);
        let wanted = foot.height.max(0.0) * scales[0] / scales[1];
        let Some((goal, source_goal)) = goals else {
            let height = avatar.at[LeftFoot.on(side)].y + avatar.sole_height(side, Quat::IDENTITY);
            keyed[index] = Some((without_noise(wanted - height, SOLE_NOISE * avatar.leg), foot.hold(height, wanted)));
            continue;
        };
        let height = goal.ankle.y + avatar.sole_height(side, foot.turn_for(pair, side));
        fit.feet[index] =
            foot.hold(height, wanted) * foot.tilt * without_noise(wanted - height, SOLE_NOISE * avatar.leg);
        let slack = slack(pair, side, goal.ankle + Vec3A::Y * fit.feet[index], source_goal.ankle);
        headroom = headroom.min(if slack < 0.0 { foot.is_down * slack } else { slack });
    }

    // These modes ask for the legs just as they are keyed.
    if matches!(pair.retargeter().options().foot_ik, FootIkMode::Off | FootIkMode::FootOnly) {
        keyed = [None; 2];
    }
    fit.body = carried_by(keyed).min(headroom);
    let mut bounds = if keyed.iter().any(Option::is_some) { (fit.body, fit.body) } else { (f32::MIN, headroom) };
    if fit != LegFit::default() {
        pair.refit(&fit);
    }
    let clearance = rest_on_floor(pair, &feet, &mut fit, &mut bounds);
    for (side, foot) in Side::BOTH.into_iter().zip(&feet) {
        let (axis, angle) = foot.turn_for(pair, side).to_scaled_axis().normalize_and_length();
        fit.turns[side as usize] = axis * without_noise(angle, TURN_NOISE);
    }

    // A body that sits or lies is carried by that, and no longer by its feet.
    let standing = ramp(0.0, 0.1 * pair.avatar.leg, clearance);
    Need { fit, bounds, keyed: keyed.map(|foot| foot.map(|(rise, planted)| (rise, planted * standing))) }
}

/// One of the source's feet, as it would be with its ankle on its target. The weights are from 0 to 1.
struct SourceFoot {
    /// It is flat if the toe is level. `None` for a foot that does not point at a target.
    rotation: Option<Quat>,
    /// Of the sole's lowest point.
    height: f32,
    planted: f32,
    is_above_ground: f32,
    /// Like `planted`, unless the leg hangs short of its target, as it may in a jump.
    is_down: f32,
    /// 0 where the toe is level with where it rests, which suits any sole.
    tilt: f32,
}

impl SourceFoot {
    fn new(pair: &Pair, side: Side) -> Self {
        let (source, goal, foot) = (&pair.source, pair.source_legs.goals[side as usize], LeftFoot.on(side));
        let turn = aim(source, &pair.source_profile, goal, side);
        let height =
            goal.map_or(source.at[foot], |goal| goal.ankle).y + source.sole_height(side, turn.unwrap_or_default());
        let (rotation, toe) =
            (turn.unwrap_or_default() * source.rotations[foot], pair.source_profile.sides[side as usize].to_toe);
        let planted = touching(height, source);
        let (pointing, tilt) = (rotation * toe, ramp(0.005, 0.06, (rotation * toe - toe).y.abs() / source.leg));
        let flat = Quat::from_rotation_y(pointing.x.atan2(pointing.z) - toe.x.atan2(toe.z));
        Self {
            rotation: turn.map(|_| flat.lerp(rotation, tilt)),
            height,
            planted,
            is_above_ground: above_ground(height, source),
            is_down: planted * touching(source.at[foot].y + source.sole_height(side, Quat::IDENTITY), source),
            tilt,
        }
    }

    /// How much of the way from its height to the one that is wanted the avatar's sole goes. A long foot may be in the
    /// floor while the source's is well clear of it.
    fn hold(&self, height: f32, wanted: f32) -> f32 {
        let to_floor = if height < 0.0 { -height / (wanted - height) } else { 0.0 };
        self.planted.max(to_floor * self.is_above_ground)
    }

    /// MMD's toe IK leaves a foot free to roll with its leg, which would put a planted sole on its edge. This is the turn
    /// that sets it down.
    fn turn_for(&self, pair: &Pair, side: Side) -> Quat {
        let own = aim(&pair.avatar, pair.profile(), pair.avatar_legs.goals[side as usize], side);
        let Some((wanted, own)) = self.rotation.zip(own) else { return Quat::IDENTITY };
        Quat::IDENTITY.lerp(wanted * (own * pair.avatar.rotations[LeftFoot.on(side)]).conjugate(), self.planted)
    }
}

/// The rotation that a foot would gain if its ankle reached its target. `None` unless it points at a toe's target.
fn aim(figure: &Figure, profile: &RetargetProfile, goal: Option<LegGoal>, side: Side) -> Option<Quat> {
    Some(arc(figure.rotations[LeftFoot.on(side)] * profile.sides[side as usize].to_toe, goal?.toe?))
}

/// How far the hips could rise with this leg still on its target. It is negative if they must come down.
fn slack(pair: &Pair, side: Side, target: Vec3A, source_target: Vec3A) -> f32 {
    let (source, avatar) = (&pair.source, &pair.avatar);
    let [hip, ankle] = [LeftUpperLeg, LeftFoot].map(|bone| bone.on(side));
    // A source that falls short of its own target is on tiptoe, and the avatar may be too, by a little more.
    let shortfall = source.at[ankle] - source_target;
    let allowed = shortfall * (avatar.leg / source.leg) * 1.5 * ramp(0.004, 0.0055, shortfall.length() / source.leg);
    let straightness = pair.source_profile.sides[side as usize].leg.straightness(source.at[ankle] - source.at[hip]);
    let span = avatar.at[hip] - (target + allowed);
    let slack_at = |straightness: f32| {
        let length = pair.profile().sides[side as usize].leg.length(straightness);
        (length * length - span.with_y(0.0).length_squared()).max(0.1 * length * length).sqrt() - span.y
    };
    // A leg may be as straight as the source's. Once the hips must come down anyway, it keeps a safe bend.
    let (least, safe) = (slack_at(straightness.max(SAFE_STRAIGHTNESS)), slack_at(SAFE_STRAIGHTNESS));
    let slack = least + (safe - least) * ramp(0.0, -0.01 * avatar.leg, least);
    without_noise(slack, UNSEEN_METRES).max(-MAX_DROP * avatar.leg)
}

/// The body's rise when it stands on legs without IK. It follows the foot that needs the least, since the other leg can
/// bend but may not be able to stretch.
fn carried_by(keyed: [Option<(f32, f32)>; 2]) -> f32 {
    let feet = keyed.iter().flatten();
    let total: f32 = feet.clone().map(|(_, planted)| planted).sum();
    let mean = feet.clone().map(|(rise, planted)| rise * planted).sum::<f32>() / total.max(1.0);
    feet.map(|(rise, planted)| mean + (rise - mean) * planted).fold(mean, f32::min)
}

/// Moves a low body onto the floor, and returns the height of its lowest point. Soles and hands do not count.
fn rest_on_floor(pair: &mut Pair, feet: &[SourceFoot; 2], fit: &mut LegFit, bounds: &mut (f32, f32)) -> f32 {
    let (leg, source_height) = (pair.avatar.leg, lowest_point(&pair.source));
    let (height, applies) = (lowest_point(&pair.avatar), above_ground(source_height, &pair.source));
    let (matched, weight) = (source_height.max(0.0) * leg / pair.source.leg, touching(source_height, &pair.source));
    let wanted = (height + (matched - height).min(0.0) * weight).max(height * (1.0 - applies));
    if weight == 0.0 && wanted == height {
        bounds.0 = bounds.0.max(fit.body - height.max(0.0));
        return height;
    }

    let is_low = ramp(TOUCHING.1, TOUCHING.0, height.min(wanted) / leg) * applies;
    let (standing, mut calf_floors) = (fit.body, [None; 2]);
    for _ in 0..FLOOR_ROUNDS {
        let mut worst = wanted - lowest_point(&pair.avatar);
        fit.body += worst;
        // A calf that lies on the floor lifts its foot.
        for side in Side::BOTH.into_iter().filter(|&side| pair.avatar_legs.goals[side as usize].is_some()) {
            let (calf, index) = (shin_heights(&pair.avatar, side)[1], side as usize);
            let is_lying = ramp(0.8, 0.6, (pair.avatar.rotations[LeftLowerLeg.on(side)] * Vec3A::Y).y);
            let floor = *calf_floors[index].get_or_insert(calf * (1.0 - is_low * is_lying * feet[index].tilt));
            let rise = (floor.min(0.0) - calf).max(0.0);
            fit.feet[index] += rise;
            worst = worst.abs().max(rise);
        }
        pair.refit(fit);
        if worst.abs() < 1e-3 * leg {
            break;
        }
    }
    // The more firmly the source touches the floor, the less the avatar may hover over it.
    let hover = (matched - wanted).max(0.0) + (1.0 - weight) * MAX_DROP * leg + HOVER * leg;
    let lowest = if fit.body < standing { fit.body } else { bounds.0 };
    *bounds = (lowest.min(bounds.0).max(fit.body - wanted.max(0.0)), (fit.body + hover).min(bounds.1.max(fit.body)));
    wanted
}

fn lowest_point(figure: &Figure) -> f32 {
    let ceiling = 2.0 * TOUCHING.1 * figure.leg;
    let bones = [Hips, Spine, Chest, UpperChest, Head, LeftUpperLeg, RightUpperLeg];
    let knees = Side::BOTH.into_iter().filter(|&side| figure.at[LeftLowerLeg.on(side)].y < 1.5 * ceiling);
    let knees = knees.map(|side| shin_heights(figure, side)[0]);
    bones.into_iter().map(|bone| figure.lowest(bone, ceiling)).chain(knees).fold(ceiling, f32::min)
}

/// The lowest points of a shin: of its third by the knee, and of the rest.
fn shin_heights(figure: &Figure, side: Side) -> [f32; 2] {
    let (shin, mut heights) = (LeftLowerLeg.on(side), [f32::MAX; 2]);
    let to_shin = figure.rotations[shin].conjugate();
    let (up, span) = (to_shin * Vec3A::Y, to_shin * (figure.at[LeftFoot.on(side)] - figure.at[shin]));
    for point in figure.shape.hull(shin).map_or(&[][..], |hull| hull.points()) {
        let height = &mut heights[usize::from(3.0 * point.dot(span) > span.length_squared())];
        *height = height.min(figure.at[shin].y + point.dot(up));
    }
    heights
}

/// Smooths the body's height over the frames, within what each allows.
pub fn solve(needs: &[Need]) -> Vec<LegFit> {
    let within = |index: usize, [height]: [f32; 1]| [height.min(needs[index].bounds.1).max(needs[index].bounds.0)];
    let path = smooth_paths(needs.len(), SMOOTHING_ROUNDS, within);
    let heights = path.into_iter().enumerate().map(|(index, [height])| within(index, [without_noise(height, 1e-4)])[0]);
    let fit = |(body, need): (f32, &Need)| {
        let foot =
            |side: usize| need.keyed[side].map_or(need.fit.feet[side], |(rise, planted)| planted * (rise - body));
        LegFit { body, feet: [foot(0), foot(1)], turns: need.fit.turns }
    };
    heights.zip(needs).map(fit).collect()
}
