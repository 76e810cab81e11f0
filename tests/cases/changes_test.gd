extends "res://tests/support/case.gd"
## What a script or another node changes while a dance is on.


func sample():
	var scene = await open(
		{"Motions": {"a": dancer("avatar.vrm", "dance.vmd")}, "Camera": {"AnimationFilePath": "camera.vmd"}}
	)
	return scene


func test_a_changed_property_never_shows_the_rest_pose():
	var player = await new_player()
	player.seek(11.3)
	var pose = joints(player)
	for property in ["springs_enabled", "ground_enabled"]:
		player.set(property, not player.get(property))
		near(joints(player), pose, 1e-4, property)
	for property in ["motion", "move_scale", "foot_ik_mode", "bone_map", "body_adjust"]:
		player.set(property, player.get(property))
		near(joints(player), pose, 1e-4, property)


func test_the_face_is_blended_over_what_another_node_writes():
	var player = await new_player()
	var mesh = meshes(player).filter(func(found): return found.find_blend_shape_by_name("Fcl_MTH_A") >= 0)[0]
	var shape = mesh.find_blend_shape_by_name("Fcl_MTH_A")
	player.play()
	player.pause()
	player.set_expression("Fcl_MTH_A", 0.2)
	await frames(2)
	mesh.set_blend_shape_value(shape, 0.7)
	await frames(2)
	near(mesh.get_blend_shape_value(shape), 0.2, 1e-6)
	player.clear_expression("Fcl_MTH_A")
	player.influence = 0
	await frames(2)
	near(mesh.get_blend_shape_value(shape), 0.7, 1e-6)


func test_a_duplicate_loads_its_own_content_once():
	var copy = (await sample()).duplicate()
	add_child(copy)
	await copy.load_finished
	equal(copy.find_children("*", "Skeleton3D", true, false).size(), 1)


func test_unloading_gives_back_the_camera_and_stops_followers():
	var cameras = [Camera3D.new(), Camera3D.new()]
	cameras.map(add_child)
	cameras[1].make_current()
	var scene = await sample()
	var player = await new_player()
	player.get_parent().reparent(scene)
	scene.play()
	var camera = scene.get_camera()
	camera.property_list_changed.connect(func(): return scene.time)
	camera.projection = Camera3D.PROJECTION_ORTHOGONAL
	scene.camera_scale = INF
	await frames(3)
	check(camera.current and camera.position.is_finite() and player.is_playing())
	scene.unload()
	await frames(2)
	equal([cameras[1].current, player.is_playing()], [true, false])


func test_autoplay_starts_when_the_first_avatar_arrives():
	var scene = DanceScene.new()
	add_child(scene)
	var player = await new_player()
	player.get_parent().reparent(scene)
	await scene.load_finished
	check(scene.is_playing() and player.is_playing())


func test_an_avatar_that_arrives_late_is_found():
	expect_log("there is no Skeleton3D here")
	var holder = Node3D.new()
	add_child(holder)
	var other = await new_player()
	var player = VmdPlayer.new()
	player.motion = other.motion
	holder.add_child(player)
	player.play()
	await frames(2)
	other.get_parent().reparent(holder)
	await frames(30)
	equal(player.get_skeleton(), other.get_skeleton())


func test_credits_wait_for_the_dance_and_leave_with_it():
	var scene = await sample()
	var captions = load("res://addons/odori/captions/captions.tscn").instantiate()
	captions.seconds_per_page = 0.1
	add_child(captions)
	await frames(30)
	check(captions.visible)
	scene.unload()
	await frames(2)
	check(not captions.visible)


func test_a_time_that_is_set_before_entering_the_tree_is_where_playing_starts():
	var scene = DanceScene.new()
	scene.parent_path = fixtures
	scene.inline_layer = {"Motions": {"a": dancer()}}
	scene.seek(7)
	scene.play()
	equal(scene.time, 7.0)
	add_child(scene)
	await scene.load_finished
	equal([scene.time, scene.get_player("a").time, scene.is_playing()], [7.0, 7.0, true])

	var other = await new_player()
	var player = VmdPlayer.new()
	player.motion = other.motion
	player.autoplay = true
	player.seek(7)
	other.add_sibling(player)
	equal([player.time, player.is_playing()], [7.0, true])


func test_a_delay_shows_at_once_in_a_paused_scene():
	var scene = await open({"Motions": {"a": dancer(), "b": dancer()}})
	scene.seek(3)
	var earlier = joints(scene.get_player("a"))
	scene.seek(5)
	var player = scene.get_player("b")
	for delay in [NAN, -1, 2]:
		player.scene_delay = delay
	equal([player.time, scene.get_player("a").time], [3.0, 5.0])
	near(joints(player), earlier, 1e-4)


func test_a_password_is_refused_where_it_would_protect_nothing():
	expect_log("only a .zip can have a password")
	var scene = await open({"Motions": {"a": dancer()}})
	var path = scratch.path_join("secret.json")
	scene.save_scene(path, "secret")
	equal([(await scene.save_finished)[0], FileAccess.file_exists(path)], [ERR_FILE_CANT_WRITE, false])
