extends "res://tests/support/case.gd"
## Changes to a loaded scene in place, and scenes that are read without being shown.

var scene


func start(definition = {"Motions": {"a": dancer(), "b": dancer("avatar_left.vrm")}}, properties = {}):
	scene = await open(definition.duplicate(true), properties.merged({"model_cache": ModelCache.new()}))
	scene.seek(10)


func update():
	scene.update_scene()
	return await scene.load_finished


func read(cache, layers, loads_files = true):
	var request = cache.read_scene(layers, fixtures, loads_files)
	var answer = await cache.scene_read
	equal(answer[0], request)
	return answer[1]


func test_a_placement_an_option_and_a_mirror_show_before_the_call_returns():
	await start()
	scene.play()
	var player = scene.get_player("a")
	player.auto_blink = true
	player.keep_contacts = false
	var hand = joint(player, "LeftHand")
	var loads = scene.model_cache.get_stats().loads
	var entry = scene.inline_layer.Motions.a
	entry.Model.Position = [-2, 0, 0]
	scene.update_scene()
	near(joint(player, "LeftHand"), hand + Vector3(2, 0, 0), 1e-4)
	entry.Animation.merge({"Mirror": true, "Gaze": "camera"})
	scene.update_scene()
	near(joint(player, "RightHand"), hand * Vector3(-1, 1, 1) + Vector3(2, 0, 0), 0.002)
	entry.Animation.DelayTime = 4
	scene.update_scene()
	equal([player.time, scene.get_length(), player.gaze_mode], [6.0, 40.0, VmdPlayer.GAZE_CAMERA])
	equal([scene.time, scene.is_playing(), scene.get_player("a")], [10.0, true, player])
	check(player.auto_blink and not player.keep_contacts, "what a script set is kept")
	var results = record(scene.load_finished)
	await frames(3)
	equal([results, scene.model_cache.get_stats().loads], [[[OK], [OK], [OK]], loads])


func test_a_swapped_motion_keeps_the_avatar_and_the_time():
	await start()
	var skeleton = scene.get_player("a").get_skeleton()
	var loads = scene.model_cache.get_stats().loads
	var nod = Vmd.new().bone("頭", 0).bone("頭", 600, Vector3.ZERO, Quaternion(Vector3.RIGHT, 0.8))
	var markers = [{"Time": 10.5, "Name": "nod"}]
	scene.inline_layer.Motions.a.Animation = {"AnimationFilePath": write("nod.vmd", nod.bytes()), "Markers": markers}
	equal(await update(), OK)
	var player = scene.get_player("a")
	equal([player.get_skeleton(), player.time, scene.model_cache.get_stats().loads], [skeleton, 10.0, loads + 1])
	near(turn(player, "Head"), Quaternion(Vector3.RIGHT, 0.4), 0.01)
	var reached = record(player.marker_reached)
	scene.play()
	await frames(40)
	equal(reached.size(), 1)


func test_any_series_of_updates_gives_what_a_load_gives():
	expect_log("absent.vrm")
	var prop = {"ModelFilePath": "stage.glb", "Bone": "RightHand", "Scale": 0.02}
	var steps = [
		{"Motions": {"b": dancer("avatar_left.vrm"), "a": dancer("mmd/avatar.pmx")}, "Camera": {"Automatic": true}},
		{
			"Motions": {"a": dancer("avatar_right.vrm", "moves/walk.vmd"), "b": dancer("absent.vrm"), "c": dancer()},
			"Audio": {"AudioFilePath": "music.wav", "DelayTime": 3},
			"Camera": {"AnimationFilePath": "camera.vmd", "Fit": true},
		},
		{
			"Motions": {"c": dancer().merged({"Attachments": {"toy": prop}})},
			"BackGrounds": {"stage": {"ModelFilePath": "stage.glb", "EulerAngles": [0, 20, 0]}},
			"Camera": {"AnimationFilePath": "camera.vmd", "Fit": true, "DelayTime": 1},
			"Look": {},
		},
		{"Motions": {"c": dancer("avatar.vrm", "", {}, {"Scale": 2})}, "Audio": {"AudioFilePath": "music.wav"}},
		{"Motions": {"a": dancer("avatar.vrm", "moves/strike.vmd")}},
	]
	await start()
	for step in steps:
		scene.inline_layer = step.duplicate(true)
		equal(await update(), OK)
		await frames(2)
		var fresh = await open(step.duplicate(true), {"model_cache": scene.model_cache})
		fresh.seek(10)
		for method in ["get_dancer_names", "get_length", "get_credits", "get_problems", "get_definition", "get_time"]:
			equal(scene.call(method), fresh.call(method), method)
		var classes = func(own):
			var found = own.get_child(0, true).find_children("*", "", true, false).map(func(it): return it.get_class())
			found.sort()
			# A grip outlasts its props, since a script may be using it.
			return found.filter(func(type): return type not in ["Node3D", "BoneAttachment3D"])
		equal(classes.call(scene), classes.call(fresh))
		for dancer_name in fresh.get_dancer_names():
			near(joints(scene.get_player(dancer_name)), joints(fresh.get_player(dancer_name)), 1e-4, dancer_name)
		if fresh.get_camera():
			near(scene.get_camera().position, fresh.get_camera().position, 1e-4)
		fresh.free()


