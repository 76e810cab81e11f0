extends RefCounted
## Finds the scenes, packs and loose files in the library's folder, by their extensions.

const Part := preload("res://demo/show/part.gd")
## A PMX may be an avatar or a stage, which only its content tells.
const KINDS: Dictionary[String, Array] = {
	"Dances": ["json", "zip", ""],
	"Avatars": ["vrm", "pmx", "pmd"],
	"Motions": ["vmd", "vrma", "bvh", "vpd", "fbx"],
	"Music": ["mp3", "ogg", "wav", "flac", "m4a", "aac", "aif", "aiff"],
	"Stages": ["glb", "gltf", "pmx", "pmd", "x"],
}
const DEEPEST := 4
const MAX_FILES := 5000


## A folder that holds a motion is listed too, as a pack, with a slash at its end.
static func scan(folder: String) -> PackedStringArray:
	var found := PackedStringArray()
	_scan(folder, DEEPEST, found)
	found.erase(folder.trim_suffix("/") + "/")
	var by_kind := PackedStringArray()
	for kind in KINDS:
		by_kind.append_array(Array(found).filter(func(path: String) -> bool: return kind_of(path) == kind))
	return by_kind


## One of the keys of KINDS, or "".
static func kind_of(path: String) -> String:
	for kind in KINDS:
		if is_of_kind(path, kind):
			return kind
	return ""


static func is_of_kind(path: String, kind: String) -> bool:
	return ("" if path.ends_with("/") else Part.name_of(path).get_extension().to_lower()) in KINDS[kind]


## Whether each word is somewhere in the text, in any case.
static func matches(text: String, search: String) -> bool:
	var words := search.replace("\u3000", " ").split(" ", false)
	return Array(words).all(func(word: String) -> bool: return text.containsn(word))


## For a file dialog.
static func filter(kinds: PackedStringArray, description: String) -> String:
	var patterns := PackedStringArray()
	for kind in kinds:
		for extension: String in KINDS[kind]:
			if extension and "*." + extension not in patterns:
				patterns.append("*." + extension)
	return "%s;%s" % [",".join(patterns), description]


static func _scan(folder: String, depth: int, found: PackedStringArray) -> void:
	var access := DirAccess.open(folder)
	if access == null or depth < 0:
		return
	var files := Array(access.get_files()).filter(func(file: String) -> bool: return "." in file and kind_of(file))
	if files.any(is_of_kind.bind("Motions")):
		found.append(folder.trim_suffix("/") + "/")
	for file: String in files.slice(0, maxi(0, MAX_FILES - found.size())):
		found.append(folder.path_join(file))
	for below in access.get_directories():
		if below != "__MACOSX" and found.size() < MAX_FILES:
			_scan(folder.path_join(below), depth - 1, found)
