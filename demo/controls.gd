extends CanvasLayer
## The viewer's bars, lists and shortcuts.

const Captions := preload("res://addons/odori/captions/captions.gd")
const Dialogs := preload("res://demo/dialogs.gd")
const Library := preload("res://demo/library.gd")
const Together := preload("res://demo/together.gd")
const TogetherBar := preload("res://demo/together_bar.gd")
const TransportBar := preload("res://addons/odori/transport_bar.gd")
const Viewer := preload("res://demo/viewer.gd")
const SCENES: PackedStringArray = ["*.json,*.zip;Scenes"]
const PARTS: PackedStringArray = [
	(
		"*.vrm,*.pmx,*.pmd,*.x,*.glb,*.gltf,*.vmd,*.vrma,*.bvh,*.vpd,*.fbx,*.mp3,*.ogg,*.wav,*.flac,*.m4a"
		+ ";Avatars, motions, stages and music"
	)
]
const SEEK_SECONDS := 5.0

var _actions: Array[Callable] = []
var _frame_started := 0
var _frame_cost := 0.0

@onready var _viewer: Viewer = get_parent()
@onready var _dance: DanceScene = $"../Dance"
@onready var _bars: Control = %Bars
@onready var _transport: TransportBar = %Transport
@onready var _dancers: OptionButton = %Dancers
@onready var _loop: CheckButton = %Loop
@onready var _camera: CheckButton = %DanceCamera
@onready var _problems: Button = %Problems
@onready var _messages: TextEdit = %Messages
@onready var _loading: Control = %Loading
@onready var _progress: ProgressBar = %Progress
@onready var _cost: Label = %Cost
@onready var _captions: Captions = %Captions


func _ready() -> void:
	_bars.visible = not OS.has_feature("movie")
	_transport.playable = _dance
	_fill_file_menu(%File as MenuButton)
	_fill_view_menu(%View as MenuButton)
	_dancers.item_selected.connect(_choose_dancer)
	_loop.toggled.connect(_dance.set_loop)
	_camera.toggled.connect(func(on: bool) -> void: _viewer.uses_dance_camera = on)
	_problems.toggled.connect(_messages.set_visible)
	(%Speed as SpinBox).value_changed.connect(_dance.set_speed_scale)
	(%Offset as SpinBox).value_changed.connect(func(ms: float) -> void: _dance.audio_offset = ms / 1000)
	(%ShowLibrary as Button).toggled.connect((%Shelf as Control).set_visible)
	(%Library as Library).picked.connect(func(path: String) -> void: _viewer.take([path]))
	(%Library as Library).worn.connect(_viewer.wear)
	(%TogetherBar as TogetherBar).steer($"../Together" as Together, $"../Dialogs" as Dialogs)
	(%Cancel as Button).pressed.connect(_viewer.cancel)
	_dance.load_progressed.connect(_show_progress)
	_dance.load_finished.connect(_show_scene)
	_viewer.saved.connect(_show_message)
	get_tree().process_frame.connect(_start_frame)
	RenderingServer.frame_pre_draw.connect(_measure_frame)


func _start_frame() -> void:
	_frame_started = Time.get_ticks_usec()


func _measure_frame() -> void:
	_frame_cost = lerpf(_frame_cost, (Time.get_ticks_usec() - _frame_started) / 1000.0, 0.05)
	var draws := Performance.get_monitor(Performance.RENDER_TOTAL_DRAW_CALLS_IN_FRAME)
	_cost.text = (
		"%d fps   %.1f ms before drawing   %d draw calls" % [Engine.get_frames_per_second(), _frame_cost, draws]
	)


