//! A VRM's springs. Here a "bone" is a glTF node, and points, sizes and axes are in the file's own space at rest, so
//! that they stay valid however an importer changes the bones' axes and scales.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3, Vec4};
use odori_motion::avatar::{AngleLimit, Collider, ColliderKind, LimitShape, SpringJoint};
use serde_json::Value;

use super::rests::{RestTransforms, vector};
use crate::model::{indices, items, number, vector4};

/// VRM 0.x gives a chain's last bone a tail this long, in metres.
const LEAF_TAIL_LENGTH: f32 = 0.07;

#[derive(Clone, Debug, Default)]
pub struct VrmSprings {
    pub joints: Vec<SpringJoint>,
    pub colliders: Vec<Collider>,
}

/// Lists each of a spring's colliders once, however many of its groups hold it.
fn colliders_of(spring: &Value, groups: &[Vec<usize>]) -> Vec<usize> {
    // This is far more than any avatar has, and bounds the work of each simulation step.
    const MAX_COLLIDERS: usize = 256;
    let mut colliders: Vec<_> = indices(&spring["colliderGroups"])
        .filter_map(|group| groups.get(group))
        .flatten()
        .copied()
        .take(MAX_COLLIDERS)
        .collect();
    colliders.sort_unstable();
    colliders.dedup();
    colliders
}

fn collider(given: &Value, rests: &RestTransforms) -> Option<Collider> {
    let bone = rests.node(&given["node"])?;
    // The plain shape is only a fallback for readers without the extension.
    let extended = given["extensions"]["VRMC_springBone_extended_collider"].get("shape");
    let shapes = extended.unwrap_or(&given["shape"]);
    let (name, shape) = ["capsule", "sphere", "plane"].into_iter().find_map(|name| Some((name, shapes.get(name)?)))?;
    let offset = vector(&shape["offset"], Vec3::ZERO);
    let solid = if shape["inside"] == true { ColliderKind::Inside } else { ColliderKind::Outside };
    let (kind, tail) = match name {
        "plane" => (ColliderKind::Plane, offset + vector(&shape["normal"], Vec3::Z)),
        "capsule" => (solid, vector(&shape["tail"], Vec3::ZERO)),
        _ => (solid, offset),
    };
    let [offset, tail] = [offset, tail].map(|point| rests.of(bone).transform_point3(point));
    Some(Collider { bone, kind, offset, tail, radius: number(&shape["radius"], 0.0) * rests.scale(bone) })
}

fn limit(joint: &Value, bone: usize, tail: Vec3, rests: &RestTransforms) -> Option<AngleLimit> {
    let limits = &joint["extensions"]["VRMC_springBone_limit"]["limit"];
    let (name, given) = ["cone", "hinge", "spherical"].into_iter().find_map(|name| Some((name, limits.get(name)?)))?;
    let angle = |name: &str, most: f32| number(&given[name], most).clamp(0.0, most);
    let shape = match name {
        "cone" => LimitShape::Cone(angle("angle", PI)),
        "hinge" => LimitShape::Hinge(angle("angle", PI)),
        // An earlier draft called them phi and theta.
        _ => LimitShape::Spherical {
            pitch: angle("pitch", PI).min(angle("phi", PI)),
            yaw: angle("yaw", FRAC_PI_2).min(angle("theta", FRAC_PI_2)),
        },
    };
    let along = rests.of(bone).inverse().transform_point3(tail).try_normalize()?;
    let onto_bone =
        if along.y < -0.99999 { Quat::from_rotation_x(PI) } else { Quat::from_rotation_arc(Vec3::Y, along) };
    let turned = Quat::from_vec4(vector4(&given["rotation"], Vec4::W).normalize_or(Vec4::W));
    Some(AngleLimit { axes: rests.rotation(bone) * onto_bone * turned, shape })
}

