//! `DanceSync`: its properties, methods and signals. `outputs` carries out what its session asks for.

mod fetch;
mod outputs;
mod transport;
mod visitors;

use std::collections::BTreeMap;
use std::path::PathBuf;

use godot::classes::ProjectSettings;
use godot::classes::node::ProcessMode;
use godot::prelude::*;
use odori_motion::playback::MotionFile;
use odori_motion::problem::Problem;
use odori_motion::runtime::SceneId;
use odori_scene::together::{Output, Session, SessionInput, VisitorAvatar};

use super::player::VmdPlayer;
use super::scene::DanceScene;
use crate::convert::{alive, defer, is_editor};
use crate::{problems, server};
use fetch::Fetch;
use visitors::Visitor;

/// Plays a [DanceScene] in step on every peer, and shows the visitors to each other.
///
/// ```gdscript
/// var sync := DanceSync.new()
/// sync.name = "Sync"
/// sync.scene = $DanceScene
/// add_child(sync)
///
/// var peer := ENetMultiplayerPeer.new()
/// peer.create_server(24680)  # A guest calls create_client(address, 24680).
/// multiplayer.multiplayer_peer = peer
/// ```
///
/// The node must have the same path on every peer. The server is the host: guests load its layers and follow its time,
/// transitions and weights. On a guest, the scene's own `play`, `pause`, `stop`, `seek`, speed and loop become requests
/// to the host.
#[derive(GodotClass)]
#[class(base = Node, init, tool)]
pub struct DanceSync {
    /// The scene that is shared.
    #[export]
    #[var(get, set)]
    scene: PhantomVar<Option<Gd<DanceScene>>>,
    /// On the host, how long a newly loaded scene waits for every guest to load it too. 0 does not wait.
    #[export(range = (0.0, 120.0, 1.0, or_greater, suffix = "s"))]
    wait_for_guests: f64,

    /// This peer's own avatar: a URL, a `res://` path, or a path under the scene's [member DanceScene.parent_path].
    #[export_group(name = "Visitor")]
    #[export]
    avatar: GString,
    /// The node that tracks this visitor's head: between the eyes and facing -Z, like an [XRCamera3D]. Without it, the
    /// visitor is not shown. The avatar's head is hidden from this node if it is a camera, or else from the viewport's
    /// camera while that is near it.
    #[export]
    #[var(get, set)]
    head: PhantomVar<Option<Gd<Node3D>>>,
    /// The node that tracks the left wrist, with the fingers along -Z and the thumb up. If it is hidden or missing, the
    /// arm hangs down.
    #[export]
    #[var(get, set)]
    left_hand: PhantomVar<Option<Gd<Node3D>>>,
    /// The node that tracks the right wrist, like [member left_hand].
    #[export]
    #[var(get, set)]
    right_hand: PhantomVar<Option<Gd<Node3D>>>,
    /// How far the visitor's eyes are above the scene's floor when standing. Their avatar is scaled to match.
    #[export(range = (0.3, 3.0, 0.01, suffix = "m"))]
    #[init(val = VisitorAvatar::default().eye_height)]
    eye_height: f32,

    scene_id: Option<InstanceId>,
    /// The head, the left hand and the right.
    trackers: [Option<InstanceId>; 3],
    active: Option<ActiveSession>,
    problems: Vec<Problem>,
    base: Base<Node>,
}

struct ActiveSession {
    session: Session,
    key: SessionKey,
    scene: SceneId,
    api: InstanceId,
    user_folder: PathBuf,
    motion_loads: Vec<(Vec<MotionFile>, Fetch)>,
    visitors: BTreeMap<i32, Visitor>,
}

/// A change to any of these starts a new session.
#[derive(Clone, Copy, PartialEq)]
struct SessionKey {
    transport: InstanceId,
    scene: InstanceId,
    own_id: i32,
}

#[godot_api]
impl INode for DanceSync {
    fn enter_tree(&mut self) {
        let mut base = self.base_mut();
        // Process just before the driver, so that poses use this frame's trackers. Process while the tree is paused
        // too, to keep the session alive.
        base.set_process_priority(if is_editor() { 0 } else { server::PROCESS_PRIORITY - 1 });
        if !is_editor() {
            base.set_process_mode(ProcessMode::ALWAYS);
            transport::open(&mut base);
        }
    }

