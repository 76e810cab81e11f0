extends "res://tests/support/case.gd"
## Runs: rendered, godot-vrm
## It needs a window, because the headless renderer cannot make materials on two threads at once.


func test_the_users_own_gltf_loads_are_untouched_while_godot_vrm_loads_a_scene():
	var definition = {"Motions": {}}
	for file in ["avatar.vrm", "avatar_vrm0.vrm", "avatar_left.vrm", "avatar_right.vrm"]:
		definition.Motions[file] = dancer(file)
	var scene = new_scene(definition)
	var ends = record(scene.load_finished)
	scene.load_scene()
	while ends.is_empty():
		var state = GLTFState.new()
		var document = GLTFDocument.new()
		document.append_from_file(fixture("avatar_vrm0.vrm"), state)
		var own = document.generate_scene(state)
		check(own.get("vrm_meta") == null)
		own.free()
		await frames(1)
	equal(scene.get_problems(), [])
	for dancer_name in definition.Motions:
		check(scene.get_dancer(dancer_name).get_child(0).vrm_meta.title)
