extends Control
## The viewer on a desktop: the picture, with menus above it, panels beside it and the timeline below.

const Captions := preload("res://addons/odori/captions/captions.gd")
const Cast := preload("res://demo/show/cast.gd")
const Commands := preload("res://demo/ui/commands.gd")
const ExportPanel := preload("res://demo/ui/panels/export_panel.gd")
const Notices := preload("res://demo/ui/notices.gd")
const Picture := preload("res://demo/ui/picture.gd")
const SideBar := preload("res://demo/ui/side_bar.gd")
const Timeline := preload("res://demo/ui/timeline.gd")
const TopBar := preload("res://demo/ui/top_bar.gd")
const Viewer := preload("res://demo/viewer.gd")
const Widgets := preload("res://demo/ui/widgets.gd")
## The least room that the controls need. A smaller window draws them smaller.
const SMALLEST := Vector2(640, 480)

var picture: Picture
var side_bar: SideBar
var shows_controls := true:
	set(value):
		shows_controls = value
		_refresh()

var _viewer: Viewer
var _notices: Notices
var _bars: Array[Control] = []
var _captions: Captions = preload("res://addons/odori/captions/captions.tscn").instantiate()
var _captions_holder := Control.new()
## The show whose credits are due. An edit hides them, since they lie over the dancers.
var _credited := {}
var _room := ColorRect.new()
var _welcome := PanelContainer.new()


func _enter_tree() -> void:
	_viewer = get_parent()


func _ready() -> void:
	name = "Window"
	theme = preload("res://demo/ui/theme.tres")
	set_anchors_and_offsets_preset(PRESET_FULL_RECT)
	var commands := Commands.new(_viewer)
	add_child(commands)
	_lay_out(commands)
	_add_overlays()
	_add_commands(commands)
	_restore_size()
	for source: Signal in [_viewer.document.changed, _viewer.settings.changed, _viewer.together.changed]:
		source.connect(_refresh)
	_viewer.recorder.busy_changed.connect(_refresh)
	_viewer.document.selection_changed.connect(_refresh)
	_viewer.document.opened.connect(_on_opened)
	get_window().size_changed.connect(_fit_scale)
	get_tree().auto_accept_quit = false
	_refresh()


## The credits shrink to fit a narrow picture.
func _process(_delta: float) -> void:
	_captions.pivot_offset = Vector2(0, _captions.size.y)
	_captions.scale = Vector2.ONE * minf(1, (_room.size.x - 2 * _captions.position.x) / maxf(_captions.size.x, 1))


func _exit_tree() -> void:
	get_tree().auto_accept_quit = true
	get_window().content_scale_factor = 1


func _notification(what: int) -> void:
	if what == NOTIFICATION_WM_CLOSE_REQUEST:
		_quit()


func _lay_out(commands: Commands) -> void:
	picture = Picture.new(_viewer)
	side_bar = SideBar.new(_viewer)
	_room.color = theme.get_color(&"field", &"Odori")
	_room.add_child(picture)
	_room.resized.connect(_place_picture)
	var middle := Widgets.row([side_bar, Widgets.wide(_room)])
	middle.size_flags_vertical = SIZE_EXPAND_FILL
	var column := VBoxContainer.new()
	_bars = [_in_bar(TopBar.new(_viewer, commands)), side_bar, _in_bar(Timeline.new(_viewer.transport))]
	for row: Control in [_bars[0], middle, _bars[2]]:
		column.add_child(row)
	for box: Control in [middle, column]:
		box.add_theme_constant_override(&"separation", 0)
	column.set_anchors_preset(PRESET_FULL_RECT)
	add_child(column)


func _in_bar(control: Control) -> Control:
	var bar := PanelContainer.new()
	bar.theme_type_variation = &"Bar"
	bar.add_child(control)
	return bar


func _add_overlays() -> void:
	_captions.scene = _viewer.dance
	_captions.lines_per_page = 4
	_captions.get_node(^"Text").set(&"theme_override_font_sizes/font_size", 13)
	_captions_holder.add_child(_captions)
	var text := Widgets.hint("Drop an avatar, a dance and its music here, or pick them from the library.")
	text.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	text.theme_type_variation = &""
	text.custom_minimum_size.x = 240
	_welcome.theme_type_variation = &"Notice"
	_welcome.mouse_filter = MOUSE_FILTER_IGNORE
	_welcome.add_child(text)
	var centre := CenterContainer.new()
	centre.add_child(_welcome)
	_notices = Notices.new(_viewer)
	for layer: Control in [_captions_holder, centre, _notices]:
		layer.mouse_filter = MOUSE_FILTER_IGNORE
		_room.add_child(layer)
		layer.set_anchors_and_offsets_preset(PRESET_FULL_RECT, PRESET_MODE_MINSIZE, 8 if layer == _notices else 0)


