extends VBoxContainer
## Lists the scenes and loose files in the user's dance folder.

signal picked(path: String)
## An avatar for the user to be seen as.
signal worn(path: String)

const KINDS: Dictionary[String, Array] = {
	"Scenes": ["json", "zip"],
	"Avatars": ["vrm", "pmx", "pmd"],
	"Motions": ["vmd", "vrma", "bvh", "vpd", "fbx"],
	"Music": ["mp3", "ogg", "wav", "flac", "m4a"],
	"Stages": ["glb", "gltf", "pmx", "pmd", "x"],
	"Me": ["vrm", "pmx", "pmd"],
}
const DEEPEST := 3

var folder := default_folder()

var _tabs := TabContainer.new()
var _hint := Label.new()


## On a Quest this is the app's own folder, which USB reaches and which takes no permission.
static func default_folder() -> String:
	return OS.get_system_dir(OS.SYSTEM_DIR_DOCUMENTS, false).path_join("Odori")


func _init() -> void:
	for kind in KINDS:
		var list := ItemList.new()
		list.name = kind
		list.allow_reselect = true
		var chosen := worn if kind == "Me" else picked
		list.item_selected.connect(func(index: int) -> void: chosen.emit(folder.path_join(list.get_item_text(index))))
		_tabs.add_child(list)
	_tabs.size_flags_vertical = SIZE_EXPAND_FILL
	_hint.autowrap_mode = TextServer.AUTOWRAP_ARBITRARY
	add_child(_tabs)
	add_child(_hint)
	visibility_changed.connect(refresh)


func _ready() -> void:
	if OS.has_feature("android"):
		DirAccess.make_dir_recursive_absolute(folder)
	refresh()


func refresh() -> void:
	if not is_visible_in_tree():
		return
	var files := _files_below("", DEEPEST)
	for list: ItemList in _tabs.get_children():
		list.clear()
		for file in files:
			if file.get_extension().to_lower() in KINDS[list.name]:
				list.add_item(file)
	_hint.text = "Put your files in %s" % folder


func _files_below(inner: String, depth: int) -> PackedStringArray:
	var files := PackedStringArray()
	var access := DirAccess.open(folder.path_join(inner))
	if access and depth >= 0:
		for file in access.get_files():
			files.append(inner + file)
		for below in access.get_directories():
			if below != "__MACOSX":
				files.append_array(_files_below(inner + below + "/", depth - 1))
	return files
