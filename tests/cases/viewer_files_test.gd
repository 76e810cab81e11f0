extends "res://tests/viewer_case.gd"
## What the viewer makes of dropped, saved and listed files.


func copy(file, to):
	return write(to, FileAccess.get_file_as_bytes(fixture(file)))


func dance_of(file, seconds):
	return write(file, Vmd.new().bone("センター", 0).bone("センター", 30 * seconds, Vector3.UP).bytes())


func shot(file = "shot.vmd"):
	return write(file, Vmd.new().camera(0, Vector3.UP, -9).bytes())


## Godot's dialog for several files takes no typed name.
func pick(file):
	viewer.dialogs.current.files_selected.emit(PackedStringArray([file]))
	await settled()


func cast():
	return files_of(Cast.members(definition()))


func test_files_dropped_together_give_one_show_in_any_order():
	var files = ["avatar_left.vrm", "mmd/avatar.pmx", "dance.vmd", "music.wav", "camera.vmd", "stage.glb"].map(fixture)
	files += [write("face.vmd", Vmd.new().morph("お", 0, 1).bytes()), copy("music.wav", "z/other.wav")]
	files += [write("readme.txt", "Credit me."), write("facemap.txt", "お\taa")]
	var shows = []
	seed(19)
	await start([fixture("scene.json")])
	for order in 4:
		await press(KEY_MASK_CTRL | KEY_N)
		files.shuffle()
		await drop(files)
		shows.append(definition())
		equal(shows[-1], shows[0])
	equal([cast(), errors(viewer.dance)], [["avatar_left.vrm", "avatar.pmx", "stage.glb"], []])
	for dancer_name in viewer.dance.get_dancer_names():
		equal(viewer.dance.get_player(dancer_name).get_length(), 36.0)
		check("face.vmd" in str(shows[0].Motions[dancer_name]) and "facemap.txt" in str(shows[0].Motions[dancer_name]))
	check("Credit me." in str(viewer.dance.get_credits()) and viewer.dance.is_playing())
	var songs = [shows[0].Audio.AudioFilePath.get_file(), control_named("Message").text.get_slice(": ", 1)]
	songs.sort()
	equal(songs, ["music.wav", "other.wav"], "the other song is named")
	check(files.all(func(file): return file in viewer.settings.paths("recent") or file.ends_with(".txt")))


func test_drops_in_quick_succession_and_a_scene_among_its_parts_lose_nothing():
	await start([fixture("scene.json")])
	await press(KEY_MASK_CTRL | KEY_N)
	for file in ["dance.vmd", "avatar_left.vrm", "avatar_right.vrm"]:
		get_window().files_dropped.emit(PackedStringArray([fixture(file)]))
	await settled()
	equal([cast(), viewer.dance.get_player("dancer2").get_length()], [["avatar_left.vrm", "avatar_right.vrm"], 36.0])
	var taller = write("taller.json", {"Motions": {"*": {"Model": {"Scale": 2}}}})
	await drop([taller, dance_of("bob.vmd", 2), fixture("scene.json")])
	equal([viewer.dance.get_dancer("left").scale.y, viewer.dance.get_player("left").get_length()], [2.0, 2.0])


func test_a_swap_is_in_place_and_cameras_come_and_go_with_their_dance():
	await start([fixture("scene.json")])
	await press(KEY_SPACE)
	viewer.dance.seek(10)
	var skeleton = viewer.dance.get_player("left").get_skeleton()
	viewer.document.selection = ["Motions", "left"]
	await drop([dance_of("bob.vmd", 20)])
	equal(["left", "lead"].map(func(own): return viewer.dance.get_player(own).get_length()), [20.0, 36.0])
	check(definition().Camera.has("AnimationFilePath"), "the others still dance to it")
	await press(KEY_ESCAPE)
	await drop([dance_of("bob.vmd", 20)])
	equal([definition().Camera.has("AnimationFilePath"), viewer.view.camera().fov], [false, 30.0])
	await press(KEY_F)
	await drop([shot()])
	equal([viewer.view.camera(), definition().Camera.AnimationFilePath], [viewer.dance.get_camera(), shot()])
	copy("avatar.vrm", "mine.vrm")
	await drop([write("more.json", {"Motions": {"right": {"Model": {"ModelFilePath": "mine.vrm"}}}})])
	equal(cast(), ["avatar.vrm", "avatar_left.vrm", "mine.vrm", "stage.glb"])
	equal([viewer.dance.get_player("left").get_skeleton(), viewer.dance.time], [skeleton, 10.0])
	viewer.document.selection = ["Motions", "lead"]
	await drop([fixture("mmd/avatar.pmx")])
	equal([cast()[0], viewer.dance.get_player("lead").time, viewer.dance.is_playing()], ["avatar.pmx", 10.0, false])


