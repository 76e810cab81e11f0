//! `DanceSync`: its properties, methods and signals, and the session that it is in.

mod fetch;
mod guest;
mod host;
mod link;
mod mirror;
mod visitors;

use godot::classes::MultiplayerPeer;
use godot::classes::multiplayer_peer::ConnectionStatus;
use godot::classes::node::ProcessMode;
use godot::prelude::*;
use odori_scene::together::{Look, ToHost};

pub use visitors::tracked;

use crate::convert::{alive, is_editor};
use crate::player::VmdPlayer;
use crate::scene::DanceScene;
use crate::{driver, problems};
use guest::Guest;
use host::Host;
use link::{HOST, Link};
use visitors::Visitors;

/// Plays a [DanceScene] on the same beat on every peer, and shows the visitors to each other.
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
/// It must have the same path on every peer. The server is the host: guests load its layers and follow its time,
/// transitions and weights. On a guest, the scene's own `play`, `pause`, `stop`, `seek`, speed and loop become requests.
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
    /// Between this visitor's eyes, facing -Z, as an [XRCamera3D] is. Without one the visitor is not seen.
    #[export]
    #[var(get, set)]
    head: PhantomVar<Option<Gd<Node3D>>>,
    /// At the left wrist, with the fingers along -Z and the thumb up. If it is hidden or missing, the arm hangs.
    #[export]
    #[var(get, set)]
    left_hand: PhantomVar<Option<Gd<Node3D>>>,
    /// The same for the right wrist.
    #[export]
    #[var(get, set)]
    right_hand: PhantomVar<Option<Gd<Node3D>>>,
    /// How far the visitor's eyes are above the scene's floor when standing. Their avatar is scaled to it.
    #[export(range = (0.3, 3.0, 0.01, suffix = "m"))]
    #[init(val = Look::default().eye_height)]
    eye_height: f32,

    scene_id: Option<InstanceId>,
    /// The head, the left hand and the right.
    trackers: [Option<InstanceId>; 3],
    /// The multiplayer peer, the scene and this peer's id, of which a change starts a new session.
    session: Option<(InstanceId, InstanceId, i32)>,
    role: Option<Role>,
    link: Link,
    visitors: Visitors,
    base: Base<Node>,
}

enum Role {
    Host(Box<Host>),
    Guest(Box<Guest>),
}

/// What may call scripts, and so waits until nothing is borrowed.
type Deferred = Box<dyn FnOnce(Gd<DanceSync>)>;

#[godot_api]
impl INode for DanceSync {
    fn enter_tree(&mut self) {
        let mut base = self.base_mut();
        // Just before the poses, so that they have this frame's trackers; and while paused, to keep the session.
        base.set_process_priority(if is_editor() { 0 } else { driver::PROCESS_PRIORITY - 1 });
        if !is_editor() {
            base.set_process_mode(ProcessMode::ALWAYS);
            link::open(&mut base);
        }
    }

    fn exit_tree(&mut self) {
        self.end_session();
        self.link.deferred.clear();
    }

    #[func(gd_self)]
    fn process(mut this: Gd<Self>, delta: f64) {
        if is_editor() {
            return;
        }
        let id = this.instance_id();
        this.bind_mut().run(delta);
        let next = || alive::<Self>(id).and_then(|mut sync| sync.bind_mut().link.deferred.pop_front());
        while let Some((work, sync)) = next().zip(alive(id)) {
            work(sync);
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_scene()
            .is_none()
            .then(|| GString::from("Choose the DanceScene to share under Scene."))
            .into_iter()
            .collect()
    }
}

#[godot_api]
impl DanceSync {
    /// Another peer is in the session.
    #[signal]
    fn peer_joined(peer: i32);

    /// It has left, lost its connection, or been dropped.
    #[signal]
    fn peer_left(peer: i32);

    /// On a guest, the session has ended. The scene plays on by itself.
    #[signal]
    fn host_left();

    /// On the host, a guest's load of the scene has ended, as in [signal DanceScene.load_finished].
    #[signal]
    fn peer_loaded(peer: i32, error: i32);

    /// On the host, every peer that was there when a load began has loaded the scene, failed to, or left.
    #[signal]
    fn all_loaded();

    /// A peer's avatar is in the tree, this peer's own included.
    #[signal]
    fn visitor_appeared(peer: i32, player: Gd<VmdPlayer>);

