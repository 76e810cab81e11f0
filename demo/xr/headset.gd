extends Node3D
## The viewer in a headset: its session, its menu and its pointer.

const Library := preload("res://demo/library.gd")
const PointerPanel := preload("res://demo/xr/pointer_panel.gd")
const Rig := preload("res://demo/xr/rig.gd")
const TogetherBar := preload("res://demo/together_bar.gd")
const TransportBar := preload("res://addons/odori/transport_bar.gd")
const Viewer := preload("res://demo/viewer.gd")
const MENU_BUTTONS: Array[StringName] = [&"menu_button", &"by_button"]
## From the eyes.
const MENU_OFFSET := Vector3(0, -0.35, -1.0)
const SEATS: Array[float] = [-2.1, -1.4, -0.7, 0.7, 1.4, 2.1]

var interface: XRInterface

var _pointing: XRController3D
var _was_playing := false
var _has_seat := false

@onready var rig: Rig = $Rig
@onready var panel: PointerPanel = %Panel
@onready var library: Library = %Library
@onready var _viewer: Viewer = get_parent()
@onready var _dance: DanceScene = $"../Dance"
@onready var _beam: MeshInstance3D = %Beam
@onready var _status: Label = %Status
@onready var _passthrough: CheckButton = %Passthrough


func _ready() -> void:
	rig.head.make_current()
	_pointing = rig.hands[1]
	for hand in rig.hands:
		hand.button_pressed.connect(_on_button.bind(hand))
	(%Transport as TransportBar).playable = _dance
	(%Close as Button).pressed.connect(panel.hide)
	library.picked.connect(func(path: String) -> void: _viewer.take([path]))
	library.worn.connect(_viewer.wear)
	(%TogetherBar as TogetherBar).steer(_viewer.together, _viewer.dialogs)
	_viewer.together.sync.left_hand = rig.hands[0].get_node("Wrist")
	_viewer.together.sync.right_hand = rig.hands[1].get_node("Wrist")
	_viewer.together.changed.connect(_on_session_changed)
	_viewer.dialogs.reparent(panel.viewport)
	_viewer.dialogs.has_keyboard = false
	_viewer.dialogs.asked.connect(_show_menu)
	_dance.load_progressed.connect(func(done: float, _item: String) -> void: _status.text = "%d%%" % (100 * done))
	_dance.load_finished.connect(_on_loaded)

	var blend_modes := interface.get_supported_environment_blend_modes()
	_passthrough.visible = XRInterface.XR_ENV_BLEND_MODE_ALPHA_BLEND in blend_modes
	_passthrough.toggled.connect(_show_passthrough)
	# A session stays visible, without focus, while the headset is off or the system's menu is up.
	for leaving: StringName in [&"session_visible", &"session_stopping"]:
		interface.connect(leaving, _on_unfocused)
	interface.connect(&"session_focussed", _on_focused)


func _process(_delta: float) -> void:
	var reach := panel.point(_pointing.global_transform, _pointing.is_button_pressed(&"trigger_click"))
	_beam.visible = panel.visible and _pointing.get_is_active()
	var length := reach if reach > 0 else 0.3
	_beam.global_transform = _pointing.global_transform.translated_local(Vector3.FORWARD * length / 2)
	_beam.scale.z = length


func _on_button(button: StringName, hand: XRController3D) -> void:
	if button == &"trigger_click":
		_pointing = hand
	elif button == &"ax_button":
		(%Transport as TransportBar).toggle()
	elif button in MENU_BUTTONS and panel.visible:
		panel.hide()
	elif button in MENU_BUTTONS:
		_show_menu()


func _show_menu() -> void:
	if not panel.visible:
		var eyes := Transform3D(Basis(Vector3.UP, rig.heading()), rig.head.global_position)
		panel.look_at_from_position(eyes * MENU_OFFSET, eyes.origin, Vector3.UP, true)
		panel.show()
		library.refresh()


func _on_loaded(_error: int) -> void:
	for dancer in _dance.get_dancer_names():
		_dance.get_player(dancer).gaze_mode = VmdPlayer.GAZE_CAMERA
	_status.text = ""
	for problem in _dance.get_problems():
		if problem.severity == "error":
			_status.text = "{path}: {message}".format(problem)
			_show_menu()
			break
	if _passthrough.button_pressed:
		_show_passthrough(true)


func _show_passthrough(is_on: bool) -> void:
	var mode := XRInterface.XR_ENV_BLEND_MODE_ALPHA_BLEND if is_on else XRInterface.XR_ENV_BLEND_MODE_OPAQUE
	interface.environment_blend_mode = mode
	get_viewport().transparent_bg = is_on
	get_world_3d().environment.background_color.a = 0 if is_on else 1
	for background: String in _dance.get_definition().get("BackGrounds", {}):
		if _dance.get_background(background):
			_dance.get_background(background).visible = not is_on


## Guests stand side by side, and not inside the host.
func _on_session_changed() -> void:
	var together := _viewer.together
	if not together.is_active():
		_has_seat = false
	elif not _has_seat:
		_has_seat = true
		together.sync.eye_height = clampf(rig.head.position.y, 0.8, 2.2)
		if together.is_guest():
			rig.position.x += SEATS[multiplayer.get_unique_id() % SEATS.size()]


## Friends are not kept waiting.
func _on_unfocused() -> void:
	if _dance.is_playing() and not _viewer.together.is_active():
		_was_playing = true
		_dance.pause()


func _on_focused() -> void:
	if _was_playing:
		_was_playing = false
		_dance.play()
