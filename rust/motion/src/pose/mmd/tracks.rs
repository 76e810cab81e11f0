//! A clip's tracks, bound to an MMD model's bones by their names.

use glam::{Quat, Vec3A};

use crate::METRES_PER_UNIT;
use crate::avatar::mmd::MmdRig;
use crate::clip::{Clip, Named, RestPose, Sampler, Track};
use crate::mmd::fold_name;
use crate::similarity::Similarity;

pub struct BoneTracks {
    /// It has a slot for each of `bones`.
    sampler: Sampler,
    /// Each keyed bone, with whether its keys translate it.
    bones: Vec<(usize, bool)>,
    ik_switches: Vec<(usize, Track<bool>)>,
    physics_switches: Vec<(usize, Track<bool>)>,
    frame: f32,
    /// The moving tracks that drive nothing.
    pub unmatched: Vec<String>,
}

impl BoneTracks {
    /// A capture's keys start from another rest pose, so none of them is bound.
    pub fn new(clip: &Clip, rig: &MmdRig) -> Self {
        let given = if clip.rest == RestPose::Mmd { clip.bones() } else { &[] };
        let (mut tracks, mut bones, mut unmatched) = (Vec::new(), Vec::new(), Vec::new());
        for (named, bone) in given.iter().zip(bind(given, rig)) {
            match bone.filter(|_| named.track.moves()) {
                Some(bone) => {
                    let is_twist = rig.bones[bone].fixed_axis.is_some();
                    tracks.push(Some(named.track.as_keyed().filter(|_| !is_twist).unwrap_or(&named.track)));
                    bones.push((bone, named.track.translates()));
                }
                None if named.track.moves() => unmatched.push(named.name.clone()),
                None => {}
            }
        }
        let switches = |given: &[Named<Track<bool>>]| {
            let bound = given.iter().zip(bind(given, rig));
            bound.filter_map(|(named, bone)| Some((bone?, named.track.clone()))).collect()
        };
        Self {
            sampler: Sampler::new(&tracks),
            bones,
            ik_switches: switches(&clip.switches),
            physics_switches: switches(&clip.physics_switches),
            frame: 0.0,
            unmatched,
        }
    }

    pub fn seek(&mut self, frame: f32) {
        self.sampler.seek(frame);
        self.frame = frame;
    }

    /// Each keyed bone with its key, and whether its keys ever translate it.
    pub fn keys<'a>(&'a self, rig: &'a MmdRig) -> impl Iterator<Item = (usize, Similarity, bool)> + 'a {
        self.bones.iter().enumerate().map(|(slot, &(bone, translates))| {
            let keyed = self.sampler.rotation(slot);
            let rotation = rig.bones[bone].fixed_axis.map_or(keyed, |axis| about(axis, keyed));
            (
                bone,
                Similarity { rotation, position: self.sampler.offset(slot) * METRES_PER_UNIT, scale: 1.0 },
                translates,
            )
        })
    }

    pub fn without_ik(&self) -> impl Iterator<Item = usize> {
        switched_off(&self.ik_switches, self.frame)
    }

    pub fn without_physics(&self) -> impl Iterator<Item = usize> {
        switched_off(&self.physics_switches, self.frame)
    }
}

fn switched_off(switches: &[(usize, Track<bool>)], frame: f32) -> impl Iterator<Item = usize> {
    switches.iter().filter(move |(_, track)| track.step(frame) == Some(&false)).map(|switch| switch.0)
}

/// A fixed axis keeps a key's whole angle. A zero axis allows no turn.
fn about(axis: Vec3A, keyed: Quat) -> Quat {
    if axis == Vec3A::ZERO { Quat::IDENTITY } else { crate::math::onto_axis(keyed, axis) }
}

/// Each track's bone. Exact names are matched first, so that another spelling never takes a bone from its own track.
fn bind<T>(tracks: &[Named<T>], rig: &MmdRig) -> Vec<Option<usize>> {
    let mut bound: Vec<_> = tracks.iter().map(|track| rig.by_name.get(&track.name).copied()).collect();
    let mut is_taken = vec![false; rig.bones.len()];
    for &bone in bound.iter().flatten() {
        is_taken[bone] = true;
    }
    for (track, bone) in tracks.iter().zip(&mut bound).filter(|(track, bone)| bone.is_none() && !track.name.is_empty())
    {
        let is_free = |bone: &usize| !is_taken[*bone];
        let is_meant = |&bone: &usize| match track.role {
            Some(role) => rig.bones[bone].standard == Some(role),
            None => track.name_is_truncated && rig.bones[bone].name.starts_with(&track.name),
        };
        let alike = rig.by_folded_name.get(&fold_name(&track.name)).copied().filter(is_free);
        *bone = alike.or_else(|| (0..rig.bones.len()).filter(is_free).find(is_meant));
        if let Some(bone) = *bone {
            is_taken[bone] = true;
        }
    }
    bound
}