    /// A peer has sent something malformed, too large, too often, or not its own to send. It is emitted once a
    /// second at most for each peer, and the host drops a peer that goes on.
    #[signal]
    fn message_refused(peer: i32, reason: GString);

    /// On the host, lets a guest play, pause, seek, loop and change the speed, or takes that back.
    #[func]
    fn grant_control(&mut self, peer: i32, #[opt(default = true)] granted: bool) {
        if let Some(Role::Host(host)) = &mut self.role {
            host.grant(peer, granted, &mut self.link);
        }
    }

    /// Whether this peer may control playback.
    #[func]
    fn has_control(&self) -> bool {
        !matches!(&self.role, Some(Role::Guest(guest)) if !guest.has_control)
    }

    /// The other peers in the session.
    #[func]
    fn get_peers(&self) -> PackedInt32Array {
        self.visitors.peers().filter(|&peer| peer != self.link.own_id).collect()
    }

    /// The player of a peer's avatar, or `null`.
    #[func]
    fn get_visitor_player(&self, peer: i32) -> Option<Gd<VmdPlayer>> {
        self.visitors.player(peer)
    }

    /// The avatars, motions and paths of this session that could not be shared or loaded, each as
    /// `{severity, path, message}`. The scene has its own.
    #[func]
    fn get_problems(&self) -> Array<VarDictionary> {
        problems::to_array(&self.link.problems)
    }

    #[func]
    fn _receive(&mut self, bytes: Variant) {
        let Some(sender) = self.base().get_multiplayer().map(|api| api.get_remote_sender_id()) else { return };
        self.link.receive(sender, &bytes);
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
    fn run(&mut self, delta: f64) {
        let Some(api) = self.base().get_multiplayer() else { return };
        let peer = self.transport();
        let scene = self.get_scene().filter(|scene| scene.is_inside_tree());
        let session = peer
            .as_ref()
            .zip(scene.as_ref())
            .map(|(peer, scene)| (peer.instance_id(), scene.instance_id(), peer.get_unique_id()));
        if session != self.session {
            self.end_session();
            self.session = session;
        }
        let (Some((_, _, own_id)), Some(mut scene), Some(mut peer)) = (session, scene, peer) else {
            return self.link.forget_messages();
        };
        if self.role.is_none() {
            self.link.start(self.base().instance_id(), own_id);
            self.visitors.start(api.instance_id());
        }
        self.link.set_connected(&link::reachable_peers(&api, &mut peer));
        let role = self.role.get_or_insert_with(|| match own_id {
            HOST => Role::Host(Box::new(Host::new(&mut self.link))),
            _ => Role::Guest(Box::new(Guest::new(&mut scene))),
        });

        let eye_height = Some(self.eye_height)
            .filter(|height| Look::EYE_HEIGHTS.contains(height))
            .unwrap_or(Look::default().eye_height);
        let own = self.visitors.observe_own(&self.avatar, eye_height, self.trackers, &scene, &mut self.link);
        match role {
            Role::Host(host) => host.run(&mut scene, &mut self.link, &mut self.visitors, own, self.wait_for_guests),
            Role::Guest(guest) => guest.run(&mut scene, &mut self.link, &mut self.visitors, own, delta),
        }
        self.visitors.show(&mut scene, &mut self.link);
    }

    fn transport(&self) -> Option<Gd<MultiplayerPeer>> {
        let transport = self.base().get_multiplayer()?.get_multiplayer_peer();
        transport.filter(|transport| transport.get_connection_status() == ConnectionStatus::CONNECTED)
    }

    fn end_session(&mut self) {
        let Some((transport, scene, own_id)) = self.session.take() else { return };
        let lasting = self.transport().filter(|now| now.instance_id() == transport && now.get_unique_id() == own_id);
        let reachable = lasting
            .zip(self.base().get_multiplayer())
            .map(|(mut transport, api)| link::reachable_peers(&api, &mut transport));
        self.link.set_connected(&reachable.unwrap_or_default());
        self.visitors.clear(&mut self.link);
        alive::<DanceScene>(scene).into_iter().for_each(|mut scene| scene.bind_mut().leave_session());
        match self.role.take() {
            Some(Role::Host(host)) => host.say_goodbye(&mut self.link),
            Some(Role::Guest(guest)) if !guest.is_dismissed => {
                self.link.send([HOST], &ToHost::Goodbye);
                self.link.emit("host_left", Vec::new());
            }
            _ => {}
        }
    }
}
