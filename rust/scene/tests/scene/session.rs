use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use glam::Vec3A;
use odori_motion::clip::Edit;
use odori_motion::playback::mix::{Fade, Source, Transition};
use odori_motion::playback::{FrameTime, Motion, PlaybackRequest, SceneClock};
use odori_motion::pose::trackers::{Tracker, Trackers};
use odori_motion::runtime::{DancerId, SceneId};
use odori_scene::layers::LayerSource;
use odori_scene::together::SessionEvent::*;
use odori_scene::together::{
    HOST, LoadedLayers, Message, Output, SceneStatus, Session, SessionEvent, SessionInput, ToHost, VisitorAvatar,
};
use odori_testing::world::{FRAME, World, marker, motion};

const GUEST: i32 = 2;
const LATENCY: f64 = 0.06;

/// A machine with a scene of one dancer.
struct Peer {
    world: World,
    dancer: DancerId,
    scene: SceneId,
    session: Option<Session>,
    status: SceneStatus,
    /// How long its loads take, and when the present one ends.
    load_seconds: f64,
    loads_until: f64,
    trackers: Option<Trackers>,
    events: Vec<SessionEvent>,
    /// The other outputs, as text.
    requests: Vec<String>,
}

struct Packet {
    arrives_at: f64,
    from: i32,
    to: i32,
    bytes: Vec<u8>,
}

/// Peers whose clocks differ, on a network that loses every fifth unreliable packet. An id is an index plus one.
#[derive(Default)]
struct Network {
    peers: Vec<Peer>,
    now: f64,
    packets: VecDeque<Packet>,
    unreliable_count: u32,
}

impl Peer {
    fn update(&mut self, layers: Vec<LayerSource>) {
        self.status.update = Some(Arc::new(LoadedLayers { layers, parent_path: "res://".into() }));
    }

    fn start_load(&mut self, layers: Vec<LayerSource>) {
        let layers = Some(Arc::new(LoadedLayers { layers, parent_path: "res://".into() }));
        (self.status, self.loads_until) =
            (SceneStatus { layers, ..SceneStatus::default() }, self.world.now + self.load_seconds);
    }

    fn call(&mut self, call: impl FnOnce(&mut SceneClock)) {
        self.world.call_scene(self.scene, call);
    }

    fn time(&self) -> f64 {
        self.world.clock(self.scene).time()
    }
}

impl Network {
    /// A host that is playing, and a guest that has caught up with it.
    fn playing() -> Self {
        let mut network = Self::default();
        network.join().start_load(vec![LayerSource::Path("scene.json".into())]);
        network.join();
        network.peer(HOST).call(SceneClock::play);
        network.run_for(2.0);
        network
    }

    fn peer(&mut self, id: i32) -> &mut Peer {
        &mut self.peers[id as usize - 1]
    }

    fn join(&mut self) -> &mut Peer {
        let (mut world, id) = (World::default(), self.peers.len() as i32 + 1);
        world.now = self.now + 1000.0 * f64::from(id);
        let dancer = world.add_dancer(&motion(id.into(), 30.0));
        world.edit(dancer, |dancer| dancer.name_in_scene = "lead".into());
        let scene = world.add_scene(&[dancer]);
        let session = Some(Session::start(id, &[], scene, &mut world.runtime));
        let (status, events, requests) = Default::default();
        let (load_seconds, loads_until) = (0.1, 0.0);
        self.peers.push(Peer {
            world,
            dancer,
            scene,
            session,
            status,
            load_seconds,
            loads_until,
            trackers: None,
            events,
            requests,
        });
        self.peer(id)
    }

    fn leave(&mut self, id: i32) {
        let (others, peer) = (self.others(id), self.peer(id));
        for output in peer.session.take().unwrap().end(&others, &mut peer.world.runtime) {
            self.carry_out(id, output);
        }
    }

    fn others(&self, id: i32) -> Vec<i32> {
        (1..=self.peers.len() as i32).filter(|&other| other != id).collect()
    }

    fn run_for(&mut self, seconds: f64) {
        for _ in 0..(seconds / FRAME).round() as usize {
            self.now += FRAME;
            let now = self.now;
            while let Some(Packet { from, to, bytes, .. }) =
                self.packets.pop_front_if(|packet| packet.arrives_at <= now)
            {
                self.deliver(from, to, &bytes);
            }
            for id in 1..=self.peers.len() as i32 {
                self.update(id);
                self.peer(id).world.frame(FRAME);
            }
        }
    }

    fn deliver(&mut self, from: i32, to: i32, bytes: &[u8]) {
        let peer = self.peer(to);
        if let Some(session) = &mut peer.session {
            session.receive(from, Some(bytes), peer.world.now + FRAME);
        }
    }

