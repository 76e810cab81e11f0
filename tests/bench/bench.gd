extends "res://tests/support/case.gd"
## The base of the benchmarks. A time is a Vector2 of microseconds: on the wall clock, and of CPU over all threads.

const ROUNDS = 7
const FRAMES = 120

var godette = corpus() + "/vrm/godette_vrm0.vrm"
var dance = DanceMotion.load_from_file(corpus() + "/vmd/dance_magic_of_xyz.vmd")
var avatar_path = (
	OS.get_environment("ODORI_AVATAR") if OS.has_environment("ODORI_AVATAR") else fixture("avatar_heavy.vrm")
)
var cache = ModelCache.new()
var body_only = {"springs_enabled": false, "face_map": write("no face.txt", "")}


func request(path):
	cache.request(path)
	await cache.request_finished


## Copies of a requested model, each set up by `drive(avatar, start_time)`. The crowd is not in the tree.
func crowd(model, count, drive):
	var group = Node3D.new()
	add_child(group)
	for index in count:
		var avatar = cache.instantiate(model)
		group.add_child(avatar)
		drive.call(avatar, dance.get_length() * 0.8 * index / count)
	remove_child(group)
	return group


func add_player(avatar, start, properties = {}):
	var player = VmdPlayer.new()
	avatar.add_child(player)
	player.motion = dance
	player.loop = true
	for property in properties:
		player.set(property, properties[property])
	player.seek(start)
	player.play()
	return player


func add_animator(avatar, start, animation):
	var animator = AnimationPlayer.new()
	animator.add_animation_library("", AnimationLibrary.new())
	animator.get_animation_library("").add_animation("dance", animation)
	avatar.add_child(animator)
	animator.play("dance")
	animator.seek(start)


## The dance as an AnimationPlayer would have it: 30 keys a second, on only the bones that move.
func bake(model):
	var avatar = cache.instantiate(model)
	var player = add_player(avatar, 0, body_only)
	var skeleton = player.get_skeleton()
	var hips = player.find_humanoid_bone("Hips")
	var keys = range(skeleton.get_bone_count() + 1).map(func(_bone): return [])
	for frame in int(dance.get_length() * 30) + 1:
		player.seek(frame / 30.0)
		for bone in skeleton.get_bone_count():
			keys[bone].append(skeleton.get_bone_pose_rotation(bone))
		keys[-1].append(skeleton.get_bone_pose_position(hips))
	var animation = Animation.new()
	animation.length = dance.get_length()
	animation.loop_mode = Animation.LOOP_LINEAR
	for bone in keys.size():
		if keys[bone].any(func(key): return distance(key, keys[bone][0]) > 1e-4):
			var is_position = bone == skeleton.get_bone_count()
			var track = animation.add_track(Animation.TYPE_POSITION_3D if is_position else Animation.TYPE_ROTATION_3D)
			var bone_name = skeleton.get_bone_name(hips if is_position else bone)
			animation.track_set_path(track, "%s:%s" % [avatar.get_path_to(skeleton), bone_name])
			for frame in keys[bone].size():
				animation.track_insert_key(track, frame / 30.0, keys[bone][frame])
	avatar.free()
	return animation


## The median time of a whole frame with each crowd, from rounds that take turns. Frees the crowds.
func race(crowds, frame_count = FRAMES):
	var times = crowds.map(func(_crowd): return [])
	for turn_number in ROUNDS:
		for index in crowds.size():
			add_child(crowds[index])
			await frames(10)
			times[index].append(await time_of(frames.bind(frame_count)) / frame_count)
			remove_child(crowds[index])
	for group in crowds:
		group.free()
	return times.map(median)


func time_of(work):
	var cpu_start = cpu_microseconds()
	var start = Time.get_ticks_usec()
	await work.call()
	var wall = Time.get_ticks_usec() - start
	return Vector2(wall, cpu_microseconds() - cpu_start)


## Over all threads. For a release, which lacks the class, Linux's own count in hundredths of a second is used.
func cpu_microseconds():
	if ClassDB.class_exists("OdoriClocks"):
		return ClassDB.class_call_static("OdoriClocks", "cpu_microseconds")
	var fields = FileAccess.open("/proc/self/stat", FileAccess.READ).get_line().rsplit(") ", true, 1)[1].split(" ")
	return (int(fields[11]) + int(fields[12])) * 10000


## The time to load a model into a new cache. Frames rest between them, as a paced game's do.
func time_of_load(path):
	cache = ModelCache.new()
	var ends = record(cache.request_finished)
	var load_it = func():
		cache.request(path)
		while ends.is_empty():
			await frames(1)
			OS.delay_usec(1000)
	var time = await time_of(load_it)
	equal(ends[0][1], OK, path)
	return time


func print_ratio(what, time, other):
	var ratio = time / other
	print("%s: %.2f, and %.2f in CPU time (%d us against %d)" % [what, ratio.x, ratio.y, time.x, other.x])


func median(values):
	if values[0] is Vector2:
		return Vector2(median(values.map(func(time): return time.x)), median(values.map(func(time): return time.y)))
	values.sort()
	return values[values.size() / 2]


## Prints the library's allocations per frame with a crowd in the tree, and fails the benchmark if there are any.
func check_allocations(group, what):
	add_child(group)
	await frames(30)
	# On one core, the workers that plan contacts run only while the frames rest.
	OS.delay_msec(500)
	var before = ClassDB.class_call_static("OdoriAllocations", "count")
	await frames(300)
	var count = ClassDB.class_call_static("OdoriAllocations", "count") - before
	remove_child(group)
	print("Allocations per frame, %s: %s" % [what, count / 300.0])
	equal(count, 0, "allocations in 300 frames")
