//! A skin of simple solids for an avatar, whose sizes a test knows without asking the code under test.

use glam::{Vec3, Vec3A};
use odori_motion::humanoid::HumanBone::{self, *};
use odori_motion::humanoid::Side;
use odori_sample::avatar::AvatarSpec;

use crate::avatar::{Avatar, Posture};

/// Lengths are in leg lengths.
#[derive(Clone, Debug)]
pub struct Physique {
    pub spec: AvatarSpec,
    pub head_radius: f32,
    pub trunk_radius: f32,
    /// How far the shoes reach under the avatar's origin.
    pub platform: f32,
}

/// An ellipsoid that a bone carries, in the dancer's space at rest.
#[derive(Clone, Copy)]
pub struct Solid {
    pub bone: HumanBone,
    pub center: Vec3,
    pub radii: Vec3,
}

pub struct SkinnedAvatar {
    pub avatar: Avatar,
    pub solids: Vec<Solid>,
    /// The heel and the toe of each sole, at rest.
    pub soles: [[Vec3; 2]; 2],
    pub leg: f32,
    rest: Posture,
}

impl Physique {
    /// 0 is a big-headed child with short arms, and 1 a giant with long arms and wide shoulders.
    pub fn between_child_and_giant(share: f32) -> Self {
        let mix = |child: f32, giant: f32| child + (giant - child) * share;
        let spec = AvatarSpec {
            height: mix(0.9, 2.6),
            leg_ratio: mix(0.8, 1.2),
            arm_ratio: mix(0.95, 1.5),
            shoulder_ratio: mix(1.0, 1.9),
            ..AvatarSpec::default()
        };
        Self { spec, head_radius: mix(0.36, 0.13), trunk_radius: mix(0.19, 0.16), platform: 0.0 }
    }

    pub fn build(&self) -> SkinnedAvatar {
        let mut avatar = Avatar::new(&self.spec);
        let (rest, leg) = (avatar.rest(), avatar.rig().leg_length());
        let (at, head, girth) = (&rest.at, self.head_radius * leg, self.trunk_radius * leg);
        let between = |bone: HumanBone, from: Vec3, to: Vec3, radius: f32| Solid {
            bone,
            center: from.midpoint(to),
            radii: (0.5 * (to - from).abs() + 0.7 * radius).max(Vec3::splat(radius)),
        };
        let mut solids = vec![
            Solid { bone: Head, center: at[Head] + Vec3::Y * 0.9 * head, radii: Vec3::splat(head) },
            between(Chest, at[Spine], at[Neck] - Vec3::Y * 0.7 * girth, girth),
            Solid { bone: Hips, center: at[LeftUpperLeg].with_x(0.0), radii: Vec3::splat(girth) },
        ];
        let mut vertices = Vec::new();
        let soles = Side::BOTH.map(|side| {
            let [hip, knee, ankle, wrist, knuckle] =
                [LeftUpperLeg, LeftLowerLeg, LeftFoot, LeftHand, LeftMiddleProximal].map(|bone| at[bone.on(side)]);
            solids.push(between(LeftUpperLeg.on(side), hip, knee, 0.08 * leg));
            solids.push(Solid { bone: LeftLowerLeg.on(side), center: knee, radii: Vec3::splat(0.08 * leg) });
            solids.push(between(LeftHand.on(side), wrist, knuckle, 0.02 * leg));
            let sole = [-0.09, 0.28].map(|z| ankle.with_y(-self.platform * leg) + Vec3::Z * z * leg);
            for end in sole {
                let corners = [(-1.0, 0.0), (1.0, 0.0), (-1.0, 1.0), (1.0, 1.0)];
                vertices.extend(corners.map(|(x, y)| (LeftFoot.on(side), end + Vec3::new(x, y, 0.0) * 0.06 * leg)));
            }
            sole
        });
        for solid in &solids {
            vertices.extend(sphere_points().map(|point| (solid.bone, solid.center + solid.radii * point)));
        }

        let (skeleton, to_skeleton) = (avatar.description().skeleton, avatar.rig().to_skeleton);
        let in_bone = |(bone, point): (HumanBone, Vec3)| {
            let index = skeleton.humanoid[bone].unwrap();
            (index, (skeleton.global_rest(index).inverse() * to_skeleton).transform_point3a(Vec3A::from(point)))
        };
        avatar.skin = vertices.into_iter().map(in_bone).collect();
        SkinnedAvatar { avatar, solids, soles, leg, rest }
    }
}

/// Evenly spread over the unit sphere.
fn sphere_points() -> impl Iterator<Item = Vec3> {
    (0..300).map(|index| {
        let (height, turn) = (1.0 - (index as f32 + 0.5) / 150.0, index as f32 * 2.399_963);
        Vec3::new(turn.cos(), 0.0, turn.sin()) * (1.0 - height * height).sqrt() + Vec3::Y * height
    })
}

impl SkinnedAvatar {
    /// Where a point that a bone carries at rest is in a posture.
    pub fn carried(&self, posture: &Posture, bone: HumanBone, point: Vec3) -> Vec3 {
        posture.at[bone] + posture.rotation[bone] * (point - self.rest.at[bone])
    }

    fn solid(&self, bone: HumanBone) -> &Solid {
        self.solids.iter().find(|solid| solid.bone == bone).unwrap()
    }

    /// How far a point is outside a bone's solid, along the line from its centre. It is negative inside.
    pub fn gap(&self, posture: &Posture, bone: HumanBone, point: Vec3) -> f32 {
        let solid = self.solid(bone);
        let local = posture.rotation[bone].conjugate() * (point - self.carried(posture, bone, solid.center));
        local.length() * (1.0 - 1.0 / (local / solid.radii).length())
    }

    /// The height of the lowest point of a bone's solid.
    pub fn lowest(&self, posture: &Posture, bone: HumanBone) -> f32 {
        let (solid, up) = (self.solid(bone), posture.rotation[bone].conjugate() * Vec3::Y);
        self.carried(posture, bone, solid.center).y - (solid.radii * up).length()
    }

    /// The heights of a sole's heel and toe.
    pub fn sole(&self, posture: &Posture, side: Side) -> [f32; 2] {
        let [heel, toe] = self.soles[side as usize];
        [(LeftFoot, heel), (LeftToes, toe)].map(|(bone, end)| self.carried(posture, bone.on(side), end).y)
    }
}
