@tool
extends "res://tests/support/case.gd"
## Runs: editor, rendered, real-time

const Glb = preload("res://tests/support/glb.gd")
const DANCE = "res://sample/dance.vmd"


func edit(root, file):
	root.name = "Dance"
	var packed = PackedScene.new()
	packed.pack(root)
	root.free()
	ResourceSaver.save(packed, file)
	EditorInterface.open_scene_from_path(file)
	EditorInterface.set_main_screen_editor("3D")
	await frames(3)
	return EditorInterface.get_edited_scene_root()


func select(object):
	if object is Resource:
		EditorInterface.edit_resource(object)
	else:
		EditorInterface.edit_node(object)
	await frames(3)


func control(control_name):
	return EditorInterface.get_base_control().find_child(control_name, true, false)


func saved_text(file):
	EditorInterface.save_scene()
	await frames(2)
	return FileAccess.get_file_as_string(file)


func test_a_scene_file_is_previewed_and_none_of_it_is_saved():
	var scene = await edit(DanceScene.new(), "res://preview.tscn")
	scene.layers = ["res://sample/scene.json"]
	equal(await scene.load_finished, OK)
	equal([scene.is_playing(), scene.get_problems()], [false, []])
	above(meshes(scene.get_player("lead")).size(), 1)
	var before = await saved_text("res://preview.tscn")
	await select(scene)
	control("OdoriPreview").get_node("Scrub").value = 21.5
	equal(scene.get_player("lead").time, 21.5)
	control("OdoriPreview").get_node("Play").pressed.emit()
	while scene.time <= 21.5:
		await frames(1)
	equal(await saved_text("res://preview.tscn"), before)
	await picture("editor")
	await select(load(DANCE))
	check("Length: 36.00 s" in control("MotionFacts").text and "センター" in control("MotionFacts").text)
	var other = Node3D.new()
	scene.add_child(other)
	other.owner = scene
	await select(other)
	check(not scene.is_playing(), "the preview ends with the selection")


func test_a_previewed_avatar_is_saved_and_left_at_rest():
	var donor = await new_player()
	var root = DanceScene.new()
	var avatar = donor.get_parent()
	avatar.reparent(root, false)
	avatar.scene_file_path = ""
	for node in root.find_children("*", "", true, false):
		node.owner = root
	donor.motion = load(DANCE)
	var scene = await edit(root, "res://own.tscn")
	var player = scene.find_children("*", "VmdPlayer")[0]
	var rest = joints(player)
	var before = await saved_text("res://own.tscn")
	for previewed in [scene, player]:
		await select(previewed)
		control("OdoriPreview").get_node("Scrub").value = 35.9
		await frames(2)
		above(distance(joints(player), rest), 0.1)
		check(await saved_text("res://own.tscn") == before, "the preview was saved")
		above(distance(joints(player), rest), 0.1, "the preview goes on")
		control("OdoriPreview").get_node("Stop").pressed.emit()
		await frames(2)
		near(joints(player), rest, 1e-6)
		equal(shapes(player), {})
	control("BakeAnimation").get_child(0).file_selected.emit("res://baked.res")
	equal(load("res://baked.res").length, 36.0)


## A scene with the imported avatar as its first child and a player as its second.
func dragged_in(file):
	var root = Node3D.new()
	root.add_child(load(file).instantiate(PackedScene.GEN_EDIT_STATE_INSTANCE))
	root.add_child(VmdPlayer.new())
	root.get_child(1).motion = load(DANCE)
	for child in root.get_children():
		child.owner = root
	return root


func test_what_hangs_on_a_posed_bone_is_saved_at_rest():
	var root = dragged_in("res://sample/avatar.vrm")
	var attachment = BoneAttachment3D.new()
	attachment.bone_name = "hidari_tekubi"
	root.get_node("avatar/Skeleton3D").add_child(attachment)
	attachment.owner = root
	root.set_editable_instance(root.get_child(0), true)
	var scene = await edit(root, "res://attached.tscn")
	var before = await saved_text("res://attached.tscn")
	check("BoneAttachment3D" in before)
	scene.get_child(1).seek(20)
	await frames(2)
	check(await saved_text("res://attached.tscn") == before, "the pose was saved")


func test_a_vrm_is_in_the_dock_and_can_be_dragged_into_a_scene():
	for file in ["res://sample/avatar.vrm", "res://sample/avatar_vrm0.vrm"]:
		equal(EditorInterface.get_resource_filesystem().get_file_type(file), "PackedScene")
		var root = dragged_in(file)
		var player = (await edit(root, "res://%s.tscn" % file.get_file().get_basename())).get_child(1)
		var loaded = await new_player(file)
		for own in [player, loaded]:
			own.seek(13.1)
		near(joints(player) + spring_tips(player), joints(loaded) + spring_tips(loaded), 1e-4, file)
		equal([shapes(player), player.get_expression_names()], [shapes(loaded), loaded.get_expression_names()], file)
		var material = meshes(player).filter(func(mesh): return mesh.name == "karada")[0].get_active_material(0)
		check(material.next_pass and material.get_shader_parameter("base_texture").get_image().has_mipmaps(), file)
	await picture("imported")


