extends "res://tests/viewer_case.gd"
## Runs: rendered

const Handles = preload("res://demo/ui/handles.gd")


func start_paused(settings = {}):
	await start([fixture("scene.json")], settings.merged({"panel": "Cast"}))
	await press(KEY_SPACE)
	await press(KEY_HOME)


func handle(which):
	return viewer.window.picture.global_position + viewer.window.picture.handles.pixel_of(which)


func test_keys_and_the_timeline_drive_the_dance():
	await start_paused()
	check("Rainbow Steps" in control_named("Text").text)
	for key in [KEY_RIGHT, KEY_RIGHT, KEY_PERIOD, KEY_PERIOD, KEY_COMMA]:
		await press(key)
	near(viewer.dance.time, 10 + 1.0 / 30, 1e-6)
	var scrubber = control_named("Scrubber")
	await click(scrubber, Vector2(0.5, 0.5))
	near(viewer.dance.time, 18, 0.1)
	await until(func(): return not scrubber.waveform.levels.is_empty())
	equal(scrubber.waveform.levels.size(), 36 * 40)
	above(scrubber.waveform.peak(20, 21), 4 * scrubber.waveform.peak(35.9, 36), "the chorus against the tail")

	var along = func(seconds): return in_window(scrubber, scrubber.size * Vector2(seconds / 36.0, 0.5))
	await drag(along.call(9.3), along.call(9), MOUSE_BUTTON_RIGHT)
	await choose("Speed", "2×")
	await click("Play or pause")
	var times = []
	for frame in 30:
		await frames(1)
		times.append(viewer.dance.time)
	check(smallest(times) > 8.9 and largest(times) < 9.31 and times.count(smallest(times)) > 1, str(times))
	await click("Clear the section")
	await press(KEY_L)
	equal([viewer.dance.speed_scale, viewer.dance.loop, viewer.transport.has_section()], [2.0, false, false])


func test_a_dancer_is_selected_and_placed_by_handles_and_numbers_and_each_step_is_undone():
	await start_paused({"panel": ""})
	await press(KEY_F)
	var node = viewer.dance.get_dancer("lead")
	var steps = [node.transform]
	await click_at(pixel_of(joint(viewer.dance.get_player("lead"), "Hips")))
	equal(viewer.document.selection, ["Motions", "lead"])
	await press(KEY_F)
	await picture("handles")
	var goal = node.position + Vector3.LEFT * 0.3
	await drag(handle(Handles.Handle.X), handle(Handles.Handle.X) + pixel_of(goal) - pixel_of(node.position))
	near(node.position, goal, 0.03)
	steps.append(node.transform)
	await drag(handle(Handles.Handle.TURN), handle(Handles.Handle.TURN) + Vector2(45, 0))
	near(node.rotation_degrees.y, 45, 1e-3)
	steps.append(node.transform)
	await drag(handle(Handles.Handle.SCALE), handle(Handles.Handle.SCALE) - Vector2(40, 40))
	near(node.scale.y, 1.41, 1e-3)
	steps.append(node.transform)
	var hips = pixel_of(joint(viewer.dance.get_player("lead"), "Head"))
	await drag(hips, hips + Vector2(20, 20))
	check(
		node.position.x > goal.x + 0.1 and node.position.z > goal.z + 0.1 and node.position.y == 0, str(node.position)
	)
	steps.append(node.transform)
	await enter("Position", "0.25", 1)
	var last = node.transform
	equal([last.origin.y, viewer.dance.get_dancer("lead"), viewer.dance.time], [0.25, node, 0.0])
	steps.reverse()
	for step in steps:
		await press(KEY_MASK_CTRL | KEY_Z)
		check(node.transform.is_equal_approx(step), str(node.transform))
	check(not viewer.document.can_undo())
	for step in steps:
		await press(KEY_MASK_CTRL | KEY_MASK_SHIFT | KEY_Z)
	check(node.transform.is_equal_approx(last))

	var corner = viewer.window.picture.global_position + Vector2(10, 10)
	var view = viewer.view.camera().transform
	await drag(corner, corner + Vector2(60, 0))
	check(viewer.view.camera().transform != view and viewer.document.selection, "a drag elsewhere turns the camera")
	await click_at(corner)
	equal(viewer.document.selection, [])


