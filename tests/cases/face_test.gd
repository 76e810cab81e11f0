extends "res://tests/support/case.gd"
## Runs: built-in
## Runs: godot-vrm

const MODELS = ["avatar.vrm", "avatar_vrm0.vrm"]


func morphs(weights):
	var vmd = Vmd.new()
	for morph in weights:
		vmd.morph(morph, 0, 0).morph(morph, 30, weights[morph])
	return vmd.motion()


func blush(player):
	for mesh in meshes(player):
		for surface in mesh.mesh.get_surface_count():
			var material = mesh.get_active_material(surface)
			if material.resource_name == "Blush":
				return material.get_shader_parameter("_Color" if "godot-vrm" in mode else "base_color")
	return null


func test_morphs_drive_the_parts_of_the_face_that_they_mean():
	var cases = [
		[{"あ": 0.5, "お": 1}, {"Fcl_MTH_A": 0.5, "Fcl_MTH_O": 1.0}],
		[{"笑い": 1, "困る": 1}, {"Fcl_EYE_Joy": 1.0, "Fcl_BRW_Sorrow": 1.0}],
		[{"Fcl_MTH_Joy": 0.25, "ウインク": 1}, {"Fcl_MTH_Joy": 0.25, "Fcl_EYE_Joy_L": 1.0}],
		[{"まばたき": 1, "笑い": 1, "ウィンク": 1}, {"Fcl_EYE_Close": 1.0}],
		[{"まばたき": 0.25, "ウィンク": 1}, {"Fcl_EYE_Close": 0.25, "Fcl_EYE_Joy_L": 0.75}],
	]
	for model in MODELS:
		var player = await new_player(model, null)
		for case in cases:
			player.motion = morphs(case[0])
			player.seek(1)
			equal(shapes(player), case[1], model)
		player.seek(0.5)
		equal(shapes(player), {"Fcl_EYE_Close": 0.125, "Fcl_EYE_Joy_L": 0.5})


func test_a_face_map_replaces_the_default_and_what_finds_no_target_is_listed():
	expect_log("The line is ignored")
	expect_log("no expression or blend shape named nothing")
	var map = "あ\t\tU\r\n \r\nい\tFcl_BRW_Fun\t0.5\r\nう\tu\r\nえ blink\r\nあ\tO\r\nお\tnothing\r\n"
	var vmd = Vmd.new().bone("ponytail", 0, Vector3.UP).bone("ribbon", 0).morph("ω", 0, 0)
	for morph in ["あ", "い", "う", "まばたき"]:
		vmd.morph(morph, 0, 0.75)
	var entry = dancer("avatar.vrm", write("face.vmd", vmd.bytes()), {"FaceMappingFilePath": write("map.txt", map)})
	var scene = await open({"Motions": {"a": entry}})
	equal(shapes(scene.get_player("a")), {"Fcl_MTH_U": 1.0, "Fcl_BRW_Fun": 0.375})
	has_problem(scene, ["map.txt", "line 5, column 1", "a tab"])
	has_problem(scene, ["map.txt", "line 6", "earlier line"])
	has_problem(scene, ["map.txt", "named nothing"])
	var messages = scene.get_player("a").get_problems().map(func(problem): return problem.message.get_slice(": ", 1))
	equal(messages.slice(0, 2), ["まばたき", "ponytail"])


func test_a_script_sets_expressions_over_the_motion_and_per_copy():
	for model in MODELS:
		var scene = await open({"Motions": {"a": dancer(model, []), "b": dancer(model, [])}})
		var player = scene.get_player("a")
		var plain = blush(player)
		player.set_expression("照れ", 1)
		above(distance(blush(player), plain), 0.1)
		equal(blush(scene.get_player("b")), plain)
		player.clear_expression("照れ")
		near(blush(player), plain, 1e-4)

		player.motion = morphs({"あ": 1})
		player.set_expression("aa", 0.25)
		player.seek(1)
		equal([shapes(player), player.get_expression("aa")], [{"Fcl_MTH_A": 0.25}, 0.25])
		player.clear_expression("aa")
		equal(shapes(player), {"Fcl_MTH_A": 1.0})
		check("blinkLeft" in player.get_expression_names())


func test_plain_materials_take_colour_binds_too():
	set_setting("odori/loading/toon_shading", false)
	set_setting("odori/loading/use_godot_vrm", false)
	var player = await new_player()
	var face = meshes(player).filter(func(mesh): return mesh.name == "kao")[0]
	var last = face.mesh.get_surface_count() - 1
	below(face.get_active_material(last).albedo_color.a, 0.5)
	player.set_expression("照れ", 1)
	near(face.get_active_material(last).albedo_color.a, 1.0, 1e-4)


