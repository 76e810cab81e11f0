//! The bones of Godot's `SkeletonProfileHumanoid`, which are also VRM's.

mod names;

use std::ops::{Index, IndexMut};

use glam::Vec3A;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use names::recognise;

macro_rules! human_bones {
    ($($bone:ident,)*) => {
        /// Parents come before their children, and the right side's bones are in the same order as the left's.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum HumanBone { $($bone,)* }

        impl HumanBone {
            pub const ALL: [Self; Self::COUNT] = [$(Self::$bone,)*];
            const NAMES: [&str; Self::COUNT] = [$(stringify!($bone),)*];
        }
    };
}

human_bones! {
    Hips, Spine, Chest, UpperChest, Neck, Head, Jaw, LeftEye, LeftShoulder, LeftUpperArm, LeftLowerArm, LeftHand,
    LeftThumbMetacarpal, LeftThumbProximal, LeftThumbDistal, LeftIndexProximal, LeftIndexIntermediate,
    LeftIndexDistal, LeftMiddleProximal, LeftMiddleIntermediate, LeftMiddleDistal, LeftRingProximal,
    LeftRingIntermediate, LeftRingDistal, LeftLittleProximal, LeftLittleIntermediate, LeftLittleDistal,
    LeftUpperLeg, LeftLowerLeg, LeftFoot, LeftToes, RightEye, RightShoulder, RightUpperArm, RightLowerArm,
    RightHand, RightThumbMetacarpal, RightThumbProximal, RightThumbDistal, RightIndexProximal,
    RightIndexIntermediate, RightIndexDistal, RightMiddleProximal, RightMiddleIntermediate, RightMiddleDistal,
    RightRingProximal, RightRingIntermediate, RightRingDistal, RightLittleProximal, RightLittleIntermediate,
    RightLittleDistal, RightUpperLeg, RightLowerLeg, RightFoot, RightToes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The sign of X on this side.
    pub const fn sign(self) -> f32 {
        match self {
            Self::Left => 1.0,
            Self::Right => -1.0,
        }
    }
}

impl HumanBone {
    pub const COUNT: usize = 55;
    const PER_SIDE: usize = Self::RightEye as usize - Self::LeftEye as usize;

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// Finds a bone by Godot's or VRM 1.0's name, ignoring case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|bone| bone.name().eq_ignore_ascii_case(name))
    }

    /// Finds a bone by Unity's or VRM 0.x's name, ignoring case. Their proximal and intermediate thumb joints are VRM
    /// 1.0's metacarpal and proximal.
    pub fn from_unity_name(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "leftthumbproximal" => Some(Self::LeftThumbMetacarpal),
            "leftthumbintermediate" => Some(Self::LeftThumbProximal),
            "rightthumbproximal" => Some(Self::RightThumbMetacarpal),
            "rightthumbintermediate" => Some(Self::RightThumbProximal),
            _ => Self::from_name(name),
        }
    }

    /// A left bone's counterpart on the given side.
    #[inline]
    pub const fn on(self, side: Side) -> Self {
        Self::ALL[self as usize + side as usize * Self::PER_SIDE]
    }

    /// The same bone on the other side.
    pub fn mirrored(self) -> Self {
        match self.as_left() {
            (left, Side::Left) if left >= Self::LeftEye => left.on(Side::Right),
            (left, _) => left,
        }
    }

    const fn as_left(self) -> (Self, Side) {
        match (self as usize) < Self::RightEye as usize {
            true => (self, Side::Left),
            false => (Self::ALL[self as usize - Self::PER_SIDE], Side::Right),
        }
    }

    /// The parent in a rig that has every bone.
    #[inline]
    pub fn parent(self) -> Option<Self> {
        const PARENTS: [Option<HumanBone>; HumanBone::COUNT] = {
            let (mut parents, mut index) = ([None; HumanBone::COUNT], 0);
            while index < HumanBone::COUNT {
                parents[index] = HumanBone::ALL[index].find_parent();
                index += 1;
            }
            parents
        };
        PARENTS[self as usize]
    }

    const fn find_parent(self) -> Option<Self> {
        use HumanBone::*;
        let (left, side) = self.as_left();
        Some(match left {
            Hips => return None,
            LeftUpperLeg => Hips,
            LeftEye => Head,
            LeftShoulder => UpperChest,
            LeftIndexProximal | LeftMiddleProximal | LeftRingProximal | LeftLittleProximal => LeftHand.on(side),
            _ => Self::ALL[self as usize - 1],
        })
    }

    /// Whether this bone is `other` or one of its descendants.
    pub fn is_within(self, other: Self) -> bool {
        std::iter::successors(Some(self), |bone| bone.parent()).any(|bone| bone == other)
    }

    pub fn is_finger(self) -> bool {
        (Self::LeftThumbMetacarpal..=Self::LeftLittleDistal).contains(&self.as_left().0)
    }

    /// Whether VRM 1.0 requires every avatar to have this bone.
    pub fn is_required(self) -> bool {
        use HumanBone::*;
        matches!(
            self.as_left().0,
            Hips | Spine | Head | LeftUpperArm | LeftLowerArm | LeftHand | LeftUpperLeg | LeftLowerLeg | LeftFoot
        )
    }
}

/// One value for each humanoid bone.
#[derive(Clone, Debug, PartialEq)]
pub struct PerBone<T>([T; HumanBone::COUNT]);

impl<T> PerBone<T> {
    pub fn splat(value: T) -> Self
    where
        T: Copy,
    {
        Self([value; HumanBone::COUNT])
    }

    #[inline]
    pub fn from_fn(mut value: impl FnMut(HumanBone) -> T) -> Self {
        Self(std::array::from_fn(|index| value(HumanBone::ALL[index])))
    }

    pub fn iter(&self) -> impl Iterator<Item = (HumanBone, &T)> {
        HumanBone::ALL.into_iter().zip(&self.0)
    }
}

impl<T: Default> Default for PerBone<T> {
    fn default() -> Self {
        Self::from_fn(|_| T::default())
    }
}

// Serde covers arrays of up to 32 items only.
impl<T: Serialize> Serialize for PerBone<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_slice().serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for PerBone<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = Vec::deserialize(deserializer)?;
        values.try_into().map(Self).map_err(|_| D::Error::custom("expected a value for each humanoid bone"))
    }
}

impl<T> Index<HumanBone> for PerBone<T> {
    type Output = T;

    #[inline]
    fn index(&self, bone: HumanBone) -> &T {
        &self.0[bone as usize]
    }
}

impl<T> IndexMut<HumanBone> for PerBone<T> {
    #[inline]
    fn index_mut(&mut self, bone: HumanBone) -> &mut T {
        &mut self.0[bone as usize]
    }
}

/// Each long bone of the arms and legs, parents first, with the bone at its end and where it points in a T-pose.
pub fn straight_limbs() -> impl Iterator<Item = (HumanBone, HumanBone, Vec3A)> {
    use HumanBone::*;
    Side::BOTH.into_iter().flat_map(|side| {
        let level = Vec3A::X * side.sign();
        let arm = [(LeftUpperArm, LeftLowerArm, level), (LeftLowerArm, LeftHand, level)];
        let leg = [(LeftUpperLeg, LeftLowerLeg, Vec3A::NEG_Y), (LeftLowerLeg, LeftFoot, Vec3A::NEG_Y)];
        arm.into_iter().chain(leg).map(move |(bone, end, direction)| (bone.on(side), end.on(side), direction))
    })
}
