extends Node3D
## A character that idles, walks, dodges and strikes, and flinches when it is struck.

signal was_hit(part: StringName)

const Fighter := preload("res://demo/game/fighter.gd")
const TURN_SPEED := 10.0

var player := VmdPlayer.new()
var fist := HitVolumes.new()
var body := HitVolumes.new()

var _moves: Dictionary[String, DanceMotion] = {}
var _can_hit := false


func _init() -> void:
	for move: String in ["idle", "walk", "dodge", "strike", "flinch"]:
		_moves[move] = load("res://demo/sample/moves/%s.vmd" % move)


func wear(avatar: Node3D) -> void:
	add_child(avatar)
	add_child(player)
	player.root_motion_mode = VmdPlayer.ROOT_MOTION_MOVE
	player.add_marker(0.25, &"can_hit", true, _moves.strike)
	player.add_marker(0.45, &"can_hit", false, _moves.strike)
	player.marker_reached.connect(func(_name: StringName, data: bool, _info: Dictionary) -> void: _can_hit = data)
	body.collision_mask = 0
	fist.parts = ["RightHand"]
	fist.collision_layer = 0
	player.add_child(body)
	player.add_child(fist)
	walk(Vector3.ZERO, 0)


func _physics_process(_delta: float) -> void:
	for touch in fist.get_touches():
		if _can_hit and touch.other_dancer is Fighter:
			_can_hit = false
			var other: Fighter = touch.other_dancer
			var part: StringName = touch.other_part
			other.take_hit(part)


func is_busy() -> bool:
	return player.motion != null and not player.loop


func walk(direction: Vector3, delta: float) -> void:
	if not is_busy():
		if direction:
			rotation.y = rotate_toward(rotation.y, atan2(direction.x, direction.z), TURN_SPEED * delta)
		player.transition_to(_moves.walk if direction else _moves.idle, 0.2)
		player.loop = true


func dodge() -> void:
	_act("dodge", VmdPlayer.TRANSITION_FREEZE)


func strike() -> void:
	if not is_busy():
		_act("strike", VmdPlayer.TRANSITION_CUT)


func take_hit(part: StringName) -> void:
	if player.motion != _moves.dodge:
		_act("flinch", VmdPlayer.TRANSITION_FREEZE)
		was_hit.emit(part)


func _act(move: String, mode: int) -> void:
	if player.motion != _moves[move]:
		_can_hit = false
		player.transition_to(_moves[move], 0.1, mode)
		player.loop = false
		player.queue(_moves.idle, 0.2, VmdPlayer.TRANSITION_BLEND, VmdPlayer.LOOP_LINEAR)
