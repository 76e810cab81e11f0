extends Node
## What the viewer remembers between runs.

signal changed

const MAX_RECENT := 40
const MAX_SAVED := 500
## A stored value counts only if it has the type of its default.
const DEFAULTS := {
	"language": "",
	"interface_scale": 1.0,
	"window_width": 0,
	"window_height": 0,
	"panel": "Library",
	"library_folder": "",
	"last_folder": "",
	"loop": true,
	"volume": 1.0,
	"audio_offset_ms": 0.0,
	"shows_credits": true,
	"shows_frame_rate": false,
	"look": {},
	"avatar": "",
	"recent": [],
	"favourites": [],
	"playlists": {},
	"saved_scenes": [],
	"film_width": 1920,
	"film_height": 1080,
	"film_rate": 30,
	"film_format": "mp4",
	"film_has_credits": true,
}

var path := "user://viewer.json"
## Where a file that could not be read has been moved, or "".
var set_aside := ""

var _values := {}
var _is_unsaved := false
var _timer := Timer.new()


func _init() -> void:
	_timer.one_shot = true
	_timer.timeout.connect(_write)
	add_child(_timer)


func _enter_tree() -> void:
	if not FileAccess.file_exists(path):
		return
	var json := JSON.new()
	if json.parse(FileAccess.get_file_as_bytes(path).get_string_from_utf8()) == OK and json.data is Dictionary:
		_values = json.data
	else:
		# It would be overwritten, with the user's playlists in it.
		set_aside = path + ".unreadable"
		DirAccess.rename_absolute(path, set_aside)


func _exit_tree() -> void:
	_write()


func _notification(what: int) -> void:
	if what == NOTIFICATION_APPLICATION_PAUSED:
		_write()


func value(key: String) -> Variant:
	var stored: Variant = _values.get(key)
	if stored is float and DEFAULTS[key] is int:
		return type_convert(stored, TYPE_INT)
	return stored if typeof(stored) == typeof(DEFAULTS[key]) else DEFAULTS[key]


func text(key: String) -> String:
	return value(key)


func number(key: String) -> float:
	return value(key)


func flag(key: String) -> bool:
	return value(key)


func paths(key: String) -> PackedStringArray:
	var stored: Array = value(key)
	return PackedStringArray(stored)


func store(key: String, new_value: Variant) -> void:
	var plain: Variant = type_convert(new_value, typeof(DEFAULTS[key]))
	if plain != value(key):
		_values[key] = plain
		_is_unsaved = true
		_timer.start()
		changed.emit()


## On a Quest this is the app's own folder, which USB reaches and which takes no permission.
func library_folder() -> String:
	var usual := OS.get_system_dir(OS.SYSTEM_DIR_DOCUMENTS, false).path_join("Odori")
	return text("library_folder") if text("library_folder") else usual


## A link with a query is left out, since that may be a key.
func add_recent(files: PackedStringArray) -> void:
	var recent := paths("recent")
	for file in files:
		if not file.begins_with("res://") and not (file.begins_with("http") and ("?" in file or "@" in file)):
			recent.erase(file)
			recent.insert(0, file)
	store("recent", recent.slice(0, MAX_RECENT))


func toggle_favourite(file: String) -> void:
	var favourites := paths("favourites")
	if not favourites.erase(file):
		favourites.append(file)
	store("favourites", favourites)


func add_saved(file: String) -> void:
	add_recent([file])
	if file.get_extension().to_lower() == "json":
		store(
			"saved_scenes",
			(PackedStringArray([FileAccess.get_sha256(file)]) + paths("saved_scenes")).slice(0, MAX_SAVED)
		)


## Whether a scene file is just as this viewer saved it.
func has_saved(file: String) -> bool:
	var is_json := file.get_extension().to_lower() == "json" and FileAccess.file_exists(file)
	return is_json and FileAccess.get_sha256(file) in paths("saved_scenes")


## Through a second file, so that a kill cannot leave half of one.
func _write() -> void:
	var file := FileAccess.open(path + ".new", FileAccess.WRITE) if _is_unsaved else null
	if file and file.store_string(JSON.stringify(_values, "\t")):
		file.close()
		_is_unsaved = DirAccess.rename_absolute(path + ".new", path) != OK
