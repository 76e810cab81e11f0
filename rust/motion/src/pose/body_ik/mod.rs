//! Full-body IK from a tracked head and two hands.

mod steps;

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use glam::{Mat3A, Quat, Vec3A};

use super::body::Body;
use crate::avatar::Rig;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};
use crate::math::arc;
use crate::pose::trackers::{Tracker, Trackers};
use steps::{Footprint, Steps};

/// The body's heading follows the head's at this rate, and never lags by more than `MAX_HEAD_YAW` radians.
const FOLLOWING_PER_SECOND: f32 = 1.5;
const MAX_HEAD_YAW: f32 = 0.9;
/// Each bone's share of a crouch's lean, and of the head's own rotation.
const TRUNK: [(HumanBone, f32, f32); 6] = [
    (Hips, 0.5, 0.0),
    (Spine, 0.9, 0.08),
    (Chest, 1.0, 0.16),
    (UpperChest, 1.0, 0.22),
    (Neck, 1.0, 0.6),
    (Head, 1.0, 1.0),
];

pub struct BodyIk {
    rig: Arc<Rig>,
    t_pose: PerBone<Quat>,
    /// Whether the avatar keeps its own position and facing, wherever the person walks and turns.
    in_place: bool,
    trackers: Option<Trackers>,
    heading: Option<f32>,
    steps: Option<Steps>,
}

impl BodyIk {
    pub fn new(rig: Arc<Rig>, in_place: bool) -> Self {
        Self { t_pose: rig.straight_stance(), rig, in_place, trackers: None, heading: None, steps: None }
    }

    /// Sets the trackers, scaled from the person's eye height to the avatar's so that both stand upright together.
    pub fn follow(&mut self, trackers: &Trackers, eye_height: f32) {
        self.trackers = Some(trackers.scaled(self.rig.eyes().y / eye_height));
    }

    pub fn solve(&mut self, delta: f32) -> Body {
        let standing = Tracker { position: self.rig.eyes(), rotation: Quat::from_rotation_y(PI) };
        let trackers = self.trackers.unwrap_or(Trackers { head: standing, hands: [None; 2] });
        let head = trackers.head.rotation * Quat::from_rotation_y(PI);
        let heading = self.face_towards(head, delta);
        let facing = Quat::from_rotation_y(heading);

        let mut body = Body::default();
        self.pose_trunk(&mut body, trackers.head.position, head, facing);
        for side in Side::BOTH {
            self.pose_arm(&mut body, side, trackers.hands[side as usize], facing);
        }
        self.pose_legs(&mut body, heading, delta);
        if self.in_place {
            body.rotations = PerBone::from_fn(|bone| facing.conjugate() * body.rotations[bone]);
            body.waist = self.rig.position(Spine).with_y(body.waist.y);
        }
        body
    }

    fn face_towards(&mut self, head: Quat, delta: f32) -> f32 {
        // When the head looks straight down, its up vector gives the heading.
        let (forward, up) = (head * Vec3A::Z, head * Vec3A::Y);
        let way = forward * up.y.abs() - up * forward.y;
        let wanted = way.x.atan2(way.z);
        let behind = shortest(wanted - self.heading.unwrap_or(wanted)) * (-FOLLOWING_PER_SECOND * delta).exp();
        *self.heading.insert(wanted - behind.clamp(-MAX_HEAD_YAW, MAX_HEAD_YAW))
    }

    fn pose_trunk(&self, body: &mut Body, eyes: Vec3A, head: Quat, facing: Quat) {
        let lean = (1.2 * (self.rig.eyes().y - eyes.y) / self.rig.leg_length()).clamp(0.0, 0.9);
        for (bone, of_lean, of_head) in TRUNK {
            body.rotations[bone] = (facing * Quat::from_rotation_x(lean * of_lean)).slerp(head, of_head);
        }
        (body.rotations[LeftEye], body.rotations[RightEye]) = (head, head);
        body.waist = eyes - head * (self.rig.eyes() - self.rig.position(Head)) - body.joint(&self.rig, Head);
    }

