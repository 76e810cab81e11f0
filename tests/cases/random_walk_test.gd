extends "res://tests/support/case.gd"
## Seeded calls of every public method, also from signal handlers. None may crash, hang, panic or spoil a pose.

const CLASSES = [
	"DanceScene", "VmdPlayer", "DanceTrack", "DanceMotion", "HitVolumes", "DanceSync", "ModelCache", "PoseSampler"
]
## These reach beyond the test's own objects.
const LEFT_OUT = ["clear_downloads", "register_resource", "save_scene", "set_parent_path"]
## What bad arguments rightly give.
const EXPECTED = [
	"the rig is not humanoid",
	"no such file",
	"is not a body part",
	"is not a humanoid bone's name",
	"has no expression or blend shape named",
	"is null, or has been freed",
	"its last argument must be a DanceMotion",
	"is not a DanceMotion",
	"the joint map must be a Dictionary",
	"there is no humanoid avatar to put it on",
	"an avatar cannot be a part of itself",
	"so it is a prop",
	"the folder holds no model",
	"is not shared, since it is out of range",
	"Options: expected an object",
	"it has no track",
	"it cannot be trimmed",
	"it cannot be retimed",
	"over 1000 times as fast",
	"the audio is null",
	"a motion saves as .vmd",
]
const FLOATS = [0.0, 0.0, 0.1, 0.3, 0.5, 1.0, 1.0, 2.5, -1.0, 1e-30, 1e7, 1e30, -1e30, INF, -INF, NAN]
const INTS = [0, 0, 1, 1, 2, 3, 8, -1, 2147483647]
const NAMES = ["", "a", "b", "main", "wave", "Hips", "RightHand", "Upper", "aa", "nonsense"]

var _random = RandomNumberGenerator.new()
var _objects = []
var _called = {}
var _depth = 0
var _cache = ModelCache.new()
var _motions = []
var _avatar


func pick(list):
	return list[_random.randi() % list.size()]


func alive_of(type):
	return _objects.filter(func(object): return is_instance_valid(object) and object.is_class(type))


func any_object(type):
	if type == "BoneMap":
		return pick([null, BoneMap.new()])
	return pick(alive_of(type if type else "Object") + [null])


func any_value(argument):
	var choices = {
		TYPE_BOOL: [false, true],
		TYPE_INT: INTS.map(absi) if "mask" in argument.name or "layer" in argument.name else INTS,
		TYPE_FLOAT: FLOATS,
		TYPE_STRING: NAMES,
		TYPE_STRING_NAME: NAMES,
		TYPE_VECTOR3: [Vector3.ZERO, Vector3.ONE * pick(FLOATS)],
		TYPE_PACKED_STRING_ARRAY: [PackedStringArray(), PackedStringArray([pick(NAMES)])],
		TYPE_PACKED_BYTE_ARRAY: [Vmd.new().bone("頭", 9).bytes()],
		TYPE_DICTIONARY: [{}, definition()],
		TYPE_ARRAY: [[], _motions, [7]],
		TYPE_NIL: [null, null, 7, pick(_motions)],
	}
	return any_object(argument.class_name) if argument.type == TYPE_OBJECT else pick(choices[argument.type])


func definition():
	var entry = dancer("avatar.vrm", scratch.path_join("short.vmd"), {"Options": {"ShareSkeleton": true}})
	return {"Motions": {"a": entry, "b": entry}, "Audio": {"AudioFilePath": "music.wav"}}


func methods_of(type):
	var is_public = func(method): return not method.name.begins_with("_") and method.name not in LEFT_OUT
	return ClassDB.class_get_method_list(type, true).filter(is_public)


func adopt(object):
	if not is_instance_valid(object) or object in _objects:
		return
	_objects.append(object)
	if object.get_class() in CLASSES:
		for emitted in ClassDB.class_get_signal_list(object.get_class(), true):
			object.connect(emitted.name, on_signal)


func on_signal(..._arguments):
	if _depth < 3 and _random.randf() < 0.5:
		_depth += 1
		call_something()
		_depth -= 1


