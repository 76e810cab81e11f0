extends "res://tests/support/case.gd"

const BLEND = VmdPlayer.TRANSITION_BLEND


## Turns the head from one angle to another over some seconds, and opens the mouth so far.
func nod(from, to, seconds = 2, mouth = 0):
	var vmd = Vmd.new().bone("頭", 0, Vector3.ZERO, Quaternion(Vector3.RIGHT, from)).morph("あ", 0, mouth)
	return vmd.bone("頭", int(30 * seconds), Vector3.ZERO, Quaternion(Vector3.RIGHT, to)).motion()


func move(file):
	return DanceMotion.load_from_file(fixture("moves/%s.vmd" % file))


func manual(motion):
	var player = await new_player("avatar.vrm", motion)
	player.clock_mode = VmdPlayer.CLOCK_MANUAL
	player.play()
	return player


func angle(player):
	return turn(player, "Head").get_euler().x


## Every signal about time, as text, in order.
func diary(player):
	var lines = []
	player.marker_reached.connect(func(marker, _data, _info): lines.append(str(marker)))
	player.finished.connect(lines.append.bind("finished"))
	for event in ["looped", "track_finished", "transition_finished"]:
		player.connect(event, func(track): lines.append("%s %s" % [event, track]))
	return lines


func test_blend_freeze_and_cut():
	for case in [[BLEND, 0.5 * 0.3 - 0.5, 0.5], [VmdPlayer.TRANSITION_FREEZE, 0.5 * 0.2 - 0.5, 0.5], [2, -1, 1]]:
		var player = await manual(nod(0, 0.4))
		var next = nod(-1, -1, 2, 1)
		player.advance(1)
		player.transition_to(next, 1, case[0])
		player.advance(0.25)
		player.transition_to(next, 9)
		await frames(5)
		player.advance(0.25)
		near([angle(player), player.get_expression("aa"), player.time], [case[1], case[2], 0.5], 1e-4, str(case))
		equal(player.motion, next)


func test_a_tracks_speed_does_not_change_a_transitions_length():
	var player = await manual(nod(0, 0))
	var lines = diary(player)
	player.get_track("main").speed = 4
	player.transition_to(nod(1, 1, 8), 1)
	player.advance(0.75)
	near([angle(player), player.time], [0.75, 3.0], 1e-4)
	player.speed_scale = 0
	player.advance(5)
	equal(lines, [], "a hit-stop holds it")
	player.speed_scale = 1
	player.advance(0.25)
	equal(lines, ["transition_finished main"])


func test_finished_waits_for_the_queue_and_every_track_and_then_frees_the_avatar():
	var player = await manual(nod(0, 0, 1))
	var lines = diary(player)
	var avatar = player.get_parent()
	player.free_when_finished = true
	player.queue(nod(0, 1, 1), 0.5)
	player.get_track("slow").transition_to(nod(0, 0, 3), 0, VmdPlayer.TRANSITION_CUT)
	player.advance(2.5)
	equal(lines, ["transition_finished slow", "track_finished main", "transition_finished main", "track_finished main"])
	lines.clear()
	player.advance(0.5)
	equal([lines, avatar.is_queued_for_deletion()], [["track_finished slow", "finished"], true])


func test_markers_fire_in_order_across_loops_and_in_reverse_but_not_on_a_seek():
	var player = await manual(nod(0, 1))
	player.loop = true
	player.add_marker(1.5, "b", {"power": 3})
	player.add_marker(0, "a")
	player.add_marker(1, "elsewhere", null, nod(1, 1))
	var lines = diary(player)
	var heard = record(player.marker_reached)
	player.advance(3.75)
	player.seek(0.5)
	player.seek(1.75)
	player.speed_scale = -1
	player.advance(0.5)
	equal(lines, ["a", "b", "looped main", "a", "b", "b"])
	equal(heard[-1], [&"b", {"power": 3}, {"track": &"main", "motion": player.motion, "time": 1.5, "direction": -1}])
	player.remove_markers("b")
	player.marker_reached.connect(player.get_parent().queue_free.unbind(3))
	player.advance(4)
	equal(lines.slice(6), ["a", "looped main", "a", "looped main"])


