//! The dancers' transitions and weights: as the host last sent them, and as a guest has them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use godot::prelude::*;
use odori_motion::playback::mix::{MOST_TRACKS, Track, TrackChange, apply_changes, changes};
use odori_motion::problem::Problem;
use odori_scene::source::Kind;
use odori_scene::together::{MotionName, ToGuest};

use super::fetch::{Fetch, share};
use super::link::{self, Link};
use crate::convert::alive;
use crate::loading::Item;
use crate::motion::DanceMotion;
use crate::player::{VmdPlayer, last_revision};
use crate::scene::{DanceScene, LoadedLayers};

/// A weight that is tweened changes on every frame.
const SECONDS_BETWEEN_CHANGES: f64 = 0.15;
const DANCERS_PER_MESSAGE: usize = 128;
const CUES_PER_MESSAGE: usize = 128;
/// What a host can make a guest keep.
const MOST_MOTIONS: usize = 1024;
const MOST_CUES: usize = 500_000;

#[derive(Default)]
pub struct Original {
    /// By dancer, with the revision that was sent.
    sent: BTreeMap<String, (u64, Vec<Track>)>,
    revision: u64,
    sent_at: f64,
}

impl Original {
    pub fn changes(&mut self, scene: &DanceScene, link: &mut Link) -> Vec<ToGuest> {
        let is_due = self.revision != last_revision() && link::now() - self.sent_at >= SECONDS_BETWEEN_CHANGES;
        if !is_due || scene.load_outcome().is_none() || link.connected().is_empty() {
            return Vec::new();
        }
        self.revision = last_revision();
        let mut news = Vec::new();
        for (name, player) in scene.named_players() {
            let (revision, old) = self.sent.get(&name).map_or((0, &[][..]), |sent| (sent.0, &sent.1));
            if let Some(tracks) =
                (player.bind().revision != revision).then(|| player.bind().tracks_to_share()).flatten()
            {
                news.push((name.clone(), player.clone(), changes(old, &tracks)));
                self.sent.insert(name, (player.bind().revision, tracks));
            }
        }
        let messages = messages(news, scene, link);
        self.sent_at = if messages.is_empty() { self.sent_at } else { link::now() };
        messages
    }

    /// For a guest that has just come.
    pub fn everything(&self, scene: &DanceScene, link: &mut Link) -> Vec<ToGuest> {
        let whole = |(name, player): (String, _)| Some((name.clone(), player, changes(&[], &self.sent.get(&name)?.1)));
        messages(scene.named_players().into_iter().filter_map(whole).collect(), scene, link)
    }
}

/// Dancers that change alike share a message, so that a crowd costs little more than one of them.
fn messages(news: Vec<(String, Gd<VmdPlayer>, Vec<TrackChange>)>, scene: &DanceScene, link: &mut Link) -> Vec<ToGuest> {
    let mut messages = Vec::new();
    for (name, player, own_changes) in news {
        let mut earliest = 0;
        for batch in batches(&own_changes) {
            let ids: BTreeSet<_> =
                batch.iter().flat_map(|change| &change.cues).filter_map(|cue| cue.source.motion()).collect();
            let own_motions: Vec<_> =
                ids.into_iter().filter_map(|id| Some((id, name_of(id, &player.bind(), scene, link)?))).collect();
            let is_alike = |message: &ToGuest| {
                matches!(message, ToGuest::Mix { dancers, changes, motions }
                    if changes == batch && *motions == own_motions && dancers.len() < DANCERS_PER_MESSAGE)
            };
            earliest += messages[earliest..].iter().take_while(|message| !is_alike(message)).count();
            match messages.get_mut(earliest) {
                Some(ToGuest::Mix { dancers, .. }) => dancers.push(name.clone()),
                _ => messages.push(ToGuest::Mix {
                    dancers: vec![name.clone()],
                    changes: batch.into(),
                    motions: own_motions,
                }),
            }
            earliest += 1;
        }
    }
    messages
}

/// All at once if they fit in a message, so that the guest never shows half of them.
fn batches(changes: &[TrackChange]) -> impl Iterator<Item = &[TrackChange]> {
    let cues: usize = changes.iter().map(|change| change.cues.len()).sum();
    changes.chunks(if cues <= CUES_PER_MESSAGE { MOST_TRACKS } else { 1 })
}

fn name_of(id: i64, player: &VmdPlayer, scene: &DanceScene, link: &mut Link) -> Option<MotionName> {
    let motion = alive::<DanceMotion>(InstanceId::try_from_i64(id))?;
    if player.own_motion.as_ref() == Some(&motion) {
        return Some(MotionName::Own);
    }
    let origins = motion.bind().origins();
    if origins.is_empty() {
        link.report([Problem::warning(
            motion.bind().name(),
            "this motion is no file of its own, so guests cannot load it",
        )]);
        return None;
    }
    let shared = |sharer: &mut odori_scene::together::Sharer| {
        origins.iter().map(|(path, is_mirrored)| (sharer.path(path), *is_mirrored)).collect()
    };
    Some(MotionName::Files(share(&scene.parent_path.to_string(), link, shared)))
}

