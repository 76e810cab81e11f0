//! Writes a take as BVH: in centimetres, +Y up, with Godot's humanoid names.

use std::fmt::Write;

use glam::{EulerRot, Vec3};

use crate::FRAMES_PER_SECOND;
use crate::formats::take::Take;
use crate::humanoid::HumanBone::{self, *};

const CENTIMETRES: f32 = 100.0;

/// The take's frames must be evenly spaced.
pub fn write(take: &Take) -> String {
    let (mut text, mut order) = (String::from("HIERARCHY\n"), Vec::new());
    write_joint(take, Hips, 0, &mut text, &mut order);
    let frame_time = take.frames.get(1).map_or(FRAMES_PER_SECOND.recip(), |second| second.seconds);
    _ = writeln!(text, "MOTION\nFrames: {}\nFrame Time: {frame_time:.9}", take.frames.len());
    for frame in &take.frames {
        text += &numbers(frame.hips);
        for &bone in &order {
            // Single precision would lose a tenth of a degree near a gimbal lock.
            let angles = take.local(frame, bone).as_dquat().normalize().to_euler(EulerRot::ZXY);
            let [z, x, y] = <[f64; 3]>::from(angles).map(f64::to_degrees);
            _ = write!(text, " {z:.3} {x:.3} {y:.3}");
        }
        text.push('\n');
    }
    text
}

fn write_joint(take: &Take, bone: HumanBone, depth: usize, text: &mut String, order: &mut Vec<HumanBone>) {
    let indent = "\t".repeat(depth);
    // The root's position channels hold its whole position.
    let (kind, offset, channels) = match bone {
        Hips => ("ROOT", Vec3::ZERO, "6 Xposition Yposition Zposition"),
        _ => ("JOINT", take.offset(bone), "3"),
    };
    _ = writeln!(text, "{indent}{kind} {}\n{indent}{{\n{indent}\tOFFSET {}", bone.name(), numbers(offset));
    _ = writeln!(text, "{indent}\tCHANNELS {channels} Zrotation Xrotation Yrotation");
    order.push(bone);
    for child in take.children(bone) {
        write_joint(take, child, depth + 1, text, order);
    }
    if take.children(bone).next().is_none() {
        let tip = numbers(tip_of(take, bone));
        _ = writeln!(text, "{indent}\tEnd Site\n{indent}\t{{\n{indent}\t\tOFFSET {tip}\n{indent}\t}}");
    }
    _ = writeln!(text, "{indent}}}");
}

/// A likely end for a bone that has no child.
fn tip_of(take: &Take, bone: HumanBone) -> Vec3 {
    let offset = take.offset(bone);
    match bone {
        Head => Vec3::Y * 0.4 * take.offset(LeftFoot).length(),
        LeftFoot | RightFoot | LeftToes | RightToes => Vec3::Z * 0.3 * offset.length(),
        _ => 0.5 * offset,
    }
}

fn numbers(metres: Vec3) -> String {
    let Vec3 { x, y, z } = metres * CENTIMETRES;
    format!("{x:.4} {y:.4} {z:.4}")
}
