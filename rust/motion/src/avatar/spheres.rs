//! Bounding spheres, and the parts of a body that have them.

use glam::{Affine3A, Vec3A};

use super::AvatarAsset;
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::PerBone;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    pub center: Vec3A,
    pub radius: f32,
}

impl Sphere {
    /// A sphere around all the given ones, or `None` if there are none. It is centred on their bounding box, so it
    /// moves smoothly as they do.
    pub fn around(spheres: impl Iterator<Item = Self> + Clone) -> Option<Self> {
        let boxes = spheres.clone().map(|sphere| (sphere.center - sphere.radius, sphere.center + sphere.radius));
        let (low, high) = boxes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let center = low.midpoint(high);
        Some(Self {
            center,
            radius: spheres.map(|sphere| sphere.center.distance(center) + sphere.radius).fold(0.0, f32::max),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BodyPart {
    Body,
    Upper,
    Middle,
    Lower,
    Bone(HumanBone),
}

impl BodyPart {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Body, Self::Upper, Self::Middle, Self::Lower].into_iter().chain(HumanBone::ALL.map(Self::Bone))
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|part| part.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Body => "Body",
            Self::Upper => "Upper",
            Self::Middle => "Middle",
            Self::Lower => "Lower",
            Self::Bone(bone) => bone.name(),
        }
    }

    pub fn has(self, bone: HumanBone) -> bool {
        match self {
            Self::Body => true,
            Self::Upper => bone.is_within(Chest),
            Self::Middle => matches!(bone, Hips | Spine | LeftUpperLeg | RightUpperLeg),
            Self::Lower => bone.is_within(LeftLowerLeg) || bone.is_within(RightLowerLeg),
            Self::Bone(own) => own == bone,
        }
    }
}

/// A sphere around the vertices that a humanoid bone moves, in that bone's space.
#[derive(Clone, Copy, Debug)]
pub struct BoneSphere {
    pub role: HumanBone,
    pub bone: usize,
    pub sphere: Sphere,
}

/// Fits a sphere to each humanoid bone's vertices, leaving out those that springs move, such as hair and skirts.
/// `vertices` has each vertex with the bone that moves it most, in that bone's space.
pub fn fit_spheres(asset: &AvatarAsset, vertices: &[(usize, Vec3A)]) -> Vec<BoneSphere> {
    if !asset.is_humanoid() {
        return Vec::new();
    }
    let (skeleton, joints) = (&asset.description().skeleton, &asset.rig().joints);
    let carrier_of = |bone: usize| -> Option<(HumanBone, Affine3A)> {
        for ancestor in skeleton.lineage(bone).take_while(|&bone| !asset.sways(bone)) {
            if let Some((role, _)) = joints.iter().find(|(_, joint)| joint.is_some_and(|joint| joint.index == ancestor))
            {
                return Some((role, skeleton.global_rest(ancestor).inverse() * skeleton.global_rest(bone)));
            }
        }
        None
    };
    let carriers: Vec<_> = (0..skeleton.bones.len()).map(carrier_of).collect();

    let mut points = PerBone::<Vec<Vec3A>>::default();
    for &(bone, vertex) in vertices.iter().filter(|(_, vertex)| vertex.is_finite()) {
        if let Some(Some((role, to_carrier))) = carriers.get(bone) {
            points[*role].push(to_carrier.transform_point3a(vertex));
        }
    }
    let fit = |(role, points): (HumanBone, &Vec<Vec3A>)| {
        let sphere = Sphere::around(points.iter().map(|&center| Sphere { center, radius: 0.0 }))?;
        Some(BoneSphere { role, bone: joints[role]?.index, sphere })
    };
    points.iter().filter_map(fit).collect()
}
