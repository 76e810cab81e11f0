extends "res://tests/support/terrain.gd"
## Runs: godot physics
## Runs: threaded
## Runs: jolt
## Runs: jolt, threaded


func standing():
	return Vmd.new().bone("センター", 0, Vector3.DOWN).bone("センター", 300, Vector3.DOWN).motion()


func lifts(players):
	return ["LeftFoot", "RightFoot", "Hips"].map(
		func(bone): return joint(players[0], bone).y - joint(players[1], bone).y
	)


func test_flat_ground_and_no_ground_change_nothing():
	var players = await pair()
	for has_floor in [false, true]:
		if has_floor:
			ramp(0)
		await seek_both(players, 14)
		var worst = []
		await play_both(players, 6, 60, func(_now): worst.append(distance(joints(players[0]), joints(players[1]))))
		below(largest(worst), 5e-4)


func test_the_sample_dance_stays_planted_on_ramps_and_stairs():
	var players = await pair()
	for degrees in [12, 25]:
		var slope = ramp(degrees)
		check_survey(await survey(players, 8, 14, gap_to_plane.bind(slope.basis.y)), "%d° ramp" % degrees)
		slope.free()
	stairs()
	check_survey(await survey(players, 8, 24, gap_to_stairs), "stairs")


func test_frame_rates_and_seeks_agree():
	var players = await pair()
	stairs()
	var runs = []
	for fps in [30, 120]:
		var run = []
		await seek_both(players, 16)
		await play_both(players, 8, fps, func(_now): run.append(lifts(players)))
		runs.append(run)
	below(largest(range(240).map(func(frame): return distance(runs[0][frame], runs[1][4 * frame + 3]))), 0.01)
	for frame in [200, 20, 130]:
		await seek_both(players, 16 + (frame + 1) / 30.0)
		near(lifts(players), runs[0][frame], 0.008, "a paused seek")


func test_keyed_legs_tilt_onto_a_slope_within_a_limit():
	var players = await pair(Vmd.new().bone("左ひざ", 0, Vector3.ZERO, Quaternion(Vector3.RIGHT, 0.02)).motion())
	for degrees in [20, 45]:
		var slope = ramp(degrees)
		await seek_both(players, 0)
		near(rad_to_deg((turn(players[0], "RightFoot") * Vector3.UP).angle_to(Vector3.UP)), minf(degrees, 30), 0.1)
		near(gap_to_plane(sole(players[0], "Right"), slope.basis.y), 0, 0.01)
		slope.free()


func test_a_ledge_a_wall_a_bridge_and_the_dancers_own_body_are_not_stood_on():
	var players = await pair(standing())
	var ground = box(Vector3(2, 1, 2), Vector3(1, -0.4, 0))
	box(Vector3(9, 1, 9), Vector3(0, -2, 0))
	box(Vector3(9, 0.1, 9), Vector3(0, 1.8, 0))
	box(Vector3(1, 0.6, 1), Vector3.ZERO, players[0].get_parent())
	await seek_both(players, 0)
	near(lifts(players), [0.1, 0.1, 0.1], 1e-3, "the right foot is over a ledge")
	box(Vector3(1, 3, 2), Vector3(-0.52, 0, 0))
	await seek_both(players, 0)
	near(lifts(players), [0.1, 0.1, 0.1], 1e-3, "and now inside a wall")
	ground.collision_layer = 2
	players[0].ground_collision_mask = 4
	await seek_both(players, 0)
	near(lifts(players), [0.0, 0.0, 0.0], 1e-6)


func test_a_sphere_finds_a_beam_between_heel_and_toe():
	var players = await pair(standing())
	box(Vector3(2, 0.1, 0.03), Vector3(0, 0.05, 0.04))
	await seek_both(players, 0)
	near(lifts(players), [0.1, 0.1, 0.1], 1e-3)


