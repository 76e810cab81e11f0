extends RefCounted
## What the viewer shows: a stack of layers, and over it the single files that were swapped in.

const PART_EXTENSIONS: PackedStringArray = [
	"vrm", "vmd", "vrma", "bvh", "vpd", "glb", "gltf", "mp3", "ogg", "wav", "pmx", "pmd", "x"
]
const MMD_EXTENSIONS: PackedStringArray = ["pmx", "pmd"]

var layers := PackedStringArray()
var _swaps := {}


static func is_part(path: String) -> bool:
	return extension_of(path) in PART_EXTENSIONS


static func extension_of(path: String) -> String:
	return path.get_slice("?", 0).get_extension().to_lower()


## A PMX or PMD may be a character or a stage, which only its bones can tell. The scene then finds it in the cache.
static func is_mmd_stage(path: String, cache: ModelCache) -> bool:
	if extension_of(path) not in MMD_EXTENSIONS:
		return false
	cache.request(path)
	var finished: Array = [""]
	while finished[0] != path:
		finished = await cache.request_finished
	var model := cache.instantiate(path)
	if model == null:
		return false
	var is_stage := model.find_children("*", "Skeleton3D", true, false).is_empty()
	if not is_stage:
		var player := VmdPlayer.new()
		model.add_child(player)
		is_stage = player.find_humanoid_bone("Hips") < 0
	model.free()
	return is_stage


func open(layer: String) -> void:
	layers = [layer]
	_swaps = {}


## `dancer` is a dancer's name, or "" for all. `definition` is the scene as it is now.
func swap(path: String, dancer: String, definition: Dictionary) -> void:
	var dancers: Dictionary = definition.get("Motions", {})
	# Each is named, since a wildcard would win over every later swap for one dancer.
	var keys := ["dancer"] if dancers.is_empty() else ([dancer] if dancer in dancers else dancers.keys())
	match extension_of(path):
		"vrm", "pmx", "pmd":
			for key: String in keys:
				_set_for_dancer(key, "Model", "ModelFilePath", path)
		"vmd", "vrma", "bvh", "vpd":
			_swap_motion(path, keys, dancers)
		"glb", "gltf", "x":
			swap_stage(path, definition)
		_:
			_swaps.Audio = {"AudioFilePath": path, "DelayTime": 0}
			_swaps.AudioInformation = _no_credit()


func swap_stage(path: String, definition: Dictionary) -> void:
	var backgrounds := {}
	for background: String in definition.get("BackGrounds", {}):
		backgrounds[background] = {"ModelFilePath": ""}
	backgrounds["stage"] = {"ModelFilePath": path, "AnimationFilePath": "", "Position": 0, "EulerAngles": 0, "Scale": 1}
	_swaps.BackGrounds = backgrounds


func apply_to(dance: DanceScene) -> void:
	dance.layers = layers
	dance.inline_layer = _swaps.duplicate(true)
	dance.load_scene()


## A file with only a camera moves the camera, and one with only a face joins the dance.
func _swap_motion(path: String, keys: Array, dancers: Dictionary) -> void:
	var tracks := {"bones": [""]} if path.begins_with("http") else DanceMotion.load_from_file(path).get_contents()
	if tracks.bones or not (tracks.morphs or tracks.camera_keys):
		for key: String in keys:
			_set_for_dancer(key, "Animation", "AnimationFilePath", path)
	elif tracks.camera_keys:
		_swaps.Camera = {"AnimationFilePath": path}
	else:
		for name: String in keys:
			var dancer: Dictionary = dancers.get(name, {})
			var animation: Dictionary = dancer.get("Animation", {})
			var motions: Array = animation.get("AnimationFilePath", [])
			_set_for_dancer(name, "Animation", "AnimationFilePath", motions + [path])


func _set_for_dancer(key: String, block: String, field: String, value: Variant) -> void:
	var motions: Dictionary = _swaps.get_or_add("Motions", {})
	var dancer: Dictionary = motions.get_or_add(key, {})
	dancer[block] = {field: value}
	if value is String:
		dancer[block + "Information"] = _no_credit()


## The credit of what was replaced must not stay on what replaces it.
func _no_credit() -> Dictionary:
	return {"Caption": "", "Author": "", "Url": "", "Description": ""}