func test_auto_blink_fills_in_for_a_motion_without_blinks():
	var player = await new_player("avatar.vrm", Vmd.new().morph("あ", 0, 0).morph("あ", 30, 1).motion())
	player.loop = true
	player.clock_mode = VmdPlayer.CLOCK_MANUAL
	player.play()
	var closest = func():
		var weights = []
		for step in 240:
			player.advance(1.0 / 30)
			weights.append(shapes(player).get("Fcl_EYE_Close", 0.0))
		return [largest(weights), weights.count(0.0) > 200]
	equal(closest.call(), [0.0, true])
	player.auto_blink = true
	equal(closest.call(), [1.0, true], "even in a loop of a second")
	var from_the_start = func():
		player.seek(0)
		var weights = []
		for step in 120:
			player.advance(1.0 / 30)
			weights.append(snappedf(player.get_expression("blink"), 0.001))
		return weights
	equal(from_the_start.call(), from_the_start.call(), "a seek repeats them")
	player.motion = Vmd.new().morph("まばたき", 0, 0.25).morph("まばたき", 300, 0.25).motion()
	equal(closest.call(), [0.25, false])


func test_a_driven_shape_is_taken_back_and_others_are_left_alone():
	var player = await new_player("avatar.vrm", Vmd.new().morph("あ", 0, 1).morph("あ", 300, 1).motion())
	player.play()
	await frames(2)
	meshes(player).map(func(mesh): mesh.set("blend_shapes/Fcl_MTH_A", 0.5))
	meshes(player).map(func(mesh): mesh.set("blend_shapes/Fcl_MTH_O", 0.25))
	await frames(5)
	equal(shapes(player), {"Fcl_MTH_A": 1.0, "Fcl_MTH_O": 0.25})


func test_the_specifications_avatars_follow_its_rules():
	if not corpus():
		return
	# The weights of happy and blink that are set, and those that show.
	var cases = {
		"overrides": [[0.4, 1.0, 0.0, 1.0], [0.5, 0.5, 0.0, 0.5], [0.6, 1.0, 1.0, 0.0]],
		"overridden": [[0.0, 0.6, 0.0, 1.0], [0.0, 0.5, 0.0, 0.0], [0.1, 1.0, 0.1, 0.0]],
	}
	for kind in cases:
		var player = await new_player("%s/vrm/isbinary_%s_vrm1.vrm" % [corpus(), kind], null)
		var window = meshes(player).filter(func(mesh): return mesh.name == "Validation Window")[0]
		for case in cases[kind]:
			player.set_expression("happy", case[0])
			player.set_expression("blink", case[1])
			near([player.get_expression("happy"), player.get_expression("blink")], case.slice(2), 1e-6, kind)
			near(window.get_active_material(0).uv1_offset, 0.875 * Vector3(case[2], case[3], 0), 1e-6, kind)


func test_eye_bones_follow_the_motion_a_node_or_the_camera_within_their_range():
	for model in MODELS:
		var glance = Vmd.new().bone("両目", 0).bone("両目", 30, Vector3.ZERO, Quaternion(Vector3.UP, 1.0))
		var player = await new_player(model, glance.motion())
		var yaw = func(): return turn(player, "LeftEye").get_euler().y
		player.seek(0.05)
		near(yaw.call(), 0.05, 1e-3)
		player.seek(1)
		var limit = yaw.call()
		check(limit > 0.1 and limit < 0.5, limit)

		player.gaze_target = Camera3D.new()
		add_child(player.gaze_target)
		player.gaze_target.make_current()
		for gaze in [[VmdPlayer.GAZE_TARGET, 1], [VmdPlayer.GAZE_CAMERA, -1]]:
			player.gaze_mode = gaze[0]
			player.gaze_target.position = joint(player, "LeftEye") + Vector3(9 * gaze[1], 3, 9)
			await frames(1)
			check(yaw.call() * gaze[1] > 0.02 and absf(yaw.call()) < limit + 1e-4, yaw.call())
			below(turn(player, "RightEye").get_euler().x, -0.01, "it looks up")


func test_gaze_by_expression():
	var player = await new_player(
		"avatar_gaze_shapes.vrm", Vmd.new().bone("両目", 0, Vector3.ZERO, Quaternion(Vector3.UP, -0.13)).motion()
	)
	player.seek(0)
	near([player.get_expression("lookRight"), player.get_expression("lookLeft")], [0.5, 0.0], 0.01)
	equal([shapes(player).size(), player.get_problems()], [1, []])
