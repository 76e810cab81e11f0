//! Motions and markers, as playback knows them.

use std::any::Any;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::mix::{Mix, Source};
use crate::clip::{Clip, Edit};

/// The caller's own data, which playback stores and hands back without reading it.
pub type UserData = Arc<dyn Any + Send + Sync>;

/// A file's path, and what has been done to its motion.
pub type MotionFile = (String, Edit);

#[derive(Debug)]
pub struct Motion {
    /// Never 0, which stands for a motion that is missing.
    pub id: i64,
    /// The name used in warnings and errors.
    pub name: String,
    pub clip: Arc<Clip>,
    /// In seconds.
    pub length: f64,
    /// The files that it was merged from, for other peers to load. Empty if it comes from no file.
    pub files: Vec<MotionFile>,
    pub user_data: Option<UserData>,
}

impl Motion {
    pub fn new(id: i64, name: String, clip: Arc<Clip>) -> Self {
        Self { id, name, length: clip.length(), clip, files: Vec::new(), user_data: None }
    }

    pub fn source(&self) -> Source {
        Source::Motion { id: self.id, length: self.length }
    }
}

#[derive(Clone, Debug)]
pub struct Marker {
    /// `None` until the player is given a motion, which the marker then belongs to. A scene's marker has none.
    pub motion: Option<Arc<Motion>>,
    pub time: f64,
    pub name: Arc<str>,
    pub data: Option<UserData>,
}

/// A player's or a scene's markers, in time order.
#[derive(Default)]
pub(super) struct Markers(Vec<Marker>);

impl Markers {
    pub fn add(&mut self, marker: Marker) {
        self.0.insert(self.0.partition_point(|known| known.time <= marker.time), marker);
    }

    /// An empty name removes them all.
    pub fn remove(&mut self, name: &str) {
        self.0.retain(|marker| !name.is_empty() && *marker.name != *name);
    }

    /// Gives a motion to the markers that were added without one.
    pub fn assign(&mut self, motion: Option<&Arc<Motion>>) {
        for marker in self.0.iter_mut().filter(|marker| marker.motion.is_none()) {
            marker.motion = motion.cloned();
        }
    }

    pub fn all(&self) -> &[Marker] {
        &self.0
    }
}

/// The motions that a mix's entries refer to, each with an in-use flag for `drop_unused`.
#[derive(Default)]
pub(super) struct Motions(FxHashMap<i64, (Arc<Motion>, bool)>);

impl Motions {
    pub fn add(&mut self, motion: Option<&Arc<Motion>>) -> Source {
        let Some(motion) = motion else { return Source::Silence };
        self.0.insert(motion.id, (motion.clone(), false));
        motion.source()
    }

    pub fn get(&self, source: Source) -> Option<&Arc<Motion>> {
        self.0.get(&source.motion()?).map(|(motion, _)| motion)
    }

    pub fn drop_unused<'a>(&mut self, mixes: impl IntoIterator<Item = &'a Mix>) {
        for id in mixes.into_iter().flat_map(Mix::entries).filter_map(|entry| entry.source.motion()) {
            if let Some((_, is_used)) = self.0.get_mut(&id) {
                *is_used = true;
            }
        }
        self.0.retain(|_, (_, is_used)| std::mem::take(is_used));
    }
}