enum Loading {
    Running(Fetch),
    Done(Option<Gd<DanceMotion>>),
}

#[derive(Default)]
struct Dancer {
    tracks: Vec<Track>,
    /// By the host's ids.
    motions: HashMap<i64, MotionName>,
}

#[derive(Default)]
pub struct Mirror {
    dancers: BTreeMap<String, Dancer>,
    weight: usize,
    files: HashMap<Vec<(String, bool)>, Loading>,
    /// The dancers whose players do not have their tracks yet, and those whose weights are on their way.
    stale: BTreeSet<String>,
    gliding: BTreeMap<String, InstanceId>,
    shown_on: Option<Arc<LoadedLayers>>,
}

impl Mirror {
    pub fn take(
        &mut self,
        dancers: Vec<String>,
        changes: &[TrackChange],
        motions: Vec<(i64, MotionName)>,
    ) -> Result<(), &'static str> {
        let weight_of = |dancer: &Dancer| {
            dancer.tracks.iter().map(|track| track.cues.len() + 4).sum::<usize>() + 16 * dancer.motions.len()
        };
        for name in dancers.into_iter().filter(|_| !changes.is_empty()) {
            if self.weight > MOST_CUES {
                return Err("the host's dancers have too many transitions");
            }
            let mut dancer = self.dancers.remove(&name).unwrap_or_default();
            self.weight -= weight_of(&dancer);
            let applied = apply_changes(&mut dancer.tracks, changes);
            dancer.motions.extend(motions.iter().cloned());
            let ids: BTreeSet<_> = motion_ids(&dancer.tracks).collect();
            dancer.motions.retain(|id, _| ids.contains(id));
            self.weight += weight_of(&dancer);
            if !dancer.tracks.is_empty() {
                self.stale.insert(name.clone());
                self.dancers.insert(name, dancer);
            }
            applied?;
        }
        Ok(())
    }

    /// Once the scene is loaded. A dancer takes its tracks when their motions are here.
    pub fn show(&mut self, scene: &mut Gd<DanceScene>, link: &mut Link, delta: f64) {
        let layers = scene.bind().loaded_layers().cloned();
        if layers.as_ref().map(Arc::as_ptr) != self.shown_on.as_ref().map(Arc::as_ptr) {
            (self.shown_on, self.stale) = (layers, self.dancers.keys().cloned().collect());
        }
        if !self.stale.is_empty() {
            let (stale, players) = (std::mem::take(&mut self.stale), scene.bind().named_players());
            for (name, player) in players.into_iter().filter(|(name, _)| stale.contains(name)) {
                self.hand_over(name, player, scene, link);
            }
        }
        self.gliding.retain(|name, &mut player| {
            let (player, dancer) = (alive::<VmdPlayer>(player), self.dancers.get(name));
            player.zip(dancer).is_some_and(|(mut player, dancer)| player.bind_mut().glide(&dancer.tracks, delta as f32))
        });
    }

    fn hand_over(&mut self, name: String, mut player: Gd<VmdPlayer>, scene: &mut Gd<DanceScene>, link: &mut Link) {
        let (Some(dancer), mut is_ready) = (self.dancers.get(&name), true) else { return };
        for files in dancer
            .motions
            .values()
            .filter_map(|name| if let MotionName::Files(files) = name { Some(files) } else { None })
        {
            if !self.files.contains_key(files) && self.files.len() < MOST_MOTIONS {
                let paths = files.iter().map(|file| file.0.clone()).collect();
                self.files.insert(files.clone(), Loading::Running(Fetch::start(scene, paths, Kind::Motion)));
            }
            if let Some(loading @ Loading::Running(_)) = self.files.get_mut(files) {
                is_ready &= poll(loading, files, link);
            }
        }
        if !is_ready {
            self.stale.insert(name);
            return;
        }
        let own = player.bind().own_motion.clone();
        player.bind_mut().adopt(&dancer.tracks, |id| match dancer.motions.get(&id)? {
            MotionName::Own => own.clone(),
            MotionName::Files(files) => {
                if let Loading::Done(motion) = self.files.get(files)? {
                    motion.clone()
                } else {
                    None
                }
            }
        });
        self.gliding.insert(name, player.instance_id());
    }
}

fn motion_ids(tracks: &[Track]) -> impl Iterator<Item = i64> {
    tracks.iter().flat_map(|track| &track.cues).filter_map(|cue| cue.source.motion())
}

/// Returns whether it is done.
fn poll(loading: &mut Loading, files: &[(String, bool)], link: &mut Link) -> bool {
    let Loading::Running(fetch) = loading else { return true };
    let Some(built) = fetch.take(link) else { return false };
    let motions = built.iter().zip(files).filter_map(|(built, &(_, is_mirrored))| match &built.item {
        Item::Motion(motion, _) if is_mirrored => Some(DanceMotion::mirrored(motion.get())),
        Item::Motion(motion, _) => Some(motion.get()),
        _ => None,
    });
    let mut motions: Vec<_> = motions.collect();
    *loading = Loading::Done(if motions.len() > 1 { Some(DanceMotion::merged(&motions).0) } else { motions.pop() });
    true
}
