//! Poses an MMD model's own bones, in MMD's order.
//!
//! A VMD that plays alone goes straight from its keys to the bones. For anything else, the humanoid pose is read from
//! that result, goes through the usual passes, and is then imposed on the humanoid bones while the others keep their rules.

mod humanoid;
mod ik;
mod tracks;

use std::sync::Arc;

use glam::{Quat, Vec3A, Vec4};

pub use tracks::BoneTracks;

use super::body::Body;
use super::face::Face;
use super::{LocalPose, Pose};
use crate::METRES_PER_UNIT;
use crate::avatar::mmd::{MmdRig, Step};
use crate::formats::mmd_model::Append;
use crate::humanoid::HumanBone::Hips;
use crate::humanoid::PerBone;
use crate::math::scaled_axis;
use crate::similarity::Similarity;

pub struct MmdPose {
    pub(super) rig: Arc<MmdRig>,
    /// Each bone's keys and morphs, relative to its rest.
    keys: Box<[Similarity]>,
    /// Relative to the parent, and in the skeleton's space.
    pub(super) locals: Box<[Similarity]>,
    pub(super) globals: Box<[Similarity]>,
    /// For each bone, whether the motion leaves its IK on, and its physics.
    has_ik: Box<[bool]>,
    pub(super) has_physics: Box<[bool]>,
    /// For each bone, whether a motion turns it, and whether one moves it.
    is_keyed: Box<[[bool; 2]]>,
    /// Whether the humanoid bones follow a `Body`, and not their own rules.
    is_following: bool,
}

impl MmdPose {
    pub fn new(rig: Arc<MmdRig>) -> Self {
        let count = rig.bones.len();
        let transforms = || vec![Similarity::default(); count].into_boxed_slice();
        Self {
            keys: transforms(),
            locals: transforms(),
            globals: transforms(),
            has_ik: vec![true; count].into(),
            has_physics: vec![true; count].into(),
            is_keyed: vec![[false; 2]; count].into(),
            is_following: false,
            rig,
        }
    }

    pub fn is_humanoid(&self) -> bool {
        self.rig.humanoid.is_some()
    }

    fn clear_keys(&mut self) {
        self.keys.fill(Similarity::default());
        self.has_ik.fill(true);
        self.has_physics.fill(true);
        self.is_keyed.fill([false; 2]);
    }

    /// Starts a pose from the keys of one motion.
    pub fn set_keys(&mut self, tracks: &BoneTracks) {
        self.clear_keys();
        for (bone, key, is_moved) in tracks.keys(&self.rig) {
            (self.keys[bone], self.is_keyed[bone]) = (key, [true, is_moved]);
        }
        self.set_switches(tracks, &PerBone::splat(1.0));
    }

