//! Keeps a guest's copy of the host's tracks, and hands them to its own dancers.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use odori_motion::playback::mix::{Track, TrackChange, apply_changes};
use odori_motion::playback::{Motion, MotionFile};
use odori_motion::runtime::DancerId;

use super::session::Context;
use super::{LoadedLayers, MotionName, Output};

/// Limits on how much a host can make a guest store.
const MAX_MOTIONS: usize = 1024;
const MAX_ENTRIES: usize = 500_000;

#[derive(Default)]
pub struct MixReceiver {
    /// The host's mix for each dancer, by the dancer's name in its scene.
    mixes: BTreeMap<String, HostMix>,
    /// The sum of the mixes' sizes.
    size: usize,
    motions: HashMap<Vec<MotionFile>, MotionLoad>,
    /// The dancers that do not have their latest tracks yet.
    stale: BTreeSet<String>,
    /// The dancers whose weights and fades have yet to reach the host's.
    approaching: BTreeMap<String, DancerId>,
    /// The load or update whose dancers were last given tracks.
    layers: Option<Arc<LoadedLayers>>,
}

#[derive(Default)]
struct HostMix {
    tracks: Vec<Track>,
    /// The motions that the tracks use, by the host's motion ids.
    motions: HashMap<i64, MotionName>,
}

enum MotionLoad {
    Running,
    Done(Option<Arc<Motion>>),
}

impl HostMix {
    /// The size in entries, with each track and each motion counting as several.
    fn size(&self) -> usize {
        self.tracks.iter().map(|track| track.entries.len() + 4).sum::<usize>() + 16 * self.motions.len()
    }
}

impl MixReceiver {
    pub fn receive(
        &mut self,
        dancers: Vec<String>,
        changes: &[TrackChange],
        motions: &[(i64, MotionName)],
    ) -> Result<(), &'static str> {
        if changes.is_empty() {
            return Ok(());
        }
        for name in dancers {
            if self.size > MAX_ENTRIES {
                return Err("the host's dancers have too many transitions");
            }
            let mut mix = self.mixes.remove(&name).unwrap_or_default();
            self.size -= mix.size();
            let applied = apply_changes(&mut mix.tracks, changes);
            mix.motions.extend(motions.iter().cloned());
            let entries = mix.tracks.iter().flat_map(|track| &track.entries);
            let used: BTreeSet<_> = entries.filter_map(|entry| entry.source.motion()).collect();
            mix.motions.retain(|id, _| used.contains(id));
            self.size += mix.size();
            if !mix.tracks.is_empty() {
                self.stale.insert(name.clone());
                self.mixes.insert(name, mix);
            }
            applied?;
        }
        Ok(())
    }

    pub fn add_motion(&mut self, files: &[MotionFile], motion: Option<Arc<Motion>>) {
        if let Some(load) = self.motions.get_mut(files) {
            *load = MotionLoad::Done(motion);
        }
    }

    /// Gives each dancer its tracks once their motions have loaded, and eases its weights towards the host's. Call this
    /// only after the scene has loaded.
    pub fn update(&mut self, context: &mut Context) {
        let layers = context.input.status.latest_layers();
        if layers.map(Arc::as_ptr) != self.layers.as_ref().map(Arc::as_ptr) {
            (self.layers, self.stale) = (layers.cloned(), self.mixes.keys().cloned().collect());
        }
        if !self.stale.is_empty() {
            let stale = std::mem::take(&mut self.stale);
            let dancers =
                context.runtime.dancers_of(context.scene).filter(|(_, dancer)| stale.contains(&dancer.name_in_scene));
            let dancers: Vec<_> = dancers.map(|(id, dancer)| (id, dancer.name_in_scene.clone())).collect();
            for (id, name) in dancers {
                self.hand_over(id, name, context);
            }
        }
        let delta = context.input.time.delta as f32;
        self.approaching.retain(|name, &mut id| match (context.runtime.dancer_mut(id), self.mixes.get(name)) {
            (Some(dancer), Some(mix)) => dancer.playback.approach(&mix.tracks, delta),
            _ => false,
        });
    }

    fn hand_over(&mut self, id: DancerId, name: String, context: &mut Context) {
        let Some(mix) = self.mixes.get(&name) else { return };
        let mut is_ready = true;
        for files in mix.motions.values().filter_map(MotionName::files) {
            if !self.motions.contains_key(&files) && self.motions.len() < MAX_MOTIONS {
                self.motions.insert(files.clone(), MotionLoad::Running);
                context.link.outputs.push_back(Output::LoadMotion(files.clone()));
            }
            is_ready &= !matches!(self.motions.get(&files), Some(MotionLoad::Running));
        }
        if !is_ready {
            self.stale.insert(name);
            return;
        }
        let Some(dancer) = context.runtime.dancer_mut(id) else { return };
        let own = dancer.playback.own_motion().cloned();
        dancer.playback.adopt(&mix.tracks, |id| match mix.motions.get(&id)?.files() {
            None => own.clone(),
            Some(files) => match self.motions.get(&files)? {
                MotionLoad::Done(motion) => motion.clone(),
                MotionLoad::Running => None,
            },
        });
        self.approaching.insert(name, id);
    }
}
