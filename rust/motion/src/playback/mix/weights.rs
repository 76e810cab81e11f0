//! The weight that each showing entry has on each bone.

use super::{Entry, Mask, Mix, Source, Track};
use crate::humanoid::PerBone;

/// The instance id of the pose that the avatar would otherwise have, which shows wherever no track plays.
const UNDERLYING: u32 = 0;

/// An entry that shows.
#[derive(Clone, Debug)]
pub struct ActiveEntry {
    pub entry: Entry,
    pub phase: f64,
    /// The entry's phase at the `earlier` time that was passed to `active_entries`.
    pub earlier_phase: f64,
    pub weights: PerBone<f32>,
}

impl ActiveEntry {
    pub fn underlying(weights: PerBone<f32>) -> Self {
        Self { entry: Entry::new(UNDERLYING, Source::Silence, 0.0, 1.0), phase: 0.0, earlier_phase: 0.0, weights }
    }

    /// Seconds into its motion at the `earlier` time.
    pub fn earlier_time(&self) -> f64 {
        self.entry.position(self.earlier_phase).1
    }

    /// Seconds into its motion.
    pub fn time(&self) -> f64 {
        self.entry.position(self.phase).1
    }
}

impl Mix {
    /// Lists what shows now, newest first. For each bone the weights sum to one.
    ///
    /// The newest track gets its weight, and older tracks share what remains.
    pub fn active_entries(&self, earlier: f64, list: &mut Vec<ActiveEntry>) {
        list.clear();
        let mut remaining = PerBone::splat(1.0f32);
        for (index, track) in self.tracks.iter().enumerate().rev() {
            // Silence on the main track shows the underlying pose. On any other it shows the tracks below.
            let is_shown = |&(entry, _): &(usize, f32)| index == 0 || track.entries[entry].source != Source::Silence;
            let presence: f32 = track.weights(self.now).filter(is_shown).map(|(_, weight)| weight).sum();
            if presence <= 0.0 || track.weight <= 0.0 {
                continue;
            }
            let wanted = track.weight * presence;
            let taken = PerBone::from_fn(|bone| if track.mask.has(bone) { remaining[bone].min(wanted) } else { 0.0 });
            remaining = PerBone::from_fn(|bone| remaining[bone] - taken[bone]);
            for (entry, weight) in track.weights(self.now).filter(is_shown) {
                let weights = PerBone::from_fn(|bone| taken[bone] * weight / presence);
                let active = match track.entries[entry].source {
                    Source::Silence => ActiveEntry::underlying(weights),
                    _ => ActiveEntry {
                        entry: track.entries[entry],
                        phase: track.phase_at(entry, self.now),
                        earlier_phase: track.phase_at(entry, earlier),
                        weights,
                    },
                };
                add(list, active);
            }
        }

        let main = &self.tracks[0];
        let is_covered = |bone| main.weight > 1e-4 && main.mask.has(bone);
        let uncovered = PerBone::from_fn(|bone| if is_covered(bone) { 0.0 } else { remaining[bone] });
        if uncovered.iter().any(|(_, &weight)| weight > 0.0) {
            add(list, ActiveEntry::underlying(uncovered.clone()));
        }
        for active in list {
            active.weights = PerBone::from_fn(|bone| active.weights[bone] / (1.0 - remaining[bone] + uncovered[bone]));
        }
    }

    /// Whether nothing is queued, and no transition lies ahead on the timeline.
    pub fn has_nothing_queued(&self) -> bool {
        self.tracks.iter().all(|track| track.index_at(self.now) + 1 == track.entries.len())
    }

    /// The main track's entry, if it is all that shows. This is cheap, and may miss a case that `active_entries` finds.
    pub fn only_entry(&self) -> Option<&Entry> {
        let (main, others) = self.tracks.split_first()?;
        let is_whole = main.weight > 1e-4 && main.mask == Mask::ALL;
        let is_silent = |track: &Track| {
            track.weight <= 0.0 || track.only_entry(self.now).is_some_and(|entry| entry.source == Source::Silence)
        };
        main.only_entry(self.now).filter(|_| is_whole && others.iter().all(is_silent))
    }
}

/// Adds an entry to the list, merging the weights of entries of one instance. The newest comes first and sets the time.
fn add(list: &mut Vec<ActiveEntry>, new: ActiveEntry) {
    match list.iter_mut().find(|known| known.entry.instance == new.entry.instance) {
        Some(known) => known.weights = PerBone::from_fn(|bone| known.weights[bone] + new.weights[bone]),
        None => list.push(new),
    }
}
