extends VBoxContainer
## The playlists, and the entries of the present one.

const Icons := preload("res://demo/ui/icons.gd")
const Part := preload("res://demo/show/part.gd")
const Playlists := preload("res://demo/library/playlists.gd")
const Viewer := preload("res://demo/viewer.gd")
const Widgets := preload("res://demo/ui/widgets.gd")

var _viewer: Viewer
var _playlists: Playlists
var _names := Widgets.options("Playlist")
var _list := Widgets.list("Entries")
var _hint := Widgets.hint("Add dances from the library. Those with no avatar are danced by the present cast.")
var _play: Button
var _delete: Button
var _entry_buttons: Array[Button] = []


func _init(viewer: Viewer) -> void:
	_viewer = viewer
	_playlists = viewer.playlists
	_names.item_selected.connect(func(index: int) -> void: _playlists.current = _playlists.names()[index])
	_list.size_flags_vertical = SIZE_EXPAND_FILL
	_list.item_activated.connect(_play_from)
	_list.item_selected.connect(_enable_buttons.unbind(1))
	_play = Widgets.primary_button("Play", func() -> void: _play_from(maxi(0, _selected())), "play")
	_delete = Widgets.icon_button("remove", "Delete the playlist", _ask_to_delete)
	_entry_buttons = [
		Widgets.icon_button("up", "Move up", _move.bind(-1)),
		Widgets.icon_button("down", "Move down", _move.bind(1)),
		Widgets.icon_button("close", "Remove", func() -> void: _playlists.remove(_selected())),
	]
	add_child(Widgets.row([Widgets.wide(_names), Widgets.icon_button("add", "New playlist…", _ask_for_name), _delete]))
	add_child(_list)
	add_child(_hint)
	add_child(Widgets.row([Widgets.wide(_play), _entry_buttons[0], _entry_buttons[1], _entry_buttons[2]]))
	_playlists.changed.connect(_refresh)
	_refresh()


func _refresh() -> void:
	_names.clear()
	for list_name in _playlists.names():
		_names.add_item(list_name)
	_names.select(_playlists.names().find(_playlists.current))
	var selected := _selected()
	_list.clear()
	for path in _playlists.entries():
		_list.add_item(Part.name_of(path), Icons.of("play" if _list.item_count == _playlists.position else "motion"))
	if selected in range(_list.item_count):
		_list.select(selected)
	_enable_buttons()


func _enable_buttons() -> void:
	_hint.visible = _list.item_count == 0
	_play.disabled = _list.item_count == 0
	_delete.disabled = _playlists.current == ""
	_names.disabled = _playlists.current == ""
	for button in _entry_buttons:
		button.disabled = _selected() < 0


func _selected() -> int:
	return _list.get_selected_items()[0] if _list.is_anything_selected() else -1


func _play_from(index: int) -> void:
	if _viewer.may_edit():
		_playlists.play(index)


func _move(by: int) -> void:
	var from := _selected()
	_playlists.swap(from, from + by)
	_list.select(clampi(from + by, 0, _list.item_count - 1))


func _ask_for_name() -> void:
	var answer: Variant = await _viewer.dialogs.ask_text("The playlist's name")
	if answer and str(answer).strip_edges():
		_playlists.create(str(answer).strip_edges())


func _ask_to_delete() -> void:
	if await _viewer.dialogs.confirm(tr("Delete the playlist %s? Its files are kept.") % _playlists.current, "Delete"):
		_playlists.delete()
