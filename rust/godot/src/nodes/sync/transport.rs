//! Carries a session's messages over the engine's multiplayer API.

use godot::classes::MultiplayerPeer;
use godot::classes::multiplayer_api::RpcMode;
use godot::classes::multiplayer_peer::{ConnectionStatus, TransferMode};
use godot::prelude::*;
use odori_scene::together::HOST;

const RELIABLE: &str = "_receive";
const UNRELIABLE: &str = "_receive_unreliable";

pub fn open(node: &mut Node) {
    for (method, mode) in [(RELIABLE, TransferMode::RELIABLE), (UNRELIABLE, TransferMode::UNRELIABLE)] {
        node.rpc_config(method, &vdict! { "rpc_mode" => RpcMode::ANY_PEER, "transfer_mode" => mode }.to_variant());
    }
}

pub fn connected(node: &Node) -> Option<Gd<MultiplayerPeer>> {
    let transport = node.get_multiplayer()?.get_multiplayer_peer();
    transport.filter(|transport| transport.get_connection_status() == ConnectionStatus::CONNECTED)
}

/// The peers that can be sent to. ENet still lists a peer that is being disconnected, and logs an error for each packet
/// to it.
pub fn reachable_peers(node: &Node) -> Vec<i32> {
    const STATE_CONNECTED: i32 = 5;
    let Some((api, mut transport)) = node.get_multiplayer().zip(connected(node)) else { return Vec::new() };
    let mut peers = api.get_peers().to_vec();
    if transport.get_unique_id() == HOST && transport.is_class("ENetMultiplayerPeer") {
        peers.retain(|peer| {
            let own = transport.call("get_peer", vslice![*peer]);
            !own.is_nil() && own.call("get_state", &[]) == STATE_CONNECTED.to_variant()
        });
    }
    peers
}

/// Skips unreachable peers, since a signal handler may have disconnected one after the message was made.
pub fn send(node: &mut Node, peers: &[i32], bytes: Vec<u8>, is_reliable: bool) {
    let (reachable, bytes) = (reachable_peers(node), PackedByteArray::from(bytes).to_variant());
    for &peer in peers.iter().filter(|peer| reachable.contains(peer)) {
        node.rpc_id(peer.into(), if is_reliable { RELIABLE } else { UNRELIABLE }, std::slice::from_ref(&bytes));
    }
}

pub fn disconnect(node: &Node, peer: i32) {
    let api = node.get_multiplayer().filter(|api| api.get_peers().contains(peer));
    if let Some(mut transport) = api.and_then(|api| api.get_multiplayer_peer()) {
        transport.disconnect_peer(peer);
    }
}
