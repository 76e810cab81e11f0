extends RefCounted
## Puts several files into a show together, with the same result in whatever order they came.

const Cast := preload("res://demo/show/cast.gd")
const Drop := preload("res://demo/show/drop.gd")
const Keys := preload("res://demo/show/keys.gd")
const Part := preload("res://demo/show/part.gd")
const SAMPLE_FOLDER := "res://demo/sample/"
## Dances that differ in length by less than this many seconds are the parts of one group dance.
const GROUP_SECONDS := 1.0

var definition: Dictionary
## The files that the show had no place for, such as a second song.
var left_over := PackedStringArray()

var _parts: Array[Part]
## The member that the files are for, or an empty path.
var _target: Array
var _only_adds: bool


func _init(scene: Dictionary, drop: Drop) -> void:
	definition = scene.duplicate(true)
	_parts = drop.parts.duplicate()
	_parts.sort_custom(func(a: Part, b: Part) -> bool: return a.path.naturalnocasecmp_to(b.path) < 0)
	_target = drop.target if drop.target in Cast.members(definition) and not drop.scenes else []
	_only_adds = drop.kind == "avatars"
	_add_avatars()
	_add_backgrounds()
	_add_dances()
	_add_faces()
	_add_camera_and_music()


func _of_kind(kind: String) -> Array[Part]:
	return _parts.filter(func(part: Part) -> bool: return part.kind == kind)


func _only(kind: String) -> Part:
	var parts := _of_kind(kind)
	for other: Part in parts.slice(1):
		left_over.append(other.path)
	return parts[0] if parts else null


## An avatar swaps with the selected dancer, or else joins the cast. Sample avatars only stand in until then.
func _add_avatars() -> void:
	var avatars := _of_kind("avatars")
	var places := Cast.dancers(definition)
	var is_stand_in := func(dancer: Array) -> bool: return Cast.file_of(definition, dancer).begins_with(SAMPLE_FOLDER)
	if Cast.is_dancer(_target):
		places = [_target]
	elif _only_adds or not places.all(is_stand_in):
		places = []
	for index in avatars.size():
		var dancer := places[index] if index < places.size() else Cast.add_dancer(definition, avatars[index].path)
		Cast.swap(definition, dancer, avatars[index].path)
		Keys.put(definition, dancer + ["ModelInformation"], avatars[index].credit())
	for dancer: Array in places.slice(avatars.size()) if avatars else []:
		Cast.remove(definition, dancer)


## A stage takes the place of the old one. A prop is added, unless a prop is selected.
func _add_backgrounds() -> void:
	var stages := _of_kind("stages")
	var props := _of_kind("props")
	var old_stages := Cast.backgrounds(definition).filter(Cast.is_stage)
	if props and _target and not Cast.is_dancer(_target) and not Cast.is_stage(_target):
		Cast.swap(definition, _target, props[0].path)
		props.remove_at(0)
	if stages and Cast.is_stage(_target):
		Cast.swap(definition, _target, stages[0].path)
		stages.remove_at(0)
	elif stages:
		# In a scene that was written by hand, the other backgrounds may be furniture.
		var named := old_stages.filter(func(old: Array) -> bool: return str(old[1]).begins_with("stage"))
		for old: Array in named if named else old_stages.slice(0, 1):
			Cast.remove(definition, old)
	for part: Part in stages + props:
		Cast.add_background(definition, part.path, part.kind == "props")


func _add_dances() -> void:
	var dances := _of_kind("dances")
	dances.append_array(_of_kind("poses"))
	if dances.is_empty():
		return
	var before := _danced(1)
	var dancers := _dancers_to_change(dances.size())
	for index in maxi(dances.size(), dancers.size()):
		var part: Part = dances[index % dances.size()]
		if index >= dancers.size() and absf(dances[0].length - part.length) >= GROUP_SECONDS:
			left_over.append(part.path)
			continue
		var dancer := dancers[index] if index < dancers.size() else Cast.copy(definition, dancers[0])
		var replaced := {"FaceMotionFilePath": null, "FrameRate": null, "DelayTime": null, "Markers": null}
		Keys.put_all(definition, dancer + ["Animation"], replaced.merged({"AnimationFilePath": [part.path]}))
		Keys.put(definition, dancer + ["AnimationInformation"], part.credit())
	# A camera is made for the first dancer's dance.
	if before and not Array(before).any(_danced(Cast.dancers(definition).size()).has):
		for key: String in ["AnimationFilePath", "LightFilePath", "FrameRate", "DelayTime"]:
			Keys.put(definition, ["Camera", key], null)


func _add_faces() -> void:
	for part in _of_kind("faces"):
		for dancer in _dancers_to_change(1):
			var path := dancer + ["Animation", "FaceMotionFilePath"]
			if part.path not in Keys.list(definition, path):
				Keys.put(definition, path, Keys.list(definition, path) + [part.path])
	for key: String in Part.NAMED_FILES.values():
		var part := _only(key)
		for dancer: Array in _dancers_to_change(1) if part else []:
			Keys.put(definition, dancer + ["Animation", key], part.path)


func _add_camera_and_music() -> void:
	var camera := _only("cameras")
	if camera:
		var replaced := {"LightFilePath": null, "FrameRate": null, "DelayTime": null}
		Keys.put_all(definition, ["Camera"], replaced.merged({"AnimationFilePath": camera.path}))
	var light := _only("lights")
	if light:
		Keys.put(definition, ["Camera", "LightFilePath"], light.path)
	var music := _only("music")
	if music:
		Keys.put_all(definition, ["Audio"], {"AudioFilePath": music.path, "DelayTime": null})
		Keys.put(definition, ["AudioInformation"], music.credit())


## One motion is for the selected dancer, and several are for all. With no dancer, the sample's stands in.
func _dancers_to_change(motion_count: int) -> Array[Array]:
	if Cast.is_dancer(_target) and motion_count == 1:
		return [_target]
	if Cast.dancers(definition).is_empty():
		Cast.add_dancer(definition, Cast.STAND_IN)
	return Cast.dancers(definition)


## The motions of the first few dancers.
func _danced(count: int) -> PackedStringArray:
	var paths := PackedStringArray()
	for dancer: Array in Cast.dancers(definition).slice(0, count):
		paths.append_array(Keys.list(definition, dancer + ["Animation", "AnimationFilePath"]))
	return paths
