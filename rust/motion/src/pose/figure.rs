//! Where the parts of a posed body are, in the dancer's space.

use std::sync::Arc;

use glam::{Quat, Vec3A};

use super::body::RigPose;
use crate::avatar::{BodyShape, Rig, TRUNK};
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};

const MIDDLE_FINGER: [HumanBone; 3] = [LeftMiddleProximal, LeftMiddleIntermediate, LeftMiddleDistal];

/// Something that a hand may rest on.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Head,
    Trunk,
    Thigh(Side),
}

impl Part {
    pub const ALL: [Self; 4] = [Self::Head, Self::Trunk, Self::Thigh(Side::Left), Self::Thigh(Side::Right)];

    pub fn bones(self) -> &'static [HumanBone] {
        match self {
            Self::Head => &[Head],
            Self::Trunk => &TRUNK,
            Self::Thigh(Side::Left) => &[LeftUpperLeg],
            Self::Thigh(Side::Right) => &[RightUpperLeg],
        }
    }
}

pub struct Figure {
    pub shape: Arc<BodyShape>,
    /// The length from hip to ankle, which sizes are measured in.
    pub leg: f32,
    /// Each joint's position, and each bone's rotation from its rest. Fingers and eyes are not kept.
    pub at: PerBone<Vec3A>,
    pub rotations: PerBone<Quat>,
    /// From each wrist to the base and the tip of the middle finger.
    pub knuckles: [Vec3A; 2],
    pub fingertips: [Vec3A; 2],
    stance: PerBone<Quat>,
    /// Parents come first.
    links: Vec<Link>,
    /// The point halfway between hips and shoulders, as an offset from the bone that carries it.
    midriff: (HumanBone, Vec3A),
}

struct Link {
    bone: HumanBone,
    /// The joint that `offset` starts from, and the bone that turns it.
    from: HumanBone,
    carrier: HumanBone,
    offset: Vec3A,
}

impl Figure {
    pub fn new(rig: &Rig, shape: &Arc<BodyShape>, stance: &PerBone<Quat>) -> Self {
        let is_kept = |bone: HumanBone| rig.has(bone) && !bone.is_finger() && !matches!(bone, LeftEye | RightEye);
        let mut links = Vec::new();
        for bone in HumanBone::ALL.into_iter().filter(|&bone| is_kept(bone) && bone != Spine) {
            let own_parent = rig.joints[bone].and_then(|joint| joint.humanoid_parent);
            let usual_parents = std::iter::successors(bone.parent(), |bone| bone.parent());
            let parent = own_parent.into_iter().chain(usual_parents).find(|&parent| parent < bone && is_kept(parent));
            let (from, carrier) = parent.map_or((Spine, Hips), |parent| (parent, parent));
            links.push(Link { bone, from, carrier, offset: rig.position(bone) - rig.position(from) });
        }
        let ends = [LeftUpperLeg, RightUpperLeg, LeftUpperArm, RightUpperArm];
        let midriff = ends.into_iter().map(|bone| rig.position(bone)).sum::<Vec3A>() / 4.0;
        let carrier =
            TRUNK.into_iter().rfind(|&bone| rig.has(bone) && rig.position(bone).y <= midriff.y).unwrap_or(Hips);
        Self {
            shape: shape.clone(),
            leg: rig.leg_length(),
            at: PerBone::default(),
            rotations: PerBone::default(),
            knuckles: Default::default(),
            fingertips: Default::default(),
            stance: stance.clone(),
            links,
            midriff: (carrier, midriff - rig.position(carrier)),
        }
    }

    pub fn set(&mut self, posed: &RigPose) {
        let rotation = |bone: HumanBone| posed.rotations[bone] * self.stance[bone];
        (self.at[Spine], self.rotations[Spine]) = (posed.waist, rotation(Spine));
        for link in &self.links {
            self.rotations[link.bone] = rotation(link.bone);
            self.at[link.bone] = self.at[link.from] + self.rotations[link.carrier] * link.offset;
        }
        for side in Side::BOTH {
            let hand = &self.shape.hands[side as usize];
            let knuckle = self.rotations[LeftHand.on(side)] * hand.knuckle;
            let finger = MIDDLE_FINGER.iter().zip(hand.finger).map(|(bone, segment)| rotation(bone.on(side)) * segment);
            (self.knuckles[side as usize], self.fingertips[side as usize]) = (knuckle, knuckle + finger.sum::<Vec3A>());
            self.rotations[LeftToes.on(side)] = rotation(LeftToes.on(side));
        }
    }

