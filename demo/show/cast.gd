extends RefCounted
## Edits the dancers, props and stage of a definition. A member is the path of its entry, such as ["Motions", "lead"].
## Positions and turns are in Godot's axes here, and in Unity's in the definition.

const Keys := preload("res://demo/show/keys.gd")
const Looks := preload("res://demo/show/looks.gd")
const DANCERS := ["Motions"]
const BACKGROUNDS := ["BackGrounds"]
const STAND_IN := "res://demo/sample/avatar.vrm"
const SPACING := 1.2
const FORMATIONS: PackedStringArray = ["Line", "V", "Circle", "Rows", "Diagonal"]
const MIRRORED := Vector3(-1, 1, 1)


## Each dancer followed by what it holds, and then the backgrounds.
static func members(definition: Dictionary) -> Array[Array]:
	var found: Array[Array] = []
	for dancer in dancers(definition):
		found.append(dancer)
		found.append_array(_entries(definition, dancer + ["Attachments"]))
	found.append_array(backgrounds(definition))
	return found


static func dancers(definition: Dictionary) -> Array[Array]:
	return _entries(definition, DANCERS)


static func backgrounds(definition: Dictionary) -> Array[Array]:
	return _entries(definition, BACKGROUNDS)


static func is_dancer(member: Array) -> bool:
	return member.size() == 2 and member[0] == "Motions"


static func is_held(member: Array) -> bool:
	return member.size() == 4


## The viewer names its props so. Any other background is a stage.
static func is_stage(member: Array) -> bool:
	return member.size() == 2 and member[0] == "BackGrounds" and not str(member[1]).begins_with("prop")


## The block that has the member's file and placement.
static func model(member: Array) -> Array:
	return member + ["Model"] if is_dancer(member) else member


static func file_of(definition: Dictionary, member: Array) -> String:
	return Keys.text(definition, model(member) + ["ModelFilePath"])


static func position_of(definition: Dictionary, member: Array) -> Vector3:
	return Keys.vector(definition, model(member) + ["Position"]) * MIRRORED


static func move(definition: Dictionary, member: Array, position: Vector3) -> void:
	Keys.put(definition, model(member) + ["Position"], _rounded(position * MIRRORED))


## In degrees.
static func rotation_of(definition: Dictionary, member: Array) -> Vector3:
	return Keys.vector(definition, model(member) + ["EulerAngles"]) * -MIRRORED


static func rotate(definition: Dictionary, member: Array, degrees: Vector3) -> void:
	Keys.put(definition, model(member) + ["EulerAngles"], _rounded(degrees * -MIRRORED))


static func scale_of(definition: Dictionary, member: Array) -> float:
	var scale := Keys.number(definition, model(member) + ["Scale"])
	return scale if scale else 1.0


static func resize(definition: Dictionary, member: Array, scale: float) -> void:
	Keys.put(definition, model(member) + ["Scale"], scale)


## Returns the new member. It dances what the first dancer does, on the nearest free spot.
static func add_dancer(definition: Dictionary, file: String) -> Array:
	var entry := {"Model": {"ModelFilePath": file}, "Animation": {"AnimationFilePath": []}}
	for first: Array in dancers(definition).slice(0, 1):
		entry.Animation = Keys.block(definition, first + ["Animation"]).duplicate(true)
		entry.AnimationInformation = Keys.block(definition, first + ["AnimationInformation"]).duplicate(true)
		Keys.put_all(entry, ["Animation"], {"Mirror": null, "Markers": null})
	return _add_beside(definition, DANCERS, "dancer", entry)


static func add_background(definition: Dictionary, file: String, is_prop: bool) -> Array:
	if is_prop:
		return _add_beside(definition, BACKGROUNDS, "prop", {"ModelFilePath": file})
	var member := _free_name(definition, BACKGROUNDS, "stage")
	Keys.put(definition, member, {"ModelFilePath": file})
	suit_floor(definition)
	return member


## Gives a member another model, without what belonged to the old one.
static func swap(definition: Dictionary, member: Array, file: String) -> void:
	Keys.put_all(definition, model(member), {"ModelFilePath": file, "HiddenMeshes": null})
	Keys.put(definition, member + ["ModelInformation" if is_dancer(member) else "AnimationFilePath"], null)


