//! Whether an avatar has its source's own proportions, and so needs no fitting.

use glam::Vec3A;

use crate::avatar::{BodyShape, Rig, SourceModel};
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::Side;
use crate::pose::figure::Part;

// In leg lengths.
const JOINT_TOLERANCE: f32 = 0.01;
const SKIN_TOLERANCE: f32 = 0.05;

pub fn is_alike(rig: &Rig, shape: &BodyShape, source: &SourceModel) -> bool {
    let is_near =
        |own: &[f32], other: &[f32], tolerance: f32| own.iter().zip(other).all(|(a, b)| (a - b).abs() < tolerance);
    let has_same_skin = |part: Part| {
        let (own, other) = (half_widths(rig, shape, part), half_widths(&source.rig, &source.shape, part));
        own.cmplt(other + SKIN_TOLERANCE).all()
    };
    is_near(&lengths(rig), &lengths(&source.rig), JOINT_TOLERANCE)
        && has_same_skin(Part::Head)
        && has_same_skin(Part::Trunk)
}

/// The distances between the joints, in leg lengths. Unlike their positions, they do not depend on the arms' rest.
fn lengths(rig: &Rig) -> Vec<f32> {
    const SPANS: [(HumanBone, HumanBone); 4] = [
        (LeftUpperArm, LeftLowerArm),
        (LeftLowerArm, LeftHand),
        (LeftUpperLeg, LeftLowerLeg),
        (LeftUpperLeg, LeftUpperArm),
    ];
    let mut pairs = vec![(LeftUpperArm, RightUpperArm), (LeftUpperLeg, RightUpperLeg), (Spine, Head)];
    for side in Side::BOTH {
        pairs.extend(SPANS.map(|(from, to)| (from.on(side), to.on(side))));
        pairs.extend([(Spine, LeftUpperLeg.on(side)), (Head, LeftUpperArm.on(side))]);
    }
    let mut lengths: Vec<_> =
        pairs.into_iter().map(|(from, to)| rig.position(from).distance(rig.position(to))).collect();
    lengths.push(rig.position(LeftFoot).y);
    lengths.into_iter().map(|length| length / rig.leg_length()).collect()
}

/// Half the width and the depth of a part, in leg lengths.
fn half_widths(rig: &Rig, shape: &BodyShape, part: Part) -> Vec3A {
    let sizes = part.bones().iter().filter_map(|&bone| shape.hull(bone)).map(|hull| hull.high - hull.low);
    sizes.fold(Vec3A::ZERO, Vec3A::max).with_y(0.0) * 0.5 / rig.leg_length()
}
