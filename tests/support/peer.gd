extends Node3D
## One peer of a session, with a multiplayer API of its own, so that several fit in one process.

var scene = DanceScene.new()
var sync = DanceSync.new()
var trackers = [Node3D.new(), Node3D.new(), Node3D.new()]
var api = SceneMultiplayer.new()


func _ready():
	get_tree().set_multiplayer(api, get_path())
	sync.name = "Sync"
	sync.scene = scene
	for node in [scene, sync] + trackers:
		add_child(node)


func _exit_tree():
	get_tree().set_multiplayer(null, get_path())


## Returns the port.
func host(port = 0):
	var peer = ENetMultiplayerPeer.new()
	peer.set_bind_ip("127.0.0.1")
	peer.create_server(port)
	api.multiplayer_peer = peer
	return peer.host.get_local_port()


func join(port):
	var peer = ENetMultiplayerPeer.new()
	peer.create_client("127.0.0.1", port)
	api.multiplayer_peer = peer


func id():
	return api.get_unique_id()


## Stands at a spot facing +Z, with the hands before the chest.
func stand(avatar, spot):
	var places = [Vector3(0, 1.6, 0), Vector3(0.2, 1.1, 0.2), Vector3(-0.25, 1.3, 0.2)]
	for index in 3:
		trackers[index].transform = Transform3D(Basis(Vector3.UP, PI), spot + places[index])
		sync.set(["head", "left_hand", "right_hand"][index], trackers[index])
	sync.avatar = avatar
