//! The one server, which owns the runtime. Nodes hold handles and call it; it knows them only as engine objects.
//!
//! Scripts may call anything from any handler, so no script runs while the server is borrowed. Anything that could run
//! a script is queued as an effect, and carried out after the borrow has ended.

pub mod attachments;
pub mod avatars;
pub mod players;
pub mod scenes;

mod access;
mod driver;
mod effects;
mod monitors;
mod motion_files;
mod shots;
mod signals;
mod watcher;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use godot::classes::Time;
use godot::prelude::*;
use odori_motion::avatar::AssetRegistry;
use odori_motion::playback::{FrameTime, Music};
use odori_motion::pose::trackers::Trackers;
use odori_motion::runtime::{DancerId, Runtime, SceneId};
use slotmap::SecondaryMap;

pub use access::{call, hold, shut_down, start, unwrap_held, with};
pub use driver::PROCESS_PRIORITY;
pub use signals::{arguments_of, motion_of, resource_of};

use crate::assets::avatar::{HullCache, SphereCache};
use crate::backend::{EngineBackend, music};
use crate::convert::alive;
use effects::Effects;
use players::PlayerState;
use scenes::SceneState;

pub struct Server {
    pub runtime: Runtime,
    pub backend: EngineBackend,
    pub players: SecondaryMap<DancerId, PlayerState>,
    pub scenes: SecondaryMap<SceneId, SceneState>,
    pub spheres: Arc<SphereCache>,
    assets: Arc<AssetRegistry>,
    hulls: Arc<HullCache>,
    /// The handles of the nodes, by their instance ids.
    dancer_ids: HashMap<InstanceId, DancerId>,
    scene_ids: HashMap<InstanceId, SceneId>,
    /// The players in the tree that have no avatar, and those whose skeletons have gained or lost children.
    unbound: BTreeSet<DancerId>,
    unscanned: BTreeSet<DancerId>,
    /// The players whose avatars were found off the main thread, where their skin cannot be read.
    unmeasured: BTreeSet<DancerId>,
    driver: Option<InstanceId>,
    /// How many ground queries the last physics tick made, including those of seeks since the tick before.
    ground_queries: u32,
    /// Emptied effect lists, which are reused to avoid allocating.
    spare_effects: Vec<Effects>,
}

impl Server {
    fn new() -> Self {
        Self {
            runtime: Runtime::default(),
            backend: EngineBackend::new(avatars::run_late_passes),
            players: SecondaryMap::new(),
            scenes: SecondaryMap::new(),
            spheres: Arc::default(),
            assets: Arc::default(),
            hulls: Arc::default(),
            dancer_ids: HashMap::new(),
            scene_ids: HashMap::new(),
            unbound: BTreeSet::new(),
            unscanned: BTreeSet::new(),
            unmeasured: BTreeSet::new(),
            driver: None,
            ground_queries: 0,
            spare_effects: Vec::new(),
        }
    }

    /// `None` unless the node is a player.
    pub fn dancer_of(&self, node: InstanceId) -> Option<DancerId> {
        self.dancer_ids.get(&node).copied()
    }

    pub fn scene_of(&self, node: InstanceId) -> Option<SceneId> {
        self.scene_ids.get(&node).copied()
    }

    /// Replaces the visitors of the session on one multiplayer API. Each has its peer id, trackers and eye height.
    pub fn set_visitors(&mut self, api: InstanceId, visitors: impl Iterator<Item = (i32, Trackers, f32)>) {
        self.backend.visitors.retain(|&(known, _), _| known != api);
        self.backend
            .visitors
            .extend(visitors.map(|(peer, trackers, eye_height)| ((api, peer), (trackers, eye_height))));
    }
}

/// Seconds on this machine's wall clock.
pub fn now() -> f64 {
    Time::singleton().get_ticks_usec() as f64 / 1e6
}

pub fn frame_time(delta: f64) -> FrameTime {
    FrameTime { delta, time_scale: godot::classes::Engine::singleton().get_time_scale(), now: now() }
}

/// Stops the music, the threads and the driver, before the engine starts to shut down.
pub fn stop_playing() {
    let driver = with(|server| {
        for music in server.backend.music.values_mut() {
            music.stop();
        }
        server.runtime.stop_threads();
        server.driver.take()
    });
    music::wait_for_mixer();
    if let Some(driver) = alive::<Node>(driver) {
        driver.free();
    }
}
