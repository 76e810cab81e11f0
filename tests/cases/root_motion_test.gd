extends "res://tests/support/animated.gd"


func test_a_turning_walk_goes_round_in_a_circle():
	var player = await new_player("avatar.vrm", turning_walk())
	player.loop = true
	player.root_motion_mode = VmdPlayer.ROOT_MOTION_MOVE
	player.root_motion_rotates = true
	player.play()
	await frames(120)
	near(player.get_parent().quaternion, Quaternion(Vector3.UP, PI), 0.01)
	above(player.get_parent().position.x, 1)
	await frames(120)
	near(player.get_parent().position, Vector3.ZERO, 0.01)


func test_travel_is_drawn_evenly_under_physics_interpolation_on_both_clocks():
	get_tree().physics_interpolation = true
	var glide = Vmd.new().bone("全ての親", 0).bone("全ての親", 30, Vector3(0, 10, 10)).motion()
	for case in [[20, VmdPlayer.CLOCK_IDLE], [25, VmdPlayer.CLOCK_IDLE], [20, VmdPlayer.CLOCK_PHYSICS]]:
		Engine.physics_ticks_per_second = case[0]
		var player = await new_player("avatar.vrm", glide.retimed(0.25))
		player.keep_contacts = false
		player.clock_mode = case[1]
		player.root_motion_mode = VmdPlayer.ROOT_MOTION_MOVE
		player.play()
		var drawn = []
		var note_drawn = func():
			var hips = player.get_skeleton().get_bone_global_pose(player.find_humanoid_bone("Hips")).origin
			drawn.append(player.get_parent().get_global_transform_interpolated() * hips)
		var watcher = Node.new()
		watcher.set_script(_late_script())
		watcher.set("late", note_drawn)
		add_child(watcher)
		await frames(120)
		watcher.free()
		var step = (drawn[-1] - drawn[30]) / (drawn.size() - 31)
		above(step.z, 0.002)
		near(step.y, step.z, 0.02 * step.z, "the pose rises as the node advances")
		var errors_of_steps = range(31, drawn.size()).map(func(at): return step.distance_to(drawn[at] - drawn[at - 1]))
		below(largest(errors_of_steps), 0.05 * step.length(), str(case))
		player.get_parent().free()
	Engine.physics_ticks_per_second = 60
	get_tree().physics_interpolation = false


## Calls `late` after everything else in each frame.
func _late_script():
	var script = GDScript.new()
	script.source_code = (
		"extends Node\nvar late: Callable\nfunc _init() -> void:\n\tprocess_priority = 2000\n"
		+ "func _process(_delta: float) -> void:\n\tlate.call()\n"
	)
	script.reload()
	return script