func test_a_drop_that_fails_leaves_the_show_as_it_was():
	await start([fixture("scene.json")])
	var before = [definition(), viewer.dance.get_player("lead"), false, true]
	var whole = FileAccess.get_file_as_bytes(fixture("avatar.vrm"))
	for path in [
		write("broken.json", "{Motions: ["),
		write("cut.vrm", whole.slice(0, whole.size() / 2)),
		write("bad.zip", "PK no zip"),
		write("notes.txt", "Only text"),
		write("noise.vmd", "no motion"),
		scratch.path_join("absent.vrm"),
		write("lost.json", {"Motions": {"a": dancer("absent.vrm", "absent.vmd")}}),
		write("override.json", {"Motions": {"*": {"Model": {"ModelFilePath": "ミク.pmx"}}}}),
		write("empty/picture.png", "").get_base_dir(),
	]:
		await drop([path])
		check("Nothing was changed" in dialog_text() and dialog_text().length() > 40, path + ": " + dialog_text())
		await answer()
		equal(
			[definition(), viewer.dance.get_player("lead"), viewer.document.can_undo(), viewer.dance.is_playing()],
			before
		)
	await drop([scratch.path_join("cut.vrm"), shot()])
	check("Some files" in dialog_text() and "cut.vrm" in dialog_text(), dialog_text())
	await answer()
	await settled()
	equal([cast().size(), definition().Camera.AnimationFilePath], [4, shot()])


func test_a_load_can_be_cancelled():
	await start([fixture("scene.json")])
	var before = definition()
	get_window().files_dropped.emit(PackedStringArray([fixture("mmd/avatar.pmx")]))
	get_window().files_dropped.emit(PackedStringArray([shot()]))
	viewer.opener.cancel()
	await settled()
	equal([definition(), viewer.dialogs.current], [before, null])
	await drop([shot()])
	equal(definition().Camera.AnimationFilePath, shot())


func test_a_pack_is_a_list_to_choose_from_with_its_readme():
	await start([fixture("scene.json")])
	dance_of("pack/long.vmd", 9)
	dance_of("pack/short.vmd", 5)
	shot("pack/camera.vmd")
	write("pack/readme.txt", "Made by the tests.")
	await drop([scratch.path_join("pack")])
	check("Made by the tests." in control_named("Readme").text)
	equal(["long.vmd", "short.vmd"].map(func(file): return control_named(file).button_pressed), [true, false])
	await press(KEY_ESCAPE)
	await settled()
	equal([viewer.document.can_undo(), viewer.dialogs.current], [false, null])
	await drop([scratch.path_join("pack")])
	for file in ["long.vmd", "short.vmd"]:
		await click(file)
	await answer()
	await settled()
	equal([viewer.dance.get_player("left").get_length(), cast().size()], [5.0, 4])
	check("Made by the tests." in str(viewer.dance.get_credits()) and "pack/camera.vmd" in str(definition()))
	await drop([fixture("pack.zip")])
	await answer()
	await settled()
	equal([cast(), viewer.document.source.title, definition().Look.Floor], [["avatar_left.vrm"], "pack.zip", true])


func test_a_saved_json_refers_to_its_files_and_a_strangers_must_ask_for_them():
	await start([fixture("scene.json")])
	viewer.document.put(["Motions", "lead", "Model", "Scale"], 1.5)
	var arranged = definition()
	var saved = write("out/show.json", "")
	await viewer.saver.save_to(saved)
	equal([Array(DirAccess.get_directories_at(saved.get_base_dir())), viewer.document.is_edited()], [[], false])
	await start([saved], {}, true)
	equal([definition(), viewer.dialogs.current, viewer.document.source.file], [arranged, null, saved])

	var strangers = write(
		"theirs/show.json", ("\ufeff// Mine\n" + FileAccess.get_file_as_string(saved)).to_utf16_buffer()
	)
	await press(KEY_MASK_CTRL | KEY_N)
	await drop([strangers])
	check(fixture("avatar.vrm") in dialog_text(), dialog_text())
	await press(KEY_ESCAPE)
	await settled()
	check("Nothing was changed" in dialog_text() and cast().is_empty(), dialog_text())
	await answer()
	await drop([strangers])
	await answer()
	await settled()
	equal([definition(), viewer.document.source.file], [arranged, ""])


