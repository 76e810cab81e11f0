//! The shape of a body: what its hands may touch, and what it stands on.

mod estimate;

use std::ops::Range;

use glam::Vec3A;

pub use estimate::Build;

use super::hull::Hull;
use super::skin::{BoneHull, to_dancer};
use super::{Rig, Skeleton};
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};

pub const TRUNK: [HumanBone; 4] = [Hips, Spine, Chest, UpperChest];
/// In leg lengths. A part that is smaller, or reaches further from its joint, has a skin that does not go with its bones.
const MIN_RADIUS: f32 = 0.004;
const MAX_EXTENT: f32 = 5.0;
/// How far under and over the avatar's origin its soles must be, in leg lengths, to be moved onto the floor. Any nearer
/// and they stand where their maker put them; any further and they are not soles.
const SUNKEN: Range<f32> = -0.16..-0.02;
const FLOATING: Range<f32> = 0.04..0.16;

/// Vectors are in the dancer's axes at rest, and start from the joint of the bone that carries them.
#[derive(Clone, Debug, PartialEq)]
pub struct BodyShape {
    /// The head, hands and legs always have one. Of the trunk's bones, at least one has.
    hulls: PerBone<Option<Box<Hull>>>,
    pub hands: [Hand; 2],
    pub soles: [Sole; 2],
    /// The height of the floor that the avatar stands on at rest. It is 0 unless the soles are well above or below that.
    pub floor: f32,
    /// The point between the eyes, from the head's joint.
    pub eyes: Vec3A,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hand {
    /// The base of the middle finger.
    pub knuckle: Vec3A,
    /// The middle finger's three segments.
    pub finger: [Vec3A; 3],
    /// Half the palm's thickness.
    pub palm_radius: f32,
    pub forearm_radius: f32,
}

/// Points on the floor, from the ankle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sole {
    pub heel: Vec3A,
    /// Where the toes bend.
    pub ball: Vec3A,
    pub toe: Vec3A,
}

impl BodyShape {
    /// Any part that `measured` lacks is estimated from the bones.
    pub fn new(skeleton: &Skeleton, rig: &Rig, measured: &[BoneHull], build: Build) -> Self {
        let mut hulls = PerBone::from_fn(|bone| {
            let joint = rig.joints[bone]?;
            let (hull, to_dancer) =
                (measured.iter().find(|hull| hull.bone == joint.index)?, to_dancer(skeleton, rig, joint.index));
            let points = hull.points.iter().map(|&point| to_dancer.transform_point3a(point.into()) - joint.position);
            let points: Vec<_> = points.filter(|point| point.length() < 1e6).collect();
            let is_likely = |hull: &Hull| {
                hull.radius > MIN_RADIUS * rig.leg_length()
                    && hull.radius + hull.center().length() < MAX_EXTENT * rig.leg_length()
            };
            Hull::around(&points).filter(is_likely).map(Box::new)
        });
        join_trunk(rig, &mut hulls);
        let has_trunk = TRUNK.iter().any(|&bone| hulls[bone].is_some());
        let has_head = hulls[Head].is_some();
        let hands = Side::BOTH.map(|side| hand(rig, &hulls, side));
        let floor = floor(rig, &hulls);
        let soles = Side::BOTH.map(|side| sole(rig, hulls[LeftFoot.on(side)].as_deref(), floor, side));
        for bone in HumanBone::ALL {
            if hulls[bone].is_none() && !(has_trunk && TRUNK.contains(&bone)) {
                hulls[bone] = Hull::around(&estimate::points(rig, &hands, bone, build)).map(Box::new);
            }
        }
        let has_eyes = rig.has(LeftEye) && rig.has(RightEye);
        let eyes = match &hulls[Head] {
            Some(head) if has_head && !has_eyes => head.center(),
            _ => rig.eyes() - rig.position(Head),
        };
        Self { hulls, hands, soles, floor, eyes }
    }

    pub fn hull(&self, bone: HumanBone) -> Option<&Hull> {
        self.hulls[bone].as_deref()
    }

    /// The height of the head, and of its top above the eyes.
    pub fn head_heights(&self) -> (f32, f32) {
        self.hull(Head).map_or((0.0, 0.0), |head| (head.high.y - head.low.y, head.high.y - self.eyes.y))
    }
}

