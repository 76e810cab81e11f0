extends "res://tests/support/animated.gd"
## A player over a game's own AnimationTree.

const BODY = ["Hips", "Head", "LeftHand", "RightHand", "LeftFoot", "RightFoot"]


func test_an_emote_fades_in_from_the_tree_and_hands_back_to_it():
	for model in ["avatar.vrm", "mmd/avatar.pmx"]:
		var players = await animated_pair(move("walk"), model)
		var dance = DanceMotion.load_from_file(fixture("dance.vmd"))
		for ending in ["null", "stop", "cut"]:
			players[0].transition_to(dance, 1, VmdPlayer.TRANSITION_BLEND, 10)
			below(await apart(players, BODY, 2), 0.05, model)
			above(await apart(players, BODY, 70), 0.2, model)
			if ending == "null":
				players[0].transition_to(null, 0.2)
				await frames(13)
			elif ending == "stop":
				players[0].stop()
				await frames(1)
			else:
				players[0].transition_to(null, 0)
				near(joints(players[0]), joints(players[1]), 1e-3, "at once")
			# A stop leaves its first frame on the bones that the tree does not key.
			below(await apart(players, BODY, 20), 0.03 if ending == "stop" else 1e-3, "%s after %s" % [model, ending])


func test_the_legs_walk_on_under_a_wave_however_small_the_dancer_is():
	var camera = Camera3D.new()
	add_child(camera)
	for model in ["avatar.vrm", "mmd/avatar.pmx"]:
		var players = await animated_pair(move("walk"), model)
		players[0].get_track("arm").mask = ["RightShoulder"]
		players[0].get_track("arm").loop_mode = VmdPlayer.LOOP_LINEAR
		players[0].get_track("arm").transition_to(Vmd.new().bone("右腕", 9, Vector3.ZERO).motion(), 0.1)
		players[0].get_track("arm").speed = 0
		await frames(10)
		for distance_away in [3, 60]:
			camera.position = Vector3(0, 1, distance_away)
			below(await apart(players, ["Hips", "LeftHand", "LeftFoot", "RightFoot"], 30), 1e-3, model)
			for frame in 8:
				above(await apart(players, ["RightHand"], 1), 0.1, "no frame shows the tree's arm")


func test_the_trees_face_shows_wherever_the_motion_has_none_of_it():
	var player = await new_player("avatar.vrm", null)
	animate(player, Vmd.new().morph("あ", 0, 0.5).morph("あ", 30, 0.5).motion())
	await frames(3)
	var own = shapes(player)
	equal(own.values(), [0.5])
	player.clock_mode = VmdPlayer.CLOCK_MANUAL
	var open_mouth = Vmd.new().morph("あ", 0, 1).morph("あ", 300, 1).motion()
	for case in [[open_mouth, 0.5, 0.75], [null, 0.5, 0.625], [null, 0.5, 0.5]]:
		player.transition_to(case[0], 1)
		player.advance(case[1])
		await frames(2)
		near(shapes(player).values(), [case[2]], 0.01)
	player.set_expression("aa", 0.25)
	await frames(2)
	equal(shapes(player).values(), [0.25])


func test_an_always_active_player_sways_looks_and_blinks_with_no_motion():
	var players = await animated_pair(move("walk"))
	var target = Node3D.new()
	target.position = Vector3(5, 1.4, 3)
	add_child(target)
	for player in players:
		player.gaze_mode = VmdPlayer.GAZE_TARGET
		player.gaze_target = target
		player.auto_blink = true
	players[0].always_active = true
	var blinks = [[], []]
	for frame in 400:
		await frames(1)
		for index in 2:
			blinks[index].append(players[index].get_expression("blink"))
	near(blinks.map(largest), [1, 0], 0.2)
	below(await apart(players, BODY, 10), 1e-3)
	var swing = func(player): return largest(sway(player).map(func(rotation): return rotation.get_angle()))
	var glance = func(player): return distance(turn(player, "LeftEye"), turn(player, "Head"))
	check(swing.call(players[0]) > 0.02 and glance.call(players[0]) > 0.02)
	players[0].always_active = false
	await frames(2)
	near(players.map(swing) + players.map(glance), [0, 0, 0, 0], 2e-3)


