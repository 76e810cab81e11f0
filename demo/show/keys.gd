extends RefCounted
## Reads and writes values in a scene's definition. A path is a list of keys, such as ["Motions", "lead", "Model"].


static func value(root: Dictionary, path: Array, usual: Variant = null) -> Variant:
	var found: Variant = root
	for key: String in path:
		if found is not Dictionary:
			return usual
		var parent: Dictionary = found
		found = parent.get(key)
	return usual if found == null else found


static func block(root: Dictionary, path: Array) -> Dictionary:
	return value(root, path, {})


static func text(root: Dictionary, path: Array) -> String:
	return str(value(root, path, ""))


static func number(root: Dictionary, path: Array, usual := 0.0) -> float:
	return value(root, path, usual)


static func list(root: Dictionary, path: Array) -> Array:
	return value(root, path, [])


static func vector(root: Dictionary, path: Array) -> Vector3:
	var parts: Array = value(root, path, [0, 0, 0])
	var found := Vector3.ZERO
	for axis in 3:
		found[axis] = parts[axis]
	return found


## The names in a block of entries, such as ["Motions"].
static func names(root: Dictionary, path: Array) -> PackedStringArray:
	var found := PackedStringArray(block(root, path).keys())
	found.erase("Options")
	return found


## Adds the blocks that lead to the value. `null` removes it.
static func put(root: Dictionary, path: Array, new_value: Variant) -> void:
	var parent := root
	for key: String in path.slice(0, -1):
		parent = parent.get_or_add(key, {})
	if new_value == null:
		parent.erase(path[-1])
	else:
		parent[path[-1]] = new_value


## Sets several values in one block.
static func put_all(root: Dictionary, path: Array, values: Dictionary) -> void:
	for key: String in values:
		put(root, path + [key], values[key])


## Every string at any depth.
static func texts(root: Variant) -> PackedStringArray:
	var found := PackedStringArray()
	if root is String:
		found.append(str(root))
	elif root is Array:
		for item: Variant in root:
			found.append_array(texts(item))
	elif root is Dictionary:
		for key: Variant in root:
			found.append_array(texts(root[key]))
	return found
