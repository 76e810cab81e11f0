//! Which channels a motion's morphs drive, resolved once.

use super::Face;
use crate::avatar::FaceModel;
use crate::clip::{Clip, MorphTrack, Track};
use crate::formats::face_map::FaceMap;
use crate::mmd::morphs::{self, Lids, fold_morph};
use crate::problem::{Problem, listed};

#[derive(Default)]
pub struct MorphBindings {
    bindings: Box<[MorphBinding]>,
    /// The moving morphs that drive nothing.
    pub unmatched: Vec<String>,
    pub has_blinks: bool,
}

struct MorphBinding {
    weights: Track<f32>,
    /// The first key after the last frame asked for.
    next: usize,
    slot: usize,
    scale: f32,
}

impl MorphBindings {
    /// A face map replaces the default mapping entirely.
    pub fn new(clip: &Clip, map: Option<&FaceMap>, face: &mut Face) -> Self {
        let (mut bindings, mut unmatched, mut has_blinks) = (Vec::new(), Vec::new(), false);
        let mapped: Vec<_> =
            map.iter().flat_map(|map| &map.lines).map(|line| (fold_morph(&line.morph), line)).collect();
        for morph in clip.morphs.iter().filter(|morph| morph.moves()) {
            let targets = if map.is_some() && !morph.is_expression {
                let name = fold_morph(&morph.name);
                let line = mapped
                    .iter()
                    .find(|(_, line)| line.morph == morph.name)
                    .or_else(|| mapped.iter().find(|(own, _)| is_named(own, &name, morph)));
                line.and_then(|(_, line)| Some((face.model.channel(&line.target)?, line.weight))).into_iter().collect()
            } else {
                default_targets(morph, &face.model)
            };
            if targets.is_empty() {
                unmatched.push(morph.name.clone());
            }
            let lids = morphs::find(&morph.name).map_or(Lids::Open, |known| known.lids);
            for (channel, scale) in targets {
                let slot = face.activate(channel, lids);
                // Some morphs, such as half-closed eyes, borrow a little of the blink and are not blinks.
                let is_borrowed = morphs::find(&morph.name).is_some() && lids != Lids::Blink;
                has_blinks |= face.active[slot].lids == Lids::Blink && !is_borrowed;
                bindings.push(MorphBinding { weights: morph.weights.clone(), next: 0, slot, scale });
            }
        }
        face.active.shrink_to_fit();
        face.driven_shapes.shrink_to_fit();
        Self { bindings: bindings.into(), unmatched, has_blinks }
    }

    /// Adds the morphs' weights at a frame, scaled by `share`. Call it between the face's `begin` and `finish`.
    pub fn add(&mut self, frame: f32, share: f32, face: &mut Face) {
        for binding in &mut self.bindings {
            face.active[binding.slot].from_motion += binding.sample(frame) * binding.scale * share;
        }
    }
}

impl MorphBinding {
    #[inline]
    fn sample(&mut self, frame: f32) -> f32 {
        let keys = self.weights.keys();
        if keys.get(self.next).is_some_and(|key| key.0 <= frame) || (self.next > 0 && keys[self.next - 1].0 > frame) {
            self.next = keys.partition_point(|key| key.0 <= frame);
        }
        let [(start, from), (end, to)] =
            [self.next.saturating_sub(1), self.next.min(keys.len() - 1)].map(|key| keys[key]);
        if end > start { from + (to - from) * (frame - start) / (end - start) } else { from }
    }
}

fn is_named(own: &str, name: &str, morph: &MorphTrack) -> bool {
    own == name || (morph.name_is_truncated && !name.is_empty() && own.starts_with(name))
}

fn default_targets(morph: &MorphTrack, model: &FaceModel) -> Vec<(usize, f32)> {
    let name = fold_morph(&morph.name);
    let by_prefix = || {
        morph
            .name_is_truncated
            .then(|| model.names().position(|own| is_named(&fold_morph(own), &name, morph)))
            .flatten()
    };
    let other_spelling = || model.alike(&name.replace("ウィンク", "ウインク"));
    let exact = model.is_mmd.then(|| model.expression(&morph.name)).flatten();
    if let Some(channel) = exact.or_else(|| model.alike(&name)).or_else(other_spelling).or_else(by_prefix) {
        return vec![(channel, 1.0)];
    }
    let Some(known) = morphs::find(&morph.name).filter(|_| !model.is_mmd) else { return Vec::new() };
    let preset = known.preset.and_then(|(name, weight)| Some((model.expression(name)?, weight)));
    let part = |&(names, weight): &(&str, f32)| Some((names.split('|').find_map(|name| model.alike(name))?, weight));
    let parts: Vec<_> = known.parts.iter().filter_map(part).collect();
    match (&parts[..], preset) {
        // Going through a preset that is just this shape lets a script set it by the preset's name.
        (&[(shape, weight)], Some((preset, _))) if model.have_same_shapes(shape, preset) => vec![(preset, weight)],
        ([], preset) => preset.into_iter().collect(),
        _ => parts,
    }
}

/// A warning about the names in a face map that an avatar does not have.
pub fn unknown_targets(map: &FaceMap, model: &FaceModel) -> Option<Problem> {
    let unknown = map.lines.iter().map(|line| line.target.as_str()).filter(|target| model.channel(target).is_none());
    let unknown: Vec<_> = unknown.collect();
    let message = format!("the avatar has no expression or blend shape named {}", listed(&unknown));
    (!unknown.is_empty()).then(|| Problem::warning(&map.path, message))
}
