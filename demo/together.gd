extends Node
## Hosts or joins a session over ENet. Nothing listens until the user asks.

signal changed
signal failed(message: String)

const PORT := 24680
const JOIN_SECONDS := 8.0
const WAIT_SECONDS := 30.0
const NO_ANSWER := (
	"No host answered at %s on UDP port %d. "
	+ "Check the address, and that the host's firewall and router let that port in."
)
const DEFAULT_AVATAR := "res://demo/sample/avatar_left.vrm"

## What to tell the user of the session.
var status := ""
var lets_guests_control := false:
	set(value):
		lets_guests_control = value
		for peer in sync.get_peers():
			sync.grant_control(peer, value)

var _address := ""
var _port := PORT
var _joining_for := 0.0

@onready var sync: DanceSync = $Sync


func _ready() -> void:
	sync.wait_for_guests = WAIT_SECONDS
	sync.peer_joined.connect(_on_peer_joined)
	sync.peer_left.connect(_count_peers.unbind(1))
	sync.host_left.connect(_on_host_left)
	multiplayer.connected_to_server.connect(_count_peers)


func _process(delta: float) -> void:
	if is_guest() and not _is_connected():
		_joining_for += delta
		if _joining_for > JOIN_SECONDS:
			_fail(tr(NO_ANSWER) % [_address, _port])


func is_active() -> bool:
	return multiplayer.multiplayer_peer is ENetMultiplayerPeer


func is_guest() -> bool:
	return is_active() and _address != ""


## `interface` is the local address to listen on.
func host(port: int = PORT, interface: String = "*") -> void:
	leave()
	var peer := ENetMultiplayerPeer.new()
	peer.set_bind_ip(interface)
	if peer.create_server(port) == OK:
		_port = peer.host.get_local_port()
		_start(peer)
		_count_peers()
	else:
		_fail(tr("UDP port %d cannot be opened. Another program may be using it.") % port)


## `address` is a name or a number, perhaps with :PORT after it.
func join(address: String) -> void:
	leave()
	var has_port := address.count(":") == 1
	_address = (address.get_slice(":", 0) if has_port else address).strip_edges()
	_port = address.get_slice(":", 1).to_int() if has_port else PORT
	var peer := ENetMultiplayerPeer.new()
	if _address and _port in range(1, 65536) and peer.create_client(_address, _port) == OK:
		_start(peer)
		_tell(tr("Joining %s…") % _address)
	else:
		_fail(tr("“%s” is not an address. It should be like 192.168.1.20 or name:%d.") % [address, PORT])


func leave() -> void:
	_address = ""
	_joining_for = 0
	if is_active():
		multiplayer.multiplayer_peer.close()
		multiplayer.multiplayer_peer = OfflineMultiplayerPeer.new()
	_tell("")


func _start(peer: ENetMultiplayerPeer) -> void:
	# Guests have nothing to say to each other but through DanceSync.
	(multiplayer as SceneMultiplayer).server_relay = false
	multiplayer.multiplayer_peer = peer


func _is_connected() -> bool:
	return multiplayer.multiplayer_peer.get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTED


func _on_peer_joined(peer: int) -> void:
	sync.grant_control(peer, lets_guests_control)
	_count_peers()


func _on_host_left() -> void:
	if is_guest() and not _is_connected():
		_fail(tr("The host has left, or the connection is lost."))


func _count_peers() -> void:
	var count := sync.get_peers().size() + 1
	if is_guest():
		_tell(tr("At %s, %d here") % [_address, count])
	elif is_active():
		var is_public := func(address: String) -> bool: return "." in address and not address.begins_with("127.")
		var addresses := Array(IP.get_local_addresses()).filter(is_public)
		_tell(tr("Hosting at %s:%d, %d here") % [addresses[0] if addresses else "localhost", _port, count])


func _tell(text: String) -> void:
	status = text
	changed.emit()


func _fail(message: String) -> void:
	leave()
	failed.emit(message)
