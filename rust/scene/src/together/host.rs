//! The host's side of a session.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use odori_motion::playback::ClockSnapshot;

use super::link::{Link, Received, new_serial};
use super::mix_sender::MixSender;
use super::session::{Context, release_visitors};
use super::visitors::OwnUpdate;
use super::{HOST, LoadedLayers, Message, SessionEvent, SharedLayer, SpeedEstimator, ToGuest, ToHost, VisitorAvatar};

/// If the scene's time is further than this from what the guests expect, it has jumped, and they are told at once.
const JUMP_SECONDS: f64 = 0.02;
/// After a jump or a change of state, the snapshot is sent unreliably this many times, since waiting for a reliable
/// resend would take longer.
const REPEATS: u32 = 4;
const SECONDS_BETWEEN_REPEATS: f64 = 0.05;
/// Updates are throttled, since a drag makes one on every frame.
const SECONDS_BETWEEN_UPDATES: f64 = 0.2;
/// The costs against a guest's rate limit, in ordinary messages: of being sent the whole session, of making everyone
/// load an avatar, and of having its trackers forwarded to every other guest.
const WELCOME_COST: f64 = 200.0;
const AVATAR_COST: f64 = 50.0;
const TRACKERS_COST: f64 = 3.0;

#[derive(Default)]
pub struct Host {
    /// Each guest's visit number, by its peer id.
    guests: BTreeMap<i32, u32>,
    /// The peers that have said goodbye and are still connected, each with the number of the visit that ended.
    departed: BTreeMap<i32, u32>,
    controllers: BTreeSet<i32>,
    layers: Option<Arc<LoadedLayers>>,
    shared_layers: Option<Vec<SharedLayer>>,
    /// The last update in place that was shared, and when.
    update: Option<Arc<LoadedLayers>>,
    updated_at: f64,
    /// The peers that have yet to load the scene. `None` once all have loaded, or with no scene.
    awaited: Option<BTreeSet<i32>>,
    /// When the host's own load ended.
    loaded_at: Option<f64>,
    mixes: MixSender,
    snapshot: ClockSnapshot,
    speed_estimator: SpeedEstimator,
    repeats: u32,
    snapshot_sent_at: f64,
}

impl Host {
    pub fn new(link: &mut Link) -> Self {
        link.send(link.connected().clone(), &ToGuest::Hello);
        Self::default()
    }

    pub fn say_goodbye(&self, link: &mut Link) {
        link.send(self.peers(), &ToGuest::Goodbye);
    }

    pub fn update(&mut self, own: OwnUpdate, context: &mut Context) {
        let gone: Vec<_> = self.peers().filter(|peer| !context.link.connected().contains(peer)).collect();
        for peer in gone {
            self.remove_guest(peer, context);
        }
        self.departed.retain(|peer, _| context.link.connected().contains(peer));
        self.controllers.retain(|peer| context.link.connected().contains(peer));
        self.share_layers(context);
        self.share_update(context);
        self.share_clock(context);
        for message in self.mixes.changes(context) {
            context.link.send(self.peers(), &message);
        }
        if let Some(avatar) = own.avatar {
            self.set_avatar(HOST, Some(avatar), context);
        }
        if let Some(sample) = own.sample {
            context.link.send(self.peers(), &ToGuest::Trackers { peer: HOST, sample });
        }
        while let Some(received) = context.link.next() {
            self.answer(received, context);
        }
        self.wait_for_guests(context);
    }

    pub fn grant_control(&mut self, peer: i32, is_granted: bool, link: &mut Link) {
        if is_granted {
            self.controllers.insert(peer);
        } else {
            self.controllers.remove(&peer);
        }
        link.send(self.peers().filter(|&guest| guest == peer), &ToGuest::Control(is_granted));
    }

    fn peers(&self) -> impl Iterator<Item = i32> {
        self.guests.keys().copied()
    }

    fn answer(&mut self, received: Received<ToHost>, context: &mut Context) {
        let Received { sender: peer, arrived_at, message } = received;
        match message {
            ToHost::Ping { visit, .. } if self.departed.get(&peer) == Some(&visit) => {}
            ToHost::Ping { visit, sent } => {
                let (replied, snapshot) = (context.link.now, self.snapshot);
                context.link.send([peer], &ToGuest::Pong { sent, received: arrived_at, replied, snapshot });
                if self.guests.get(&peer) != Some(&visit) && context.link.charge(peer, WELCOME_COST) {
                    self.guests.insert(peer, visit);
                    self.departed.remove(&peer);
                    self.welcome(peer, context);
                }
            }
            _ if !self.guests.contains_key(&peer) => {}
            ToHost::Loaded { serial, .. } if serial != self.snapshot.serial => {}
            ToHost::Loaded { error, .. } => {
                if let Some(awaited) = &mut self.awaited {
                    awaited.remove(&peer);
                }
                context.link.emit(SessionEvent::PeerLoaded { peer, error });
            }
            ToHost::Goodbye => self.remove_guest(peer, context),
            ToHost::Request(_) if !self.controllers.contains(&peer) => {
                context.link.refuse(peer, "the peer has not been granted control");
            }
            ToHost::Request(request) => {
                if let Some(scene) = context.runtime.scene_mut(context.scene) {
                    scene.clock.grant(request);
                }
            }
            ToHost::Avatar(avatar) => {
                if context.link.charge(peer, AVATAR_COST) {
                    self.set_avatar(peer, Some(avatar), context);
                }
            }
            ToHost::Trackers(sample) => {
                if context.link.charge(peer, TRACKERS_COST) {
                    context.visitors.add_sample(peer, &sample, arrived_at);
                    context.link.send(self.peers().filter(|&other| other != peer), &ToGuest::Trackers { peer, sample });
                }
            }
        }
    }

