//! Keeps a hand and its forearm out of the head and the trunk. Everything here is in the chest's axes.

use glam::{Mat3A, Quat, Vec3A};

use super::arm::Arm;
use crate::avatar::{BodyShape, Hull};
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::Side;
use crate::math::ramp;
use crate::pose::figure::Figure;

/// The points of a forearm that are kept out, as shares of the way from elbow to wrist.
const FOREARM_PROBES: [f32; 2] = [0.3, 0.65];
/// In leg lengths: how deep each may brush through hair and clothes, so that a free arm stays as it is keyed.
const MAX_BRUSHES: [f32; 2] = [0.12, 0.03];
const SOLIDS: [HumanBone; 5] = [Head, UpperChest, Chest, Spine, Hips];

/// Where each of `SOLIDS` is, relative to the Spine joint.
pub struct Solids([(Mat3A, Vec3A); 5]);

impl Solids {
    pub fn new(figure: &Figure, chest: Quat) -> Self {
        Self(SOLIDS.map(|bone| {
            let to_bone = Mat3A::from_quat(figure.rotations[bone].conjugate() * chest);
            (to_bone, chest.conjugate() * (figure.at[bone] - figure.at[Spine]))
        }))
    }

    fn iter<'a>(&'a self, shape: &'a BodyShape) -> impl Iterator<Item = Solid<'a>> {
        SOLIDS.iter().zip(&self.0).filter_map(|(&bone, (to_bone, origin))| {
            Some(Solid { hull: shape.hull(bone)?, to_bone, origin: *origin, is_head: bone == Head })
        })
    }
}

struct Solid<'a> {
    hull: &'a Hull,
    to_bone: &'a Mat3A,
    origin: Vec3A,
    is_head: bool,
}

impl Solid<'_> {
    fn local(&self, point: Vec3A) -> Vec3A {
        *self.to_bone * (point - self.origin)
    }

    /// A lower bound of the distance to a point.
    fn distance(&self, point: Vec3A) -> f32 {
        self.hull.distance(self.local(point))
    }

    fn exit(&self, point: Vec3A, direction: Vec3A, margin: f32) -> f32 {
        self.hull.exit(self.local(point), *self.to_bone * direction, margin).unwrap_or(0.0)
    }
}

/// One arm on one frame. Its methods take and return the wrist's offset from where it is keyed.
pub struct ArmProbes {
    arm: Arm,
    shoulder: Vec3A,
    range: (f32, f32),
    /// The wrist, the knuckle and the fingertip as they are keyed, each with its radius.
    probes: [(Vec3A, f32); 3],
    /// How far out each of `FOREARM_PROBES` is kept. It may be negative.
    forearm_margins: [f32; 2],
    /// The directions out of the head and out of the trunk.
    ways_out: [Vec3A; 2],
    hand_clearance: Clearance,
    forearm_clearance: Clearance,
}

/// The offsets that are known to be clear of the body, and so need no checking.
#[derive(Default)]
struct Clearance {
    around: Vec3A,
    radius: f32,
}

impl Clearance {
    fn covers(&self, offset: Vec3A) -> bool {
        offset.distance_squared(self.around) < self.radius * self.radius
    }
}

impl ArmProbes {
    /// `ways_out` are in the dancer's axes. `freedom` is how far the source's hand is from any contact, from 0 to 1.
    pub fn new(figure: &Figure, chest: Quat, side: Side, ways_out: [Vec3A; 2], freedom: f32) -> Self {
        let to_chest = chest.conjugate();
        let local = |point: Vec3A| to_chest * (point - figure.at[Spine]);
        let [shoulder, elbow] = [LeftUpperArm, LeftLowerArm].map(|bone| local(figure.at[bone.on(side)]));
        let ([wrist, knuckle, fingertip], hand) = (figure.hand(side).map(local), &figure.shape.hands[side as usize]);
        let arm = Arm::new(elbow - shoulder, wrist - elbow, to_chest * figure.rotations[LeftUpperArm.on(side)]);
        Self {
            range: arm.range(),
            arm,
            shoulder,
            probes: [(wrist, hand.palm_radius), (knuckle, hand.palm_radius), (fingertip, 0.0)],
            forearm_margins: MAX_BRUSHES.map(|brush| 0.5 * hand.forearm_radius - brush * figure.leg * freedom),
            ways_out: ways_out.map(|way| to_chest * way),
            hand_clearance: Clearance::default(),
            forearm_clearance: Clearance::default(),
        }
    }

