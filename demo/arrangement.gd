extends RefCounted
## What the viewer shows: a stack of layers, and over it the single files that were swapped in.

const PART_EXTENSIONS := "vrm pmx pmd x glb gltf fbx vmd vrma bvh vpd mp3 ogg wav flac m4a aac aif aiff txt md"
## The lists of ModelCache.pack_listed. A file that is in several is taken for the first.
const KINDS: PackedStringArray = [
	"dances", "avatars", "stages", "props", "poses", "faces", "cameras", "lights", "music"
]

var layers := PackedStringArray()
var _swaps := {}


static func is_part(path: String) -> bool:
	return extension_of(path) in PART_EXTENSIONS.split(" ")


static func extension_of(path: String) -> String:
	return path.get_slice("?", 0).get_extension().to_lower()


static func contents_of(path: String, cache: ModelCache) -> Dictionary:
	cache.list_pack(path)
	var listed: Array = [""]
	while listed[0] != path:
		listed = await cache.pack_listed
	return listed[1]


## One of KINDS, or "" for a readme or a file that cannot be read.
static func kind_of(contents: Dictionary) -> String:
	for kind in KINDS:
		if contents[kind]:
			return kind
	return ""


func open(layer: String) -> void:
	layers = [layer]
	_swaps = {}


## Lays a pack of motions over the scene, in place of the motions and music that were swapped in.
func stack(pack: String) -> void:
	layers.append(pack)
	for key: String in ["Audio", "AudioInformation", "Camera"]:
		_swaps.erase(key)
	var dancers: Dictionary = _swaps.get("Motions", {})
	for dancer: Dictionary in dancers.values():
		dancer.erase("Animation")
		dancer.erase("AnimationInformation")


## `kind` is one of KINDS. `dancer` is a dancer's name, or "" for all. `definition` is the scene as it is now.
func swap(path: String, kind: String, dancer: String, definition: Dictionary) -> void:
	var dancers: Dictionary = definition.get("Motions", {})
	# Each is named, since a wildcard would win over every later swap for one dancer.
	var keys := ["dancer"] if dancers.is_empty() else ([dancer] if dancer in dancers else dancers.keys())
	match kind:
		"avatars":
			_set_for_dancers(keys, "Model", {"ModelFilePath": path})
			_set_for_dancers(keys, "ModelInformation", _no_credit())
		"dances", "poses":
			_set_for_dancers(keys, "Animation", {"AnimationFilePath": path, "FaceMotionFilePath": [], "FrameRate": 30})
			_set_for_dancers(keys, "AnimationInformation", _no_credit())
		"faces":
			for key: String in keys:
				_add_face(path, key, dancers)
		"cameras":
			_swaps.Camera = {"AnimationFilePath": path, "LightFilePath": "", "FrameRate": 30}
		"lights":
			_block(_swaps, "Camera").LightFilePath = path
		"stages", "props":
			_swap_stage(path, definition)
		"music":
			_swaps.Audio = {"AudioFilePath": path, "DelayTime": 0}
			_swaps.AudioInformation = _no_credit()


func apply_to(dance: DanceScene) -> void:
	dance.layers = layers
	dance.inline_layer = _swaps.duplicate(true)
	dance.load_scene()


func _swap_stage(path: String, definition: Dictionary) -> void:
	var backgrounds := {}
	for background: String in definition.get("BackGrounds", {}):
		backgrounds[background] = {"ModelFilePath": ""}
	backgrounds["stage"] = {"ModelFilePath": path, "AnimationFilePath": "", "Position": 0, "EulerAngles": 0, "Scale": 1}
	_swaps.BackGrounds = backgrounds


func _add_face(path: String, key: String, dancers: Dictionary) -> void:
	var shown := _block(_block(dancers, key), "Animation")
	var swapped := _block(_block(_block(_swaps, "Motions"), key), "Animation")
	var faces: Array = swapped.get("FaceMotionFilePath", shown.get("FaceMotionFilePath", []))
	swapped.FaceMotionFilePath = faces + [path]


func _set_for_dancers(keys: Array, block: String, fields: Dictionary) -> void:
	for key: String in keys:
		_block(_block(_swaps, "Motions"), key)[block] = fields.duplicate(true)


func _block(parent: Dictionary, key: String) -> Dictionary:
	return parent.get_or_add(key, {})


## The credit of what was replaced must not stay on what replaces it.
func _no_credit() -> Dictionary:
	return {"Caption": "", "Author": "", "Url": "", "Description": "", "Readme": ""}
