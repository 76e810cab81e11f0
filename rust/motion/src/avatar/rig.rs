//! An avatar's skeleton, measured in the dancer's own axes whatever its rests, units and facing.

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::Skeleton;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side, straight_limbs};
use crate::math::arc;

/// A bone at rest, relative to its parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bone {
    pub name: String,
    pub parent: Option<usize>,
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Bone {
    pub fn rest(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation.normalize(), self.translation)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rig {
    pub joints: PerBone<Option<Joint>>,
    /// From the dancer's space to the space of the hips' parent.
    pub to_hips_parent: Affine3A,
    /// From the dancer's space to the skeleton's.
    pub to_skeleton: Affine3A,
}

/// A humanoid bone at rest, in the dancer's space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    /// Its index in the skeleton.
    pub index: usize,
    pub position: Vec3A,
    pub rotation: Quat,
    /// The rotation of its parent in the skeleton, which need not be a humanoid bone.
    pub parent_rotation: Quat,
    /// The nearest humanoid bone above it in the skeleton.
    pub humanoid_parent: Option<HumanBone>,
}

impl Rig {
    /// `to_avatar` transforms from the skeleton's space to that of the avatar's root, which is in metres.
    pub fn new(bones: &[Bone], humanoid: &PerBone<Option<usize>>, to_avatar: Affine3A) -> Result<Self, String> {
        Self::measure(bones, humanoid, to_avatar, true)
    }

    /// In an MMD model the upper body does not hang from the hips.
    pub fn of_mmd_model(skeleton: &Skeleton) -> Result<Self, String> {
        Self::measure(&skeleton.bones, &skeleton.humanoid, skeleton.to_avatar, false)
    }

    fn measure(
        bones: &[Bone],
        humanoid: &PerBone<Option<usize>>,
        to_avatar: Affine3A,
        hangs_from_hips: bool,
    ) -> Result<Self, String> {
        let mut indices = PerBone::from_fn(|bone| humanoid[bone].filter(|&index| index < bones.len()));
        // A bone that fills two roles keeps the first, or the one that is required.
        for bone in HumanBone::ALL.into_iter().rev().filter(|bone| !bone.is_required()) {
            if indices.iter().any(|(other, &index)| other != bone && index == indices[bone]) {
                indices[bone] = None;
            }
        }
        let missing = names(|bone| bone.is_required() && indices[bone].is_none());
        if !missing.is_empty() {
            return Err(format!("the rig is not humanoid: it lacks {missing}"));
        }

        let above = |index: usize| std::iter::successors(bones[index].parent, |&i| bones[i].parent).take(bones.len());
        let is_below_hips = |index: usize| above(index).any(|i| Some(i) == indices[Hips]);
        let astray = names(|bone| bone != Hips && bone.is_required() && !indices[bone].is_some_and(is_below_hips));
        if hangs_from_hips && !astray.is_empty() {
            return Err(format!("the rig is not humanoid: Hips does not carry {astray}"));
        }

        let parent_rest = |index: usize| above(index).fold(Affine3A::IDENTITY, |rest, i| bones[i].rest() * rest);
        let position = |index: usize| parent_rest(index).transform_point3a(bones[index].translation.into());
        let to_dancer = dancer_space(|bone| indices[bone].map_or(Vec3A::ZERO, position), to_avatar)
            .ok_or("the rig has no extent: its legs have no length, or stand in one place")?;
        let axes = to_dancer.to_scale_rotation_translation().1;

        let joints = PerBone::from_fn(|bone| {
            let index = indices[bone].filter(|_| bone != Jaw)?;
            let parent_rotation = axes * above(index).fold(Quat::IDENTITY, |rotation, i| bones[i].rotation * rotation);
            let role = |i: usize| HumanBone::ALL.into_iter().find(|&other| other != Jaw && indices[other] == Some(i));
            Some(Joint {
                index,
                position: to_dancer.transform_point3a(position(index)),
                rotation: (parent_rotation * bones[index].rotation).normalize(),
                parent_rotation: parent_rotation.normalize(),
                humanoid_parent: above(index).find_map(role),
            })
        });
        let to_skeleton = to_dancer.inverse();
        let to_hips_parent = indices[Hips].map_or(Affine3A::IDENTITY, parent_rest).inverse() * to_skeleton;
        let broken = names(|bone| joints[bone].is_some_and(|j| !(j.position.length() < 1e6 && j.rotation.is_finite())));
        if !broken.is_empty() || !to_hips_parent.is_finite() {
            return Err(format!("the rig has a rest pose with no scale, or that is not finite, at Hips or {broken}"));
        }
        Ok(Self { joints, to_hips_parent, to_skeleton })
    }

