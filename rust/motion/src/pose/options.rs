//! What the user may choose about a pose.

use glam::Vec3;

/// The numbers are AnimLite's, which scene files may use in place of the names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FootIkMode {
    /// Keyed rotations only.
    Off = 0,
    /// The ankle follows its target; the foot keeps its keyed rotation.
    LegOnly = 1,
    /// Keyed legs; the foot turns with its target.
    FootOnly = 2,
    /// IK for the leg and the foot, whatever the motion's IK switches say.
    On = 3,
    /// IK is on or off as the motion's switches say.
    #[default]
    Auto = 8,
}

impl FootIkMode {
    pub const NAMED: [(&str, Self); 5] = [
        ("off", Self::Off),
        ("leg_only", Self::LegOnly),
        ("foot_only", Self::FootOnly),
        ("on", Self::On),
        ("auto", Self::Auto),
    ];

    pub fn from_number(number: i64) -> Option<Self> {
        Self::NAMED.into_iter().map(|(_, mode)| mode).find(|&mode| mode as i64 == number)
    }
}

/// Each scale is per axis: 1 is MMD's own size, and 0 fits the avatar's legs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PoseOptions {
    pub foot_ik: FootIkMode,
    /// Scales the body's rise and fall.
    pub body_scale: Vec3,
    /// Scales the feet's movement relative to the body's travel.
    pub foot_scale: Vec3,
    /// Scales the travel across the floor.
    pub move_scale: Vec3,
    /// Leaves the travel across the floor out of the pose, so that the caller can apply it as root motion.
    pub in_place: bool,
    /// With `in_place`, leaves the body's turning out of the pose too.
    pub keeps_heading: bool,
    /// Fits the pose to the avatar's body, so that what touches in the source touches here.
    pub keep_contacts: bool,
}

impl Default for PoseOptions {
    fn default() -> Self {
        Self {
            foot_ik: FootIkMode::default(),
            body_scale: Vec3::ZERO,
            foot_scale: Vec3::ZERO,
            move_scale: Vec3::ZERO,
            in_place: false,
            keeps_heading: false,
            keep_contacts: true,
        }
    }
}