func test_a_plain_player_tells_of_loops_and_steps_on_any_clock():
	for clock_mode in [VmdPlayer.CLOCK_IDLE, VmdPlayer.CLOCK_PHYSICS]:
		var player = await new_player("avatar.vrm", "moves/walk.vmd")
		var lines = diary(player)
		player.foot_lifted.connect(func(bone): lines.append("%s up" % bone))
		player.foot_landed.connect(func(bone): lines.append("%s down" % bone))
		player.clock_mode = clock_mode
		player.loop = true
		player.seek(0)
		player.play()
		await frames(57)
		equal(lines, ["RightFoot up", "RightFoot down", "LeftFoot up", "LeftFoot down", "looped main"])
		player.free()


func test_waving_while_walking_and_back_and_forth():
	var walker = await manual(move("walk"))
	var player = await manual(move("walk"))
	var track = player.get_track("nod")
	track.mask = ["Neck"]
	track.loop_mode = VmdPlayer.LOOP_PINGPONG
	track.transition_to(nod(0, 1, 0.5), 0.1)
	for each in [walker, player]:
		each.advance(0.7)
	near([angle(player), track.time], [0.6, 0.3], 1e-4)
	near(joint(player, "LeftFoot"), joint(walker, "LeftFoot"), 1e-5)
	track.transition_to(null, 0.1)
	player.advance(0.1)
	near(angle(player), 0, 1e-4)
	expect_log("Tail")
	track.mask = ["Tail"]
	equal(Array(track.mask), ["Neck"])


func test_root_motion_carries_a_looped_walk_on_and_a_transition_does_not_slide_back():
	var player = await manual(move("walk"))
	var avatar = player.get_parent()
	avatar.rotation.y = PI / 2
	player.loop = true
	player.root_motion_mode = VmdPlayer.ROOT_MOTION_MOVE
	player.advance(3 * player.get_length() + 0.1)
	var planted = joint(player, "LeftFoot")
	player.advance(0.2)
	near(joint(player, "LeftFoot"), planted, 1e-3, "a planted foot")
	near(avatar.position, Vector3.RIGHT * 0.8 * (3 + 0.3 / player.get_length()), 0.02)
	player.transition_to(move("idle"), 0.3)
	for frame in 30:
		var before = joint(player, "Hips").x
		player.advance(0.02)
		above(joint(player, "Hips").x, before - 1e-3)
	player.root_motion_mode = VmdPlayer.ROOT_MOTION_REPORT
	var place = avatar.position
	player.transition_to(move("dodge"), 0, VmdPlayer.TRANSITION_CUT)
	player.advance(0.5)
	near(
		[player.take_root_motion(), player.take_root_motion(), avatar.position],
		[Vector3.LEFT * 0.7, Vector3.ZERO, place],
		0.01
	)


func test_a_scene_recomputes_transitions_on_a_seek_and_has_markers_in_its_json():
	var markers = [{"Time": 0, "Name": "start"}, {"time": 1.9, "name": "end", "data": [1]}]
	var scene = await open(
		{"Motions": {"a": dancer("avatar.vrm", "moves/idle.vmd", {"Markers": markers})}},
		{"clock_mode": VmdPlayer.CLOCK_MANUAL, "loop": true, "autoplay": true}
	)
	var player = scene.get_player("a")
	var lines = diary(player)
	scene.advance(4.5)
	equal(lines.filter(func(line): return "track" not in line), ["start", "end", "start", "end", "start"])
	player.transition_to(nod(1, 1, 1), 1)
	scene.advance(0.5)
	var played = joints(player)
	lines.clear()
	for seconds in [1.9, 0.1, 1.0]:
		scene.seek(seconds)
		equal(angle(player) > 0.4, seconds > 0.5)
	near(joints(player), played, 1e-5)
	equal(lines, [])


func test_a_blend_keeps_its_feet_on_a_slope():
	var floor_body = StaticBody3D.new()
	floor_body.add_child(CollisionShape3D.new())
	floor_body.get_child(0).shape = WorldBoundaryShape3D.new()
	floor_body.transform = Transform3D(Basis(Vector3.BACK, 0.3), Vector3.UP * 0.2)
	add_child(floor_body)
	var player = await new_player("avatar.vrm", "moves/idle.vmd")
	var rest_height = joint(player, "LeftFoot").y
	player.ground_enabled = true
	player.play()
	await frames(5)
	player.transition_to(move("flinch"), 0.3)
	for frame in 25:
		await frames(1)
		near(floor_body.to_local(joint(player, "LeftFoot")).y, rest_height, 0.01)


