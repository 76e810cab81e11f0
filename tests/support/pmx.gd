@tool
extends RefCounted
## Builds a small PMX with one bone, out of surfaces that each have a material. Values are in Godot's axes and metres.

const UNIT = 0.08
const PLAIN = {
	"diffuse": Color.WHITE,
	"specular": Color(0, 0, 0, 5),
	"ambient": Color(0.4, 0.4, 0.4),
	"flags": 0x0C,
	"edge_color": Color.BLACK,
	"edge_size": 1.0,
	"texture": "",
	"sphere": "",
	"sphere_mode": 0,
	"toon": -1,
}

var _vertices = []
var _indices = []
var _textures = []
var _materials = []
var _morphs = []


## `material` has the keys of PLAIN that differ. `toon` is the number of a shared ramp, from 0.
func surface(mesh, material = {}, position = Vector3.ZERO):
	var arrays = mesh.surface_get_arrays(0)
	for index in arrays[Mesh.ARRAY_INDEX]:
		_indices.append(_ints([_vertices.size() + index]))
	for index in arrays[Mesh.ARRAY_VERTEX].size():
		var uv = arrays[Mesh.ARRAY_TEX_UV][index]
		var geometry = _point((arrays[Mesh.ARRAY_VERTEX][index] + position) / UNIT) + _point(arrays[Mesh.ARRAY_NORMAL][index])
		_vertices.append(geometry + _floats([uv.x, uv.y]) + PackedByteArray([0]) + _ints([0]) + _floats([1]))

	var own = material.merged(PLAIN)
	var record = _names("m%d" % _materials.size()) + _color(own.diffuse) + _color(own.specular)
	record += _color(own.ambient).slice(0, 12) + PackedByteArray([own.flags])
	record += _color(own.edge_color) + _floats([own.edge_size]) + _ints([_texture(own.texture), _texture(own.sphere)])
	record += PackedByteArray([own.sphere_mode, int(own.toon >= 0)])
	record += PackedByteArray([own.toon]) if own.toon >= 0 else _ints([-1])
	_materials.append(record + _ints([0, arrays[Mesh.ARRAY_INDEX].size()]))
	return self


## Moves every vertex so far.
func vertex_morph(name, offset):
	return _morph(name, 1, range(_vertices.size()).map(func(index): return _ints([index]) + _point(offset / UNIT)))


func uv_morph(name, offset):
	var change = _floats([offset.x, offset.y, 0, 0])
	return _morph(name, 3, range(_vertices.size()).map(func(index): return _ints([index]) + change))


## Multiplies a material's alpha and its texture.
func material_morph(name, material, alpha, tint = Color.WHITE):
	var colors = _floats([1, 1, 1, alpha]) + _floats([1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1])
	var tints = _color(tint) + _color(Color.WHITE) + _color(Color.WHITE)
	return _morph(name, 8, [_ints([material]) + PackedByteArray([0]) + colors + tints])


func bytes():
	var file = "PMX ".to_ascii_buffer() + _floats([2]) + PackedByteArray([8, 1, 0, 4, 4, 4, 4, 4, 4]) + _ints([0, 0, 0, 0])
	var bone = _names("bone") + _floats([0, 0, 0]) + _ints([-1, 0]) + PackedByteArray([1, 0]) + _ints([-1])
	for section in [_vertices, _indices, _textures.map(_text), _materials, [bone], _morphs, [], [], []]:
		file += _list(section)
	return file


func _morph(name, kind, offsets):
	_morphs.append(_names(name) + PackedByteArray([4, kind]) + _list(offsets))
	return self


func _texture(path):
	if path:
		_textures.append(path)
	return _textures.size() - 1 if path else -1


func _list(records):
	var joined = _ints([records.size()])
	for record in records:
		joined.append_array(record)
	return joined


func _names(name):
	return _text(name) + _text("")


func _text(text):
	return _ints([text.to_utf8_buffer().size()]) + text.to_utf8_buffer()


func _point(point):
	return _floats([point.x, point.y, -point.z])


func _color(color):
	return _floats([color.r, color.g, color.b, color.a])


func _ints(values):
	return PackedInt32Array(values).to_byte_array()


func _floats(values):
	return PackedFloat32Array(values).to_byte_array()
