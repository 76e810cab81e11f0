extends "res://demo/film/writer.gd"
## Pipes frames to ffmpeg, which picks its codecs by the file's extension.

## Where it is often installed without being on an application's PATH.
const USUAL_FOLDERS: PackedStringArray = ["/opt/homebrew/bin", "/usr/local/bin"]
const MP4_OPTIONS := (
	"-vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 -color_trc bt709 "
	+ "-crf 18 -q:v 2 -b:a 256k -movflags +faststart"
)
const OGV_OPTIONS := "-q:v 8 -q:a 6"

var _film: Film
var _sound_path := ""
var _process := -1
var _input: FileAccess
var _messages: FileAccess


## ffmpeg's path, or "".
static func find() -> String:
	var is_windows := OS.get_name() == "Windows"
	var folders := OS.get_environment("PATH").split(";" if is_windows else ":", false)
	for folder in PackedStringArray([OS.get_executable_path().get_base_dir()]) + folders + USUAL_FOLDERS:
		var path := folder.path_join("ffmpeg.exe" if is_windows else "ffmpeg")
		if folder.is_absolute_path() and FileAccess.file_exists(path):
			return path
	return ""


func begin(film: Film, soundtrack: Soundtrack) -> void:
	_film = film
	_sound_path = film.unfinished_path() + ".wav"
	check(soundtrack.save(_sound_path), film.path)
	if error:
		return
	var frames := "-v error -y -f rawvideo -pix_fmt rgb24 -s %dx%d -r %d -i -" % [film.size.x, film.size.y, film.rate]
	var arguments := frames.split(" ")
	arguments.append_array(["-i", "file:" + _sound_path, "-pix_fmt", "yuv420p"])
	arguments.append_array((MP4_OPTIONS if film.format() == "mp4" else OGV_OPTIONS).split(" "))
	arguments.append("file:" + film.unfinished_path())
	var started := OS.execute_with_pipe(find(), arguments)
	if started.is_empty():
		error = tr("ffmpeg has failed: %s") % find()
		return
	_process = started.pid
	_input = started.stdio
	_messages = started.stderr


func add_frame(image: Image) -> void:
	image.convert(Image.FORMAT_RGB8)
	if not OS.is_process_running(_process) or not _input.store_buffer(image.get_data()):
		_report_failure()


func finish() -> bool:
	_input.close()
	if OS.is_process_running(_process):
		return false
	if OS.get_process_exit_code(_process) != 0:
		_report_failure()
	else:
		DirAccess.remove_absolute(_sound_path)
		check(DirAccess.rename_absolute(_film.unfinished_path(), _film.path), _film.path)
	return true


func abandon() -> void:
	if _process >= 0 and OS.is_process_running(_process):
		OS.kill(_process)
	for path: String in [_sound_path, _film.unfinished_path()]:
		if FileAccess.file_exists(path):
			DirAccess.remove_absolute(path)


func _report_failure() -> void:
	error = tr("ffmpeg has failed: %s") % _messages.get_buffer(1000).get_string_from_utf8().strip_edges()
