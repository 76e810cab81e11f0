extends "res://tests/bench/bench.gd"

const AVATARS = [
	"godette_vrm0", "cool_loops_vrm0", "crimsom_vrm0", "cryptovoxels_vrm0", "samplebot_vrm1", "debug_robot_vrm1"
]
const DANCES = ["dance_galaxias", "dance_magic_of_xyz"]


func run():
	var definition = {"Motions": {}, "BackGrounds": {"stage": {"ModelFilePath": "stage/zdm2.glb"}}}
	for index in AVATARS.size():
		definition.Motions[str(index)] = dancer("vrm/%s.vrm" % AVATARS[index], "vmd/%s.vmd" % DANCES[index % 2])
	var cold = []
	var warm = []
	var longest = []
	var longest_cold = []
	var moves = []
	for turn_number in ROUNDS:
		var scene = new_scene(definition, {"parent_path": corpus(), "model_cache": ModelCache.new(), "autoplay": true})
		for times in [cold, warm]:
			var measured = await measure(scene)
			times.append(measured.total)
			longest.append(measured.longest)
		longest_cold.append(longest[-2])
		moves.append(move_in_place(scene, turn_number + 1))
		scene.free()
	var figures = [longest.max(), longest.size(), median(longest_cold)]
	print("Loading six avatars and a stage: longest frame %.1f ms over %d loads; %.1f in the median cold one" % figures)
	figures = [median(cold) / median(warm), median(warm), median(cold)]
	print("Warm reload: %.0fx faster than a cold load (%.1f ms against %.0f)" % figures)
	print("A move in place: %.0fx faster than a warm reload (%.2f ms)" % [median(warm) / median(moves), median(moves)])
	await load_mmd_model()
	await combine_at_72_fps()
	await film_automatically(definition)


func move_in_place(scene, metres):
	scene.inline_layer.Motions["0"].Model.Position = [metres, 0, 0]
	var start = Time.get_ticks_usec()
	scene.update_scene()
	equal(scene.get_dancer("0").position.x, -metres)
	return (Time.get_ticks_usec() - start) / 1000.0


func film_automatically(definition):
	var scenes = []
	for is_automatic in [false, true]:
		var properties = {"parent_path": corpus(), "camera_automatic": is_automatic, "autoplay": true, "loop": true}
		scenes.append(await open(definition, properties))
		for dancer_name in scenes[-1].get_dancer_names():
			scenes[-1].get_player(dancer_name).lod_bias = 0
		remove_child(scenes[-1])
	await check_allocations(scenes[1], "six dancers under the automatic camera")
	var times = await race(scenes)
	print_ratio("Six dancers under the automatic camera, against without it", times[1], times[0])


## A worker that reads meshes and materials back waits for the main thread, so the frame rate matters.
func combine_at_72_fps():
	for mode in ["ByMaterial", "ByMaterialAndAtlasTextures", "IntoSingleMesh"]:
		await time_of_load(avatar_path)
		var ends = record(cache.request_finished)
		var start = Time.get_ticks_msec()
		cache.request(avatar_path, {"MeshCombineMode": mode})
		while ends.is_empty():
			await frames(1)
			OS.delay_usec(12900)
		print("Combining a loaded avatar at 72 fps, %s: %d ms" % [mode, Time.get_ticks_msec() - start])


## The frames after the load count too, since the first pose builds the physics and settles it.
func load_mmd_model():
	var definition = {"Motions": {"a": dancer("pmx/gene_light/Gene_light.pmx", "vmd/%s.vmd" % DANCES[0])}}
	var totals = []
	var longest = []
	for turn_number in ROUNDS:
		var scene = new_scene(definition, {"parent_path": corpus(), "model_cache": ModelCache.new(), "autoplay": true})
		var measured = await measure(scene)
		totals.append(measured.total)
		longest.append(measured.longest)
		for frame in 5:
			var start = Time.get_ticks_usec()
			await frames(1)
			longest[-1] = maxf(longest[-1], (Time.get_ticks_usec() - start) / 1000.0)
		scene.free()
	var figures = [longest.max(), median(longest), ROUNDS, median(totals)]
	print("Loading a PMX: longest frame %.1f ms, or %.1f in the median load, over %d loads of %.0f ms" % figures)


## Milliseconds. Frames rest for one between them, as a paced game's do for longer.
func measure(scene):
	await frames(1)
	var ends = record(scene.load_finished)
	var start = Time.get_ticks_usec()
	var frame_start = start
	var longest = 0
	scene.load_scene()
	while ends.is_empty():
		await frames(1)
		longest = max(longest, Time.get_ticks_usec() - frame_start)
		OS.delay_usec(1000)
		frame_start = Time.get_ticks_usec()
	return {"total": (Time.get_ticks_usec() - start) / 1000.0, "longest": longest / 1000.0}
