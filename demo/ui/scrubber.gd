extends Control
## The show's length, with the music's waveform. A drag seeks, and one with Shift or the right button marks a section
## to loop.

const Keys := preload("res://demo/show/keys.gd")
const Transport := preload("res://demo/show/transport.gd")
const Waveform := preload("res://demo/ui/waveform.gd")
const BAR_PIXELS := 2.0

var waveform := Waveform.new()

var _transport: Transport
var _dance: DanceScene
var _music_delay := 0.0
var _section_start := -1.0
## The waveform's strokes, and what they were worked out for.
var _strokes := PackedVector2Array()
var _strokes_key := []


func _init(transport: Transport) -> void:
	name = "Scrubber"
	_transport = transport
	_dance = transport.dance
	custom_minimum_size.y = 32
	mouse_default_cursor_shape = CURSOR_POINTING_HAND
	tooltip_text = "Drag to seek. Drag with Shift to loop a section."
	add_child(waveform)
	_dance.load_finished.connect(_on_loaded.unbind(1))
	ready.connect(_on_loaded)


func _process(_delta: float) -> void:
	queue_redraw()


func _gui_input(event: InputEvent) -> void:
	var mouse := event as InputEventMouse
	if mouse == null or not mouse.button_mask & (MOUSE_BUTTON_MASK_LEFT | MOUSE_BUTTON_MASK_RIGHT):
		return
	var time := clampf(mouse.position.x / size.x, 0, 1) * _dance.get_length()
	if mouse.is_pressed():
		_section_start = time if mouse.shift_pressed or mouse.button_mask & MOUSE_BUTTON_MASK_RIGHT else -1.0
	if _section_start >= 0:
		_transport.section = Vector2(minf(_section_start, time), maxf(_section_start, time))
	else:
		_dance.seek(time)


func _draw() -> void:
	var accent := get_theme_color(&"accent", &"Odori")
	draw_style_box(get_theme_stylebox(&"normal", &"LineEdit"), Rect2(Vector2.ZERO, size))
	_update_strokes()
	var played := 2 * mini(int(_x_of(_dance.time) / BAR_PIXELS), floori(_strokes.size() / 2.0))
	if played > 0:
		draw_multiline(_strokes.slice(0, played), accent, BAR_PIXELS)
	if played < _strokes.size():
		draw_multiline(_strokes.slice(played), get_theme_color(&"wave", &"Odori"), BAR_PIXELS)
	if _transport.has_section():
		var left := _x_of(_transport.section.x)
		var section := Rect2(left, 0, _x_of(_transport.section.y) - left, size.y)
		draw_rect(section, Color(1, 1, 1, 0.16))
		draw_rect(section, Color(1, 1, 1, 0.6), false, 1)
	draw_rect(Rect2(_x_of(_dance.time) - 1, 0, 2, size.y), Color.WHITE)


func _x_of(time: float) -> float:
	return size.x * clampf(time / maxf(_dance.get_length(), 1e-3), 0, 1)


func _update_strokes() -> void:
	var key := [size, _dance.get_length(), _music_delay, waveform.stream, waveform.levels.size()]
	if key == _strokes_key:
		return
	_strokes_key = key
	_strokes.clear()
	var seconds := _dance.get_length() * BAR_PIXELS / size.x
	for bar in int(size.x / BAR_PIXELS):
		var level := waveform.peak(bar * seconds - _music_delay, (bar + 1) * seconds - _music_delay)
		var middle := Vector2((bar + 0.5) * BAR_PIXELS, size.y / 2)
		var reach := Vector2(0, maxf(1, level * (size.y / 2 - 3)))
		_strokes.append_array([middle - reach, middle + reach])


func _on_loaded() -> void:
	waveform.stream = _dance.get_audio_stream()
	_music_delay = Keys.number(_dance.get_definition(), ["Audio", "DelayTime"])