func test_a_zip_warns_of_a_licence_and_opens_with_its_password():
	var bytes = FileAccess.get_file_as_bytes(fixture("avatar_left.vrm")).hex_encode()
	var terms = ['"allowRedistribution":true', '"allowRedistribution":null'].map(
		func(text): return text.to_utf8_buffer().hex_encode()
	)
	await start([fixture("scene.json")])
	await drop([write("private.vrm", bytes.replace(terms[0], terms[1]).hex_decode())])
	viewer.saver.save_to(scratch.path_join("show.zip"), "secret")
	check("Sora" in dialog_text(), "it warns of the licence")
	await answer()
	await until(func(): return viewer.document.source.title == "show.zip")
	await press(KEY_MASK_CTRL | KEY_N)
	await drop([scratch.path_join("show.zip")])
	await answer("wrong")
	await answer("secret")
	await settled()
	equal([cast().size(), viewer.dance.get_problems()], [5, []])
	viewer.document.selection = ["Motions", "lead"]
	await drop([dance_of("bob.vmd", 2)])
	equal([cast().size(), viewer.dance.get_problems(), viewer.dance.get_player("lead").get_length()], [5, [], 2.0])


func test_a_playlist_loads_ahead_skips_what_fails_and_is_remembered():
	copy("music.wav", "library/song/music.wav")
	dance_of("library/song/two.vmd", 2)
	dance_of("library/one.vmd", 1)
	write("library/broken.json", "{")
	await start([fixture("scene.json")], {"loop": false})
	for search in ["one", "broken", "song/"]:
		await click("Search")
		await type(search)
		await click_item(control_named("Files"), 0)
		await click("Add to the playlist")
	await start([fixture("scene.json")], {}, true)
	await open_panel("Playlists")
	await click_item(control_named("Entries"), 0, true)
	await until(func(): return viewer.playlists.position == 0 and not viewer.is_loading())
	viewer.dance.pause()
	equal([viewer.dance.get_length(), viewer.dance.get_audio_stream(), cast().size()], [1.0, null, 4])
	viewer.dance.play()
	await until(func(): return viewer.playlists.position == 2)
	check("broken.json was skipped" in control_named("Message").text)
	await settled()
	equal([viewer.dance.get_player("lead").get_length(), viewer.dance.is_playing()], [2.0, true])
	viewer.dance.pause()

	await drop([scratch.path_join("library/broken.json")])
	await answer()
	check(viewer.playlists.position >= 0, "a drop that fails does not stop it")
	viewer.document.undo()
	equal(viewer.playlists.position, -1)
	await click_item(control_named("Entries"), 1)
	await click("Remove")
	viewer.playlists.play(0)
	await until(func(): return viewer.playlists.position == 0 and not viewer.is_loading())
	viewer.dance.pause()
	viewer.dance.model_cache.clear()
	viewer.playlists.append(copy("pack.zip", "library/third.zip"))
	viewer.playlists.swap(1, 2)
	await until(viewer.playlists.is_next_ready)
	var loads = viewer.dance.model_cache.get_stats().loads
	await press(KEY_N)
	await until(func(): return viewer.playlists.position == 1 and not viewer.is_loading())
	check("third.zip" in str(viewer.dance.layers) and cast() == ["avatar_left.vrm"])
	below(viewer.dance.model_cache.get_stats().loads - loads, 3, "only the entry after it is new")


func test_no_work_is_lost_to_a_save_an_undo_or_a_new_show():
	var pack = copy("pack.zip", "mine.zip")
	await start([pack])
	await viewer.saver.save_to(pack)
	check("another name" in dialog_text() and FileAccess.get_sha256(pack) == FileAccess.get_sha256(fixture("pack.zip")))
	await answer()
	for file in ["one.json", "two.json"]:
		viewer.document.put(["Motions", "dancer", "Animation", "Mirror"], file == "one.json")
		await viewer.saver.save_to(scratch.path_join(file))
		await press(KEY_ESCAPE)
	await press(KEY_MASK_CTRL | KEY_Z)
	equal([viewer.document.source.file.get_file(), viewer.document.is_edited()], ["two.json", true])
	await press(KEY_MASK_CTRL | KEY_N)
	check(viewer.document.has_unsaved_work())
	await press(KEY_MASK_CTRL | KEY_Z)
	await viewer.saver.save()
	check(not viewer.document.has_unsaved_work())


