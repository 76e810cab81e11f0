extends Node
## Holds a headset's frame rate. While frames come late it gives up outlines, then shadows, then half of the physics
## rate. A headset's pacing hides any time to spare, so after a quiet spell it simply tries the last one again.

signal noticed(message: String)

enum Level { FULL, NO_OUTLINES, NO_SHADOWS, HALF_RATE_PHYSICS }

## Frames are judged over this long.
const WINDOW_SECONDS := 1.0
## A frame is late if it takes this many times the display's interval, and a window is if this share of its frames are.
const LATE_FRAME := 1.3
const LATE_SHARE := 0.1
## The quiet spell before a try. It doubles each time that a try fails within it.
const FIRST_PATIENCE_SECONDS := 10.0

var dance: DanceScene
## The parent of the visitors' avatars.
var sync: DanceSync
## Returns the display's frames per second.
var refresh_rate: Callable
## Returns whether frames are late for a passing reason, such as a load.
var is_excused: Callable
var level := Level.FULL

var _seconds := 0.0
var _frames := 0
var _late_frames := 0
var _quiet_seconds := 0.0
var _patience := FIRST_PATIENCE_SECONDS
var _is_trying := false
var _lowest := Level.FULL


func _process(delta: float) -> void:
	count_frame(delta)


func count_frame(seconds: float) -> void:
	if is_excused.call():
		_begin_window()
		return
	var rate: float = refresh_rate.call()
	_seconds += seconds
	_frames += 1
	_late_frames += int(seconds * rate > LATE_FRAME)
	if _seconds < WINDOW_SECONDS:
		return
	if _late_frames > maxf(LATE_SHARE * _frames, 1):
		_give_up_more()
	else:
		_wait_quietly(_seconds)
	_begin_window()


## Call this when the scene has gained dancers, visitors or lights.
func apply() -> void:
	var players := dance.find_children("*", "VmdPlayer", true, false)
	for player: VmdPlayer in players + sync.find_children("*", "VmdPlayer", true, false):
		player.outlines_enabled = level < Level.NO_OUTLINES
		player.springs_half_rate = level >= Level.HALF_RATE_PHYSICS
	# Whether a light has shadows at all stays the look's choice.
	for light: Light3D in dance.find_children("*", "Light3D", true, false):
		light.shadow_opacity = 1.0 if level < Level.NO_SHADOWS else 0.0
		light.shadow_caster_mask = 0xFFFFFFFF if level < Level.NO_SHADOWS else 0


func _begin_window() -> void:
	_seconds = 0.0
	_frames = 0
	_late_frames = 0


func _give_up_more() -> void:
	if _is_trying:
		_patience *= 2
	_is_trying = false
	_quiet_seconds = 0.0
	level = mini(level + 1, Level.HALF_RATE_PHYSICS) as Level
	apply()
	if level > _lowest:
		_lowest = level
		var messages: Array[String] = [
			tr("Outlines are off, to keep the frame rate."),
			tr("Shadows are off, to keep the frame rate."),
			tr("Hair and clothes move at half rate, to keep the frame rate."),
		]
		noticed.emit(messages[level - 1])


func _wait_quietly(seconds: float) -> void:
	_quiet_seconds += seconds
	if _quiet_seconds < _patience:
		return
	_quiet_seconds = 0.0
	_is_trying = level > Level.FULL
	if _is_trying:
		level = (level - 1) as Level
		apply()
	else:
		_patience = FIRST_PATIENCE_SECONDS