func _add_commands(commands: Commands) -> void:
	var export: ExportPanel = side_bar.panels.Export
	commands.add_with_control("File", "Export a video…", KEY_E, side_bar.open.bind("Export"))
	commands.add("File", "Save a screenshot…", KEY_F12, export.save_screenshot)
	commands.menus.File.get_popup().add_separator()
	commands.add_with_control("File", "Quit", KEY_Q, _quit)
	commands.add("View", "Show the credits", KEY_I, _show_credits)
	commands.add("View", "Hide or show the controls", KEY_H, _toggle_controls)
	commands.add("View", "Full screen", KEY_F11, _toggle_full_screen)
	commands.add("View", "Restart in a headset", KEY_NONE, _quit.bind(true))


func _refresh() -> void:
	var is_plain := not shows_controls or _viewer.recorder.is_busy or OS.has_feature("movie")
	for bar in _bars:
		bar.visible = shows_controls and not OS.has_feature("movie")
	_notices.visible = not OS.has_feature("movie")
	picture.handles.visible = not is_plain and not _viewer.together.is_guest()
	_captions_holder.visible = (
		not is_plain and _credited == _viewer.document.definition and not _viewer.document.selection
	)
	var is_empty := Cast.members(_viewer.document.definition).is_empty() and not _viewer.together.is_guest()
	_welcome.visible = is_empty and not is_plain
	_fit_scale()
	_place_picture()


## While the Export panel is open, the picture has the video's shape.
func _place_picture() -> void:
	var export: ExportPanel = side_bar.panels.Export
	var shape := Vector2(export.film_size().maxi(1)) if export.is_visible_in_tree() else _room.size.maxf(1)
	picture.size = (shape * minf(_room.size.x / shape.x, _room.size.y / shape.y)).round()
	picture.position = ((_room.size - picture.size) / 2).floor()


func _fit_scale() -> void:
	var room := Vector2(get_window().size) / SMALLEST
	var wanted := _viewer.settings.number("interface_scale") * DisplayServer.screen_get_scale()
	var factor := maxf(0.25, minf(wanted, minf(room.x, room.y)))
	if not is_equal_approx(get_window().content_scale_factor, factor):
		get_window().content_scale_factor = factor


func _restore_size() -> void:
	var last := Vector2(_viewer.settings.number("window_width"), _viewer.settings.number("window_height"))
	var usual := Vector2i.ZERO
	usual.x = ProjectSettings.get_setting("display/window/size/viewport_width")
	usual.y = ProjectSettings.get_setting("display/window/size/viewport_height")
	# Any other size was asked for on the command line.
	if last.x >= SMALLEST.x and get_window().size == usual and not OS.has_feature("movie"):
		get_window().size = Vector2i(last).min(DisplayServer.screen_get_usable_rect().size)
		get_window().move_to_center()


func _on_opened() -> void:
	_credited = _viewer.document.definition if _viewer.settings.flag("shows_credits") else {}


func _show_credits() -> void:
	_credited = _viewer.document.definition
	_viewer.document.selection = []
	_captions.restart()
	_refresh()


func _toggle_controls() -> void:
	shows_controls = not shows_controls
	if not shows_controls:
		_notices.tell(tr("Press H to show the controls again."))


func _toggle_full_screen() -> void:
	var window := get_window()
	window.mode = Window.MODE_WINDOWED if window.mode == Window.MODE_FULLSCREEN else Window.MODE_FULLSCREEN


## OpenXR can only be started with the engine, and logs errors wherever there is no headset.
func _quit(restarts_in_headset := false) -> void:
	var has_work := _viewer.document.has_unsaved_work() or _viewer.recorder.is_busy
	if has_work and not await _viewer.dialogs.confirm("What you have not saved will be lost.", "Quit"):
		return
	_viewer.recorder.cancel()
	while _viewer.recorder.is_busy:
		await _viewer.recorder.busy_changed
	if get_window().mode == Window.MODE_WINDOWED:
		_viewer.settings.store("window_width", get_window().size.x)
		_viewer.settings.store("window_height", get_window().size.y)
	if restarts_in_headset:
		var arguments := PackedStringArray(["--xr-mode", "on"])
		if not OS.has_feature("template"):
			arguments.append_array(["--path", ProjectSettings.globalize_path("res://")])
		if _viewer.document.source.file:
			arguments.append_array(["--", _viewer.document.source.file])
		OS.set_restart_on_exit(true, arguments)
	get_tree().quit()
