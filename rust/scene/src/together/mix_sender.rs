//! Tells the guests how the host's dancers' tracks have changed.

use std::collections::{BTreeMap, BTreeSet};

use odori_motion::playback::Playback;
use odori_motion::playback::mix::{MAX_TRACKS, Track, TrackChange, changes};
use odori_motion::problem::Problem;
use odori_motion::runtime::DancerId;

use super::link::Link;
use super::session::Context;
use super::{MotionName, SessionInput, ToGuest};

/// Changes are throttled, since a tweened weight changes on every frame.
const SECONDS_BETWEEN_CHANGES: f64 = 0.15;
const DANCERS_PER_MESSAGE: usize = 128;
const ENTRIES_PER_MESSAGE: usize = 128;

#[derive(Default)]
pub struct MixSender {
    /// The mix last sent for each dancer, by the dancer's name in its scene.
    sent: BTreeMap<String, SentMix>,
    sent_at: f64,
}

struct SentMix {
    dancer: DancerId,
    revision: u64,
    tracks: Vec<Track>,
}

impl MixSender {
    pub fn changes(&mut self, context: &mut Context) -> Vec<ToGuest> {
        let mut messages = Vec::new();
        let is_due = context.link.now - self.sent_at >= SECONDS_BETWEEN_CHANGES;
        if !is_due || context.input.status.outcome.is_none() || context.link.connected().is_empty() {
            return messages;
        }
        for (id, dancer) in context.runtime.dancers_of(context.scene) {
            let (playback, sent) = (&dancer.playback, self.sent.get(&dancer.name_in_scene));
            let is_known = match sent {
                Some(sent) => sent.dancer == id && sent.revision == playback.revision(),
                None => playback.is_as_loaded(),
            };
            // If a dancer is not on its scene's clock, its times mean nothing to other peers.
            if is_known || !playback.is_on_scene_clock() {
                continue;
            }
            let tracks = playback.mix().tracks.clone();
            let changes = changes(sent.map_or(&[], |sent| &sent.tracks), &tracks);
            add_messages(&mut messages, &dancer.name_in_scene, playback, &changes, context.input, context.link);
            self.sent
                .insert(dancer.name_in_scene.clone(), SentMix { dancer: id, revision: playback.revision(), tracks });
        }
        if !messages.is_empty() {
            self.sent_at = context.link.now;
        }
        messages
    }

    /// The messages that give a newly joined guest every mix sent so far.
    pub fn everything(&self, context: &mut Context) -> Vec<ToGuest> {
        let mut messages = Vec::new();
        for (_, dancer) in context.runtime.dancers_of(context.scene) {
            if let Some(sent) = self.sent.get(&dancer.name_in_scene) {
                let (name, changes) = (&dancer.name_in_scene, changes(&[], &sent.tracks));
                add_messages(&mut messages, name, &dancer.playback, &changes, context.input, context.link);
            }
        }
        messages
    }
}

/// Adds one dancer's changes to `messages`. Dancers with equal changes share a message, so that a crowd costs little
/// more than one dancer.
fn add_messages(
    messages: &mut Vec<ToGuest>,
    name: &str,
    playback: &Playback,
    own_changes: &[TrackChange],
    input: &SessionInput,
    link: &mut Link,
) {
    // The changes are sent together if they fit in one message, so that the guest never shows half of them.
    let entry_count: usize = own_changes.iter().map(|change| change.entries.len()).sum();
    let mut index = 0;
    for batch in own_changes.chunks(if entry_count <= ENTRIES_PER_MESSAGE { MAX_TRACKS } else { 1 }) {
        let own_motions = motion_names(batch, playback, input, link);
        let is_alike = |message: &ToGuest| {
            matches!(message, ToGuest::Mix { dancers, changes, motions }
                if changes == batch && *motions == own_motions && dancers.len() < DANCERS_PER_MESSAGE)
        };
        // A dancer's batches must stay in their order.
        index += messages[index..].iter().take_while(|message| !is_alike(message)).count();
        match messages.get_mut(index) {
            Some(ToGuest::Mix { dancers, .. }) => dancers.push(name.into()),
            _ => {
                messages.push(ToGuest::Mix { dancers: vec![name.into()], changes: batch.into(), motions: own_motions })
            }
        }
        index += 1;
    }
}

fn motion_names(
    changes: &[TrackChange],
    playback: &Playback,
    input: &SessionInput,
    link: &mut Link,
) -> Vec<(i64, MotionName)> {
    let (mut names, mut seen) = (Vec::new(), BTreeSet::new());
    let entries = changes.iter().flat_map(|change| &change.entries);
    for motion in entries.filter_map(|entry| playback.motion_of(entry.source)) {
        if !seen.insert(motion.id) {
            continue;
        }
        if playback.own_motion().is_some_and(|own| own.id == motion.id) {
            names.push((motion.id, MotionName::Own));
        } else if motion.files.is_empty() {
            let cause = "this motion is no file of its own, so guests cannot load it. Save it where they can reach it";
            link.report(Problem::warning(&motion.name, cause));
        } else {
            let files = input.share(input.parent_path, link, |sharer| {
                motion.files.iter().map(|(path, edit)| (sharer.path(path), *edit)).collect()
            });
            names.push((motion.id, MotionName::of_files(files)));
        }
    }
    names
}
