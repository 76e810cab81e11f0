@tool
extends RefCounted
## Builds small motions. Values are in Godot's axes and MMD's units.

var _bones = []
var _morphs = []
var _cameras = []
var _lights = []
var _shown = []


func bone(name, frame, offset = Vector3.ZERO, turn = Quaternion.IDENTITY):
	_bones.append(
		_name(name) + _int(frame) + _floats([offset.x, offset.y, -offset.z, -turn.x, -turn.y, turn.z, turn.w])
	)
	_bones[-1].resize(111)
	return self


func morph(name, frame, weight):
	_morphs.append(_name(name) + _int(frame) + _floats([weight]))
	return self


## In MMD's own axes.
func camera(frame, target, distance, euler = Vector3.ZERO, fov = 30, orthographic = false):
	var key = _int(frame) + _floats([distance, target.x, target.y, target.z, euler.x, euler.y, euler.z])
	key.resize(56)
	_cameras.append(key + _int(fov) + PackedByteArray([int(orthographic)]))
	return self


## In MMD's own axes.
func light(frame, color, direction):
	_lights.append(_int(frame) + _floats([color.r, color.g, color.b, direction.x, direction.y, direction.z]))
	return self


func show(frame, is_shown):
	_shown.append(_int(frame) + PackedByteArray([int(is_shown)]) + _int(0))
	return self


func bytes():
	var file = "Vocaloid Motion Data 0002".to_utf8_buffer()
	file.resize(50)
	for section in [_bones, _morphs, _cameras, _lights, [], _shown]:
		file += _int(section.size())
		for key in section:
			file += key
	return file


func motion():
	return DanceMotion.load_from_buffer(bytes())


func _name(name):
	var field = name.to_utf8_buffer()
	field.resize(15)
	return field


func _int(value):
	return PackedInt32Array([value]).to_byte_array()


func _floats(values):
	return PackedFloat32Array(values).to_byte_array()
