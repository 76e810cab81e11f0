//! The classes' named enums. gdext's macros register only loose constants, so these are registered here.
//!
//! Properties and arguments stay plain integers, since GDScript refuses a value of one enum where another is expected.
//! For that reason too, `LOOP_*` is no enum: scripts mix it with `Animation.LoopMode`.

use godot::meta::ClassId;
use godot::prelude::*;
use godot::register::private::constant::{ConstantKind, ExportConstant, IntegerConstant};
use odori_motion::playback::ClockMode;
use odori_motion::playback::mix::Transition;
use odori_motion::pose::FootIkMode;

use super::player::VmdPlayer;
use super::volumes::HitVolumes;

pub const GAZE_MOTION: i32 = 0;
pub const GAZE_TARGET: i32 = 1;
pub const GAZE_CAMERA: i32 = 2;

pub const ROOT_MOTION_OFF: i32 = 0;
pub const ROOT_MOTION_MOVE: i32 = 1;
pub const ROOT_MOTION_REPORT: i32 = 2;

pub const BAKE_MARKERS: i32 = 1;
pub const BAKE_ROOT_MOTION: i32 = 2;
pub const BAKE_SPRINGS: i32 = 4;

pub const MODE_OFF: i32 = 0;
pub const MODE_AREAS: i32 = 1;
pub const MODE_SOLID: i32 = 2;

pub struct Enum {
    pub class: fn() -> ClassId,
    pub name: &'static str,
    pub is_bitfield: bool,
    /// Each has its name, its value and its text in the help.
    pub values: &'static [(&'static str, i32, &'static str)],
}

const fn of_player(name: &'static str, values: &'static [(&str, i32, &str)]) -> Enum {
    Enum { class: VmdPlayer::class_id, name, is_bitfield: false, values }
}

#[rustfmt::skip]
pub const ALL: [Enum; 7] = [
    of_player("FootIkMode", &[
        ("FOOT_IK_OFF", FootIkMode::Off as i32, "Legs and feet use only their keyed rotations."),
        ("FOOT_IK_LEG_ONLY", FootIkMode::LegOnly as i32, "Ankles follow their targets; feet keep their keyed rotation."),
        ("FOOT_IK_FOOT_ONLY", FootIkMode::FootOnly as i32, "Legs keep their keyed rotations; feet rotate with their targets."),
        ("FOOT_IK_ON", FootIkMode::On as i32, "Ankles and feet follow their targets, whatever the motion's IK switches say."),
        ("FOOT_IK_AUTO", FootIkMode::Auto as i32, "The motion's own IK switches decide."),
    ]),
    of_player("GazeMode", &[
        ("GAZE_MOTION", GAZE_MOTION, "The eyes follow the motion's eye bones."),
        ("GAZE_TARGET", GAZE_TARGET, "The eyes look at [member gaze_target]."),
        ("GAZE_CAMERA", GAZE_CAMERA, "The eyes look at the current camera."),
    ]),
    of_player("TransitionMode", &[
        ("TRANSITION_BLEND", Transition::Blend as i32, "The old motion keeps playing while it cross-fades into the new one."),
        ("TRANSITION_FREEZE", Transition::Freeze as i32, "The old motion stops where it is, and fades into the new one."),
        ("TRANSITION_CUT", Transition::Cut as i32, "The new motion replaces the old one at once."),
    ]),
    of_player("ClockMode", &[
        ("CLOCK_IDLE", ClockMode::Idle as i32, "Time passes in each drawn frame."),
        ("CLOCK_PHYSICS", ClockMode::Physics as i32, "Time passes at the start of each physics tick."),
        ("CLOCK_MANUAL", ClockMode::Manual as i32, "Time passes only in [method advance]."),
    ]),
    of_player("RootMotionMode", &[
        ("ROOT_MOTION_OFF", ROOT_MOTION_OFF, "The motion's travel moves the hips, and the avatar's node stays where it is."),
        ("ROOT_MOTION_MOVE", ROOT_MOTION_MOVE, "The motion's travel moves the [member target]."),
        ("ROOT_MOTION_REPORT", ROOT_MOTION_REPORT, "The motion's travel accumulates until [method take_root_motion] reads it."),
    ]),
    Enum { is_bitfield: true, ..of_player("BakeFlags", &[
        ("BAKE_MARKERS", BAKE_MARKERS, "Adds the motion's markers, and a track that emits this player's [signal marker_reached]."),
        ("BAKE_ROOT_MOTION", BAKE_ROOT_MOTION, "Moves the travel to tracks on the path [code].[/code], for [member AnimationMixer.root_motion_track]."),
        ("BAKE_SPRINGS", BAKE_SPRINGS, "Adds the sway of hair and clothes."),
    ]) },
    Enum { class: HitVolumes::class_id, name: "Mode", is_bitfield: false, values: &[
        ("MODE_OFF", MODE_OFF, "The spheres have no physics objects. [method get_sphere] and [member overlay] still work."),
        ("MODE_AREAS", MODE_AREAS, "The spheres are [Area3D]s, which report touches."),
        ("MODE_SOLID", MODE_SOLID, "The spheres are [AnimatableBody3D]s, which push rigid bodies."),
    ] },
];

/// The classes must be registered already.
pub fn register() {
    for Enum { class, name, is_bitfield, values } in ALL {
        let (name, values) =
            (name.into(), values.iter().map(|&(name, value, _)| IntegerConstant::new(name, value)).collect());
        let kind = match is_bitfield {
            true => ConstantKind::Bitfield { name, flags: values },
            false => ConstantKind::Enum { name, enumerators: values },
        };
        ExportConstant::new(class(), kind).register();
    }
}
