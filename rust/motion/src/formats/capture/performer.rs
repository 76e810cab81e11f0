//! Works out how a recording's skeleton would stand in a T-pose, which the file does not say.

use std::f32::consts::FRAC_PI_2;

use glam::{Mat3A, Quat, Vec3A};

use super::keys::Frame;
use super::{GlobalPose, HIGHEST_ANKLE, Joints, Recording, USUAL_ANKLE, percentile, samples};
use crate::clip;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::straight_limbs;
use crate::humanoid::{PerBone, Side};
use crate::math::arc;

pub struct Performer<'a> {
    recording: &'a dyn Recording,
    joints: Joints,
    /// From the file's space to the dancer's.
    world: Quat,
    /// Each joint's rotation in the T-pose.
    upright: PerBone<Quat>,
    /// The point between the hip joints, standing where the clip starts.
    home: Vec3A,
    leg: f32,
}

impl<'a> Performer<'a> {
    /// `joints` must have every required bone. `None` if the legs have no length.
    pub fn new(recording: &'a dyn Recording, joints: Joints) -> Option<Self> {
        let mut own =
            Self { recording, joints, world: Quat::IDENTITY, upright: PerBone::default(), home: Vec3A::ZERO, leg: 0.0 };
        let (samples, zero) = (samples(recording), recording.rest());
        let first = &samples[0];
        own.leg =
            own.span(first, LeftUpperLeg, LeftLowerLeg).length() + own.span(first, LeftLowerLeg, LeftFoot).length();
        if own.leg < 1e-6 {
            return None;
        }

        let up = samples.iter().map(|pose| own.span(pose, LeftFoot, Head)).sum::<Vec3A>().normalize_or_zero();
        if let Some(body) = own.standing_axes(&zero) {
            // If the keys stand the root upright, the motion is in different axes from the rest pose.
            own.world = if (body * up).y < 0.5 && up.y > 0.8 { Quat::IDENTITY } else { body };
            own.upright = PerBone::from_fn(|bone| body * own.rotation(&zero, bone));
            for (bone, _, direction) in straight_limbs() {
                own.aim(bone, direction, &zero);
            }
        } else {
            own.world = if up.z > 0.8 { Quat::from_rotation_x(-FRAC_PI_2) } else { Quat::IDENTITY };
            own.straighten(&samples);
        }

        let lower_ankle = |pose| {
            Side::BOTH.map(|side| (own.world * own.at(pose, LeftFoot.on(side))).y).into_iter().fold(f32::MAX, f32::min)
        };
        let ankle = percentile(samples.iter().map(lower_ankle).collect(), 0.1);
        let standing = Some(ankle).filter(|&height| height < HIGHEST_ANKLE * own.leg);
        own.home = (own.world * own.hips(first)).with_y(own.leg + standing.unwrap_or(USUAL_ANKLE * own.leg));
        Some(own)
    }

    pub fn frame(&self, frame: usize) -> Frame {
        let pose = self.recording.pose(frame);
        let mut rotations =
            PerBone::from_fn(|bone| Some(self.world * pose[self.joints[bone]?].0 * self.upright[bone].conjugate()));
        // Twist joints and position channels move a limb's end too.
        for (bone, end, direction) in straight_limbs() {
            rotations[bone] = rotations[bone]
                .map(|rotation| arc(rotation * direction, self.world * self.span(&pose, bone, end)) * rotation);
        }
        Frame {
            seconds: self.recording.seconds(frame),
            rotations,
            travel: ((self.world * self.hips(&pose) - self.home) / self.leg).into(),
            gaze: self.recording.gaze(frame),
        }
    }

