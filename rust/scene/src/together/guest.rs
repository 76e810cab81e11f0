//! A guest's side of a session.

use std::mem::discriminant;

use odori_motion::playback::ClockSnapshot;
use odori_motion::runtime::{Runtime, SceneId};

use super::link::{Link, Received, new_serial};
use super::mix_receiver::MixReceiver;
use super::session::{Context, leave_session};
use super::visitors::OwnUpdate;
use super::{HOST, HostClock, Output, SessionEvent, SharedLayer, ToGuest, ToHost};

/// The engine's `ERR_FILE_CANT_READ`.
const CANNOT_READ: i32 = 14;

pub struct Guest {
    pub has_control: bool,
    pub mixes: MixReceiver,
    /// The host has ended its session, and the guest waits for another.
    is_dismissed: bool,
    visit: u32,
    is_welcome: bool,
    clock: HostClock,
    pinged_at: f64,
    /// Stamped on the host's clock.
    snapshot: Option<ClockSnapshot>,
    /// The serial of the host's scene, once its load has been requested here.
    serial: Option<u32>,
    has_reported_load: bool,
}

impl Guest {
    pub fn new(runtime: &mut Runtime, scene: SceneId) -> Self {
        if let Some(scene) = runtime.scene_mut(scene) {
            scene.clock.become_guest();
        }
        Self {
            has_control: false,
            mixes: MixReceiver::default(),
            is_dismissed: false,
            visit: new_serial(),
            is_welcome: false,
            clock: HostClock::default(),
            pinged_at: f64::MIN,
            snapshot: None,
            serial: None,
            has_reported_load: false,
        }
    }

    pub fn say_goodbye(&self, link: &mut Link) {
        if !self.is_dismissed {
            link.send([HOST], &ToHost::Goodbye);
            link.emit(SessionEvent::HostLeft);
        }
    }

    pub fn update(&mut self, own: OwnUpdate, context: &mut Context) {
        if self.is_dismissed {
            return self.wait_for_new_session(context);
        }
        let now = context.link.now;
        if now - self.pinged_at >= self.clock.seconds_between_pings() {
            self.pinged_at = now;
            context.link.send([HOST], &ToHost::Ping { visit: self.visit, sent: now });
        }
        if self.is_welcome {
            for message in [own.avatar.map(ToHost::Avatar), own.sample.map(ToHost::Trackers)].into_iter().flatten() {
                context.link.send([HOST], &message);
            }
        }
        // Requests and the load's outcome are handled before incoming messages, since a new scene's load only starts
        // after this update.
        self.send_requests(context);
        if let Some((serial, error)) = self.serial.zip(context.input.status.outcome) {
            if !std::mem::replace(&mut self.has_reported_load, true) {
                context.link.send([HOST], &ToHost::Loaded { serial, error });
            }
            self.mixes.update(context);
        }

        while !self.is_dismissed
            && let Some(received) = context.link.next()
        {
            self.receive(received, context);
        }
        let snapshot = self.snapshot.filter(|snapshot| Some(snapshot.serial) == self.serial);
        let on_own_clock =
            |(snapshot, offset): (ClockSnapshot, f64)| ClockSnapshot { stamp: snapshot.stamp - offset, ..snapshot };
        if let Some(scene) = context.runtime.scene_mut(context.scene) {
            scene.clock.set_host_snapshot(snapshot.zip(self.clock.offset()).map(on_own_clock));
        }
    }

    fn wait_for_new_session(&mut self, context: &mut Context) {
        while let Some(received) = context.link.next() {
            if matches!(received.message, ToGuest::Hello) {
                *self = Self::new(context.runtime, context.scene);
                return;
            }
        }
    }

    /// Sends the frame's playback requests to the host. Only the last of each kind is sent, since a dragged scrub bar
    /// makes many.
    fn send_requests(&self, context: &mut Context) {
        let Some(scene) = context.runtime.scene_mut(context.scene) else { return };
        let requests = scene.clock.take_requests();
        for (index, request) in requests.iter().enumerate() {
            let is_last = requests[index + 1..].iter().all(|later| discriminant(later) != discriminant(request));
            if self.has_control && is_last {
                context.link.send([HOST], &ToHost::Request(*request));
            }
        }
    }

    fn receive(&mut self, received: Received<ToGuest>, context: &mut Context) {
        let (link, visitors) = (&mut *context.link, &mut *context.visitors);
        match received.message {
            ToGuest::Welcome => {
                (self.is_welcome, self.snapshot) = (true, None);
                visitors.forget_others(link);
            }
            ToGuest::Pong { sent, received: arrived_at_host, replied, snapshot } => {
                self.clock.add_trip(sent, arrived_at_host, replied, received.arrived_at);
                self.keep_if_newer(snapshot);
            }
            ToGuest::Clock(snapshot) => self.keep_if_newer(snapshot),
            ToGuest::Scene { serial, layers } => {
                (self.serial, self.has_reported_load, self.mixes) = (Some(serial), false, MixReceiver::default());
                let layers = layers.map(|layers| layers.iter().filter_map(SharedLayer::to_source).collect());
                link.outputs.push_back(Output::LoadScene(layers));
            }
            ToGuest::Update(layers) => {
                link.outputs.push_back(Output::UpdateScene(layers.iter().filter_map(SharedLayer::to_source).collect()));
            }
            ToGuest::Mix { dancers, changes, motions } => {
                if let Err(reason) = self.mixes.receive(dancers, &changes, &motions) {
                    link.refuse(HOST, reason);
                }
            }
            ToGuest::TooLarge => {
                link.report_too_large();
                if let Some(serial) = self.serial {
                    link.send([HOST], &ToHost::Loaded { serial, error: CANNOT_READ });
                }
            }
            ToGuest::Goodbye => {
                (self.is_dismissed, self.has_control) = (true, true);
                visitors.forget_others(link);
                leave_session(context.runtime, context.scene);
                link.emit(SessionEvent::HostLeft);
            }
            ToGuest::Hello => {}
            ToGuest::Control(is_granted) => self.has_control = is_granted,
            ToGuest::Visitor { peer, .. } | ToGuest::Trackers { peer, .. } if peer == link.own_id => {
                link.refuse(HOST, "a peer's trackers and avatar are its own");
            }
            ToGuest::Visitor { peer, avatar } => visitors.set_avatar(peer, avatar, link),
            ToGuest::Trackers { peer, sample } => visitors.add_sample(peer, &sample, received.arrived_at),
        }
    }

    /// Snapshots are sent unreliably, and may arrive out of order.
    fn keep_if_newer(&mut self, snapshot: ClockSnapshot) {
        if self.snapshot.is_none_or(|known| snapshot.stamp >= known.stamp) {
            self.snapshot = Some(snapshot);
        }
    }
}
