extends Node
## Playing, stepping and looping, of the whole show or of a section of it.

signal section_changed

const Settings := preload("res://demo/settings.gd")
const FRAME := 1.0 / 30

@export var dance: DanceScene
@export var settings: Settings

## The start and end of the looped section in seconds. There is none if they are equal.
var section := Vector2.ZERO:
	set(value):
		section = value
		_update()
		section_changed.emit()
## A playlist and Godot's movie mode need the show to end.
var must_end := false:
	set(value):
		must_end = value
		_update()


func _ready() -> void:
	# After the players, so that no frame past the section's end is drawn.
	process_priority = 2000
	settings.changed.connect(_update)
	_update()


func _process(_delta: float) -> void:
	var is_outside := dance.time >= section.y or dance.time < section.x - FRAME
	if has_section() and is_outside and dance.is_playing() and dance.clock_mode != VmdPlayer.CLOCK_MANUAL:
		dance.seek(section.x)


func has_section() -> bool:
	return section.y - section.x >= FRAME and section.x < dance.get_length()


func toggle() -> void:
	if dance.is_playing():
		dance.pause()
	else:
		dance.play()


func toggle_loop() -> void:
	settings.store("loop", not settings.flag("loop"))


func skip(seconds: float) -> void:
	dance.seek(dance.time + seconds)


## Pauses on one of the motion's whole frames.
func step(frames: int) -> void:
	dance.pause()
	dance.seek((roundf(dance.time / FRAME) + frames) * FRAME)


func rewind() -> void:
	dance.seek(section.x if has_section() else 0.0)


func start_section() -> void:
	section = Vector2(dance.time, section.y if section.y > dance.time else dance.get_length())


func end_section() -> void:
	section = Vector2(section.x if section.x < dance.time else 0.0, dance.time)


func clear_section() -> void:
	section = Vector2.ZERO


func _update() -> void:
	# A guest's loop is the host's to set.
	var loops: bool = has_section() or (settings.flag("loop") and not must_end)
	var is_own := is_inside_tree() and multiplayer.is_server()
	if dance.loop != loops and is_own and dance.clock_mode != VmdPlayer.CLOCK_MANUAL:
		dance.loop = loops
