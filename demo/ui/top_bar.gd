extends HBoxContainer
## The menus, undo and redo, the show's name, its problems, and which camera films it.

const Commands := preload("res://demo/ui/commands.gd")
const Reader := preload("res://demo/show/reader.gd")
const Viewer := preload("res://demo/viewer.gd")
const Widgets := preload("res://demo/ui/widgets.gd")

var _viewer: Viewer
var _undo: Button
var _redo: Button
var _problems: Button
var _camera: Button
var _title := Widgets.label("", &"Hint")
var _rate := Widgets.label("", &"Hint")


func _init(viewer: Viewer, commands: Commands) -> void:
	_viewer = viewer
	_undo = Widgets.icon_button("undo", "Undo", viewer.document.undo)
	_redo = Widgets.icon_button("redo", "Redo", viewer.document.redo)
	_problems = Widgets.icon_button("warning", "Problems", _show_problems)
	_problems.modulate = Color("ffd24f")
	_camera = Widgets.icon_button(
		"camera", "Switch between the show's camera and the free one", viewer.view.toggle_camera
	)
	_camera.toggle_mode = true
	_title.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	_title.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	var frame := Widgets.icon_button("frame", "Frame the dancers", viewer.view.frame_dancers)
	for control: Control in (
		commands.menus.values() + [_undo, _redo, Widgets.wide(_title), _rate, _problems, frame, _camera]
	):
		add_child(control)
	for source: Signal in [
		viewer.document.changed, viewer.view.changed, viewer.together.changed, viewer.settings.changed, ready
	]:
		source.connect(_refresh)
	viewer.dance.load_finished.connect(_refresh.unbind(1))


func _process(_delta: float) -> void:
	_rate.visible = _viewer.settings.flag("shows_frame_rate")
	_rate.text = "%d fps" % Engine.get_frames_per_second()


func _refresh() -> void:
	var document := _viewer.document
	_undo.disabled = not document.can_undo() or _viewer.together.is_guest()
	_redo.disabled = not document.can_redo() or _viewer.together.is_guest()
	_title.text = (
		(document.source.title if document.source.title else tr("Untitled")) + (" •" if document.is_edited() else "")
	)
	if _viewer.together.is_guest():
		_title.text = tr("The host's show")
	_problems.text = str(_problem_lines().size())
	_problems.visible = _problems.text != "0"
	_camera.set_pressed_no_signal(not _viewer.view.is_free)
	_camera.text = "Free camera" if _viewer.view.is_free else "Show's camera"


func _problem_lines() -> PackedStringArray:
	var lines := PackedStringArray()
	for problem in _viewer.dance.get_problems():
		if problem.severity != "info":
			lines.append(Reader.line_of(problem))
	return lines


func _show_problems() -> void:
	_viewer.dialogs.tell("\n\n".join(_problem_lines()))
