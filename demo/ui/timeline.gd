extends VBoxContainer
## The scrubber, and the buttons that play, step and loop.

const Icons := preload("res://demo/ui/icons.gd")
const Scrubber := preload("res://demo/ui/scrubber.gd")
const Transport := preload("res://demo/show/transport.gd")
const Widgets := preload("res://demo/ui/widgets.gd")
const SPEEDS: Array[float] = [0.1, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 3.0]

var _transport: Transport
var _play: Button
var _loop: Button
var _clear: Button
var _speed := Widgets.options("Speed")
var _clock := Widgets.label("", &"Hint")
var _play_icons: Array[Texture2D] = [Icons.of("play"), Icons.of("pause")]


func _init(transport: Transport) -> void:
	name = "Timeline"
	_transport = transport
	add_theme_constant_override(&"separation", 2)
	_play = Widgets.icon_button("play", "Play or pause", transport.toggle)
	_loop = Widgets.icon_button("loop", "Loop", transport.toggle_loop)
	_loop.toggle_mode = true
	_clear = Widgets.icon_button("close", "Clear the section", transport.clear_section)
	_clock.clip_text = true
	_clock.auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	for speed in SPEEDS:
		_speed.add_item("%s×" % String.num(speed).trim_suffix(".0"))
	_speed.tooltip_text = "Speed"
	_speed.custom_minimum_size.x = 74
	_speed.item_selected.connect(func(index: int) -> void: transport.dance.speed_scale = SPEEDS[index])
	var controls: Array[Control] = [
		Widgets.icon_button("rewind", "To the start", transport.rewind),
		Widgets.icon_button("back", "One frame back", transport.step.bind(-1)),
		_play,
		Widgets.icon_button("forward", "One frame forward", transport.step.bind(1)),
		Widgets.wide(_clock),
		_clear,
		Widgets.icon_button("section_start", "Start the section here", transport.start_section),
		Widgets.icon_button("section_end", "End the section here", transport.end_section),
		_loop,
		_speed,
	]
	add_child(Scrubber.new(transport))
	add_child(Widgets.row(controls))


func _process(_delta: float) -> void:
	var dance := _transport.dance
	var frame := tr("frame %d") % floori(dance.time / Transport.FRAME + 0.01)
	_clock.text = "  %s / %s    %s" % [Widgets.minutes(dance.time), Widgets.minutes(dance.get_length()), frame]
	_play.icon = _play_icons[int(dance.is_playing())]
	_loop.set_pressed_no_signal(_transport.settings.flag("loop"))
	_clear.visible = _transport.has_section()
	_speed.selected = SPEEDS.find(dance.speed_scale)
