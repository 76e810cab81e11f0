//! What sways, and what it must stay out of. Lengths are in design space.

use glam::{Vec3, vec3};

use super::bones::{ELBOW, HIP, KNEE, Side, UPPER_ARM};
use super::figure::{head, skirt};
use super::proportions::Region;
use super::rig::Rig;

pub struct Spring {
    pub name: String,
    /// From root to tip.
    pub joints: Vec<usize>,
    pub stiffness: f32,
    pub gravity: f32,
    pub drag: f32,
    pub hit_radius: f32,
    pub colliders: Vec<usize>,
}

/// A sphere, or with a tail a capsule, in its joint's space.
pub struct Collider {
    pub joint: usize,
    pub offset: Vec3,
    pub tail: Option<Vec3>,
    pub radius: f32,
}

const UPPER_BODY_COLLIDERS: [usize; 4] = [0, 1, 2, 3];
const THIGH_COLLIDERS: [usize; 2] = [4, 5];

pub fn colliders(rig: &Rig) -> Vec<Collider> {
    let collider = |bone: &str, from: Vec3, to: Option<Vec3>, radius: f32, region: Region| {
        let joint = rig.joint(bone);
        let local = |point| rig.local_point(joint, point, region);
        Collider { joint, offset: local(from), tail: to.map(local), radius: radius * rig.spec.scale() }
    };
    let limb = |side: Side, bone: &str, from: Vec3, to: Vec3, radius, region| {
        collider(&side.node(bone), from * side.mirror(), Some(to * side.mirror()), radius, region)
    };
    let mut colliders = vec![
        collider("atama", head::CENTER, None, 0.16, Region::Plain),
        collider("mune", vec3(0.0, 0.99, 0.0), Some(vec3(0.0, 0.78, 0.0)), 0.09, Region::Plain),
    ];
    colliders.extend(Side::BOTH.map(|side| limb(side, "ude", UPPER_ARM, ELBOW, 0.04, Region::Arm)));
    colliders.extend(Side::BOTH.map(|side| limb(side, "momo", HIP, HIP.lerp(KNEE, 0.8), 0.058, Region::Plain)));
    colliders
}

pub fn springs(rig: &Rig) -> Vec<Spring> {
    // Stiffness and gravity are speeds in VRM's model, so they scale with the figure.
    let scale = rig.spec.scale();
    let spring = |name: String, [stiffness, gravity, drag, hit_radius]: [f32; 4], colliders: &[usize]| Spring {
        joints: rig.bones.strand(&name).iter().map(|&bone| rig.joint_of_bone[bone]).collect(),
        name,
        stiffness: stiffness * scale,
        gravity: gravity * scale,
        drag,
        hit_radius: hit_radius * scale,
        colliders: colliders.into(),
    };
    let tails = Side::BOTH.map(|side| spring(side.node("osage"), [0.9, 0.15, 0.4, 0.04], &UPPER_BODY_COLLIDERS));
    let cowlick = spring("ahoge".into(), [1.6, 0.0, 0.3, 0.005], &[]);
    let panels = (0..skirt::PANELS).map(|at| spring(skirt::panel_name(at), [1.3, 0.05, 0.45, 0.02], &THIGH_COLLIDERS));
    tails.into_iter().chain([cowlick]).chain(panels).collect()
}
