extends "res://tests/support/case.gd"
## The base of tests that use the viewer as a person does: by mouse and key events that go through its window.

const Cast = preload("res://demo/show/cast.gd")

var viewer
var _pointer = Vector2.ZERO
var _buttons = 0


## `settings` are stored before it starts. With `keeps_settings` it has those of the viewer before it.
func start(paths, settings = {}, keeps_settings = false):
	if viewer:
		await frames(1)
		viewer.free()
	if not keeps_settings:
		write("settings.json", settings.merged({"language": "en", "library_folder": scratch.path_join("library")}))
	get_viewport().msaa_3d = Viewport.MSAA_DISABLED
	viewer = load("res://demo/viewer.tscn").instantiate()
	viewer.get_node("Settings").path = scratch.path_join("settings.json")
	viewer.start_with = paths
	add_child(viewer)
	await settled()


func _ready():
	resize(Vector2i(720, 480))


func resize(size):
	get_window().size = size
	get_window().position = Vector2i.ZERO
	await frames(3)


func settled():
	await frames(2)
	await until(func(): return not viewer.is_loading() or viewer.dialogs.current != null, "it has loaded")
	await frames(2)


func drop(paths):
	get_window().files_dropped.emit(PackedStringArray(paths))
	await settled()


func press(key, unicode = 0):
	for is_down in [true, false]:
		var event = InputEventKey.new()
		event.keycode = key & KEY_CODE_MASK
		event.ctrl_pressed = key & KEY_MASK_CTRL != 0
		event.shift_pressed = key & KEY_MASK_SHIFT != 0
		event.unicode = unicode
		event.pressed = is_down
		Input.parse_input_event(event)
	Input.flush_buffered_events()
	if unicode == 0:
		await frames(2)


## Replaces the text of the field that has the keyboard.
func type(text, ends_with_enter = true):
	await press(KEY_MASK_CTRL | KEY_A)
	for character in text:
		press(KEY_UNKNOWN, character.unicode_at(0))
	await frames(1)
	if ends_with_enter:
		await press(KEY_ENTER)


func move_to(point):
	var event = InputEventMouseMotion.new()
	event.relative = point - _pointer
	_pointer = point
	_send(event)


func hold_button(is_down, button = MOUSE_BUTTON_LEFT, is_double = false):
	var event = InputEventMouseButton.new()
	event.button_index = button
	event.pressed = is_down
	event.double_click = is_double
	_buttons = 1 << (button - 1) if is_down else 0
	_send(event)


func click_at(point, is_double = false):
	move_to(point)
	await frames(1)
	hold_button(true, MOUSE_BUTTON_LEFT, is_double)
	hold_button(false)
	await frames(2)


func drag(from, to, button = MOUSE_BUTTON_LEFT):
	move_to(from)
	hold_button(true, button)
	for step in 3:
		move_to(from.lerp(to, (step + 1) / 3.0))
		await frames(1)
	hold_button(false, button)
	await frames(1)


## Scrolls to a control, which may be given by its name, and clicks it.
func click(control, at = Vector2(0.5, 0.5)):
	await frames(1)
	control = control_named(control) if control is String else control
	await scroll_to(control)
	await click_at(in_window(control, control.size * at))


func scroll_to(control):
	var scroll = control.get_parent()
	while scroll and scroll is not ScrollContainer:
		scroll = scroll.get_parent()
	if scroll:
		scroll.ensure_control_visible(control)
		await frames(2)


func click_item(list, index, is_double = false):
	await frames(1)
	await scroll_to(list)
	var point = in_window(list, list.get_item_rect(index).get_center() - Vector2(0, list.get_v_scroll_bar().value))
	await click_at(point)
	if is_double:
		await click_at(point, true)


## Picks an item of an OptionButton or a MenuButton.
func choose(button, text):
	button = control_named(button) if button is String else button
	button = button if button is BaseButton else button.get_child(1)
	await click(button)
	var menu = button.get_popup()
	for step in menu.item_count + 1:
		if menu.get_focused_item() < 0 or menu.get_item_text(menu.get_focused_item()) != text:
			await press(KEY_DOWN)
	equal(menu.get_item_text(menu.get_focused_item()), text)
	await press(KEY_ENTER)


