extends Node3D
## A small game: walk up to the other character and strike. Time is the game's own, so that a hit can stop it.

signal started

const Fighter := preload("res://demo/game/fighter.gd")
const HELP := "Arrows: walk    Z: strike    X: dodge    V: show hit volumes\n%s"
const HIT_STOP_SECONDS := 0.12

var _fighters: Array[Fighter] = []
var _stopped_for := 0.0

@onready var hero: Fighter = $Hero
@onready var rival: Fighter = $Rival
@onready var _help: Label = $Help


func _ready() -> void:
	var cache := ModelCache.new()
	var avatars := {hero: "res://demo/sample/avatar.vrm", rival: "res://demo/sample/avatar_left.vrm"}
	for fighter: Fighter in avatars:
		var path: String = avatars[fighter]
		cache.request(path)
		await cache.request_finished
		fighter.wear(cache.instantiate(path))
	_fighters = [hero, rival]
	_help.text = HELP % ""
	rival.was_hit.connect(_on_hit)
	started.emit()


func _process(delta: float) -> void:
	_stopped_for -= delta
	if _fighters and _stopped_for <= 0:
		var push := Input.get_vector(&"ui_left", &"ui_right", &"ui_up", &"ui_down")
		hero.advance(delta, Vector3(push.x, 0, push.y))
		rival.advance(delta)


func _unhandled_key_input(event: InputEvent) -> void:
	if _fighters and event.is_pressed() and not event.is_echo():
		match (event as InputEventKey).keycode:
			KEY_Z:
				hero.strike()
			KEY_X:
				hero.dodge()
			KEY_V:
				hero.fist.overlay = not hero.fist.overlay
				rival.body.overlay = hero.fist.overlay


func _on_hit(part: StringName) -> void:
	_stopped_for = HIT_STOP_SECONDS
	_help.text = HELP % ("Hit: %s" % part)
