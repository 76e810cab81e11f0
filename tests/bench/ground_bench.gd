extends "res://tests/bench/bench.gd"


func run():
	await request(godette)
	var slope = StaticBody3D.new()
	slope.add_child(CollisionShape3D.new())
	slope.get_child(0).shape = BoxShape3D.new()
	slope.get_child(0).shape.size = Vector3(40, 0.1, 40)
	slope.rotation.x = 0.2
	add_child(slope)
	var grounded = crowd(godette, 100, add_player.bind(body_only.merged({"ground_enabled": true})))
	await check_allocations(grounded, "with ground")
	var queries = await count_queries(grounded)
	var flat = crowd(godette, 100, add_player.bind(body_only))
	var with_queries = []
	var without_queries = []
	var plain = []
	for turn_number in ROUNDS:
		add_child(grounded)
		await frames(30)
		var before = query_microseconds()
		with_queries.append(await time_of(frames.bind(FRAMES)) / FRAMES)
		without_queries.append(with_queries[-1] - Vector2.ONE * (query_microseconds() - before) / FRAMES)
		remove_child(grounded)
		add_child(flat)
		await frames(30)
		plain.append(await time_of(frames.bind(FRAMES)) / FRAMES)
		remove_child(flat)
	grounded.free()
	flat.free()
	print_ratio("100 dancers with ground, less its queries, against none", median(without_queries), median(plain))
	print_ratio(
		"The same with its %.1f queries a dancer and tick" % (queries / 100), median(with_queries), median(plain)
	)


func query_microseconds():
	return ClassDB.class_call_static("OdoriClocks", "query_microseconds")


func count_queries(group):
	add_child(group)
	await frames(10)
	var total = 0.0
	for tick in 300:
		await get_tree().physics_frame
		total += Performance.get_custom_monitor("Odori/ground_queries")
	remove_child(group)
	return total / 300
