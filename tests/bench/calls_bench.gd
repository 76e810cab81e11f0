extends "res://tests/bench/bench.gd"
## Calls whose cost must grow in proportion to their input. A quadratic one would take a hundred times as long.

const WORST_GROWTH = 30


func run():
	report("get_credits(), 200 and 2,000 dancers", [await time_credits(200), await time_credits(2000)])
	await request(godette)
	report("queue(), 2,000 and 20,000 motions", [time_queue(2000), time_queue(20000)])


func report(what, times):
	print("%s: %.1fx the time (%d us against %d)" % [what, times[1] / times[0], times[1], times[0]])
	below(times[1] / times[0], WORST_GROWTH, what)


func time_credits(count):
	var definition = {"Motions": {}}
	for index in count:
		definition.Motions[str(index)] = dancer()
	var scene = await open(definition)
	equal(scene.get_dancer_names().size(), count)
	var times = []
	for round_number in ROUNDS:
		var start = Time.get_ticks_usec()
		scene.get_credits()
		times.append(float(Time.get_ticks_usec() - start))
	scene.free()
	return median(times)


func time_queue(count):
	var motions = [dance.mirrored(), dance]
	var times = []
	for round_number in ROUNDS:
		var avatar = cache.instantiate(godette)
		add_child(avatar)
		var player = add_player(avatar, 0, body_only)
		var start = Time.get_ticks_usec()
		for index in count:
			player.queue(motions[index % 2], 0.2)
		times.append(float(Time.get_ticks_usec() - start))
		avatar.free()
	return median(times)
