extends "res://tests/support/case.gd"
## Freeing, copying and threads.


class Farewell:
	var player

	func _notification(what):
		if what == NOTIFICATION_PREDELETE:
			player.seek(3)


class Seeker:
	extends Node

	func _process(_delta):
		get_parent().seek(10)
		set_process(false)


func player_in(avatar):
	return avatar.find_children("*", "VmdPlayer", true, false)[0]


func is_skinned_by_own_skeleton(avatar):
	var skeleton = avatar.find_children("*", "Skeleton3D", true, false)[0]
	var skinned = avatar.find_children("*", "MeshInstance3D", true, false)
	return skinned.all(func(mesh): return mesh.get_node_or_null(mesh.skeleton) == skeleton)


func test_a_handler_of_load_started_may_remove_the_scene():
	var scene = DanceScene.new()
	scene.layers = [fixture("scene.json")]
	var starts = record(scene.load_started)
	scene.load_started.connect(remove_child.bind(scene))
	add_child(scene)
	equal(await scene.load_finished, OK)
	equal([starts.size(), scene.is_inside_tree()], [1, false])
	scene.queue_free()


func test_each_load_is_announced_before_it_ends():
	var scene = DanceScene.new()
	scene.inline_layer = {"Motions": {}}
	var heard = []
	scene.load_started.connect(func(): heard.append("started"))
	scene.load_finished.connect(func(error): heard.append(error))
	add_child(scene)
	scene.load_scene()
	await until(func(): return OK in heard)
	equal(heard, ["started", "started", ERR_SKIP, OK])


func test_a_dancer_with_volumes_runs_in_a_thread_group():
	var group = Node3D.new()
	group.process_thread_group = Node.PROCESS_THREAD_GROUP_SUB_THREAD
	add_child(group)
	var volumes = []
	for index in 2:
		var player = await new_player()
		player.get_parent().reparent(group if index == 0 else self)
		volumes.append(HitVolumes.new())
		player.add_child(volumes[-1])
		player.play()
	await frames(10)
	check(not volumes[0].get_touches().is_empty() and volumes[0].get_parent().time > 0.1)


func test_dancers_share_a_skeleton_only_within_their_thread_group():
	var motion = DanceMotion.load_from_file(fixture("dance.vmd"))
	var players = []
	for index in 4:
		players.append(await new_player("avatar.vrm", motion))
	for first in [0, 2]:
		var group = Node3D.new()
		group.process_thread_group = Node.PROCESS_THREAD_GROUP_SUB_THREAD
		add_child(group)
		for player in players.slice(first, first + 2):
			player.get_parent().reparent(group)
			player.share_skeleton = true
			player.play()
	var has_own_skeleton = func(player): return is_skinned_by_own_skeleton(player.get_parent())
	await frames(3)
	equal(players.map(has_own_skeleton), [true, false, true, false])
	players[0].add_child(Seeker.new())
	await frames(3)
	equal(players.map(has_own_skeleton), [true, true, true, false])


func test_freeing_an_avatar_ends_its_touches():
	var volumes = []
	for index in 2:
		var player = await new_player()
		player.target = player.get_parent()
		player.reparent(self)
		volumes.append(HitVolumes.new())
		player.add_child(volumes[-1])
	await frames(8)
	var touch_count = volumes[0].get_touches().size()
	var ends = volumes.map(func(own): return record(own.touch_ended))
	volumes[1].get_parent().target.free()
	await frames(8)
	above(touch_count, 0)
	equal([ends[0].size(), ends[1].size()], [touch_count, touch_count])
	equal([ends[0][0][0].other_dancer, ends[1][0][0].dancer], [null, null])


func test_a_motion_has_one_mirror_image_on_any_thread():
	var motion = DanceMotion.load_from_file(fixture("dance.vmd"))
	var mirror = func():
		for index in 300:
			motion.get_contents()
			motion.mirrored().mirrored()
		return motion.mirrored()
	var threads = [Thread.new(), Thread.new()]
	for thread in threads:
		thread.start(mirror)
	equal(threads.map(func(thread): return thread.wait_to_finish()), [motion.mirrored(), motion.mirrored()])


