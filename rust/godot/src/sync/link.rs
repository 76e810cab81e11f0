//! A session's way to the other peers, and back to the application.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::LazyLock;
use std::time::Instant;

use godot::classes::multiplayer_api::RpcMode;
use godot::classes::multiplayer_peer::TransferMode;
use godot::classes::{MultiplayerApi, MultiplayerPeer};
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::together::{Gate, Message, ToGuest, ToHost, Verdict};

use super::{DanceSync, Deferred};
use crate::convert::alive;
use crate::problems;

pub const HOST: i32 = 1;
/// Messages a second. A guest needs about 70, and a host that for each of its visitors.
const GUEST_RATE: f64 = 200.0;
const HOST_RATE: f64 = 4000.0;
const MOST_PROBLEMS: usize = 100;

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

/// This machine's clock.
pub fn seconds_at(instant: Instant) -> f64 {
    instant.saturating_duration_since(*EPOCH).as_secs_f64()
}

pub fn now() -> f64 {
    EPOCH.elapsed().as_secs_f64()
}

/// A number that another session is unlikely to have.
pub fn new_serial() -> u32 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()) as u32 >> 4
}

pub fn too_large() -> Problem {
    let cause = "the host's layers and inline_layer are too many or too large to send. Put them in a scene file";
    Problem::error("DanceSync", cause)
}

/// ENet still lists a peer that is being disconnected, and logs an error for each packet to it.
pub fn reachable_peers(api: &Gd<MultiplayerApi>, transport: &mut Gd<MultiplayerPeer>) -> Vec<i32> {
    const STATE_CONNECTED: i32 = 5;
    let mut peers = api.get_peers().to_vec();
    if transport.get_unique_id() == HOST && transport.is_class("ENetMultiplayerPeer") {
        peers.retain(|peer| {
            let own = transport.call("get_peer", vslice![*peer]);
            !own.is_nil() && own.call("get_state", &[]) == STATE_CONNECTED.to_variant()
        });
    }
    peers
}

pub fn open(node: &mut Node) {
    for (method, mode) in [("_receive", TransferMode::RELIABLE), ("_receive_unreliable", TransferMode::UNRELIABLE)] {
        node.rpc_config(method, &vdict! { "rpc_mode" => RpcMode::ANY_PEER, "transfer_mode" => mode }.to_variant());
    }
}

#[derive(Default)]
pub struct Link {
    pub own_id: i32,
    pub problems: Vec<Problem>,
    pub deferred: VecDeque<Deferred>,
    node: Option<InstanceId>,
    connected: BTreeSet<i32>,
    /// Those that are being disconnected.
    dropped: BTreeSet<i32>,
    gates: BTreeMap<i32, Gate>,
    /// Each with its sender and the time that it came.
    inbox: VecDeque<(i32, f64, PackedByteArray)>,
}

impl Link {
    pub fn start(&mut self, node: InstanceId, own_id: i32) {
        *self = Self { node: Some(node), own_id, deferred: std::mem::take(&mut self.deferred), ..Self::default() };
    }

    pub fn forget_messages(&mut self) {
        self.inbox.clear();
    }

    pub fn set_connected(&mut self, peers: &[i32]) {
        self.dropped.retain(|peer| peers.contains(peer));
        self.gates.retain(|peer, _| peers.contains(peer));
        if !self.connected.iter().all(|peer| peers.contains(peer)) || self.connected.len() != peers.len() {
            self.connected = peers.iter().copied().filter(|peer| !self.dropped.contains(peer)).collect();
        }
    }

    pub fn connected(&self) -> &BTreeSet<i32> {
        &self.connected
    }

    fn gate(&mut self, peer: i32) -> &mut Gate {
        self.gates.entry(peer).or_insert_with(|| Gate::new(if peer == HOST { HOST_RATE } else { GUEST_RATE }, now()))
    }

