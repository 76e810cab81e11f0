//! Which way a clip's body faces, for root motion to take over.

use std::f32::consts::{PI, TAU};

use glam::Quat;

use super::root_motion::CARRIERS;
use crate::clip::{Clip, RestPose, Sampler, frame_at};
use crate::mmd::{MmdBone, Trunk};

/// A longer clip is sampled at wider intervals than its frames.
const MAX_SAMPLES: f32 = 108_000.0;

/// Radians about +Y since the clip's start, running on through whole turns.
pub struct Heading {
    samples: Box<[f32]>,
    per_frame: f32,
}

impl Heading {
    pub fn new(clip: &Clip) -> Self {
        let is_trunk = |bone: MmdBone| bone.index() <= Trunk::UpperBody3 as usize;
        let (mut keys, last_frame) = (Sampler::of_rig(clip, is_trunk), frame_at(clip.length()));
        let steps = last_frame.ceil().clamp(1.0, MAX_SAMPLES);
        let (mut last, mut totals) = (None, [0.0f32; 3]);
        let sample = |step: usize| {
            keys.seek(last_frame * step as f32 / steps);
            let yaws = yaws(&keys, clip.rest);
            for ((total, now), before) in totals.iter_mut().zip(yaws).zip(last.replace(yaws).unwrap_or(yaws)) {
                *total += (now - before + PI).rem_euclid(TAU) - PI;
            }
            // The median counts only what the hips and the chest share, and so leaves out a twist or a walk's sway.
            let [carriers, hips, chest] = totals;
            carriers.clamp(hips.min(chest), hips.max(chest))
        };
        Self { samples: (0..=steps as usize).map(sample).collect(), per_frame: steps / last_frame.max(1e-6) }
    }

    pub fn at(&self, frame: f32) -> f32 {
        let last = self.samples.len() - 1;
        let place = (frame * self.per_frame).min(last as f32);
        let [from, to] = [place as usize, last.min(place as usize + 1)].map(|index| self.samples[index]);
        from + (to - from) * place.fract()
    }
}

/// The yaws of the bones that carry the body, of the hips, and of the chest.
fn yaws(keys: &Sampler, rest: RestPose) -> [f32; 3] {
    let chain = |bones: &[Trunk]| bones.iter().map(|&bone| keys.rotation(bone)).product::<Quat>();
    let carriers = chain(&CARRIERS);
    let hips = carriers * keys.rotation(Trunk::LowerBody);
    let chest = carriers * chain(&[Trunk::UpperBody, Trunk::UpperBody2, Trunk::UpperBody3]);
    // A capture keys its hips' sway on センター.
    let carriers = if rest == RestPose::Mmd { carriers } else { Quat::IDENTITY };
    [carriers, hips, chest].map(|rotation| 2.0 * rotation.y.atan2(rotation.w))
}
