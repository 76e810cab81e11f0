extends HBoxContainer
## A rail of icons, and beside it the one panel that is open.

const Viewer := preload("res://demo/viewer.gd")
const Widgets := preload("res://demo/ui/widgets.gd")
const PANEL_WIDTH := 300
const PANELS: Dictionary[String, Array] = {
	"Library": ["library", preload("res://demo/ui/panels/library_panel.gd")],
	"Playlists": ["playlist", preload("res://demo/ui/panels/playlist_panel.gd")],
	"Cast": ["dancer", preload("res://demo/ui/panels/cast_panel.gd")],
	"Look": ["look", preload("res://demo/ui/panels/look_panel.gd")],
	"Music and camera": ["music", preload("res://demo/ui/panels/media_panel.gd")],
	"Export": ["film", preload("res://demo/ui/panels/export_panel.gd")],
	"Friends": ["friends", preload("res://demo/ui/panels/friends_panel.gd")],
	"Settings": ["settings", preload("res://demo/ui/panels/settings_panel.gd")],
}
## What a guest cannot use.
const HOSTS_PANELS: PackedStringArray = ["Library", "Playlists", "Cast", "Look", "Music and camera", "Export"]

var panels: Dictionary[String, Control] = {}

var _viewer: Viewer
var _buttons: Dictionary[String, Button] = {}
var _frame := PanelContainer.new()
var _title := Widgets.label("")


func _init(viewer: Viewer) -> void:
	name = "SideBar"
	_viewer = viewer
	add_theme_constant_override(&"separation", 0)
	var rail := VBoxContainer.new()
	rail.name = "Rail"
	var column := VBoxContainer.new()
	_title.add_theme_font_size_override(&"font_size", 17)
	column.add_child(_title)
	for title in PANELS:
		var script: GDScript = PANELS[title][1]
		panels[title] = script.new(viewer)
		panels[title].name = title + " panel"
		panels[title].size_flags_vertical = SIZE_EXPAND_FILL
		column.add_child(panels[title])
		_buttons[title] = Widgets.icon_button(str(PANELS[title][0]), title, _toggle.bind(title))
		_buttons[title].toggle_mode = true
		_buttons[title].custom_minimum_size.y = 34
		rail.add_child(_buttons[title])
	var bar := PanelContainer.new()
	bar.theme_type_variation = &"Bar"
	bar.add_child(rail)
	_frame.custom_minimum_size.x = PANEL_WIDTH
	_frame.add_child(column)
	add_child(bar)
	add_child(_frame)
	viewer.settings.changed.connect(_refresh)
	viewer.together.changed.connect(_refresh)
	viewer.document.selection_changed.connect(_on_selected)
	_refresh()


func open(title: String) -> void:
	_viewer.settings.store("panel", title)


func _toggle(title: String) -> void:
	open("" if panels[title].visible else title)


## The library stays open, since a member is often selected in order to swap a file of it.
func _on_selected() -> void:
	if _viewer.document.selection and not panels.Library.visible:
		open("Cast")


func _refresh() -> void:
	var shown := _viewer.settings.text("panel")
	if _viewer.together.is_guest() and shown in HOSTS_PANELS:
		shown = "Friends"
	_frame.visible = shown in PANELS
	_title.text = shown
	for title in PANELS:
		panels[title].visible = title == shown
		_buttons[title].set_pressed_no_signal(title == shown)
		_buttons[title].disabled = _viewer.together.is_guest() and title in HOSTS_PANELS