    pub fn knuckle(&self) -> Vec3A {
        self.probes[1].0
    }

    pub fn within_reach(&self, offset: Vec3A) -> Vec3A {
        let wrist = self.arm.wrist + offset;
        let distance = wrist.length().max(1e-6);
        offset + wrist * (distance.clamp(self.range.0, self.range.1) / distance - 1.0)
    }

    pub fn push_hand_out(&mut self, mut offset: Vec3A, solids: &Solids, shape: &BodyShape) -> Vec3A {
        if self.hand_clearance.covers(offset) {
            return offset;
        }
        let (knuckle, mut clearance) = (self.knuckle(), f32::MAX);
        let hand_radius =
            self.probes.iter().map(|(point, radius)| point.distance(knuckle) + radius).fold(0.0, f32::max);
        for solid in solids.iter(shape) {
            let gap = solid.distance(knuckle + offset) - hand_radius;
            if gap > 0.0 {
                clearance = clearance.min(gap);
                continue;
            }
            for (point, radius) in self.probes {
                let gap = solid.distance(point + offset) - radius;
                clearance = clearance.min(gap);
                if gap < 0.0 {
                    let way = self.way_out(&solid, offset);
                    offset = self.within_reach(offset + way * solid.exit(point + offset, way, radius));
                }
            }
        }
        self.hand_clearance = Clearance { around: offset, radius: clearance.max(0.0) };
        offset
    }

    /// An offset that grows steadily with how deep the hand is, for a pose whose neighbours in time are not known.
    pub fn ease_hand_out(&self, solids: &Solids, shape: &BodyShape) -> Vec3A {
        let mut offset = Vec3A::ZERO;
        for solid in solids.iter(shape) {
            let inside = [0, 1].map(|probe| self.probes[probe].0 + offset).map(|point| (point, -solid.distance(point)));
            if inside.iter().any(|&(_, depth)| depth > 0.0) {
                let way = self.way_out(&solid, offset);
                let needed = |(point, depth): (Vec3A, f32)| solid.exit(point, way, 0.0).min(2.0 * depth);
                offset += way * inside.into_iter().map(needed).fold(0.0, f32::max);
            }
        }
        offset
    }

    pub fn push_forearm_out(&mut self, mut offset: Vec3A, solids: &Solids, shape: &BodyShape) -> Vec3A {
        if self.forearm_clearance.covers(offset) {
            return offset;
        }
        let wrist = self.arm.wrist + offset;
        let (elbow, mut clearance, mut push) = (self.arm.elbow_for(wrist), f32::MAX, Vec3A::ZERO);
        for solid in solids.iter(shape) {
            for (share, margin) in FOREARM_PROBES.into_iter().zip(self.forearm_margins) {
                let point = self.shoulder + elbow.lerp(wrist, share);
                let gap = solid.distance(point) - margin;
                clearance = clearance.min(gap);
                if gap < 0.0 {
                    let way = self.way_out(&solid, offset);
                    // A point near the elbow moves less than the wrist does, but the way out may be far longer than the gap.
                    let distance = solid.exit(point, way, margin).min(-3.0 * gap) * (2.0 - share);
                    push = if distance > push.length() { way * distance } else { push };
                }
            }
        }
        offset = self.within_reach(offset + push);
        self.forearm_clearance = Clearance { around: offset, radius: 0.7 * clearance.max(0.0) };
        offset
    }

    /// An arm at full stretch can only swing, so its way out is bent to the side.
    fn way_out(&self, solid: &Solid, offset: Vec3A) -> Vec3A {
        let way = self.ways_out[usize::from(!solid.is_head)];
        let (outward, distance) = (self.arm.wrist + offset).normalize_and_length();
        let stretch = ramp(0.9, 1.0, distance / self.range.1);
        (way - outward * (stretch * way.dot(outward).max(0.0))).normalize_or(way)
    }
}
