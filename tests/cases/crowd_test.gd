extends "res://tests/support/case.gd"


func crowd(count, options = {}):
	var definition = {"Motions": {}}
	for index in count:
		definition.Motions[str(index)] = dancer(
			"avatar.vrm", "dance.vmd", {"Options": options, "DelayTime": -9 * (index % 2)}
		)
	var scene = await open(definition)
	scene.seek(5)
	scene.play()
	await frames(3)
	return scene


## The skeleton that skins a dancer, found without asking its player.
func skin_of(scene, index):
	var mesh = meshes(scene.get_player(str(index)))[0]
	return mesh.get_node(mesh.skeleton)


func skeleton_count(scene):
	var skeletons = {}
	for index in scene.get_dancer_names().size():
		skeletons[skin_of(scene, index)] = true
	return skeletons.size()


func test_dancers_that_share_a_solve_pose_as_one_alone_does():
	var single = await new_player()
	var scene = await crowd(40)
	scene.get_player("6").body_scale = Vector3.ONE * 3
	await frames(20)
	for index in [0, 1, 38, 39]:
		single.seek(scene.get_player(str(index)).time)
		near(joints(scene.get_player(str(index))), joints(single), 1e-6)
		equal(shapes(scene.get_player(str(index))), shapes(single))
	above(distance(joints(scene.get_player("6")), joints(scene.get_player("0"))), 0.001)
	equal(skeleton_count(scene), 40, "skeletons are shared only on request")


func test_a_shared_skeleton_is_given_back_when_it_is_needed():
	var single = await new_player()
	var scene = await crowd(12, {"ShareSkeleton": true})
	equal(skeleton_count(scene), 2)
	await frames(30)
	near([scene.get_player("10").time, scene.get_player("11").time], [scene.time, scene.time + 9], 1e-9)
	single.seek(scene.time)
	near(joints(scene.get_player("2")), joints(single), 1e-6, "get_skeleton gives the pose at once")
	var own = func(index): return scene.get_dancer(str(index)).find_children("*", "Skeleton3D", true, false)[0]
	own.call(4).add_child(BoneAttachment3D.new())
	own.call(6).add_child(SkeletonModifier3D.new())
	scene.get_player("8").pause()
	scene.get_dancer("1").free()
	await frames(3)
	for index in [2, 4, 6, 8]:
		equal(skin_of(scene, index), own.call(index))
	equal([skin_of(scene, 10), skin_of(scene, 11)], [skin_of(scene, 0), skin_of(scene, 3)])

	var ends = [record(scene.get_player("11").finished), record(scene.get_player("10").finished)]
	scene.seek(26.9)
	await frames(20)
	equal(ends, [[[]], []])
	scene.seek(35.9)
	await frames(20)
	equal([ends[1], scene.get_player("10").is_playing()], [[[]], false])


func test_a_skeleton_is_shared_again_when_volumes_grips_and_parts_are_gone():
	var scene = await crowd(4, {"ShareSkeleton": true})
	var player = scene.get_player("2")
	var outfit = (await new_player("avatar_rotated.vrm")).get_parent()
	var volumes = HitVolumes.new()
	var additions = [
		func():
			player.add_child(volumes)
			return volumes,
		func(): return player.get_grip("RightHand").get_parent(),
		func():
			player.attach_part(outfit)
			return outfit
	]
	for add in additions:
		var added = add.call()
		await frames(5)
		equal(skeleton_count(scene), 3)
		added.free()
		await frames(3)
		equal(skeleton_count(scene), 2)


func test_a_mesh_that_a_sharing_dancer_gains_dances_too():
	var scene = await crowd(4, {"ShareSkeleton": true})
	var kept = meshes(scene.get_player("2"))[0]
	var skeleton = kept.get_parent()
	var outfit = kept.duplicate()
	skeleton.remove_child(kept)
	for mesh in [kept, outfit]:
		skeleton.add_child(mesh)
	await frames(2)
	equal([kept, outfit].map(func(mesh): return mesh.get_node(mesh.skeleton)), [skin_of(scene, 0), skin_of(scene, 0)])
	scene.get_player("2").share_skeleton = false
	equal([kept, outfit].map(func(mesh): return mesh.get_node(mesh.skeleton)), [skeleton, skeleton])


func test_sharing_runs_no_handler_of_a_meshs_signals():
	var scene = await crowd(4, {"ShareSkeleton": true})
	var changes = record(meshes(scene.get_player("2"))[0].property_list_changed)
	for shares in [false, true]:
		scene.get_player("2").share_skeleton = shares
		await frames(2)
		equal([skeleton_count(scene), changes], [2 if shares else 3, []])


