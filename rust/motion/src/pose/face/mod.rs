//! The face pass: from a motion's morphs to an avatar's blend shapes and material values.
//!
//! A *channel* is something that takes a weight: one of the avatar's expressions, or its blend shapes of one name.

mod bindings;
mod blink;

use std::sync::Arc;

use glam::Vec4;

pub use bindings::{MorphBindings, unknown_targets};

use crate::avatar::{FaceModel, Group, Override};
use crate::formats::mmd_model::BoneOffset;
use crate::mmd::morphs::Lids;

/// Motions push MMD's morphs below 0 and past 1, but never this far.
const MAX_MMD_WEIGHT: f32 = 100.0;

/// One avatar's face at one time.
pub struct Face {
    model: Arc<FaceModel>,
    /// The channels that anything has ever driven.
    active: Vec<ActiveChannel>,
    shapes: Box<[f32]>,
    values: Box<[Vec4]>,
    /// The shapes that the active channels write. The others are left to the user.
    driven_shapes: Vec<usize>,
    generation: u32,
    clock: f64,
}

struct ActiveChannel {
    channel: usize,
    lids: Lids,
    from_motion: f32,
    /// A weight that a script has set, which replaces the motion's.
    from_script: Option<f32>,
    weight: f32,
}

impl Face {
    pub fn new(model: Arc<FaceModel>) -> Self {
        let (shapes, values) = (vec![0.0; model.shapes.len()].into(), model.values.clone().into());
        let mut face =
            Self { model, active: Vec::new(), shapes, values, driven_shapes: Vec::new(), generation: 0, clock: 0.0 };
        for channel in face.model.looks.into_iter().flatten() {
            face.activate(channel, Lids::Open);
        }
        face
    }

    /// Deactivates the channels that only motions have driven. Earlier `MorphBindings` must not be used again.
    pub fn reset(&mut self) {
        let mut fresh = Self { generation: self.generation + 1, clock: self.clock, ..Self::new(self.model.clone()) };
        for old in self.active.iter().filter(|old| old.from_script.is_some()) {
            let slot = fresh.activate(old.channel, Lids::Open);
            fresh.active[slot].from_script = old.from_script;
        }
        *self = fresh;
    }

    /// Counts the resets, after which a writer must put back the shapes that are no longer driven.
    pub fn generation(&self) -> u32 {
        self.generation
    }

    /// Makes a channel active, and returns its index in `active`. `lids` is how the driving morph closes the eyelids,
    /// and applies only if the channel does not know that itself.
    fn activate(&mut self, channel: usize, lids: Lids) -> usize {
        let found = &self.model.channels[channel];
        let lids = found.lids.unwrap_or(lids);
        if let Some(slot) = self.active.iter().position(|active| active.channel == channel) {
            self.active[slot].lids = self.active[slot].lids.min(lids);
            return slot;
        }
        self.driven_shapes.extend(found.expression.shapes.iter().map(|bind| bind.0));
        self.driven_shapes.sort_unstable();
        self.driven_shapes.dedup();
        self.active.push(ActiveChannel { channel, lids, from_motion: 0.0, from_script: None, weight: 0.0 });
        self.active.len() - 1
    }

    /// Overrides the motion's weight of a channel, or with `None` ends the override.
    /// False if the avatar has no such name.
    pub fn set_from_script(&mut self, name: &str, weight: Option<f32>) -> bool {
        let Some(channel) = self.model.channel(name) else { return false };
        let slot = self.activate(channel, Lids::Open);
        self.active[slot].from_script = weight;
        true
    }

    /// A channel's weight as last shown, after overrides.
    pub fn weight(&self, name: &str) -> f32 {
        let channel = self.model.channel(name);
        self.active.iter().find(|active| Some(active.channel) == channel).map_or(0.0, |active| active.weight)
    }

    /// Starts a frame. `looks` is the gaze as the weights of lookLeft, lookRight, lookUp and lookDown.
    pub fn begin(&mut self, looks: [f32; 4], clock: f64) {
        self.clock = clock;
        for active in &mut self.active {
            let look = self.model.looks.iter().position(|&look| look == Some(active.channel));
            active.from_motion = look.map_or(0.0, |look| looks[look]);
        }
    }

    /// Adds a share of the blink that is due at this frame's time. Call it between `begin` and `finish`.
    pub fn add_blink(&mut self, mut share: f32) {
        if self.model.is_mmd {
            let closing = self.active.iter().filter(|active| active.lids != Lids::Open);
            share *= 1.0 - closing.map(|active| active.from_script.unwrap_or(active.from_motion)).fold(0.0, f32::max);
        }
        if let Some(channel) = self.model.blink.filter(|_| share > 0.0) {
            let slot = self.activate(channel, Lids::Blink);
            self.active[slot].from_motion += share * blink::closure(self.clock, self.model.shapes.len() as u64);
        }
    }