    #[func(gd_self)]
    fn exit_tree(mut this: Gd<Self>) {
        // The other peers are told, but a node that is leaving emits nothing.
        let outputs = this.bind_mut().end_session();
        for output in outputs.into_iter().filter(|output| matches!(output, Output::Send { .. })) {
            Self::carry_out(this.clone(), output);
        }
    }

    #[func(gd_self)]
    fn process(this: Gd<Self>, delta: f64) {
        if is_editor() {
            return;
        }
        if godot::init::is_main_thread() {
            Self::update(this, delta);
        } else {
            defer(this.instance_id(), move |this| Self::update(this, delta));
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        match self.get_scene() {
            Some(_) => PackedStringArray::new(),
            None => [GString::from("Choose the DanceScene to share under Scene.")].into(),
        }
    }
}

#[godot_api]
impl DanceSync {
    /// Emitted when another peer has joined the session.
    #[signal]
    fn peer_joined(peer: i32);

    /// Emitted when a peer has left, lost its connection, or been dropped.
    #[signal]
    fn peer_left(peer: i32);

    /// Emitted on a guest when the session has ended. The scene keeps playing by itself.
    #[signal]
    fn host_left();

    /// Emitted on the host when a guest has finished loading the scene. `error` is as in
    /// [signal DanceScene.load_finished].
    #[signal]
    fn peer_loaded(peer: i32, error: i32);

    /// Emitted on the host when every peer that was present at the start of a load has loaded the scene, failed to load
    /// it, or left.
    #[signal]
    fn all_loaded();

    /// Emitted when a peer's avatar has been added to the tree, including this peer's own.
    #[signal]
    fn visitor_appeared(peer: i32, player: Gd<VmdPlayer>);

    /// Emitted when a peer's message is malformed, too large, too frequent, or one that the peer may not send. It is
    /// emitted at most once a second for each peer, and the host drops a peer that persists.
    #[signal]
    fn message_refused(peer: i32, reason: GString);

    /// On the host, lets a guest play, pause, seek, loop and change the speed. Set `granted` to `false` to revoke that.
    #[func]
    fn grant_control(&mut self, peer: i32, #[opt(default = true)] granted: bool) {
        if let Some(active) = &mut self.active {
            active.session.grant_control(peer, granted);
        }
    }

    /// Returns whether this peer may control playback.
    #[func]
    fn has_control(&self) -> bool {
        self.active.as_ref().is_none_or(|active| active.session.has_control())
    }

    /// Returns the ids of the other peers in the session.
    #[func]
    fn get_peers(&self) -> PackedInt32Array {
        self.active.iter().flat_map(|active| active.session.peers()).collect()
    }

    /// Returns the player that drives a peer's avatar, or `null`.
    #[func]
    fn get_visitor_player(&self, peer: i32) -> Option<Gd<VmdPlayer>> {
        self.active.as_ref()?.visitors.get(&peer)?.player()
    }

    /// Returns the problems with avatars, motions and paths that this session could not share or load, each as
    /// `{severity, path, message}`. The scene's own problems are in [method DanceScene.get_problems].
    #[func]
    fn get_problems(&self) -> Array<VarDictionary> {
        problems::to_array(&self.problems)
    }

    #[func]
    fn _receive(&mut self, bytes: Variant) {
        let Some(sender) = self.base().get_multiplayer().map(|api| api.get_remote_sender_id()) else { return };
        let bytes = (bytes.get_type() == VariantType::PACKED_BYTE_ARRAY).then(|| bytes.to::<PackedByteArray>());
        if let Some(active) = &mut self.active {
            active.session.receive(sender, bytes.as_ref().map(PackedByteArray::as_slice), server::now());
        }
    }

    #[func]
    fn _receive_unreliable(&mut self, bytes: Variant) {
        self._receive(bytes);
    }

    #[func]
    fn get_scene(&self) -> Option<Gd<DanceScene>> {
        alive(self.scene_id)
    }

    #[func]
    fn set_scene(&mut self, scene: Option<Gd<DanceScene>>) {
        self.scene_id = scene.map(|scene| scene.instance_id());
    }