func test_a_files_button_says_what_it_is_for():
	await start([fixture("scene.json")], {"panel": "Cast"})
	for case in [["+ Dancer", "avatar_left.vrm"], ["+ Prop", "stage.glb"]]:
		await click(case[0])
		await pick(fixture(case[1]))
	equal([Cast.dancers(definition()).size(), definition().BackGrounds.keys()], [4, ["stage", "prop"]])
	viewer.document.selection = ["Motions", "lead"]
	await click(control_named("Face and lips").get_child(1))
	await pick(fixture("moves/walk.vmd"))
	equal(definition().Motions.lead.Animation.FaceMotionFilePath, [fixture("moves/walk.vmd")])
	viewer.document.selection = ["BackGrounds", "prop"]
	await drop([copy("stage.glb", "other.glb")])
	equal(files_of(Cast.backgrounds(definition())), ["stage.glb", "other.glb"])


func test_a_new_stage_keeps_the_furniture_and_a_green_screen_never_gets_a_floor():
	var backgrounds = {"hall": {"ModelFilePath": "hall.glb"}, "chair": {"ModelFilePath": "chair.glb"}}
	copy("stage.glb", "hall.glb")
	copy("stage.glb", "chair.glb")
	await start([write("hall.json", {"BackGrounds": backgrounds, "Look": {"Backdrop": "color"}})])
	await drop([fixture("stage.glb"), write("tex/a.png", "").get_base_dir(), write("b.png", "")])
	equal([cast(), viewer.dialogs.current], [["chair.glb", "stage.glb"], null])
	for member in Cast.backgrounds(definition()):
		viewer.document.edit(Cast.remove.bind(member))
	await settled()
	equal([cast(), viewer.dance.get_floor().visible], [[], false])


func test_a_changed_file_lands_again_and_so_does_one_that_comes_during_a_drag():
	await start([fixture("scene.json")])
	for seconds in [20, 2]:
		await drop([dance_of("changing.vmd", seconds)])
		equal(viewer.dance.get_player("lead").get_length(), float(seconds))
		OS.delay_msec(20)
	get_window().files_dropped.emit(PackedStringArray([shot()]))
	var drag_on = func():
		viewer.document.put(["Motions", "lead", "Model", "Position"], [Time.get_ticks_usec() / 1e9, 0, 1])
		return not viewer.opener.is_busy()
	await until(drag_on)
	await settled()
	equal([definition().Camera.AnimationFilePath, viewer.dance.get_dancer("lead").position.z], [shot(), 1.0])


func test_of_two_scenes_one_is_opened_in_either_order():
	var scenes = ["a", "b"].map(
		func(own): return write(own + ".json", {"Motions": {own: dancer("res://demo/sample/avatar.vrm", [])}})
	)
	await start([fixture("scene.json")])
	for order in 2:
		scenes.reverse()
		await drop(scenes)
		equal(Array(viewer.dance.get_dancer_names()), ["a"])
		check("b.json" in control_named("Message").text)
	await drop([write("other.json", {"name": "a package"})])
	check("changes nothing" in control_named("Message").text)


## A leak is reported at the exit, and fails this file.
func test_the_viewer_can_be_freed_during_a_load_or_a_question():
	for path in [fixture("mmd/avatar.pmx"), fixture("pack.zip")]:
		await start([fixture("scene.json")])
		get_window().files_dropped.emit(PackedStringArray([path, shot()]))
		get_window().files_dropped.emit(PackedStringArray([shot()]))
		await until(func(): return viewer.dialogs.current or not path.ends_with("zip"))
		check(viewer.is_loading())


func test_loose_files_on_the_command_line_go_into_the_sample_whose_sky_is_not_kept():
	await start([fixture("avatar_right.vrm")])
	equal(
		[cast(), viewer.dance.get_length(), definition().Look.SkyColor],
		[["avatar_right.vrm", "stage.glb"], 36.0, "#17153f"]
	)
	await press(KEY_MASK_CTRL | KEY_N)
	await settled()
	equal(definition().Look.SkyColor, "#5b9be6")