    /// Works out the weights from what the motions added, and sums the result for each shape and value.
    pub fn finish(&mut self) {
        if self.model.is_mmd {
            for active in &mut self.active {
                let wanted = active.from_script.unwrap_or(active.from_motion);
                active.weight = if wanted.is_nan() { 0.0 } else { wanted.clamp(-MAX_MMD_WEIGHT, MAX_MMD_WEIGHT) };
            }
        } else {
            self.apply_vrm_rules();
        }

        for &shape in &self.driven_shapes {
            self.shapes[shape] = 0.0;
        }
        self.values.copy_from_slice(&self.model.values);
        let showing = self.active.iter().filter(|active| active.weight != 0.0);
        let showing = showing.map(|active| (&self.model.channels[active.channel].expression, active.weight));
        for (expression, share) in showing.clone() {
            for &(value, factor) in &expression.factors {
                self.values[value] *= Vec4::ONE.lerp(factor, share);
            }
        }
        let most = if self.model.is_mmd { MAX_MMD_WEIGHT } else { 1.0 };
        for (expression, share) in showing {
            for &(shape, weight) in &expression.shapes {
                self.shapes[shape] = (self.shapes[shape] + weight * share).min(most);
            }
            for &(value, target) in &expression.values {
                self.values[value] += (target - self.model.values[value]) * share;
            }
        }
    }

    fn apply_vrm_rules(&mut self) {
        let channels = &self.model.channels;
        let mut overridden = [0.0; 3];
        for active in &mut self.active {
            let (channel, wanted) = (&channels[active.channel], active.from_script.unwrap_or(active.from_motion));
            let wanted = if wanted > 0.0 { wanted.min(1.0) } else { 0.0 };
            active.weight = if channel.expression.is_binary { f32::from(wanted > 0.5) } else { wanted };
            for (group, kind) in channel.expression.overrides.into_iter().enumerate() {
                if active.weight > 0.0 && channel.group.is_none_or(|own| own as usize != group) {
                    overridden[group] += match kind {
                        Override::None => 0.0,
                        Override::Block => 1.0,
                        Override::Blend => active.weight,
                    };
                }
            }
        }
        for active in &mut self.active {
            let channel = &channels[active.channel];
            let taken = channel.group.map_or(0.0, |group| overridden[group as usize]).min(1.0);
            active.weight *= if channel.expression.is_binary && taken > 0.0 { 0.0 } else { 1.0 - taken };
        }
        self.limit_eyelid_weights(overridden[Group::Blink as usize].min(1.0));
    }

    /// Limits each eyelid's total weight to 1, of which overrides have used `taken`. A blink comes first, so that a
    /// full one is exact; smiles and winks get what is left.
    fn limit_eyelid_weights(&mut self, taken: f32) {
        let mut room = [1.0 - taken; 2];
        for (lids, eyes) in [(Lids::Blink, 0..2), (Lids::Smile, 0..2), (Lids::LeftWink, 0..1), (Lids::RightWink, 1..2)]
        {
            for active in self.active.iter_mut().filter(|active| active.lids == lids && active.weight > 0.0) {
                let left = room[eyes.clone()].iter().copied().fold(1.0, f32::min).max(0.0);
                let is_binary = self.model.channels[active.channel].expression.is_binary;
                active.weight = if is_binary && left < 1.0 { 0.0 } else { active.weight.min(left) };
                for room in &mut room[eyes.clone()] {
                    *room -= active.weight;
                }
            }
        }
    }

    /// Each shape that is driven, with its weight.
    pub fn shapes(&self) -> impl Iterator<Item = (usize, f32)> {
        self.driven_shapes.iter().map(|&shape| (shape, self.shapes[shape]))
    }

    /// Whether a script has set an expression that drives this shape.
    pub fn is_set_by_script(&self, shape: usize) -> bool {
        let mut scripted = self.active.iter().filter(|active| active.from_script.is_some());
        scripted.any(|active| self.model.channels[active.channel].expression.shapes.iter().any(|bind| bind.0 == shape))
    }

    /// The offsets of the bone morphs that show, each with its weight.
    pub fn bone_offsets(&self) -> impl Iterator<Item = (&BoneOffset, f32)> {
        self.active.iter().filter(|active| active.weight != 0.0).flat_map(|active| {
            self.model.channels[active.channel].expression.bones.iter().map(|offset| (offset, active.weight))
        })
    }

    /// The time that UV animation shows, in seconds.
    pub fn clock(&self) -> f64 {
        self.clock
    }

    pub fn values(&self) -> &[Vec4] {
        &self.values
    }
}