    /// Where its joints are in the T-pose, in leg lengths.
    pub fn joints(&self) -> clip::Performer {
        let (pose, rotations) = (self.recording.pose(0), self.frame(0).rotations);
        let mut joints = PerBone::<Option<Vec3A>>::default();
        for bone in HumanBone::ALL.into_iter().filter(|&bone| self.joints[bone].is_some()) {
            let mut parents = std::iter::successors(bone.parent(), |bone| bone.parent());
            let parent = parents.find_map(|parent| Some((parent, joints[parent]?, rotations[parent]?)));
            joints[bone] = Some(parent.map_or(Vec3A::ZERO, |(parent, position, rotation)| {
                position + rotation.conjugate() * (self.world * self.span(&pose, parent, bone))
            }));
        }
        let hips = [LeftUpperLeg, RightUpperLeg].into_iter().filter_map(|bone| joints[bone]).sum::<Vec3A>() / 2.0;
        PerBone::from_fn(|bone| Some(((joints[bone]? - hips + Vec3A::Y * self.home.y) / self.leg).into()))
    }

    fn at(&self, pose: &GlobalPose, bone: HumanBone) -> Vec3A {
        self.joints[bone].map_or(Vec3A::ZERO, |joint| pose[joint].1)
    }

    fn rotation(&self, pose: &GlobalPose, bone: HumanBone) -> Quat {
        self.joints[bone].map_or(Quat::IDENTITY, |joint| pose[joint].0)
    }

    fn span(&self, pose: &GlobalPose, from: HumanBone, to: HumanBone) -> Vec3A {
        self.at(pose, to) - self.at(pose, from)
    }

    fn hips(&self, pose: &GlobalPose) -> Vec3A {
        self.at(pose, LeftUpperLeg).midpoint(self.at(pose, RightUpperLeg))
    }

    /// Where a bone points in its own axes: at the next bone of its chain, or else at its first child.
    fn pointing(&self, pose: &GlobalPose, bone: HumanBone) -> Vec3A {
        let chain = HumanBone::ALL[bone as usize + 1..].iter().take_while(|next| **next != Jaw && next.is_within(bone));
        let next = chain.filter(|next| !next.is_finger()).find_map(|&next| self.joints[next]);
        let child = || self.recording.first_child(self.joints[bone]?);
        let span = next.or_else(child).map_or(Vec3A::ZERO, |end| pose[end].1 - self.at(pose, bone));
        (self.rotation(pose, bone).conjugate() * span).normalize_or_zero()
    }

    /// The rotation that stands the figure up facing +Z, if this pose looks like a standing figure at all.
    fn standing_axes(&self, pose: &GlobalPose) -> Option<Quat> {
        let span = |from, to| self.span(pose, from, to).normalize_or_zero();
        let (up, left) = (span(Hips, Head), span(RightUpperLeg, LeftUpperLeg));
        let stands = Side::BOTH.iter().all(|&side| span(LeftFoot.on(side), LeftUpperLeg.on(side)).dot(up) > 0.7);
        let snapped = |measured: Vec3A| {
            Vec3A::AXES.into_iter().flat_map(|axis| [axis, -axis]).find(|axis| axis.dot(measured) > 0.9)
        };
        (stands && span(RightUpperArm, LeftUpperArm).dot(left) > 0.7)
            .then(|| axes(snapped(up).unwrap_or(up), snapped(left).unwrap_or(left)))
    }

    fn swing(&mut self, bone: HumanBone, rotation: Quat) {
        for carried in HumanBone::ALL.into_iter().filter(|other| other.is_within(bone)) {
            self.upright[carried] = rotation * self.upright[carried];
        }
    }

    fn aim(&mut self, bone: HumanBone, direction: Vec3A, pose: &GlobalPose) {
        self.swing(bone, arc(self.upright[bone] * self.pointing(pose, bone), direction));
    }

    /// Rotates a bone about `axis` until `own`, a vector in the bone's own axes, points as near to `wanted` as it can.
    fn twist(&mut self, bone: HumanBone, axis: Vec3A, own: Vec3A, wanted: Vec3A) {
        let own = (self.upright[bone] * own).reject_from_normalized(axis);
        self.swing(bone, Quat::from_axis_angle(axis.into(), own.cross(wanted).dot(axis).atan2(own.dot(wanted))));
    }

