extends "res://tests/bench/bench.gd"


func run():
	await request(godette)
	var animation = bake(godette)
	var costs = {}
	for count in [10, 100, 1000]:
		var crowds = [
			crowd(godette, count, add_player.bind(body_only)),
			crowd(godette, count, add_animator.bind(animation)),
			floor_crowd(count, false),
			floor_crowd(count, true),
		]
		if count == 1000:
			crowds.append(crowd(godette, count, add_shadow))
		if count == 100:
			await check_allocations(crowds[0], "body only")
		var times = await race(crowds, clampi(12000 / count, 15, 300))
		costs[count] = times[0] / count
		print_ratio("%d distinct dancers, against AnimationPlayer" % count, times[0], times[1])
		print_ratio("%d distinct dancers, against the floor" % count, times[0], times[2])
		print_ratio("%d distinct dancers, against a floor of direct calls" % count, times[0], times[3])
		if count == 1000:
			print_ratio("1000 AnimationPlayers, against 1000 dancers that share 10 skeletons", times[1], times[4])
	print_ratio("Cost per distinct dancer at 1000, against 100", costs[1000], costs[100])
	measure_memory()


func add_shadow(avatar, start):
	add_player(avatar, floorf(start / dance.get_length() * 12.5) * 7, body_only.merged({"share_skeleton": true}))


func floor_crowd(count, is_direct):
	var writer = ClassDB.instantiate("OdoriFloor")
	writer.is_direct = is_direct
	var profile = SkeletonProfileHumanoid.new()
	var add = func(avatar, _start):
		var player = VmdPlayer.new()
		avatar.add_child(player)
		var bones = range(profile.bone_size).map(
			func(index): return player.find_humanoid_bone(profile.get_bone_name(index))
		)
		writer.add(player.get_skeleton(), bones.filter(func(bone): return bone >= 0))
		player.free()
	var group = crowd(godette, count, add)
	group.add_child(writer)
	return group


func live_bytes():
	return ClassDB.class_call_static("OdoriAllocations", "live_bytes")


func measure_memory():
	var before = live_bytes()
	var group = crowd(godette, 100, add_player)
	print("Our memory per extra dancer, with face and springs: %.1f KB" % ((live_bytes() - before) / 100.0 / 1024))
	group.free()
	var bytes = FileAccess.get_file_as_bytes(corpus() + "/vmd/dance_magic_of_xyz.vmd")
	before = live_bytes()
	var motion = DanceMotion.load_from_buffer(bytes)
	var shares = [live_bytes() - before, motion.get("_sources")[0].zstd.size()].map(
		func(size): return float(size) / bytes.size()
	)
	print("A clip takes %.2f of its VMD's size, and its compressed source %.2f" % shares)
