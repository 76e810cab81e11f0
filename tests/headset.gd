extends SceneTree
## Checks the viewer in a real OpenXR session. `cargo xtask headset` runs it, with the picture's path as its argument.


func _initialize():
	var viewer = load("res://demo/viewer.tscn").instantiate()
	viewer.start_with = PackedStringArray([viewer.SAMPLE])
	root.add_child(viewer)
	await process_frame
	await viewer.wait_for_loads()
	var open_xr = XRServer.find_interface("OpenXR")
	for frame in 200:
		await process_frame
		if frame > 10 and open_xr.get_session_state() == OpenXRInterface.SESSION_STATE_FOCUSED:
			break
	check(open_xr.get_session_state() == OpenXRInterface.SESSION_STATE_FOCUSED, "the session has focus")
	check(root.use_xr and root.get_camera_3d() is XRCamera3D, "the headset is the camera")
	check(open_xr.get_view_count() == 2 and XRServer.world_scale == 1, "two eyes at true scale")
	check(viewer.dance.is_playing() and viewer.dance.get_problems().is_empty(), "the dance plays")
	viewer.dance.pause()
	viewer.dance.seek(10)
	for frame in 3:
		await RenderingServer.frame_post_draw
	save_eyes(OS.get_cmdline_user_args()[0])
	print("NOTE %s, with the head at %v" % [open_xr.get_system_info().XRRuntimeName, root.get_camera_3d().position])
	print("END")
	quit()


func check(condition, what):
	if not condition:
		print("FAILED ", what)


## The compositor's window, at the top left of the screen, shows what it was given for each eye.
func save_eyes(path):
	DisplayServer.window_set_position(DisplayServer.screen_get_size())
	OS.delay_msec(1500)
	var picture = DisplayServer.screen_get_image(0)
	picture.convert(Image.FORMAT_RGB8)
	var size = Vector2i(640, 360)
	picture.get_region(Rect2i(Vector2i.ZERO, size)).save_png(path)
	var eye = Vector2i(size.x / 2, size.y)
	var left = picture.get_region(Rect2i(Vector2i.ZERO, eye))
	var difference = left.compute_image_metrics(picture.get_region(Rect2i(Vector2i(eye.x, 0), eye)), true).mean
	check(difference > 0.3 and difference < 30, "the eyes see one scene from two places: %f" % difference)
