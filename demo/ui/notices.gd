extends VBoxContainer
## What lies over the top of the picture: a load's progress, and messages that go by themselves.

const Viewer := preload("res://demo/viewer.gd")
const Widgets := preload("res://demo/ui/widgets.gd")
const MESSAGE_SECONDS := 5.0
## A shorter load shows no bar, which would only flash.
const PATIENCE_SECONDS := 0.25

var _viewer: Viewer
var _loading := PanelContainer.new()
var _progress := ProgressBar.new()
var _message := PanelContainer.new()
var _text := Label.new()
var _loading_for := 0.0
var _shown_for := 0.0


func _init(viewer: Viewer) -> void:
	name = "Notices"
	_viewer = viewer
	mouse_filter = MOUSE_FILTER_IGNORE
	_progress.max_value = 1
	_progress.step = 0
	_progress.show_percentage = false
	_progress.size_flags_vertical = SIZE_SHRINK_CENTER
	var cancel := Widgets.button("Cancel", viewer.opener.cancel)
	_loading.add_child(Widgets.row([Widgets.label("Loading…"), Widgets.wide(_progress), cancel]))
	_text.name = "Message"
	_text.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	_text.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	_text.max_lines_visible = 5
	_message.add_child(_text)
	_message.mouse_filter = MOUSE_FILTER_IGNORE
	for panel: PanelContainer in [_loading, _message]:
		panel.theme_type_variation = &"Notice"
		panel.hide()
		add_child(panel)
	viewer.reader.progressed.connect(_progress.set_value)
	viewer.noticed.connect(tell)


func _process(delta: float) -> void:
	_loading_for = _loading_for + delta if _viewer.is_loading() and _viewer.dialogs.current == null else 0.0
	_loading.visible = _loading_for > PATIENCE_SECONDS
	_shown_for += delta
	if _shown_for > MESSAGE_SECONDS + 0.03 * _text.text.length():
		_message.hide()


func tell(message: String) -> void:
	_text.text = message
	_shown_for = 0
	_message.show()
