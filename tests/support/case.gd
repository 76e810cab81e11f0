@tool
extends Node3D
## The base of every test file. Each test gets a new one, and what it adds as children is freed afterwards.

const Vmd = preload("res://tests/support/vmd.gd")
const LIMBS = ["UpperArm", "Hand", "ThumbMetacarpal", "ThumbDistal", "IndexDistal", "LowerLeg", "Foot", "Toes"]

var quits = false
var fixtures = OS.get_environment("ODORI_FIXTURES")
var scratch = OS.get_environment("ODORI_SCRATCH")
var mode = OS.get_environment("ODORI_TEST_MODE")
var _checks = 0
var _settings = {}


func finish():
	if _checks == 0:
		print("FAILED the test checked nothing")
	for setting in _settings:
		ProjectSettings.set_setting(setting, _settings[setting])


func check(condition, what = ""):
	_checks += 1
	if not condition:
		var callers = get_stack().filter(func(frame): return frame.source.ends_with("_test.gd"))
		print("FAILED ", "line %d: " % callers[0].line if callers else "", what)


func equal(found, expected, what = ""):
	check(found == expected, "%s: found %s, expected %s" % [what, found, expected])


func near(found, expected, tolerance, what = ""):
	check(distance(found, expected) <= tolerance, "%s: found %s, expected %s" % [what, found, expected])


func below(found, limit, what = ""):
	check(found < limit, "%s: found %s, expected under %s" % [what, found, limit])


func above(found, limit, what = ""):
	check(found > limit, "%s: found %s, expected over %s" % [what, found, limit])


## Between numbers, vectors, rotations, colours, or the furthest apart of two lists.
func distance(a, b):
	if a is Array:
		if a.size() != b.size():
			return NAN
		return largest(range(a.size()).map(func(index): return distance(a[index], b[index])))
	if a is Quaternion:
		return 2 * minf((a - b).length(), (a + b).length())
	if a is Color:
		return Vector4(a.r - b.r, a.g - b.g, a.b - b.b, a.a - b.a).length()
	return a.distance_to(b) if a is Vector3 or a is Vector2 else absf(a - b)


## NAN if the list is empty or has a NAN, so that every comparison with it fails. `Array.max()` passes over one.
func largest(values):
	return NAN if values.is_empty() or values.any(is_nan) else values.max()


func smallest(values):
	return NAN if values.is_empty() or values.any(is_nan) else values.min()


## Lets an error or warning with this text appear in the log. The text must name the cause.
func expect_log(text):
	if text in "WARNING: Odori: " or text in "ERROR: Odori: " or text.is_empty():
		print("FAILED expect_log would allow any problem with: ", text)
	else:
		print("EXPECT ", text)


## Checks that one problem has all these words in its path or message.
func has_problem(source, words):
	var texts = source.get_problems().map(func(problem): return "{severity} {path} {message}".format(problem))
	var has_all = func(text): return words.all(func(word): return word in text)
	check(texts.any(has_all), "no problem with %s in %s" % [words, texts])


func errors(source):
	return source.get_problems().filter(func(problem): return problem.severity == "error")


func note(text):
	print("NOTE ", text)


## The corpus folder, or "" after marking the test as skipped.
func corpus():
	if not OS.get_environment("ODORI_CORPUS"):
		_checks += 1
		print("SKIP needs the corpus")
	return OS.get_environment("ODORI_CORPUS")


func set_setting(setting, value):
	_settings.get_or_add(setting, ProjectSettings.get_setting(setting))
	ProjectSettings.set_setting(setting, value)


func frames(count):
	for frame in count:
		await get_tree().process_frame


func fixture(file):
	return fixtures.path_join(file)


## Writes text, bytes or JSON into the scratch folder, and returns the path.
func write(file, content):
	var path = scratch.path_join(file)
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	if content is Dictionary:
		content = JSON.stringify(content, "", false)
	FileAccess.open(path, FileAccess.WRITE).store_buffer(content.to_utf8_buffer() if content is String else content)
	return path


