extends "res://demo/ui/panels/form_panel.gd"
## Makes a video or a screenshot.

const Film := preload("res://demo/film/film.gd")
const Recorder := preload("res://demo/film/recorder.gd")
const SIZES := {
	"720p": Vector2i(1280, 720),
	"1080p": Vector2i(1920, 1080),
	"4K": Vector2i(3840, 2160),
	"Upright": Vector2i(1080, 1920),
	"Square": Vector2i(1080, 1080),
}
const RATES := {"24 fps": 24, "25 fps": 25, "30 fps": 30, "50 fps": 50, "60 fps": 60}
const FORMAT_NAMES: Dictionary[String, String] = {"mp4": "MP4", "avi": "AVI", "png": "PNG frames and WAV", "ogv": "OGV"}
const CAMERAS := {"Show's camera": false, "Free camera": true}

var uses_free_camera := false
## In seconds. An end of 0 is the show's own.
var from := 0.0
var to := 0.0

## The video that is being made, or null.
var _film: Film
var _progress: AcceptDialog


func _ready() -> void:
	form.add_choice("Size", Field.new(film_size, _store_size), SIZES)
	var sides: Array[float] = [2, Recorder.MAX_SIDE, 2]
	form.add_row(
		"Pixels", [form.new_number(setting("film_width"), sides), form.new_number(setting("film_height"), sides)]
	)
	form.add_child(Widgets.button("Save a screenshot…", save_screenshot, "photo"))

	form.add_heading("Video")
	var formats := {}
	for format in Recorder.formats():
		formats[FORMAT_NAMES[format]] = format
	form.add_choice("Format", Field.new(_format, setting("film_format").write), formats)
	if "MP4" not in formats:
		form.add_child(Widgets.hint("For MP4, install ffmpeg and start the viewer again."))
	form.add_choice("Frame rate", setting("film_rate"), RATES)
	var times: Array[float] = [0, 36000, 0.5]
	var end := Field.new(func() -> float: return _span().y, _set_end)
	form.add_row("Seconds", [form.new_number(Field.of_property(self, &"from"), times), form.new_number(end, times)])
	form.add_choice("Camera", Field.of_property(self, &"uses_free_camera"), CAMERAS)
	form.add_toggle("End with a credits card", setting("film_has_credits"))
	form.add_child(Widgets.primary_button("Export a video…", export_video, "film"))
	viewer.transport.section_changed.connect(_take_section)
	viewer.dance.load_finished.connect(refresh.unbind(1))


## The progress comes back after any other question.
func _process(_delta: float) -> void:
	if _film and viewer.dialogs.current == null and not viewer.recorder.is_cancelled:
		_show_progress()


func save_screenshot() -> void:
	var paths := await _ask_path("png", ["*.png;PNG", "*.jpg,*.jpeg;JPEG"])
	if paths:
		_report(paths[0], await viewer.recorder.screenshot(paths[0], film_size()))


func export_video() -> void:
	var paths := await _ask_path(_format(), ["*.%s;%s" % [_format(), FORMAT_NAMES[_format()]]])
	if paths.is_empty():
		return
	viewer.playlists.stop()
	await viewer.wait_for_loads()
	var film := Film.new()
	film.path = paths[0] if paths[0].get_extension() else "%s.%s" % [paths[0], _format()]
	film.size = film_size()
	film.rate = clampi(int(viewer.settings.number("film_rate")), 1, 240)
	film.span = _span()
	film.has_credits = viewer.settings.flag("film_has_credits")
	film.uses_free_camera = uses_free_camera
	_film = film
	var error := await viewer.recorder.record(film)
	_film = null
	if is_instance_valid(_progress):
		viewer.dialogs.close(_progress, false)
	if not viewer.recorder.is_cancelled or error:
		_report(film.path, error)


## It keeps the rest of the window from being used meanwhile, and closing it cancels.
func _show_progress() -> void:
	var dialog := AcceptDialog.new()
	dialog.title = tr("Exporting %s") % _film.path.get_file()
	dialog.ok_button_text = "Cancel"
	var bar := ProgressBar.new()
	bar.max_value = 1
	bar.step = 0
	dialog.add_child(bar)
	viewer.recorder.progressed.connect(bar.set_value)
	for closed: Signal in [dialog.confirmed, dialog.canceled]:
		closed.connect(viewer.recorder.cancel)
	viewer.dialogs.ask(dialog, Vector2i(280, 0))
	dialog.position = Vector2i(global_position) + Vector2i(0, 30)
	_progress = dialog


func _ask_path(extension: String, filters: PackedStringArray) -> PackedStringArray:
	var stem := viewer.document.source.title.get_basename() if viewer.document.source.title else "dance"
	return await viewer.dialogs.ask_files("Save as", FileDialog.FILE_MODE_SAVE_FILE, filters, stem + "." + extension)


func _report(path: String, error: String) -> void:
	if error:
		viewer.dialogs.tell(error)
	else:
		viewer.noticed.emit(tr("Saved %s.") % path.get_file())


func film_size() -> Vector2i:
	return Vector2(viewer.settings.number("film_width"), viewer.settings.number("film_height"))


func _store_size(pixels: Vector2i) -> void:
	viewer.settings.store("film_width", pixels.x)
	viewer.settings.store("film_height", pixels.y)


func _format() -> String:
	var chosen := viewer.settings.text("film_format")
	return chosen if chosen in Recorder.formats() else "avi"


func _span() -> Vector2:
	var length := viewer.dance.get_length()
	return Vector2(from if from < length else 0.0, minf(to, length) if to > 0 else length)


func _set_end(seconds: float) -> void:
	to = seconds if seconds < viewer.dance.get_length() - 1e-3 else 0.0


func _take_section() -> void:
	from = viewer.transport.section.x
	to = viewer.transport.section.y
	refresh()
