extends "res://tests/support/case.gd"
## Files that a release wrote must open whole in every later one.

const FILES = ["0.1.tscn", "0.1-game.tscn"]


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
