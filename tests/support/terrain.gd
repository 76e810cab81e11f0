extends "res://tests/support/case.gd"
## The base of the ground tests. Each terrain gets a copy of the dancer with ground, beside one on the flat.

const STEP = 0.15
const TREAD = 0.3


func box(size, place, parent = self, body = StaticBody3D.new()):
	var shape = CollisionShape3D.new()
	shape.shape = BoxShape3D.new()
	shape.shape.size = size
	body.add_child(shape)
	body.transform = place if place is Transform3D else Transform3D(Basis(), place)
	parent.add_child(body)
	return body


## A plane through the origin.
func ramp(degrees, height = 0.0):
	var tilt = Basis(Vector3(1, 0, 1).normalized(), deg_to_rad(degrees))
	return box(Vector3(40, 1, 40), Transform3D(tilt, Vector3.UP * height - tilt.y * 0.5))


## They rise towards +Z, with the origin in the middle of a tread.
func stairs():
	var flight = Node3D.new()
	add_child(flight)
	for step in range(-14, 15):
		box(Vector3(20, 4, TREAD), Vector3(0, step * STEP - 2, step * TREAD), flight)
	return flight


func stair_height(point):
	return roundf(point.z / TREAD) * STEP


## The dancer with ground, and the one without.
func pair(motion = "dance.vmd", model = "avatar.vrm"):
	var players = []
	for has_ground in [true, false]:
		var player = await new_player(model, motion)
		player.springs_enabled = false
		player.ground_enabled = has_ground
		players.append(player)
	return players


func ticks(count = 2):
	for tick in count:
		await get_tree().physics_frame
	await frames(2)


func seek_both(players, seconds):
	for player in players:
		player.seek(seconds)
	await ticks()


## Plays both at a frame rate, and calls `measure` with each frame's ankles and hips: `[ours, on the flat]`.
func play_both(players, seconds, fps, measure):
	Engine.time_scale = 60.0 / fps
	Engine.physics_ticks_per_second = roundi(60 * Engine.time_scale) if fps > 60 else 60
	await frames(2)
	for player in players:
		player.play()
	for frame in int(seconds * fps):
		await frames(1)
		measure.call(
			players.map(
				func(player): return ["LeftFoot", "RightFoot", "Hips"].map(func(bone): return joint(player, bone))
			)
		)
	for player in players:
		player.pause()
	Engine.time_scale = 1
	Engine.physics_ticks_per_second = 60


func percentile(values, share):
	if is_nan(largest(values)):
		return NAN
	values.sort()
	return values[int((values.size() - 1) * share)]


## Each sole's points at heel, ankle and toe.
func sole(player, side, length = 1.0):
	var skeleton = player.get_skeleton()
	var ankle = skeleton.get_bone_global_rest(player.find_humanoid_bone(side + "Foot")).origin
	if not player.has_meta("tread"):
		var tread = []
		for mesh in meshes(player):
			for surface in mesh.mesh.get_surface_count():
				var vertices = Array(mesh.mesh.surface_get_arrays(surface)[Mesh.ARRAY_VERTEX])
				tread += vertices.filter(func(at): return at.y < 0.015).map(func(at): return at.z - ankle.z)
		player.set_meta("tread", [tread.min(), 0.0, tread.max()])
	var turned = turn(player, side + "Foot")
	return player.get_meta("tread").map(
		func(z): return joint(player, side + "Foot") + turned * Vector3(0, -ankle.y, z * length)
	)


## The figures of the manual, over a stretch of a dance. `gap(points)` is how far a sole is above the surface.
func survey(players, start, seconds, gap, stillness = 2e-4):
	await seek_both(players, start)
	var found = {"gaps": [], "extra": [], "queries": [], "last": null}
	var count_queries = func(): found.queries.append(Performance.get_custom_monitor("Odori/ground_queries"))
	get_tree().physics_frame.connect(count_queries)
	var measure = func(now):
		for point in 3 if found.last else 0:
			found.extra.append((now[0][point] - found.last[0][point] - now[1][point] + found.last[1][point]).length())
			if point < 2 and now[1][point].distance_to(found.last[1][point]) < stillness:
				var side = ["Left", "Right"][point]
				var own_gap = smallest(
					sole(players[1], side).map(func(at): return at.y - players[1].get_parent().position.y)
				)
				if own_gap < 0.01:
					# A shoe's ends are rounded, so within a few millimetres of an edge either step is right.
					var gaps = [0.93, 1.07].map(func(length): return gap.call(sole(players[0], side, length)))
					if null not in gaps:
						found.gaps.append(smallest(gaps.map(func(measured): return absf(measured - own_gap))))
		found.last = now
	await play_both(players, seconds, 72, measure)
	get_tree().physics_frame.disconnect(count_queries)
	var queries = found.queries.reduce(func(sum, count): return sum + count) / float(found.queries.size())
	return {
		"gap": percentile(found.gaps, 0.99),
		"usual_gap": percentile(found.gaps, 0.9),
		"planted": found.gaps.size(),
		"extra": largest(found.extra),
		"queries": queries
	}


func check_survey(found, what, is_steady = true):
	var figures = [what, found.gap * 1000, found.planted, found.extra * 100, found.queries]
	note("%s: gap p99 %.1f mm over %d, extra movement %.2f cm, %.2f queries a tick" % figures)
	check(found.gap < 0.01 and found.planted > 20 and found.queries <= 4 and (found.extra < 0.03 or not is_steady), what)


func gap_to_plane(points, normal):
	return smallest(points.map(func(at): return at.dot(normal)))


func gap_to_stairs(points):
	return smallest([points[0], points[2]].map(func(at): return at.y - stair_height(at)))
