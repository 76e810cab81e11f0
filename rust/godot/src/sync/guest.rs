//! A guest's side of a session.

use std::time::Instant;

use godot::global::Error;
use godot::prelude::*;
use odori_scene::together::{Beat, HostClock, SharedLayer, ToGuest, ToHost};

use super::link::{self, HOST, Link, too_large};
use super::mirror::Mirror;
use super::visitors::{OwnNews, Visitors};
use crate::convert::alive;
use crate::scene::{DanceScene, Remote};

pub struct Guest {
    pub has_control: bool,
    /// The host has ended its session, and the guest waits for another.
    pub is_dismissed: bool,
    visit: u32,
    is_welcome: bool,
    clock: HostClock,
    pinged_at: f64,
    beat: Option<Beat>,
    /// Of the host's scene, once it is being loaded here.
    serial: Option<u32>,
    has_reported: bool,
    mixes: Mirror,
}

impl Guest {
    pub fn new(scene: &mut Gd<DanceScene>) -> Self {
        scene.bind_mut().remote = Some(Remote::default());
        Self {
            has_control: false,
            is_dismissed: false,
            visit: link::new_serial(),
            is_welcome: false,
            clock: HostClock::default(),
            pinged_at: f64::MIN,
            beat: None,
            serial: None,
            has_reported: false,
            mixes: Mirror::default(),
        }
    }

    pub fn run(
        &mut self,
        scene: &mut Gd<DanceScene>,
        link: &mut Link,
        visitors: &mut Visitors,
        own: OwnNews,
        delta: f64,
    ) {
        if self.is_dismissed {
            if std::iter::from_fn(|| link.next()).any(|(_, _, message)| matches!(message, ToGuest::Hello)) {
                *self = Self::new(scene);
            }
            return;
        }
        if link::now() - self.pinged_at >= self.clock.seconds_between_pings() {
            self.pinged_at = link::now();
            link.send([HOST], &ToHost::Ping { visit: self.visit, sent: self.pinged_at });
        }
        let news = own.look.map(ToHost::Look).into_iter().chain(own.sample.map(ToHost::Trackers));
        news.filter(|_| self.is_welcome).for_each(|message| link.send([HOST], &message));
        // These come before the messages, since a new scene's load only starts after this frame's run.
        self.send_wishes(&mut scene.bind_mut(), link);
        let outcome = self.serial.zip(scene.bind().load_outcome());
        if let Some((serial, error)) = outcome {
            if !std::mem::replace(&mut self.has_reported, true) {
                link.send([HOST], &ToHost::Loaded { serial, error: error.ord() });
            }
            self.mixes.show(scene, link, delta);
        }

        while !self.is_dismissed
            && let Some((_, at, message)) = link.next()
        {
            self.take(at, message, scene, link, visitors);
        }
        let beat = self.beat.filter(|beat| Some(beat.serial) == self.serial).zip(self.clock.offset());
        if let Some(remote) = &mut scene.bind_mut().remote {
            let now = Instant::now();
            remote.beat =
                beat.map(|(beat, offset)| (now, Beat { time: beat.time_at(link::seconds_at(now) + offset), ..beat }));
        }
    }

    /// Of those of one kind in a frame, as from a dragged scrub bar, only the last matters.
    fn send_wishes(&self, scene: &mut DanceScene, link: &mut Link) {
        let wishes = scene.remote.as_mut().map(|remote| std::mem::take(&mut remote.wishes)).unwrap_or_default();
        for (index, wish) in wishes.iter().enumerate().filter(|_| self.has_control) {
            if wishes[index + 1..].iter().all(|later| std::mem::discriminant(later) != std::mem::discriminant(wish)) {
                link.send([HOST], &ToHost::Wish(*wish));
            }
        }
    }

    fn take(&mut self, at: f64, message: ToGuest, scene: &Gd<DanceScene>, link: &mut Link, visitors: &mut Visitors) {
        match message {
            ToGuest::Welcome => {
                (self.is_welcome, self.beat) = (true, None);
                visitors.forget_others(link);
            }
            ToGuest::Pong { sent, received, replied, beat } => {
                self.clock.add_trip(sent, received, replied, at);
                self.hear(beat);
            }
            ToGuest::Beat(beat) => self.hear(beat),
            ToGuest::Scene { serial, layers } => {
                (self.serial, self.has_reported, self.mixes) = (Some(serial), false, Mirror::default());
                let (scene, layers) = (
                    scene.instance_id(),
                    layers.map(|layers| layers.iter().filter_map(SharedLayer::to_source).collect()),
                );
                link.defer(move |_| {
                    let scene = alive::<DanceScene>(scene).filter(|scene| scene.bind().remote.is_some());
                    scene
                        .into_iter()
                        .zip([layers])
                        .for_each(|(scene, layers)| DanceScene::load_for_host(scene, layers));
                });
            }
            ToGuest::Mix { dancers, changes, motions } => {
                if let Err(reason) = self.mixes.take(dancers, &changes, motions) {
                    link.refuse(HOST, reason);
                }
            }
            ToGuest::TooLarge => {
                link.report([too_large()]);
                self.serial.inspect(|&serial| {
                    link.send([HOST], &ToHost::Loaded { serial, error: Error::ERR_FILE_CANT_READ.ord() })
                });
            }
            ToGuest::Goodbye => {
                (self.is_dismissed, self.has_control) = (true, true);
                visitors.forget_others(link);
                scene.clone().bind_mut().leave_session();
                link.emit("host_left", Vec::new());
            }
            ToGuest::Hello => {}
            ToGuest::Control(is_granted) => self.has_control = is_granted,
            ToGuest::Visitor { peer, .. } | ToGuest::Trackers { peer, .. } if peer == link.own_id => {
                link.refuse(HOST, "a peer's trackers and avatar are its own");
            }
            ToGuest::Visitor { peer, look } => visitors.set_look(peer, look, link),
            ToGuest::Trackers { peer, sample } => visitors.add_sample(peer, &sample, at),
        }
    }

    /// Beats may overtake each other.
    fn hear(&mut self, beat: Beat) {
        if self.beat.is_none_or(|known| beat.stamp >= known.stamp) {
            self.beat = Some(beat);
        }
    }
}
