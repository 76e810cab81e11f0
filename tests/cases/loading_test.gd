extends "res://tests/support/case.gd"


class Weather:
	var wind_speed = 1.0
	var direction = Vector3(1, 2, 3)
	var label = "calm"
	var count: int = 2
	var tags: Array[String] = []
	var _private = 0


func mesh_of(avatar):
	return avatar.find_children("*", "MeshInstance3D", true, false)[0].mesh


func test_each_load_finishes_once_on_a_later_frame():
	var scene = new_scene(["scene.json"])
	var ends = record(scene.load_finished)
	scene.load_scene()
	scene.layers = []
	scene.inline_layer = {"Motions": {"only": dancer()}}
	scene.load_scene()
	equal(ends, [])
	while ends.size() < 2:
		await frames(1)
	equal([ends, Array(scene.get_dancer_names())], [[[ERR_SKIP], [OK]], ["only"]])
	scene.load_scene()
	scene.unload()
	await frames(30)
	equal([ends.slice(2), scene.get_child_count(), scene.get_definition()], [[[ERR_SKIP]], 0, {}])


func test_any_method_may_be_called_from_any_handler():
	var cache = ModelCache.new()
	for emitted in ["load_started", "load_progressed", "load_finished", "child_entered_tree", "node_added", "finished"]:
		for method in ["load_scene", "unload", "play", "stop", "get_problems", "queue_free"]:
			var scene = new_scene({"Motions": {"a": dancer("avatar.vrm", []), "b": dancer("avatar.vrm", [])}})
			scene.model_cache = cache
			scene.autoplay = true
			var counts = [record(scene.load_started), record(scene.load_finished)]
			var calls = []
			var handler = func(..._arguments):
				calls.append(method)
				scene.call(method)
			(get_tree() if emitted == "node_added" else scene).connect(emitted, handler, CONNECT_ONE_SHOT)
			scene.load_scene()
			while calls.is_empty() or (is_instance_valid(scene) and counts[1].size() < counts[0].size()):
				await frames(1)
			await frames(3)
			if is_instance_valid(scene):
				equal(counts[1].size(), counts[0].size(), "%s in %s" % [method, emitted])
				scene.free()


func test_many_cycles_and_frees_mid_load_leak_nothing():
	var counts = []
	for cycle in 200:
		var scene = new_scene({"Motions": {"a": dancer(), "b": dancer("avatar_vrm0.vrm")}})
		scene.load_scene()
		if cycle % 4 == 1:
			await get_tree().create_timer(0.02 * cycle).timeout
		else:
			await scene.load_finished
			scene.unload()
		scene.queue_free()
		await frames(2)
		if cycle % 4 == 3:
			counts.append(Performance.get_monitor(Performance.OBJECT_COUNT))
	equal(counts.slice(-10).min(), counts.slice(0, 10).min())


func test_a_saved_scene_loads_on_a_thread():
	expect_log("there is no Skeleton3D here")
	var saved = DanceScene.new()
	saved.layers = [fixture("scene.json")]
	saved.model_cache = ModelCache.new()
	saved.zip_password = "SECRET"
	var player = VmdPlayer.new()
	player.motion = load("res://demo/sample/dance.vmd")
	player.foot_ik_mode = VmdPlayer.FOOT_IK_ON
	saved.add_child(player)
	player.owner = saved
	var packed = PackedScene.new()
	packed.pack(saved)
	saved.free()
	var path = scratch.path_join("saved.tscn")
	ResourceSaver.save(packed, path)
	packed = null
	check("SECRET" not in FileAccess.get_file_as_string(path))

	ResourceLoader.load_threaded_request(path, "", true)
	var scene = ResourceLoader.load_threaded_get(path).instantiate()
	add_child(scene)
	equal([scene.get_child(0).get_length(), scene.get_child(0).foot_ik_mode], [36.0, VmdPlayer.FOOT_IK_ON])
	equal(await scene.load_finished, OK)


func test_scenes_share_a_cache_which_may_be_cleared_while_they_play():
	var cache = ModelCache.new()
	var definition = {"Motions": {"a": dancer(), "b": dancer("./AVATAR.vrm")}, "Audio": {"AudioFilePath": "music.wav"}}
	var first = new_scene(definition, {"model_cache": cache})
	first.load_scene()
	var second = await open(definition, {"model_cache": cache})
	while first.get_dancer("b") == null:
		await frames(1)
	equal(cache.get_stats().loads, 3)
	equal(mesh_of(first.get_dancer("a")), mesh_of(second.get_dancer("b")))
	cache.memory_budget_mb = 0
	equal(cache.get_stats().entries, 3, "what is in use stays")
	first.free()
	second.free()
	equal(cache.get_stats().entries, 0)

	var third = await open({"Motions": {"a": dancer()}}, {"model_cache": cache, "autoplay": true})
	cache.clear()
	var start = joints(third.get_player("a"))
	await frames(200)
	above(distance(joints(third.get_player("a")), start), 0.05)


