extends "res://tests/viewer_case.gd"
## Runs: rendered, ffmpeg

const Film = preload("res://demo/film/film.gd")


func start_solo(audio = {}):
	var show = {"Motions": {"a": dancer(fixture("avatar.vrm"), fixture("dance.vmd"))}}
	show.Audio = audio.merged({"AudioFilePath": fixture("music.wav")})
	await start([write("solo.json", show)], {"library_folder": fixtures, "panel": "Export"})


func new_film(file, from = 10.0, to = 11.2):
	var film = Film.new()
	film.path = scratch.path_join("out").path_join(file)
	DirAccess.make_dir_recursive_absolute(film.path.get_base_dir())
	film.size = Vector2i(161, 120)
	film.span = Vector2(from, to)
	return film


func written():
	return Array(DirAccess.get_files_at(scratch.path_join("out")))


func clear_output():
	for file in written():
		DirAccess.remove_absolute(scratch.path_join("out").path_join(file))


func test_each_format_starts_on_the_shows_camera_and_keeps_sound_and_picture_together():
	await start_solo({"DelayTime": 2.5})
	for case in [["a.mp4", 30], ["a.avi", 24], ["a.ogv", 25]]:
		await press(KEY_F)
		viewer.dance.speed_scale = 0.5
		viewer.dance.pause()
		viewer.dance.seek(3)
		var film = new_film(case[0])
		film.rate = case[1]
		equal(await viewer.recorder.record(film), "")
		equal(
			[viewer.dance.time, viewer.dance.speed_scale, viewer.dance.loop, viewer.view.is_free],
			[3.0, 0.5, true, true]
		)
		var count = roundi(1.2 * film.rate)
		equal(frame_count(film.path), count, case[0])
		below(absf(sound_lag(film.path, fixture("music.wav"), 7.5)), 0.005, case[0])
		await press(KEY_C)
		for frame in [0, count - 1]:
			equal(await picture_lag(film.path, frame, 10, film.rate), 0, case[0])
	equal(written(), ["a.avi", "a.mp4", "a.ogv"])
	clear_output()


func test_credits_are_a_silent_card_at_the_end_and_late_music_starts_on_time():
	await start_solo({"DelayTime": 0.25})
	var film = new_film("b.avi", 0, 1)
	film.rate = 10
	film.has_credits = true
	equal(await viewer.recorder.record(film), "")
	equal([frame_count(film.path), await picture_lag(film.path, 9, 0, 10)], [50, 0])
	var card = video_frame(film.path, 10)
	below(card.get_pixel(2, 2).v, 0.2)
	above(range(162 * 120).filter(func(at): return card.get_pixel(at % 162, at / 162).v > 0.4).size(), 30, "text")
	ffmpeg(["-i", film.path, "-ac", "1", "-ar", "1000", "-f", "f32le", scratch.path_join("all.raw")])
	var sound = Array(FileAccess.get_file_as_bytes(scratch.path_join("all.raw")).to_float32_array()).map(absf)
	equal([sound.size(), sound.slice(0, 200).max(), sound.slice(1050).max()], [5000, 0.0, 0.0])
	above(sound.slice(250, 400).max(), 0.01)
	clear_output()


func test_frames_and_screenshots_keep_a_transparent_backdrop_at_any_size():
	await start_solo()
	await open_panel("Look")
	await click("Transparent")
	equal(await viewer.recorder.record(new_film("c.png", 1, 1.1)), "")
	equal(written(), ["c.wav", "c00000000.png", "c00000001.png", "c00000002.png"])
	await open_panel("Export")
	await enter("Pixels", "333", 0)
	await enter("Pixels", "2100", 1)
	await press(KEY_F12)
	await answer(scratch.path_join("out/shot.png"))
	await until(func(): return "shot.png" in written())
	var shot = Image.load_from_file(scratch.path_join("out/shot.png"))
	equal(shot.get_size(), Vector2i(333, 2100))
	for image in [shot, Image.load_from_file(scratch.path_join("out/c00000000.png"))]:
		var used = image.get_used_rect()
		check(used.has_area() and Rect2i(Vector2i.ZERO, image.get_size()).grow(-1).encloses(used), str(used))
	equal(viewer.view.viewport.size, Vector2i(viewer.window.picture.size))
	clear_output()