func test_every_format_loads_blends_and_is_saved_with_its_mirror_and_map():
	if not corpus():
		return
	var text = FileAccess.get_file_as_string(corpus() + "/bvh/cmu_01_01.bvh").replace("ROOT Hips", "ROOT pelvis")
	var capture = DanceMotion.load_from_file(write("odd.txt", text), {"Hips": "pelvis"}).mirrored()
	ResourceSaver.save(capture, scratch.path_join("capture.res"))
	var player = await manual(capture)
	var twin = await manual(ResourceLoader.load(scratch.path_join("capture.res"), "", ResourceLoader.CACHE_MODE_IGNORE))
	for each in [player, twin]:
		each.seek(3)
	near(joints(twin), joints(player), 1e-6)

	var pose = write("pose.vpd", "Vocaloid Pose Data file\nBone0{頭\n0,0,0;\n-0.5,0,0,0.866;\n}\n")
	var files = [corpus() + "/vrma/idle_loop.vrma", pose, corpus() + "/vrma/expression_lookat_test.vrma"]
	for file in files:
		var scene = await open({"Motions": {"a": dancer("avatar.vrm", file)}})
		equal(errors(scene), [])
		player.transition_to(scene.get_player("a").motion, 0.5)
		for frame in 45:
			var before = joints(player)
			player.advance(1.0 / 60)
			below(distance(joints(player), before), 0.08, file)
		scene.seek(0.75)
		near(joints(player), joints(scene.get_player("a")), 1e-3, file)
	player.seek(1.5)
	near(player.get_expression("happy"), 1, 1e-3)


func test_a_speed_change_under_a_scene_leaves_its_length_and_its_past_alone():
	var scene = await open({"Motions": {"a": dancer()}}, {"clock_mode": VmdPlayer.CLOCK_MANUAL, "autoplay": true})
	var player = scene.get_player("a")
	for speed in [1, 0, 2]:
		player.get_track("main").speed = speed
		scene.advance(2)
	equal([scene.time, player.time, scene.get_length()], [6.0, 6.0, 36.0])
	for pair in [[1, 1], [3, 2], [5, 4]]:
		scene.seek(pair[0])
		near(player.time, pair[1], 1e-6)


func test_a_seek_moves_other_tracks_by_what_it_shows_and_a_pose_is_asked_for_once():
	var player = await manual(nod(0, 1))
	var other = player.get_track("other")
	player.loop = true
	other.transition_to(nod(0, 1, 9), 0)
	player.advance(5)
	player.seek(1.5)
	near(other.time, 5.5, 1e-6)
	var lines = diary(player)
	var pose = nod(1, 1, 0)
	for frame in 10:
		other.transition_to(pose, 0.1)
		player.advance(0.02)
	equal(lines, ["track_finished other", "transition_finished other"])


func test_a_looping_scene_neither_finishes_its_dancer_nor_piles_up_its_queue():
	var markers = [{"Time": 0.5, "Name": "go"}]
	var scene = await open(
		{"Motions": {"a": dancer("avatar.vrm", "moves/idle.vmd", {"Markers": markers})}},
		{"clock_mode": VmdPlayer.CLOCK_MANUAL, "loop": true, "autoplay": true}
	)
	var player = scene.get_player("a")
	var lines = diary(player)
	var gesture = nod(0, 1, 0.2)
	player.marker_reached.connect(player.get_track("arm").queue.bind(gesture, 0.1).unbind(3))
	for frame in 360:
		scene.advance(1.0 / 60)
	equal([lines.count("go"), lines.count("track_finished arm"), lines.count("finished")], [3, 3, 0])


func test_a_reversed_loop_has_its_last_marker_and_a_cut_calls_off_the_rest_of_the_frame():
	var player = await manual(nod(0, 1))
	var lines = diary(player)
	player.loop = true
	player.speed_scale = -1
	player.add_marker(2, "end")
	player.add_marker(1, "middle")
	player.marker_reached.connect(player.transition_to.bind(nod(1, 1), 0).unbind(3))
	player.advance(1.5)
	equal(lines, ["end"])
