extends "res://tests/support/case.gd"


func test_hair_sways_in_the_dance_and_not_when_turned_off():
	for model in ["avatar.vrm", "avatar_vrm0.vrm", "avatar_rotated.vrm"]:
		var player = await new_player(model)
		player.seek(20)
		var settled = sway(player)
		player.play()
		await frames(40)
		above(distance(sway(player), settled), 0.1, model)
		player.seek(20)
		near(sway(player), settled, 1e-5, "a seek forgets what came before")
		player.springs_enabled = false
		await frames(10)
		near(sway(player), settled.map(func(_turned): return Quaternion.IDENTITY), 1e-5)


func test_both_versions_and_any_rests_sway_alike():
	var players = []
	for model in ["avatar.vrm", "avatar_vrm0.vrm", "avatar_rotated.vrm"]:
		players.append(await new_player(model))
	for player in players:
		player.seek(12)
		player.play()
	await frames(50)
	var tips = players.map(spring_tips)
	near(tips[1], tips[0], 0.002, "VRM 0.x")
	near(tips[2], tips[0], 0.002, "other rests")


func test_springs_run_after_a_modifier_in_the_same_frame():
	var player = await new_player("avatar.vrm", Vmd.new().bone("頭", 300).motion())
	var skeleton = player.get_skeleton()
	var modifier = SkeletonModifier3D.new()
	skeleton.add_child(modifier)
	var seen = []
	skeleton.skeleton_updated.connect(func(): seen.append(sway(player)))
	player.play()
	await frames(120)
	var before = seen.size() - 1
	var head = player.find_humanoid_bone("Head")
	modifier.modification_processed.connect(func(): skeleton.set_bone_pose_rotation(head, Quaternion(Vector3.UP, 0.4)))
	await frames(2)
	below(distance(seen[before], seen[before - 1]), 0.001)
	above(distance(seen[-1], seen[before]), 0.05)
