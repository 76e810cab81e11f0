extends Control
## Shows the view, and turns the mouse into selections, drags and moves of the free camera.

const Handles := preload("res://demo/ui/handles.gd")
const Picker := preload("res://demo/show/picker.gd")
const Viewer := preload("res://demo/viewer.gd")
const ZOOM_STEP := 1.1
## A press that moves less than this many pixels is a click.
const CLICK_PIXELS := 4.0
const CHECK_PIXELS := 12

var handles: Handles

var _viewer: Viewer
var _image := TextureRect.new()
var _pressed_at := Vector2.ZERO
var _has_moved := false
var _picked: Picker


func _init(viewer: Viewer) -> void:
	name = "Picture"
	_viewer = viewer
	clip_contents = true
	_image.texture = viewer.view.viewport.get_texture()
	_image.expand_mode = TextureRect.EXPAND_IGNORE_SIZE
	_image.stretch_mode = TextureRect.STRETCH_KEEP_ASPECT_CENTERED
	handles = Handles.new(viewer.document, viewer.view)
	for layer: Control in [_new_checks(), _image, handles]:
		layer.mouse_filter = MOUSE_FILTER_IGNORE
		layer.set_anchors_preset(PRESET_FULL_RECT)
		add_child(layer)
	resized.connect(_fit_view)


func _gui_input(event: InputEvent) -> void:
	if _viewer.recorder.is_busy:
		return
	var button := event as InputEventMouseButton
	var motion := event as InputEventMouseMotion
	var pinch := event as InputEventMagnifyGesture
	var scroll := event as InputEventPanGesture
	if button and button.button_index == MOUSE_BUTTON_LEFT:
		if button.pressed:
			_press(button.position)
		else:
			_release()
	elif button and button.pressed and button.button_index in [MOUSE_BUTTON_WHEEL_UP, MOUSE_BUTTON_WHEEL_DOWN]:
		_zoom(ZOOM_STEP if button.button_index == MOUSE_BUTTON_WHEEL_DOWN else 1 / ZOOM_STEP)
	elif pinch or scroll:
		_zoom(1 / pinch.factor if pinch else pow(ZOOM_STEP, 0.3 * scroll.delta.y))
	elif motion:
		_move(motion)


func _press(pixel: Vector2) -> void:
	get_viewport().gui_release_focus()
	_pressed_at = pixel
	_has_moved = false
	_picked = null
	if not handles.visible:
		return
	var camera := _viewer.view.camera()
	var handle := handles.handle_at(pixel)
	if handle == Handles.Handle.NONE:
		_picked = Picker.new(_viewer.document, camera.project_ray_origin(pixel), camera.project_ray_normal(pixel))
	else:
		handles.grab(handle, pixel)


func _release() -> void:
	handles.release()
	if _picked and not _has_moved:
		_viewer.document.selection = _picked.member
	_picked = null


## A drag moves a member only once it is selected, so that a drag anywhere else always turns the camera.
func _move(motion: InputEventMouseMotion) -> void:
	if not motion.button_mask:
		handles.hover(motion.position)
		return
	if not motion.button_mask & MOUSE_BUTTON_MASK_LEFT:
		_viewer.view.take_over()
		_viewer.view.orbit.pan(motion.relative)
		return
	if not _has_moved and motion.position.distance_to(_pressed_at) < CLICK_PIXELS:
		return
	if not _has_moved and _picked and _picked.member and _picked.member == _viewer.document.selection:
		handles.grab(Handles.Handle.FLOOR, _pressed_at, _picked.point)
	_has_moved = true
	if handles.is_dragging():
		handles.drag(motion.position, motion.is_command_or_control_pressed())
	else:
		_viewer.view.take_over()
		_viewer.view.orbit.orbit(motion.relative)


func _zoom(factor: float) -> void:
	_viewer.view.take_over()
	_viewer.view.orbit.zoom(factor)


func _fit_view() -> void:
	_viewer.view.pixel_ratio = get_window().content_scale_factor
	_viewer.view.shown_size = size


## What shows through a transparent backdrop.
func _new_checks() -> Control:
	var tile := Image.create_empty(2 * CHECK_PIXELS, 2 * CHECK_PIXELS, false, Image.FORMAT_RGB8)
	tile.fill(Color("2a2936"))
	for corner: int in [0, CHECK_PIXELS]:
		tile.fill_rect(Rect2i(corner, corner, CHECK_PIXELS, CHECK_PIXELS), Color("383646"))
	var checks := TextureRect.new()
	checks.texture = ImageTexture.create_from_image(tile)
	checks.stretch_mode = TextureRect.STRETCH_TILE
	return checks
