//! Maps design space to the file's space. Bones and meshes go through the same map, so they always fit.

use glam::{Quat, Vec3, vec3};

use super::bones::{ANKLE, HEIGHT, HIP, UPPER_ARM, WRIST};
use super::{AvatarSpec, VrmVersion};
use crate::model::ramp;

/// Which ratios act on a point, besides height and leg length.
#[derive(Clone, Copy, PartialEq)]
pub enum Region {
    Plain,
    /// Widens towards the shoulders.
    Trunk,
    Arm,
}

impl AvatarSpec {
    /// Metres in the file for each metre of design space.
    pub(super) fn scale(&self) -> f32 {
        self.height / (HEIGHT + (HIP.y - ANKLE.y) * (self.leg_ratio - 1.0))
    }

    pub(super) fn fit_point(&self, point: Vec3, region: Region) -> Vec3 {
        let widened = match region {
            Region::Plain => point,
            Region::Trunk => point * vec3(1.0 + (self.shoulder_ratio - 1.0) * ramp(0.84, 1.0, point.y), 1.0, 1.0),
            Region::Arm => {
                let side = point.x.signum();
                let pivot = UPPER_ARM * vec3(side, 1.0, 1.0);
                let stretch = (point.x.abs().clamp(UPPER_ARM.x, WRIST.x) - UPPER_ARM.x) * (self.arm_ratio - 1.0);
                let from_pivot = point - pivot + Vec3::X * side * stretch;
                pivot * vec3(self.shoulder_ratio, 1.0, 1.0) + self.arm_drop(point) * from_pivot
            }
        };
        let leg_below = if region == Region::Arm { HIP.y } else { point.y.clamp(ANKLE.y, HIP.y) } - ANKLE.y;
        self.face(widened + Vec3::Y * leg_below * (self.leg_ratio - 1.0)) * self.scale()
    }

    pub(super) fn fit_normal(&self, normal: Vec3, point: Vec3, region: Region) -> Vec3 {
        self.face(if region == Region::Arm { self.arm_drop(point) * normal } else { normal })
    }

    fn arm_drop(&self, point: Vec3) -> Quat {
        Quat::from_rotation_z(-point.x.signum() * self.arm_drop_degrees.to_radians())
    }

    fn face(&self, vector: Vec3) -> Vec3 {
        match self.version {
            VrmVersion::V0 => vector * vec3(-1.0, 1.0, -1.0),
            VrmVersion::V1 => vector,
        }
    }
}