pub fn read_v1(json: &Value, rests: &RestTransforms) -> VrmSprings {
    let root = &json["extensions"]["VRMC_springBone"];
    // An unusable collider gets an invalid bone and stays in the list, so that the others keep their indices.
    let colliders = items(&root["colliders"])
        .iter()
        .map(|given| collider(given, rests).unwrap_or(Collider { bone: usize::MAX, ..Collider::default() }));
    let groups: Vec<_> =
        items(&root["colliderGroups"]).iter().map(|group| indices(&group["colliders"]).collect()).collect();

    let mut joints = Vec::new();
    for spring in items(&root["springs"]) {
        let colliders = colliders_of(spring, &groups);
        joints.extend(items(&spring["joints"]).windows(2).filter_map(|pair| {
            let joint = &pair[0];
            let (bone, tail) = (rests.node(&joint["node"])?, rests.position(rests.node(&pair[1]["node"])?));
            Some(SpringJoint {
                bone,
                tail,
                metre: 1.0,
                stiffness: number(&joint["stiffness"], 1.0),
                drag: number(&joint["dragForce"], 0.5),
                gravity: vector(&joint["gravityDir"], Vec3::NEG_Y) * number(&joint["gravityPower"], 0.0),
                radius: number(&joint["hitRadius"], 0.0),
                center: rests.node(&spring["center"]),
                colliders: colliders.clone(),
                limit: limit(joint, bone, tail, rests),
            })
        }));
    }
    VrmSprings { joints, colliders: colliders.collect() }
}

pub fn read_v0(root: &Value, rests: &RestTransforms) -> VrmSprings {
    let (root, mut springs) = (&root["secondaryAnimation"], VrmSprings::default());
    let mut groups = Vec::new();
    for group in items(&root["colliderGroups"]) {
        let first = springs.colliders.len();
        for (bone, collider) in rests
            .node(&group["node"])
            .into_iter()
            .flat_map(|bone| items(&group["colliders"]).iter().map(move |c| (bone, c)))
        {
            // VRM 0.x stores these vectors in Unity's axes.
            let offset =
                rests.of(bone).transform_point3(vector(&collider["offset"], Vec3::ZERO) * Vec3::new(1.0, 1.0, -1.0));
            let radius = number(&collider["radius"], 0.0) * rests.scale(bone);
            springs.colliders.push(Collider { bone, kind: ColliderKind::Outside, offset, tail: offset, radius });
        }
        groups.push((first..springs.colliders.len()).collect());
    }

    let mut is_taken = vec![false; rests.nodes.len()];
    for spring in items(&root["boneGroups"]) {
        let shared = SpringJoint {
            stiffness: number(&spring["stiffiness"], 1.0),
            drag: number(&spring["dragForce"], 0.4),
            gravity: vector(&spring["gravityDir"], Vec3::NEG_Y)
                * Vec3::new(-1.0, 1.0, 1.0)
                * number(&spring["gravityPower"], 0.0),
            radius: number(&spring["hitRadius"], 0.02),
            center: rests.node(&spring["center"]),
            colliders: colliders_of(spring, &groups),
            ..SpringJoint::default()
        };
        // A group names only its roots; everything below them sways.
        let mut waiting: Vec<_> = items(&spring["bones"]).iter().filter_map(|bone| rests.node(bone)).collect();
        while let Some(bone) = waiting.pop() {
            // A skinned mesh goes with its joints, wherever its node is.
            if std::mem::replace(&mut is_taken[bone], true) || rests.nodes[bone].get("skin").is_some() {
                continue;
            }
            let (children, at) = (&rests.nodes[bone]["children"], rests.position(bone));
            let onward = || {
                at + (at - rests.parents[bone].map_or(Vec3::ZERO, |parent| rests.position(parent))).normalize_or_zero()
                    * LEAF_TAIL_LENGTH
            };
            let tail = indices(children).next().map_or_else(onward, |child| rests.position(child));
            springs.joints.push(SpringJoint { bone, tail, ..shared.clone() });
            waiting.extend(indices(children));
        }
    }
    springs
}
