extends Node
## Awaits a ModelCache's listings and readings.

signal progressed(fraction: float)

var cache: ModelCache:
	set(value):
		cache = value
		cache.scene_read_progressed.connect(_on_progress)
## The folder that relative paths start from.
var folder := ""

var _request := 0


func list(path: String) -> Dictionary:
	cache.list_pack(path)
	var answer: Array = [null]
	while answer[0] != path:
		answer = await cache.pack_listed
	return answer[1]


func read(layers: Array, loads_files: bool, parent_path := "") -> Dictionary:
	var request := cache.read_scene(layers, parent_path if parent_path else folder, loads_files)
	_request = request
	var answer: Array = [null]
	while answer[0] != request:
		answer = await cache.scene_read
	return answer[1]


## The errors in a listing or a reading, as lines of text.
static func errors(result: Dictionary) -> PackedStringArray:
	var lines := PackedStringArray()
	for problem: Dictionary in result.problems:
		if problem.severity == "error":
			lines.append("{path}: {message}".format(problem))
	return lines


func _on_progress(request: int, fraction: float) -> void:
	if request == _request:
		progressed.emit(fraction)
