@tool
extends "res://tests/support/case.gd"
## Runs: editor, rendered, real-time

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
	# An avatar that Odori loaded is saved without its expressions.
	expect_log("照れ")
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
		above(distance(joints(player), rest), 0.1)
		check(await saved_text("res://own.tscn") == before, "the preview was saved")
		above(distance(joints(player), rest), 0.1, "the preview goes on")
		control("OdoriPreview").get_node("Stop").pressed.emit()
		await frames(2)
		near(joints(player), rest, 1e-6)
		equal(shapes(player), {})
	control("BakeAnimation").get_child(0).file_selected.emit("res://baked.res")
	equal(load("res://baked.res").length, 36.0)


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