    fn update(&mut self, id: i32) {
        let (others, peer) = (self.others(id), self.peer(id));
        if peer.status.layers.is_some() && peer.world.now >= peer.loads_until {
            peer.status.outcome = Some(0);
        }
        let input = SessionInput {
            time: FrameTime { delta: FRAME, time_scale: 1.0, now: peer.world.now + FRAME },
            peers: &others,
            status: peer.status.clone(),
            parent_path: "res://",
            user_folder: Path::new("/data"),
            avatar: VisitorAvatar { path: format!("res://{id}.vrm"), eye_height: 1.5 },
            trackers: peer.trackers,
            wait_seconds: 3.0,
        };
        let Some(session) = &mut peer.session else { return };
        session.update(&input, &mut peer.world.runtime);
        for output in std::iter::from_fn(|| session.take_output()).collect::<Vec<_>>() {
            self.carry_out(id, output);
        }
    }

    fn carry_out(&mut self, id: i32, output: Output) {
        match output {
            Output::Send { peers, bytes, is_reliable } => {
                self.unreliable_count += u32::from(!is_reliable);
                if is_reliable || !self.unreliable_count.is_multiple_of(5) {
                    let packet = |to| Packet { arrives_at: self.now + LATENCY, from: id, to, bytes: bytes.clone() };
                    self.packets.extend(peers.into_iter().map(packet));
                }
            }
            Output::Event(event) => self.peer(id).events.push(event),
            Output::UpdateScene(layers) => self.peer(id).update(layers),
            Output::LoadScene(layers) => self.peer(id).start_load(layers.unwrap_or_default()),
            Output::LoadMotion(files) => {
                self.peer(id).requests.push(files[0].0.clone());
                self.peer(id).session.as_mut().unwrap().add_motion(&files, Some(motion(50, 4.0)));
            }
            other => self.peer(id).requests.push(format!("{other:?}")),
        }
    }

    fn assert_in_step(&mut self, guest: i32) {
        let (host_time, guest_time) = (self.peer(HOST).time(), self.peer(guest).time());
        assert!((host_time - guest_time).abs() < 0.01, "{guest_time} s against the host's {host_time} s");
    }
}

#[test]
fn a_guest_loads_the_hosts_scene_and_keeps_to_its_time() {
    let mut network = Network::playing();
    assert!(
        matches!(&network.peer(GUEST).status.layers.as_ref().unwrap().layers[..], [LayerSource::Path(path)] if path == "scene.json")
    );
    assert_eq!(network.peer(HOST).events, [PeerJoined(GUEST), PeerLoaded { peer: GUEST, error: 0 }, AllLoaded]);
    assert!(network.peer(HOST).time() > 1.0);
    let calls: [fn(&mut SceneClock); 5] = [
        |clock| clock.seek(10.0),
        |clock| clock.transport.set_speed(-0.5),
        SceneClock::pause,
        SceneClock::play,
        SceneClock::stop,
    ];
    for call in calls {
        network.assert_in_step(GUEST);
        network.peer(HOST).call(call);
        network.run_for(2.0);
    }
    assert_eq!(network.peer(GUEST).time(), 0.0);
}

#[test]
fn a_guest_passes_each_marker_once_and_finishes_with_its_host() {
    let mut network = Network::playing();
    let guest = network.peer(GUEST);
    guest.world.call(guest.dancer, |playback| playback.add_marker(marker(5.0, "beat")));
    network.run_for(30.0);
    let guest = network.peer(GUEST);
    assert_eq!(guest.world.take_playback_events(guest.dancer), ["beat", "track_finished", "Finished"]);
    assert_eq!(guest.world.scene_events.len(), 1);
}

#[test]
fn the_host_waits_for_a_slow_guest_but_only_so_long() {
    for (load_seconds, waited) in [(1.5, 1.7), (60.0, 3.1)] {
        let mut network = Network::default();
        network.join().start_load(Vec::new());
        network.join().load_seconds = load_seconds;
        network.peer(HOST).call(SceneClock::play);
        network.run_for(5.0);
        let time = network.peer(HOST).time();
        assert!((5.0 - time - waited).abs() < 0.1, "{time} s with a load of {load_seconds} s");
    }
}

#[test]
fn transitions_and_weights_reach_every_guest_however_late_it_comes() {
    let mut network = Network::playing();
    let wave =
        Motion { files: vec![("res://wave.vmd".into(), Edit::NONE)], ..Arc::into_inner(motion(7, 4.0)).unwrap() };
    let host = network.peer(HOST);
    host.world.call(host.dancer, |playback| {
        let track = playback.find_or_add_track("wave").unwrap();
        playback.transition(track, Some(Arc::new(wave)), Fade::new(0.3, Transition::Blend));
        playback.set_track_weight(track, 0.5);
    });
    network.run_for(0.5);
    network.join();
    network.run_for(2.0);
    for id in [2, 3] {
        let guest = network.peer(id);
        let playback = guest.world.playback(guest.dancer);
        assert_eq!(guest.requests, ["res://wave.vmd"]);
        assert_eq!([0, 1].map(|track| playback.motion(track).unwrap().id), [id.into(), 50]);
        assert!(playback.mix().tracks[1].weight == 0.5 && (playback.mix().time_of(1) - 2.5).abs() < 0.02);
    }
}

