extends VBoxContainer
## The files of the library's folder, with thumbnails, a search, and the recent and favourite ones.

const Catalog := preload("res://demo/library/catalog.gd")
const Icons := preload("res://demo/ui/icons.gd")
const Part := preload("res://demo/show/part.gd")
const Viewer := preload("res://demo/viewer.gd")
const Widgets := preload("res://demo/ui/widgets.gd")
const SHELVES: PackedStringArray = ["All", "Dances", "Avatars", "Motions", "Music", "Stages", "Recent", "Favourites"]
const KIND_ICONS: Dictionary[String, String] = {
	"Dances": "folder", "Avatars": "dancer", "Motions": "motion", "Music": "music", "Stages": "stage", "": "prop"
}
const THUMBNAIL := Vector2i(76, 76)

## The files in the list.
var shown := PackedStringArray()

var _viewer: Viewer
var _files := PackedStringArray()
var _folder := ""
## The recent and the favourite files when the list was last filled.
var _remembered: Array[PackedStringArray] = []
var _search := LineEdit.new()
var _shelf := Widgets.options("Shelf")
var _list := Widgets.list("Files")
var _hint := Widgets.hint("")
var _use: Button
var _star: Button
var _queue: Button
var _icons: Dictionary[String, Texture2D] = {}


func _init(viewer: Viewer) -> void:
	_viewer = viewer
	for kind in KIND_ICONS:
		_icons[kind] = Icons.large(KIND_ICONS[kind])
	_search.name = "Search"
	_search.placeholder_text = "Search"
	_search.clear_button_enabled = true
	_search.right_icon = Icons.of("search")
	_search.text_changed.connect(_fill.unbind(1))
	_search.text_submitted.connect(_search.release_focus.unbind(1))
	_search.focus_entered.connect(_ask_for_search, CONNECT_DEFERRED)
	for shelf in SHELVES:
		_shelf.add_item(shelf)
	_shelf.custom_minimum_size.x = 108
	_shelf.item_selected.connect(_fill.unbind(1))
	_set_up_list()
	_use = Widgets.primary_button("Use", func() -> void: _take(_list.get_selected_items()[0]))
	_star = Widgets.icon_button("star", "Favourite", func() -> void: viewer.settings.toggle_favourite(_selected()))
	_star.toggle_mode = true
	_queue = Widgets.icon_button("playlist", "Add to the playlist", _add_to_playlist)
	var folder := Widgets.icon_button("folder", "Choose the library's folder…", _choose_folder)
	folder.visible = viewer.headset == null
	var again := Widgets.icon_button("refresh", "Look for new files", scan)
	add_child(Widgets.row([Widgets.wide(_search), _shelf]))
	add_child(_list)
	add_child(_hint)
	add_child(Widgets.row([Widgets.wide(_use), _star, _queue, again, folder]))
	viewer.thumbnails.made.connect(_show_thumbnail)
	viewer.settings.changed.connect(_on_settings_changed)
	visibility_changed.connect(scan)


func _ready() -> void:
	if OS.has_feature("android"):
		DirAccess.make_dir_recursive_absolute(_viewer.settings.library_folder())
	scan()


## Only what can be seen gets a thumbnail, and only while nothing more urgent is loading.
func _process(_delta: float) -> void:
	var wanted := PackedStringArray()
	var is_open: bool = is_visible_in_tree() and (_viewer.headset == null or _viewer.headset.get(&"shows_menu"))
	if is_open and shown and not _viewer.is_loading() and not _viewer.recorder.is_busy:
		var first := maxi(0, _list.get_item_at_position(Vector2.ONE * 10))
		var cells := (_list.size / Vector2(THUMBNAIL)).ceil()
		wanted = shown.slice(first, first + int(cells.x * cells.y))
	_viewer.thumbnails.wanted = wanted


func _notification(what: int) -> void:
	if what == NOTIFICATION_TRANSLATION_CHANGED and is_node_ready():
		_show_selection()


func scan() -> void:
	if is_visible_in_tree():
		_folder = _viewer.settings.library_folder()
		_files = Catalog.scan(_folder)
		_fill()


func _set_up_list() -> void:
	_list.size_flags_vertical = SIZE_EXPAND_FILL
	_list.icon_mode = ItemList.ICON_MODE_TOP
	_list.max_columns = 0
	_list.same_column_width = true
	_list.fixed_icon_size = THUMBNAIL
	_list.fixed_column_width = THUMBNAIL.x + 4
	_list.max_text_lines = 2
	_list.add_theme_font_size_override(&"font_size", 11)
	_list.item_selected.connect(_show_selection.unbind(1))
	_list.item_activated.connect(_take)


func _fill() -> void:
	var shelf := SHELVES[_shelf.selected]
	var selected := _selected()
	var files := Array(_viewer.settings.paths(shelf.to_lower()) if shelf in ["Recent", "Favourites"] else _files)
	if shelf in Catalog.KINDS:
		files = files.filter(Catalog.is_of_kind.bind(shelf))
	shown = files.filter(func(path: String) -> bool: return Catalog.matches(path.trim_prefix(_folder), _search.text))
	var favourites := _viewer.settings.paths("favourites")
	_remembered = _remembered_now()
	_list.clear()
	for path in shown:
		var thumbnail := _viewer.thumbnails.picture_of(path)
		var label := ("★ " if path in favourites else "") + _title_of(path)
		var index := _list.add_item(label, thumbnail if thumbnail else _icons[Catalog.kind_of(path)])
		_list.set_item_tooltip(index, path.trim_prefix(_folder + "/"))
	if selected in shown:
		_list.select(shown.find(selected))
	_show_selection()


func _remembered_now() -> Array[PackedStringArray]:
	return [_viewer.settings.paths("recent"), _viewer.settings.paths("favourites")]


func _title_of(path: String) -> String:
	return Part.name_of(path) if path.ends_with("/") else Part.name_of(path).get_basename().replace("_", " ")


func _selected() -> String:
	return shown[_list.get_selected_items()[0]] if _list.is_anything_selected() else ""


func _show_selection() -> void:
	for button: Button in [_use, _star, _queue]:
		button.disabled = _selected() == ""
	_star.set_pressed_no_signal(_selected() in _viewer.settings.paths("favourites"))
	_hint.visible = shown.is_empty()
	_hint.text = tr("Nothing here.") if _files else tr("Put your downloads in %s") % _folder


func _show_thumbnail(path: String) -> void:
	if path in shown and _viewer.thumbnails.picture_of(path):
		_list.set_item_icon(shown.find(path), _viewer.thumbnails.picture_of(path))


func _take(index: int) -> void:
	_viewer.take([shown[index]])


func _add_to_playlist() -> void:
	_viewer.playlists.append(_selected())
	_viewer.noticed.emit(tr("Added to %s.") % _viewer.playlists.current)


func _choose_folder() -> void:
	for folder in await _viewer.dialogs.ask_files("The library's folder", FileDialog.FILE_MODE_OPEN_DIR, []):
		_viewer.settings.store("library_folder", folder)


func _ask_for_search() -> void:
	if not _viewer.dialogs.has_keyboard:
		_search.release_focus()
		var text: Variant = await _viewer.dialogs.ask_text("Search")
		_search.text = "" if text == null else text
		_fill()


func _on_settings_changed() -> void:
	if _folder != _viewer.settings.library_folder():
		scan()
	elif is_visible_in_tree() and _remembered != _remembered_now():
		_fill()
