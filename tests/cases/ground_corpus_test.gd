extends "res://tests/support/terrain.gd"


func real_pair(motion):
	return await pair(DanceMotion.load_from_file("%s/vmd/%s.vmd" % [corpus(), motion]))


## Straight down from just above each end of the sole. A foot over a drop has no gap to measure.
func gap_to_level(points):
	var gaps = [points[0], points[2]].map(
		func(at):
			var query = PhysicsRayQueryParameters3D.create(at + Vector3.UP * 0.4, at + Vector3.DOWN)
			var hit = get_world_3d().direct_space_state.intersect_ray(query)
			return (at - hit.position).dot(hit.normal) if hit else INF
	)
	return null if smallest(gaps) == INF else smallest(gaps)


func test_real_dances_on_ramps_and_stairs():
	for motion in ["dance_galaxias", "dance_magic_of_xyz"] if corpus() else []:
		var players = await real_pair(motion)
		for degrees in [12, 25]:
			var slope = ramp(degrees)
			check_survey(await survey(players, 0, 85, gap_to_plane.bind(slope.basis.y)), "%s, %d°" % [motion, degrees])
			slope.free()
		var flight = stairs()
		check_survey(await survey(players, 0, 85, gap_to_stairs), motion + ", stairs")
		flight.free()
		players.map(func(player): player.get_parent().free())


func test_a_walk_that_a_game_moves_up_ramps_and_stairs():
	if not corpus():
		return
	var players = await real_pair("walk_cycle")
	# On stairs, where it starts decides how near to an edge each foot lands.
	for case in [[12, -1.5], [25, -1.5], [0, -1.5], [0, -1.56], [0, -1.62], [0, -1.68], [0, -1.74]]:
		var degrees = case[0]
		var ground = ramp(degrees) if degrees else stairs()
		var walk = func():
			for player in players:
				player.loop = true
				player.get_parent().position.z += (
					walk_speed(player) * get_process_delta_time() * float(player.is_playing())
				)
		players.map(func(player): player.get_parent().position.z = case[1])
		get_tree().process_frame.connect(walk, CONNECT_DEFERRED)
		var gap = gap_to_plane.bind(ground.basis.y) if degrees else gap_to_stairs
		var found = await survey(players, 0, 4, gap, 2e-3)
		check_survey(found, "walk, %s" % ("%d°" % degrees if degrees else "stairs"))
		get_tree().process_frame.disconnect(walk)
		ground.free()


## The cycle's stride is 9.85 units a second, and the sample's leg stands for 9.42.
func walk_speed(player):
	var rest = func(bone): return player.get_skeleton().get_bone_global_rest(player.find_humanoid_bone(bone)).origin
	return 9.85 * rest.call("LeftUpperLeg").distance_to(rest.call("LeftFoot")) / 9.42


func test_a_real_dance_in_a_game_level():
	if not corpus():
		return
	var asks = dancer("avatar.vrm", [], {"Options": {"FootIkMode": "auto_with_ground"}})
	await open({"Motions": {"a": asks}, "BackGrounds": {"b": {"ModelFilePath": corpus() + "/stage/zdm2.glb"}}})
	await ticks()
	var players = await real_pair("dance_galaxias")
	var spots = uneven_spots()
	above(spots.size(), 2)
	for spot in spots.slice(0, 3):
		players.map(func(player): player.get_parent().position = spot)
		check_survey(await survey(players, 10, 40, gap_to_level), "zdm2 at %s" % spot.snappedf(0.1), false)


## Places with room to dance whose floor is not level.
func uneven_spots():
	var floor_under = func(at, depth):
		var hit = get_world_3d().direct_space_state.intersect_ray(
			PhysicsRayQueryParameters3D.create(at, at + Vector3.DOWN * depth)
		)
		return hit.position if hit and hit.normal.y > 0.85 else null
	var spots = []
	for cell in 40 * 40:
		var centre = floor_under.call(Vector3(cell % 40 * 2 - 40, 3, cell / 40 * 2 - 40), 12)
		var around = range(49 if centre else 0).map(
			func(k): return floor_under.call(centre + Vector3(k % 7 - 3, 3, k / 7 - 3) * 0.4, 2.0)
		)
		if centre and null not in around:
			var heights = [16, 18, 30, 32].map(func(k): return around[k].y)
			if absf(heights.max() - heights.min() - 0.25) < 0.15:
				spots.append(centre)
	return spots