#[test]
fn a_guest_controls_the_scene_only_while_that_is_granted() {
    let mut network = Network::playing();
    for (is_granted, is_playing) in [(false, true), (true, false)] {
        network.peer(HOST).session.as_mut().unwrap().grant_control(GUEST, is_granted);
        network.run_for(0.5);
        network.peer(GUEST).call(SceneClock::pause);
        network.run_for(0.5);
        for id in [HOST, GUEST] {
            let peer = network.peer(id);
            assert_eq!(peer.world.clock(peer.scene).transport.is_playing(), is_playing);
        }
    }
}

#[test]
fn what_a_guest_may_not_send_is_refused_and_a_flood_gets_it_dropped() {
    let mut network = Network::playing();
    network.peer(HOST).events.clear();
    network.deliver(GUEST, HOST, &ToHost::Request(PlaybackRequest::Seek(20.0)).encode());
    network.run_for(1.5);
    assert!(network.peer(HOST).time() < 5.0);
    for _ in 0..2000 {
        network.deliver(GUEST, HOST, &[1, 200]);
    }
    network.run_for(0.1);
    let refused = |reason: &str| MessageRefused { peer: GUEST, reason: reason.into() };
    let reasons = [
        "the peer has not been granted control",
        "the peer sends too much",
        "the peer sends too much, so it is dropped",
    ];
    assert_eq!(network.peer(HOST).events[..3], reasons.map(refused));
    assert_eq!(network.peer(HOST).events[3..], [PeerLeft(GUEST)]);
    assert_eq!(network.peer(HOST).requests[0], "Disconnect(2)");
}

#[test]
fn a_visitor_is_seen_by_the_others_until_it_leaves() {
    let mut network = Network::playing();
    network.join();
    let head = Tracker { position: Vec3A::new(1.0, 1.5, 0.0), ..Tracker::default() };
    network.peer(GUEST).trackers = Some(Trackers { head, hands: [None; 2] });
    let host = network.peer(HOST);
    let visitor = Source::Visitor { peer: GUEST, in_place: true };
    host.world
        .call(host.dancer, |playback| playback.transition_to_source(0, visitor, Fade::new(0.1, Transition::Blend)));
    network.run_for(2.0);
    let third = network.peer(3);
    let seen: Vec<_> =
        third.session.as_ref().unwrap().visitors().map(|(peer, own, height)| (peer, own.head, height)).collect();
    assert_eq!(seen, [(GUEST, head, 1.5)]);
    assert_eq!(third.requests, [r#"LoadAvatar { peer: 2, path: "res://2.vrm" }"#]);
    assert_eq!(third.world.playback(third.dancer).mix().current(0).source, visitor);

    network.leave(GUEST);
    network.run_for(1.0);
    let third = network.peer(3);
    assert_eq!(third.events.last(), Some(&PeerLeft(GUEST)));
    assert_eq!(third.world.playback(third.dancer).motion(0).unwrap().id, 3);
}

#[test]
fn a_guest_plays_on_by_itself_when_the_host_leaves() {
    let mut network = Network::playing();
    network.leave(HOST);
    network.run_for(1.0);
    assert_eq!(network.peer(GUEST).events, [PeerJoined(HOST), PeerLeft(HOST), HostLeft]);
    network.assert_in_step(GUEST);
    network.peer(GUEST).call(|clock| clock.seek(20.0));
    assert_eq!(network.peer(GUEST).time(), 20.0);
}

#[test]
fn updates_reach_guests_a_few_times_a_second_and_stop_nobodys_clock() {
    let mut network = Network::playing();
    let (before, layer) = (network.peer(HOST).time(), |step: usize| LayerSource::Path(format!("{step}.json")));
    let shown = |peer: &mut Peer| format!("{:?}", peer.status.latest_layers().unwrap().layers);
    let mut seen = std::collections::BTreeSet::new();
    for step in 0..60 {
        network.peer(HOST).update(vec![layer(step)]);
        network.run_for(FRAME);
        seen.insert(shown(network.peer(GUEST)));
        network.assert_in_step(GUEST);
    }
    assert!((3..=7).contains(&seen.len()), "{seen:?}");
    assert!((network.peer(HOST).time() - before - 60.0 * FRAME).abs() < 1e-6);
    network.join();
    network.run_for(1.0);
    for guest in [GUEST, GUEST + 1] {
        assert_eq!(shown(network.peer(guest)), format!("{:?}", [layer(59)]));
    }
}