func test_cancelling_keeps_the_earlier_file_and_leaves_nothing_else():
	await start_solo()
	await enter("Pixels", "160", 0)
	await enter("Pixels", "90", 1)
	for format in [["MP4", "d.mp4"], ["AVI", "d.avi"], ["PNG frames and WAV", "d.png"]]:
		var path = new_film(format[1]).path
		await choose("Format", format[0])
		await click("Export a video…")
		await answer(path)
		write("out/" + format[1], "earlier")
		await viewer.recorder.progressed
		await drop_while_busy()
		await picture("progress")
		viewer.window.notification(NOTIFICATION_WM_CLOSE_REQUEST)
		await click(viewer.dialogs.current.get_cancel_button())
		check(
			viewer.recorder.is_busy and "Exporting" in viewer.dialogs.current.title,
			"it goes on if the user does not quit"
		)
		await answer()
		await until(func(): return not viewer.recorder.is_busy)
		equal([written(), FileAccess.get_file_as_string(path)], [[format[1]], "earlier"])
		check(viewer.dance.is_playing() and viewer.dialogs.current == null)
		clear_output()


func drop_while_busy():
	get_window().files_dropped.emit(PackedStringArray([fixture("avatar_left.vrm")]))
	check(not viewer.is_loading() and "while a video" in control_named("Message").text)


func test_failures_name_their_cause():
	await start_solo()
	check("nothing to film" in await viewer.recorder.record(new_film("e.mp4", 5, 5)))
	var lost = new_film("e.avi")
	lost.path = scratch.path_join("absent/e.avi")
	check("absent/e.avi cannot be written" in await viewer.recorder.record(lost))
	var folders = OS.get_environment("PATH")
	FileAccess.set_unix_permissions(write("bin/ffmpeg", "#!/bin/sh\necho no such encoder >&2\nexit 1\n"), 493)
	OS.set_environment("PATH", scratch.path_join("bin"))
	equal(await viewer.recorder.record(new_film("e.mp4")), "ffmpeg has failed: no such encoder")
	OS.set_environment("PATH", scratch)
	if "mp4" not in viewer.recorder.formats():
		check("need ffmpeg" in await viewer.recorder.record(new_film("e.mp4")))
	OS.set_environment("PATH", folders)
	equal([written(), viewer.dance.is_playing()], [[], true])


func test_the_command_line_makes_a_video_and_logs_no_error():
	var film = new_film("f.avi")
	var show = write("short.json", {"Motions": {"a": dancer("res://demo/sample/avatar.vrm", "strike.vmd")}})
	write("strike.vmd", FileAccess.get_file_as_bytes(fixture("moves/strike.vmd")))
	var godot = ["--path", ProjectSettings.globalize_path("res://"), "--audio-driver", "Dummy"]
	godot += ["--rendering-method", "gl_compatibility", "--resolution", "640x480", "--"]
	var output = []
	equal(OS.execute(OS.get_executable_path(), godot + ["--video=" + film.path, "--size=96x64", show], output, true), 0)
	check("ERROR" not in output[0] and "OpenXR" not in output[0] and "leaked" not in output[0], output[0])
	await start([show])
	equal(frame_count(film.path), roundi(60 * viewer.dance.get_length()))
	equal(video_frame(film.path, 0).get_size(), Vector2i(96, 64))
	equal(OS.execute(OS.get_executable_path(), godot + ["--video=" + film.path, "absent.json"], [], true), 1)
	equal(
		OS.execute(OS.get_executable_path(), ["--headless"] + godot + ["--video=" + film.path, show], output, true), 1
	)
	check("needs a window" in output[-1], output[-1])
