//! What one foot needs in order to stand as the source's does.
//!
//! Lengths in the constants are in leg lengths.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3, Vec3A};

use super::floor::{above_ground, touching};
use super::without_noise;
use crate::humanoid::HumanBone::*;
use crate::humanoid::Side;
use crate::math::{arc, ramp, scaled_axis};
use crate::pose::figure::Figure;
use crate::pose::leg_ik::SAFE_STRAIGHTNESS;
use crate::pose::pair::Pair;
use crate::pose::profile::RetargetProfile;
use crate::pose::sample::LegGoal;

/// A sole that is this near its place is left there.
const SOLE_NOISE: f32 = 0.003;
/// The same for its rotation, and the most that it is turned by, in radians.
const TURN_NOISE: f32 = 0.01;
const MAX_TURN: f32 = 0.9;
/// The hips do not come down for a leg that is short by only this.
const UNSEEN_METRES: f32 = 0.002;
const MAX_DROP: f32 = 0.3;
/// The source sits with its hip joints up to the first height, and stands from the second.
const STANDING: (f32, f32) = (0.3, 0.6);

/// The weights are from 0 to 1.
#[derive(Clone, Copy)]
pub struct Foot {
    pub has_ik: bool,
    /// The rise that would put the sole as high as the source's, and how firmly it is wanted.
    pub rise: f32,
    pub grip: f32,
    /// How high the sole is meant to be.
    pub clearance: f32,
    /// How far the hips could rise with this leg still on its target. It is negative if they must come down.
    pub slack: f32,
    /// 0 where the toe is level with where it rests, which suits any sole.
    pub tilt: f32,
    pub planted: f32,
    /// The rotation that the foot has once it is planted. `None` unless it points at a toe's target.
    pub rotation: Option<Quat>,
}

impl Foot {
    pub fn measure(pair: &Pair, side: Side) -> Self {
        let mut foot = Self::of_source(pair, side);
        let (source, avatar, bone) = (&pair.source, &pair.avatar, LeftFoot.on(side));
        let goal = pair.avatar_legs.goals[side as usize];
        let scales =
            [pair.profile(), &pair.source_profile].map(|own| goal.map_or(own.body_scale, |_| own.foot_scale).y);
        let source_height = foot.clearance;
        foot.clearance = source_height.max(0.0) * scales[0] / scales[1];

        let turn = foot.turn(pair, side) * aim(avatar, pair.profile(), goal, side).unwrap_or_default();
        let height = goal.map_or(avatar.at[bone], |goal| goal.ankle).y + avatar.sole_height(side, turn);
        foot.rise = without_noise(foot.clearance - height, SOLE_NOISE * avatar.leg);
        // A long foot may be in the floor while the source's is well clear of it.
        let to_floor = if height < 0.0 { -height / (foot.clearance - height) } else { 0.0 };
        foot.grip = foot.planted.max(to_floor * above_ground(source_height, source));

        if let Some((goal, source_goal)) = goal.zip(pair.source_legs.goals[side as usize]) {
            foot.rise *= foot.tilt;
            foot.slack = slack(pair, side, goal.ankle + Vec3A::Y * foot.rise * foot.grip, source_goal.ankle);
            if foot.slack < 0.0 {
                // In a jump, a leg may hang short of a target that stays on the floor.
                foot.slack *=
                    foot.planted * touching(source.at[bone].y + source.sole_height(side, Quat::IDENTITY), source);
            }
        }
        foot
    }

    /// The source's own foot, as it would be with its ankle on its target.
    fn of_source(pair: &Pair, side: Side) -> Self {
        let (source, goal, bone) = (&pair.source, pair.source_legs.goals[side as usize], LeftFoot.on(side));
        let (toe, turn) =
            (pair.source_profile.sides[side as usize].to_toe, aim(source, &pair.source_profile, goal, side));
        let aimed = turn.unwrap_or_default() * source.rotations[bone];
        let standing = ramp(STANDING.0, STANDING.1, source.at[LeftUpperLeg.on(side)].y / source.leg);
        let rotation = turn.map(|_| aimed.lerp(unrolled(aimed, toe), standing));

        let turn = rotation.map_or(Quat::IDENTITY, |rotation| rotation * source.rotations[bone].conjugate());
        let height = goal.map_or(source.at[bone], |goal| goal.ankle).y + source.sole_height(side, turn);
        Self {
            has_ik: goal.is_some(),
            rise: 0.0,
            grip: 0.0,
            clearance: height,
            slack: f32::MAX,
            tilt: ramp(0.005, 0.03, (aimed * toe - toe).y.abs() / source.leg),
            planted: touching(height, source),
            rotation,
        }
    }

    /// How far the avatar's sole is in the floor as it is posed. A leg that falls short of its target points its toes.
    pub fn depth(&self, pair: &Pair, side: Side) -> f32 {
        let height = pair.avatar.at[LeftFoot.on(side)].y + pair.avatar.sole_height(side, self.turn(pair, side));
        let is_short = pair.avatar_legs.goals[side as usize].is_some_and(|goal| {
            goal.ankle.y + self.rise * self.grip < pair.avatar.at[LeftFoot.on(side)].y - UNSEEN_METRES
        });
        if is_short { without_noise((-height).max(0.0), SOLE_NOISE * pair.avatar.leg) * self.planted } else { 0.0 }
    }

    /// The rotation that sets the avatar's foot down as the source's is, once its ankle is on its target.
    fn turn(&self, pair: &Pair, side: Side) -> Quat {
        Quat::from_scaled_axis(self.scaled_turn(pair, side))
    }

    /// The same, as its axis times its angle.
    pub fn scaled_turn(&self, pair: &Pair, side: Side) -> Vec3 {
        let own = aim(&pair.avatar, pair.profile(), pair.avatar_legs.goals[side as usize], side);
        let Some((wanted, own)) = self.rotation.zip(own) else { return Vec3::ZERO };
        let turn = wanted * (own * pair.avatar.rotations[LeftFoot.on(side)]).conjugate();
        let (axis, angle) = scaled_axis(turn).normalize_and_length();
        // It falls to nothing at a half turn, where the axis flips.
        axis * without_noise(angle.min(MAX_TURN).min(PI - angle) * self.planted, TURN_NOISE)
    }
}

/// Rolls a foot about the line to its toe until it is level from side to side. MMD's toe IK leaves a foot free to roll
/// with its leg, which would stand a sole on its edge.
fn unrolled(rotation: Quat, toe: Vec3A) -> Quat {
    let axis = (rotation * toe).normalize_or_zero();
    let across = rotation * Vec3A::Y.cross(toe).normalize_or_zero();
    let level = Vec3A::Y.cross(axis);
    let roll = (across.cross(level).dot(axis) / across.dot(level)).atan();
    // A foot that points straight down, or lies on its side, has no level to speak of.
    let share = ramp(0.2, 0.5, level.length()) * ramp(FRAC_PI_2, MAX_TURN, roll.abs());
    if share > 0.0 { Quat::from_axis_angle(axis.into(), roll * share) * rotation } else { rotation }
}

/// The rotation that a foot would gain if its ankle reached its target. `None` unless it points at a toe's target.
fn aim(figure: &Figure, profile: &RetargetProfile, goal: Option<LegGoal>, side: Side) -> Option<Quat> {
    Some(arc(figure.rotations[LeftFoot.on(side)] * profile.sides[side as usize].to_toe, goal?.toe?))
}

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