func dancer(model = "avatar.vrm", motion = "dance.vmd", animation = {}, placement = {}):
	return {
		"Model": placement.merged({"ModelFilePath": model}),
		"Animation": animation.merged({"AnimationFilePath": motion}),
	}


## A paused scene that is not yet loading. `source` is a list of layers, or a definition.
func new_scene(source, properties = {}):
	var scene = DanceScene.new()
	scene.autoplay = false
	scene.parent_path = fixtures
	add_child(scene)
	scene.set("inline_layer" if source is Dictionary else "layers", source)
	for property in properties:
		scene.set(property, properties[property])
	return scene


func open(source, properties = {}):
	var scene = new_scene(source, properties)
	scene.load_scene()
	scene.set_meta("error", await scene.load_finished)
	await frames(1)
	return scene


## A player on its own clock, on a new copy of an avatar.
func new_player(model = "avatar.vrm", motion = "dance.vmd"):
	var path = model if model.is_absolute_path() else fixture(model)
	var cache = ModelCache.new()
	cache.request(path)
	await cache.request_finished
	var avatar = cache.instantiate(path)
	add_child(avatar)
	var player = VmdPlayer.new()
	avatar.add_child(player)
	player.motion = DanceMotion.load_from_file(fixture(motion)) if motion is String else motion
	await frames(1)
	return player


func world_pose(player, bone):
	var skeleton = player.get_skeleton()
	return skeleton.global_transform * skeleton.get_bone_global_pose(player.find_humanoid_bone(bone))


func joint(player, bone):
	return world_pose(player, bone).origin


## A bone's turn from its rest, in the world's axes.
func turn(player, bone):
	var skeleton = player.get_skeleton()
	var rest = skeleton.global_transform * skeleton.get_bone_global_rest(player.find_humanoid_bone(bone))
	return (world_pose(player, bone).basis * rest.basis.inverse()).get_rotation_quaternion()


func joints(player):
	var bones = ["Hips", "Head"]
	for limb in LIMBS:
		bones += ["Left" + limb, "Right" + limb]
	return (
		bones
		. filter(func(bone): return player.find_humanoid_bone(bone) >= 0)
		. map(func(bone): return joint(player, bone))
	)


## The arguments of each emission from now on.
func record(emitted):
	var emissions = []
	emitted.connect(func(...arguments): emissions.append(arguments))
	return emissions


func meshes(player):
	return player.get_parent().find_children("*", "MeshInstance3D", true, false)


## The blend shapes that show, by name.
func shapes(player):
	var weights = {}
	for mesh in meshes(player):
		for shape in mesh.get_blend_shape_count():
			if not mesh.get_blend_shape_value(shape) <= 1e-4:
				weights[String(mesh.mesh.get_blend_shape_name(shape))] = snappedf(
					mesh.get_blend_shape_value(shape), 1.0 / 1024
				)
	return weights


## The sample's hair, in the order of the bones' names.
func spring_bones(player):
	var skeleton = player.get_skeleton()
	var names = Array(skeleton.get_concatenated_bone_names().split(",")).filter(func(bone): return "osage" in bone)
	names.sort()
	return names.map(skeleton.find_bone)


func spring_tips(player):
	var skeleton = player.get_skeleton()
	return spring_bones(player).map(
		func(bone): return skeleton.global_transform * skeleton.get_bone_global_pose(bone).origin
	)


## Each hair bone's turn from its rest.
func sway(player):
	var skeleton = player.get_skeleton()
	var from_rest = func(bone):
		return (
			skeleton.get_bone_rest(bone).basis.get_rotation_quaternion().inverse()
			* skeleton.get_bone_pose_rotation(bone)
		)
	return spring_bones(player).map(from_rest)


## Saves the window into the scratch folder, for a person to look at.
func picture(file):
	await frames(2)
	RenderingServer.force_draw()
	var image = get_tree().root.get_texture().get_image()
	image.save_png(scratch.path_join(file + ".png"))
	return image


func until(condition, what = ""):
	var deadline = Time.get_ticks_msec() + 30000
	while not condition.call() and Time.get_ticks_msec() < deadline:
		await frames(1)
	check(condition.call(), what)
