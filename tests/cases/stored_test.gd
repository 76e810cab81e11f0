extends "res://tests/support/case.gd"
## Files that a release wrote must open whole in every later one.


func test_a_scene_saved_by_0_1_has_every_value():
	var packed = load("res://tests/stored/0.1.tscn")
	var scene = packed.instantiate()
	var state = packed.get_state()
	var count = 0
	for index in state.get_node_count():
		var node = scene.get_node(state.get_node_path(index))
		for property in state.get_node_property_count(index):
			var stored = state.get_node_property_value(index, property)
			var property_name = state.get_node_property_name(index, property)
			equal(node.get(property_name), node.get_node(stored) if stored is NodePath else stored, property_name)
			count += 1
	equal([count, scene.model_cache.memory_budget_mb], [34, 64])
	var player = await new_player("avatar.vrm", scene.camera_motion)
	player.seek(1)
	near(turn(player, "Head"), Quaternion(Vector3.UP, 1), 1e-4)
	scene.free()
