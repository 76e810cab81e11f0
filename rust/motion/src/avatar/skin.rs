//! Measures the parts of a body from the vertices of its skin.

use glam::{Affine3A, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::hull::extreme_points;
use super::{Rig, Skeleton};
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};

/// Fewer vertices than this are a buckle or a stray weight, and not a body part.
const MIN_VERTICES: usize = 8;
/// A vertex counts if it is at most this much further out than nine tenths of its part's are. That leaves out horns,
/// tails and ribbons.
const OUTLIER_RATIO: f32 = 1.15;

/// The outermost vertices of the body part that a bone carries, in that bone's space.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoneHull {
    pub bone: usize,
    pub points: Vec<Vec3>,
}

/// The part that a humanoid bone's vertices belong to, if it is one that is measured.
fn part_of(bone: HumanBone) -> Option<HumanBone> {
    if matches!(bone, Hips | Spine | Chest | UpperChest | Head) {
        return Some(bone);
    }
    Side::BOTH.into_iter().find_map(|side| {
        if bone == LeftToes.on(side) {
            return Some(LeftFoot.on(side));
        }
        let limbs = [LeftLowerArm, LeftHand, LeftUpperLeg, LeftLowerLeg, LeftFoot];
        limbs.into_iter().map(|limb| limb.on(side)).find(|&limb| limb == bone)
    })
}

/// From a bone's space to the dancer's, at rest.
pub(super) fn to_dancer(skeleton: &Skeleton, rig: &Rig, bone: usize) -> Affine3A {
    rig.to_skeleton.inverse() * skeleton.global_rest(bone)
}

/// `vertices` has each vertex with the bone that moves it most, in that bone's space. Those of bones that `sways`
/// accepts, such as hair and skirts, are left out.
pub fn fit_hulls(
    skeleton: &Skeleton,
    rig: &Rig,
    sways: impl Fn(usize) -> bool,
    vertices: &[(usize, Vec3A)],
) -> Vec<BoneHull> {
    let mut roles = vec![None; skeleton.bones.len()];
    let mut is_in_chain = vec![false; skeleton.bones.len()];
    for (role, joint) in rig.joints.iter() {
        let Some(joint) = joint else { continue };
        roles[joint.index] = Some(role);
        for bone in skeleton.lineage(joint.index) {
            is_in_chain[bone] = true;
        }
    }
    let carrier = |bone: usize| {
        let role = skeleton.lineage(bone).take_while(|&bone| !sways(bone)).find_map(|bone| roles[bone])?;
        Some((part_of(role)?, to_dancer(skeleton, rig, bone)))
    };
    let carriers: Vec<_> = (0..skeleton.bones.len()).map(carrier).collect();

    // A bone that branches off the humanoid may hold a ponytail, or it may hold the limb's whole skin.
    let (mut own, mut branching) = (PerBone::<Vec<Vec3A>>::default(), PerBone::<Vec<Vec3A>>::default());
    for &(bone, vertex) in vertices {
        let Some(Some((part, to_dancer))) = carriers.get(bone) else { continue };
        let point = to_dancer.transform_point3a(vertex);
        if point.length() < 1e6 {
            let is_own = is_in_chain[bone] || matches!(part, LeftFoot | RightFoot);
            (if is_own { &mut own } else { &mut branching })[*part].push(point);
        }
    }

    let mut hulls = Vec::new();
    for (part, joint) in rig.joints.iter() {
        let mut points = std::mem::take(&mut own[part]);
        if points.len() < MIN_VERTICES {
            points.append(&mut branching[part]);
        }
        let Some(joint) = joint.filter(|_| points.len() >= MIN_VERTICES) else { continue };
        // A stiletto is an outlier too, and the avatar stands on it.
        if !matches!(part, LeftFoot | RightFoot) {
            drop_outliers(&mut points);
        }
        let to_bone = to_dancer(skeleton, rig, joint.index).inverse();
        let points = extreme_points(&points).into_iter().map(|point| to_bone.transform_point3a(point).into());
        hulls.push(BoneHull { bone: joint.index, points: points.filter(|point: &Vec3| point.is_finite()).collect() });
    }
    hulls
}

fn drop_outliers(points: &mut Vec<Vec3A>) {
    // Seams repeat vertices, which would count twice.
    let bits = |point: &Vec3A| point.to_array().map(f32::to_bits);
    points.sort_unstable_by_key(bits);
    points.dedup();

    let count = points.len() as f32;
    let median = Vec3A::from_array([0, 1, 2].map(|axis| percentile(points.iter().map(|point| point[axis]), 0.5)));
    let mean = points.iter().sum::<Vec3A>() / count;
    let variance = points.iter().map(|&point| (point - mean) * (point - mean)).sum::<Vec3A>() / count;
    let deviation = variance.map(f32::sqrt) + 1e-6;
    let spread = |point: &Vec3A| ((*point - median) / deviation).length();
    let limit = OUTLIER_RATIO * percentile(points.iter().map(spread), 0.9);
    points.retain(|point| spread(point) <= limit);
}

fn percentile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    let mut values: Vec<_> = values.collect();
    let index = (values.len() as f32 * share) as usize;
    *values.select_nth_unstable_by(index, f32::total_cmp).1
}