func test_an_mmd_model_is_imported_with_its_textures_morphs_and_physics():
	for format in ["pmx", "pmd"]:
		var file = "res://sample/mmd/avatar." + format
		equal(EditorInterface.get_resource_filesystem().get_file_type(file), "PackedScene")
		var player = (await edit(dragged_in(file), "res://%s.tscn" % format)).get_child(1)
		var loaded = await new_player(file)
		var hair = func(own): return own.get_skeleton().get_bone_global_pose(own.get_skeleton().find_bone("左髪5")).origin
		for own in [player, loaded]:
			own.seek(13.1)
		near(joints(player) + [hair.call(player)], joints(loaded) + [hair.call(loaded)], 1e-3, file)
		equal([shapes(player), player.get_expression_names()], [shapes(loaded), loaded.get_expression_names()], file)
		var material = meshes(player)[0].get_active_material(0)
		check(material.next_pass and material.get_shader_parameter("base_texture").get_image().has_mipmaps(), file)
	await picture("imported_mmd")


## `options` is the text of the `.import` file.
func import(file, glb, options):
	FileAccess.open(file, FileAccess.WRITE).store_buffer(glb.bytes())
	FileAccess.open(file + ".import", FileAccess.WRITE).store_string(options)
	EditorInterface.get_resource_filesystem().update_file(file)
	EditorInterface.get_resource_filesystem().reimport_files([file])
	await frames(2)


func test_root_scale_and_name_hints_leave_an_imported_avatar_whole():
	var glb = Glb.new("res://sample/avatar.vrm")
	glb.json.nodes[glb.named("karada")].name = "karada_wheel"
	await import("res://big.vrm", glb, '[remap]\nimporter="scene"\n[params]\nnodes/root_scale=2.0')
	var players = []
	for file in ["res://big.vrm", "res://sample/avatar.vrm"]:
		players.append(VmdPlayer.new())
		players[-1].motion = load(DANCE)
		add_child(load(file).instantiate())
		get_child(-1).add_child(players[-1])
	get_child(-1).scale *= 2
	for player in players:
		player.seek(13.1)
	near(joints(players[0]) + spring_tips(players[0]), joints(players[1]) + spring_tips(players[1]), 1e-3)
	var bounds = func(player): return meshes(player).map(func(mesh): return (mesh.global_transform * mesh.get_aabb()).end)
	near(bounds.call(players[0]), bounds.call(players[1]), 1e-3)
	equal(get_child(-2).find_children("*", "VehicleWheel3D"), [])


func test_uid_paths_load():
	var uid = func(path): return ResourceUID.path_to_uid(path)
	var entry = dancer(uid.call("res://sample/avatar.vrm"), uid.call(DANCE))
	check(entry.Model.ModelFilePath.begins_with("uid://") and entry.Animation.AnimationFilePath.begins_with("uid://"))
	var scene = await open({"Motions": {"a": entry}})
	equal([scene.get_problems(), scene.get_player("a").motion.get_length()], [[], 36.0])
	equal(DanceMotion.load_from_file(uid.call(DANCE)).get_length(), 36.0)
	expect_log("no file of the project has this uid")
	has_problem(await open({"Motions": {"a": dancer("uid://abc")}}), ["uid://abc", "no file"])


func test_every_property_has_its_text_in_the_class_reference():
	for type in ["DanceScene", "VmdPlayer"]:
		EditorInterface.get_script_editor().goto_help("class_name:" + type)
		var page = func():
			var labels = EditorInterface.get_script_editor().find_children("*", "RichTextLabel", true, false)
			var texts = labels.filter(func(label): return label.is_visible_in_tree())
			return "".join(texts.map(func(label): return label.get_parsed_text()))
		await until(func(): return type in page.call().left(40) and "speed_scale" in page.call())
		check("Starts again at the end" in page.call(), type)
		check("no description for this property" not in page.call(), type)
	var labels = EditorInterface.get_script_editor().find_children("*", "RichTextLabel", true, false)
	var text = "".join(labels.map(func(label): return label.get_parsed_text()))
	for part in ["enum ClockMode", "flags BakeFlags", "Time passes in each drawn frame", "LOOP_PINGPONG = 2"]:
		check(part in text.replace("\u00a0", " "), part)
	EditorInterface.set_main_screen_editor("3D")


func test_the_preview_bar_shows_for_a_node_that_was_selected_before_the_plugin_was_enabled():
	var scene = await edit(DanceScene.new(), "res://enabling.tscn")
	EditorInterface.set_plugin_enabled("odori", false)
	await select(scene)
	EditorInterface.set_plugin_enabled("odori", true)
	await frames(2)
	check(control("OdoriPreview").is_visible_in_tree() and control("OdoriPreview").playable == scene)
	var other = Node3D.new()
	scene.add_child(other)
	await select(other)
	check(not control("OdoriPreview").visible, "and goes with the selection")


func test_disabling_the_plugin_and_closing_mid_load_are_clean():
	var scene = await edit(DanceScene.new(), "res://closing.tscn")
	await select(scene)
	scene.layers = ["res://sample/scene.json"]
	await scene.load_started
	EditorInterface.set_plugin_enabled("odori", false)
	equal(await scene.load_finished, OK)
	equal(control("OdoriPreview"), null)
	scene.unload()
	scene.load_scene()
	quits = true
