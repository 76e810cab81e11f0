extends "res://tests/support/case.gd"


func walk():
	return write("walk.vmd", Vmd.new().bone("センター", 0).bone("センター", 30, Vector3(0, 0, 10)).bytes())


func test_the_sample_loads_on_entering_the_tree_and_plays():
	var scene = DanceScene.new()
	scene.layers = ["demo/sample/scene.json"]
	var events = [record(scene.load_started), record(scene.load_progressed), record(scene.load_finished)]
	add_child(scene)
	await scene.load_finished
	equal([events[0].size(), events[2]], [1, [[OK]]])
	var fractions = events[1].map(func(event): return event[0])
	check(range(1, fractions.size()).all(func(index): return fractions[index] >= fractions[index - 1]))
	equal(fractions[-1], 1.0)
	equal([Array(scene.get_dancer_names()), scene.get_problems()], [["lead", "left", "right"], []])
	check(scene.is_playing() and scene.get_background("stage") is Node3D)
	near(scene.get_length(), 36.0, 0.01)

	var lead = scene.get_dancer("lead")
	var holder = Node3D.new()
	add_child(holder)
	scene.reparent(holder)
	await frames(3)
	equal([scene.get_dancer("lead"), events[0].size(), scene.is_playing()], [lead, 1, true])


func test_placement_is_in_unitys_axes():
	var placement = {"Position": [1, 0, 2], "EulerAngles": [0, 90, 0], "Scale": 2}
	for model in ["avatar.vrm", "avatar_vrm0.vrm"]:
		var entry = dancer(model, walk(), {"Options": {"MoveScaleFromHuman": 1}}, placement)
		var scene = await open(
			{"Motions": {"a": entry}, "BackGrounds": {"b": {"ModelFilePath": "stage.glb", "Scale": 0}}}
		)
		var player = scene.get_player("a")
		near(scene.get_dancer("a").position, Vector3(-1, 0, 2), 1e-6)
		near((joint(player, "LeftUpperArm") - joint(player, "RightUpperArm")).normalized(), Vector3.BACK, 1e-4)
		var start = joint(player, "Hips")
		scene.seek(1)
		near(joint(player, "Hips") - start, Vector3(-1.6, 0, 0), 1e-4)
		equal(scene.get_background("b").transform, Transform3D.IDENTITY)
		near(scene.get_background("b").get_child(0).global_basis.z, Vector3.FORWARD, 1e-5, "a glb is turned round")


func test_delays_shift_tracks_and_set_the_length():
	var late = dancer("avatar.vrm", walk(), {"DelayTime": 0.5})
	var early = dancer("avatar.vrm", walk(), {"DelayTime": -0.25})
	var scene = await open({"Motions": {"late": late, "early": early}})
	var ends = [record(scene.finished), record(scene.get_player("early").finished)]
	equal(scene.get_length(), 1.5)
	scene.play()
	await frames(15)
	near([scene.time, scene.get_player("late").time, scene.get_player("early").time], [0.25, 0.0, 0.5], 1e-6)
	await frames(100)
	equal([ends[0].size(), ends[1].size(), scene.is_playing(), scene.time], [1, 1, false, 1.5])
	scene.loop = true
	scene.speed_scale = 2
	scene.stop()
	scene.play()
	await frames(60)
	near(scene.time, 0.5, 1e-6)
	equal(ends[0].size(), 1)


func test_a_players_own_controls_detach_it():
	var scene = await open({"Motions": {"a": dancer()}})
	var player = scene.get_player("a")
	scene.play()
	await frames(6)
	player.pause()
	await frames(6)
	near([scene.time, player.time], [0.2, 0.1], 1e-6)
	scene.seek(3)
	await frames(6)
	near(player.time, 3.1, 1e-6)
	check(player.is_playing())


func test_play_and_seek_during_a_load_apply_at_its_end():
	var scene = new_scene({"Motions": {"a": dancer()}})
	scene.load_scene()
	scene.seek(4)
	scene.play()
	await scene.load_finished
	equal([scene.time, scene.get_player("a").time, scene.is_playing()], [4.0, 4.0, true])


func test_a_bad_asset_costs_only_itself():
	expect_log("song.mp3: byte 0")
	expect_log("miku.pmx: byte 8")
	expect_log("it is cut short")
	expect_log("absent.vmd: there is no such file")
	expect_log("stage.glb: the rig is not humanoid")
	var cut = write("cut.vrm", FileAccess.get_file_as_bytes(fixture("avatar.vrm")).slice(0, 200000))
	var motions = {
		"mmd": dancer(write("miku.pmx", "PMX model")),
		"cut": dancer(cut),
		"prop": dancer("stage.glb"),
		"idle": dancer("avatar.vrm", "absent.vmd"),
		"fine": dancer("avatar.vrm", ["absent.vmd", "dance.vmd"]),
	}
	var scene = await open({"Motions": motions, "Audio": {"AudioFilePath": write("song.mp3", "not music")}})
	equal([scene.get_meta("error"), Array(scene.get_dancer_names())], [OK, ["prop", "idle", "fine"]])
	equal(scene.get_length(), 36.0)
	has_problem(scene, ["miku.pmx", "byte 8", "header"])
	has_problem(scene, ["cut.vrm", "byte", "cut short"])
	has_problem(scene, ["stage.glb", "not humanoid", "Hips"])
	has_problem(scene, ["absent.vmd", "no such file"])
	has_problem(scene, ["song.mp3", "not MP3"])


func test_a_scene_that_cannot_be_read_fails_with_its_place():
	expect_log("broken.json: line 2")
	expect_log("absent.json: there is no such file")
	var scene = await open([write("broken.json", '{\n "Motions": {"a": }\n}')])
	equal(scene.get_meta("error"), ERR_FILE_CANT_READ)
	has_problem(scene, ["broken.json", "line 2, column 19"])
	scene = await open(["res://absent.json"])
	equal([scene.get_meta("error"), scene.get_problems()[0].message], [ERR_FILE_NOT_FOUND, "there is no such file"])


func test_each_kind_of_music_loads():
	if not corpus():
		return
	for file in ["item_spawn.mp3", "item_spawn.ogg", "item_spawn.wav"]:
		var scene = await open({"Audio": {"AudioFilePath": corpus() + "/audio/" + file, "DelayTime": 1}})
		near(scene.get_length(), 3.25, 0.1, file)
