//! Arms with puffed sleeves and rounded hands, and legs in long socks and boots.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Affine3A, Quat, Vec2, Vec3, vec2, vec3};

use super::Part;
use crate::avatar::bones::{ANKLE, Bones, ELBOW, FINGERS, HIP, KNEE, Side, UPPER_ARM, WRIST};
use crate::avatar::materials::Material;
use crate::avatar::palette::Swatch;
use crate::avatar::proportions::Region;
use crate::model::mesh::Mesh;
use crate::model::shapes::{ellipsoid, lathe, sweep};

/// Radius and distance from the body's centre line.
const ARM: [(f32, f32); 10] = [
    (0.028, 0.17),
    (0.027, 0.22),
    (0.025, 0.265),
    (0.024, 0.285),
    (0.024, 0.305),
    (0.026, 0.33),
    (0.025, 0.37),
    (0.02, 0.43),
    (0.017, 0.465),
    (0.012, 0.49),
];
const SLEEVE: [(f32, f32); 7] =
    [(0.0, 0.062), (0.026, 0.072), (0.039, 0.098), (0.046, 0.13), (0.047, 0.158), (0.04, 0.183), (0.028, 0.194)];
const SLEEVE_BAND: [(f32, f32); 4] = [(0.028, 0.188), (0.034, 0.191), (0.034, 0.208), (0.026, 0.21)];
const CUFF: [(f32, f32); 4] = [(0.019, 0.43), (0.025, 0.433), (0.027, 0.458), (0.016, 0.46)];

/// Radius and height.
const LEG: [(f32, f32); 14] = [
    (0.0, 0.79),
    (0.045, 0.76),
    (0.057, 0.7),
    (0.056, 0.62),
    (0.05, 0.53),
    (0.042, 0.455),
    (0.039, 0.425),
    (0.038, 0.4),
    (0.038, 0.375),
    (0.041, 0.335),
    (0.041, 0.29),
    (0.034, 0.21),
    (0.028, 0.14),
    (0.026, 0.09),
];
const BOOT: [(f32, f32); 7] =
    [(0.028, 0.19), (0.042, 0.192), (0.044, 0.172), (0.036, 0.165), (0.034, 0.12), (0.036, 0.08), (0.037, 0.04)];

pub fn arm(bones: &Bones, side: Side) -> Vec<Part> {
    let bone = |name: &str| bones.index(&side.node(name));
    let handovers = [
        (bone("ude"), UPPER_ARM.x - 0.04, UPPER_ARM.x + 0.025),
        (bone("hiji"), ELBOW.x - 0.025, ELBOW.x + 0.025),
        (bone("tekubi"), WRIST.x - 0.018, WRIST.x + 0.012),
    ];
    let skinned = |mesh: Mesh| mesh.bound_along(Vec3::X, bone("kata"), &handovers);
    let palm = ellipsoid(10, WRIST + Vec3::X * 0.034, vec3(0.04, 0.014, 0.031));
    let mut skin = skinned(Mesh::from_iter([along_arm(&ARM), palm]));
    for finger in &FINGERS {
        // The rings crowd towards the tip, to round it.
        let along = |t: f32| (t * FRAC_PI_2).sin() * 1.15 - 0.15;
        let radius = |t: f32| Vec2::splat((0.0088 - 0.0015 * t) * (1.0 - along(t).powi(14)).max(0.0).sqrt());
        let mesh = sweep([6, 7], |_| Vec3::Y, |t| finger.at(along(t)), radius);
        let strand = bones.strand(&side.node(finger.name));
        skin.append(mesh.edited(|vertex| vertex.uv.y = along(vertex.uv.y)).bound_to_strand(
            bone("tekubi"),
            &strand,
            1.0 / 3.0,
        ));
    }
    let outfit = Mesh::from_iter([
        along_arm(&SLEEVE).painted(Swatch::Blouse),
        along_arm(&SLEEVE_BAND).edited(|vertex| vertex.uv.y = 0.0).painted(Swatch::Trim),
        along_arm(&CUFF).painted(Swatch::Ribbon),
    ]);
    vec![
        Part::new(Material::Skin, Region::Arm, skin.painted(Swatch::Skin).scaled(side.mirror())),
        Part::new(Material::Outfit, Region::Arm, skinned(outfit).scaled(side.mirror())),
    ]
}

pub fn leg(bones: &Bones, side: Side) -> Vec<Part> {
    let bone = |name: &str| bones.index(&side.node(name));
    let handovers = [
        (bone("momo"), HIP.y + 0.05, HIP.y - 0.05),
        (bone("hiza"), KNEE.y + 0.04, KNEE.y - 0.04),
        (bone("ashikubi"), ANKLE.y + 0.045, ANKLE.y - 0.015),
    ];
    let skinned = |mesh: Mesh| mesh.bound_along(Vec3::Y, bones.index("koshi"), &handovers).scaled(side.mirror());
    let leg = lathe(12, &LEG).moved(Vec3::X * HIP.x).graded(0.78, 0.08).painted(Swatch::Leg);
    let shaft = lathe(12, &BOOT).moved(ANKLE.with_y(0.0) * vec3(1.0, 0.0, 0.4)).graded(0.19, 0.0).painted(Swatch::Shoe);
    let pompom = ellipsoid(8, vec3(ANKLE.x, 0.15, 0.04), Vec3::splat(0.016)).painted(Swatch::Ribbon);
    let shoe = shoe().bound_along(Vec3::Z, bone("ashikubi"), &[(bone("tsumasaki"), 0.05, 0.09)]);
    vec![
        Part::plain(Material::Skin, skinned(leg)),
        Part::plain(Material::Outfit, skinned(Mesh::from_iter([shaft, pompom]))),
        Part::plain(Material::Outfit, shoe.scaled(side.mirror())),
    ]
}

fn along_arm(profile: &[(f32, f32)]) -> Mesh {
    let downwards: Vec<_> = profile.iter().map(|&(radius, distance)| (radius, -distance)).collect();
    let place = Affine3A::from_rotation_translation(Quat::from_rotation_z(FRAC_PI_2), Vec3::Y * UPPER_ARM.y);
    lathe(12, &downwards).transformed(place)
}

/// A dome on a flat sole, with its top drawn back to the ankle.
fn shoe() -> Mesh {
    let rings =
        [(0.0, 0.1), (0.45, 0.085), (0.78, 0.064), (0.95, 0.044), (1.0, 0.026), (1.04, 0.02), (1.02, 0.0), (0.0, 0.0)];
    Mesh::grid(16, rings.len() - 1, |column, row| {
        let (size, y): (f32, f32) = rings[row];
        let outline = vec2(0.0, 1.0).rotate(Vec2::from_angle(-(column as f32) * PI / 8.0));
        let width = 0.043 + 0.006 * outline.y;
        vec3(ANKLE.x + outline.x * width * size, y, (0.034 + outline.y * 0.084) * size)
    })
    .graded(0.19, 0.0)
    .painted(Swatch::Shoe)
}
