//! Short motions for the game example.

use glam::{Quat, Vec3, vec3};

use super::timeline::{ACCELERATE, DECELERATE, SMOOTH, SNAP, Side, Timeline};
use crate::vmd::{LINEAR, Vmd};

/// By their files' names.
pub fn all() -> [(&'static str, Vmd); 5] {
    let moves: [(_, fn(&mut Timeline)); 5] =
        [("idle", idle), ("walk", walk), ("dodge", dodge), ("strike", strike), ("flinch", flinch)];
    moves.map(|(name, perform)| {
        let mut timeline = Timeline::default();
        for side in Side::BOTH {
            arm(&mut timeline, side, 0, HANGING, 20.0);
        }
        perform(&mut timeline);
        (name, Vmd { bones: timeline.into_keys(), ..Vmd::default() })
    })
}

const HANGING: Vec3 = vec3(0.4, -1.0, 0.0);

/// `direction` is for the left arm.
fn arm(timeline: &mut Timeline, side: Side, frame: u32, direction: Vec3, bend_degrees: f32) {
    let stance = Quat::from_rotation_z(-31f32.to_radians());
    timeline.rotate_side(side, "腕", frame, Quat::from_rotation_arc(stance * Vec3::X, direction.normalize()), SNAP);
    timeline.rotate_side(
        side,
        "ひじ",
        frame,
        Quat::from_axis_angle(stance * Vec3::NEG_Y, bend_degrees.to_radians()),
        SNAP,
    );
}

fn body(timeline: &mut Timeline, frame: u32, offset: Vec3, lean_degrees: f32, turn_degrees: f32) {
    timeline.key("センター", frame, offset, Quat::IDENTITY, [SMOOTH; 4]);
    let turn = Quat::from_rotation_y(turn_degrees.to_radians()) * Quat::from_rotation_x(lean_degrees.to_radians());
    timeline.rotate("上半身", frame, turn, SMOOTH);
}

fn step(timeline: &mut Timeline, side: Side, [start, end]: [u32; 2], from: f32, to: f32) {
    let mut key =
        |frame, y, z, curves| timeline.key(&side.bone("足ＩＫ"), frame, vec3(0.0, y, z), Quat::IDENTITY, curves);
    key(start, 0.0, from, [SMOOTH; 4]);
    key(start.midpoint(end), 0.08, from.midpoint(to), [SMOOTH, DECELERATE, ACCELERATE, SMOOTH]);
    key(end, 0.0, to, [SMOOTH, ACCELERATE, DECELERATE, SMOOTH]);
}

fn idle(timeline: &mut Timeline) {
    for (frame, sink) in [(0, 0.005), (30, 0.02), (60, 0.005)] {
        body(timeline, frame, Vec3::NEG_Y * sink, 150.0 * sink, 0.0);
    }
}

fn walk(timeline: &mut Timeline) {
    const STRIDE: f32 = 0.8;
    step(timeline, Side::Right, [0, 14], -0.25 * STRIDE, 0.75 * STRIDE);
    step(timeline, Side::Left, [14, 28], 0.25 * STRIDE, 1.25 * STRIDE);
    for frame in [0, 7, 14, 21, 28] {
        let offset = vec3(0.0, if frame % 14 == 0 { -0.04 } else { -0.008 }, STRIDE * frame as f32 / 28.0);
        timeline.key("センター", frame, offset, Quat::IDENTITY, [LINEAR, SMOOTH, LINEAR, LINEAR]);
    }
    for (frame, swing) in [(0, -0.4), (14, 0.4), (28, -0.4)] {
        for side in Side::BOTH {
            arm(timeline, side, frame, HANGING.with_z(swing * side.sign()), 25.0);
        }
    }
}

fn dodge(timeline: &mut Timeline) {
    step(timeline, Side::Left, [0, 10], 0.0, -0.7);
    step(timeline, Side::Right, [2, 12], 0.0, -0.7);
    for (frame, y, z, lean) in [(0, -0.03, 0.0, 0.0), (11, -0.16, -0.7, 25.0), (20, -0.01, -0.7, 0.0)] {
        body(timeline, frame, vec3(0.0, y, z), lean, 0.0);
    }
    for side in Side::BOTH {
        arm(timeline, side, 6, vec3(0.2, -0.6, 1.0), 110.0);
    }
}

fn strike(timeline: &mut Timeline) {
    step(timeline, Side::Right, [3, 9], 0.0, 0.3);
    step(timeline, Side::Right, [15, 21], 0.3, 0.0);
    for (frame, y, z, lean, turn) in [
        (0, -0.01, 0.0, 0.0, 0.0),
        (5, -0.04, 0.0, 0.0, -25.0),
        (10, -0.08, 0.2, 12.0, 30.0),
        (22, -0.01, 0.0, 0.0, 0.0),
    ] {
        body(timeline, frame, vec3(0.0, y, z), lean, turn);
    }
    for (frame, direction, bend) in [
        (5, vec3(0.6, -0.7, -0.5), 120.0),
        (10, vec3(0.4, 0.2, 1.0), 0.0),
        (13, vec3(0.4, 0.2, 1.0), 0.0),
        (22, HANGING, 20.0),
    ] {
        arm(timeline, Side::Right, frame, direction, bend);
    }
}

fn flinch(timeline: &mut Timeline) {
    for (frame, y, z, lean) in [(0, -0.01, 0.0, 0.0), (4, -0.06, -0.08, -25.0), (18, -0.01, 0.0, 0.0)] {
        body(timeline, frame, vec3(0.0, y, z), lean, 0.0);
    }
    for (frame, direction) in [(4, vec3(1.0, -0.2, 0.6)), (18, HANGING)] {
        for side in Side::BOTH {
            arm(timeline, side, frame, direction, 30.0);
        }
    }
}