func test_a_hidden_name_is_found_in_any_case_or_else_reported():
	expect_log("no mesh or material named")
	await start({"Motions": {"a": dancer("avatar.vrm", "", {}, {"HiddenMeshes": [" KARADA", "hat"]})}})
	check(not scene.get_dancer("a").find_child("karada", true, false).visible)
	has_problem(scene, ["warning", "avatar.vrm", '"hat"'])
	scene.inline_layer.Motions.a.Model.HiddenMeshes = []
	equal([await update(), scene.get_problems()], [OK, []])


func test_a_layer_that_cannot_be_read_changes_nothing():
	expect_log("broken.json")
	await start()
	var player = scene.get_player("a")
	scene.layers = [write("broken.json", "{Motions: [")]
	scene.inline_layer.Motions.erase("a")
	equal(await update(), ERR_FILE_CANT_READ)
	equal([scene.get_player("a"), scene.time], [player, 10.0])
	has_problem(scene, ["broken.json"])
	scene.layers = []
	equal([await update(), scene.get_problems(), scene.get_dancer_names().size()], [OK, [], 1])


func test_an_update_replaces_one_under_way_and_loads_an_empty_scene():
	scene = new_scene({"Motions": {"a": dancer()}})
	equal(await update(), OK)
	var results = record(scene.load_finished)
	scene.inline_layer.Motions.b = dancer("avatar_left.vrm")
	scene.update_scene()
	check(scene.get_player("a") != null, "the scene stays while files load")
	scene.inline_layer.Motions.erase("b")
	scene.inline_layer.Motions.c = dancer("avatar_right.vrm")
	scene.update_scene()
	await until(func(): return results.size() == 2)
	equal([results, Array(scene.get_dancer_names())], [[[ERR_SKIP], [OK]], ["a", "c"]])


func test_a_handler_may_update_unload_or_free_the_scene_during_an_update():
	for method in ["update_scene", "unload", "queue_free", "load_scene"]:
		await start()
		var call_back = func(): scene.call(method)
		scene.get_dancer("a").visibility_changed.connect(call_back, CONNECT_ONE_SHOT)
		scene.inline_layer.Motions = {"b": dancer("avatar_left.vrm"), "c": dancer()}
		var results = record(scene.load_finished)
		scene.update_scene()
		if method.ends_with("_scene"):
			await until(func(): return results.size() == 2)
			equal(Array(scene.get_dancer_names()), ["b", "c"], method)
		await frames(3)
		equal(is_instance_valid(scene) and scene.get_player("c") != null, method.ends_with("_scene"), method)


func test_a_scene_with_a_prop_and_ground_moves_them_in_place():
	var prop = {"ModelFilePath": "stage.glb", "Bone": "RightHand", "Scale": 0.02}
	var stage = {"ModelFilePath": "stage.glb", "Position": [0, 0.3, 0]}
	await start({"Motions": {"a": dancer().merged({"Attachments": {"toy": prop}})}, "BackGrounds": {"stage": stage}})
	var toy = scene.get_player("a").get_grip("RightHand").get_node("toy")
	scene.inline_layer.Motions.a.Attachments.toy.Position = [0, 0.1, 0]
	scene.update_scene()
	near(toy.position, Vector3(0, 0.1, 0), 1e-6)
	var before = joint(scene.get_player("a"), "Hips")
	await scene.load_finished
	scene.inline_layer.Motions.a.Animation.Options = {"FootIkMode": "auto_with_ground"}
	await update()
	await frames(60)
	near(joint(scene.get_player("a"), "Hips").y - before.y, 0.3, 0.05)


