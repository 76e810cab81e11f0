extends Node3D
## A character whose AnimationTree idles and walks, and whose VmdPlayer dodges, strikes and flinches over that.

signal was_hit(part: StringName)

const Fighter := preload("res://demo/game/fighter.gd")
const TURN_SPEED := 10.0
const PACE_PER_SECOND := 5.0

var player := VmdPlayer.new()
var tree := AnimationTree.new()
var fist := HitVolumes.new()
var body := HitVolumes.new()

var _moves: Dictionary[String, DanceMotion] = {}
var _can_hit := false
## 0 idles, and 1 walks.
var _pace := 0.0


func _init() -> void:
	for move: String in ["idle", "walk", "dodge", "strike", "flinch"]:
		_moves[move] = load("res://demo/sample/moves/%s.vmd" % move)


func wear(avatar: Node3D) -> void:
	add_child(avatar)
	add_child(player)
	_add_tree()
	player.always_active = true
	player.auto_blink = true
	player.clock_mode = VmdPlayer.CLOCK_MANUAL
	player.root_motion_mode = VmdPlayer.ROOT_MOTION_MOVE
	player.add_marker(0.25, &"can_hit", true, _moves.strike)
	player.add_marker(0.45, &"can_hit", false, _moves.strike)
	player.marker_reached.connect(func(_name: StringName, data: bool, _info: Dictionary) -> void: _can_hit = data)
	body.collision_mask = 0
	fist.parts = ["RightHand"]
	fist.collision_layer = 0
	player.add_child(body)
	player.add_child(fist)


func _physics_process(_delta: float) -> void:
	for touch in fist.get_touches():
		if _can_hit and touch.other_dancer is Fighter:
			_can_hit = false
			var other: Fighter = touch.other_dancer
			var part: StringName = touch.other_part
			other.take_hit(part)


func is_busy() -> bool:
	return player.motion != null


## Lets the fighter's time pass. It walks in `direction`, unless it is busy.
func advance(delta: float, direction := Vector3.ZERO) -> void:
	var is_walking := direction != Vector3.ZERO and not is_busy()
	if is_walking:
		rotation.y = rotate_toward(rotation.y, atan2(direction.x, direction.z), TURN_SPEED * delta)
	_pace = move_toward(_pace, float(is_walking), PACE_PER_SECOND * delta)
	tree.set(&"parameters/blend_position", _pace)
	tree.advance(delta)
	position += basis * tree.get_root_motion_position()
	player.advance(delta)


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
		player.queue(null, 0.2)


## A game would have animations of its own. These are baked, so that they fit any avatar.
func _add_tree() -> void:
	var library := AnimationLibrary.new()
	var gaits := AnimationNodeBlendSpace1D.new()
	player.loop = true
	for move: String in ["idle", "walk"]:
		player.motion = _moves[move]
		library.add_animation(move, player.bake_animation(30.0, VmdPlayer.BAKE_ROOT_MOTION))
		var gait := AnimationNodeAnimation.new()
		gait.animation = move
		gaits.add_blend_point(gait, gaits.get_blend_point_count())
	player.motion = null
	player.loop = false
	tree.add_animation_library(&"", library)
	tree.tree_root = gaits
	tree.root_motion_track = ^"."
	tree.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	add_child(tree)