func test_a_copy_of_a_sharing_dancer_has_its_own_skeleton():
	var players = [await new_player()]
	players.append(await new_player("avatar.vrm", players[0].motion))
	for player in players:
		player.share_skeleton = true
		player.play()
	await frames(3)
	var follower = players[1].get_parent()
	check(not is_skinned_by_own_skeleton(follower))
	var packed = PackedScene.new()
	packed.pack(follower)
	var copies = [follower.duplicate(), follower.duplicate(0), packed.instantiate()]
	for copy in copies:
		add_child(copy)
	equal(copies.map(is_skinned_by_own_skeleton), [true, true, true])


func test_a_copy_of_a_scene_loads_its_own_sharing_dancers():
	var entry = dancer("avatar.vrm", "dance.vmd", {"Options": {"ShareSkeleton": true}})
	var scene = await open({"Motions": {"a": entry, "b": entry}})
	await frames(2)
	check(not is_skinned_by_own_skeleton(scene.get_dancer("b")))
	var copies = [scene.duplicate(), scene.get_dancer("b").get_child(0).duplicate()]
	for copy in copies:
		add_child(copy)
	check(is_skinned_by_own_skeleton(copies[1]))
	equal([await copies[0].load_finished, copies[0].get_dancer_names().size()], [OK, 2])


func test_a_copy_keeps_its_grips_and_parts():
	var player = await new_player()
	var part = await new_player("avatar_rotated.vrm")
	var outfit = part.get_parent()
	outfit.name = "Outfit"
	part.free()
	player.attach_part(outfit)
	player.get_grip("RightHand").add_child(Marker3D.new(), true)
	var copy = player.get_parent().duplicate()
	add_child(copy)
	await frames(1)

	var own = player_in(copy)
	own.seek(9)
	check(own.get_grip("RightHand").has_node("Marker3D"))
	near(own.get_grip("RightHand").global_position, joint(own, "RightHand"), 0.07)
	await frames(2)
	var probes = [own, player].map(
		func(wearer):
			var probe = VmdPlayer.new()
			wearer.get_skeleton().get_node("Outfit").add_child(probe)
			return probe
	)
	near(joints(probes[0]), joints(own), 1e-4)
	near(joints(probes[1]), joints(player), 1e-4)
	above(distance(joints(own), joints(player)), 0.1)


func test_a_copy_does_not_blush_with_its_original():
	var player = await new_player()
	var colours = func(own):
		var surfaces = []
		for mesh in meshes(own):
			for surface in mesh.get_surface_override_material_count():
				surfaces.append(mesh.get_active_material(surface).get_shader_parameter("base_color"))
		return surfaces
	var plain = colours.call(player)
	player.set_expression("照れ", 0.5)
	add_child(player.get_parent().duplicate())
	var own = player_in(get_child(-1))
	own.seek(0)
	player.set_expression("照れ", 1)
	above(distance(colours.call(player), plain), 0.05)
	near(colours.call(own), plain, 1e-6)


func test_free_when_finished_frees_the_avatar_and_never_the_level():
	for is_copy in [false, true]:
		var level = Node3D.new()
		add_child(level)
		var player = await new_player()
		var avatar = player.get_parent()
		player.reparent(level)
		if is_copy:
			avatar = avatar.duplicate()
			level.add_child(avatar)
		else:
			avatar.reparent(level)
		player.free_when_finished = true
		player.play()
		player.advance(1000)
		await frames(2)
		equal([level, avatar, player].map(is_instance_valid), [true, false, false])


func test_data_that_a_player_lets_go_of_may_call_it():
	var player = await new_player()
	var data = Farewell.new()
	data.player = player
	player.add_marker(1, "beat", data)
	data = null
	player.remove_markers()
	equal(player.time, 3.0)