func call_something():
	var type = pick(CLASSES + ["VmdPlayer", "VmdPlayer", "VmdPlayer", "DanceScene", "DanceTrack"])
	var object = any_object(type)
	var method = pick(methods_of(type))
	if not object:
		return
	_called[type + "." + method.name] = true
	var arguments = method.args.map(any_value)
	if method.name == "bake_animation":
		arguments = [pick([30.0, 0.0, -1.0, NAN]), pick(INTS)]
	var result = object.callv(method.name, arguments)
	if result is Object and is_instance_valid(result) and result.get_class() in CLASSES:
		adopt(result)


func add_dancer():
	var avatar = _avatar.duplicate()
	var player = VmdPlayer.new()
	player.motion = pick(_motions)
	player.autoplay = true
	player.share_skeleton = true
	player.add_marker(0.1, "beat")
	player.add_child(HitVolumes.new() if _random.randf() < 0.3 else Node.new())
	avatar.add_child(player)
	pick(alive_of("DanceScene") + [self]).add_child(avatar)
	for node in [avatar, player, player.get_child(0)]:
		adopt(node)


func add_scene():
	var scene = new_scene(definition(), {"autoplay": true, "model_cache": _cache})
	var sync = DanceSync.new()
	sync.scene = scene
	scene.add_child(sync)
	adopt(scene)
	adopt(sync)
	scene.load_scene()


func change_the_tree():
	var node = any_object("Node")
	if not node or not node.get_parent():
		return
	match _random.randi() % 4:
		0:
			node.free()
		1:
			node.queue_free()
		2:
			node.reparent(self)
		3:
			var copy = node.duplicate()
			add_child(copy)
			for own in [copy] + copy.find_children("*", "VmdPlayer", true, false):
				adopt(own)


func walk(seed_number):
	_random.seed = seed_number
	_objects = _motions + [_cache]
	for frame in 60:
		if alive_of("VmdPlayer").size() < 4:
			add_dancer()
		if alive_of("DanceScene").is_empty():
			add_scene()
		for step in 25:
			call_something()
		if _random.randf() < 0.25:
			change_the_tree()
		await frames(1)
	for skeleton in find_children("*", "Skeleton3D", true, false):
		var poses = range(skeleton.get_bone_count()).map(skeleton.get_bone_pose)
		check(poses.all(func(pose): return pose.is_finite()), "seed %d" % seed_number)
	_objects.clear()
	for child in get_children():
		child.free()


func test_any_sequence_of_calls_is_safe():
	for text in EXPECTED:
		expect_log(text)
	var step = Vmd.new().bone("センター", 0).bone("センター", 12, Vector3(0, -3, 4)).morph("あ", 9, 1)
	write("short.vmd", step.bytes())
	_motions = [step.motion(), Vmd.new().bone("左足ＩＫ", 0).bone("左足ＩＫ", 20, Vector3.UP * 3).motion(), DanceMotion.new()]
	_cache.request(fixture("avatar.vrm"))
	await _cache.request_finished
	_avatar = _cache.instantiate(fixture("avatar.vrm"))
	var seeds = Array(OS.get_environment("ODORI_SEEDS").split_floats("-", false)).map(roundi)
	for seed_number in range(seeds[0], seeds[-1] + 1) if seeds else range(6):
		await walk(seed_number)
	_avatar.free()
	for type in CLASSES if seeds.is_empty() else []:
		for method in methods_of(type):
			check(type + "." + method.name in _called, "the walk never called " + method.name)


func test_a_freed_argument_is_refused_or_taken_as_null():
	expect_log("godot-rust function call failed")
	expect_log("its last argument must be a DanceMotion")
	expect_log("Error calling method from 'callv'")
	var player = await new_player()
	var objects = [player, player.get_track("wave"), new_scene({}), DanceSync.new()]
	add_child(objects[-1])
	for object in objects:
		for method in methods_of(object.get_class()):
			for index in method.args.size():
				if method.args[index].type in [TYPE_OBJECT, TYPE_NIL]:
					var arguments = method.args.map(func(argument): return type_convert(null, argument.type))
					arguments[index] = Node3D.new()
					arguments[index].free()
					object.callv(method.name, arguments)
	player.seek(0)
	check(player.get_skeleton() != null)
