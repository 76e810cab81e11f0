@tool
extends HBoxContainer
## Play, stop and a scrub bar for a DanceScene or a VmdPlayer.

var playable: Node

var _play := Button.new()
var _stop := Button.new()
var _scrub := HSlider.new()
var _clock := Label.new()


func _init() -> void:
	_play.name = "Play"
	_play.custom_minimum_size.x = 70
	_play.pressed.connect(toggle)
	_stop.name = "Stop"
	_stop.text = "Stop"
	_stop.pressed.connect(_ask.bind(&"stop"))
	_scrub.name = "Scrub"
	_scrub.step = 0
	_scrub.size_flags_horizontal = SIZE_EXPAND_FILL
	_scrub.size_flags_vertical = SIZE_SHRINK_CENTER
	_scrub.value_changed.connect(_on_scrubbed)
	for control: Control in [_play, _stop, _scrub, _clock]:
		control.focus_mode = FOCUS_NONE
		add_child(control)


func _process(_delta: float) -> void:
	if is_instance_valid(playable):
		var time: float = playable.get(&"time")
		var length: float = _ask(&"get_length")
		_play.text = "Pause" if _ask(&"is_playing") else "Play"
		# Changing the range would count as a scrub.
		_scrub.set_block_signals(true)
		_scrub.max_value = maxf(length, 0.001)
		_scrub.value = time
		_scrub.set_block_signals(false)
		_scrub.queue_redraw()
		_clock.text = "%s / %s" % [_minutes(time), _minutes(length)]


func toggle() -> void:
	_ask(&"pause" if _ask(&"is_playing") else &"play")


func _on_scrubbed(seconds: float) -> void:
	if is_instance_valid(playable):
		playable.call(&"seek", seconds)


func _ask(method: StringName) -> Variant:
	return playable.call(method) if is_instance_valid(playable) else null


func _minutes(seconds: float) -> String:
	return "%d:%04.1f" % [int(seconds / 60), floorf(fmod(seconds, 60) * 10) / 10]