func test_a_cache_alone_serves_a_bare_player():
	expect_log("absent.vrm")
	var cache = ModelCache.new()
	cache.memory_budget_mb = 0
	var motion = write("no extension", Vmd.new().bone("頭", 30).bytes())
	cache.request(motion)
	equal(await cache.request_finished, [motion, OK])
	equal([cache.get_motion(motion).get_length(), cache.instantiate(motion)], [1.0, null])
	write("no extension", Vmd.new().bone("頭", 0).bone("頭", 60).bytes())
	cache.request(motion)
	await cache.request_finished
	equal(cache.get_motion(motion).get_length(), 2.0)
	cache.request("absent.vrm")
	equal(await cache.request_finished, ["absent.vrm", ERR_FILE_NOT_FOUND])
	has_problem(cache, ["absent.vrm", "no such file"])


func test_resources_by_name_and_native_animations():
	var donor = await new_player()
	var skeleton = donor.get_skeleton()
	var animation = Animation.new()
	animation.length = 2
	animation.add_track(Animation.TYPE_ROTATION_3D)
	var head = skeleton.get_bone_name(donor.find_humanoid_bone("Head"))
	animation.track_set_path(0, "%s:%s" % [donor.get_parent().get_path_to(skeleton), head])
	animation.rotation_track_insert_key(0, 0, Quaternion.IDENTITY)
	animation.rotation_track_insert_key(0, 2, Quaternion(Vector3.UP, 1))
	ModelCache.register_resource("Turn", animation)
	set_setting("odori/loading/resource_folder", "res://demo")
	var definition = {
		"Motions": {"a": dancer("avatar as resource", "turn as resource", {"DelayTime": 1})},
		"BackGrounds": {"b": {"ModelFilePath": "stage as resource"}},
	}
	var scene = await open(definition)
	ModelCache.register_resource("Turn", null)
	equal([scene.get_problems(), scene.get_length()], [[], 3.0])
	scene.seek(2)
	near(turn(scene.get_player("a"), "Head"), Quaternion(Vector3.UP, 0.5), 1e-3)


func test_a_godot_resource_loads_only_from_the_project():
	expect_log("only from res://")
	write("stage.tscn", FileAccess.get_file_as_string("res://demo/studio.tscn"))
	var backgrounds = {"theirs": {"ModelFilePath": "stage.tscn"}, "ours": {"ModelFilePath": "res://demo/studio.tscn"}}
	var scene = await open([write("scene.json", {"BackGrounds": backgrounds})])
	has_problem(scene, ["stage.tscn", "only from res://"])
	check(scene.get_background("ours") and not scene.get_background("theirs"))


func test_options_reach_scripts():
	var options = {
		"WindSpeed": "2.5", "direction": [null, 9], "label": {}, "count": 7.0, "tags": ["x"], "_private": 1, "script": 0
	}
	var scene = await open({"Motions": {"a/b": {"Model": {"Position": Vector3(1, 2, 3), "Options": options}}}})
	equal([scene.get_options("Motions/a/b/Model"), scene.get_options("motions/a/b/model")], [options, options])
	equal([scene.get_options("Motions/c"), scene.get_definition().Motions["a/b"].Model.Position], [{}, [1.0, 2.0, 3.0]])
	var weather = Weather.new()
	scene.apply_options("Motions/a/b/Model", weather)
	equal([weather.wind_speed, weather.direction, weather.label], [2.5, Vector3(1, 9, 3), "calm"])
	equal([weather.count, weather.tags, weather._private], [7, ["x"], 0])


func test_limits_come_from_the_project_settings():
	expect_log("odori/limits/dancers")
	expect_log("odori/limits/texture_size")
	set_setting("odori/limits/dancers", 1)
	set_setting("odori/limits/texture_size", 4)
	var scene = await open({"Motions": {"a": dancer(), "b": dancer()}})
	equal(Array(scene.get_dancer_names()), ["a"])
	has_problem(scene, ["odori/limits/dancers"])
	has_problem(scene, ["avatar.vrm", "odori/limits/texture_size"])


func test_quitting_mid_load_is_clean():
	for count in 3:
		new_scene(["scene.json"]).load_scene()
	await get_tree().create_timer(0.02, true, false, true).timeout
	equal(get_child(0).get_dancer_names().size(), 0)
	quits = true
