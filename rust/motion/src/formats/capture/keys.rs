//! Turns poses that are given bone by bone into keys on the MMD rig.

use std::sync::Arc;

use glam::{Quat, Vec3};

use crate::clip::{BoneKey, BoneTrack, Clip, Named, Performer, RestPose};
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};
use crate::mmd::{Limb, MmdBone, Trunk};
use crate::{FRAMES_PER_SECOND, STOCK_LEG_UNITS};

pub struct Frame {
    pub seconds: f64,
    /// Each bone's rotation from the rest pose, in the dancer's space.
    pub rotations: PerBone<Option<Quat>>,
    /// The translation of the point between the hip joints from its standing position, in leg lengths.
    pub travel: Vec3,
    /// The direction of gaze, relative to the head.
    pub gaze: Option<Quat>,
}

/// Builds a clip from the frames. A key whose numbers are not finite is left out.
pub fn to_clip(frames: impl Iterator<Item = Frame>, rest: RestPose, performer: Performer) -> Clip {
    let mut tracks = vec![Vec::new(); MmdBone::COUNT];
    let keyed_by = PerBone::from_fn(keyed_by);
    for Frame { seconds, rotations, travel, gaze } in frames {
        let mut key = |bone: MmdBone, offset: Vec3, rotation: Quat| {
            let (frame, rotation) = ((seconds * FRAMES_PER_SECOND) as f32, rotation.normalize());
            if offset.length() < 1e6 && rotation.is_finite() {
                push(&mut tracks[bone.index()], BoneKey::linear(frame, offset, rotation));
            }
        };
        for (bone, rotation, keyed) in rotations.iter().filter_map(|(bone, &own)| Some((bone, own?, keyed_by[bone]?))) {
            let humanoid_parent =
                std::iter::successors(bone.parent(), |bone| bone.parent()).find_map(|bone| rotations[bone]);
            let offset = if bone == Hips { travel * STOCK_LEG_UNITS } else { Vec3::ZERO };
            key(keyed, offset, humanoid_parent.unwrap_or_default().conjugate() * rotation);
        }
        if let Some(gaze) = gaze {
            key(Trunk::BothEyes.into(), Vec3::ZERO, gaze);
        }
    }
    let mut clip = Clip::default();
    (clip.rest, clip.performer, clip.eyes_are_gaze) = (rest, Some(Arc::new(performer)), true);
    for (role, keys) in MmdBone::all().zip(tracks) {
        if let Some(track) = BoneTrack::new(keys) {
            clip.add_bone(Named::of_role(role, Arc::new(track)));
        }
    }
    clip
}

/// Appends a key. Of a run of equal keys, only the first and the last are kept.
fn push(keys: &mut Vec<BoneKey>, key: BoneKey) {
    let is_same = |other: &BoneKey| other.offset == key.offset && other.rotation == key.rotation;
    match keys.as_mut_slice() {
        [.., before, last] if is_same(before) && is_same(last) => *last = key,
        _ => keys.push(key),
    }
}

/// The bone of the MMD rig whose keys turn a humanoid bone.
pub(crate) fn keyed_by(bone: HumanBone) -> Option<MmdBone> {
    let trunk = [
        (Hips, Trunk::Center),
        (Spine, Trunk::UpperBody),
        (Chest, Trunk::UpperBody2),
        (UpperChest, Trunk::UpperBody3),
        (Neck, Trunk::Neck),
        (Head, Trunk::Head),
    ];
    // The humanoid bones from the shoulder to the toes are in this order.
    let limbs = [Limb::Shoulder, Limb::Arm, Limb::Elbow, Limb::Wrist].into_iter().chain(Limb::FINGERS);
    let limbs =
        limbs.chain([Limb::Leg, Limb::Knee, Limb::Ankle, Limb::ToeEx]).zip(&HumanBone::ALL[LeftShoulder as usize..]);
    let limbs = limbs.flat_map(|(limb, left)| Side::BOTH.map(|side| (left.on(side), limb.on(side))));
    trunk
        .into_iter()
        .map(|(own, keyed)| (own, keyed.into()))
        .chain(limbs)
        .find(|pair| pair.0 == bone)
        .map(|pair| pair.1)
}
