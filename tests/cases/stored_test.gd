extends "res://tests/support/case.gd"
## Files that a release wrote must open whole in every later one.

const FILES = [
	"0.1.tscn", "0.1-game.tscn", "0.2.tscn", "0.2-contacts.tscn", "0.2-rhythm.tscn", "0.2-studio.tscn", "0.2-quest.tscn"
]


## This comes first, so that it is the first scene of the game.
func test_an_avatar_that_was_saved_while_sharing_has_its_own_skeleton_and_grip():
	var level = load("res://tests/stored/0.2-avatars.scn").instantiate()
	add_child(level)
	await frames(2)
	var mesh = level.get_node("Follower/Skeleton3D/karada")
	equal(mesh.get_node(mesh.skeleton), mesh.get_parent())
	check(level.get_node("Holder/Player").get_grip("RightHand").has_node("Prop"))


func test_every_saved_property_is_in_a_file_and_comes_back():
	var found = []
	for file in FILES:
		var packed = load("res://tests/stored/" + file)
		var scene = packed.instantiate()
		var state = packed.get_state()
		for index in state.get_node_count():
			var node = scene.get_node(state.get_node_path(index))
			for property in state.get_node_property_count(index):
				var stored = state.get_node_property_value(index, property)
				var key = state.get_node_property_name(index, property)
				equal(node.get(key), node.get_node(stored) if stored is NodePath else stored, key)
				found.append([node.get_class(), str(key)])
		scene.free()
	for type in ["DanceScene", "VmdPlayer", "HitVolumes", "DanceSync"]:
		for property in ClassDB.class_get_property_list(type, true):
			check([type, property.name] in found or not property.usage & PROPERTY_USAGE_STORAGE, property.name)


func test_the_resources_of_0_1_are_whole():
	var scenes = FILES.map(func(file): return load("res://tests/stored/" + file).instantiate())
	equal(scenes[0].model_cache.memory_budget_mb, 64)
	var player = await new_player("avatar.vrm", scenes[0].camera_motion)
	player.seek(1)
	near(turn(player, "Head"), Quaternion(Vector3.UP, 1), 1e-4)
	player.motion = scenes[1].get_node("Player").motion
	player.seek(1)
	near(turn(player, "Head"), Quaternion(Vector3.UP, -PI / 6), 1e-3, "a mirrored BVH with a joint map")
	for scene in scenes:
		scene.free()


func test_a_saved_avatar_dances_and_keeps_its_prop():
	var fresh = await new_player("avatar_rotated.vrm", null)
	for file in ["0.1-avatar.scn", "0.2-avatars.scn"]:
		var level = load("res://tests/stored/" + file).instantiate()
		add_child(level)
		var player = level.get_node("Holder/Player")
		fresh.motion = DanceMotion.load_from_file(fixture("dance.vmd"))
		player.motion = fresh.motion
		player.seek(9)
		fresh.seek(9)
		await frames(2)
		near(joints(player), joints(fresh), 1e-4, file)
		near(level.find_child("Prop").global_position, fresh.get_grip("RightHand").global_position, 1e-4, file)


func test_a_saved_avatar_keeps_the_body_that_was_measured():
	var avatar = load("res://tests/stored/0.2-body.scn").instantiate()
	add_child(avatar)
	var fresh = await new_player("avatar.vrm", avatar.get_node("Player").motion)
	var bare = avatar.duplicate()
	bare.get_node("Skeleton3D").remove_meta("odori_traits")
	add_child(bare)
	var players = [fresh, avatar.get_node("Player"), bare.get_node("Player")]
	for player in players:
		player.seek(0)
	near(joints(players[1]), joints(fresh), 1e-4)
	above(distance(joints(players[2]), joints(fresh)), 0.01, "its meshes were left out, so only the saved body can tell")


func test_a_saved_toon_avatar_has_its_material_face_springs_and_constraint():
	var avatar = load("res://tests/stored/0.2-toon.scn").instantiate()
	add_child(avatar)
	var player = avatar.get_node("Player")
	var material = meshes(player)[0].get_active_material(0)
	for own in [material, material.next_pass]:
		var uniforms = own.shader.get_shader_uniform_list().map(func(uniform): return uniform.name)
		check(["base_color", "base_texture", "shade_color", "outline_color"].all(uniforms.has), str(uniforms))
	equal(material.next_pass.get_shader_parameter("outline_width"), 0.25)

	expect_log("A face map can give them one")
	player.motion = DanceMotion.load_from_file(fixture("dance.vmd"))
	player.seek(20)
	var skeleton = player.get_skeleton()
	var sleeve = skeleton.find_bone("sleeve")
	var change = skeleton.get_bone_global_pose(sleeve) * skeleton.get_bone_global_rest(sleeve).affine_inverse()
	near(change.basis.get_rotation_quaternion(), turn(player, "LeftUpperArm"), 0.01)
	above(largest(sway(player).map(func(rotation): return rotation.get_angle())), 0.01)
	player.set_expression("blink", 1)
	await frames(1)
	check(meshes(player)[0].get_active_material(0).get_shader_parameter("shade_color").is_equal_approx(Color.GREEN))


