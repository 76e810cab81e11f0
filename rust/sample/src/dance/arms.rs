//! Arm poses, described by where the left arm's parts point and solved into the stock model's bones.

use glam::{Quat, Vec3, vec3};

use super::hands::{FOREARM_DROP, Hand};
use super::timeline::{SMOOTH, SNAP, Side, Timeline, frame};

const UPPER_ARM_DROP: f32 = 31.0f32.to_radians();

/// Directions are relative to the chest, with +X outwards, and need not be of unit length.
#[derive(Clone, Copy)]
pub struct Arm {
    upper: Vec3,
    fore: Vec3,
    palm: Vec3,
    /// Degrees that the wrist bends towards the palm.
    flex: f32,
    hand: Hand,
}

impl Arm {
    pub const REST: Self = Self::new([0.55, -0.83, 0.0], [0.58, -0.75, 0.28], Vec3::NEG_Y, -20.0, Hand::SOFT);
    pub const PENGUIN: Self = Self::new([0.68, -0.7, -0.15], [0.72, -0.66, 0.05], Vec3::NEG_Y, -55.0, Hand::FLAT);
    pub const ON_HIP: Self = Self::new([0.78, -0.56, -0.28], [-0.5, -0.72, 0.46], Vec3::NEG_X, -55.0, Hand::FIST);
    pub const OUT: Self = Self::new([1.0, -0.15, 0.0], [1.0, -0.1, 0.2], Vec3::NEG_Y, -20.0, Hand::OPEN);
    pub const CREST: Self = Self::new([0.9, 0.3, 0.05], [0.9, 0.05, 0.35], Vec3::NEG_Y, 50.0, Hand::SOFT);
    pub const TROUGH: Self = Self::new([0.85, -0.55, 0.0], [0.9, -0.1, 0.35], Vec3::NEG_Y, -50.0, Hand::OPEN);
    pub const SWUNG_OUT: Self = Self::new([0.8, -0.55, -0.1], [0.85, 0.15, 0.5], Vec3::Z, -15.0, Hand::OPEN);
    pub const SWUNG_IN: Self = Self::new([0.3, -0.75, 0.58], [-0.75, 0.25, 0.6], Vec3::NEG_Y, 10.0, Hand::FIST);
    pub const TUCKED: Self = Self::new([0.42, -0.85, 0.3], [-0.3, 0.55, 0.78], Vec3::NEG_X, 0.0, Hand::FIST);
    pub const CLAP_READY: Self = Self::new([0.6, -0.68, 0.4], [0.3, 0.45, 0.84], Vec3::NEG_X, -20.0, Hand::OPEN);
    pub const CLAP: Self = Self::new([0.25, -0.65, 0.72], [-0.77, 0.38, 0.52], Vec3::NEG_X, -44.0, Hand::FLAT);
    pub const PAW_HIGH: Self = Self::new([0.65, -0.25, 0.7], [0.15, 0.85, 0.5], Vec3::Z, 55.0, Hand::FIST);
    pub const PAW_LOW: Self = Self::new([0.35, -0.8, 0.5], [-0.15, 0.5, 0.85], Vec3::NEG_Y, 65.0, Hand::FIST);
    pub const WAVE_IN: Self = Self::new([0.88, -0.1, 0.45], [0.15, 0.93, 0.33], Vec3::Z, -10.0, Hand::OPEN);
    pub const WAVE_OUT: Self = Self::new([0.9, -0.12, 0.4], [0.68, 0.68, 0.25], Vec3::Z, -10.0, Hand::OPEN);
    pub const HIGH: Self = Self::new([0.78, 0.58, 0.2], [0.62, 0.72, 0.33], Vec3::Z, -10.0, Hand::OPEN);
    pub const HIGH_IN: Self = Self::new([0.72, 0.42, 0.55], [0.18, 0.83, 0.53], Vec3::Z, -10.0, Hand::OPEN);
    pub const AHEAD: Self = Self::new([0.55, -0.05, 0.83], [0.42, 0.22, 0.88], Vec3::NEG_Y, 0.0, Hand::POINT);
    pub const OFFER: Self = Self::new([0.6, -0.5, 0.62], [0.58, 0.05, 0.8], Vec3::Y, -20.0, Hand::OPEN);
    pub const PEACE: Self = Self::new([0.8, -0.1, 0.6], [-0.05, 0.86, 0.5], Vec3::Z, -20.0, Hand::PEACE);

    pub const fn with(self, hand: Hand) -> Self {
        Self { hand, ..self }
    }

    const fn new(upper: [f32; 3], fore: [f32; 3], palm: Vec3, flex: f32, hand: Hand) -> Self {
        Self { upper: Vec3::from_array(upper), fore: Vec3::from_array(fore), palm, flex, hand }
    }
}

impl Timeline {
    /// Poses the arm on `side` as `near`, and the other as `far`.
    pub fn arms(&mut self, beat: f32, side: Side, near: Arm, far: Arm) {
        self.arm(beat, side, near);
        self.arm(beat, side.other(), far);
    }

    pub fn both_arms(&mut self, beat: f32, pose: Arm) {
        self.arms(beat, Side::Left, pose, pose);
    }

    pub fn arm(&mut self, beat: f32, side: Side, pose: Arm) {
        let [upper_rest, fore_rest] = [UPPER_ARM_DROP, FOREARM_DROP].map(|drop| vec3(drop.cos(), -drop.sin(), 0.0));
        let (upper, fore) = (pose.upper.normalize(), pose.fore.normalize());
        let shrug = Quat::from_rotation_z((upper.y + 0.5).max(0.0) * 0.16);
        let swing = Quat::from_rotation_arc(upper_rest, upper);
        // The elbow is a hinge that bends forwards, so the upper arm twists until that is towards the forearm.
        let upper_twist = twist(upper_rest, Vec3::Z, swing.inverse() * fore);
        let elbow = Quat::from_axis_angle(upper_rest.cross(Vec3::Z), upper.angle_between(fore))
            * Quat::from_rotation_arc(fore_rest, upper_rest);
        let palm = (swing * upper_twist * elbow).inverse() * pose.palm;
        let now = frame(beat);
        self.rotate_side(side, "肩", now, shrug, SNAP);
        self.rotate_side(side, "腕", now, shrug.inverse() * swing, SNAP);
        self.rotate_side(side, "腕捩", now, upper_twist, SNAP);
        self.rotate_side(side, "ひじ", now, elbow, SNAP);
        self.rotate_side(side, "手捩", now, twist(fore_rest, fore_rest.cross(Vec3::Z), palm), SNAP);
        // A slower curve lets the hand trail the arm.
        self.rotate_side(side, "手首", now, Quat::from_rotation_z(-pose.flex.to_radians()), SMOOTH);
        self.hand(side, now, pose.hand);
    }
}

/// The turn about `axis` that brings `from`, which is square to it, nearest to `to`.
fn twist(axis: Vec3, from: Vec3, to: Vec3) -> Quat {
    Quat::from_axis_angle(axis, from.cross(to).dot(axis).atan2(from.dot(to)))
}
