extends Node
## Awaits a ModelCache's listings and readings. Those that are under way end as cancelled when this leaves the tree,
## since Godot leaks what a coroutine holds if it is never resumed.

signal progressed(fraction: float)
## `question` is a listing's path or a reading's number, or null for all.
signal answered(question: Variant, result: Dictionary)

const CANCELLED := {"error": ERR_SKIP, "problems": [], "definition": {}, "failed": []}

var cache: ModelCache:
	set(value):
		cache = value
		cache.pack_listed.connect(_on_answer)
		cache.scene_read.connect(_on_answer)
		cache.scene_read_progressed.connect(_on_progress)
## The folder that relative paths start from.
var folder := ""

var _request := 0
var _is_leaving := false


func _exit_tree() -> void:
	_is_leaving = true
	answered.emit(null, CANCELLED)


func list(path: String) -> Dictionary:
	cache.list_pack(path)
	return await _answer_to(path)


func read(layers: Array, loads_files: bool, is_confined := true) -> Dictionary:
	_request = cache.read_scene(layers, folder, loads_files, is_confined)
	return await _answer_to(_request)


## The errors in a listing or a reading, as lines of text.
static func errors(result: Dictionary) -> PackedStringArray:
	var lines := PackedStringArray()
	for problem: Dictionary in result.problems:
		if problem.severity == "error":
			lines.append(line_of(problem))
	return lines


static func line_of(problem: Dictionary) -> String:
	return "{path}: {message}".format(problem)


func _answer_to(question: Variant) -> Dictionary:
	while not _is_leaving:
		var answer: Array = await answered
		if is_same(answer[0], question):
			return answer[1]
	return CANCELLED


func _on_answer(question: Variant, result: Dictionary) -> void:
	answered.emit(question, result)


func _on_progress(request: int, fraction: float) -> void:
	if request == _request:
		progressed.emit(fraction)
