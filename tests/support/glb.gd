extends RefCounted
## Edits a GLB, to make odd models out of the generated ones.

var json
var binary


func _init(path):
	var file = FileAccess.get_file_as_bytes(path)
	var end = 20 + file.decode_u32(12)
	json = JSON.parse_string(file.slice(20, end).get_string_from_utf8())
	binary = file.slice(end + 8)


func bytes():
	json.buffers[0].byteLength = binary.size()
	var text = JSON.stringify(json, "", false, true).to_utf8_buffer()
	while text.size() % 4:
		text.append(32)
	var size = 28 + text.size() + binary.size()
	var head = PackedInt32Array([0x46546C67, 2, size, text.size(), 0x4E4F534A]).to_byte_array()
	return head + text + PackedInt32Array([binary.size(), 0x4E4942]).to_byte_array() + binary


func is_v0():
	return "VRM" in json.extensions


## Adds to one of the top-level lists, and returns the index.
func push(list, item):
	json.get_or_add(list, []).append(item)
	return json[list].size() - 1


func view(data):
	var index = push("bufferViews", {"buffer": 0, "byteOffset": binary.size(), "byteLength": data.size()})
	binary += data
	binary.resize(snappedi(binary.size() + 2, 4))
	return index


## Takes a packed array of vectors or of indices.
func accessor(values):
	var type = {TYPE_PACKED_VECTOR3_ARRAY: "VEC3", TYPE_PACKED_VECTOR2_ARRAY: "VEC2"}.get(typeof(values), "SCALAR")
	var entry = {"bufferView": view(values.to_byte_array()), "type": type, "count": values.size()}
	return push("accessors", entry.merged({"componentType": 5125 if type == "SCALAR" else 5126}))


## A row of colours, each of which fills a square of `side` texels.
func texture(colors, sampler = {}, side = 16):
	var image = Image.create_empty(side * colors.size(), side, false, Image.FORMAT_RGBA8)
	for index in colors.size():
		image.fill_rect(Rect2i(side * index, 0, side, side), colors[index])
	var source = push("images", {"bufferView": view(image.save_png_to_buffer()), "mimeType": "image/png"})
	return push("textures", {"source": source, "sampler": push("samplers", sampler)})


## A mesh of one of Godot's primitives, which faces the way that the avatar does.
func mesh(primitive, material):
	var arrays = primitive.get_mesh_arrays()
	var facing = Transform3D.IDENTITY.rotated(Vector3.UP, PI if is_v0() else 0.0)
	# glTF winds its triangles the other way.
	arrays[Mesh.ARRAY_INDEX].reverse()
	var attributes = {
		"POSITION": accessor(facing * arrays[Mesh.ARRAY_VERTEX]),
		"NORMAL": accessor(facing * arrays[Mesh.ARRAY_NORMAL]),
		"TEXCOORD_0": accessor(arrays[Mesh.ARRAY_TEX_UV]),
	}
	var surface = {"attributes": attributes, "indices": accessor(arrays[Mesh.ARRAY_INDEX]), "material": material}
	return push("meshes", {"primitives": [surface]})


## `parent` is an index, or null for a root.
func node(parent, properties):
	var index = push("nodes", properties)
	(json.scenes[0].nodes if parent == null else json.nodes[parent].get_or_add("children", [])).append(index)
	return index


func named(node_name):
	var index = json.nodes.find_custom(func(entry): return entry.get("name") == node_name)
	assert(index >= 0, "there is no node named " + node_name)
	return index


func bone(role):
	if is_v0():
		return int(json.extensions.VRM.humanoid.humanBones.filter(func(entry): return entry.bone == role)[0].node)
	return int(json.extensions.VRMC_vrm.humanoid.humanBones[role].node)


func parent_of(index):
	return json.nodes.find_custom(func(entry): return entry.get("children", []).any(func(child): return child == index))
