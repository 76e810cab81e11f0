//! How far a clip carries the body across the floor, and how far it turns it.

use glam::{Quat, Vec3A};

use super::Retargeter;
use super::heading::Heading;
use crate::clip::{Clip, Sampler, frame_at};
use crate::mmd::Trunk;

/// The bones whose translation moves the whole body, from the root outward.
pub(super) const CARRIERS: [Trunk; 4] = [Trunk::Root, Trunk::Center, Trunk::Groove, Trunk::Waist];

/// A move across the floor and then a rotation about +Y, in the dancer's space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Travel {
    pub translation: Vec3A,
    pub yaw: f32,
}

impl Travel {
    /// This move, and then another from where it ends.
    pub fn then(self, next: Self) -> Self {
        let translation = self.translation + Quat::from_rotation_y(self.yaw) * next.translation;
        Self { translation, yaw: self.yaw + next.yaw }
    }

    pub fn inverse(self) -> Self {
        Self { translation: Quat::from_rotation_y(-self.yaw) * -self.translation, yaw: -self.yaw }
    }

    pub fn scaled(self, share: f32) -> Self {
        Self { translation: self.translation * share, yaw: self.yaw * share }
    }

    /// A negative count repeats the inverse.
    fn repeated(self, count: i64) -> Self {
        let (mut sum, mut power) = (Self::default(), if count < 0 { self.inverse() } else { self });
        let mut left = count.unsigned_abs();
        while left > 0 {
            if left % 2 == 1 {
                sum = sum.then(power);
            }
            (power, left) = (power.then(power), left / 2);
        }
        sum
    }
}

/// What `PoseOptions::in_place` and `keeps_heading` leave out of a pose.
pub struct RootMotion {
    sampler: Sampler,
    scale: Vec3A,
    heading: Option<Heading>,
    /// Takes the clip's first frame to where its last one is.
    lap: Travel,
}

impl RootMotion {
    pub fn new(clip: &Clip, retargeter: &Retargeter) -> Self {
        let heading = retargeter.options().keeps_heading.then(|| Heading::new(clip));
        Self::with(clip, retargeter.profile(clip.rest).root_motion_scale, heading)
    }

    /// `scale` is in metres per MMD unit.
    pub(super) fn with(clip: &Clip, scale: Vec3A, heading: Option<Heading>) -> Self {
        let sampler = Sampler::new(&CARRIERS.map(|bone| clip.bone(bone.into())));
        let mut own = Self { sampler, scale, heading, lap: Travel::default() };
        own.lap = own.place(clip.length()).then(own.place(0.0).inverse());
        own
    }

    /// The travel from one time to another that is `laps` whole laps on, as seen from the dancer at the first.
    pub fn between(&mut self, from: f64, to: f64, laps: f64) -> Travel {
        self.place(from).inverse().then(self.lap.repeated(laps as i64)).then(self.place(to))
    }

    fn place(&mut self, seconds: f64) -> Travel {
        let yaw = self.heading.as_ref().map_or(0.0, |heading| heading.at(frame_at(seconds)));
        Travel { translation: self.at(seconds), yaw }
    }

    pub(super) fn at(&mut self, seconds: f64) -> Vec3A {
        self.sampler.seek(frame_at(seconds));
        let (mut rotation, mut travel) = (Quat::IDENTITY, Vec3A::ZERO);
        for slot in 0..CARRIERS.len() {
            travel += rotation * self.sampler.offset(slot);
            rotation *= self.sampler.rotation(slot);
        }
        self.scale * travel
    }
}