static func copy(definition: Dictionary, member: Array) -> Array:
	var entry := Keys.block(definition, member).duplicate(true)
	var stem := str(member[-1]).rstrip("0123456789")
	if is_held(member) or is_stage(member):
		var twin := _free_name(definition, member.slice(0, -1), stem)
		Keys.put(definition, twin, entry)
		return twin
	return _add_beside(definition, member.slice(0, -1), stem, entry)


static func remove(definition: Dictionary, member: Array) -> void:
	Keys.put(definition, member, null)
	if is_stage(member):
		suit_floor(definition)


static func suit_floor(definition: Dictionary) -> void:
	var has_stage := backgrounds(definition).any(is_stage)
	Keys.put(definition, ["Look", "Floor"], Looks.suits_floor(Keys.block(definition, ["Look"]), has_stage))


## Puts a prop in a dancer's hand, or on the floor if `dancer` is empty. Returns the prop's new path.
static func hand_over(definition: Dictionary, prop: Array, dancer: Array) -> Array:
	var entry := Keys.block(definition, prop)
	Keys.put(definition, prop, null)
	Keys.put_all(entry, [], {"Position": null, "EulerAngles": null})
	if dancer.is_empty():
		entry.erase("Bone")
		return _add_beside(definition, BACKGROUNDS, "prop", entry)
	entry.get_or_add("Bone", "RightHand")
	var held := _free_name(definition, dancer + ["Attachments"], "prop")
	Keys.put(definition, held, entry)
	return held


## Lines the dancers up about the origin, facing the audience. The first has the middle or the front.
static func arrange(definition: Dictionary, formation: String, spacing: float) -> void:
	var cast := dancers(definition)
	for index in cast.size():
		var spot := _spot(formation, index, cast.size()) * spacing
		move(definition, cast[index], Vector3(spot.x, position_of(definition, cast[index]).y, spot.y))
		rotate(definition, cast[index], Vector3.ZERO)


## In spacings: to the right, and towards the audience.
static func _spot(formation: String, index: int, count: int) -> Vector2:
	var across := _from_middle(index) + (0.0 if count % 2 == 1 else -0.5)
	match formation:
		"V":
			return Vector2(across, -0.7 * floorf(absf(across)))
		"Circle":
			return Vector2.DOWN.rotated(-TAU * index / count) * (0.5 / sin(PI / count) if count > 1 else 0.0)
		"Rows":
			var per_row := ceili(sqrt(count))
			var row := floori(float(index) / per_row)
			return Vector2(_from_middle(index % per_row) + (0.0 if (per_row + row) % 2 == 1 else -0.5), -row)
		"Diagonal":
			return Vector2(0.8 * across, -0.6 * across)
	return Vector2(across, 0)


## 0, 1, -1, 2, -2 and so on.
static func _from_middle(index: int) -> float:
	return ceilf(index / 2.0) * (1 if index % 2 == 1 else -1)


static func _add_beside(definition: Dictionary, parent: Array, stem: String, entry: Dictionary) -> Array:
	var others := (dancers(definition) + backgrounds(definition)).filter(
		func(own: Array) -> bool: return not is_stage(own)
	)
	var member := _free_name(definition, parent, stem)
	Keys.put(definition, member, entry)
	for index in 2 * others.size() + 1:
		var spot := Vector3(_from_middle(index) * SPACING, position_of(definition, member).y, 0)
		var is_near := func(own: Array) -> bool: return position_of(definition, own).distance_to(spot) < 0.7 * SPACING
		if not others.any(is_near):
			move(definition, member, spot)
			break
	return member


static func _free_name(definition: Dictionary, parent: Array, stem: String) -> Array:
	var number := 1
	while Keys.block(definition, parent).has(stem if number == 1 else stem + str(number)):
		number += 1
	return parent + [stem if number == 1 else stem + str(number)]


## An entry with no model shows nothing, and is no member.
static func _entries(definition: Dictionary, parent: Array) -> Array[Array]:
	var found: Array[Array] = []
	for key in Keys.names(definition, parent):
		if file_of(definition, parent + [key]):
			found.append(parent + [key])
	return found


static func _rounded(vector: Vector3) -> Array:
	return [vector.x, vector.y, vector.z].map(func(part: float) -> float: return roundf(part * 1000) / 1000 + 0.0)
