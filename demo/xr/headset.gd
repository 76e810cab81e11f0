extends Node3D
## The viewer in a headset: its session, its menu, its pointer and its scale.

const Captions := preload("res://addons/odori/captions/captions.gd")
const Governor := preload("res://demo/xr/governor.gd")
const Grabber := preload("res://demo/xr/grabber.gd")
const Keys := preload("res://demo/show/keys.gd")
const Menu := preload("res://demo/xr/menu.gd")
const PointerPanel := preload("res://demo/xr/pointer_panel.gd")
const Rig := preload("res://demo/xr/rig.gd")
const Viewer := preload("res://demo/viewer.gd")
const MENU_BUTTONS: Array[StringName] = [&"menu_button", &"by_button"]
## From the eyes.
const MENU_OFFSET := Vector3(0, -0.35, -1.0)
const SEATS: Array[float] = [-2.1, -1.4, -0.7, 0.7, 1.4, 2.1]
## A Quest's, for a runtime that does not tell its own.
const USUAL_REFRESH_RATE := 72.0

var interface: XRInterface
var governor := Governor.new()
var menu: Menu
var shows_menu: bool:
	get:
		return panel != null and panel.visible

var _pointing: XRController3D
var _grabber: Grabber
var _has_focus := true
var _was_playing := false
var _has_seat := false

@onready var rig: Rig = $Rig
@onready var panel: PointerPanel = %Panel
@onready var _viewer: Viewer = get_parent()
@onready var _dance: DanceScene = _viewer.dance
@onready var _beam: MeshInstance3D = %Beam


func _ready() -> void:
	rig.head.make_current()
	_pointing = rig.hands[1]
	for hand in rig.hands:
		hand.button_pressed.connect(_on_button.bind(hand))
		hand.button_released.connect(_on_release.bind(hand))
	_add_menu()
	_add_governor()
	($Captions/Panel/Captions as Captions).scene = _dance
	_viewer.together.sync.left_hand = rig.hands[0].get_node("Wrist")
	_viewer.together.sync.right_hand = rig.hands[1].get_node("Wrist")
	_viewer.together.changed.connect(_on_session_changed)
	_dance.load_finished.connect(_on_loaded.unbind(1))
	# A session stays visible, without focus, while the headset is off or the system's menu is up.
	for leaving: StringName in [&"session_visible", &"session_stopping"]:
		interface.connect(leaving, _on_unfocused)
	interface.connect(&"session_focussed", _on_focused)


func _process(_delta: float) -> void:
	var reach := panel.point(_pointing.global_transform, _pointing.is_button_pressed(&"trigger_click"))
	if _grabber:
		_grabber.follow()
		reach = _grabber.reach
	_beam.visible = (panel.visible or _pointing.get_float(&"grip") > 0.05) and _pointing.get_is_active()
	var length := reach if reach > 0 else 2.5 * rig.world_scale
	_beam.global_transform = _pointing.global_transform.translated_local(Vector3.FORWARD * length / 2)
	_beam.scale = Vector3(rig.world_scale, rig.world_scale, length)


func _add_menu() -> void:
	_viewer.dialogs.reparent(panel.viewport)
	_viewer.dialogs.has_keyboard = false
	_viewer.dialogs.asked.connect(_show_menu)
	menu = Menu.new(_viewer)
	panel.viewport.add_child(menu)
	menu.closed.connect(panel.hide)
	menu.table_top.toggled.connect(_show_table_top)
	var blend_modes := interface.get_supported_environment_blend_modes()
	menu.passthrough.visible = XRInterface.XR_ENV_BLEND_MODE_ALPHA_BLEND in blend_modes
	menu.passthrough.toggled.connect(_show_passthrough)


func _add_governor() -> void:
	governor.dance = _dance
	governor.sync = _viewer.together.sync
	governor.sync.visitor_appeared.connect(governor.apply.unbind(2))
	governor.refresh_rate = _refresh_rate
	governor.is_excused = func() -> bool: return _viewer.is_loading() or not _has_focus
	governor.noticed.connect(_viewer.noticed.emit)
	add_child(governor)