/// Stretches each hull of the trunk up to the next, since the faces between their vertices are skin too.
fn join_trunk(rig: &Rig, hulls: &mut PerBone<Option<Box<Hull>>>) {
    let bones: Vec<_> = TRUNK.into_iter().filter(|&bone| hulls[bone].is_some()).collect();
    for pair in bones.windows(2) {
        let (Some(lower), Some(upper)) = (&hulls[pair[0]], &hulls[pair[1]]) else { continue };
        let (step, band) = (rig.position(pair[1]) - rig.position(pair[0]), 0.05 * rig.leg_length());
        if upper.low.y + step.y > lower.high.y - band {
            let rim = upper.points().iter().filter(|point| point.y < upper.low.y + band).map(|&point| point + step);
            let points: Vec<_> = rim.chain(lower.points().iter().copied()).collect();
            hulls[pair[0]] = Hull::around(&points).map(Box::new);
        }
    }
}

fn hand(rig: &Rig, hulls: &PerBone<Option<Box<Hull>>>, side: Side) -> Hand {
    let (wrist, leg) = (rig.position(LeftHand.on(side)), rig.leg_length());
    let forearm = wrist - rig.position(LeftLowerArm.on(side));
    let outward = forearm.normalize_or(Vec3A::X * side.sign());
    let palm = hulls[LeftHand.on(side)].as_deref();
    let joint = |bone: HumanBone| Some(rig.joints[bone.on(side)]?.position - wrist);

    // A hand without finger bones has its fingers in its own hull.
    let guess = palm.map_or(0.45 * forearm.length(), |palm| -0.55 * palm.lowest(-outward));
    let knuckle = joint(LeftMiddleProximal).filter(|knuckle| knuckle.length() > 1e-3 * leg);
    let knuckle = knuckle.unwrap_or(outward * guess.max(0.02 * leg));
    let middle = joint(LeftMiddleIntermediate).unwrap_or(knuckle * 1.35);
    let last = joint(LeftMiddleDistal).unwrap_or(middle + (middle - knuckle) * 0.7);

    let radius = |hull: Option<&Hull>, usual: f32| {
        let across = [outward.cross(Vec3A::Z).normalize_or(Vec3A::Y), Vec3A::Z];
        let widths = hull.map(|hull| across.map(|axis| -hull.lowest(axis) - hull.lowest(-axis)));
        // Sleeves and gauntlets may brush the body.
        widths.map_or(usual, |[a, b]| (0.5 * a.min(b)).min(2.0 * usual))
    };
    Hand {
        knuckle,
        finger: [middle - knuckle, last - middle, (last - middle) * 0.8],
        palm_radius: radius(palm, 0.02 * leg),
        forearm_radius: radius(hulls[LeftLowerArm.on(side)].as_deref(), 0.03 * leg),
    }
}

fn floor(rig: &Rig, hulls: &PerBone<Option<Box<Hull>>>) -> f32 {
    let bottom = |bone: HumanBone| Some(rig.position(bone).y + hulls[bone].as_ref()?.low.y);
    let Some((left, right)) = bottom(LeftFoot).zip(bottom(RightFoot)) else { return 0.0 };
    // Some boots are all shin.
    let lowest = [LeftLowerLeg, RightLowerLeg].into_iter().filter_map(bottom).fold(left.min(right), f32::min);
    let in_legs = lowest / rig.leg_length();
    if SUNKEN.contains(&in_legs) || FLOATING.contains(&in_legs) { lowest } else { 0.0 }
}

fn sole(rig: &Rig, foot: Option<&Hull>, floor: f32, side: Side) -> Sole {
    let (ankle, leg) = (rig.position(LeftFoot.on(side)), rig.leg_length());
    let toes = rig.joints[LeftToes.on(side)].map(|toes| toes.position.z - ankle.z);
    let [mut heel, mut toe] = estimated_sole(rig, side).map(|end| end.z);
    if let Some(foot) = foot {
        let tread = foot.points().iter().filter(|point| point.y < foot.low.y + 0.025 * leg).map(|point| point.z);
        (heel, toe) = (tread.clone().fold(f32::MAX, f32::min), tread.fold(f32::MIN, f32::max));
        // A rounded foot has no tread to speak of.
        let (middle, length) = (foot.center().z, foot.high.z - foot.low.z);
        (heel, toe) = (heel.min(middle - 0.3 * length), toe.max(middle + 0.3 * length));
    }
    let on_floor = |z: f32| Vec3A::new(0.0, floor - ankle.y, z);
    Sole { heel: on_floor(heel), ball: on_floor(toes.map_or(toe, |toes| toes.max(heel).min(toe))), toe: on_floor(toe) }
}

/// From an ankle to its heel and toe, judging by the bones alone.
pub fn estimated_sole(rig: &Rig, side: Side) -> [Vec3A; 2] {
    let ankle = rig.position(LeftFoot.on(side));
    let ball = rig.joints[LeftToes.on(side)].map_or(0.0, |toes| toes.position.z - ankle.z).max(0.12 * rig.leg_length());
    [-0.4, 1.4].map(|share| Vec3A::new(0.0, -ankle.y, share * ball))
}