    fn pose_arm(&self, body: &mut Body, side: Side, tracker: Option<Tracker>, facing: Quat) {
        let [shoulder, upper, lower, hand] =
            [LeftShoulder, LeftUpperArm, LeftLowerArm, LeftHand].map(|bone| bone.on(side));
        let (rig, out, chest) = (&*self.rig, Vec3A::X * side.sign(), body.rotations[UpperChest]);
        let length =
            rig.position(upper).distance(rig.position(lower)) + rig.position(lower).distance(rig.position(hand));
        body.rotations[shoulder] = chest;
        if let Some(tracker) = tracker {
            // The shoulder goes with a long reach forward or up.
            let reach = chest.conjugate() * (tracker.position - body.joint(rig, upper)) / length;
            let effort = (2.5 * (reach.length() - 0.7)).clamp(0.0, 1.0);
            body.rotations[shoulder] =
                chest * arc(out, out + Vec3A::new(0.0, reach.y.max(0.0), reach.z).clamp_length_max(1.0) * 0.3 * effort);
        }

        let hanging = || body.joint(rig, upper) + facing * (0.25 * out + Vec3A::new(0.0, -0.94, 0.1)) * length;
        let wrist = tracker.map_or_else(hanging, |tracker| tracker.position);
        // The elbow hangs under an arm that reaches forward, and its pole swings with the arm. A fixed pole would flip
        // the elbow when the hand is near the face.
        let swing = arc(0.4 * out + Vec3A::Z, chest.conjugate() * (wrist - body.joint(rig, upper)));
        self.reach(body, [upper, lower, hand], wrist, chest * swing * (0.5 * out - Vec3A::Y), Vec3A::NEG_Z);
        let held =
            |tracker: Tracker| tracker.rotation * frame(Vec3A::NEG_Z, Vec3A::Y) * frame(out, Vec3A::Z).conjugate();
        let from_t_pose = tracker.map_or(body.rotations[lower] * self.t_pose[hand].conjugate(), held);

        // The forearm takes part of the hand's twist, which would otherwise distort the wrist.
        let axis = (body.rotations[lower] * (rig.position(hand) - rig.position(lower))).normalize_or_zero();
        let twist = from_t_pose * self.t_pose[hand] * body.rotations[lower].conjugate();
        let angle = shortest(2.0 * Vec3A::from(twist.xyz()).dot(axis).atan2(twist.w));
        body.rotations[lower] = Quat::from_scaled_axis((axis * angle.sin() * 0.8).into()) * body.rotations[lower];

        for (index, bone) in HumanBone::ALL[hand as usize..][..16].iter().enumerate() {
            let curl = if index < 4 { 0.0 } else { 0.25 * ((index - 1) % 3 + 1) as f32 };
            body.rotations[*bone] = from_t_pose * Quat::from_rotation_z(-side.sign() * curl) * self.t_pose[*bone];
        }
    }

    fn pose_legs(&mut self, body: &mut Body, heading: f32, delta: f32) {
        let (rig, facing) = (&*self.rig, Quat::from_rotation_y(heading));
        // The feet stay under the body's weight, between the hips and the head.
        let weight = body.waist.lerp(body.joint(rig, Head), 0.4).with_y(0.0);
        let rest = rig.position(Spine).lerp(rig.position(Head), 0.4).with_y(0.0);
        let homes = Side::BOTH
            .map(|side| Footprint { ankle: weight + facing * (rig.position(LeftFoot.on(side)) - rest), heading });
        let feet = self.steps.get_or_insert_with(|| Steps::new(homes, rig.leg_length())).advance(homes, delta);
        for (side, foot) in Side::BOTH.into_iter().zip(feet) {
            let [thigh, shin, ankle, toes] = [LeftUpperLeg, LeftLowerLeg, LeftFoot, LeftToes].map(|bone| bone.on(side));
            let rotation = Quat::from_rotation_y(foot.heading);
            self.reach(
                body,
                [thigh, shin, ankle],
                foot.ankle,
                rotation * Vec3A::new(0.2 * side.sign(), 0.3, 1.0),
                Vec3A::Z,
            );
            (body.rotations[ankle], body.rotations[toes]) = (rotation, rotation);
        }
    }

    /// Two-bone IK. The middle joint goes towards `pole`, which at rest is `rest_pole`.
    fn reach(
        &self,
        body: &mut Body,
        [upper, lower, end]: [HumanBone; 3],
        target: Vec3A,
        pole: Vec3A,
        rest_pole: Vec3A,
    ) {
        let rests = [(upper, lower), (lower, end)].map(|(from, to)| self.rig.position(to) - self.rig.position(from));
        let [first, second] = rests.map(Vec3A::length);
        let span = target - body.joint(&self.rig, upper);
        let (axis, distance) =
            (span.normalize_or(Vec3A::NEG_Y), span.length().min(first + second).max((first - second).abs() + 1e-4));
        let aside = pole.reject_from_normalized(axis).normalize_or(axis.any_orthonormal_vector());
        let along = (first * first - second * second + distance * distance) / (2.0 * distance);
        let middle = axis * along + aside * (first * first - along * along).max(0.0).sqrt();
        for (bone, rest, posed) in [(upper, rests[0], middle), (lower, rests[1], axis * distance - middle)] {
            body.rotations[bone] = frame(posed, axis.cross(aside)) * frame(rest, rest.cross(rest_pole)).conjugate();
        }
    }
}

/// The rotation that takes X to the first direction, and Y as near to the second as it can.
fn frame(first: Vec3A, second: Vec3A) -> Quat {
    let x = first.normalize_or(Vec3A::X);
    let y = second.reject_from_normalized(x).normalize_or(x.any_orthonormal_vector());
    Quat::from_mat3a(&Mat3A::from_cols(x, y, x.cross(y))).normalize()
}

fn shortest(angle: f32) -> f32 {
    (angle + PI).rem_euclid(TAU) - PI
}
