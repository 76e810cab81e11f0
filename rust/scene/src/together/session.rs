//! One peer's part in a session. The caller hands it messages and a frame's input, and carries out its outputs.

use std::path::Path;
use std::sync::Arc;

use odori_motion::playback::{FrameTime, Motion, MotionFile};
use odori_motion::pose::trackers::Trackers;
use odori_motion::runtime::{Runtime, SceneId};

use super::guest::Guest;
use super::host::Host;
use super::link::Link;
use super::visitors::Visitors;
use super::{HOST, Output, PathRewriter, SharedLayer, VisitorAvatar};
use crate::layers::LayerSource;

/// The layers that a load started from. Each load allocates its own, so pointer equality tells loads apart.
pub struct LoadedLayers {
    pub layers: Vec<LayerSource>,
    pub parent_path: String,
}

#[derive(Clone, Default)]
pub struct SceneStatus {
    /// Set from the start of a load until an unload.
    pub layers: Option<Arc<LoadedLayers>>,
    /// The layers of the last update in place, which replace those of the load.
    pub update: Option<Arc<LoadedLayers>>,
    /// The engine's error code, once the load has ended.
    pub outcome: Option<i32>,
}

impl SceneStatus {
    pub fn latest_layers(&self) -> Option<&Arc<LoadedLayers>> {
        self.update.as_ref().or(self.layers.as_ref())
    }

    pub(super) fn is_of_load(&self, layers: &Option<Arc<LoadedLayers>>) -> bool {
        self.layers.as_ref().map(Arc::as_ptr) == layers.as_ref().map(Arc::as_ptr)
    }
}

pub struct SessionInput<'a> {
    pub time: FrameTime,
    /// The other peers that are connected.
    pub peers: &'a [i32],
    pub status: SceneStatus,
    /// Local paths are shared relative to this.
    pub parent_path: &'a str,
    pub user_folder: &'a Path,
    /// This peer's own avatar, by its local path.
    pub avatar: VisitorAvatar,
    /// This peer's trackers, in the scene's space. Without them this peer is invisible.
    pub trackers: Option<Trackers>,
    /// How long a host's scene waits for its guests to load.
    pub wait_seconds: f64,
}

/// What the host's and the guest's code work on in one update.
pub(super) struct Context<'a> {
    pub input: &'a SessionInput<'a>,
    pub runtime: &'a mut Runtime,
    pub scene: SceneId,
    pub link: &'a mut Link,
    pub visitors: &'a mut Visitors,
}

pub struct Session {
    scene: SceneId,
    link: Link,
    visitors: Visitors,
    role: Role,
}

enum Role {
    Host(Box<Host>),
    Guest(Box<Guest>),
}

impl Session {
    pub fn start(own_id: i32, peers: &[i32], scene: SceneId, runtime: &mut Runtime) -> Self {
        let mut link = Link::new(own_id);
        link.set_connected(peers);
        let role = match own_id {
            HOST => Role::Host(Box::new(Host::new(&mut link))),
            _ => Role::Guest(Box::new(Guest::new(runtime, scene))),
        };
        Self { scene, link, visitors: Visitors::default(), role }
    }

    /// `bytes` is `None` if the payload was not a byte array, which is refused as malformed.
    pub fn receive(&mut self, sender: i32, bytes: Option<&[u8]>, now: f64) {
        self.link.receive(sender, bytes, now);
    }

    /// Call this in each frame, before the runtime's own tick. The runtime needs a commit afterwards.
    pub fn update(&mut self, input: &SessionInput, runtime: &mut Runtime) {
        self.link.now = input.time.now;
        self.link.set_connected(input.peers);
        let own = self.visitors.observe_own(input, &mut self.link);
        let mut context =
            Context { input, runtime, scene: self.scene, link: &mut self.link, visitors: &mut self.visitors };
        match &mut self.role {
            Role::Host(host) => host.update(own, &mut context),
            Role::Guest(guest) => guest.update(own, &mut context),
        }
        self.visitors.update(&mut self.link);
    }

    /// Ends the session and returns its last outputs; the scene plays on by itself. `peers` are the peers that are
    /// still connected.
    pub fn end(mut self, peers: &[i32], runtime: &mut Runtime) -> impl Iterator<Item = Output> + use<> {
        self.link.set_connected(peers);
        self.visitors.clear(&mut self.link);
        leave_session(runtime, self.scene);
        match &self.role {
            Role::Host(host) => host.say_goodbye(&mut self.link),
            Role::Guest(guest) => guest.say_goodbye(&mut self.link),
        }
        self.link.outputs.into_iter()
    }

    /// Takes the oldest pending output.
    pub fn take_output(&mut self) -> Option<Output> {
        self.link.outputs.pop_front()
    }

    /// Answers `Output::LoadMotion`, with `None` if that failed.
    pub fn add_motion(&mut self, files: &[MotionFile], motion: Option<Arc<Motion>>) {
        if let Role::Guest(guest) = &mut self.role {
            guest.mixes.add_motion(files, motion);
        }
    }

    /// Grants or revokes a guest's control of playback. Does nothing on a guest.
    pub fn grant_control(&mut self, peer: i32, is_granted: bool) {
        if let Role::Host(host) = &mut self.role {
            host.grant_control(peer, is_granted, &mut self.link);
        }
    }

    pub fn has_control(&self) -> bool {
        match &self.role {
            Role::Host(_) => true,
            Role::Guest(guest) => guest.has_control,
        }
    }

    pub fn own_id(&self) -> i32 {
        self.link.own_id
    }

    /// The other peers in the session.
    pub fn peers(&self) -> impl Iterator<Item = i32> {
        self.visitors.avatars().map(|(peer, _)| peer).filter(|&peer| peer != self.link.own_id)
    }

    /// Each peer that has had trackers, this one included, with its trackers on this frame and its eye height.
    pub fn visitors(&self) -> impl Iterator<Item = (i32, Trackers, f32)> {
        self.visitors.tracked()
    }
}

impl SessionInput<'_> {
    /// Rewrites local paths for other peers, and reports those that cannot be shared.
    pub(super) fn share<T>(
        &self,
        parent_path: &str,
        link: &mut Link,
        rewrite: impl FnOnce(&mut PathRewriter) -> T,
    ) -> T {
        let mut sharer = PathRewriter::new(parent_path, self.user_folder);
        let shared = rewrite(&mut sharer);
        for problem in sharer.problems {
            link.report(problem);
        }
        shared
    }

    pub(super) fn share_layers(&self, loaded: &LoadedLayers, link: &mut Link) -> Vec<SharedLayer> {
        self.share(&loaded.parent_path, link, |sharer| loaded.layers.iter().map(|layer| sharer.layer(layer)).collect())
    }
}

pub(super) fn leave_session(runtime: &mut Runtime, scene: SceneId) {
    if let Some(scene) = runtime.scene_mut(scene) {
        scene.clock.leave_session();
    }
    release_visitors(runtime, scene, |_| true);
}

/// Fades out every track in the scene that shows a visitor who has left.
pub(super) fn release_visitors(runtime: &mut Runtime, scene: SceneId, has_left: impl Fn(i32) -> bool) {
    for id in runtime.scene(scene).map(|scene| scene.dancers().to_vec()).unwrap_or_default() {
        if let Some(dancer) = runtime.dancer_mut(id) {
            dancer.playback.release_visitors(&has_left);
        }
    }
}
