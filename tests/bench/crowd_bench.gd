extends "res://tests/bench/bench.gd"


func run():
	await request(godette)
	var animation = bake(godette)
	var costs = {}
	for count in [10, 100, 1000]:
		var crowds = [
			crowd(godette, count, add_player.bind(body_only)),
			crowd(godette, count, add_animator.bind(animation)),
			floor_crowd(count)
		]
		if count == 1000:
			crowds.append(crowd(godette, count, add_shadow))
		if count == 100:
			await check_allocations(crowds[0], "body only")
		var times = await race(crowds, clampi(12000 / count, 15, 300))
		costs[count] = times[0] / count
		var figures = [count, times[0] / times[1], times[0] / times[2]] + times.slice(0, 3)
		print("%d distinct dancers: %.2fx AnimationPlayer's time, %.2fx the floor (%d us against %d and %d)" % figures)
		if count == 1000:
			print(
				(
					"1000 in 10 poses, skeletons shared: %.0fx faster than AnimationPlayers (%d us)"
					% [times[1] / times[3], times[3]]
				)
			)
	print("Cost per distinct dancer at 1000: %.2fx that at 100" % (costs[1000] / costs[100]))
	measure_memory()


func add_shadow(avatar, start):
	add_player(avatar, floorf(start / dance.get_length() * 12.5) * 7, body_only.merged({"share_skeleton": true}))


func floor_crowd(count):
	var writer = ClassDB.instantiate("OdoriFloor")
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
