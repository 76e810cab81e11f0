extends "res://tests/support/case.gd"
## Runs: rendered


func test_a_grip_is_the_same_on_any_avatar():
	var grips = []
	for model in ["avatar.vrm", "avatar_rotated.vrm", "avatar_a_pose.vrm", "avatar_vrm0.vrm"]:
		var player = await new_player(model)
		var grip = player.get_grip("RightHand")
		player.seek(10)
		await frames(2)
		grips.append(grip.global_transform)
		equal([player.get_grip("RightHand"), player.get_grip("Tail")], [grip, null])
		near(grips[-1].origin, grips[0].origin, 0.002, model)
		near(grips[-1].basis.get_rotation_quaternion(), grips[0].basis.get_rotation_quaternion(), 0.01, model)
		near(grip.to_local(joint(player, "RightHand")).normalized(), Vector3.RIGHT, 0.4, "the wrist is behind the palm")


func test_a_part_follows_by_name_with_its_own_rests_face_and_hair():
	var player = await new_player("avatar_a_pose.vrm")
	for model in ["avatar_rotated.vrm", "avatar_vrm0.vrm"]:
		var part = await new_player(model)
		check(player.attach_part(part.get_parent()))
		player.seek(9)
		player.play()
		await frames(30)
		player.pause()
		player.set_expression("aa", 1)
		await frames(2)
		near(joints(part), joints(player), 1e-4, model)
		near(turn(part, "Head"), turn(player, "Head"), 1e-3, model)
		equal(shapes(part).Fcl_MTH_A, 1.0)
		above(distance(sway(part)[0], Quaternion.IDENTITY), 0.01)
		part.get_parent().free()
	expect_log("it is a prop")
	add_child(Node3D.new())
	check(not player.attach_part(get_child(-1)))


func test_scene_json_attaches_props_and_parts():
	expect_log("Tail")
	var entry = dancer()
	entry.Attachments = {
		"toy": {"ModelFilePath": "avatar_right.vrm", "Bone": "LeftHand", "Scale": 0.25, "Position": [0, 0, 0.02]},
		"outfit": {"ModelFilePath": "avatar_left.vrm"},
		"lost": {"ModelFilePath": "avatar_right.vrm", "Bone": "Tail"},
	}
	var scene = await open({"Motions": {"a": entry}})
	has_problem(scene, ["Attachments.lost", "Tail"])
	var player = scene.get_player("a")
	equal(player.get_grip("LeftHand").get_node("toy").position, Vector3(0, 0, 0.02))
	add_child(load("res://demo/studio.tscn").instantiate())
	add_child(Camera3D.new())
	get_child(-1).position = Vector3(0, 0.9, 1.6)
	scene.seek(3)
	await picture("attached")
	var outfit = player.get_skeleton().get_node("outfit").find_children("*", "Skeleton3D", true, false)[0]
	var head = outfit.get_bone_global_pose(
		outfit.find_bone(player.get_skeleton().get_bone_name(player.find_humanoid_bone("Head")))
	)
	near(outfit.global_transform * head.origin, joint(player, "Head"), 1e-4)


func test_grips_and_parts_keep_the_players_time():
	var player = await new_player()
	var part = await new_player()
	var starter = Node.new()
	var holder = Node3D.new()
	holder.add_child(starter)
	part.get_parent().reparent(holder)
	starter.ready.connect(player.attach_part.bind(part.get_parent()))
	add_child(holder)
	player.get_grip("RightHand").queue_free()
	var grip = player.get_grip("RightHand")
	player.clock_mode = VmdPlayer.CLOCK_MANUAL
	player.play()
	player.seek(9)
	await frames(2)
	near(spring_tips(part), spring_tips(player), 1e-3, "after a seek")
	player.advance(0.3)
	near(grip.global_position, joint(player, "RightHand"), 0.07)
	await frames(20)
	near(spring_tips(part), spring_tips(player), 1e-3, "in a hit-stop")
	equal(player.get_grip("RightHand"), grip)
