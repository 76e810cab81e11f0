extends "res://tests/support/case.gd"
## Cameras, lights, credits, and scenes that are built from nodes.


func with_camera(vmd, properties = {}):
	var camera = {"AnimationFilePath": write("camera.vmd", vmd.bytes()), "DelayTime": 1}
	return await open({"Camera": camera, "Motions": {"a": dancer()}}, properties)


func test_the_camera_moves_cuts_and_goes_orthographic():
	var vmd = Vmd.new().camera(0, Vector3(0, 10, 0), -50).camera(30, Vector3(0, 10, 0), -25, Vector3(0, PI, 0), 50)
	vmd.camera(31, Vector3(5, 0, 5), -10, Vector3.ZERO, 90, true).light(0, Color.RED, Vector3(1, 0, 0)).light(
		60, Color.BLUE, Vector3(0, 0, 1)
	)
	var scene = await with_camera(vmd)
	var camera = scene.get_camera()
	check(camera.current)
	near(camera.position, Vector3(0, 0.8, 4), 1e-5)
	scene.seek(1.5)
	near([camera.position, -camera.basis.z, camera.fov], [Vector3(3, 0.8, 0), Vector3.LEFT, 40.0], 1e-4)
	scene.seek(1 + 30.9 / 30)
	near(camera.position, Vector3(0, 0.8, -2), 1e-4, "it holds until the cut")
	scene.seek(3)
	near([camera.position, camera.size], [Vector3(0.4, 0, 0.4), 1.6], 1e-4)
	equal(camera.projection, Camera3D.PROJECTION_ORTHOGONAL)
	scene.seek(2)
	near(
		[scene.get_light().light_color, -scene.get_light().basis.z],
		[Color(0.5, 0, 0.5), Vector3(1, 0, -1).normalized()],
		1e-4
	)
	scene.camera_scale = 0
	scene.seek(0)
	check(camera.position.z > 2.5 and camera.position.z < 3.9, "the sample is smaller than MMD's model")


func test_an_xr_camera_is_left_alone():
	var origin = XROrigin3D.new()
	origin.add_child(XRCamera3D.new())
	add_child(origin)
	await with_camera(Vmd.new().camera(0, Vector3.ONE, -50))
	equal([get_viewport().get_camera_3d(), origin.get_child(0).transform], [origin.get_child(0), Transform3D.IDENTITY])


func test_a_scene_of_nodes_runs_on_one_clock():
	var scene = DanceScene.new()
	var players = [await new_player(), await new_player()]
	for player in players:
		player.get_parent().reparent(scene, false)
	players[1].scene_delay = 2
	scene.camera_motion = load("res://demo/sample/camera.vmd")
	add_child(scene)
	await scene.load_finished
	scene.seek(5)
	await frames(31)
	near([players[0].time, players[1].time, scene.get_length()], [5.5, 3.5, 38.0], 1e-6)
	check(scene.get_camera() != null)
	scene.music = load("res://demo/sample/music.wav")
	scene.load_scene()
	await scene.load_finished
	equal(scene.get_credits().map(func(credit): return credit.caption), ["music", "Momo", "dance", "Momo", "dance"])
	players[0].get_parent().reparent(self)
	check(not players[0].is_playing() and players[1].is_playing())


func test_time_can_be_keyed_by_an_animation_player():
	var scene = await open({"Motions": {"a": dancer()}})
	for keyed in [scene, await new_player()]:
		var animation = Animation.new()
		animation.add_track(Animation.TYPE_VALUE)
		animation.track_set_path(0, "%s:time" % get_path_to(keyed))
		animation.track_insert_key(0, 0, 10.0)
		animation.track_insert_key(0, 1, 12.0)
		var events = [record(keyed.external_control_started), record(keyed.external_control_ended)]
		keyed.play()
		var animator = play_animation(animation, self)
		await frames(31)
		near(keyed.time, 10 + 2 * animator.current_animation_position, 1e-5)
		equal(events, [[[]], []])
		await frames(60)
		equal(events, [[[]], [[]]])
		above(keyed.time, 12.2, "its own clock goes on")


func play_animation(animation, root):
	var animator = AnimationPlayer.new()
	animator.add_animation_library("", AnimationLibrary.new())
	animator.get_animation_library("").add_animation("it", animation)
	root.add_child(animator)
	animator.play("it")
	return animator


func test_a_baked_animation_poses_as_the_player_does():
	var player = await new_player("avatar_rotated.vrm")
	var other = await new_player("avatar_rotated.vrm", null)
	var animator = play_animation(player.bake_animation(), other.get_parent())
	for seconds in [2.0, 17.5, 35.9]:
		player.seek(seconds)
		animator.seek(seconds, true)
		near(joints(other), joints(player), 2e-4)
		equal(shapes(other).keys(), shapes(player).keys())
	equal(other.bake_animation(), null)


func test_credits_are_filled_in_and_captions_group_page_and_translate_them():
	expect_log("not humanoid")
	var definition = {
		"Audio": {"AudioFilePath": "music.wav"}, "Motions": {"_base": {}, "prop": dancer("stage.glb", [])}
	}
	for index in 3:
		definition.Motions[str(index)] = dancer()
	definition.Motions["2"].ModelInformation = {"Caption": "[b]ミク[/b] <b>%s"}
	var captions = load("res://addons/odori/captions/captions_3d.tscn").instantiate()
	add_child(captions)
	var label = captions.get_node("Panel/Captions/Text")
	label.get_parent().lines_per_page = 5
	var credits = (await open(definition, {"autoplay": true})).get_credits()
	var brief = credits.map(func(credit): return "{kind} {dancer} {caption} {author}".format(credit))
	equal(
		brief.slice(0, 5),
		["music  music 作者不明", "model prop 不明 不明", "motion prop 不明 作者不明", "model 0 Momo Odori", "motion 0 dance 作者不明"]
	)
	equal([credits[7].author, credits[7].license.allows_redistribution], ["", true])
	await frames(2)
	check(
		label.text.count("Momo") == 1 and "[b]ミク[/b] <b>%s" in label.text and "Music: author unknown" in label.text,
		label.text
	)
	check(label.get_theme_font("font").fallbacks[0].has_char("振".unicode_at(0)))
	TranslationServer.set_locale("ja")
	await frames(6 * 60)
	check("振付: 作者不明" in label.text and "Momo" not in label.text, label.text)
	TranslationServer.set_locale("en")
	await frames(6 * 60)
	check(not label.get_parent().visible)
