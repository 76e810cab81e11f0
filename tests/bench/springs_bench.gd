extends "res://tests/bench/bench.gd"


func run():
	ProjectSettings.set_setting("odori/loading/use_godot_vrm", true)
	await request(godette)
	var probe = cache.instantiate(godette)
	var has_godot_vrm = probe.has_node("secondary") and probe.get("vrm_meta") != null
	probe.free()
	if not has_godot_vrm:
		print("Face and springs: skipped, since GODOT_VRM is not set")
		return
	var animation = bake(godette)
	var ours = crowd(godette, 50, add_player)
	await check_allocations(ours, "with face and springs")
	var times = await race(
		[ours, crowd(godette, 50, add_animator.bind(animation)), crowd(godette, 50, add_simulator)], 60
	)
	print_ratio("50 AnimationPlayers with godot-vrm's springs, against our face and springs", times[1], times[0])
	print_ratio("50 of our dancers with SpringBoneSimulator3D, against our springs", times[2], times[0])


## Our body and face, with the same chains and colliders in Godot's own simulator.
func add_simulator(avatar, start):
	var simulator = SpringBoneSimulator3D.new()
	add_player(avatar, start, {"springs_enabled": false}).get_skeleton().add_child(simulator)
	var colliders = {}
	for spring in avatar.get_node("secondary").spring_bones:
		var index = simulator.setting_count
		simulator.setting_count += 1
		simulator.set_root_bone_name(index, spring.joint_nodes[0])
		simulator.set_end_bone_name(index, spring.joint_nodes[-2])
		simulator.set_extend_end_bone(index, true)
		simulator.set_end_bone_length(index, 0.07)
		simulator.set_stiffness(index, spring.stiffness_scale)
		simulator.set_drag(index, spring.drag_force_scale)
		simulator.set_enable_all_child_collisions(index, false)
		for group in spring.collider_groups:
			for collider in group.colliders:
				if collider not in colliders:
					colliders[collider] = SpringBoneCollisionSphere3D.new()
					simulator.add_child(colliders[collider])
					colliders[collider].bone_name = collider.bone
					colliders[collider].position_offset = collider.offset
					colliders[collider].radius = collider.radius
				var count = simulator.get_collision_count(index)
				simulator.set_collision_count(index, count + 1)
				simulator.set_collision_path(index, count, simulator.get_path_to(colliders[collider]))