func test_a_saved_mmd_model_has_its_rules_morphs_physics_and_material():
	var avatar = load("res://tests/stored/0.2-mmd.scn").instantiate()
	add_child(avatar)
	var player = avatar.get_node("Player")
	var fresh = await new_player("mmd/avatar.pmx")
	player.motion = fresh.motion
	var places = []
	for own in [player, fresh]:
		own.seek(13.1)
		own.set_expression("照れ", 1)
		var skeleton = own.get_skeleton()
		var place = func(bone): return skeleton.get_bone_global_pose(skeleton.find_bone(bone)).origin
		places.append(["左手首", "右足先EX", "アホ毛先", "左髪5"].map(place))
	near(places[0], places[1], 0.02)
	equal(shapes(player), shapes(fresh))
	var materials = []
	for mesh in meshes(player):
		materials.append_array(range(mesh.mesh.get_surface_count()).map(mesh.get_active_material))
	var blush = materials.filter(func(material): return material.resource_name == "頬")[0]
	near(blush.get_shader_parameter("diffuse").w, 1.0, 1e-4)
	var uniforms = blush.shader.get_shader_uniform_list().map(func(uniform): return uniform.name)
	check(["diffuse", "ambient", "base_texture", "toon_texture", "uv_morphs"].all(uniforms.has), str(uniforms))


func test_scenery_keeps_its_own_motion():
	var scene = await open([ProjectSettings.globalize_path("res://tests/stored/0.2-scenery.json")])
	var player = scene.get_background("crowd").get_node("VmdPlayer")
	equal([errors(scene), player.scene_delay, scene.get_length()], [[], 2.0, 38.0])


func test_a_scene_keeps_its_face_motion_rate_and_readme():
	var scene = await open([ProjectSettings.globalize_path("res://tests/stored/0.2-parts.json")])
	equal([scene.get_problems(), scene.get_length()], [[], 18.0])
	check(scene.get_credits().any(func(credit): return credit.description == "Notes\n\nTerms"))


func test_a_scene_keeps_its_look_camera_mirror_gaze_and_hidden_meshes():
	var scene = await open([ProjectSettings.globalize_path("res://tests/stored/0.2-studio.json")])
	var player = scene.get_player("lead")
	var environment = get_world_3d().environment
	equal([scene.get_problems(), player.gaze_mode, scene.get_camera().fov], [[], VmdPlayer.GAZE_CAMERA, 30.0])
	equal([environment.background_color.to_html(false), environment.glow_intensity], ["102030", 0.5])
	equal(meshes(player).filter(func(mesh): return not mesh.visible).map(func(mesh): return mesh.name), [&"karada"])
	var plain = await new_player()
	for own in [player, plain]:
		own.seek(10)
	near(joint(player, "LeftHand") * Vector3(-1, 1, 1), joint(plain, "RightHand"), 0.005)


func test_the_viewer_keeps_every_setting():
	var text = FileAccess.get_file_as_string("res://tests/stored/0.2-viewer.json")
	var settings = load("res://demo/settings.gd").new()
	settings.path = write("viewer.json", text)
	add_child(settings)
	for key in settings.DEFAULTS:
		equal(settings.value(key), JSON.parse_string(text).get(key), key)


func test_a_motion_keeps_its_face_and_its_rate():
	var player = await new_player("avatar.vrm", load("res://tests/stored/0.2-face-and-rate.tres"))
	player.seek(1)
	equal([player.get_length(), player.get_expression("oh")], [1.0, 1.0])
	near(turn(player, "Head"), Quaternion(Vector3.UP, 1), 1e-4, "the face's key on the head does not still it")


func test_a_motion_keeps_its_trim():
	var player = await new_player("avatar.vrm", load("res://tests/stored/0.2-trimmed.tres"))
	near(player.get_length(), 0.25, 1e-6)
	for case in [[0.0, -0.5], [0.25, -1.0]]:
		player.seek(case[0])
		near(turn(player, "Head"), Quaternion(Vector3.UP, case[1]), 1e-4, "trimmed, twice as fast and mirrored")
