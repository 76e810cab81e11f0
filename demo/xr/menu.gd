extends PanelContainer
## The headset's menu: the desktop's own panels as tabs, over the timeline.

signal closed

const Icons := preload("res://demo/ui/icons.gd")
const Notices := preload("res://demo/ui/notices.gd")
const SideBar := preload("res://demo/ui/side_bar.gd")
const Timeline := preload("res://demo/ui/timeline.gd")
const Viewer := preload("res://demo/viewer.gd")
const Widgets := preload("res://demo/ui/widgets.gd")
const TABS: PackedStringArray = ["Library", "Playlists", "Look", "Friends", "Settings"]

var tabs := TabContainer.new()
var table_top := CheckButton.new()
var passthrough := CheckButton.new()

var _viewer: Viewer
var _undo: Button


func _init(viewer: Viewer) -> void:
	name = "Menu"
	_viewer = viewer
	theme = preload("res://demo/ui/theme.tres")
	theme_type_variation = &"Bar"
	set_anchors_preset(PRESET_FULL_RECT)
	tabs.size_flags_vertical = SIZE_EXPAND_FILL
	for title in TABS:
		var script: GDScript = SideBar.PANELS[title][1]
		var panel: Control = script.new(viewer)
		panel.name = title
		tabs.add_child(panel)
	table_top.text = "Table top"
	passthrough.text = "Passthrough"
	for toggle: CheckButton in [table_top, passthrough]:
		toggle.focus_mode = FOCUS_ACCESSIBILITY
	_undo = Widgets.icon_button("undo", "Undo", viewer.document.undo)
	var hint := Widgets.label("Grip a dancer to move it.", &"Hint")
	hint.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	hint.clip_text = true
	var close := Widgets.button("Close (B or Y)", closed.emit)
	var rows := VBoxContainer.new()
	for row: Control in [tabs, Notices.new(viewer), Timeline.new(viewer.transport)]:
		rows.add_child(row)
	rows.add_child(Widgets.row([table_top, passthrough, Widgets.wide(hint), _undo, close]))
	add_child(rows)
	viewer.together.changed.connect(_refresh)
	viewer.document.changed.connect(_refresh)


func _ready() -> void:
	for index in TABS.size():
		tabs.set_tab_icon(index, Icons.of(str(SideBar.PANELS[TABS[index]][0])))
	_refresh()


func _refresh() -> void:
	var is_guest := _viewer.together.is_guest()
	_undo.disabled = is_guest or not _viewer.document.can_undo()
	if is_guest and TABS[tabs.current_tab] in SideBar.HOSTS_PANELS:
		tabs.current_tab = TABS.find("Friends")
	for index in TABS.size():
		tabs.set_tab_disabled(index, is_guest and TABS[index] in SideBar.HOSTS_PANELS)
