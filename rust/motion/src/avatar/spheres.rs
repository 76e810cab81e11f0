//! Bounding spheres, and the parts of a body that have them.

use glam::Vec3A;

use crate::humanoid::HumanBone::{self, *};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    pub center: Vec3A,
    pub radius: f32,
}

impl Sphere {
    /// About the middle of their box, which moves smoothly as they do. `None` around nothing.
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