func test_the_reach_is_honoured():
	var players = await pair(standing())
	for case in [[1.0, 2, 2, 1.0], [1.0, 0.5, 2, 0.0], [-1.5, 2, 2, -1.5], [-1.5, 2, 1, 0.0]]:
		var ground = ramp(0, case[0])
		players[0].ground_above = case[1]
		players[0].ground_below = case[2]
		await seek_both(players, 0)
		near(lifts(players)[2], case[3], 1e-3, str(case))
		ground.free()


func test_a_scaled_and_tilted_dancer():
	var players = await pair(standing())
	var slope = ramp(15, 0.2)
	for player in players:
		player.get_parent().basis = slope.basis.scaled(Vector3.ONE * 2.5)
	await seek_both(players, 0)
	var rise = slope.basis.y * slope.basis.y.y * 0.2
	near(joints(players[0]), joints(players[1]).map(func(at): return at + rise), 1e-3)


func test_moving_platforms_are_followed_whether_ridden_or_not():
	for is_ridden in [false, true]:
		var players = await pair(standing())
		var platform = box(Vector3(9, 1, 9), Vector3(0, -0.4, 0), self, AnimatableBody3D.new())
		if is_ridden:
			players[0].get_parent().reparent(platform)
		await seek_both(players, 0)
		var tween = create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS)
		tween.tween_property(platform, "position", Vector3(1 if is_ridden else 0, 1.1, 0), 1.5)
		var gaps = []
		var gap = func(): gaps.append(absf(lifts(players)[0] - platform.position.y - 0.5))
		await play_both(players, 2.5, 72, func(_now): get_tree().create_timer(0).timeout.connect(gap))
		await frames(2)
		below(largest(gaps.slice(10)), 0.01, "ridden: %s" % is_ridden)
		players[0].get_parent().free()
		platform.free()


func test_a_jump_keeps_its_height_and_a_seat_is_on_the_slope():
	var jump = Vmd.new().bone("センター", 0).bone("センター", 10, Vector3.UP * 5).bone("センター", 40, Vector3(0, -9, -7))
	for foot in ["左足ＩＫ", "右足ＩＫ"]:
		jump.bone(foot, 0).bone(foot, 10, Vector3.UP * 6).bone(foot, 20).bone(foot, 60)
	var players = await pair(jump.motion())
	var ground = ramp(0, 0.3)
	await seek_both(players, 10 / 30.0)
	near(lifts(players), [0.3, 0.3, 0.3], 1e-3)
	ground.free()
	var normal = ramp(20).basis.y
	await seek_both(players, 2)
	var hips = joint(players[1], "LeftUpperLeg").lerp(joint(players[1], "RightUpperLeg"), 0.5)
	near(lifts(players)[2], -(normal.x * hips.x + normal.z * hips.z) / normal.y, 0.005)


func test_a_scene_gives_its_backgrounds_colliders_when_asked():
	set_setting("layer_names/3d_physics/layer_5", "foot IK target")
	var on_the_terrace = {"Position": [0, 0, -3]}
	for ik_mode in ["auto", "auto_with_ground", "off_with_ground"]:
		var entry = dancer("avatar.vrm", "dance.vmd", {"Options": {"FootIkMode": ik_mode}}, on_the_terrace)
		var scene = await open({"Motions": {"a": entry}, "BackGrounds": {"b": {"ModelFilePath": "stage.glb"}}})
		await ticks()
		var layers = scene.find_children("*", "StaticBody3D", true, false).map(func(body): return body.collision_layer)
		equal(layers, [] if ik_mode == "auto" else [16])
		near(sole(scene.get_player("a"), "Left")[1].y, 0.0 if ik_mode == "auto" else 0.45, 0.02, ik_mode)
		scene.free()


func test_slow_physics_does_not_show():
	var players = await pair()
	stairs()
	var runs = []
	for physics_rate in [60, 8]:
		var run = []
		await seek_both(players, 16)
		Engine.physics_ticks_per_second = physics_rate
		players.map(func(player): player.play())
		for frame in 400:
			await frames(1)
			run.append(lifts(players))
		players.map(func(player): player.pause())
		runs.append(run)
	Engine.physics_ticks_per_second = 60
	near(runs[1].slice(10), runs[0].slice(10), 0.01)
