extends ScrollContainer
## The base of a panel that is one form, which scrolls in a small window and follows the show and the settings.

const Catalog := preload("res://demo/library/catalog.gd")
const Drop := preload("res://demo/show/drop.gd")
const Field := preload("res://demo/ui/field.gd")
const Form := preload("res://demo/ui/form.gd")
const Keys := preload("res://demo/show/keys.gd")
const Part := preload("res://demo/show/part.gd")
const Viewer := preload("res://demo/viewer.gd")
const Widgets := preload("res://demo/ui/widgets.gd")
const MOTION_RATES := {"30 fps": 30.0, "60 fps": 60.0}

var viewer: Viewer
var form := Form.new()


func _init(owner_viewer: Viewer) -> void:
	viewer = owner_viewer
	horizontal_scroll_mode = SCROLL_MODE_DISABLED
	add_child(form)
	for source: Signal in [viewer.document.changed, viewer.settings.changed, visibility_changed]:
		source.connect(refresh)


func refresh() -> void:
	if is_visible_in_tree():
		form.refresh()


func key(path: Array, usual: Variant) -> Field:
	return Field.of_key(viewer.document, path, usual)


func setting(setting_name: String) -> Field:
	return Field.of_setting(viewer.settings, setting_name)


## The names of the files at a key.
func file_names(path: Array) -> String:
	var files := Keys.texts(Keys.value(viewer.document.definition, path))
	return ", ".join(Array(files).map(Part.name_of))


## Asks for files on one of the catalog's shelves, and puts them into the show as `kind`, for a member or for none.
func choose_files(shelf: String, kind := "", member := []) -> void:
	var filters := [Catalog.filter([shelf], shelf), "*.zip;Packs"]
	var drop := Drop.new(await viewer.dialogs.ask_files("Add files", FileDialog.FILE_MODE_OPEN_FILES, filters))
	drop.kind = kind
	drop.target = member
	viewer.take_drop(drop)
