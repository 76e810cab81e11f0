extends SceneTree
## Loads a scene, and quits this many milliseconds later. With a negative number it quits when the load has finished,
## and prints how long that took.


func _initialize():
	var milliseconds = float(OS.get_cmdline_user_args()[0])
	var scene = DanceScene.new()
	scene.layers = [OS.get_environment("ODORI_FIXTURES").path_join("scene.json")]
	scene.autoplay = false
	root.add_child(scene)
	await scene.load_started
	var start = Time.get_ticks_msec()
	if milliseconds < 0:
		await scene.load_finished
	while Time.get_ticks_msec() - start < milliseconds:
		await process_frame
	print("QUITTING after %d ms with %d dancers" % [Time.get_ticks_msec() - start, scene.get_dancer_names().size()])
	quit()