func test_detail_falls_with_size_and_off_screen_while_time_stays_exact():
	var player = await new_player()
	var camera = Camera3D.new()
	add_child(camera)
	var hips = player.find_humanoid_bone("Hips")
	var skeleton = player.get_skeleton()
	# The camera's place, the bias, the poses in a second, and whether the face moves.
	for case in [[3, 1, 60, true], [20, 1, 30, true], [99, 1, 15, false], [-20, 1, 2, false], [-20, 0, 60, true]]:
		camera.position.z = case[0]
		player.lod_bias = case[1]
		player.seek(12)
		player.play()
		var seen = [{}, {}]
		for frame in 60:
			await frames(1)
			seen[0][skeleton.get_bone_pose_position(hips)] = true
			seen[1][shapes(player)] = true
		near(seen[0].size(), case[2], 2, str(case))
		equal(seen[1].size() > 1, case[3], str(case))
		near(player.time, 13, 1e-9)
	player.lod_bias = 1
	await frames(5)
	player.pause()
	await frames(1)
	var paused = joints(player)
	player.seek(player.time)
	near(joints(player), paused, 1e-6, "a pose that stays is exact")


func test_a_sampler_gives_the_pose_without_a_node():
	var player = await new_player("avatar_rotated.vrm")
	var sampler = player.create_sampler()
	player.seek(7.3)
	var hand = player.find_humanoid_bone("RightHand")
	var expected = player.get_skeleton().get_bone_global_pose(hand)
	player.get_parent().free()
	var row = sampler.sample(7.3).slice(12 * hand)
	near([Vector3(row[3], row[7], row[11]), Vector3(row[1], row[5], row[9])], [expected.origin, expected.basis.y], 1e-5)


func test_monitors_time_each_stage_that_runs():
	var scene = await crowd(2)
	var read = func():
		return ["solve", "write", "springs", "ground"].map(
			func(stage): return Performance.get_custom_monitor("Odori/%s_ms" % stage) > 0
		)
	read.call()
	await frames(3)
	equal(read.call(), [true, true, true, false])
	scene.get_player("0").ground_enabled = true
	await frames(3)
	check(read.call()[3])


func outlined_surfaces(player):
	return outlined_surfaces_of(meshes(player))


func outlined_surfaces_of(instances):
	var found = []
	for mesh in instances:
		found += range(mesh.mesh.get_surface_count()).map(mesh.get_active_material).filter(func(own): return own.next_pass)
	return found.size()


func test_outlines_go_when_a_dancer_is_small_and_come_back():
	var camera = Camera3D.new()
	add_child(camera)
	var scene = await crowd(12, {"ShareSkeleton": true})
	var players = Array(scene.get_dancer_names()).map(scene.get_player)
	var own_material = StandardMaterial3D.new()
	meshes(players[1]).filter(func(mesh): return mesh.name == "kao")[0].set_surface_override_material(0, own_material)
	players[2].lod_bias = 0
	var counts = players.map(outlined_surfaces)
	above(counts[0], 2)

	camera.position = Vector3(0, 1, 12)
	await frames(3)
	equal(players.map(outlined_surfaces), [0, 0, counts[2], 0, 0, 0, 0, 0, 0, 0, 0, 0])
	var skins = [players[0], players[3]].map(func(player): return meshes(player)[0].get_active_material(0))
	equal(skins[0], skins[1], "far dancers share their materials")
	add_child(players[0].get_parent().duplicate())
	var copy = get_child(-1).find_children("*", "VmdPlayer", true, false)[0]
	copy.lod_bias = 0
	copy.seek(1)
	equal(outlined_surfaces(copy), counts[0], "a copy does not inherit its original's detail")

	camera.position = Vector3(0, 1, 2)
	await frames(3)
	equal(players.map(outlined_surfaces), counts)
	check(meshes(players[1]).any(func(mesh): return mesh.get_surface_override_material(0) == own_material))


func test_outlines_enabled_reaches_parts_and_a_dancer_that_has_never_played():
	var player = await new_player()
	var never_played = VmdPlayer.new()
	var cache = ModelCache.new()
	cache.request(fixture("avatar.vrm"))
	await cache.request_finished
	var avatars = range(3).map(func(_index): return cache.instantiate(fixture("avatar.vrm")))
	var count = func(avatar): return outlined_surfaces_of(avatar.find_children("*", "MeshInstance3D", true, false))
	var full = count.call(avatars[0])
	above(full, 0)
	add_child(avatars[0])
	avatars[0].add_child(never_played)
	player.attach_part(avatars[1])
	never_played.outlines_enabled = false
	player.outlines_enabled = false
	await frames(3)
	player.attach_part(avatars[2])
	await frames(3)
	equal(avatars.map(count), [0, 0, 0])
	avatars[2].reparent(self)
	await frames(3)
	equal(avatars.map(count), [0, 0, full], "a part that is taken off")
	never_played.outlines_enabled = true
	player.outlines_enabled = true
	await frames(3)
	equal(avatars.map(count), [full, full, full])