func test_a_scene_that_was_read_is_edited_with_no_file_loaded_again():
	var cache = ModelCache.new()
	var found = await read(cache, ["scene.json"], false)
	equal([found.error, found.problems, cache.get_stats().loads], [OK, [], 0])
	equal(found.definition.Motions.left.Model.ModelFilePath, fixture("avatar_left.vrm"))
	equal((await read(cache, ["scene.json"])).definition, found.definition)
	var loads = cache.get_stats().loads
	scene = await open(["scene.json"], {"model_cache": cache})
	var left = scene.get_dancer("left")
	found.definition.Motions.left.Model.Position = [0, 1, 0]
	scene.layers = []
	scene.inline_layer = found.definition
	scene.update_scene()
	equal([left.position, scene.get_dancer("left"), cache.get_stats().loads], [Vector3.UP, left, loads])


func test_reading_names_what_failed_and_can_be_cancelled():
	var cache = ModelCache.new()
	var bad = write("bad.vrm", "not a model")
	var found = await read(cache, ["scene.json", {"Motions": {"left": {"Model": {"ModelFilePath": bad}}}}])
	equal([found.error, Array(found.failed), found.problems.size()], [OK, [bad], 1])
	equal((await read(cache, [{"Look": {}}, "absent.json"])).error, ERR_FILE_NOT_FOUND)
	var unseen = {"Motions": {"a": dancer("", "dance.vmd"), "b": dancer("", fixture("dance.vmd"))}}
	write("show/dance.vmd", "")
	found = await read(cache, [write("show/unseen.json", unseen)])
	equal([found.problems, found.definition.Motions.a.Animation.AnimationFilePath], [[], [scratch + "/show/dance.vmd"]])
	check("must be a path" in str((await read(cache, [7])).problems))
	var listed = record(cache.pack_listed)
	cache.list_pack(fixtures)
	cache.read_scene(["scene.json"], fixtures)
	cache.cancel_reads()
	equal([(await cache.scene_read)[1].error, listed[0][1].error], [ERR_SKIP, ERR_SKIP])


func test_the_automatic_camera_cuts_to_the_music_and_a_seek_gives_what_playing_gives():
	var show = {"Motions": {"a": dancer()}, "Audio": {"AudioFilePath": "music.wav", "DelayTime": 0.3}}
	await start(show, {"camera_automatic": true, "clock_mode": VmdPlayer.CLOCK_MANUAL})
	var camera = scene.get_camera()
	for case in [[0, 0.3, 0.5], [90, 0.0, 2.0 / 3]]:
		scene.tempo = case[0]
		scene.seek(0)
		scene.play()
		var places = [camera.position]
		var cuts = []
		for frame in 1500:
			scene.advance(0.02)
			places.append(camera.position)
			check(camera.is_position_in_frustum(joint(scene.get_player("a"), "Head")), str(scene.time))
			if places[-1].distance_to(places[-2]) > 0.3:
				cuts.append(absf(wrapf(scene.time - case[1], -case[2] / 2, case[2] / 2)))
		above(cuts.size(), 5)
		below(largest(cuts), 0.04, "seconds from a beat")
		for frame in [1200, 77, 640]:
			scene.seek(frame * 0.02)
			near(camera.position, places[frame], 1e-3)
	scene.inline_layer.Camera = {"AnimationFilePath": "camera.vmd"}
	await update()
	equal(scene.get_camera(), camera)
	check(camera.fov != 30, "a camera motion goes first")


func test_the_automatic_camera_keeps_in_front_of_a_wall_that_is_moved():
	var wall = BoxMesh.new()
	wall.size = Vector3(60, 60, 0.1)
	var path = write("wall.pmx", preload("res://tests/support/pmx.gd").new().surface(wall).bytes())
	await start(
		{"Motions": {"a": dancer()}, "BackGrounds": {"wall": {"ModelFilePath": path}}, "Camera": {"Automatic": true}}
	)
	for metres in [3.0, 2.0]:
		scene.inline_layer.BackGrounds.wall.Position = [0, 0, metres]
		scene.update_scene()
		var depths = []
		for second in 36:
			scene.seek(second)
			depths.append(scene.get_camera().position.z)
			check(scene.get_camera().is_position_in_frustum(joint(scene.get_player("a"), "Head")), str(second))
		near(largest(depths), metres - 0.35, 0.3)
