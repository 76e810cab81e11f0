//! Reads a recording from its own T-pose, and repairs a rest whose height does not agree with the keys.

use glam::{Vec3, Vec3A};

use super::keys::Frame;
use super::{GlobalPose, HIGHEST_ANKLE, Joints, Recording, USUAL_ANKLE, percentile, samples};
use crate::clip::Performer;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::PerBone;

/// In leg lengths. An ankle that rests lower than this is under the floor.
const LOWEST_ANKLE: f32 = -0.05;
/// The cosine of 20°. A T-pose's limbs are nearer than that to their axes, and an A-pose's arms are not.
const ALIGNED: f32 = 0.94;

pub struct TPose<'a> {
    recording: &'a dyn Recording,
    joints: Joints,
    rest: GlobalPose,
    leg: f32,
    /// The floor under the rest pose.
    floor: f32,
    /// Where the point between the hip joints is in the keys when the performer stands.
    home: Vec3A,
    /// Brings the hips' keys into the rest's unit.
    key_scale: f32,
    /// What is wrong with the file and could not be repaired.
    pub fault: Option<&'static str>,
}

impl<'a> TPose<'a> {
    pub fn new(recording: &'a dyn Recording, joints: Joints) -> Self {
        let rest = recording.rest();
        let mut own =
            Self { recording, joints, rest, leg: 0.0, floor: 0.0, home: Vec3A::ZERO, key_scale: 1.0, fault: None };
        own.home = own.hips(&own.rest).unwrap_or_default();
        match own.span(LeftUpperLeg, LeftFoot).map(Vec3A::length) {
            None => own.leg = 0.9 * own.home.y,
            Some(..1e-6) => own.fault = Some("its rest pose has legs of no length, so the body does not travel"),
            Some(leg) => {
                own.leg = leg;
                own.find_floor();
            }
        }
        own
    }

    /// Whether the rest stands with its arms out and faces +Z, as far as it has bones to tell by.
    pub fn is_upright(&self) -> bool {
        let limbs = [
            (LeftUpperArm, LeftHand, Vec3A::X),
            (RightUpperArm, RightHand, Vec3A::NEG_X),
            (LeftUpperLeg, LeftFoot, Vec3A::NEG_Y),
            (RightUpperLeg, RightFoot, Vec3A::NEG_Y),
        ];
        limbs.into_iter().all(|(from, to, axis)| {
            self.span(from, to).and_then(Vec3A::try_normalize).is_none_or(|limb| limb.dot(axis) > ALIGNED)
        })
    }

    pub fn frame(&self, frame: usize) -> Frame {
        let pose = self.recording.pose(frame);
        let rotation = |joint: usize| pose[joint].0 * self.rest[joint].0.conjugate();
        let hips = self.hips(&pose).filter(|_| self.leg > 1e-6).map(|hips| hips + self.unit_correction(&pose));
        Frame {
            seconds: self.recording.seconds(frame),
            rotations: PerBone::from_fn(|bone| self.joints[bone].map(rotation)),
            travel: hips.map_or(Vec3::ZERO, |hips| ((hips - self.home) / self.leg).into()),
            gaze: self.recording.gaze(frame),
        }
    }

    pub fn joints(&self) -> Performer {
        let origin = self.home.with_y(self.floor);
        PerBone::from_fn(|bone| Some(((self.at(&self.rest, bone)? - origin) / self.leg).into()))
    }

    fn find_floor(&mut self) {
        let samples = samples(self.recording);
        let Some(rest_ankle) = self.lower_ankle(&self.rest).filter(|_| !samples.is_empty()) else { return };
        let leg = self.leg;
        let is_on_floor = |height: f32| (LOWEST_ANKLE..HIGHEST_ANKLE).contains(&(height / leg));
        if is_on_floor(rest_ankle) {
            // Converters often change the unit of the rest or of the keys, and not of both.
            let heights = samples.iter().filter_map(|pose| self.hips(pose)).map(|hips| hips.y).collect();
            let scale = match percentile(heights, 0.5) / self.home.y {
                30.0..300.0 => 0.01,
                _ => self.scale_of_small_keys(&samples),
            };
            self.key_scale = scale;
        }
        let keyed_ankle = |pose| Some(self.lower_ankle(pose)? + self.unit_correction(pose).y);
        let ankles: Vec<_> = samples.iter().filter_map(keyed_ankle).collect();
        if !is_on_floor(rest_ankle) {
            let standing = percentile(ankles, 0.1);
            self.floor = rest_ankle - if is_on_floor(standing) { standing } else { USUAL_ANKLE * leg };
            self.home.y += standing - rest_ankle;
        } else if percentile(ankles, 1.0) < -HIGHEST_ANKLE * leg {
            self.fault = Some("its keys keep the feet under the floor that its rest pose stands on");
        }
    }

    /// 100 if the hips' keys are in metres while the rest is in centimetres, and otherwise 1.
    fn scale_of_small_keys(&self, samples: &[GlobalPose]) -> f32 {
        let height = |pose| self.at(pose, Hips).map_or(0.0, |hips| hips.y);
        let ratio = percentile(samples.iter().map(height).collect(), 0.5) / height(&self.rest);
        if self.leg > 10.0 && (0.003..0.03).contains(&ratio) { 100.0 } else { 1.0 }
    }

    fn unit_correction(&self, pose: &GlobalPose) -> Vec3A {
        self.at(pose, Hips).unwrap_or_default() * (self.key_scale - 1.0)
    }

    fn at(&self, pose: &GlobalPose, bone: HumanBone) -> Option<Vec3A> {
        Some(pose[self.joints[bone]?].1)
    }

    fn span(&self, from: HumanBone, to: HumanBone) -> Option<Vec3A> {
        Some(self.at(&self.rest, to)? - self.at(&self.rest, from)?)
    }

    fn hips(&self, pose: &GlobalPose) -> Option<Vec3A> {
        let joints = self.at(pose, LeftUpperLeg).zip(self.at(pose, RightUpperLeg));
        joints.map(|(left, right)| left.midpoint(right)).or(self.at(pose, Hips))
    }

    fn lower_ankle(&self, pose: &GlobalPose) -> Option<f32> {
        Some(self.at(pose, LeftFoot)?.y.min(self.at(pose, RightFoot)?.y))
    }
}