func _refresh_rate() -> float:
	var open_xr := interface as OpenXRInterface
	return open_xr.display_refresh_rate if open_xr and open_xr.display_refresh_rate > 0 else USUAL_REFRESH_RATE


func _on_button(button: StringName, hand: XRController3D) -> void:
	if button == &"trigger_click":
		_pointing = hand
		_viewer.document.end_gesture()
	elif button == &"grip_click":
		_grab(hand)
	elif button == &"ax_button":
		_viewer.transport.toggle()
	elif button in MENU_BUTTONS and panel.visible:
		panel.hide()
	elif button in MENU_BUTTONS:
		_show_menu()


func _on_release(button: StringName, hand: XRController3D) -> void:
	if button == &"grip_click" and _grabber and _grabber.hand == hand:
		_grabber = null


func _grab(hand: XRController3D) -> void:
	var grabber := Grabber.new(_viewer.document, hand)
	_pointing = hand
	_viewer.document.end_gesture()
	_grabber = grabber if grabber.member and _viewer.may_edit() else null


func _show_menu() -> void:
	if not panel.visible:
		var eyes := Transform3D(Basis(Vector3.UP, rig.heading()), rig.head.global_position)
		panel.look_at_from_position(eyes * (MENU_OFFSET * rig.world_scale), eyes.origin, Vector3.UP, true)
		panel.scale = Vector3.ONE * rig.world_scale
		panel.show()


## The menu keeps its place in the room.
func _show_table_top(is_on: bool) -> void:
	var in_room := panel.position / rig.world_scale
	rig.set_table_top(is_on)
	panel.position = in_room * rig.world_scale
	panel.scale = Vector3.ONE * rig.world_scale
	($Captions as Node3D).visible = not is_on
	_show_scenery()


func _on_loaded() -> void:
	for dancer in _dance.get_dancer_names():
		_dance.get_player(dancer).gaze_mode = VmdPlayer.GAZE_CAMERA
	governor.apply()
	_show_scenery()


func _show_passthrough(is_on: bool) -> void:
	var mode := XRInterface.XR_ENV_BLEND_MODE_ALPHA_BLEND if is_on else XRInterface.XR_ENV_BLEND_MODE_OPAQUE
	interface.environment_blend_mode = mode
	get_viewport().transparent_bg = is_on
	_show_scenery()


## The room takes the place of the sky and the floor, and of the stage unless that stands on a table.
func _show_scenery() -> void:
	var shows_room := menu.passthrough.button_pressed
	var definition := _dance.get_definition()
	for background in Keys.names(definition, ["BackGrounds"]):
		if _dance.get_background(background):
			_dance.get_background(background).visible = not shows_room or menu.table_top.button_pressed
	var environment := get_world_3d().environment
	rig.head.environment = environment.duplicate() if shows_room and environment else null
	if rig.head.environment:
		rig.head.environment.background_mode = Environment.BG_COLOR
		rig.head.environment.background_color = Color(0, 0, 0, 0)
		rig.head.environment.glow_enabled = false
	if _dance.get_floor():
		_dance.get_floor().visible = Keys.value(definition, ["Look", "Floor"], false) and not shows_room


## Guests stand side by side, and not inside the host.
func _on_session_changed() -> void:
	var together := _viewer.together
	if not together.is_active():
		_has_seat = false
	elif not _has_seat:
		_has_seat = true
		together.sync.eye_height = clampf(rig.head.position.y / rig.world_scale, 0.8, 2.2)
		if together.is_guest():
			rig.position.x += SEATS[multiplayer.get_unique_id() % SEATS.size()]


## Friends are not kept waiting.
func _on_unfocused() -> void:
	_has_focus = false
	if _dance.is_playing() and not _viewer.together.is_active():
		_was_playing = true
		_dance.pause()


func _on_focused() -> void:
	_has_focus = true
	if _was_playing:
		_was_playing = false
		_dance.play()
