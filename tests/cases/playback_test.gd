extends "res://tests/support/case.gd"
## What holds whether a motion plays alone or under a scene. The engine-free tests cover far more sequences.


class Carrier:
	extends Node3D
	signal moved

	func _notification(what):
		if what == NOTIFICATION_LOCAL_TRANSFORM_CHANGED:
			moved.emit()


func walk(seconds):
	return Vmd.new().bone("センター", 0).bone("センター", 30 * seconds, Vector3(0, -3, 10))


func open_pair():
	var short = write("short.vmd", walk(2).bytes())
	var long = write("long.vmd", walk(100).bytes())
	return await open({"Motions": {"a": dancer("avatar.vrm", short), "b": dancer("avatar.vrm", long)}})


func test_a_looping_dancer_under_a_scene_reports_each_lap_once():
	var scene = await open_pair()
	scene.clock_mode = VmdPlayer.CLOCK_MANUAL
	scene.get_player("a").loop = true
	var laps = record(scene.get_player("a").looped)
	for pair in [[1.2, 0], [2.0, 1], [4.5, 2]]:
		laps.clear()
		scene.seek(0.01)
		scene.play()
		scene.advance(pair[0])
		equal(laps.size(), pair[1], "a step of %s s" % pair[0])


func test_a_camera_motion_counts_in_the_length():
	var shots = Vmd.new().camera(0, Vector3.ZERO, -45).camera(90, Vector3.ZERO, -20)
	var camera = {"AnimationFilePath": write("shots.vmd", shots.bytes())}
	var scene = await open({"Camera": camera})
	equal(scene.get_length(), 3.0)
	var ends = record(scene.finished)
	scene.play()
	await frames(90)
	check(scene.is_playing() and ends.is_empty())
	await frames(95)
	equal(ends.size(), 1)
	near(scene.get_camera().position.length(), 20 * 0.08, 1e-4)


func test_a_transition_after_the_end_plays_and_playing_again_brings_the_dance_back():
	var scene = await open({"Motions": {"a": dancer("avatar.vrm", write("short.vmd", walk(2).bytes()))}})
	var player = scene.get_player("a")
	var dance = player.motion
	var bow = Vmd.new().bone("頭", 0).bone("頭", 30, Vector3.ZERO, Quaternion(Vector3.RIGHT, 1)).motion()
	scene.seek(1.9)
	scene.play()
	await scene.finished
	player.transition_to(bow, 0.3)
	await player.finished
	near(turn(player, "Head"), Quaternion(Vector3.RIGHT, 1), 1e-3)
	scene.play()
	await frames(30)
	equal([player.motion, scene.get_length()], [dance, 2.0])
	near(turn(player, "Head"), Quaternion.IDENTITY, 1e-3)
	near(player.time, scene.time, 1e-9)


func test_markers_and_tracks_that_are_silent_leave_a_skeleton_shared():
	var entry = dancer("avatar.vrm", "dance.vmd", {"Options": {"ShareSkeleton": true}})
	var scene = await open({"Motions": {"a": entry, "b": entry, "c": entry}})
	var players = ["a", "b", "c"].map(scene.get_player)
	var heard = players.map(func(player): return record(player.marker_reached))
	players[1].add_marker(0.2, "beat")
	players[2].get_track("idle")
	scene.play()
	await frames(30)
	var skeletons = players.map(func(player): return meshes(player)[0].get_node(meshes(player)[0].skeleton))
	equal(skeletons, [skeletons[0], skeletons[0], skeletons[0]])
	equal(heard.map(func(emissions): return emissions.size()), [0, 1, 0])


func test_detail_falls_again_when_a_foot_listener_leaves():
	var player = await new_player("avatar.vrm", walk(100).motion())
	add_child(Camera3D.new())
	get_child(-1).position.z = -50
	player.play()
	var listener = func(_bone): pass
	for pair in [[player.foot_landed.connect, 60], [player.foot_landed.disconnect, 2]]:
		pair[0].call(listener)
		await frames(31)
		var poses = {}
		for frame in 60:
			await frames(1)
			poses[joint(player, "Hips")] = true
		near(poses.size(), pair[1], 1)


func test_a_moved_node_may_call_the_player_that_moves_it():
	var carrier = Carrier.new()
	add_child(carrier)
	var player = await new_player("avatar.vrm", walk(2).motion())
	player.get_parent().reparent(carrier)
	player.target = carrier
	player.root_motion_mode = VmdPlayer.ROOT_MOTION_MOVE
	carrier.set_notify_local_transform(true)
	carrier.moved.connect(func(): player.speed_scale = 0.0 if player.time > 0.49 else 1.0)
	player.play()
	await frames(60)
	near(player.time, 0.5, 1e-6)
	above(carrier.position.z, 0.1)


func test_a_huge_step_emits_few_signals_and_the_clock_goes_on_afterwards():
	var scene = await open({"Motions": {"a": dancer("avatar.vrm", write("short.vmd", walk(2).bytes()))}})
	var player = scene.get_player("a")
	player.add_marker(1, "beat")
	var heard = record(player.marker_reached)
	scene.loop = true
	scene.play()
	scene.advance(1e7)
	for speed in [1e30, -1e30, INF, NAN]:
		scene.speed_scale = speed
		await frames(2)
		scene.speed_scale = 1
		var before = scene.time
		await frames(30)
		near(fposmod(scene.time - before, 2), 0.5, 1e-4, str(speed))
	below(heard.size(), 20)


func test_hide_keys_hide_the_avatar_and_leave_its_node_alone():
	var vmd = Vmd.new().bone("センター", 90, Vector3.UP).show(0, true).show(30, false).show(60, true)
	var player = await new_player("avatar.vrm", vmd.motion())
	var is_seen = func(): return meshes(player).any(func(mesh): return mesh.is_visible_in_tree())
	for case in [[0.5, true], [1.0, false], [2.0, true], [1.5, false]]:
		player.seek(case[0])
		equal([is_seen.call(), player.get_parent().visible], [case[1], true], str(case))
	player.motion = DanceMotion.load_from_file(fixture("dance.vmd"))
	player.seek(1.5)
	await frames(2)
	check(is_seen.call(), "another motion shows it again")