    pub fn has(&self, bone: HumanBone) -> bool {
        self.joints[bone].is_some()
    }

    /// A bone's rest position, or zero for an optional bone that the rig lacks.
    pub fn position(&self, bone: HumanBone) -> Vec3A {
        self.joints[bone].map_or(Vec3A::ZERO, |joint| joint.position)
    }

    /// The point between the eyes.
    pub fn eyes(&self) -> Vec3A {
        match self.has(LeftEye) && self.has(RightEye) {
            true => self.position(LeftEye).midpoint(self.position(RightEye)),
            false => self.position(Head) + Vec3A::Y * 0.08 * self.leg_length(),
        }
    }

    /// Each bone's rotation from its rest into an exact T-pose. Hands go with their arms, and feet stay flat.
    pub fn straight_stance(&self) -> PerBone<Quat> {
        let mut stance = PerBone::<Quat>::default();
        for (bone, end, direction) in straight_limbs() {
            let rotation = arc(stance[bone] * (self.position(end) - self.position(bone)), direction) * stance[bone];
            let is_carried = |other: &HumanBone| {
                other.is_within(bone) && !matches!(other, LeftFoot | LeftToes | RightFoot | RightToes)
            };
            for carried in HumanBone::ALL.into_iter().filter(is_carried) {
                stance[carried] = rotation;
            }
        }
        stance
    }

    /// The distance from hip joint to ankle, averaged over both sides.
    pub fn leg_length(&self) -> f32 {
        let length = |side| self.position(LeftUpperLeg.on(side)).distance(self.position(LeftFoot.on(side)));
        0.5 * (length(Side::Left) + length(Side::Right))
    }
}

fn names(is_listed: impl Fn(HumanBone) -> bool) -> String {
    HumanBone::ALL.into_iter().filter(|&bone| is_listed(bone)).map(HumanBone::name).collect::<Vec<_>>().join(", ")
}

/// From the skeleton's space to one in metres where the figure stands on the origin and faces +Z.
fn dancer_space(at: impl Fn(HumanBone) -> Vec3A, to_avatar: Affine3A) -> Option<Affine3A> {
    let metres = to_avatar.matrix3.determinant().abs().cbrt();
    let (hips, ankles) = (at(LeftUpperLeg).midpoint(at(RightUpperLeg)), at(LeftFoot).midpoint(at(RightFoot)));
    let from_avatar = to_avatar.inverse();

    // A figure is never quite symmetric, so a nearby axis of its file is a better guide than its joints.
    let nearest_axis = |measured: Vec3A, min_cosine: f32| {
        let axes = Vec3A::AXES.map(|axis| from_avatar.transform_vector3a(axis).normalize_or_zero()).into_iter();
        let mut both_ways = axes.chain(Vec3A::AXES).flat_map(|axis| [axis, -axis]);
        both_ways.find(|axis| axis.dot(measured) > min_cosine).unwrap_or(measured)
    };
    let up = nearest_axis((hips - ankles).try_normalize()?, 0.9);
    let across = at(LeftUpperLeg) - at(RightUpperLeg) + at(LeftUpperArm) - at(RightUpperArm);
    let left = nearest_axis(across.try_normalize()?, 0.98).reject_from(up).try_normalize()?;
    let turned = Affine3A::from_mat3((Mat3A::from_cols(left, up, left.cross(up)).transpose() * metres).into());

    // The avatar's origin is the floor between its feet, unless the figure stands somewhere else in it.
    let [origin, hips, ankles] = [from_avatar.translation, hips, ankles].map(|point| turned.transform_point3a(point));
    let leg = Some(hips.distance(ankles)).filter(|&leg| leg > 1e-4)?;
    let is_underfoot = (origin - hips).with_y(0.0).length() < 0.5 * leg && (origin.y - ankles.y).abs() < leg;
    let floor = if is_underfoot { origin } else { hips.with_y(ankles.y - 0.14 * leg) };
    Some(Affine3A::from_translation((-floor).into()) * turned)
}