## Types into one of a row's number fields.
func enter(row, text, index = 0):
	await click(control_named(row).find_children("*", "SpinBox", true, false)[index].get_line_edit())
	await type(text)


## Answers the open dialog, with text if it asks for any.
func answer(text = null):
	await until(func(): return viewer.dialogs.current != null, "a dialog opens")
	await frames(2)
	var dialog = viewer.dialogs.current
	if text == null:
		await click(dialog.get_ok_button())
	else:
		await click(
			dialog.get_line_edit() if dialog is FileDialog else dialog.find_children("*", "LineEdit", true, false)[0]
		)
		await type(text)
	await frames(2)


func dialog_text():
	return viewer.dialogs.current.get_node("Text").text if viewer.dialogs.current else ""


## A visible control, by its name or its text.
func control_named(text):
	for control in viewer.find_children("*", "Control", true, false):
		if control.is_visible_in_tree() and (control.name == text or (control is Button and control.text == text)):
			return control
	check(false, "no control named " + text)
	return null


func open_panel(title):
	if not viewer.window.side_bar.panels[title].visible:
		await click(viewer.window.side_bar.get_child(0).get_node("Rail").get_node(title))


func in_window(control, point):
	var window = control.get_window()
	return control.get_global_transform() * point + (Vector2(window.position) if window.is_embedded() else Vector2.ZERO)


## Where a point of the scene is drawn.
func pixel_of(point):
	return viewer.window.picture.global_position + viewer.view.camera().unproject_position(point)


func definition():
	return viewer.dance.get_definition()


func files_of(members):
	return members.map(func(member): return Cast.file_of(definition(), member).get_file())


## Seconds by which a video's sound is later than the music from `from` on, within a tenth of a second.
func sound_lag(video, music, from):
	var rate = 8000
	var decode = func(path, more):
		var out = scratch.path_join("sound.raw")
		ffmpeg(["-i", path] + more + ["-t", "1", "-ac", "1", "-ar", str(rate), "-f", "f32le", out])
		return FileAccess.get_file_as_bytes(out).to_float32_array()
	var heard = decode.call(video, [])
	var source = decode.call(music, ["-ss", str(from)])
	var best = [INF, NAN]
	for lag in range(-800, 801):
		var difference = 0.0
		for index in range(1000, 7000, 7):
			difference += absf(heard[index + lag] - source[index])
		if difference < best[0]:
			best = [difference, float(lag) / rate]
	return best[1]


## Which of the scene's frames around the expected one a video's frame shows, from -1 to 1.
func picture_lag(video, frame, from, rate):
	var shown = video_frame(video, frame)
	var errors = []
	viewer.dance.pause()
	for lag in [-1, 0, 1]:
		viewer.dance.seek(from + float(frame + lag) / rate)
		await viewer.recorder.screenshot(scratch.path_join("still.png"), shown.get_size())
		var still = Image.load_from_file(scratch.path_join("still.png"))
		errors.append(shown.compute_image_metrics(still, true).root_mean_squared)
	below(errors[1], 12, "frame %d of %s is the scene's" % [frame, video.get_file()])
	return errors.find(errors.min()) - 1


func video_frame(video, frame):
	var path = scratch.path_join("%s-%d.png" % [video.get_file(), frame])
	ffmpeg(["-i", video, "-vf", "select=eq(n\\,%d)" % frame, "-frames:v", "1", path])
	return Image.load_from_file(path)


func frame_count(video):
	var out = scratch.path_join("frames.raw")
	ffmpeg(["-i", video, "-s", "2x2", "-f", "rawvideo", "-pix_fmt", "gray", out])
	return FileAccess.get_file_as_bytes(out).size() / 4


func ffmpeg(arguments):
	var output = []
	var status = OS.execute("ffmpeg", ["-v", "warning", "-nostdin", "-y"] + arguments, output, true)
	equal(status, 0, str(output))


func _send(event):
	event.position = _pointer * get_window().content_scale_factor
	event.global_position = event.position
	event.button_mask = _buttons
	Input.parse_input_event(event)
	Input.flush_buffered_events()