func test_the_cast_list_copies_removes_lines_up_and_sets_each_option():
	await start_paused()
	await click_item(control_named("Members"), 1)
	await click("Copy")
	var player = viewer.dance.get_player("left2")
	for option in ["Mirror", "Stand on the stage's ground", "Keep claps and contacts", "Look at the camera", "karada"]:
		await click(option)
	await enter("Delay", "1.5")
	await settled()
	equal([player.ground_enabled, player.keep_contacts, player.gaze_mode, player.scene_delay], [true, false, 2, 1.5])
	equal(player.motion, viewer.dance.get_player("left").motion.mirrored())
	equal(meshes(player).filter(func(mesh): return not mesh.visible).size(), 1)
	await press(KEY_ESCAPE)
	for formation in Cast.FORMATIONS:
		await click(formation)
		var spots = Array(viewer.dance.get_dancer_names()).map(func(own): return viewer.dance.get_dancer(own).position)
		for spot in spots:
			var gaps = spots.map(spot.distance_to)
			gaps.sort()
			check(gaps[1] > 1.19 and gaps[1] < 1.7, "%s: %s" % [formation, spots])
	await click_item(control_named("Members"), 4)
	await press(KEY_DELETE)
	equal([viewer.dance.get_background("stage"), viewer.dance.get_floor().visible], [null, true])

	var box = BoxMesh.new()
	box.size = Vector3.ONE * 0.2
	await drop([write("fan.pmx", preload("res://tests/support/pmx.gd").new().surface(box).bytes())])
	await click_item(control_named("Members"), 4)
	await choose("Held by", "1  avatar.vrm")
	await choose("On", "Left hand")
	check(
		(
			viewer.dance.get_player("lead").get_grip("LeftHand").has_node("prop")
			and not viewer.dance.get_background("prop")
		)
	)


func test_a_preset_and_a_slider_change_the_next_frame():
	await start_paused({"panel": "Look"})
	await press(KEY_MASK_CTRL | KEY_N)
	await settled()
	var seen = func():
		await RenderingServer.frame_post_draw
		return viewer.view.viewport.get_texture().get_image()
	await click("Green screen")
	near((await seen.call()).get_pixel(5, 5), Color("00b140"), 0.03)
	await click("Studio")
	var slider = control_named("Strength").get_child(1)
	await click(slider)
	var lit = (await seen.call()).get_pixel(100, 340)
	move_to(in_window(slider, slider.size * Vector2(0, 0.5)))
	hold_button(true)
	below((await seen.call()).get_pixel(100, 340).v, lit.v - 0.1)
	hold_button(false)


func test_shortcuts_open_their_dialogs_and_hidden_controls_take_no_clicks():
	await start_paused()
	var play = control_named("Play or pause")
	var spot = in_window(play, play.size / 2)
	var credits = control_named("Text")
	await press(KEY_H)
	await click_at(spot)
	equal([viewer.dance.is_playing(), credits.is_visible_in_tree()], [false, false])
	equal(viewer.window.picture.size, Vector2(get_window().size))
	for case in [[KEY_O, "Open"], [KEY_U, "A link"], [KEY_I, "Add files"], [KEY_S, "Save as"], [KEY_L, "Stack"]]:
		await press(KEY_MASK_CTRL | case[0])
		check(viewer.dialogs.current and viewer.dialogs.current.title.begins_with(case[1]), case[1])
		await click(viewer.dialogs.current.get_cancel_button())
		equal(viewer.dialogs.current, null)
	await press(KEY_H)
	await click_at(spot)
	check(viewer.dance.is_playing())


func test_every_panel_fits_the_window_in_both_languages():
	await start_paused({"library_folder": fixtures, "playlists": {"Evening": [fixture("pack.zip")]}})
	viewer.thumbnails.set_process(false)
	viewer.document.selection = ["Motions", "left"]
	for case in [["en", Vector2i(1280, 720)], ["en", Vector2i(640, 480)], ["ja", Vector2i(640, 480)]]:
		viewer.settings.store("language", case[0])
		await resize(case[1])
		for title in viewer.window.side_bar.PANELS:
			viewer.window.side_bar.open(title)
			await picture("%s-%d-%s" % [case[0], case[1].x, title.to_lower().get_slice(" ", 0)])
			near(viewer.window.picture.get_parent().size.x, case[1].x - 342, 2, title)
			equal(absf(viewer.window.picture.size.aspect() - 16.0 / 9) < 0.01, title == "Export", title)
			for control in viewer.window.find_children("*", "Control", true, false):
				if control.is_visible_in_tree() and control.get_window() == get_window():
					var rect = control.get_global_rect()
					var scrolls = viewer.window.side_bar.panels[title].is_ancestor_of(control)
					check(rect.end.x <= case[1].x and (scrolls or rect.end.y <= case[1].y), "%s %s" % [title, control])


