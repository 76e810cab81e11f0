//! A session's incoming messages, and its queue of outputs for the caller to carry out.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use odori_motion::playback::MotionFile;
use odori_motion::problem::Problem;

use super::{Message, RateLimiter, ToGuest, ToHost, Verdict};
use crate::layers::LayerSource;

pub const HOST: i32 = 1;
/// Rate limits, in messages a second. A guest sends about 70, and a host about 70 for each visitor.
const GUEST_RATE: f64 = 200.0;
const HOST_RATE: f64 = 4000.0;

/// Something for the caller to do.
#[derive(Debug)]
pub enum Output {
    Send {
        peers: Vec<i32>,
        bytes: Vec<u8>,
        is_reliable: bool,
    },
    Disconnect(i32),
    Event(SessionEvent),
    /// Load the host's layers in place of the scene's own. `None` unloads the scene.
    LoadScene(Option<Vec<LayerSource>>),
    /// Change the loaded scene to these layers, in place.
    UpdateScene(Vec<LayerSource>),
    /// Load these files as one motion, and hand it to `Session::add_motion`.
    LoadMotion(Vec<MotionFile>),
    /// Replace a visitor's avatar. An empty path only removes the old avatar.
    LoadAvatar {
        peer: i32,
        path: String,
    },
    Problem(Problem),
}

#[derive(Debug, PartialEq)]
pub enum SessionEvent {
    PeerJoined(i32),
    PeerLeft(i32),
    HostLeft,
    PeerLoaded { peer: i32, error: i32 },
    AllLoaded,
    MessageRefused { peer: i32, reason: String },
}

pub struct Received<M> {
    pub sender: i32,
    /// On this machine's clock.
    pub arrived_at: f64,
    pub message: M,
}

#[derive(Default)]
pub struct Link {
    pub own_id: i32,
    pub now: f64,
    pub outputs: VecDeque<Output>,
    connected: BTreeSet<i32>,
    /// The peers that are being disconnected.
    dropped: BTreeSet<i32>,
    limiters: BTreeMap<i32, RateLimiter>,
    inbox: VecDeque<Received<Vec<u8>>>,
}

impl Link {
    pub fn new(own_id: i32) -> Self {
        Self { own_id, ..Self::default() }
    }

    pub fn set_connected(&mut self, peers: &[i32]) {
        self.dropped.retain(|peer| peers.contains(peer));
        self.limiters.retain(|peer, _| peers.contains(peer));
        self.connected.retain(|peer| peers.contains(peer));
        self.connected.extend(peers.iter().filter(|peer| !self.dropped.contains(peer)));
    }

    pub fn connected(&self) -> &BTreeSet<i32> {
        &self.connected
    }

    fn limiter(&mut self, peer: i32) -> &mut RateLimiter {
        let rate = if peer == HOST { HOST_RATE } else { GUEST_RATE };
        self.limiters.entry(peer).or_insert_with(|| RateLimiter::new(rate, self.now))
    }

    /// Queues an incoming message, after the checks that need no decoding: its sender, size and rate.
    pub fn receive(&mut self, sender: i32, bytes: Option<&[u8]>, now: f64) {
        self.now = now;
        let size = bytes.map_or(0, <[u8]>::len);
        let max_bytes = if sender == HOST { ToGuest::MAX_BYTES } else { ToHost::MAX_BYTES };
        let is_admitted = self.limiter(sender).admits(size.min(max_bytes), now);
        match bytes {
            _ if self.dropped.contains(&sender) => {}
            _ if sender != HOST && self.own_id != HOST => self.refuse(sender, "only the host may send to a guest"),
            _ if size > max_bytes => self.refuse(sender, "it is too large"),
            _ if !is_admitted => self.refuse(sender, "the peer sends too much"),
            None => self.refuse(sender, "it is malformed"),
            Some(bytes) => self.inbox.push_back(Received { sender, arrived_at: now, message: bytes.into() }),
        }
    }

    /// Decodes the next valid message from a connected peer, and refuses any invalid ones before it.
    pub fn next<M: Message>(&mut self) -> Option<Received<M>> {
        while let Some(Received { sender, arrived_at, message }) = self.inbox.pop_front() {
            match M::decode(&message) {
                _ if !self.connected.contains(&sender) => {}
                Ok(message) => return Some(Received { sender, arrived_at, message }),
                Err(reason) => self.refuse(sender, reason),
            }
        }
        None
    }

    /// Charges a peer for a message that makes as much work as `cost` ordinary ones. If that exceeds the peer's rate
    /// limit, refuses the message and returns false.
    pub fn charge(&mut self, peer: i32, cost: f64) -> bool {
        let is_paid = self.limiter(peer).spends(cost);
        if !is_paid {
            self.refuse(peer, "the peer sends too much");
        }
        is_paid
    }

    pub fn refuse(&mut self, peer: i32, reason: &str) {
        match self.limiter(peer).refuse() {
            Verdict::Ignore => {}
            Verdict::Drop if self.own_id == HOST => {
                self.emit(SessionEvent::MessageRefused { peer, reason: format!("{reason}, so it is dropped") });
                self.connected.remove(&peer);
                self.dropped.insert(peer);
                self.outputs.push_back(Output::Disconnect(peer));
            }
            Verdict::Tell | Verdict::Drop => self.emit(SessionEvent::MessageRefused { peer, reason: reason.into() }),
        }
    }

    pub fn send<M: Message>(&mut self, peers: impl IntoIterator<Item = i32>, message: &M) {
        let bytes = message.encode();
        if bytes.len() > M::MAX_BYTES || !message.is_valid() {
            let cause = format!("something is not shared, since it is out of range or over {} bytes", M::MAX_BYTES);
            return self.report(Problem::error("DanceSync", cause));
        }
        let peers: Vec<_> = peers.into_iter().filter(|peer| self.connected.contains(peer)).collect();
        if !peers.is_empty() {
            self.outputs.push_back(Output::Send { peers, bytes, is_reliable: message.is_reliable() });
        }
    }

    pub fn emit(&mut self, event: SessionEvent) {
        self.outputs.push_back(Output::Event(event));
    }

    pub fn report(&mut self, problem: Problem) {
        self.outputs.push_back(Output::Problem(problem));
    }

    pub fn report_too_large(&mut self) {
        let cause = "the host's layers and inline_layer are too many or too large to send. Put them in a scene file";
        self.report(Problem::error("DanceSync", cause));
    }
}

/// A random number, which another session is unlikely to have.
pub fn new_serial() -> u32 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()) as u32 >> 4
}