    #[func]
    fn get_head(&self) -> Option<Gd<Node3D>> {
        alive(self.trackers[0])
    }

    #[func]
    fn set_head(&mut self, node: Option<Gd<Node3D>>) {
        self.trackers[0] = node.map(|node| node.instance_id());
    }

    #[func]
    fn get_left_hand(&self) -> Option<Gd<Node3D>> {
        alive(self.trackers[1])
    }

    #[func]
    fn set_left_hand(&mut self, node: Option<Gd<Node3D>>) {
        self.trackers[1] = node.map(|node| node.instance_id());
    }

    #[func]
    fn get_right_hand(&self) -> Option<Gd<Node3D>> {
        alive(self.trackers[2])
    }

    #[func]
    fn set_right_hand(&mut self, node: Option<Gd<Node3D>>) {
        self.trackers[2] = node.map(|node| node.instance_id());
    }
}

impl DanceSync {
    fn update(mut this: Gd<Self>, delta: f64) {
        let key = this.bind().session_key();
        if key != this.bind().active.as_ref().map(|active| active.key) {
            let outputs = this.bind_mut().end_session();
            this.bind_mut().start_session(key);
            for output in outputs {
                Self::carry_out(this.clone(), output);
            }
        }
        if this.is_instance_valid() && this.is_inside_tree() {
            this.bind_mut().update_session(delta);
            Self::carry_out_all(this);
        }
    }

    /// `None` without a connection and a scene.
    fn session_key(&self) -> Option<SessionKey> {
        let transport = transport::connected(&self.base())?;
        let scene = self.get_scene().filter(|scene| scene.is_inside_tree())?;
        Some(SessionKey {
            transport: transport.instance_id(),
            scene: scene.instance_id(),
            own_id: transport.get_unique_id(),
        })
    }

    fn start_session(&mut self, key: Option<SessionKey>) {
        let Some((key, api)) = key.zip(self.base().get_multiplayer()) else { return };
        let peers = transport::reachable_peers(&self.base());
        self.problems.clear();
        self.active = server::with(|server| {
            let scene = server.scene_of(key.scene)?;
            Some(ActiveSession {
                session: Session::start(key.own_id, &peers, scene, &mut server.runtime),
                key,
                scene,
                api: api.instance_id(),
                user_folder: ProjectSettings::singleton().globalize_path("user://").to_string().into(),
                motion_loads: Vec::new(),
                visitors: BTreeMap::new(),
            })
        });
    }

    fn update_session(&mut self, delta: f64) {
        let Some(scene) = self.get_scene().filter(|scene| scene.is_inside_tree()) else { return };
        let peers = transport::reachable_peers(&self.base());
        let trackers = visitors::read_trackers(self.trackers, &scene.upcast());
        let avatar = VisitorAvatar { path: self.avatar.to_string(), eye_height: self.eye_height };
        let Some(active) = &mut self.active else { return };
        server::with(|server| {
            let Some(state) = server.scenes.get(active.scene) else { return };
            let input = SessionInput {
                time: server::frame_time(delta),
                peers: &peers,
                status: state.status.clone(),
                parent_path: &state.files.parent_path.to_string(),
                user_folder: &active.user_folder,
                avatar,
                trackers,
                wait_seconds: self.wait_for_guests,
            };
            active.session.update(&input, &mut server.runtime);
            server.set_visitors(active.api, active.session.visitors());
        });
    }

    /// Ends the session, and returns its last outputs for the caller to carry out.
    fn end_session(&mut self) -> Vec<Output> {
        let Some(active) = self.active.take() else { return Vec::new() };
        let is_same = |transport: Gd<godot::classes::MultiplayerPeer>| {
            transport.instance_id() == active.key.transport && transport.get_unique_id() == active.key.own_id
        };
        let can_send = transport::connected(&self.base()).is_some_and(is_same);
        let peers = if can_send { transport::reachable_peers(&self.base()) } else { Vec::new() };
        server::with(|server| {
            server.set_visitors(active.api, std::iter::empty());
            if let Some(state) = server.scenes.get_mut(active.scene) {
                state.files.host_layers = None;
            }
            active.session.end(&peers, &mut server.runtime).collect()
        })
    }
}