func test_everything_is_translated_and_the_font_has_its_letters():
	await start_paused({"language": "ja"})
	var texts = []
	for member in [[], ["Motions", "lead"], ["BackGrounds", "stage"]]:
		viewer.document.selection = member
		for node in viewer.window.find_children("*", "", true, false):
			if node is Control and node.can_auto_translate():
				texts += [node.get("text"), node.tooltip_text, node.get("placeholder_text")]
			if node is PopupMenu:
				texts += range(node.item_count).map(node.get_item_text)
	var folders = ["res://demo"]
	var sentences = RegEx.create_from_string(
		'(?:tr\\(|tell\\(|confirm\\(|ask_\\w+\\(|hint\\(|add_\\w+\\()\\s*"([^"]+)"'
	)
	for folder in folders:
		folders.append_array(Array(DirAccess.get_directories_at(folder)).map(folder.path_join))
		for file in Array(DirAccess.get_files_at(folder)).filter(func(own): return own.ends_with(".gd")):
			var source = FileAccess.get_file_as_string(folder.path_join(file))
			texts += sentences.search_all(source).map(func(found): return found.get_string(1))
	var is_english = RegEx.create_from_string("^(%s |[A-Z])[a-z ][^_]*$")
	var font = viewer.window.theme.default_font
	texts = texts.filter(func(text): return text and is_english.search(text) and text != "English")
	above(texts.size(), 200)
	for text in texts:
		check(tr(text) != text, text)
		equal(tr(text).count("%"), text.count("%"), text)
		check(Array(tr(text).split()).all(func(letter): return font.has_char(letter.unicode_at(0))), tr(text))


func test_the_library_has_thumbnails_a_search_favourites_and_recent_files_and_all_is_remembered():
	for file in ["avatar_left.vrm", "dance.vmd", "music.wav", "stage.glb"]:
		write("library/mine/" + file.replace("avatar_left", "ゆず"), FileAccess.get_file_as_bytes(fixture(file)))
	await start([write("empty.json", "{}")])
	var panel = viewer.window.side_bar.panels.Library
	var names = func(): return Array(panel.shown).map(func(path): return path.trim_prefix(scratch + "/library/"))
	equal(names.call(), ["mine/", "mine/ゆず.vrm", "mine/dance.vmd", "mine/music.wav", "mine/stage.glb"])
	await until(func(): return viewer.thumbnails.picture_of(panel.shown[4]) != null)
	var pictures = [1, 2, 4].map(func(index): return viewer.thumbnails.picture_of(panel.shown[index]).get_image())
	for index in 3:
		above(pictures[index].compute_image_metrics(pictures[index - 1], true).mean, 8)
	await picture("library")
	await click("Search")
	await type("MINE ゆず")
	await click_item(control_named("Files"), 0)
	await click("Favourite")
	await click("Use")
	await settled()
	await open_panel("Look")
	await click("Night")
	await open_panel("Settings")
	await choose("Language", "日本語")
	await open_panel("Library")

	await start([fixture("scene.json")], {}, true)
	panel = viewer.window.side_bar.panels.Library
	equal([TranslationServer.get_locale(), definition().Look.SkyColor], ["ja", "#070a1f"])
	await choose("Shelf", "Favourites")
	equal(Array(panel.shown), [scratch + "/library/mine/ゆず.vrm"])
	await choose("Shelf", "Recent")
	equal(Array(panel.shown).map(func(path): return path.get_file()), ["scene.json", "ゆず.vrm", "empty.json"])
	await until(func(): return viewer.thumbnails.picture_of(panel.shown[0]) != null)
	for damaged in ["{", '{"loop": 3, "recent": {}, "look": {"Bloom": "x"}, "playlists": {"a": 1}}']:
		viewer.free()
		viewer = null
		write("settings.json", damaged)
		await start([fixture("scene.json")], {}, true)
		await viewer.wait_for_loads()
		equal([viewer.dance.loop, viewer.dance.get_problems()], [true, []])
		equal(".unreadable" in dialog_text(), damaged == "{")
	equal(FileAccess.get_file_as_string(scratch.path_join("settings.json.unreadable")), "{")
