extends "res://tests/bench/bench.gd"


func run():
	await request(godette)
	var ours = crowd(godette, 100, add_player.bind(body_only))
	print("Allocations per frame, 100 dancers: %s" % await allocations(ours))
	var times = await race([ours, crowd(godette, 100, add_animator.bind(bake(godette)))])
	var figures = [times[0] / times[1], times[0], times[1]]
	print("Whole frame, 100 Godettes, body only: %.2fx AnimationPlayer's time (%d us against %d)" % figures)
