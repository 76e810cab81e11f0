//! A transform with uniform scale, which is cheap to compose and to interpolate.

use std::ops::Mul;

use glam::{Affine3A, Quat, Vec3, Vec3A};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Similarity {
    pub rotation: Quat,
    pub position: Vec3A,
    pub scale: f32,
}

impl Default for Similarity {
    fn default() -> Self {
        Self { rotation: Quat::IDENTITY, position: Vec3A::ZERO, scale: 1.0 }
    }
}

impl From<Affine3A> for Similarity {
    fn from(transform: Affine3A) -> Self {
        let (scale, rotation, translation) = transform.to_scale_rotation_translation();
        Self::new(scale, rotation, translation)
    }
}

impl Mul for Similarity {
    type Output = Self;

    #[inline]
    fn mul(self, inner: Self) -> Self {
        Self {
            rotation: self.rotation * inner.rotation,
            position: self.point(inner.position),
            scale: self.scale * inner.scale,
        }
    }
}

impl Similarity {
    /// A non-uniform scale is replaced by the mean of its axes.
    pub fn new(scale: Vec3, rotation: Quat, translation: Vec3) -> Self {
        Self { rotation: rotation.normalize(), position: translation.into(), scale: scale.abs().element_sum() / 3.0 }
    }

    #[inline]
    pub fn point(&self, point: Vec3A) -> Vec3A {
        self.position + self.rotation * (point * self.scale)
    }

    pub fn inverse(&self) -> Self {
        let (rotation, scale) = (self.rotation.conjugate(), self.scale.recip());
        Self { rotation, position: rotation * (self.position * -scale), scale }
    }

    #[inline]
    pub(crate) fn towards(&self, other: &Self, share: f32) -> Self {
        let scale = self.scale + (other.scale - self.scale) * share;
        Self {
            rotation: self.rotation.lerp(other.rotation, share),
            position: self.position.lerp(other.position, share),
            scale,
        }
    }

    /// False for a node that is scaled to nothing, as users do to hide one.
    pub fn is_valid(&self) -> bool {
        self.rotation.is_finite() && self.position.is_finite() && (1e-6..1e6).contains(&self.scale)
    }
}