    /// Checks all that can be checked without decoding.
    pub fn receive(&mut self, sender: i32, bytes: &Variant) {
        let bytes = (bytes.get_type() == VariantType::PACKED_BYTE_ARRAY).then(|| bytes.to::<PackedByteArray>());
        let (size, most) = (
            bytes.as_ref().map_or(0, PackedByteArray::len),
            if sender == HOST { ToGuest::MOST_BYTES } else { ToHost::MOST_BYTES },
        );
        let is_admitted = self.gate(sender).admits(size.min(most), now());
        match bytes {
            _ if self.node.is_none() || self.dropped.contains(&sender) => {}
            _ if sender != HOST && self.own_id != HOST => self.refuse(sender, "only the host may send to a guest"),
            _ if size > most => self.refuse(sender, "it is too large"),
            _ if !is_admitted => self.refuse(sender, "the peer sends too much"),
            None => self.refuse(sender, "it is malformed"),
            Some(bytes) => self.inbox.push_back((sender, now(), bytes)),
        }
    }

    /// The next sound message, with its sender and the time that it came.
    pub fn next<M: Message>(&mut self) -> Option<(i32, f64, M)> {
        while let Some((sender, at, bytes)) = self.inbox.pop_front() {
            match M::decode(bytes.as_slice()) {
                _ if !self.connected.contains(&sender) => {}
                Ok(message) => return Some((sender, at, message)),
                Err(reason) => self.refuse(sender, reason),
            }
        }
        None
    }

    /// For a message that makes as much work as `cost` plain ones. If the peer cannot afford it, it is refused.
    pub fn charges(&mut self, peer: i32, cost: f64) -> bool {
        let is_paid = self.gate(peer).spends(cost);
        if !is_paid {
            self.refuse(peer, "the peer sends too much");
        }
        is_paid
    }

    pub fn refuse(&mut self, peer: i32, reason: &str) {
        match self.gate(peer).refuse() {
            Verdict::Ignore => {}
            Verdict::Drop if self.own_id == HOST => {
                self.emit(
                    "message_refused",
                    vec![peer.to_variant(), format!("{reason}, so it is dropped").to_variant()],
                );
                self.connected.remove(&peer);
                self.dropped.insert(peer);
                self.defer(move |sync| {
                    let api = sync.get_multiplayer().filter(|api| api.get_peers().contains(peer));
                    api.and_then(|api| api.get_multiplayer_peer())
                        .into_iter()
                        .for_each(|mut transport| transport.disconnect_peer(peer));
                });
            }
            Verdict::Tell | Verdict::Drop => self.emit("message_refused", vec![peer.to_variant(), reason.to_variant()]),
        }
    }

    pub fn send<M: Message>(&mut self, peers: impl IntoIterator<Item = i32>, message: &M) {
        let Some(mut node) = alive::<Node>(self.node) else { return };
        let bytes = message.encode();
        if bytes.len() > M::MOST_BYTES || !message.is_sound() {
            let cause = format!("something is not shared, since it is out of range or over {} bytes", M::MOST_BYTES);
            return self.report([Problem::error(node.get_name().to_string(), cause)]);
        }
        let (method, bytes) = (
            if message.is_reliable() { "_receive" } else { "_receive_unreliable" },
            PackedByteArray::from(bytes).to_variant(),
        );
        for peer in peers.into_iter().filter(|peer| self.connected.contains(peer)) {
            node.rpc_id(peer.into(), method, std::slice::from_ref(&bytes));
        }
    }

    pub fn defer(&mut self, work: impl FnOnce(Gd<DanceSync>) + 'static) {
        self.deferred.push_back(Box::new(work));
    }

    pub fn emit(&mut self, signal: &'static str, arguments: Vec<Variant>) {
        self.defer(move |mut sync| _ = sync.emit_signal(signal, &arguments));
    }

    pub fn report(&mut self, found: impl IntoIterator<Item = Problem>) {
        for problem in found {
            if self.note(problem.clone()) {
                problems::log(&[problem]);
            }
        }
    }

    /// Without logging it. Returns whether it is new.
    pub fn note(&mut self, problem: Problem) -> bool {
        let is_new = self.problems.len() < MOST_PROBLEMS && !self.problems.contains(&problem);
        self.problems.extend(is_new.then_some(problem));
        is_new
    }
}
