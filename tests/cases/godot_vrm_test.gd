extends "res://tests/support/case.gd"
## Runs: godot-vrm
## Runs: godot-vrm, exported

const FILES = ["avatar.vrm", "avatar_vrm0.vrm"]


func _ready():
	# The release template logs this on freeing any BoneAttachment3D, with no addon at all.
	if "exported" in mode:
		expect_log("Signal: 'skeleton_updated'")


func has_its_shader(player):
	return "Godot-MToon-Shader" in meshes(player)[0].get_active_material(0).shader.resource_path


func script_springs_are_on(player):
	return player.get_parent().get_node("secondary").internal_modifier_node.active


func imported_player(file):
	var avatar = load("res://sample/" + file).instantiate()
	add_child(avatar)
	var player = VmdPlayer.new()
	player.motion = load("res://sample/dance.vmd")
	avatar.add_child(player)
	return player


func test_imported_run_time_and_built_in_avatars_dance_alike():
	for file in FILES:
		var players = [imported_player(file), await new_player(file)]
		set_setting("odori/loading/use_godot_vrm", false)
		players.append(await new_player(file))
		set_setting("odori/loading/use_godot_vrm", true)
		equal(players.map(has_its_shader), [true, true, false])
		for seconds in [4.3, 13.1, 27.9, 35.9]:
			for player in players:
				player.seek(seconds)
			for player in players.slice(0, 2):
				near(joints(player), joints(players[2]), 3e-4, file)
				near(turn(player, "LeftEye"), turn(players[2], "LeftEye"), 0.01, file)
				equal(shapes(player), shapes(players[2]), file)
				# Its editor importer reads every stiffness of a VRM 1.0 as 1.
				var is_misread = player == players[0] and file == "avatar.vrm"
				near(spring_tips(player), spring_tips(players[2]), 0.03 if is_misread else 0.002, file)


func test_its_textures_have_mipmaps_and_its_outlines_are_drawn_first():
	for file in FILES:
		for player in [imported_player(file), await new_player(file)]:
			player.seek(0)
			var material = meshes(player).filter(func(mesh): return mesh.name == "karada")[0].get_active_material(0)
			check(material.get_shader_parameter("_MainTex").get_image().has_mipmaps(), file)
			below(material.next_pass.render_priority, material.render_priority, file)


func test_its_script_springs_are_off_while_a_player_drives():
	var player = imported_player("avatar.vrm")
	await frames(2)
	check(script_springs_are_on(player))
	player.springs_enabled = false
	player.play()
	await frames(2)
	check(not script_springs_are_on(player) and not player.get_parent().get_node("AnimationPlayer").is_playing())
	player.stop()
	check(script_springs_are_on(player))


func test_several_load_at_once():
	var definition = {"Motions": {}}
	for file in FILES + ["avatar_left.vrm", "avatar_right.vrm", "res://sample/avatar_vrm0.vrm"]:
		definition.Motions[file] = dancer(file)
	var scene = new_scene(definition)
	scene.load_scene()
	await scene.load_finished
	equal(scene.get_problems(), [])
	for dancer_name in definition.Motions:
		check(has_its_shader(scene.get_player(dancer_name)) and scene.get_dancer(dancer_name).get_child(0).vrm_meta.title)


func test_corpus_avatars_load_through_it():
	if not corpus():
		return
	for file in DirAccess.get_files_at(corpus() + "/vrm"):
		var player = await new_player(corpus() + "/vrm/" + file, null)
		check(player.get_parent().get("vrm_meta") and player.get_skeleton(), file)


func test_quitting_while_it_loads_is_clean():
	var scene = new_scene(["scene.json"])
	scene.load_scene()
	await scene.load_progressed
	equal(scene.get_dancer_names().size(), 0)
	quits = true


func test_a_file_that_the_import_dock_keeps_is_loaded_by_odori():
	var file = "res://sample/avatar.vrm"
	# An export cannot be written to, so there the imported avatar stands in.
	if "exported" not in mode:
		DirAccess.copy_absolute(file, "res://kept.vrm")
		file = "res://kept.vrm"
		FileAccess.open(file + ".import", FileAccess.WRITE).store_string('[remap]\nimporter="keep"')
	var scene = await open({"Motions": {"a": dancer(file, [])}})
	equal(errors(scene), [])
	check("blink" in scene.get_player("a").get_expression_names())
