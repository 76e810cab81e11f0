//! A clip's face in the terms of the other format: MMD's morphs as VRM's expressions, and the other way round.

use std::sync::Arc;

use glam::Quat;

use super::{BoneKey, BoneTrack, Clip, MorphTrack, Sampler, Track};
use crate::humanoid::Side;
use crate::math::scaled_axis;
use crate::mmd::morphs::{self, preset_alias};
use crate::mmd::{Limb, MmdBone, Trunk};

/// How far an eye bone turns for each degree of gaze, on an avatar that states no range.
const EYE_PER_GAZE: f32 = 1.0 / 3.0;

pub struct ExpressionTrack {
    pub name: String,
    pub is_preset: bool,
    pub weights: Track<f32>,
}

impl Clip {
    /// The morphs that move. Those with a preset are summed into it, and the others keep their names.
    pub fn expressions(&self) -> Vec<ExpressionTrack> {
        let mut groups: Vec<(&str, Vec<_>)> = Vec::new();
        for morph in self.morphs.iter().filter(|morph| morph.moves()) {
            let preset = morphs::find(&morph.name).filter(|_| !morph.is_expression).and_then(|known| known.preset);
            let (name, scale) = preset.unwrap_or((&morph.name, 1.0));
            match groups.iter_mut().find(|group| group.0 == name) {
                Some(group) => group.1.push((&morph.weights, scale)),
                None => groups.push((name, vec![(&morph.weights, scale)])),
            }
        }
        let summed = |(name, parts): (&str, Vec<(&Track<f32>, f32)>)| {
            let weight_at =
                |frame| parts.iter().filter_map(|(track, scale)| Some(track.at(frame)? * scale)).sum::<f32>();
            let frames = parts.iter().flat_map(|(track, _)| track.frames());
            let weights = Track::new(frames.map(|frame| (frame, weight_at(frame).clamp(0.0, 1.0))).collect());
            ExpressionTrack { name: name.into(), is_preset: preset_alias(name) == Some(name), weights }
        };
        groups.into_iter().map(summed).collect()
    }

    /// Whether any of the five vowels moves.
    pub fn has_lip_keys(&self) -> bool {
        self.expressions().iter().any(|expression| morphs::is_vowel(&expression.name))
    }

    /// Returns a function that gives the direction of gaze at a frame. `None` if the eyes never move.
    pub fn gaze(&self) -> Option<impl FnMut(f32) -> Quat + use<>> {
        let bones = [Limb::Eye.on(Side::Left), Trunk::BothEyes.into()];
        let mut keys = Sampler::new(&bones.map(|bone| self.bone(bone)));
        let scale = if self.eyes_are_gaze { 1.0 } else { EYE_PER_GAZE.recip() };
        let gaze_at = move |frame| {
            keys.seek(frame);
            scaled(keys.rotation(0usize) * keys.rotation(1usize), scale)
        };
        bones.iter().any(|&bone| self.moves(bone)).then_some(gaze_at)
    }

    /// The same clip with MMD's morphs for its presets, and eye rotations for its gaze.
    pub fn with_mmd_face(&self) -> Self {
        let mut clip = Self { eyes_are_gaze: false, ..self.clone() };
        for morph in clip.morphs.iter_mut().filter(|morph| morph.is_expression) {
            let name = morphs::of_preset(&morph.name).map_or_else(|| morph.name.clone(), Into::into);
            *morph = MorphTrack { name, is_expression: false, ..morph.clone() };
        }
        for bone in clip.bones.iter_mut().filter(|bone| self.eyes_are_gaze && bone.role.is_some_and(MmdBone::is_eye)) {
            let keys = bone.track.keys().map(|key| BoneKey { rotation: scaled(key.rotation, EYE_PER_GAZE), ..key });
            bone.track = BoneTrack::new(keys.collect()).map_or_else(|| bone.track.clone(), Arc::new);
        }
        clip
    }
}

/// A multiple of a rotation, up to a right angle.
fn scaled(rotation: Quat, scale: f32) -> Quat {
    let axis = scaled_axis(rotation) * scale;
    Quat::from_scaled_axis(axis.clamp_length_max(std::f32::consts::FRAC_PI_2))
}