    /// Starts a pose from weighted motions and the underlying pose. What they leave of a bone's weight goes to its rest.
    pub fn blend_keys<'a>(
        &mut self,
        layers: impl Iterator<Item = (&'a BoneTracks, &'a PerBone<f32>)>,
        underlying: Option<(&Pose, &PerBone<f32>)>,
    ) {
        self.clear_keys();
        if let Some((pose, weights)) = underlying {
            self.add_as_keys(pose, weights);
        }
        for (tracks, weights) in layers {
            for (bone, key, is_moved) in tracks.keys(&self.rig) {
                let (sum, weight) = (&mut self.keys[bone], weights[self.rig.bones[bone].blended_as]);
                sum.rotation += (key.rotation * key.rotation.w.signum() - Quat::IDENTITY) * weight;
                sum.position += key.position * weight;
                self.is_keyed[bone] = [true, is_moved || self.is_keyed[bone][1]];
            }
            self.set_switches(tracks, weights);
        }
        for key in &mut self.keys {
            key.rotation = Quat::from_vec4(Vec4::from(key.rotation).normalize_or(Vec4::W));
        }
    }

    /// A bone that rules move is left out, since its pose already holds what those rules would add again.
    fn add_as_keys(&mut self, pose: &Pose, weights: &PerBone<f32>) {
        for (index, (sum, bone)) in self.keys.iter_mut().zip(&self.rig.bones).enumerate() {
            let weight = weights[bone.blended_as];
            if let Some(rotation) = pose.rotation(index).filter(|_| !bone.is_turned) {
                sum.rotation += (rotation * rotation.w.signum() - Quat::IDENTITY) * weight;
            }
            if let Some(translation) = pose.translation(index).filter(|_| !bone.is_moved) {
                sum.position += (Vec3A::from(translation) - bone.rest) * weight;
            }
        }
    }

    /// A switch cannot be blended, so it counts while its layer has most of the bone's weight.
    fn set_switches(&mut self, tracks: &BoneTracks, weights: &PerBone<f32>) {
        for bone in tracks.without_ik().filter(|_| weights[Hips] >= 0.5) {
            self.has_ik[bone] = false;
        }
        for bone in tracks.without_physics().filter(|&bone| weights[self.rig.bones[bone].blended_as] >= 0.5) {
            self.has_physics[bone] = false;
        }
    }

    /// Adds the bone morphs to the keys, and poses every bone as it is before physics. With a `body`, the humanoid bones
    /// take their pose from that.
    pub fn solve(&mut self, face: &Face, body: Option<&Body>) {
        for (offset, weight) in face.bone_offsets() {
            let key = &mut self.keys[offset.bone];
            key.rotation *= Quat::from_scaled_axis(offset.rotation * weight);
            key.position += Vec3A::from(offset.translation) * (weight * METRES_PER_UNIT);
        }
        for ((local, key), bone) in self.locals.iter_mut().zip(&self.keys).zip(&self.rig.bones) {
            *local = Similarity { position: bone.rest + key.position, ..*key };
        }
        self.is_following = body.is_some();
        if let Some(body) = body {
            self.carry(body);
        }
        for step in 0..self.rig.before_physics.len() {
            self.take_step(self.rig.before_physics[step], body);
        }
        self.update_globals();
    }

    fn take_step(&mut self, step: Step, body: Option<&Body>) {
        let follows = |bone: usize| {
            self.is_following && self.rig.humanoid.as_ref().is_some_and(|humanoid| humanoid.roles[bone].is_some())
        };
        match step {
            Step::Append(bone, append) if !follows(bone) => self.append(bone, &append),
            Step::Ik(chain) => {
                let chain = &self.rig.chains[chain];
                if self.has_ik[chain.goal] && !chain.links.iter().any(|link| follows(link.bone)) {
                    let (base, goal) = (self.parent_of(chain.path[0]), self.global(chain.goal).position);
                    ik::solve(chain, &self.rig.bones, base, goal, &mut self.locals, &mut self.globals);
                }
            }
            Step::Follow(bone, role) => {
                if let Some(body) = body {
                    self.follow(bone, role, body);
                }
            }
            Step::Append(..) => {}
        }
    }

    fn append(&mut self, bone: usize, append: &Append) {
        let (source, rest) = match append.is_global {
            true => (self.global(append.source), self.rig.bones[append.source].global_rest),
            false => (self.locals[append.source], self.rig.bones[append.source].rest),
        };
        if append.rotates {
            self.locals[bone].rotation = self.keys[bone].rotation * scaled(source.rotation, append.ratio);
        }
        if append.translates {
            let share = ((source.position - rest) * append.ratio).clamp_length_max(1e6);
            self.locals[bone].position = self.rig.bones[bone].rest + self.keys[bone].position + share;
        }
    }

    /// A bone's transform in the skeleton's space, while `globals` is out of date.
    fn global(&self, bone: usize) -> Similarity {
        let (mut transform, mut next) = (self.locals[bone], self.rig.bones[bone].parent);
        while let Some(parent) = next {
            (transform, next) = (self.locals[parent] * transform, self.rig.bones[parent].parent);
        }
        transform
    }

    fn parent_of(&self, bone: usize) -> Similarity {
        self.rig.bones[bone].parent.map_or_else(Similarity::default, |parent| self.global(parent))
    }

    fn update_globals(&mut self) {
        for &bone in &self.rig.parents_first {
            let (local, parent) = (self.locals[bone], self.rig.bones[bone].parent);
            self.globals[bone] = parent.map_or(local, |parent| self.globals[parent] * local);
        }
    }

    /// Takes the pose that a skeleton has after something else has changed it.
    pub fn read(&mut self, pose: &impl LocalPose) {
        for (bone, local) in self.locals.iter_mut().enumerate() {
            local.rotation = pose.rotation(bone).unwrap_or_default();
            local.position = pose.translation(bone).map_or(self.rig.bones[bone].rest, Into::into);
        }
        self.update_globals();
    }

    /// Writes the bones that keys or rules move, except those that `is_skipped`. The others are left to the user.
    pub fn write(&self, pose: &mut Pose, is_skipped: impl Fn(usize) -> bool) {
        for (index, (bone, local)) in self.rig.bones.iter().zip(&self.locals).enumerate() {
            let [is_turned, is_moved] = self.is_keyed[index];
            if (is_turned || bone.is_turned) && !is_skipped(index) {
                pose.set_rotation(index, local.rotation.normalize());
            }
            if (is_moved || bone.is_moved) && !is_skipped(index) {
                pose.set_translation(index, local.position.into());
            }
        }
    }

    /// Takes the steps that come after physics, and writes their bones and those that physics has moved.
    pub fn finish(&mut self, pose: &mut impl LocalPose, is_simulated: impl Fn(usize) -> bool) {
        for step in 0..self.rig.after_physics.len() {
            match self.rig.after_physics[step] {
                Step::Append(bone, _) if is_simulated(bone) => {}
                step => self.take_step(step, None),
            }
        }
        let mut write = |bone: usize, is_moved: bool| {
            pose.set_rotation(bone, self.locals[bone].rotation.normalize());
            if is_moved {
                pose.set_translation(bone, self.locals[bone].position.into());
            }
        };
        for bone in (0..self.locals.len()).filter(|&bone| is_simulated(bone)) {
            write(bone, true);
        }
        for step in &self.rig.after_physics {
            match *step {
                Step::Append(bone, append) => write(bone, append.translates),
                Step::Ik(chain) => self.rig.chains[chain].links.iter().for_each(|link| write(link.bone, false)),
                Step::Follow(..) => {}
            }
        }
    }
}

/// A share of a rotation, which may be negative or more than all of it.
fn scaled(rotation: Quat, ratio: f32) -> Quat {
    match ratio {
        1.0 => rotation,
        -1.0 => rotation.conjugate(),
        _ => Quat::from_scaled_axis(scaled_axis(rotation) * ratio),
    }
}
