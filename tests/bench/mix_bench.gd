extends "res://tests/bench/bench.gd"


func run():
	await request(godette)
	var mixing = crowd(godette, 100, add_mixing_player)
	await check_allocations(mixing, "with two tracks")
	var times = await race([mixing, crowd(godette, 100, add_player.bind(body_only))])
	print_ratio("100 dancers with two tracks, against one", times[0], times[1])


func add_mixing_player(avatar, start):
	var track = add_player(avatar, start, body_only).get_track("other")
	track.weight = 0.5
	track.loop_mode = VmdPlayer.LOOP_LINEAR
	track.transition_to(dance.mirrored(), 0.1)