func _fill_file_menu(menu: MenuButton) -> void:
	var take_one := func(path: String) -> void: _viewer.take([path])
	var open_any := FileDialog.FILE_MODE_OPEN_ANY
	_add(menu, "Open scene or folder...", KEY_MASK_CMD_OR_CTRL | KEY_O, _ask_file.bind(open_any, SCENES, take_one))
	_add(menu, "Open link...", KEY_MASK_CMD_OR_CTRL | KEY_U, _ask_text.bind("Link to a scene or file", false, take_one))
	_add(
		menu,
		"Swap in a file...",
		KEY_MASK_CMD_OR_CTRL | KEY_I,
		_ask_file.bind(FileDialog.FILE_MODE_OPEN_FILE, PARTS, take_one)
	)
	_add(menu, "Add layer...", KEY_MASK_CMD_OR_CTRL | KEY_L, _ask_file.bind(open_any, SCENES, _viewer.add_layer))
	_add(menu, "Remove last layer", KEY_NONE, _viewer.remove_last_layer)
	_add(menu, "Reload", KEY_F5, _dance.load_scene)
	var filters := PackedStringArray(["*.zip;One zip to share", "*.json;Scene file"])
	_add(
		menu, "Save as...", KEY_MASK_CMD_OR_CTRL | KEY_S, _ask_file.bind(FileDialog.FILE_MODE_SAVE_FILE, filters, _save)
	)


func _fill_view_menu(menu: MenuButton) -> void:
	_add(menu, "Play or pause", KEY_SPACE, _transport.toggle)
	_add(menu, "Back 5 s", KEY_LEFT, func() -> void: _dance.seek(_dance.time - SEEK_SECONDS))
	_add(menu, "Forward 5 s", KEY_RIGHT, func() -> void: _dance.seek(_dance.time + SEEK_SECONDS))
	_add(menu, "To the start", KEY_HOME, _dance.seek.bind(0.0))
	_add(menu, "Loop", KEY_L, func() -> void: _loop.button_pressed = not _loop.button_pressed)
	_add(menu, "Dance camera", KEY_C, func() -> void: _camera.button_pressed = not _camera.button_pressed)
	_add(menu, "Frame the dancers", KEY_F, _viewer.frame_dancers)
	_add(menu, "Credits", KEY_I, _captions.restart)
	_add(menu, "Hide or show the bars", KEY_H, func() -> void: _bars.modulate.a = 1 - _bars.modulate.a)


func _add(menu: MenuButton, text: String, key: int, action: Callable) -> void:
	var popup := menu.get_popup()
	if popup.item_count == 0:
		popup.id_pressed.connect(func(id: int) -> void: _actions[id].call())
	popup.add_item(text, _actions.size(), key as Key)
	_actions.append(action)


func _ask_file(mode: FileDialog.FileMode, filters: PackedStringArray, answer: Callable) -> void:
	_viewer.dialogs.ask_file("Save as" if mode == FileDialog.FILE_MODE_SAVE_FILE else "Open", mode, filters, answer)


func _ask_text(question: String, is_secret: bool, answer: Callable) -> void:
	_viewer.dialogs.ask_text(question, is_secret, answer)


func _save(path: String) -> void:
	if path.get_extension().to_lower() == "zip":
		var save := func(password: String) -> void: _viewer.save(path, password)
		_ask_text.call_deferred("A password, or nothing for none", true, save)
	else:
		_viewer.save.call_deferred(path, "")


func _choose_dancer(index: int) -> void:
	_viewer.chosen_dancer = _dancers.get_item_text(index) if index > 0 else ""


func _show_progress(fraction: float, item: String) -> void:
	_loading.show()
	_progress.value = fraction
	_progress.tooltip_text = item


func _show_scene(_error: int) -> void:
	_loading.hide()
	_camera.disabled = _dance.get_camera() == null
	var names := _dance.get_dancer_names()
	_dancers.clear()
	_dancers.add_item("Swap for all dancers")
	for dancer in names:
		_dancers.add_item(dancer)
	_dancers.select(names.find(_viewer.chosen_dancer) + 1)

	var lines := PackedStringArray()
	for problem in _dance.get_problems():
		lines.append("{severity}: {path}: {message}".format(problem))
	_problems.text = "Problems (%d)" % lines.size()
	_messages.text = "\n".join(lines)
	_problems.button_pressed = _messages.text.begins_with("error") or "\nerror" in _messages.text


func _show_message(message: String) -> void:
	_messages.text = message
	_problems.button_pressed = true