    pub fn eyes(&self) -> Vec3A {
        self.at[Head] + self.rotations[Head] * self.shape.eyes
    }

    /// The wrist, the knuckle and the fingertip.
    pub fn hand(&self, side: Side) -> [Vec3A; 3] {
        let wrist = self.at[LeftHand.on(side)];
        [wrist, wrist + self.knuckles[side as usize], wrist + self.fingertips[side as usize]]
    }

    /// How far above its ankle the lowest point of a sole is, once the foot has been turned by `turn`.
    pub fn sole_height(&self, side: Side, turn: Quat) -> f32 {
        let (sole, foot) = (&self.shape.soles[side as usize], self.rotations[LeftFoot.on(side)]);
        let ball = foot * sole.ball;
        let toe = ball + self.rotations[LeftToes.on(side)] * (sole.toe - sole.ball);
        let up = turn.conjugate() * Vec3A::Y;
        (foot * sole.heel).dot(up).min(ball.dot(up)).min(toe.dot(up))
    }

    /// The height of the lowest point of a bone's hull. Above `ceiling` it is only a lower bound.
    pub fn lowest(&self, bone: HumanBone, ceiling: f32) -> f32 {
        let Some(hull) = self.shape.hull(bone) else { return f32::MAX };
        let up = self.rotations[bone].conjugate() * Vec3A::Y;
        let bound = self.at[bone].y + hull.center().dot(up) - hull.radius;
        if bound > ceiling { bound } else { self.at[bone].y + hull.lowest(up) }
    }

    /// How far a point is from a part's surface. Beyond `range` it is only a lower bound.
    pub fn distance(&self, part: Part, point: Vec3A, range: f32) -> f32 {
        let mut nearest = f32::MAX;
        for (bone, hull) in part.bones().iter().filter_map(|&bone| Some((bone, self.shape.hull(bone)?))) {
            let local = self.rotations[bone].conjugate() * (point - self.at[bone]);
            let bound = local.distance(hull.center()) - hull.radius;
            nearest = nearest.min(if bound > range { bound } else { hull.distance(local) });
        }
        nearest
    }

    /// How far a ray from inside a part travels to its surface.
    pub fn depth(&self, part: Part, from: Vec3A, direction: Vec3A) -> Option<f32> {
        let exit = |&bone: &HumanBone| {
            let to_bone = self.rotations[bone].conjugate();
            self.shape.hull(bone)?.exit(to_bone * (from - self.at[bone]), to_bone * direction, 0.0)
        };
        part.bones().iter().filter_map(exit).reduce(f32::max)
    }

    /// The start, the middle and the end of the line that runs through a part.
    pub fn core(&self, part: Part) -> Core {
        let between = |left: HumanBone| self.at[left].midpoint(self.at[left.on(Side::Right)]);
        Core(match part {
            Part::Head => {
                let center = self.shape.hull(Head).map_or(Vec3A::ZERO, |hull| hull.center());
                [self.at[Head] + self.rotations[Head] * center; 3]
            }
            Part::Trunk => {
                let (carrier, offset) = self.midriff;
                [between(LeftUpperLeg), self.at[carrier] + self.rotations[carrier] * offset, between(LeftUpperArm)]
            }
            Part::Thigh(side) => {
                let [hip, knee] = [LeftUpperLeg, LeftLowerLeg].map(|bone| self.at[bone.on(side)]);
                [hip, hip.midpoint(knee), knee]
            }
        })
    }
}

/// The line through a part. The same share of it is the same place on any body.
pub struct Core([Vec3A; 3]);

impl Core {
    /// The share of the line, from 0 to 1, at which it passes a point.
    pub fn share_at(&self, point: Vec3A) -> f32 {
        let [start, _, end] = self.0;
        ((point - start).dot(end - start) / (end - start).length_squared().max(1e-12)).clamp(0.0, 1.0)
    }

    pub fn point(&self, share: f32) -> Vec3A {
        let [start, middle, end] = self.0;
        if share < 0.5 { start.lerp(middle, 2.0 * share) } else { middle.lerp(end, 2.0 * share - 1.0) }
    }
}
