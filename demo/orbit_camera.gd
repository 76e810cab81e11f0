extends Camera3D
## Drag to orbit, drag with the right or middle button to pan, and scroll to zoom.

const RADIANS_PER_PIXEL := 0.006
const ZOOM_STEP := 1.1

var _focus := Vector3(0, 0.8, 0)
var _distance := 4.0
var _yaw := 0.0
var _pitch := -0.1


func _ready() -> void:
	_place()


func _unhandled_input(event: InputEvent) -> void:
	var drag := event as InputEventMouseMotion
	var button := event as InputEventMouseButton
	if drag and drag.button_mask & MOUSE_BUTTON_MASK_LEFT:
		_yaw -= drag.relative.x * RADIANS_PER_PIXEL
		_pitch = clampf(_pitch - drag.relative.y * RADIANS_PER_PIXEL, -1.5, 1.5)
	elif drag and drag.button_mask:
		_focus += basis * Vector3(-drag.relative.x, drag.relative.y, 0) * _distance * 0.001
	elif button and button.pressed and button.button_index == MOUSE_BUTTON_WHEEL_UP:
		_distance = maxf(_distance / ZOOM_STEP, 0.2)
	elif button and button.pressed and button.button_index == MOUSE_BUTTON_WHEEL_DOWN:
		_distance *= ZOOM_STEP
	_place()


## Moves so that every dancer is in view, as posed now.
func frame_dancers(dance: DanceScene) -> void:
	var joints := PackedVector3Array()
	for dancer in dance.get_dancer_names():
		var skeleton := dance.get_player(dancer).get_skeleton()
		for bone in skeleton.get_bone_count() if skeleton else 0:
			joints.append(skeleton.global_transform * skeleton.get_bone_global_pose(bone).origin)
	if joints.is_empty():
		return
	var bounds := AABB(joints[0], Vector3.ZERO)
	for joint in joints:
		bounds = bounds.expand(joint)
	var height := maxf(1.45 * bounds.size.y, 1.15 * bounds.size.x / get_viewport().get_visible_rect().size.aspect())
	_focus = bounds.get_center() + Vector3.UP * 0.05 * bounds.size.y
	_distance = 0.5 * height / tan(deg_to_rad(fov / 2)) + 0.3 * bounds.size.z
	_place()


func _place() -> void:
	rotation = Vector3(_pitch, _yaw, 0)
	position = _focus + basis.z * _distance
