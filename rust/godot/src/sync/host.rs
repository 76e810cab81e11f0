//! The host's side of a session.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use godot::prelude::*;
use odori_scene::together::{Beat, Look, Message, Pace, SharedLayer, ToGuest, ToHost};

use super::fetch::share;
use super::link::{self, HOST, Link, too_large};
use super::mirror::Original;
use super::visitors::{OwnNews, Visitors};
use crate::convert::alive;
use crate::scene::{DanceScene, LoadedLayers};

/// Further than this from what the guests expect, the scene has jumped, and they are told at once.
const JUMP_SECONDS: f64 = 0.02;
/// Such news goes unreliably, several times over, since waiting for a resend would take longer.
const REPEATS: u32 = 4;
const SECONDS_BETWEEN_REPEATS: f64 = 0.05;
/// What a guest pays, in plain messages, for having everything sent to it, and for having everyone load an avatar.
const WELCOME_COST: f64 = 200.0;
const LOOK_COST: f64 = 50.0;

#[derive(Default)]
pub struct Host {
    /// Each with its visit.
    guests: BTreeMap<i32, u32>,
    /// Those that have said goodbye and are still connected, with the visit that is over.
    departed: BTreeMap<i32, u32>,
    controllers: BTreeSet<i32>,
    layers: Option<Arc<LoadedLayers>>,
    shared_layers: Option<Vec<SharedLayer>>,
    /// Those whose load is awaited, until `all_loaded`, and when the host's own ended.
    awaited: Option<BTreeSet<i32>>,
    loaded_at: Option<f64>,
    mixes: Original,
    beat: Beat,
    pace: Pace,
    repeats: u32,
    told_at: f64,
}

impl Host {
    pub fn new(link: &mut Link) -> Self {
        link.send(link.connected().clone(), &ToGuest::Hello);
        Self::default()
    }

    pub fn say_goodbye(&self, link: &mut Link) {
        link.send(self.peers(), &ToGuest::Goodbye);
    }

    pub fn run(
        &mut self,
        scene: &mut Gd<DanceScene>,
        link: &mut Link,
        visitors: &mut Visitors,
        own: OwnNews,
        wait: f64,
    ) {
        let gone: Vec<_> = self.guests.keys().copied().filter(|peer| !link.connected().contains(peer)).collect();
        gone.into_iter().for_each(|peer| self.see_off(peer, &scene.bind(), link, visitors));
        self.departed.retain(|peer, _| link.connected().contains(peer));
        self.controllers.retain(|peer| link.connected().contains(peer));
        self.share_layers(&scene.bind(), link);
        self.share_beat(&scene.bind(), link);
        self.mixes.changes(&scene.bind(), link).iter().for_each(|message| link.send(self.peers(), message));
        if let Some(look) = own.look {
            self.set_look(HOST, Some(look), link, visitors);
        }
        own.sample.inspect(|&sample| link.send(self.peers(), &ToGuest::Trackers { peer: HOST, sample }));
        while let Some((peer, at, message)) = link.next() {
            self.answer(peer, at, message, scene, link, visitors);
        }
        self.wait(&mut scene.bind_mut(), link, wait);
    }

    pub fn grant(&mut self, peer: i32, is_granted: bool, link: &mut Link) {
        _ = if is_granted { self.controllers.insert(peer) } else { self.controllers.remove(&peer) };
        link.send(self.peers().filter(|&guest| guest == peer), &ToGuest::Control(is_granted));
    }

    fn peers(&self) -> impl Iterator<Item = i32> {
        self.guests.keys().copied()
    }

    fn answer(
        &mut self,
        peer: i32,
        at: f64,
        message: ToHost,
        scene: &Gd<DanceScene>,
        link: &mut Link,
        visitors: &mut Visitors,
    ) {
        match message {
            ToHost::Ping { visit, .. } if self.departed.get(&peer) == Some(&visit) => {}
            ToHost::Ping { visit, sent } => {
                link.send([peer], &ToGuest::Pong { sent, received: at, replied: link::now(), beat: self.beat });
                if self.guests.get(&peer) != Some(&visit) && link.charges(peer, WELCOME_COST) {
                    self.guests.insert(peer, visit);
                    self.departed.remove(&peer);
                    self.welcome(peer, &scene.bind(), link, visitors);
                }
            }
            _ if !self.guests.contains_key(&peer) => {}
            ToHost::Loaded { serial, error } if serial == self.beat.serial => {
                self.awaited.iter_mut().for_each(|awaited| _ = awaited.remove(&peer));
                link.emit("peer_loaded", vec![peer.to_variant(), error.to_variant()]);
            }
            ToHost::Loaded { .. } => {}
            ToHost::Goodbye => self.see_off(peer, &scene.bind(), link, visitors),
            ToHost::Wish(wish) if self.controllers.contains(&peer) => {
                let scene = scene.instance_id();
                link.defer(move |_| alive(scene).into_iter().for_each(|scene| DanceScene::grant(scene, wish)));
            }
            ToHost::Wish(_) => link.refuse(peer, "the peer has not been granted control"),
            ToHost::Look(look) => {
                if link.charges(peer, LOOK_COST) {
                    self.set_look(peer, Some(look), link, visitors);
                }
            }
            // Each is sent on to every guest, so it costs more than most.
            ToHost::Trackers(sample) if link.charges(peer, 3.0) => {
                visitors.add_sample(peer, &sample, at);
                link.send(self.peers().filter(|&other| other != peer), &ToGuest::Trackers { peer, sample });
            }
            ToHost::Trackers(_) => {}
        }
    }

