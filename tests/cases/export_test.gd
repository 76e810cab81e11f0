extends "res://tests/support/case.gd"
## Runs: exported
## Runs: exported, godot-vrm
## Runs: exported, as-android

const Textures = preload("res://tests/support/textures.gd")
const SCRIPTED = "res://dances/scripted.txt"

var warnings = Array(OS.get_environment("ODORI_EXPORT_WARNINGS").split("\n"))


func test_everything_that_a_saved_node_names_plays():
	expect_log("Signal: 'skeleton_updated'")
	var scene = load("res://show.tscn").instantiate()
	check(FileAccess.file_exists(scene.get_node("Spare").face_map))
	check(FileAccess.file_exists(scene.get_node("Spare").source_model))
	scene.get_node("Spare").free()
	add_child(scene)
	equal(await scene.load_finished, OK)
	equal([errors(scene), Array(scene.get_dancer_names())], [[], ["lead", "zipped", "inline"]])
	check(scene.get_background("stage") and scene.get_credits()[0].kind == "music")
	for dancer_name in ["lead", "zipped"]:
		scene.seek(0)
		var start = joints(scene.get_player(dancer_name))
		scene.seek(10)
		above(distance(joints(scene.get_player(dancer_name)), start), 0.1)


func test_avatars_are_toon_shaded_whether_loaded_or_imported():
	var imported = load("res://avatar.tscn").instantiate()
	var player = imported.get_node("Player")
	player.motion = DanceMotion.load_from_file("res://sample/dance.vmd")
	expect_log("Signal: 'skeleton_updated'")
	add_child(imported)
	var loaded = await new_player("res://sample/avatar.vrm", player.motion)
	for own in [player, loaded]:
		own.seek(13.1)
		var body = meshes(own).filter(func(mesh): return mesh.name == "karada")[0].get_active_material(0)
		check(body is ShaderMaterial and body.next_pass is ShaderMaterial)
		equal("odori" in body.shader.resource_path, "godot-vrm" not in mode, body.shader.resource_path)
		above(body.shader.get_shader_uniform_list().size(), 20, "the shader finds its includes")
		check("blink" in own.get_expression_names())
	near(joints(player), joints(loaded), 1e-3)


func test_imported_models_are_compressed_for_android_alone():
	for path in ["res://avatar.tscn", "res://sample/mmd/avatar.pmx"]:
		var model = load(path).instantiate()
		var images = Textures.images_of(model)
		var formats = images.map(func(image): return image.get_format())
		equal(Image.FORMAT_ETC2_RGB8 in formats, "as-android" in mode, "%s: %s" % [path, formats])
		check(images.any(func(image): return not image.is_compressed()), "the small ones stay raw")
		model.free()


func test_an_mmd_model_has_its_textures_and_its_shader():
	var scene = await open({"Motions": {"a": dancer("res://sample/mmd/avatar.pmx", "res://sample/dance.vmd")}})
	equal(scene.get_problems(), [])
	var material = meshes(scene.get_player("a"))[0].get_active_material(0)
	check(material.get_shader_parameter("base_texture"))
	above(material.shader.get_shader_uniform_list().size(), 20, "the shader finds its includes")
	check(load("res://sample/mmd/tex/c.png") is Texture2D, "what was imported from a texture is there too")


func test_a_file_that_a_script_names_is_packed_and_an_unnamed_one_is_not():
	equal([FileAccess.file_exists(SCRIPTED), FileAccess.file_exists("res://dances/" + "unused.txt")], [true, false])
	check(FileAccess.file_exists(load("res://other.tscn").get_state().get_node_property_value(0, 0).MAP))


func test_a_relative_path_in_a_scripts_layer_is_packed():
	expect_log("lost")
	expect_log("Signal: 'skeleton_updated'")
	var scene = load("res://inline.gd").new()
	add_child(scene)
	await scene.load_finished
	equal([errors(scene).size(), scene.get_player("dancer").find_humanoid_bone("Hips") >= 0], [1, true])
	near(scene.get_length(), 0.1, 1e-3, "a WAV that is not imported")
	check(scene.get_credits().any(func(credit): return "Credit me" in credit.description), "a pack's readme")


func test_an_avatar_that_is_not_imported_is_packed_once():
	var pack = FileAccess.get_file_as_bytes(OS.get_executable_path().get_basename() + ".pck")
	equal(pack.hex_encode().count(FileAccess.get_file_as_bytes("res://dances/kept.vrm").hex_encode()), 1)


func test_what_is_missing_is_a_warning_at_export():
	var others = warnings.filter(func(warning): return "INTERNET" not in warning)
	equal(others.size(), 2, str(warnings))
	for words in [["broken.json", "gone"], ["inline.gd", "lost"]]:
		check(others.any(func(warning): return words[0] in warning and words[1] in warning), str(warnings))


func test_only_android_is_told_of_the_internet_permission():
	expect_log("the server cannot be reached")
	var is_android = "as-android" in mode
	equal(warnings.any(func(warning): return "INTERNET" in warning and "broken.json" in warning), is_android)
	var closed = TCPServer.new()
	closed.listen(0, "127.0.0.1")
	var url = "http://127.0.0.1:%d/scene.json" % closed.get_local_port()
	closed.stop()
	var scene = await open([url])
	equal("INTERNET permission" in errors(scene)[0].message, is_android)
