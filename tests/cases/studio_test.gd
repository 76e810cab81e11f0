extends "res://tests/viewer_case.gd"
## Runs: rendered, mobile, ffmpeg
## The viewer's whole job, on real files and by mouse and keys alone.


func use(search):
	await open_panel("Library")
	await click("Search")
	await type(search)
	await click_item(control_named("Files"), 0, true)
	await settled()


func poses():
	viewer.dance.pause()
	viewer.dance.seek(31)
	var found = [viewer.dance.get_camera().position]
	for dancer_name in viewer.dance.get_dancer_names():
		found += joints(viewer.dance.get_player(dancer_name))
	return found


func test_a_trio_is_arranged_saved_reopened_and_filmed():
	if not corpus():
		return
	await start([write("empty.json", "{}")], {"library_folder": corpus(), "panel": "Cast"})
	viewer.thumbnails.set_process(false)
	await press(KEY_MASK_CTRL | KEY_N)
	await press(KEY_SPACE)
	for search in ["godette", "crimsom", "cool loops", "galaxias", "house forest", "zdm2", "dance_cuts"]:
		await use(search)
	await open_panel("Cast")
	await click("V")
	await click_item(control_named("Members"), 2)
	await click("Mirror")
	await click_item(control_named("Members"), 3)
	await enter("Position", "-1.5", 1)
	await open_panel("Look")
	await click("Sunset")
	await settled()
	var arranged = definition()
	var cast = ["godette_vrm0.vrm", "crimsom_vrm0.vrm", "cool_loops_vrm0.vrm", "zdm2.glb"]
	equal([files_of(Cast.members(arranged)), errors(viewer.dance)], [cast, []])
	near(viewer.dance.get_dancer("dancer3").position, Vector3(-1.2, 0, -0.84), 1e-4)
	near(viewer.dance.get_background("stage").position, Vector3(0, -1.5, 0), 1e-4)
	equal([arranged.Motions.dancer3.Animation.Mirror, arranged.Look.SkyColor], [true, "#5a4a9c"])
	var before = poses()

	var saved = scratch.path_join("trio.json")
	await press(KEY_MASK_CTRL | KEY_S)
	await answer(saved)
	await until(func(): return viewer.document.source.file == saved, "it is saved")
	check(not DirAccess.dir_exists_absolute(scratch.path_join("trio_files")), "no file is copied")
	await press(KEY_MASK_CTRL | KEY_N)
	await settled()
	equal(viewer.dance.get_dancer_names().size(), 0)
	await press(KEY_MASK_CTRL | KEY_O)
	await answer(saved)
	await settled()
	equal(definition(), arranged)
	near(poses(), before, 1e-5)
	await picture("trio")

	var video = scratch.path_join("trio.mp4")
	await choose("File", "Export a video…")
	for entry in [["Pixels", "256", 0], ["Pixels", "144", 1], ["Seconds", "10", 0], ["Seconds", "11.2", 1]]:
		await enter(entry[0], entry[1], entry[2])
	await click("End with a credits card")
	await click("Export a video…")
	await answer(video)
	while viewer.recorder.is_busy:
		await frames(1)
	equal([frame_count(video), viewer.dialogs.current], [36, null])
	var lag = sound_lag(video, corpus() + "/audio/house_in_a_forest_loop.ogg", 10)
	note("the sound is %.1f ms after the picture" % (1000 * lag))
	below(absf(lag), 1.0 / 30)
	for frame in [0, 35]:
		equal(await picture_lag(video, frame, 10, 30), 0)