    fn see_off(&mut self, peer: i32, scene: &DanceScene, link: &mut Link, visitors: &mut Visitors) {
        self.departed.extend(self.guests.remove_entry(&peer));
        self.set_look(peer, None, link, visitors);
        scene.release_visitors(|visitor| visitor == peer);
    }

    fn welcome(&mut self, peer: i32, scene: &DanceScene, link: &mut Link, visitors: &mut Visitors) {
        let start = [ToGuest::Welcome, ToGuest::Control(self.controllers.contains(&peer))];
        let start = start.into_iter().chain(self.scene_messages(link));
        let others = visitors
            .looks()
            .filter(|look| look.0 != peer)
            .map(|(peer, look)| ToGuest::Visitor { peer, look: Some(look.clone()) });
        let mixes = self.mixes.everything(scene, link);
        start.chain(others).chain(mixes).for_each(|message| link.send([peer], &message));
        self.set_look(peer, Some(Look::default()), link, visitors);
    }

    fn set_look(&self, peer: i32, look: Option<Look>, link: &mut Link, visitors: &mut Visitors) {
        link.send(self.peers().filter(|&other| other != peer), &ToGuest::Visitor { peer, look: look.clone() });
        if peer != HOST {
            visitors.set_look(peer, look, link);
        }
    }

    fn scene_messages(&self, link: &mut Link) -> Vec<ToGuest> {
        let (serial, layers) = (self.beat.serial, self.shared_layers.clone());
        let message = ToGuest::Scene { serial, layers };
        if message.is_sound() && message.encode().len() <= ToGuest::MOST_BYTES {
            return vec![message];
        }
        link.report([too_large()]);
        vec![ToGuest::Scene { serial, layers: None }, ToGuest::TooLarge]
    }

    fn share_layers(&mut self, scene: &DanceScene, link: &mut Link) {
        if scene.loaded_layers().map(Arc::as_ptr) != self.layers.as_ref().map(Arc::as_ptr) {
            (self.layers, self.shared_layers) = (scene.loaded_layers().cloned(), None);
            (self.beat.serial, self.mixes, self.loaded_at) = (link::new_serial(), Original::default(), None);
            self.awaited = self.layers.as_ref().map(|_| link.connected().clone());
        } else if self.shared_layers.is_some() || self.layers.is_none() {
            return;
        }
        // With nobody there, a path that cannot be shared is no problem yet.
        if let Some(loaded) = self.layers.as_ref().filter(|_| !link.connected().is_empty()) {
            self.shared_layers = Some(share(&loaded.parent_path, link, |sharer| {
                loaded.layers.iter().map(|layer| sharer.layer(layer)).collect()
            }));
        }
        self.scene_messages(link).iter().for_each(|message| link.send(self.peers(), message));
    }

    fn share_beat(&mut self, scene: &DanceScene, link: &mut Link) {
        let (at, mut beat) = scene.beat();
        if scene.is_driven() {
            let speed = self.pace.observe(link::now(), beat.time);
            (beat.playing, beat.speed) = (speed.is_some(), speed.unwrap_or(beat.speed));
        }
        let stamp = if beat.playing && !scene.is_driven() { link::seconds_at(at) } else { link::now() };
        let mut beat = Beat { stamp: stamp.max(self.beat.stamp + 1e-6), serial: self.beat.serial, ..beat };
        let mut surprise = beat.time - self.beat.time_at(beat.stamp);
        if beat.looping && beat.length > 0.0 {
            surprise -= (surprise / beat.length).round() * beat.length;
        }
        let is_same = beat == Beat { stamp: beat.stamp, time: beat.time, ..self.beat };
        if !is_same || surprise.abs() > if beat.playing { JUMP_SECONDS } else { 0.0 } {
            self.repeats = REPEATS;
        } else {
            // Frames are uneven, and the guests should follow the beat and not the frames.
            beat.time = (beat.time - 0.8 * surprise).max(0.0);
        }
        self.beat = beat;
        if self.repeats > 0 && link::now() - self.told_at >= SECONDS_BETWEEN_REPEATS {
            (self.repeats, self.told_at) = (self.repeats - 1, link::now());
            link.send(self.peers(), &ToGuest::Beat(beat));
        }
    }

    fn wait(&mut self, scene: &mut DanceScene, link: &mut Link, limit: f64) {
        if let Some(awaited) = &mut self.awaited {
            awaited.retain(|peer| link.connected().contains(peer) && !self.departed.contains_key(peer));
            if scene.load_outcome().is_some() {
                self.loaded_at.get_or_insert_with(link::now);
                if self.awaited.take_if(|awaited| awaited.is_empty()).is_some() {
                    link.emit("all_loaded", Vec::new());
                }
            }
        }
        scene.is_held = self.awaited.is_some() && self.loaded_at.map_or(0.0, |at| link::now() - at) < limit;
    }
}
