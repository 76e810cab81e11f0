//! From a motion's morphs to an avatar's blend shapes and material values.
//!
//! A *channel* is something that takes a weight: one of the avatar's expressions, or its blend shapes of one name.

mod defaults;
mod map;
mod model;
mod routes;

use std::sync::Arc;

use glam::Vec4;

pub use defaults::{is_common_morph, mirrored_morph, preset_alias};
pub use map::FaceMap;
pub use model::{Expression, FaceModel, Group, Override};
pub use routes::Routes;

use model::Lids;

/// One avatar's face at one time.
pub struct Face {
    model: Arc<FaceModel>,
    /// The channels that anything has ever driven.
    live: Vec<Live>,
    shapes: Box<[f32]>,
    values: Box<[Vec4]>,
    /// Which shapes are ours to write; the others are left to the user.
    driven_shapes: Vec<usize>,
}

struct Live {
    channel: usize,
    lids: Lids,
    from_motion: f32,
    /// From a script, in place of the motion's.
    pinned: Option<f32>,
    weight: f32,
}

impl Face {
    pub fn new(model: Arc<FaceModel>) -> Self {
        let (shapes, values) = (vec![0.0; model.shapes.len()].into(), model.values.clone().into());
        let mut face = Self { model, live: Vec::new(), shapes, values, driven_shapes: Vec::new() };
        for channel in face.model.looks.into_iter().flatten() {
            face.enliven(channel, Lids::Open);
        }
        face
    }

    /// The place of a channel among the live ones. `lids` is what its morph does, for a channel whose name does not say.
    fn enliven(&mut self, channel: usize, lids: Lids) -> usize {
        let found = &self.model.channels[channel];
        let lids = found.lids.unwrap_or(lids);
        if let Some(slot) = self.live.iter().position(|live| live.channel == channel) {
            self.live[slot].lids = self.live[slot].lids.min(lids);
            return slot;
        }
        self.driven_shapes.extend(found.expression.shapes.iter().map(|bind| bind.0));
        self.driven_shapes.sort_unstable();
        self.driven_shapes.dedup();
        self.live.push(Live { channel, lids, from_motion: 0.0, pinned: None, weight: 0.0 });
        self.live.len() - 1
    }

    /// Sets a channel over the motion, or with `None` hands it back. False if the avatar has no such name.
    pub fn pin(&mut self, name: &str, weight: Option<f32>) -> bool {
        let Some(channel) = self.model.channel(name) else { return false };
        let slot = self.enliven(channel, Lids::Open);
        self.live[slot].pinned = weight;
        true
    }

    /// A channel's weight as last shown, after overrides.
    pub fn weight(&self, name: &str) -> f32 {
        let channel = self.model.channel(name);
        self.live.iter().find(|live| Some(live.channel) == channel).map_or(0.0, |live| live.weight)
    }

    /// Starts a frame. `looks` is the gaze as the weights of lookLeft, lookRight, lookUp and lookDown.
    pub fn begin(&mut self, looks: [f32; 4]) {
        for live in &mut self.live {
            let look = self.model.looks.iter().position(|&look| look == Some(live.channel));
            live.from_motion = look.map_or(0.0, |look| looks[look]);
        }
    }

    /// Applies the VRM rules to what the motions added, and sums the result for each shape and value.
    pub fn finish(&mut self) {
        let channels = &self.model.channels;
        let mut overridden = [0.0; 3];
        for live in &mut self.live {
            let (channel, wanted) = (&channels[live.channel], live.pinned.unwrap_or(live.from_motion));
            let wanted = if wanted > 0.0 { wanted.min(1.0) } else { 0.0 };
            live.weight = if channel.expression.is_binary { f32::from(wanted > 0.5) } else { wanted };
            for (group, kind) in channel.expression.overrides.into_iter().enumerate() {
                if live.weight > 0.0 && channel.group.is_none_or(|own| own as usize != group) {
                    overridden[group] += match kind {
                        Override::None => 0.0,
                        Override::Block => 1.0,
                        Override::Blend => live.weight,
                    };
                }
            }
        }
        for live in &mut self.live {
            let channel = &channels[live.channel];
            let taken = channel.group.map_or(0.0, |group| overridden[group as usize]).min(1.0);
            live.weight *= if channel.expression.is_binary && taken > 0.0 { 0.0 } else { 1.0 - taken };
        }
        self.share_the_lids(overridden[Group::Blink as usize].min(1.0));

        self.driven_shapes.iter().for_each(|&shape| self.shapes[shape] = 0.0);
        self.values.copy_from_slice(&self.model.values);
        for live in self.live.iter().filter(|live| live.weight > 0.0) {
            let expression = &self.model.channels[live.channel].expression;
            for &(shape, weight) in &expression.shapes {
                self.shapes[shape] = (self.shapes[shape] + weight * live.weight).min(1.0);
            }
            for &(value, target) in &expression.values {
                self.values[value] += (target - self.model.values[value]) * live.weight;
            }
        }
    }

    /// An eye closes only once. A blink comes first, so that a full one is exact; smiles and winks get what is left.
    fn share_the_lids(&mut self, taken: f32) {
        let mut room = [1.0 - taken; 2];
        for (lids, eyes) in [(Lids::Blink, 0..2), (Lids::Smile, 0..2), (Lids::LeftWink, 0..1), (Lids::RightWink, 1..2)]
        {
            for live in self.live.iter_mut().filter(|live| live.lids == lids && live.weight > 0.0) {
                let left = room[eyes.clone()].iter().copied().fold(1.0, f32::min).max(0.0);
                let is_binary = self.model.channels[live.channel].expression.is_binary;
                live.weight = if is_binary && left < 1.0 { 0.0 } else { live.weight.min(left) };
                room[eyes.clone()].iter_mut().for_each(|room| *room -= live.weight);
            }
        }
    }

    /// Each shape that is driven, with its weight.
    pub fn shapes(&self) -> impl Iterator<Item = (usize, f32)> {
        self.driven_shapes.iter().map(|&shape| (shape, self.shapes[shape]))
    }

    pub fn values(&self) -> &[Vec4] {
        &self.values
    }
}