    /// Derives the T-pose by straightening the first frame. This is for files whose offsets all lie along their bones'
    /// own axes, as Bandai Namco's do.
    fn straighten(&mut self, samples: &[GlobalPose]) {
        let first = &samples[0];
        let body = axes(self.at(first, Spine) - self.hips(first), self.span(first, RightUpperLeg, LeftUpperLeg));
        let has = self.joints.clone();
        for bone in HumanBone::ALL.into_iter().filter(|&bone| has[bone].is_some()) {
            let parent =
                std::iter::successors(bone.parent(), |bone| bone.parent()).find(|&bone| self.joints[bone].is_some());
            let is_in_line = |&parent: &HumanBone| {
                parent != Hips && self.pointing(first, parent).dot(self.pointing(first, bone)) > 0.95
            };
            let own = body * self.rotation(first, bone);
            self.upright[bone] = match (parent.filter(is_in_line), parent) {
                (Some(parent), _) => self.upright[parent],
                (None, Some(parent)) => self.upright[parent] * (body * self.rotation(first, parent)).conjugate() * own,
                (None, None) => own,
            };
        }

        let trunk: Vec<_> =
            [Spine, Chest, UpperChest, Neck, Head].into_iter().filter(|&bone| has[bone].is_some()).collect();
        for &bone in trunk.iter() {
            self.aim(bone, Vec3A::Y, first);
        }
        let chest = trunk.into_iter().rfind(|&bone| bone < Neck).unwrap_or(Spine);
        let [left, right] = Side::BOTH.map(|side| [LeftShoulder, LeftUpperArm].map(|bone| bone.on(side)));
        let across = [0, 1]
            .map(|bone| self.span(first, right[bone], left[bone]))
            .into_iter()
            .find(|span| span.length() > 0.02 * self.leg);
        self.twist(chest, Vec3A::Y, self.rotation(first, chest).conjugate() * across.unwrap_or_default(), Vec3A::X);

        for side in Side::BOTH.into_iter().filter(|&side| has[LeftShoulder.on(side)].is_some()) {
            self.aim(LeftShoulder.on(side), Vec3A::X * side.sign(), first);
        }
        for (bone, end, direction) in straight_limbs() {
            self.aim(bone, direction, first);
            // Elbows bend forward and knees back, which gives away how the limb above them is twisted.
            if matches!(bone, LeftUpperArm | RightUpperArm | LeftUpperLeg | RightUpperLeg) {
                let hinge = |pose: &GlobalPose| {
                    let lower =
                        self.rotation(pose, bone).conjugate() * (self.rotation(pose, end) * self.pointing(pose, end));
                    self.pointing(pose, bone).cross(lower)
                };
                let hinge = samples.iter().map(hinge).sum::<Vec3A>() / samples.len() as f32;
                let bending = if direction.y < 0.0 { Vec3A::NEG_Z } else { Vec3A::Z };
                if hinge.length() > 0.02 {
                    self.twist(bone, direction, hinge, direction.cross(bending));
                }
            }
        }
        for side in Side::BOTH {
            self.level_foot(side, samples);
        }
    }

    /// A foot is taken to be flat when its ankle is lowest.
    fn level_foot(&mut self, side: Side, samples: &[GlobalPose]) {
        let foot = LeftFoot.on(side);
        let height = |pose: &&GlobalPose| (self.world * self.at(pose, foot)).y;
        let Some(flat) = samples.iter().min_by(|a, b| height(a).total_cmp(&height(b))) else { return };
        for bone in [foot, LeftToes.on(side)] {
            self.upright[bone] = self.world * self.rotation(flat, bone);
        }
        self.twist(foot, Vec3A::Y, self.pointing(flat, foot), Vec3A::Z);
    }
}

/// The rotation that takes `up` to +Y, and `left` as near to +X as it can.
fn axes(up: Vec3A, left: Vec3A) -> Quat {
    let up = up.normalize_or(Vec3A::Y);
    let left = left.reject_from_normalized(up).normalize_or(up.any_orthonormal_vector());
    Quat::from_mat3a(&Mat3A::from_cols(left, up, left.cross(up))).conjugate()
}