## A toe that comes down within two centimetres of a riser may take either step.
func gap_to_nearer_stair(points):
	var gaps = [gap_to_stairs(points), gap_to_stairs([points[0], points[1], points[2] + Vector3.FORWARD * 0.02])]
	return gaps[0] if absf(gaps[0]) < absf(gaps[1]) else gaps[1]


func test_the_games_own_walk_stands_on_ramps_and_stairs():
	for case in [[20, -1.5], [0, -1.5], [0, -1.56], [0, -1.62], [0, -1.68], [0, -1.74]]:
		var degrees = case[0]
		var ground = ramp(degrees) if degrees else stairs()
		var players = await animated_pair(move("walk"))
		players[0].always_active = true
		players[0].ground_enabled = true
		var walk = func():
			for player in players:
				var tree = player.get_parent().find_children("*", "AnimationTree", false, false)[0]
				player.get_parent().position += tree.get_root_motion_position()
		players.map(func(player): player.get_parent().position.z = case[1])
		get_tree().process_frame.connect(walk, CONNECT_DEFERRED)
		var gap = gap_to_plane.bind(ground.basis.y) if degrees else gap_to_nearer_stair
		var found = await survey(players, 0, 4, gap, 2e-3)
		note("%s: gap p90 %.1f mm, p99 %.1f mm" % [case, 1000 * found.usual_gap, 1000 * found.gap])
		check(found.usual_gap < 0.005 and found.planted > 200 and found.queries < 4 and found.extra < 0.035, str(case))
		get_tree().process_frame.disconnect(walk)
		await frames(1)
		ground.free()
		players.map(func(player): player.get_parent().free())


func test_a_bake_has_markers_root_motion_and_springs():
	var player = await new_player("avatar.vrm", turning_walk())
	player.loop = true
	player.root_motion_rotates = true
	for marker in [[0.25, "step"], [0.25, "dust"], [0.75, "step"]]:
		player.add_marker(marker[0], marker[1], marker[0])
	var plain = player.bake_animation()
	var baked = player.bake_animation(30, VmdPlayer.BAKE_MARKERS | VmdPlayer.BAKE_ROOT_MOTION | VmdPlayer.BAKE_SPRINGS)
	equal([Array(plain.get_marker_names()), Array(baked.get_marker_names())], [[], ["step", "dust", "step 2"]])
	var heard = record(player.marker_reached)
	var tree = new_tree(player.get_parent(), baked)
	tree.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	tree.root_motion_local = true

	var live = await new_player("avatar.vrm", player.motion)
	live.loop = true
	live.clock_mode = VmdPlayer.CLOCK_MANUAL
	live.root_motion_mode = VmdPlayer.ROOT_MOTION_MOVE
	live.root_motion_rotates = true
	live.play()
	var avatar = player.get_parent()
	tree.advance(0)
	for frame in 210:
		tree.advance(1 / 60.0)
		live.advance(1 / 60.0)
		avatar.quaternion *= tree.get_root_motion_rotation()
		avatar.position += avatar.quaternion * tree.get_root_motion_position()
	near(joints(player), joints(live), 0.03)
	near(sway(player), sway(live), 0.03)
	above(largest(sway(player).map(func(rotation): return rotation.get_angle())), 0.06)
	await frames(2)
	equal(heard.slice(0, 3).map(func(it): return it.slice(0, 2)), [[&"step", 0.25], [&"dust", 0.25], [&"step", 0.75]])


func test_each_real_body_lands_once_a_step():
	for model in ["godette_vrm0", "crimsom_vrm0", "cool_loops_vrm0", "samplebot_vrm1"] if corpus() else []:
		var player = await new_player("%s/vrm/%s.vrm" % [corpus(), model], null)
		player.clock_mode = VmdPlayer.CLOCK_MANUAL
		var landings = record(player.foot_landed)
		for gait in ["walk_cycle_root", "walk_cycle", "run_cycle"]:
			for case in [[true, 60], [false, 60], [true, 30], [true, 144]]:
				player.motion = DanceMotion.load_from_file("%s/vmd/%s.vmd" % [corpus(), gait])
				player.keep_contacts = case[0]
				player.loop = true
				player.play()
				player.advance(0.4)
				for laps in [1, 3]:
					landings.clear()
					for frame in roundi(laps * player.get_length() * case[1]):
						player.advance(1.0 / case[1])
				var counts = [landings.count([&"LeftFoot"]), landings.count([&"RightFoot"])]
				equal(counts, [3, 3], "%s %s %s" % [model, gait, case])
