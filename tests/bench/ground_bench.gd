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
	var times = await race([grounded, crowd(godette, 100, add_player.bind(body_only))])
	var added = times[0] - times[1]
	var casting = queries * ray_cost()
	var figures = [100 * (added - casting) / times[1], 100 * added / times[1], queries / 100]
	print("Ground adds %.0f%% to a dancer's frame besides its queries, and %.0f%% with them (%.1f a tick)" % figures)


func count_queries(group):
	add_child(group)
	await frames(10)
	var total = 0.0
	for tick in 300:
		await get_tree().physics_frame
		total += Performance.get_custom_monitor("Odori/ground_queries")
	remove_child(group)
	return total / 300


## Microseconds for one ray that hits the slope.
func ray_cost():
	var query = PhysicsRayQueryParameters3D.create(Vector3.UP * 0.4, Vector3.DOWN * 0.4)
	var space: PhysicsDirectSpaceState3D = get_world_3d().direct_space_state
	var start = Time.get_ticks_usec()
	for cast in 100000:
		space.intersect_ray(query)
	return (Time.get_ticks_usec() - start) / 100000.0
