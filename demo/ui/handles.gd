extends Control
## Moves, turns and scales the selected member. The handles are drawn over the picture, so no video has them.

enum Handle { NONE, X, Y, Z, FLOOR, TURN, SCALE }

const Cast := preload("res://demo/show/cast.gd")
const Document := preload("res://demo/show/document.gd")
const View := preload("res://demo/view.gd")
const AXES: Dictionary[Handle, Vector3] = {Handle.X: Vector3.RIGHT, Handle.Y: Vector3.UP, Handle.Z: Vector3.BACK}
const COLORS: Dictionary[Handle, Color] = {
	Handle.X: Color("ff5c66"),
	Handle.Y: Color("6fdc5c"),
	Handle.Z: Color("4fa3ff"),
	Handle.FLOOR: Color.WHITE,
	Handle.TURN: Color("ffd24f"),
	Handle.SCALE: Color("ff7fac"),
}
## In pixels.
const ARM := 80.0
const REACH := 11.0
const DEGREES_PER_PIXEL := 1.0
const RING_POINTS := 48

var _document: Document
var _view: View
var _hovered := Handle.NONE
var _held := Handle.NONE
## As they were when the drag began: the show, the pointer, the member's origin and the point that is held.
var _start := {}
var _start_pixel := Vector2.ZERO
var _start_origin := Vector3.ZERO
var _start_point := Vector3.ZERO


func _init(document: Document, view: View) -> void:
	name = "Handles"
	_document = document
	_view = view
	mouse_filter = MOUSE_FILTER_IGNORE


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	if not _has_handles():
		return
	var origin := pixel_of(Handle.FLOOR)
	for outline: bool in [true, false]:
		var grown := 2.0 if outline else 0.0
		draw_polyline(_ring(), _color(Handle.TURN, outline), 2 + grown, true)
		for handle: Handle in AXES:
			draw_line(origin, pixel_of(handle), _color(handle, outline), 2 + grown, true)
		for handle: Handle in [Handle.X, Handle.Y, Handle.Z, Handle.FLOOR, Handle.TURN]:
			draw_circle(pixel_of(handle), 6 + grown / 2, _color(handle, outline), true, -1, true)
		draw_rect(Rect2(pixel_of(Handle.SCALE), Vector2.ZERO).grow(6 + grown / 2), _color(Handle.SCALE, outline))


func is_dragging() -> bool:
	return _held != Handle.NONE


## Where a handle's knob is. The ring's turns with the member.
func pixel_of(handle: Handle) -> Vector2:
	var camera := _view.camera()
	var origin := _node().global_position
	if handle in AXES:
		return camera.unproject_position(origin + AXES[handle] * _arm_metres())
	if handle == Handle.TURN:
		var turn := deg_to_rad(Cast.rotation_of(_document.definition, _document.selection).y)
		return camera.unproject_position(origin + Vector3(-1, 0, 0).rotated(Vector3.UP, turn) * 0.7 * _arm_metres())
	return camera.unproject_position(origin) + (Vector2(-0.6, -0.6) * ARM if handle == Handle.SCALE else Vector2.ZERO)


func handle_at(pixel: Vector2) -> Handle:
	if not _has_handles():
		return Handle.NONE
	var nearest := Handle.NONE
	for handle: Handle in COLORS:
		var limit := REACH if nearest == Handle.NONE else pixel_of(nearest).distance_to(pixel)
		nearest = handle if pixel_of(handle).distance_to(pixel) < limit else nearest
	var is_on_ring := Array(_ring()).any(func(point: Vector2) -> bool: return point.distance_to(pixel) < 0.6 * REACH)
	return Handle.TURN if nearest == Handle.NONE and is_on_ring else nearest


func hover(pixel: Vector2) -> void:
	_hovered = handle_at(pixel)


## `point` is where on the member it is held, if not at its origin.
func grab(handle: Handle, pixel: Vector2, point: Variant = null) -> void:
	_view.take_over()
	_held = handle
	_start = _document.definition
	_start_pixel = pixel
	_start_origin = _node().global_position
	_start_point = _start_origin if point == null else point


func drag(pixel: Vector2, snaps: bool) -> void:
	var member := _document.selection
	if member not in Cast.members(_start) or _node() == null:
		release()
		return
	var moved := pixel - _start_pixel
	match _held:
		Handle.TURN:
			var degrees := Cast.rotation_of(_start, member)
			degrees.y = wrapf(snappedf(degrees.y + moved.x * DEGREES_PER_PIXEL, 15 if snaps else 1), -180, 180)
			_document.edit(Cast.rotate.bind(member, degrees), "drag")
		Handle.SCALE:
			var factor := Cast.scale_of(_start, member) * pow(2, -(moved.x + moved.y) / (2 * ARM))
			var size_now := clampf(snappedf(factor, 0.1 if snaps else 0.01), 0.01, 100)
			_document.edit(Cast.resize.bind(member, size_now), "drag")
		_:
			var travel := _travel(moved)
			var spot := Cast.position_of(_start, member) + travel
			for axis in 3:
				spot[axis] = snappedf(spot[axis], 0.25 if snaps else 0.01) if travel[axis] else spot[axis]
			_document.edit(Cast.move.bind(member, spot), "drag")


func release() -> void:
	_held = Handle.NONE
	_document.end_gesture()


func _travel(pixels: Vector2) -> Vector3:
	var camera := _view.camera()
	if _held in AXES:
		var step := (
			camera.unproject_position(_start_origin + AXES[_held] * 0.1) - camera.unproject_position(_start_origin)
		)
		return AXES[_held] * 0.1 * pixels.dot(step) / maxf(step.length_squared(), 0.1)
	# The floor is seen nearly edge on, so the pointer's ray would throw a member far away. Sideways it follows the
	# pointer, and up and down the pointer moves it away and nearer at up to twice that pace.
	var metres_per_pixel := _metres_per_pixel(_start_point)
	var right := camera.global_basis.x.slide(Vector3.UP).normalized()
	var depth_gain := 1 / maxf(absf(camera.global_basis.z.y), 0.5)
	return (right * pixels.x + right.cross(Vector3.UP) * pixels.y * depth_gain) * metres_per_pixel


func _node() -> Node3D:
	return _document.node_of(_document.selection)


func _has_handles() -> bool:
	var node := _node()
	if node == null or Cast.is_held(_document.selection) or not visible:
		return false
	return _view.camera().to_local(node.global_position).z < -0.2


func _metres_per_pixel(point: Vector3) -> float:
	var camera := _view.camera()
	return (
		1
		/ maxf(
			camera.unproject_position(point + camera.global_basis.x).distance_to(camera.unproject_position(point)), 1e-3
		)
	)


func _arm_metres() -> float:
	return ARM * _metres_per_pixel(_node().global_position)


func _ring() -> PackedVector2Array:
	var points := PackedVector2Array()
	var radius := Vector3.RIGHT * 0.7 * _arm_metres()
	var origin := _node().global_position
	for index in RING_POINTS + 1:
		points.append(_view.camera().unproject_position(origin + radius.rotated(Vector3.UP, TAU * index / RING_POINTS)))
	return points


func _color(handle: Handle, is_outline: bool) -> Color:
	if is_outline:
		return Color(0, 0, 0, 0.55)
	return COLORS[handle].lightened(0.5) if handle == (_held if is_dragging() else _hovered) else COLORS[handle]
