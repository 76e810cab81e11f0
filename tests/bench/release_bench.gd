extends "res://tests/bench/bench.gd"
## Runs on this build and on a release in turn, so it may use only the first release's API.

const LOADS = 4


func run():
	var loads = await time_of_load(avatar_path)
	print_time("The first load of a run", loads)
	for turn_number in LOADS - 1:
		loads += await time_of_load(avatar_path)
	print_time("The mean of %d uncompressed loads" % LOADS, loads / LOADS)
	add_child(crowd(avatar_path, 50, add_player))
	await frames(30)
	print_time("A frame of 50 such avatars with face and springs", await time_of(frames.bind(600)) / 600)


func print_time(what, time):
	print("MEASURED|%s|%f|%f" % [what, time.x, time.y])