    fn remove_guest(&mut self, peer: i32, context: &mut Context) {
        self.departed.extend(self.guests.remove_entry(&peer));
        self.set_avatar(peer, None, context);
        release_visitors(context.runtime, context.scene, |visitor| visitor == peer);
    }

    fn welcome(&mut self, peer: i32, context: &mut Context) {
        let mut messages = vec![ToGuest::Welcome, ToGuest::Control(self.controllers.contains(&peer))];
        messages.extend(self.scene_messages(context.link));
        for (other, avatar) in context.visitors.avatars().filter(|&(other, _)| other != peer) {
            messages.push(ToGuest::Visitor { peer: other, avatar: Some(avatar.clone()) });
        }
        messages.extend(self.mixes.everything(context));
        for message in messages {
            context.link.send([peer], &message);
        }
        self.set_avatar(peer, Some(VisitorAvatar::default()), context);
    }

    fn set_avatar(&self, peer: i32, avatar: Option<VisitorAvatar>, context: &mut Context) {
        let message = ToGuest::Visitor { peer, avatar: avatar.clone() };
        context.link.send(self.peers().filter(|&other| other != peer), &message);
        if peer != HOST {
            context.visitors.set_avatar(peer, avatar, context.link);
        }
    }

    fn scene_messages(&self, link: &mut Link) -> Vec<ToGuest> {
        let (serial, layers) = (self.snapshot.serial, self.shared_layers.clone());
        let message = ToGuest::Scene { serial, layers };
        if message.can_be_sent() {
            return vec![message];
        }
        link.report_too_large();
        vec![ToGuest::Scene { serial, layers: None }, ToGuest::TooLarge]
    }

    fn share_layers(&mut self, context: &mut Context) {
        let (input, link) = (context.input, &mut *context.link);
        if !input.status.is_of_load(&self.layers) {
            (self.layers, self.shared_layers) = (input.status.layers.clone(), None);
            (self.snapshot.serial, self.mixes, self.loaded_at) = (new_serial(), MixSender::default(), None);
            self.awaited = self.layers.as_ref().map(|_| link.connected().clone());
        } else if self.shared_layers.is_some() || self.layers.is_none() {
            return;
        }
        // Paths are not rewritten until a peer is connected, so that a host alone gets no warnings about them.
        if let Some(loaded) = input.status.latest_layers().filter(|_| !link.connected().is_empty()) {
            self.shared_layers = Some(input.share_layers(loaded, link));
        }
        self.update.clone_from(&input.status.update);
        for message in self.scene_messages(link) {
            link.send(self.peers(), &message);
        }
    }

    fn share_update(&mut self, context: &mut Context) {
        let (input, link) = (context.input, &mut *context.link);
        let Some(update) = &input.status.update else { return };
        let is_shared = self.update.as_ref().is_some_and(|shared| Arc::ptr_eq(shared, update));
        if is_shared || self.shared_layers.is_none() || link.now - self.updated_at < SECONDS_BETWEEN_UPDATES {
            return;
        }
        let layers = input.share_layers(update, link);
        (self.update, self.updated_at, self.shared_layers) = (Some(update.clone()), link.now, Some(layers.clone()));
        let message = ToGuest::Update(layers);
        if message.can_be_sent() {
            link.send(self.peers(), &message);
        } else {
            link.report_too_large();
        }
    }

    fn share_clock(&mut self, context: &mut Context) {
        let Some(scene) = context.runtime.scene(context.scene) else { return };
        let now = context.link.now;
        let mut snapshot = scene.clock.snapshot(now, context.input.time.time_scale, scene.can_process);
        if scene.clock.is_driven() {
            let speed = self.speed_estimator.observe(now, snapshot.time);
            (snapshot.is_playing, snapshot.speed) = (speed.is_some(), speed.unwrap_or(snapshot.speed));
        }
        (snapshot.serial, snapshot.stamp) = (self.snapshot.serial, snapshot.stamp.max(self.snapshot.stamp + 1e-6));

        let drift = snapshot.shortest(snapshot.time - self.snapshot.time_at(snapshot.stamp));
        let has_same_state = snapshot == ClockSnapshot { stamp: snapshot.stamp, time: snapshot.time, ..self.snapshot };
        let tolerance = if snapshot.is_playing { JUMP_SECONDS } else { 0.0 };
        if has_same_state && drift.abs() <= tolerance {
            // Frame times are uneven, so the time is smoothed to make the guests follow the music and not the frames.
            snapshot.time = (snapshot.time - 0.8 * drift).max(snapshot.time.min(0.0));
        } else {
            self.repeats = REPEATS;
        }
        self.snapshot = snapshot;
        if self.repeats > 0 && now - self.snapshot_sent_at >= SECONDS_BETWEEN_REPEATS {
            (self.repeats, self.snapshot_sent_at) = (self.repeats - 1, now);
            context.link.send(self.peers(), &ToGuest::Clock(snapshot));
        }
    }

    fn wait_for_guests(&mut self, context: &mut Context) {
        let link = &mut *context.link;
        if let Some(awaited) = &mut self.awaited {
            awaited.retain(|peer| link.connected().contains(peer) && !self.departed.contains_key(peer));
            if context.input.status.outcome.is_some() {
                self.loaded_at.get_or_insert(link.now);
                if awaited.is_empty() {
                    self.awaited = None;
                    link.emit(SessionEvent::AllLoaded);
                }
            }
        }
        let waited = self.loaded_at.map_or(0.0, |loaded_at| link.now - loaded_at);
        if let Some(scene) = context.runtime.scene_mut(context.scene) {
            scene.clock.is_held = self.awaited.is_some() && waited < context.input.wait_seconds;
        }
    }
}
